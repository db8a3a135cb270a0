// One snapshot of a case, with two arms' reviews side by side: by defect, and then at their lines in the diff.

import { diffBlock } from "./code.js";
import { outcomeView } from "./detail.js";
import { awaited, el, link, picker, section, set } from "./dom.js";
import { defectCard, findingsOf, lineNotes, otherFindings, reviewOf, verdictNote } from "./grades.js";
import { attemptsOf, markBadge, markCell, telling, usualAttempt, workName } from "./marks.js";
import { leftOut, taskView, withText } from "./packet.js";
import { address, amended, panelAddress, workParam } from "./route.js";
import { evidenceOf } from "./source.js";

/** @import { Child } from "./dom.js" */
/** @import { Attempt } from "./marks.js" */
/** @import { Lines } from "./source.js" */
/** @import { GridRow, PacketEvidence, Page, UnitEvidence } from "./types.js" */
/** @typedef {{ attempt: Attempt, lines: Lines, evidence: UnitEvidence }} Side */

const SIDES = ["left", "right"];
const REPEATS_ON_SHOW = 40;

/**
 * The arms that the address names. One alone is put beside the arm that it is compared with.
 * @param {Page} page
 * @param {URLSearchParams} params
 */
function armsOf({ arms, comparisons }, params) {
  const [left, right] = SIDES.map((side) => arms.find((arm) => arm === params.get(side)));
  if (left && right) return [left, right];
  const given = left ?? right;
  const pair = comparisons.find(({ first, second }) => !given || first === given || second === given);
  return pair ? [pair.first, pair.second] : [given ?? arms[0]];
}

/**
 * @param {string[]} arms
 * @param {Child[]} cells
 */
function sideBySide(arms, cells) {
  const columns = cells.map((cell, at) => set(el("div", "", cell), { "data-label": arms[at] }));
  return el("div", `sides of-${arms.length}`, columns);
}

/** @param {Side[]} sides */
function reviewsView(sides) {
  const arms = sides.map(({ attempt }) => attempt.unit.arm);
  const graded = sides.map(({ attempt, lines, evidence }) => {
    const key = { ...lines.at(evidence.key), case: attempt.unit.case };
    return { outcome: lines.at(evidence.outcome), key, excerpts: evidence.excerpts.map((line) => lines.at(line)) };
  });
  if (!("attempt" in graded[0].outcome)) {
    const courses = graded.map(({ outcome, key }) => el("div", "claim", outcomeView(outcome, key, [])));
    return el("div", "card joined", sideBySide(arms, courses));
  }
  const reviews = graded.map(({ outcome, key, excerpts }) => reviewOf(outcome.attempt, key, excerpts));
  const ids = [...new Set(reviews.flatMap((it) => it.defectIds))];
  const defectOf = (/** @type {string} */ id) => reviews.map(({ key }) => key.defects[id]).findLast(Boolean);
  const byDefect = ids.map((id) => {
    const isPresent = reviews.some(({ review }) => Object.hasOwn(review.defects, id));
    const said = reviews.map((it) => findingsOf(it, id, true));
    const label = el("b", "", isPresent ? "Defect" : "Not in this snapshot");
    return [el("div", "band", defectCard(id, defectOf(id), label)), sideBySide(arms, said)];
  });
  const others = reviews.map(otherFindings);
  const [{ lines, evidence }] = sides.slice(-1);
  /** @type {PacketEvidence} */
  const packet = lines.at(evidence.packets[0][1]);
  const notes = reviews.flatMap((it, at) => lineNotes(it.review, arms[at], arms.length > 1 ? SIDES[at] : ""));
  const marks = {
    notes,
    excerpts: reviews.flatMap((it) => it.excerpts),
    paths: ids.flatMap((id) => defectOf(id)?.files ?? []),
  };
  const verdicts = graded.map(({ outcome }) => el("div", "claim", verdictNote(outcome.attempt)));
  const none = () => el("p", "claim note", "None.");
  return [
    el(
      "div",
      "card joined",
      sideBySide(arms, verdicts),
      byDefect,
      others.some(Boolean) && [
        el("div", "band", el("div", "claim", el("b", "", ids.length > 0 ? "Other findings" : "Findings"))),
        sideBySide(
          arms,
          others.map((cards) => cards || none()),
        ),
      ],
    ),
    section(
      "The change",
      "",
      taskView(packet.task),
      withText(lines, packet.diff, (diff) =>
        diff.trim() ? diffBlock(diff, marks) : el("p", "note", "This case has no diff."),
      ),
    ),
  ];
}

/**
 * @param {Page} page
 * @param {GridRow} row
 * @param {string[]} arms
 * @param {Attempt | undefined} chosen
 * @param {number} at
 */
function sideHead(page, row, arms, chosen, at) {
  const both = Object.fromEntries(arms.map((arm, side) => [SIDES[side], arm]));
  const repeatParam = `${SIDES[at]}_repeat`;
  /** @param {number} to */
  const change = (to) => location.assign(amended({ ...both, [SIDES[at]]: page.arms[to], [repeatParam]: null }));
  const label = `Arm on the ${SIDES[at]}`;
  const name =
    page.arms.length > 2 ? picker(label, page.arms, page.arms.indexOf(arms[at]), change) : el("b", "", arms[at]);
  const attempts = attemptsOf(row, arms[at]);
  const from = Math.max(0, (chosen?.unit.repeat ?? 0) - REPEATS_ON_SHOW / 2);
  const cells = attempts.slice(from, from + REPEATS_ON_SHOW).map((attempt) => {
    const cell = markCell(attempt, amended({ [repeatParam]: attempt.unit.repeat }));
    const isChosen = attempt.unit.repeat === chosen?.unit.repeat;
    return set(cell, { "aria-current": String(isChosen), "data-key": `${repeatParam} ${attempt.unit.repeat}` });
  });
  return el(
    "div",
    "claim",
    el("div", "tags", name, chosen && markBadge(chosen.mark)),
    el(
      "div",
      "tags",
      attempts.length > 1 && el("div", "cells", cells),
      attempts.length > 1 && el("span", "note", `repeat ${chosen?.unit.repeat} of ${attempts.length}`),
      chosen && !page.is_redacted && link("note", panelAddress(chosen.unit), "Packet and calls"),
    ),
  );
}

/**
 * Links to the cases that moved before and after this one.
 * @param {Page} page
 * @param {string} name
 * @param {string[]} arms
 */
function neighbours(page, name, [left, right]) {
  const moved = page.comparisons.find((it) => it.first === left && it.second === right)?.moved ?? [];
  const at = moved.findIndex((row) => row.case === name);
  /** @type {(to: number, text: string) => Child} */
  const step = (to, text) =>
    moved[to] && set(link("", address("case", { name: moved[to].case, left, right }), text), { "data-key": text });
  const place = el("span", "note", `${at + 1} of ${moved.length} that moved`);
  return at >= 0 && el("div", "steps", step(at - 1, "‹ Previous"), place, step(at + 1, "Next ›"));
}

/**
 * @param {Page} page
 * @param {URLSearchParams} params
 */
export function caseView(page, params) {
  const name = params.get("name") ?? "";
  const arms = armsOf(page, params);
  const rows = page.grid.filter((row) => row.case === name);
  const row = rows.find((it) => workParam(it.work) === params.get("of")) ?? telling(rows, arms);
  if (!row) return [el("h1", "title", "No such case"), el("p", "", link("", address("attempts"), "See all cases"))];
  const attempts = arms.map((arm, at) => {
    const all = attemptsOf(row, arm);
    return all[Number(params.get(`${SIDES[at]}_repeat`)) - 1] ?? usualAttempt(all);
  });
  const tabs = rows.map((it) => {
    const href = amended({ of: workParam(it.work), left_repeat: null, right_repeat: null });
    const title = typeof it.work === "string" || page.is_redacted ? workName(it.work) : `snapshot ${it.work.attempt}`;
    return set(link("tab", href, title), { "aria-current": String(it === row), "data-key": title });
  });
  const reviews = async () => {
    const found = await Promise.all(attempts.map((it) => it && evidenceOf(it.unit, it.line)));
    const sides = found.flatMap((it, at) =>
      it ? { attempt: attempts[at], lines: it[0], evidence: it[0].at(it[1]) } : [],
    );
    if (attempts.some((it) => !it)) return el("p", "notice", "One of these arms was not given this snapshot.");
    return sides.length === arms.length ? reviewsView(sides) : leftOut();
  };
  const heads = arms.map((_, at) => sideHead(page, row, arms, attempts[at], at));
  return [
    el("div", "heading", el("h1", "title", name), neighbours(page, name, arms)),
    set(el("nav", "tabs parts", tabs), { "aria-label": "Snapshots" }),
    el("div", "card heads", sideBySide(arms, heads)),
    page.is_redacted
      ? el("p", "notice", "This page is redacted: it holds no key, packet or reply.")
      : awaited(reviews()),
  ];
}
