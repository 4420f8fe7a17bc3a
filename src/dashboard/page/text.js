/** @import { Estimate } from "./api.js" */

export const number = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
export const compact = new Intl.NumberFormat("en", { notation: "compact" }).format;

/** @param {number} share */
export function percent(share) {
  return `${(100 * share).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;
}

/** @param {Estimate} estimate */
export function bounds({ low, high }) {
  return low === high ? "±0" : `${number(low)} – ${number(high)}`;
}

/** @param {number} count */
export function bytes(count) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(count, 1)) / 10));
  const unit = ["B", "KiB", "MiB", "GiB", "TiB"][power];
  return `${(count / 1024 ** power).toFixed(power > 0 ? 1 : 0)} ${unit}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 120) return `${number(Math.max(seconds, 0))} s`;
  if (seconds < 7200) return `${number(seconds / 60)} min`;
  return seconds < 172800 ? `${number(seconds / 3600)} h` : `${number(seconds / 86400)} days`;
}

/**
 * A date of the counter's calendar, whatever the browser's zone.
 * @param {string} date As in 2026-03-14.
 * @param {Intl.DateTimeFormatOptions} more
 */
export function day(date, more = {}) {
  const format = /** @type {const} */ ({ month: "short", day: "numeric", timeZone: "UTC" });
  return new Date(date).toLocaleDateString("en", { ...format, ...more });
}

/**
 * Invisible characters, and names that are not UTF-8, stay percent-encoded.
 * @param {string} key
 */
export function keyName(key) {
  try {
    return decodeURIComponent(key).replace(/[\p{Cc}\p{Bidi_Control}]/gu, encodeURIComponent) || '""';
  } catch {
    return key;
  }
}
