// The two views of shared visitors: a counter with its own past, and one key with another.

/** @import { Cohort, Cohorts, Estimate, Overlap, Params } from "./api.js" */
import { get, latestOnly } from "./api.js";
import { element, find, row, styled } from "./dom.js";
import { keyNamed } from "./key-list.js";
import { goTo } from "./place.js";
import { bounds, day, keyName, number, percent } from "./text.js";

const grid = find("cohorts", HTMLTableElement);
const gridNote = find("cohort-note", HTMLElement);
const otherInput = find("other", HTMLInputElement);
const overlap = find("overlap", HTMLElement);

/**
 * @param {Estimate} returned
 * @param {number} size
 * @param {number} hottest
 */
function cohortCell(returned, size, hottest) {
  if (size === 0) return element("td", { className: "muted" }, "–");
  const share = Math.min(1, returned.count / size);
  const rough = returned.high - returned.low > returned.count;
  const title = `${number(returned.count)} came back (${bounds(returned)})`;
  const className = rough ? "heat rough" : "heat";
  const cell = element("td", { className, title }, (rough ? "~" : "") + percent(share));
  return styled(cell, { heat: share / hottest });
}

/**
 * @param {Cohort[]} cohorts
 * @param {string} period
 */
function cohortRows(cohorts, period) {
  const shares = cohorts.flatMap(({ size, returned }) => returned.map((r) => r.count / (size || 1)));
  const hottest = Math.max(0.01, ...shares);
  const later = cohorts[0].returned.map((_, index) => `+${index + 1}`);
  const headings = [period === "week" ? "Week from" : "Day", "Visitors", ...later];
  return [
    element("tr", {}, ...headings.map((heading) => element("th", { scope: "col" }, heading))),
    ...cohorts.map(({ date, size, returned }) =>
      element(
        "tr",
        {},
        element("th", { scope: "row" }, day(date)),
        element("td", {}, number(size)),
        ...returned.map((estimate) => cohortCell(estimate, size, hottest)),
      ),
    ),
  ];
}

/** @param {string} message */
function explainNoCohorts(message) {
  gridNote.textContent = message;
  grid.replaceChildren();
}

export const showCohorts = latestOnly(async (signal, /** @type {Params} */ params) => {
  /** @type {Cohorts} */
  const { days, cohorts } = await get("cohorts", params, signal);
  if (cohorts.length === 0) return explainNoCohorts("This takes a range of two days or more.");
  const period = days === 7 ? "week" : "day";
  gridNote.textContent = `The share of each ${period}’s visitors who came back in later ${period}s.`;
  grid.replaceChildren(...cohortRows(cohorts, period));
}, explainNoCohorts);

/**
 * @param {Overlap} shared
 * @param {string} a
 * @param {string} b
 */
function drawOverlap({ both, only_a, only_b }, a, b) {
  const parts = [
    { label: `Only ${a}`, size: only_a, swatch: "var(--day)" },
    { label: "Both", size: both.count, swatch: "var(--month)" },
    { label: `Only ${b}`, size: only_b, swatch: "var(--week)" },
  ];
  const bars = parts.filter(({ size }) => size > 0).map((part) => styled(element("span"), part));
  const rows = parts.map(({ label, size, swatch }) => styled(row(label, number(size)), { swatch }));
  const figure = element("span", { className: "figure" }, number(both.count));
  const note = element("span", { className: "muted" }, `in both (${bounds(both)})`);
  overlap.replaceChildren(
    element("p", {}, figure, note),
    element("div", { className: "stack" }, ...bars),
    element("dl", { className: "rows" }, ...rows),
  );
}

/** @param {string} message */
function explainNoOverlap(message) {
  overlap.replaceChildren(element("p", { className: "muted" }, message));
}

export const showOverlap = latestOnly(async (signal, /** @type {Params} */ params) => {
  const { key = "", other } = params;
  otherInput.value = other === undefined ? "" : keyName(other);
  if (other === undefined) return explainNoOverlap("Name a key to see how many visitors they share.");
  drawOverlap(await get("overlap", params, signal), keyName(key), keyName(other));
}, explainNoOverlap);

otherInput.addEventListener("focus", () => otherInput.select());
otherInput.addEventListener("change", () => {
  goTo({ other: otherInput.value === "" ? undefined : keyNamed(otherInput.value) });
});
