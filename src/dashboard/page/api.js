// What the server sends. A key travels percent-encoded, since its name may be any bytes.

/** @typedef {{count: number, low: number, high: number}} Estimate */
/** @typedef {{key: string, kind: "counter" | "sketch", count: number}} ListedKey */
/** @typedef {{cursor: string, examined: number, matched: number, keys: ListedKey[]}} KeySlice */
/** @typedef {"day" | "week" | "month"} Window */
/** @typedef {{date: string} & Record<Window, Estimate | null>} Day */
/** @typedef {{kind: "sketch", total: Estimate}} Sketch */
/**
 * @typedef {object} Counter
 * @property {"counter"} kind
 * @property {Record<"bucket" | "tz" | "retention" | "exact", string>} settings
 * @property {Estimate | null} total
 * @property {Day[]} days
 */
/** @typedef {{date: string, size: number, returned: Estimate[]}} Cohort */
/** @typedef {{days: number, cohorts: Cohort[]}} Cohorts */
/** @typedef {{both: Estimate, only_a: number, only_b: number}} Overlap */
/** @typedef {Record<string, string>} Info */
/** @typedef {Record<string, string | undefined>} Params Values are percent-encoded already. */

/** @param {Params} params */
export function queryString(params) {
  return Object.entries(params)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}=${value}`)
    .join("&");
}

/**
 * @template T
 * @param {string} path
 * @param {Params} params
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
export async function get(path, params, signal) {
  // Unlike the document's own URL, this base never holds a password, which fetch would refuse.
  const url = `${location.origin}${location.pathname.replace(/[^/]*$/, "")}api/${path}`;
  const response = await fetch(`${url}?${queryString(params)}`, { signal });
  if (!response.ok) throw new Error((await response.text()).trim());
  return response.json();
}

/**
 * Wraps a task so that starting it again aborts the run before.
 * @template {unknown[]} Args
 * @param {(signal: AbortSignal, ...args: Args) => Promise<void>} task
 * @param {(message: string) => void} onError
 * @returns {(...args: Args) => Promise<void>}
 */
export function latestOnly(task, onError) {
  let running = new AbortController();
  return async (...args) => {
    running.abort();
    running = new AbortController();
    const { signal } = running;
    try {
      await task(signal, ...args);
    } catch (error) {
      if (!signal.aborted) onError(error instanceof Error ? error.message : String(error));
    }
  };
}
