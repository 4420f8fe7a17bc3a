/** @import { Counter, Estimate, Params, Sketch } from "./api.js" */
/** @import { Place } from "./place.js" */
import { get, latestOnly, queryString } from "./api.js";
import { drawVisitors } from "./charts.js";
import { showCohorts, showOverlap } from "./comparisons.js";
import { find, tile } from "./dom.js";
import { suggestOthers } from "./key-list.js";
import { goTo } from "./place.js";
import { bounds, day, keyName, number } from "./text.js";

const DEFAULT_DAYS = "90";

const detail = find("detail", HTMLElement);
const facts = find("key-facts", HTMLElement);
const totals = find("totals", HTMLElement);
const failure = find("detail-error", HTMLElement);
const fromInput = find("from", HTMLInputElement);
const toInput = find("to", HTMLInputElement);
const presets = [...find("presets", HTMLElement).querySelectorAll("button")];

/**
 * @param {string} selector
 * @param {boolean} visible
 */
function reveal(selector, visible) {
  detail.querySelectorAll(selector).forEach((part) => part.toggleAttribute("hidden", !visible));
}

/**
 * @param {string} label
 * @param {Estimate | null} estimate
 */
function estimateTile(label, estimate) {
  if (!estimate) return tile(label, "–", "longer than retention");
  const confidence = estimate.low === estimate.high ? "" : "95%: ";
  return tile(label, number(estimate.count), confidence + bounds(estimate));
}

/**
 * Returns the range that the server settled on.
 * @param {Counter} counter
 * @param {Params} params
 */
function drawCounter({ settings, total, days }, params) {
  const kept = settings.retention === "none" ? "kept for ever" : `kept for ${settings.retention}`;
  const kind = settings.exact === "1" ? "Exact counter" : "UV counter";
  facts.textContent = `${kind} · ${settings.bucket} buckets, ${kept} · ${settings.tz}`;
  const last = days[days.length - 1];
  const range = { from: days[0].date, to: last.date };
  fromInput.value = range.from;
  toInput.value = range.to;
  totals.replaceChildren(
    estimateTile("Visitors in this range", total),
    estimateTile(`30 days to ${day(last.date)}`, last.month),
    estimateTile(`7 days to ${day(last.date)}`, last.week),
    estimateTile(`On ${day(last.date)}`, last.day),
  );
  drawVisitors(days);
  const query = queryString({ ...params, ...range });
  find("download", HTMLAnchorElement).href = `api/visitors.csv?${query}`;
  return range;
}

/**
 * @param {AbortSignal} signal
 * @param {Place & {key: string}} place
 */
async function load(signal, { db, key, from, to, other, days = DEFAULT_DAYS }) {
  detail.ariaBusy = "true";
  find("key-name", HTMLElement).textContent = keyName(key);
  for (const preset of presets) preset.ariaPressed = String(!from && preset.value === days);

  /** @type {Counter | Sketch} */
  const found = await get("key", { db, key, from, to, days }, signal);
  failure.textContent = "";
  reveal("[data-result]", true);
  reveal("[data-counter]", found.kind === "counter");
  const others = suggestOthers(key, found.kind);
  const params = { db, key, other: other ?? others[0] };
  if (found.kind === "counter") {
    const range = drawCounter(found, { db, key });
    await Promise.all([showCohorts({ db, key, ...range }), showOverlap({ ...params, ...range })]);
  } else {
    facts.textContent = "Plain sketch · one total, with no timeline";
    totals.replaceChildren(estimateTile("Visitors", found.total));
    await showOverlap(params);
  }
  if (!signal.aborted) detail.ariaBusy = "false";
}

export const showKey = latestOnly(load, (message) => {
  failure.textContent = message;
  facts.textContent = "";
  totals.replaceChildren();
  reveal("[data-result]", false);
  detail.ariaBusy = "false";
});

for (const preset of presets) {
  preset.addEventListener("click", () => goTo({ days: preset.value, from: undefined, to: undefined }));
}
for (const input of [fromInput, toInput]) {
  input.addEventListener("change", () => {
    // A year that is still being typed reads as 0002, 0020 and 0202.
    if (fromInput.value < "1900" || toInput.value < "1900") return;
    goTo({ days: undefined, from: fromInput.value, to: toInput.value });
  });
}
