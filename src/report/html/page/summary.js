// The first view of a run: the verdict, its gates, the arms side by side, and where to look.

import { figureText, verdictBlock } from "./comparison.js";
import { badge, el, folded, listSection, paged, section, set, table } from "./dom.js";
import { shareBar, tradeOff } from "./plots.js";

/** @import { Figure, GateLine, Outline, Remark, RunOverview, Section } from "./types.js" */

const CHECKS_AT_ONCE = 4;

/** @param {GateLine[]} gates */
export function gateList(gates) {
  const items = gates.map((gate) => {
    const checks = el("ul", "checks");
    const isMixed = gate.checks.some((check) => check.verdict.text !== gate.verdict.text);
    const more = paged(checks, gate.checks, CHECKS_AT_ONCE, (check) =>
      el("li", "", check.text, isMixed && ` (${check.verdict.text})`),
    );
    return el(
      "li",
      "gate",
      badge(gate.verdict.text, gate.verdict.tone),
      el("div", "", el("code", "", gate.description), checks, more),
    );
  });
  return el("ul", "card gates", items);
}

/** @param {Figure} figure */
function figureCell(figure) {
  const interval = figure.interval && el("span", "basis", `95%: ${figure.interval}`);
  return el("td", "", figureText(figure), el("div", "spread", figure.share && shareBar(figure.share), interval));
}

/** @param {Outline} outline */
function armsTable({ arms, sections }) {
  /** @param {Section} part */
  const body = (part) =>
    el(
      "tbody",
      "",
      el(
        "tr",
        "head",
        [part.title, ...arms].map((title) => set(el("th", "", title), { scope: "col" })),
      ),
      part.rows.map((row) => {
        const label = row.meaning ? [el("code", "", row.label), el("div", "note", row.meaning)] : row.label;
        return el(
          "tr",
          row.meaning ? "" : "count-row",
          set(el("th", "", label), { scope: "row" }),
          row.figures.map(figureCell),
        );
      }),
    );
  return set(el("div", "card scrolls", el("table", "arms", sections.map(body))), { tabindex: 0 });
}

/** @param {Remark} look */
function lookCells(look) {
  const link = set(el("a", "", look.subject), { href: `#attempts?${new URLSearchParams({ find: look.subject })}` });
  return [link, look.arm, look.text];
}

/** @param {RunOverview} overview */
export function summaryView({ outline, points }) {
  const { gates, looks, failures } = outline;
  const hasRecall = points.some((point) => point.recall);
  const plots = () => [
    tradeOff("Recall against cost per attempt", points, "cost"),
    tradeOff("Recall against median latency", points, "latency"),
  ];
  return [
    verdictBlock(outline),
    gates.length > 0 && section("Gates", "", gateList(gates)),
    ...outline.further_gates.map((group) =>
      section(group.title, group.note, group.gates.length > 0 && gateList(group.gates)),
    ),
    section(
      "Arms",
      "A range takes all that is unknown at its two extremes. The thin line around it is the 95% interval.",
      armsTable(outline),
    ),
    hasRecall && section("What recall costs", "", el("div", "halves", plots())),
    failures.length > 0 &&
      section(
        "Failed calls",
        "",
        table("stacks", ["Kind", "Arm", "First message"], failures, (one) => [
          one.subject,
          one.arm,
          el("code", "", one.text),
        ]),
      ),
    looks.length > 0 &&
      section("Cases that need a look", "", table("stacks", ["Case", "Arm", "What happened"], looks, lookCells, 10)),
    ...outline.changes.map((list) =>
      el(
        "section",
        "",
        folded(`${list.title} (${list.rows.length})`, () => listSection({ ...list, title: "" })),
      ),
    ),
  ];
}
