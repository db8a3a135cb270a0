// Two arms: their differences as an interval plot, and the cases that moved.

import { answerCard, figureText } from "./answer.js";
import { abridged, badge, el, folded, link, listTable, paged, picker, section, set, withCode } from "./dom.js";
import { attemptsOf, markCell, markLegend, marksIn, telling } from "./marks.js";
import { axisLabels, differenceBar, reachOf, tickText } from "./plots.js";
import { address, go, workParam } from "./route.js";

/** @import { ChangeRow, ChangeTable, ComparisonOutline, MovedRow, Page } from "./types.js" */

const MOVED_AT_ONCE = 6;
const MARKS_IN_A_ROW = 8;

/**
 * @param {ChangeRow} row
 * @param {ChangeTable} changes
 * @param {number} shareReach
 */
function differenceRow(row, changes, shareReach) {
  const reach = row.is_share ? shareReach : reachOf([row]);
  const end = row.is_share ? reach * 100 : tickText(row.label, reach);
  const ownAxis = axisLabels([`-${end}`, `+${end}`]);
  // Only the question that the reader came with deserves a warning colour.
  const tone = row.verdict.tone === "unsure" && !row.is_primary ? "faint" : row.verdict.tone;
  const hint = `${row.is_primary ? "primary · " : ""}${row.higher_is_better ? "higher" : "lower"} is better`;
  const name = el("th", "", el("span", "name", row.name), el("div", "basis", row.gloss ?? hint));
  return el(
    "tr",
    row.is_primary ? "primary" : "",
    set(name, { scope: "row", title: `${row.label}: ${row.meaning}` }),
    set(el("td", "from", figureText(row.first)), { "data-label": changes.first }),
    set(el("td", "to", figureText(row.second)), { "data-label": changes.second }),
    el("td", `plot ${tone} ${row.is_share ? "shared-axis" : ""}`, differenceBar(row, reach), ownAxis),
    set(
      el(
        "td",
        "size",
        el("div", "figure", el("span", "value", row.difference), " ", el("span", "basis", row.interval)),
      ),
      { "data-label": "difference" },
    ),
    set(el("td", "outcome", badge(row.verdict.text, tone)), { title: row.note ?? "" }),
  );
}

/**
 * Shares lie on one axis, in points. A time or a cost has its own.
 * @param {ChangeTable} changes
 * @param {ChangeRow[]} rows
 */
function differenceTable(changes, rows) {
  const shares = rows.filter((row) => row.is_share);
  const reach = reachOf(shares);
  const axis = shares.length > 0 && axisLabels([`-${reach * 100}`, "no change", `+${reach * 100}`]);
  const titles = [
    el("th", "", el("span", "name", "metric")),
    el("th", "side", changes.first),
    el("th", "side", changes.second),
    el("th", "plot", axis),
    el("th", "", el("span", "name", "difference"), el("div", "basis", "and its interval")),
    el("th", "", el("span", "name", "verdict")),
  ];
  const lines = rows.map((row) => differenceRow(row, changes, reach));
  return el("table", "changes", el("thead", "", el("tr", "", titles)), el("tbody", "", lines));
}

/** @param {ChangeRow[]} rows */
function notesOn(rows) {
  const notes = rows.filter((row) => row.note).map((row) => el("li", "", el("b", "", row.name), `: ${row.note}.`));
  return el("ul", "remarks", notes);
}

/**
 * The main differences, with the others folded under them.
 * @param {ComparisonOutline} comparison
 */
export function differencePlot(comparison) {
  const [changes] = comparison.tables;
  if (!changes) return el("div", "inset", listTable(comparison.comparability));
  const others = changes.rows.filter((row) => !row.is_main);
  const reading = "The dot or thick bar is the difference, with all that is unknown; the thin line is its interval.";
  const details = () => [
    others.length > 0 && differenceTable(changes, others),
    el(
      "div",
      "inset",
      notesOn(changes.rows),
      el("p", "note", `${reading} Shares differ by points. ${comparison.levels}`),
    ),
  ];
  const title =
    others.length > 0 ? `${others.length} more ${others.length > 1 ? "metrics" : "metric"}, and why` : "Why";
  return [
    differenceTable(
      changes,
      changes.rows.filter((row) => row.is_main),
    ),
    el("div", "others", folded(`${title} each verdict was given`, details, false, comparison.scope)),
  ];
}

/**
 * @param {Page} page
 * @param {ComparisonOutline} comparison
 * @param {MovedRow} moved
 */
function movedItem(page, { first, second }, moved) {
  const rows = page.grid.filter((row) => row.case === moved.case);
  const row = telling(rows, [first, second]);
  const href = address("case", { name: moved.case, of: row && workParam(row.work), left: first, right: second });
  const marks = [first, second].map((arm) => {
    const attempts = row ? attemptsOf(row, arm).slice(0, MARKS_IN_A_ROW) : [];
    const cells = attempts.map((attempt) => set(markCell(attempt), { tabindex: -1 }));
    return set(el("div", "cells", cells), { "data-label": arm });
  });
  const moves = moved.moves.map(({ text, tone }) => el("span", `move ${tone}`, tone === "good" ? "✓ " : "✕ ", text));
  const lone = moved.lone_defects.map(([finder, text]) =>
    el("p", "note", el("b", "", `Only ${finder} found: `), withCode(abridged(text, 180))),
  );
  return el("li", "", el("div", "", link("name", href, moved.case), el("div", "moves", moves), lone), marks);
}

/**
 * @param {Page} page
 * @param {ComparisonOutline} comparison
 */
export function movedSection(page, comparison) {
  const { moved, first, second } = comparison;
  if (moved.length === 0) return null;
  const list = el("ul", "");
  const more = paged(
    list,
    moved,
    MOVED_AT_ONCE,
    (row) => movedItem(page, comparison, row),
    `moved ${comparison.scope}`,
  );
  const note = `Largest move first, and any may be chance.${page.is_redacted ? "" : " Open one to read both reviews side by side."}`;
  const names = new Set(moved.map((row) => row.case));
  const marks = page.grid.filter((row) => names.has(row.case)).flatMap((row) => marksIn(row, [first, second]));
  const head = el("div", "head", el("span", "", "Case"), el("span", "", first), el("span", "", second));
  return section(
    `Cases that moved (${moved.length})`,
    note,
    el("div", "card moved", head, list, more),
    markLegend(marks),
  );
}

/**
 * @param {Page} page
 * @param {ComparisonOutline} comparison
 */
export function comparisonView(page, comparison) {
  const { verdict, reason, scope, caveats, next, treatment, tables, comparability } = comparison;
  const context = [page.kind === "comparison" && el("p", "note", scope), treatment && el("p", "note", treatment)];
  const regraded = tables.slice(1).map((it) => section(it.title, "", el("div", "card", differenceTable(it, it.rows))));
  return [
    answerCard(
      { verdict, sentence: reason, arms: [comparison.first, comparison.second], next, caveats },
      context,
      differencePlot(comparison),
    ),
    regraded,
    movedSection(page, comparison),
    treatment &&
      section(
        "",
        "",
        el(
          "div",
          "folds",
          folded("Comparability", () => listTable(comparability), false, "alike"),
        ),
      ),
  ];
}

/**
 * One of a run's comparisons.
 * @param {Page} page
 * @param {URLSearchParams} params
 */
export function differencesView(page, params) {
  const { comparisons } = page;
  const named = comparisons.findIndex((it) => it.first === params.get("from") && it.second === params.get("to"));
  const chosen = Math.max(named, 0);
  const options = comparisons.map(({ scope, verdict }) => `${scope}: ${verdict.text.toLowerCase()}`);
  const choose = (/** @type {number} */ at) =>
    go("differences", { from: comparisons[at].first, to: comparisons[at].second });
  const hint = el("span", "note", "For any other pair: ", el("code", "", "blindrun compare RUN:A RUN:B"));
  return [
    el("div", "filters", picker("Pair of arms", options, chosen, choose), hint),
    ...comparisonView(page, comparisons[chosen]),
  ];
}
