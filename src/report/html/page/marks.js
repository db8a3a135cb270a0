// What came of each attempt, as a cell that opens its evidence.

import { badge, el, set } from "./dom.js";
import { panelAddress } from "./route.js";

/** @import { GridRow, Mark, Tone, Unit, Work } from "./types.js" */
/** @typedef {{ unit: Unit, mark: Mark, line: number | null }} Attempt */

/** @type {Record<Mark, [sign: string, tone: Tone, meaning: string]>} */
const MARKS = {
  passed: ["✓", "good", "right"],
  open: ["✓?", "unsure", "right so far, with an open finding"],
  undecided: ["?", "unsure", "undecided"],
  missed: ["M", "bad", "missed a defect"],
  false_finding: ["F", "bad", "false finding"],
  wrong_verdict: ["V", "bad", "wrong verdict"],
  failed: ["✕", "bad", "wrong"],
  blocked: ["B", "unsure", "blocked"],
  call_failed: ["!", "unsure", "call failed"],
  missing: ["·", "faint", "not made"],
};

/** @param {Work} work */
export function workName(work) {
  return typeof work === "string" ? `${work} replay` : work.attempt;
}

/**
 * @param {GridRow} row
 * @param {string} arm
 * @returns {Attempt[]}
 */
export function attemptsOf(row, arm) {
  const { marks, lines } = Object.hasOwn(row.arms, arm) ? row.arms[arm] : { marks: [], lines: [] };
  return marks.map((mark, at) => ({
    unit: { arm, case: row.case, work: row.work, repeat: at + 1 },
    mark,
    line: lines[at],
  }));
}

/**
 * @param {GridRow} row
 * @param {string[]} arms
 */
export function marksIn(row, arms) {
  return arms.flatMap((arm) => (Object.hasOwn(row.arms, arm) ? row.arms[arm].marks : []));
}

/** @param {string[]} marks */
export function markLegend(marks) {
  const used = new Set(marks);
  const keys = Object.entries(MARKS).filter(([mark]) => used.has(mark));
  const items = keys.map(([, [sign, tone, meaning]]) => el("li", "", el("span", `cell ${tone}`, sign), meaning));
  return el("ul", "legend inline", items);
}

/** @param {Mark} mark */
export function markBadge(mark) {
  return badge(MARKS[mark][2], MARKS[mark][1]);
}

/**
 * @param {Attempt} attempt
 * @param {string} href
 */
export function markCell({ unit, mark }, href = panelAddress(unit)) {
  const [sign, tone, meaning] = MARKS[mark];
  const label = `${unit.case} / ${workName(unit.work)}, ${unit.arm}, repeat ${unit.repeat}: ${meaning}`;
  return set(el("a", `cell ${tone}`, sign), { href, title: label, "aria-label": label });
}

/**
 * The first of the attempts that went as most of them did.
 * @param {Attempt[]} attempts
 */
export function usualAttempt(attempts) {
  /** @type {Map<Mark, number>} */
  const counts = new Map();
  attempts.forEach(({ mark }) => counts.set(mark, (counts.get(mark) ?? 0) + 1));
  const most = Math.max(...counts.values());
  return attempts[attempts.findIndex(({ mark }) => counts.get(mark) === most)];
}

/**
 * Of a case's rows, the one on which the arms differ most or, failing that, went wrong most.
 * @param {GridRow[]} rows
 * @param {string[]} arms
 * @returns {GridRow | undefined}
 */
export function telling(rows, arms) {
  /** @param {GridRow} row */
  const weight = (row) => {
    const wrong = arms.map((arm) => {
      const attempts = attemptsOf(row, arm);
      return attempts.filter(({ mark }) => MARKS[mark][1] === "bad").length / (attempts.length || 1);
    });
    return 10 * (Math.max(...wrong) - Math.min(...wrong)) + Math.max(...wrong);
  };
  return rows.toSorted((one, other) => weight(other) - weight(one))[0];
}
