// Bars and intervals. Each repeats figures that are also given in words, and draws what is unknown as a range.

import { add, el, set } from "./dom.js";

/** @import { ChangeRow, Ends, Measure } from "./types.js" */

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Element | string | false | null | undefined)[]} children
 */
export function shape(tag, attributes, ...children) {
  return add(set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), children);
}

/**
 * The least round number that is not below `value`.
 * @param {number} value
 */
export function roundUp(value) {
  if (!(value > 0)) return 1;
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 4, 6, 8].find((step) => step * power >= value * (1 - 1e-9)) ?? 10);
}

/**
 * The end of an axis that holds each of these times or costs.
 * @param {string} metric
 * @param {(Measure | null)[]} measures
 */
export function axisEnd(metric, measures) {
  // A long bar should not stand for a time that nobody would notice.
  const least = metric.includes("latency") ? 0.1 : 0;
  return roundUp(Math.max(least, ...measures.map((it) => (it ? (it.high ?? it.low * 1.25) : 0))));
}

/**
 * @param {string} metric
 * @param {number} value
 */
export function tickText(metric, value) {
  const rounded = (/** @type {number} */ number) => Number(number.toPrecision(3));
  if (value === 0) return "0";
  if (metric.includes("cost")) return `$${rounded(value)}`;
  if (!metric.includes("latency")) return `${rounded(value * 100)}%`;
  return value < 1 ? `${rounded(value * 1000)}ms` : `${rounded(value)}s`;
}

/**
 * Where a value lies on an axis, as a share of its width. What lies beyond it is drawn at its end.
 * @param {number} least
 * @param {number} most
 */
function scale(least, most) {
  return (/** @type {number} */ value) => Math.min(100, Math.max(0, (100 * (value - least)) / (most - least)));
}

/**
 * @param {string} kind
 * @param {number} from
 * @param {number} to
 */
function span(kind, from, to, y = "50%") {
  return shape("line", { class: kind, x1: `${from}%`, x2: `${to}%`, y1: y, y2: y });
}

/**
 * @param {string} kind
 * @param {number} at
 */
function upright(kind, at) {
  return shape("line", { class: kind, x1: `${at}%`, x2: `${at}%`, y1: 0, y2: "100%" });
}

/**
 * Solid up to what is shown, pale over what is unknown, with a dot for the estimate and its interval below.
 * @param {Measure} measure
 * @param {number} most
 */
export function measureBar({ low, high, ci, estimate }, most) {
  const x = scale(0, most);
  const interval = estimate?.ci ?? ci;
  const hasDot = estimate && (estimate.ci || low !== high);
  return shape(
    "svg",
    { class: "measure", "aria-hidden": "true" },
    span("trough", 0, 100, "5"),
    span(high === null ? "unknown unbounded" : "unknown", x(low), x(high ?? most), "5"),
    span("shown", 0, x(low), "5"),
    interval && span("whisker", x(interval[0] ?? 0), x(interval[1] ?? most), "14"),
    hasDot && shape("circle", { class: estimate.ci ? "audited" : "guess", cx: `${x(estimate.value)}%`, cy: 5, r: 4 }),
  );
}

/**
 * How far each way an axis must reach to hold these differences.
 * @param {ChangeRow[]} rows
 */
export function reachOf(rows) {
  const ends = rows.flatMap((row) => [...row.bounds, ...(row.ci ?? [])]);
  const furthest = Math.max(0, ...ends.map((end) => Math.abs(end ?? 0)));
  return rows[0]?.is_share ? ([0.1, 0.2, 0.5].find((reach) => reach >= furthest) ?? 1) : roundUp(furthest);
}

/**
 * A thick bar for the difference, on a thin one for its interval. An end that nothing bounds runs to the edge.
 * @param {ChangeRow} row
 * @param {number} reach
 */
export function differenceBar({ bounds, ci, audited }, reach) {
  const x = scale(-reach, reach);
  /** @type {(kind: string, ends: Ends) => Element} */
  const bar = (kind, [low, high]) =>
    span(low === null || high === null ? `${kind} unbounded` : kind, x(low ?? -reach), x(high ?? reach));
  return shape(
    "svg",
    { class: "range", "aria-hidden": "true" },
    ...[0, 25, 75, 100].map((at) => upright("rule", at)),
    upright("zero", 50),
    ci && bar("interval", ci),
    bar("bounds", audited === null ? bounds : [audited, audited]),
  );
}

/** @param {string[]} labels From left to right, evenly spaced. */
export function axisLabels(labels) {
  const texts = labels.map((label) => el("span", "", label));
  return set(el("div", "axis", texts), { "aria-hidden": "true" });
}
