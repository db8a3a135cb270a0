// The case-by-repeat grid of each arm. It is one stop for the Tab key, and the arrow keys move within it.

import { el, fill, link, paged, scroller, set, withCode } from "./dom.js";
import { attemptsOf, markCell, markLegend, marksIn, workName } from "./marks.js";
import { address, currentRoute, noteInAddress, workParam } from "./route.js";

/** @import { GridRow, Page } from "./types.js" */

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

/**
 * @param {KeyboardEvent} event
 */
function moveInGrid(event) {
  /** @param {Element | null | undefined} within */
  const cellsOf = (within) => [...(within?.querySelectorAll("a") ?? [])];
  const cell = /** @type {HTMLAnchorElement} */ (event.target);
  const row = cell.closest("tr");
  const cells = cellsOf(row);
  const at = cells.indexOf(cell);
  /** @param {HTMLAnchorElement[]} others */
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
  next.focus();
}

/** @param {Page} page */
function gridTable(page) {
  const { params } = currentRoute();
  const arms = page.arms.filter((arm) => page.kind !== "run" || params.has("controls") || !page.controls.includes(arm));
  const find = params.get("find")?.trim().toLowerCase() ?? "";
  const rows = page.grid.filter(
    (row) =>
      `${row.case} / ${workName(row.work)}`.toLowerCase().includes(find) &&
      !(params.has("wrong") && marksIn(row, arms).every((mark) => mark === "passed")),
  );
  if (rows.length === 0) return el("p", "notice", "No row fits this filter.");
  /** @type {(row: GridRow, at: number) => Element} */
  const line = (row, at) => {
    const href = address("case", { name: row.case, of: workParam(row.work) });
    const name = link("", href, el("span", "case", row.case), el("span", "note", ` / ${workName(row.work)}`));
    const head = set(el("th", "", set(name, { tabindex: -1 })), { scope: "row" });
    const cells = arms.map((arm) => repeatsCell(row, arm));
    return el("tr", rows[at - 1]?.case === row.case ? "" : "first", head, cells);
  };
  const body = el("tbody", "");
  const cellsInRow = Math.min(marksIn(rows[0], arms).length, REPEATS_AT_ONCE * arms.length);
  const more = paged(body, rows, Math.ceil(CELLS_AT_ONCE / (cellsInRow + 5)), line, "grid");
  body.querySelector("a")?.setAttribute("tabindex", "0");
  body.addEventListener("keydown", moveInGrid);
  body.addEventListener("focusin", ({ target }) => {
    if (!(target instanceof HTMLAnchorElement)) return;
    body.querySelector('a[tabindex="0"]')?.setAttribute("tabindex", "-1");
    target.tabIndex = 0;
  });
  const titles = ["Case / snapshot", ...arms].map((title) => set(el("th", "", title), { scope: "col" }));
  return [
    markLegend(rows.flatMap((row) => marksIn(row, arms))),
    scroller("Attempts", el("table", "pinned grid", el("thead", "", el("tr", "", titles)), body), more),
  ];
}

/**
 * @param {Page} page
 * @param {URLSearchParams} params
 */
export function gridView(page, params) {
  const place = el("div", "", gridTable(page));
  const find = set(el("input", ""), {
    id: "find",
    type: "search",
    placeholder: "Find a case",
    "aria-label": "Find a case",
  });
  find.value = params.get("find") ?? "";
  const [wrong, controls] = ["wrong", "controls"].map((id) =>
    Object.assign(el("input", ""), { id, type: "checkbox", checked: params.has(id) }),
  );
  const filters = el(
    "div",
    "filters",
    find,
    el("label", "", wrong, " Only rows that need a look"),
    page.kind === "run" && page.controls.length > 0 && el("label", "", controls, " Show the controls"),
  );
  filters.addEventListener("input", () => {
    const query = { find: find.value, wrong: wrong.checked ? 1 : null, controls: controls.checked ? 1 : null };
    noteInAddress(query);
    fill(place, gridTable(page));
  });
  const omitted = `To stay small, this file leaves out the evidence of ${page.left_out} cells. \`blindrun view RUN\` shows all of it.`;
  return [
    el("h1", "title", "Attempts"),
    el("p", "note", "A cell for each repeat. Open one for its evidence, or a case for its reviews side by side."),
    page.left_out > 0 && el("p", "notice", withCode(omitted)),
    filters,
    place,
  ];
}
