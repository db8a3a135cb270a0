// The plots. Each repeats figures that are also given in words, and draws an unknown as a range.

import { add, el, set } from "./dom.js";

/** @import { ChangeRow, Coordinate, Ends, Measure, Point } from "./types.js" */

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Element | string)[]} children
 */
function shape(tag, attributes, ...children) {
  return add(set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), children);
}

/**
 * A thick bar between the bounds on a thin one for the interval. An end that nothing bounds runs off the edge.
 * @param {Ends} bounds
 * @param {Ends | null} interval
 * @param {number} least
 * @param {number} most
 */
function range(bounds, interval, least, most) {
  /**
   * @param {string} kind
   * @param {Ends} ends
   */
  function bar(kind, [low, high]) {
    const [x1, x2] = [low ?? least, high ?? most].map((value) => `${(100 * (value - least)) / (most - least)}%`);
    return shape("line", {
      class: low === null || high === null ? `${kind} unbounded` : kind,
      x1,
      x2,
      y1: "50%",
      y2: "50%",
    });
  }
  const zero = least < 0 ? [shape("line", { class: "zero", x1: "50%", x2: "50%", y1: 0, y2: "100%" })] : [];
  const bars = [
    bar("track", [least, most]),
    ...zero,
    ...(interval ? [bar("interval", interval)] : []),
    bar("bounds", bounds),
  ];
  return shape("svg", { class: "range", "aria-hidden": "true" }, ...bars);
}

/** @param {Measure} share */
export function shareBar(share) {
  return range([share.low, share.high], share.ci, 0, 1);
}

/**
 * Shares have one scale, of 100 points each way; a time or a cost has its own.
 * @param {ChangeRow} row
 */
export function differenceBar(row) {
  const furthest = Math.max(...[...row.bounds, ...(row.ci ?? [])].map((end) => Math.abs(end ?? 0)));
  const reach = row.is_share ? 1 : furthest * 1.2 || 1;
  return range(row.bounds, row.ci, -reach, reach);
}

const PLOT = { width: 440, height: 250, left: 44, right: 420, top: 14, bottom: 214 };

/**
 * The least round number that is not below `value`.
 * @param {number} value
 */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 4, 6, 8].find((step) => step * power >= value) ?? 10);
}

/**
 * Recall against cost or latency, with a numbered dot at each arm's least recall.
 * @param {string} title
 * @param {Point[]} points
 * @param {"cost" | "latency"} axis
 */
export function tradeOff(title, points, axis) {
  /** @type {(point: Point) => point is Point & {recall: Coordinate}} */
  const isKnown = (point) => Boolean(point.recall && point[axis] && (point[axis].high !== null || point[axis].low > 0));
  const most = roundUp(
    Math.max(0, ...points.filter(isKnown).map((point) => point[axis]?.high ?? (point[axis]?.low ?? 0) * 1.5)) || 1,
  );
  const x = (/** @type {number} */ value) => PLOT.left + (value / most) * (PLOT.right - PLOT.left);
  const y = (/** @type {number} */ share) => PLOT.bottom - share * (PLOT.bottom - PLOT.top);
  const tick = (/** @type {number} */ value) => {
    if (axis === "cost") return `$${Number(value.toPrecision(3))}`;
    return most < 1 ? `${Number((value * 1000).toPrecision(3))}ms` : `${Number(value.toPrecision(3))}s`;
  };
  const axes = [0, 0.25, 0.5, 0.75, 1].flatMap((share) => [
    shape("line", { class: "track", x1: PLOT.left, x2: PLOT.right, y1: y(share), y2: y(share) }),
    shape("text", { x: PLOT.left - 12, y: y(share) + 4, "text-anchor": "end" }, `${share * 100}%`),
    shape("text", { x: x(share * most), y: PLOT.bottom + 26, "text-anchor": "middle" }, tick(share * most)),
  ]);
  const marks = points.flatMap((point, at) => {
    const along = point[axis];
    if (!isKnown(point) || !along) return [];
    const { low, high, ci } = point.recall;
    const [cx, cy] = [x(along.low), y(low)];
    return [
      shape("line", { class: "interval", x1: cx, x2: cx, y1: y(ci?.[0] ?? low), y2: y(ci?.[1] ?? low) }),
      shape("line", { class: "bounds", x1: cx, x2: cx, y1: cy, y2: y(high ?? 1) }),
      shape("line", {
        class: along.high === null ? "interval unbounded" : "bounds",
        x1: cx,
        x2: x(along.high ?? most),
        y1: cy,
        y2: cy,
      }),
      shape("circle", { cx, cy, r: 9 }),
      shape("text", { class: "number", x: cx, y: cy + 4, "text-anchor": "middle" }, String(at + 1)),
    ];
  });
  const legend = points.map((point, at) =>
    el(
      "li",
      "",
      el("span", "dot", at + 1),
      el("b", "", point.arm),
      ` recall ${point.recall?.text ?? "has no data"}, ${axis} ${point[axis]?.text ?? "unknown"}`,
    ),
  );
  const frame = { class: "scatter", viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": title };
  const plot =
    marks.length > 0
      ? shape("svg", frame, ...axes, ...marks)
      : el("p", "note", `No arm's ${axis} is known, so there is nothing to plot.`);
  return el("figure", "card", el("figcaption", "", title), plot, el("ul", "legend", legend));
}
