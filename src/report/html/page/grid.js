// The case-by-repeat grid of each arm. It is one stop for the Tab key, and the arrow keys move within it.

import { el, fill, paged, set } from "./dom.js";
import { MARKS, attemptsOf, markCell, workName } from "./marks.js";

/** @import { GridRow, Mark, RunOverview } from "./types.js" */

/** The browser is given about this many cells at a time, however large the run is. */
const CELLS_AT_ONCE = 2500;
const REPEATS_AT_ONCE = 100;

/**
 * @param {GridRow} row
 * @param {string} arm
 */
function repeatsCell(row, arm) {
  const cells = el("div", "cells");
  const more = paged(cells, attemptsOf(row, arm), REPEATS_AT_ONCE, (it) => set(markCell(it), { tabindex: -1 }));
  return el("td", "", cells, !more.hidden && more);
}

const gridFilter = { find: "", hidesRight: false };

/**
 * @param {HTMLElement} body
 * @param {KeyboardEvent} event
 */
function moveInGrid(body, event) {
  /** @param {Element | null | undefined} within */
  const cellsOf = (within) => [...(within?.querySelectorAll(".cell") ?? [])];
  const cell = /** @type {Element} */ (event.target);
  const row = cell.closest("tr");
  const cells = cellsOf(row);
  const at = cells.indexOf(cell);
  /** @param {Element[]} others */
  const inLine = (others) => others[at] ?? others.at(-1);
  const next = {
    ArrowLeft: cells[at - 1],
    ArrowRight: cells[at + 1],
    ArrowUp: inLine(cellsOf(row?.previousElementSibling)),
    ArrowDown: inLine(cellsOf(row?.nextElementSibling)),
    Home: cells[0],
    End: cells.at(-1),
  }[event.key];
  if (at < 0 || !(next instanceof HTMLElement)) return;
  event.preventDefault();
  body.querySelector('.cell[tabindex="0"]')?.setAttribute("tabindex", "-1");
  set(next, { tabindex: 0 }).focus();
}

/** @param {RunOverview} overview */
function gridTable(overview) {
  const { arms } = overview.outline;
  const find = gridFilter.find.trim().toLowerCase();
  /** @param {GridRow} row */
  const marksOf = (row) => Object.values(row.arms).flatMap((repeats) => repeats.marks);
  const rows = overview.grid.filter(
    (row) =>
      `${row.case} / ${workName(row.work)}`.toLowerCase().includes(find) &&
      !(gridFilter.hidesRight && marksOf(row).every((mark) => mark === "passed")),
  );
  if (rows.length === 0) return el("p", "notice", "No row fits this filter.");
  const body = el("tbody", "");
  const cellsInRow = Math.min(marksOf(rows[0]).length, REPEATS_AT_ONCE * arms.length);
  const more = paged(body, rows, Math.ceil(CELLS_AT_ONCE / (cellsInRow + 5)), (row, at) => {
    const isFirst = rows[at - 1]?.case !== row.case;
    const names = [el("th", "case", isFirst && row.case), el("td", "note", workName(row.work))];
    return el(
      "tr",
      isFirst ? "first" : "",
      names,
      arms.map((arm) => repeatsCell(row, arm)),
    );
  });
  body.querySelector(".cell")?.setAttribute("tabindex", "0");
  body.addEventListener("keydown", (event) => moveInGrid(body, event));
  const head = el(
    "thead",
    "",
    el(
      "tr",
      "",
      ["Case", "Snapshot", ...arms].map((title) => el("th", "", title)),
    ),
  );
  return el("div", "card scrolls", el("table", "grid", head, body), more);
}

/** @param {RunOverview} overview */
export function gridView(overview) {
  const place = el("div", "", gridTable(overview));
  const find = set(el("input", ""), {
    id: "find",
    type: "search",
    placeholder: "Find a case",
    "aria-label": "Find a case",
    value: gridFilter.find,
  });
  const hidesRight = set(el("input", ""), { type: "checkbox" });
  hidesRight.checked = gridFilter.hidesRight;
  const filters = el("div", "filters", find, el("label", "", hidesRight, " Only rows that need a look"));
  filters.addEventListener("input", () => {
    Object.assign(gridFilter, { find: find.value, hidesRight: hidesRight.checked });
    fill(place, gridTable(overview));
  });
  const used = new Set(overview.grid.flatMap((row) => Object.values(row.arms).flatMap((repeats) => repeats.marks)));
  const legend = Object.entries(MARKS)
    .filter(([mark]) => used.has(/** @type {Mark} */ (mark)))
    .map(([, [sign, tone, meaning]]) => el("li", "", el("span", `cell ${tone}`, sign), meaning));
  return [
    el("h1", "title", "Attempts"),
    el(
      "p",
      "note",
      "A cell for each repeat. Open one to see its grade, its packet and the reply; the arrow keys move between them.",
    ),
    overview.left_out > 0 &&
      el(
        "p",
        "notice",
        `To stay quick, this file leaves out the evidence of ${overview.left_out} cells. \`blindrun view RUN\` shows all of it.`,
      ),
    filters,
    el("ul", "legend inline", legend),
    place,
  ];
}
