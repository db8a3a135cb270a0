// The first view of a run: the answer, the arms, the gates, and where to look.

import { answerCard, verdictBadge, withArms } from "./answer.js";
import { differencePlot, movedSection } from "./comparison.js";
import { el, folded, link, listTable, section, table } from "./dom.js";
import { gateList } from "./gates.js";
import { address } from "./route.js";
import { tradeOff } from "./scatter.js";
import { everyFigure, standingsTable } from "./standings.js";

/** @import { ComparisonOutline, Outline, Remark, RunOverview } from "./types.js" */

const LOOKS_AT_ONCE = 8;

/** @param {Remark[]} looks */
function looksTable(looks) {
  /** @param {Remark} look */
  const cells = ({ subject, arm, text }) => [
    link("", address("case", { name: subject, right: arm }), subject),
    arm,
    text,
  ];
  return table("stacks", ["Case", "Arm", "What happened"], looks, cells, LOOKS_AT_ONCE);
}

/** @param {Outline} outline */
function gateSections({ gates, further_gates: groups }) {
  const own = ["bad", "unsure", "good"].flatMap((tone) =>
    gates.filter((it) => it.verdict.tone === tone && !it.is_routine),
  );
  const further = groups.map((it) => section(it.title, it.note, it.gates.length > 0 && gateList(it.gates)));
  return [own.length > 0 && section("Gates", "", gateList(own)), ...further];
}

/** @param {ComparisonOutline} comparison */
function comparisonSection(comparison) {
  const { first, second, verdict, reason, caveats, moved } = comparison;
  const said = el(
    "header",
    "",
    el("p", "", verdictBadge(verdict), " ", withArms(reason, [first, second])),
    caveats.map((it) => el("p", "note", it)),
  );
  const cases =
    moved.length > 0 &&
    link("", address("differences", { from: first, to: second }), `Cases that moved (${moved.length}) ›`);
  const heading = el("div", "heading", el("h2", "", `From ${first} to ${second}`), cases);
  return el("section", "", heading, el("div", "card pairwise", said, differencePlot(comparison)));
}

/** @param {RunOverview} run */
function answer(run) {
  const { outline, headline, next, comparisons, standings } = run;
  const only = !run.is_ranking && run.leading === 1 ? comparisons[0] : null;
  const context = [
    headline && el("p", "run-verdict", verdictBadge(outline.verdict), " ", outline.reason),
    el("p", "note", outline.scope),
    only?.treatment && el("p", "note", only.treatment),
    standings.controls && el("p", `note controls ${standings.controls.tone}`, standings.controls.text),
  ];
  const { verdict, sentence } = headline ?? { verdict: outline.verdict, sentence: outline.reason };
  const plot = only ? differencePlot(only) : (run.is_ranking || run.leading === 0) && standingsTable(run);
  return answerCard(
    { verdict, sentence, arms: headline ? run.arms : [], next, caveats: outline.caveats },
    context,
    plot,
  );
}

/** @param {RunOverview} run */
export function summaryView(run) {
  const { outline, points, standings } = run;
  const { looks, failures } = outline;
  const leading = run.comparisons.slice(0, run.leading);
  const isChange = !run.is_ranking && leading.length > 0;
  const plots = [
    tradeOff("Recall against cost per attempt", points, "cost"),
    tradeOff("Recall against median latency", points, "latency"),
  ].filter(Boolean);
  const routine = outline.gates.filter((gate) => gate.is_routine);
  /** @param {Remark} failure */
  const failureCells = ({ subject, arm, text }) => [subject, arm, el("code", "", text)];
  const folds = [
    ...everyFigure(run),
    leading.length > 0 && looks.length > 0 && folded("Cases that need a look", () => looksTable(looks), false, "looks"),
    routine.length > 0 && folded("Gates on the controls", () => gateList(routine), false, "controls"),
    ...outline.changes.map((it) => folded(`${it.title} (${it.rows.length})`, () => listTable(it), false, it.title)),
  ];
  return [
    answer(run),
    (run.is_ranking || leading.length > 1) && leading.map(comparisonSection),
    isChange && section(standings.title, "", el("div", "card", standingsTable(run))),
    gateSections(outline),
    failures.length > 0 &&
      section("Failed calls", "", table("stacks", ["Kind", "Arm", "First message"], failures, failureCells, 5)),
    plots.length > 0 && section("What recall costs", "", el("div", "halves", plots)),
    isChange && leading.length === 1 && movedSection({ ...run, kind: "run" }, leading[0]),
    leading.length === 0 && looks.length > 0 && section("Cases that need a look", "", looksTable(looks)),
    section("Everything else", "", el("div", "folds", folds)),
  ];
}
