/** @import { ChartConfiguration, ChartDataset, ChartOptions, ScaleOptions, TooltipItem } from "chart.js" */
/** @import { Day, Window } from "./api.js" */
import { element, find, styled } from "./dom.js";
import { bounds, compact, day, number } from "./text.js";

/** @type {typeof import("chart.js").Chart} */
const Chart = Reflect.get(globalThis, "Chart"); // set by chart.min.js

/** @type {[Window, string][]} */
const WINDOWS = [
  ["day", "Daily"],
  ["week", "Rolling 7 days"],
  ["month", "Rolling 30 days"],
];

/** @type {Set<Window>} */
const switchedOff = new Set();
/** @type {Map<HTMLCanvasElement, () => void>} */
const painters = new Map();

/** @param {string} name */
function color(name) {
  return getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
}

/**
 * @param {number} stackWeight Its share of the height.
 * @param {number} maxTicksLimit
 * @returns {ScaleOptions<"linear">}
 */
function countScale(stackWeight, maxTicksLimit) {
  return {
    type: "linear",
    axis: "y",
    position: "left",
    stack: "counts",
    stackWeight,
    beginAtZero: true,
    grid: { color: color("line"), drawBorder: false, drawTicks: false },
    ticks: { maxTicksLimit, padding: 8, precision: 0, callback: (count) => compact(Number(count)) },
  };
}

/**
 * @param {(label: string) => string} tickLabel
 * @param {Record<string, ScaleOptions<"linear">>} countScales
 * @param {NonNullable<ChartOptions["plugins"]>["tooltip"]} tooltip
 * @returns {ChartOptions}
 */
function chartOptions(tickLabel, countScales, tooltip = {}) {
  Chart.defaults.color = color("muted");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  return {
    animation: false,
    maintainAspectRatio: false,
    interaction: { mode: "index", intersect: false },
    elements: { point: { radius: 0 }, line: { borderWidth: 2, borderJoinStyle: "round" } },
    plugins: { legend: { display: false }, tooltip: { padding: 10, boxPadding: 4, ...tooltip } },
    scales: {
      x: {
        grid: { display: false, borderColor: color("line") },
        ticks: {
          maxRotation: 0,
          autoSkipPadding: 36,
          callback(index) {
            return tickLabel(this.getLabelForValue(Number(index)));
          },
        },
      },
      ...countScales,
    },
  };
}

/**
 * Draws now, and again whenever the colours change.
 * @param {string} id
 * @param {() => ChartConfiguration} describe
 */
function draw(id, describe) {
  const canvas = find(id, HTMLCanvasElement);
  const paint = () => {
    const { type, data, options } = describe();
    const chart = Chart.getChart(canvas) ?? new Chart(canvas, { type, data, options });
    Object.assign(chart, { data, options }).update();
  };
  painters.set(canvas, paint);
  paint();
}

function repaint() {
  painters.forEach((paint) => paint());
}

/**
 * Bars for days, or a line inside the band of its 95% interval.
 * @param {Day[]} days
 * @param {Window} window
 * @param {string} label
 * @returns {ChartDataset[]}
 */
function windowDatasets(days, window, label) {
  /** @param {"count" | "low" | "high"} part */
  const values = (part) => days.map((point) => point[window]?.[part] ?? NaN);
  const ink = color(window);
  const main = { label, yAxisID: "y", data: values("count"), backgroundColor: ink, borderColor: ink };
  if (window === "day") {
    return [{ ...main, type: "bar", yAxisID: "bars", borderRadius: 2, maxBarThickness: 48 }];
  }
  const edge = { yAxisID: "y", borderWidth: 0, pointHoverRadius: 0, backgroundColor: `${ink}38` };
  return [
    { ...main, pointRadius: days.length < 15 ? 3 : 0 },
    { ...edge, data: values("low") },
    { ...edge, data: values("high"), fill: "-1" },
  ];
}

/** @param {Day[]} days */
export function drawVisitors(days) {
  /** @typedef {TooltipItem<"line" | "bar">} Item */
  const tooltip = {
    filter: (/** @type {Item} */ { dataset }) => dataset.label !== undefined,
    callbacks: {
      title: (/** @type {Item[]} */ [item]) =>
        item ? day(item.label, { weekday: "short", year: "numeric" }) : "",
      label: (/** @type {Item} */ { dataset, dataIndex }) => {
        const window = WINDOWS.find(([, label]) => label === dataset.label)?.[0] ?? "day";
        const point = days[dataIndex][window];
        return point ? `${dataset.label}: ${number(point.count)} (${bounds(point)})` : "";
      },
    },
  };
  draw("visitors-chart", () => {
    // Days are far smaller than months, so their bars get a scale of their own below the lines.
    const bars = !switchedOff.has("day");
    const lines = !switchedOff.has("week") || !switchedOff.has("month");
    const gap = { ...countScale(0.7, 2), grid: { display: false, drawBorder: false } };
    const scales = {
      ...(bars && { bars: countScale(2, 4) }),
      ...(bars && lines && { gap: { ...gap, ticks: { display: false } } }),
      ...(lines && { y: countScale(4, 6) }),
    };
    const options = chartOptions((date) => day(date), scales, tooltip);
    const datasets = WINDOWS.filter(([window]) => !switchedOff.has(window)).flatMap(
      ([window, label]) => windowDatasets(days, window, label),
    );
    return { type: "line", data: { labels: days.map(({ date }) => date), datasets }, options };
  });
}

/** @param {{time: string, rate: number}[]} samples */
export function drawOperations(samples) {
  draw("operations-chart", () => {
    const ink = color("accent");
    const data = samples.map(({ rate }) => Math.round(rate));
    const datasets = [{ data, yAxisID: "y", borderColor: ink, backgroundColor: `${ink}22`, fill: true }];
    const options = chartOptions(String, { y: countScale(1, 6) });
    const labels = samples.map(({ time }) => time);
    return { type: "line", data: { labels, datasets }, options };
  });
}

for (const [window, label] of WINDOWS) {
  const button = element("button", { type: "button", ariaPressed: "true" }, label);
  button.addEventListener("click", () => {
    if (!switchedOff.delete(window)) switchedOff.add(window);
    button.ariaPressed = String(!switchedOff.has(window));
    repaint();
  });
  find("legend", HTMLElement).append(styled(button, { swatch: `var(--${window})` }));
}
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
