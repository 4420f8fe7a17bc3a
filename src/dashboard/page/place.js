// What is being shown lives in the URL's fragment, so that views can be bookmarked and shared.

import { queryString } from "./api.js";

/** @typedef {Partial<Record<typeof NAMES[number], string>>} Place */
const NAMES = /** @type {const} */ (["view", "db", "key", "days", "from", "to", "other"]);

/** @returns {Place} */
export function currentPlace() {
  const pairs = location.hash.slice(1).split("&").map((pair) => pair.split("="));
  return Object.fromEntries(pairs.filter(([name]) => NAMES.some((known) => known === name)));
}

/** @param {Place} changes An undefined value removes that part. */
export function linkTo(changes) {
  return `#${queryString({ ...currentPlace(), ...changes })}`;
}

/** @param {Place} changes */
export function goTo(changes) {
  location.hash = linkTo(changes);
}
