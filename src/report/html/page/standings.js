// A row for each arm, with its measures as bars on shared axes, and every other figure folded away.

import { figureText } from "./answer.js";
import { el, folded, link, scroller, set } from "./dom.js";
import { axisEnd, axisLabels, measureBar, tickText } from "./plots.js";
import { address } from "./route.js";

/** @import { Figure, RunOverview, Section, StandingsRow } from "./types.js" */

/**
 * @param {RunOverview} run
 * @param {string} arm
 */
function armLink(run, arm) {
  const isOwn = (/** @type {{ first: string, second: string }} */ it) => it.first === arm || it.second === arm;
  const own = run.comparisons.find(isOwn);
  const href = run.is_ranking && own && address("differences", { from: own.first, to: own.second });
  return href ? link("", href, arm) : arm;
}

/** @param {Figure[]} figures */
function barLegend(figures) {
  const measures = figures.flatMap((figure) => figure.measure ?? []);
  const isRange = (/** @type {typeof measures[number]} */ it) => it.low !== it.high;
  const keys = [
    ["shown", "shown", true],
    ["unknown", "still unknown", measures.some(isRange)],
    ["guess", "~ best guess, unchecked", measures.some((it) => it.estimate && !it.estimate.ci && isRange(it))],
    ["audited", "audited estimate", measures.some((it) => it.estimate?.ci)],
    ["whisker", "95% interval", measures.some((it) => it.ci)],
  ];
  const items = keys.map(([kind, text, applies]) => applies && el("li", "", el("i", `key ${kind}`), String(text)));
  return el("ul", "legend inline", items);
}

/** @param {RunOverview} run */
export function standingsTable(run) {
  const { columns, rows, unmeasured } = run.standings;
  const isRanked = rows.some((row) => row.place !== null);
  const ends = columns.map(({ metric }, at) => {
    const figures = rows.map((row) => row.figures[at]);
    return figures.some((figure) => figure.share)
      ? 1
      : axisEnd(
          metric,
          figures.map((figure) => figure.measure),
        );
  });
  const titles = columns.map(({ metric, name, meaning, higher_is_better: isHigher }, at) => {
    const title = [el("span", "name", name), " ", el("span", "note", isHigher ? "↑" : "↓")];
    const hint = `${meaning}. ${isHigher ? "Higher" : "Lower"} is better.`;
    return set(el("th", "", title, axisLabels(["0", tickText(metric, ends[at])])), { scope: "col", title: hint });
  });
  /** @type {(figure: Figure, at: number) => Element} */
  const cell = (figure, at) => {
    const { measure, basis, interval, estimate } = figure;
    const isDrawn = measure && (measure.high !== null || measure.low > 0);
    const title = [figure.value, basis, interval && `95% interval ${estimate?.interval ?? interval}`]
      .filter(Boolean)
      .join(" · ");
    const bar = isDrawn && measureBar(measure, ends[at]);
    return set(el("td", at === 0 ? "primary" : "", figureText(figure, true), bar), {
      title,
      "data-label": columns[at].name,
    });
  };
  /** @param {StandingsRow} row */
  const line = ({ arm, place, beats, is_reference: isReference, figures }) => {
    const standing = beats && `beats ${beats.text}`;
    const under = [isReference && "reference", standing].filter(Boolean).join(" · ");
    const name = el("div", "", el("b", "", armLink(run, arm)), under && el("div", `basis ${beats?.tone ?? ""}`, under));
    const head = set(el("th", "", el("div", "arm", isRanked && el("span", "place", place), name)), { scope: "row" });
    return el("tr", "", head, figures.map(cell));
  };
  const head = el("thead", "", el("tr", "", el("th", "", el("span", "name", "arm")), titles));
  const caution =
    isRanked && "The order alone claims nothing. An arm “beats” those that it is shown to be better than.";
  return [
    el("table", "standings", head, el("tbody", "", rows.map(line))),
    el(
      "footer",
      "",
      barLegend(rows.flatMap((row) => row.figures)),
      el("p", "note", [caution, unmeasured].filter(Boolean).join(" ")),
    ),
  ];
}

/**
 * @param {RunOverview} run
 * @param {Section} part
 */
function sectionTable(run, part) {
  const titles = part.rows.map((row) => set(el("th", "", row.label), { scope: "col", title: row.meaning }));
  const rows = run.arms.map((arm) => {
    const figures = part.rows.map((row) => row.figures[run.outline.arms.indexOf(arm)]);
    const cells = figures.map((it) =>
      el("td", "", figureText(it), it.interval && el("div", "basis", `95%: ${it.interval}`)),
    );
    const name = el("th", "", arm, run.controls.includes(arm) && el("span", "note", " control"));
    return el("tr", "", set(name, { scope: "row" }), cells);
  });
  const head = el("thead", "", el("tr", "", el("th", "", "Arm"), titles));
  const meanings = part.rows.filter((row) => row.meaning);
  const terms = meanings.flatMap((row) => [el("dt", "", el("code", "", row.label)), el("dd", "", row.meaning)]);
  return [
    scroller(part.title, el("table", "pinned figures", head, el("tbody", "", rows))),
    terms.length > 0 && el("dl", "terms", terms),
  ];
}

/** @param {RunOverview} run */
export function everyFigure(run) {
  return run.outline.sections.map((part) => folded(part.title, () => sectionTable(run, part), false, part.title));
}
