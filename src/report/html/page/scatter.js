// Recall against cost or latency, with each arm named beside its dot.

import { abridged, el } from "./dom.js";
import { axisEnd, shape, tickText } from "./plots.js";

/** @import { Measure, Point } from "./types.js" */
/** @typedef {{ left: number, right: number, top: number, bottom: number }} Box */

const FRAME = { width: 520, height: 330, left: 44, right: 500, top: 16, bottom: 296 };
const LABEL = { height: 14, letter: 6.6, letters: 34 };
const DOT_RADIUS = 4.5;
/** Fewer dots say no more than the bars do. */
const FEWEST_DOTS = 3;

/**
 * @param {Box} one
 * @param {Box} other
 */
function overlaps(one, other) {
  return one.left < other.right && other.left < one.right && one.top < other.bottom && other.top < one.bottom;
}

/**
 * The free place that is nearest to a dot: beside it, or else above or below on either side.
 * @param {{ x: number, y: number, radius: number }} dot
 * @param {number} width
 * @param {Box[]} taken
 */
function placeLabel({ x, y, radius }, width, taken) {
  const steps = Array.from({ length: 81 }, (_, at) => (at % 2 ? -1 : 1) * Math.ceil(at / 2) * (LABEL.height / 2));
  const places = steps.flatMap((down) =>
    [6, 24, 60, 120].flatMap((gap) =>
      [x + radius + gap, x - radius - gap - width].map((left) => ({
        left,
        right: left + width,
        top: y + down - LABEL.height / 2,
        bottom: y + down + LABEL.height / 2,
        distance: Math.hypot(gap, down),
      })),
    ),
  );
  const isInside = (/** @type {Box} */ box) =>
    box.left > FRAME.left && box.right < FRAME.width && box.top > 0 && box.bottom < FRAME.bottom + 6;
  places.sort((one, other) => one.distance - other.distance);
  return places.find((box) => isInside(box) && !taken.some((other) => overlaps(box, other)));
}

/** @param {Measure} measure */
function likeliest({ low, high, estimate }) {
  return estimate?.value ?? (low + (high ?? low)) / 2;
}

/**
 * Null if too few arms have both values.
 * @param {string} title
 * @param {Point[]} points
 * @param {"cost" | "latency"} axis
 */
export function tradeOff(title, points, axis) {
  const known = points.flatMap(({ arm, recall, [axis]: along }) =>
    recall && along && along.high !== null ? [{ arm, recall, along }] : [],
  );
  if (known.length < FEWEST_DOTS || known.every(({ along }) => along.high === 0)) return null;
  const most = axisEnd(
    axis,
    known.map(({ along }) => along),
  );
  const x = (/** @type {number} */ value) => FRAME.left + (value / most) * (FRAME.right - FRAME.left);
  const y = (/** @type {number} */ share) => FRAME.bottom - share * (FRAME.bottom - FRAME.top);
  const axes = [0, 0.25, 0.5, 0.75, 1].flatMap((share) => [
    shape("line", { class: "rule", x1: FRAME.left, x2: FRAME.right, y1: y(share), y2: y(share) }),
    shape("text", { x: FRAME.left - 10, y: y(share) + 4, "text-anchor": "end" }, `${share * 100}%`),
    shape("text", { x: x(share * most), y: FRAME.bottom + 24, "text-anchor": "middle" }, tickText(axis, share * most)),
  ]);

  const dots = known.map((point) => ({
    ...point,
    x: x(likeliest(point.along)),
    y: y(likeliest(point.recall)),
    radius: 0,
  }));
  // A dot that would hide another is a ring around it.
  dots.forEach((dot, at) => {
    const under = dots.slice(0, at).filter((other) => Math.hypot(other.x - dot.x, other.y - dot.y) < DOT_RADIUS);
    dot.radius = DOT_RADIUS + 3 * under.length;
  });
  const taken = dots.map(({ x, y, radius }) => ({
    left: x - radius,
    right: x + radius,
    top: y - radius,
    bottom: y + radius,
  }));
  const ranges = dots.flatMap(({ recall, along, x: cx, y: cy }) => [
    shape("line", { class: "spread", x1: cx, x2: cx, y1: y(recall.low), y2: y(recall.high ?? 1) }),
    shape("line", { class: "spread", x1: x(along.low), x2: x(along.high ?? most), y1: cy, y2: cy }),
  ]);
  const marks = dots.map((dot) => {
    const name = abridged(dot.arm, LABEL.letters);
    const box = placeLabel(dot, name.length * LABEL.letter, taken);
    if (box) taken.push(box);
    const isRight = box && box.left > dot.x;
    const end = box && { x: isRight ? box.left : box.right, y: (box.top + box.bottom) / 2 };
    return shape(
      "g",
      { class: "point" },
      shape("title", {}, `${dot.arm}: recall ${dot.recall.text}, ${axis} ${dot.along.text}`),
      end && box.distance > 8 && shape("line", { class: "leader", x1: dot.x, y1: dot.y, x2: end.x, y2: end.y }),
      shape("circle", { class: dot.radius > DOT_RADIUS ? "ring" : "", cx: dot.x, cy: dot.y, r: dot.radius }),
      end && shape("text", { x: end.x, y: end.y + 4, "text-anchor": isRight ? "start" : "end" }, name),
    );
  });
  const frame = { class: "scatter", viewBox: `0 0 ${FRAME.width} ${FRAME.height}`, role: "img", "aria-label": title };
  const absent = points.filter((point) => !known.some(({ arm }) => arm === point.arm)).map((point) => point.arm);
  return el(
    "figure",
    "card",
    el("figcaption", "", title),
    shape("svg", frame, ...axes, ...ranges, ...marks),
    absent.length > 0 && el("p", "note", `Not known for ${absent.join(", ")}.`),
  );
}
