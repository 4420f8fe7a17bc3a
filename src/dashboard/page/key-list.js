/** @import { KeySlice, ListedKey } from "./api.js" */
import { get, latestOnly } from "./api.js";
import { element, find, styled } from "./dom.js";
import { currentPlace, linkTo } from "./place.js";
import { keyName, number } from "./text.js";

const SHOWN = 100;

const search = find("search", HTMLInputElement);
const status = find("key-status", HTMLElement);
const list = find("key-list", HTMLOListElement);
const suggestions = find("other-keys", HTMLDataListElement);

/** @type {ListedKey[]} */
let largest = [];

/**
 * Walks the keyspace in short slices and keeps the largest keys, so that the server holds no state
 * and stops working as soon as the search changes.
 * @param {AbortSignal} signal
 * @param {(largest: ListedKey | undefined) => void} onFinish
 */
async function scan(signal, onFinish) {
  const params = { db: currentPlace().db, q: encodeURIComponent(search.value.trim()) };
  /** @type {ListedKey[]} */
  let found = [];
  let examined = 0;
  let matched = 0;
  let cursor = "0";
  let drawnAt = performance.now();
  do {
    /** @type {KeySlice} */
    const slice = await get("keys", { ...params, cursor }, signal);
    found = [...found, ...slice.keys]
      .sort((a, b) => b.count - a.count || (a.key < b.key ? -1 : 1))
      .slice(0, SHOWN);
    examined += slice.examined;
    matched += slice.matched;
    cursor = slice.cursor;
    if (cursor === "0" || performance.now() - drawnAt > 400) {
      largest = found;
      drawKeys();
      drawnAt = performance.now();
      status.textContent = cursor === "0" ? describe(matched) : `${number(examined)} searched…`;
    }
  } while (cursor !== "0");
  onFinish(largest[0]);
}

/** @param {number} matched */
function describe(matched) {
  if (matched > SHOWN) return `Top ${SHOWN} of ${number(matched)} keys`;
  return matched === 1 ? "1 key" : `${matched || "No"} keys`;
}

export const searchKeys = latestOnly(scan, (message) => {
  status.textContent = message;
});

/** @param {ListedKey} listed */
function keyLink({ key, kind, count }) {
  const title = `${keyName(key)} (${kind === "counter" ? "UV counter" : "plain sketch"})`;
  return element(
    "a",
    { className: kind, title },
    element("span", { className: "name" }, keyName(key)),
    element("span", {}, number(count)),
    styled(element("span", { className: "share" }), { share: count / (largest[0].count || 1) }),
  );
}

function drawKeys() {
  list.replaceChildren(...largest.map((listed) => element("li", {}, keyLink(listed))));
  pointKeyLinks();
}

/** Marks the key being shown, and makes the other links keep its range. */
export function pointKeyLinks() {
  const current = currentPlace().key;
  list.querySelectorAll("a").forEach((link, index) => {
    const { key } = largest[index];
    link.href = linkTo({ key, other: undefined });
    link.ariaCurrent = String(key === current);
  });
}

/**
 * Offers the listed keys that `key` can be compared with, and returns them.
 * @param {string} key
 * @param {ListedKey["kind"]} kind
 */
export function suggestOthers(key, kind) {
  const others = largest.filter((listed) => listed.kind === kind && listed.key !== key);
  suggestions.replaceChildren(...others.map((o) => element("option", { value: keyName(o.key) })));
  return others.map((other) => other.key);
}

/**
 * The key for a name that was typed or picked.
 * @param {string} name
 */
export function keyNamed(name) {
  return largest.find(({ key }) => keyName(key) === name)?.key ?? encodeURIComponent(name);
}

let typing = 0;
search.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => searchKeys(() => {}), 150);
});
