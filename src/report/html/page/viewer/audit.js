// The audit: draws a random sample, and takes a person through it with nothing on show that tells the arms apart.

import { add, button, el, fill, messageOf, set, table, words } from "../dom.js";
import { ask } from "../source.js";
import { questionOf } from "./card.js";
import { standingView } from "./queue.js";
import { sitting } from "./sitting.js";

/** @import { Agenda } from "./desk.js" */
/** @import { AuditState } from "./types.js" */

/** Fewer than this say little of an arm. */
const ROWS_FOR_AN_ARM = 30;
const MOST_BARS = 60;

/** @param {AuditState} audit */
export function blankRows(audit) {
  return audit.rows.filter((row) => !row.is_answered);
}

/** @param {number} share */
function inPoints(share) {
  return Math.round(100 * share);
}

/**
 * How wide a metric's interval is. It is the mean over the arms: one arm's own would move with its findings alone.
 * @param {AuditState} audit
 * @param {string} metric
 */
function meanWidth(audit, metric) {
  const widths = audit.intervals.filter((it) => it.metric === metric).map(({ ci: [low, high] }) => high - low);
  return widths.length > 0 ? widths.reduce((sum, width) => sum + width) / widths.length : null;
}

/**
 * The width of the interval, with a bar for each width that it has had as this tab went through the sample.
 * @param {AuditState} audit
 * @param {string} metric
 */
function narrowing(audit, metric) {
  const [width, ruled] = [meanWidth(audit, metric), audit.rows.length - blankRows(audit).length];
  if (width === null) return null;
  const earlier = (sitting.widths[metric] ?? []).filter(([rows, at]) => rows === audit.rows.length && at < ruled);
  const course = (sitting.widths[metric] = [...earlier, [audit.rows.length, ruled, width]]);
  const step = Math.ceil(audit.rows.length / MOST_BARS);
  const chart = set(el("div", "rule-funnel"), { "aria-hidden": "true" });
  chart.style.gridTemplateColumns = `repeat(${Math.ceil(audit.rows.length / step)}, 1fr)`;
  for (const [column, share] of new Map(course.map(([, at, share]) => [Math.max(Math.ceil(at / step), 1), share]))) {
    const bar = el("span", "");
    Object.assign(bar.style, { gridColumn: String(column), height: `${100 * share}%` });
    add(chart, bar);
  }
  const from = course.length > 1 && `, from ${inPoints(course[0][2])}`;
  const figure = el("span", "", el("b", "", `${inPoints(width)} points wide`), from);
  return el("li", "", el("div", "rule-width", el("code", "", metric), figure), chart);
}

/** @param {AuditState} audit */
function intervalTable({ intervals, metrics }) {
  const rows = metrics.flatMap((metric) => intervals.filter((it) => it.metric === metric));
  return table("", ["Arm", "Metric", "Estimate", "95% interval"], rows, ({ arm, metric, value, ci }) => [
    arm,
    words(metric),
    `${inPoints(value)}%`,
    `${inPoints(ci[0])}–${inPoints(ci[1])}%`,
  ]);
}

/** @param {AuditState} audit */
function forecast({ advised }) {
  if (!advised) return `Allow ${ROWS_FOR_AN_ARM} findings or more for each arm.`;
  const outlook = advised.is_enough ? "would likely settle what is inconclusive" : "would narrow the interval";
  return `About ${advised.rows} rulings ${outlook}.`;
}

/**
 * @param {AuditState} audit
 * @param {() => Promise<void>} refresh
 */
function drawForm(audit, refresh) {
  const rows = set(el("input", ""), { type: "number", min: 1, max: 1_000_000, required: "" });
  rows.value = String(audit.advised?.rows ?? ROWS_FOR_AN_ARM * audit.arms);
  const options = ["", "recall", "precision", "false_positive_rate"].map((name) =>
    set(el("option", "", words(name) || "the gates and the primary metric"), { value: name }),
  );
  const metric = el("select", "", options);
  metric.value = audit.advised?.metric ?? "";
  const message = set(el("div", ""), { role: "alert" });
  const draws = button("", draw, audit.rows.length > 0 ? "Draw more" : "Draw the sample");
  async function draw() {
    if (draws.disabled || !rows.reportValidity()) return;
    draws.disabled = true;
    try {
      const blank = await ask("sample", {}, { rows: rows.valueAsNumber, metric: metric.value || null });
      fill(message, blank === "0" && el("p", "notice", "No finding is left whose ruling could change that."));
      await refresh();
    } catch (error) {
      fill(message, el("p", "notice bad", `Nothing was drawn: ${messageOf(error)}`));
    }
    draws.disabled = false;
  }
  rows.addEventListener("keydown", (event) => event.key === "Enter" && void draw());
  const fields = [el("label", "", "Findings ", rows), el("label", "", "Weighted for ", metric)];
  return [el("p", "", forecast(audit)), el("div", "rule-draw", fields, draws), message];
}

/**
 * @param {() => Promise<void>} refresh
 * @returns {Agenda}
 */
export function auditAgenda(refresh) {
  return {
    view: "audit",
    title: "Audit",
    waiting: ({ audit }) => blankRows(audit).map((row) => row.id),
    asksAgain: () => false,

    // The graders' word is kept back, since they are what is being checked.
    asking({ audit }, card) {
      const row = audit.rows.find(({ id }) => id === card.id);
      if (!row) return { question: questionOf(card), hidesGrade: false };
      return { question: row.question === "states" ? "match" : "either", hidesGrade: !row.is_answered };
    },

    progress({ audit }) {
      const [all, blank] = [audit.rows.length, blankRows(audit).length];
      if (all === 0) return "Rule on a random sample, and the graders are corrected by the errors that you find.";
      const bar = set(el("progress", ""), { max: all, value: all - blank, "aria-label": "Progress" });
      return [
        bar,
        el("b", "", `${all - blank} of ${all} ruled`),
        blank > 0 && ", with the arms and the grades hidden.",
      ];
    },

    standing(state) {
      const { audit } = state;
      if (blankRows(audit).length === 0)
        return [...standingView(state), audit.intervals.length > 0 && intervalTable(audit)];
      const widths = audit.metrics.map((metric) => narrowing(audit, metric)).filter(Boolean);
      return [
        el("h2", "", "The 95% interval"),
        widths.length > 0
          ? el("ul", "card rule-widths", widths)
          : el("p", "note", "It is worked out from the first ruling on."),
        el("p", "note", "Findings that are still to come count at their worst. Each arm's figures follow at the end."),
      ];
    },

    ending({ audit }) {
      if (audit.rows.length === 0) return [el("h2", "", "Draw a sample"), ...drawForm(audit, refresh)];
      return [
        el("h2", "", "The sample is ruled on"),
        audit.remarks.map((remark) => el("p", "note", remark)),
        el("h3", "", "Draw more"),
        el(
          "p",
          "note",
          "Each further draw makes the limits stricter, so one large draw shows more than several small ones.",
        ),
        ...drawForm(audit, refresh),
      ];
    },
  };
}
