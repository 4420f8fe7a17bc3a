/** @import { Info } from "./api.js" */
import { get } from "./api.js";
import { drawOperations } from "./charts.js";
import { element, find, row, tile } from "./dom.js";
import { currentPlace } from "./place.js";
import { bytes, duration, number } from "./text.js";

const POLL_MS = 2000;
const SAMPLES_KEPT = 150;

const view = find("server", HTMLElement);
const pulse = find("pulse", HTMLElement);
const databases = find("database", HTMLSelectElement);

/** @type {{time: string, rate: number}[]} */
let samples = [];
/** @type {{info: Info, at: number} | undefined} */
let latest;

/**
 * The number of keys in each database that has any.
 * @param {Info} info
 * @returns {[string, number][]}
 */
function keyCounts(info) {
  return Object.entries(info)
    .filter(([name]) => /^db\d+$/.test(name))
    .map(([name, value]) => [name.slice(2), parseInt(value.replace("keys=", ""))]);
}

/** @param {Info} info */
function trouble(info) {
  if (info.aof_last_write_status === "err") return "Log failing";
  if (info.rdb_last_bgsave_status === "err") return "Snapshot failed";
  return info.master_link_status === "down" ? "Primary lost" : undefined;
}

/**
 * @param {Info} info
 * @returns {Record<string, Record<string, string>>}
 */
function factsOf(info) {
  const logging = info.aof_enabled === "1";
  const sinceSave = Date.now() / 1000 - Number(info.rdb_last_save_time);
  /** @type {Record<string, string>} */
  const link =
    info.role === "slave"
      ? { Primary: `${info.master_host}:${info.master_port}`, Link: info.master_link_status }
      : { Replicas: info.connected_slaves };
  return {
    Memory: {
      "In use": bytes(Number(info.used_memory)),
      Resident: bytes(Number(info.used_memory_rss)),
      Limit: info.maxmemory === "0" ? "none" : bytes(Number(info.maxmemory)),
      "Keys evicted": number(Number(info.evicted_keys)),
    },
    Persistence: {
      "Write log": logging ? (info.aof_last_write_status === "ok" ? "on" : "failing") : "off",
      "Log size": logging ? bytes(Number(info.aof_current_size)) : "–",
      "Last snapshot or start": `${duration(sinceSave)} ago`,
      "Changes since": number(Number(info.rdb_changes_since_last_save)),
    },
    Replication: {
      Role: info.role === "slave" ? "replica" : "primary",
      ...link,
      Offset: number(Number(info.master_repl_offset)),
    },
  };
}

export function drawServer() {
  if (!latest || view.hidden) return;
  const { info } = latest;
  const rate = samples.at(-1)?.rate;
  const commands = `${number(Number(info.total_commands_processed))} in all`;
  const keys = keyCounts(info).reduce((sum, [, count]) => sum + count, 0);
  find("server-totals", HTMLElement).replaceChildren(
    tile("Commands a second", rate === undefined ? "–" : number(rate), commands),
    tile("Keys", number(keys), `${number(Number(info.expired_keys))} expired`),
    tile("Clients", info.connected_clients, `${number(Number(info.rejected_connections))} refused`),
    tile("Up for", duration(Number(info.uptime_in_seconds)), `Cardis ${info.cardis_version}`),
  );
  const cards = Object.entries(factsOf(info)).map(([title, facts]) => {
    const rows = Object.entries(facts).map(([label, value]) => row(label, value));
    const list = element("dl", { className: "rows" }, ...rows);
    return element("section", { className: "card" }, element("h2", {}, title), list);
  });
  find("server-facts", HTMLElement).replaceChildren(...cards);
  drawOperations(samples);
}

/** @param {Info} info */
function offerDatabases(info) {
  const current = currentPlace().db ?? "0";
  const numbers = new Set(["0", current, ...keyCounts(info).map(([database]) => database)]);
  if (numbers.size !== databases.length) {
    databases.replaceChildren(...[...numbers].map((value) => new Option(`db ${value}`, value)));
  }
  databases.value = current;
  databases.hidden = numbers.size === 1;
}

async function sample() {
  /** @type {Info} */
  const info = await get("server", {});
  const at = performance.now();
  if (latest) {
    const run = Number(info.total_commands_processed) - Number(latest.info.total_commands_processed);
    const rate = (1000 * Math.max(run, 0)) / (at - latest.at);
    samples = [...samples, { time: new Date().toLocaleTimeString(), rate }].slice(-SAMPLES_KEPT);
  }
  latest = { info, at };
  offerDatabases(info);
  drawServer();
  return trouble(info);
}

/** Keeps the header's status, and the server view, up to date while the page is in sight. */
export async function watchServer() {
  if (!document.hidden) {
    const problem = await sample().catch(() => "No answer");
    pulse.textContent = problem ?? "Healthy";
    pulse.classList.toggle("failing", problem !== undefined);
  }
  setTimeout(watchServer, POLL_MS);
}
