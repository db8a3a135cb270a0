// The panel that a cell opens: its grade, its packets and its calls.

import { awaited, button, el, fill, folded, link, paged, set } from "./dom.js";
import { lineNotes, reviewOf, reviewView, verdictNote } from "./grades.js";
import { attemptsOf, markBadge, workName } from "./marks.js";
import { callView, leftOut, packetView, readingView, textBlock } from "./packet.js";
import { panelView } from "./panel.js";
import { address, currentRoute, noteInAddress, panelAddress, withoutPanel, workParam } from "./route.js";
import { evidenceOf } from "./source.js";
import { loopView, sequenceView } from "./timeline.js";

/** @import { Child } from "./dom.js" */
/** @import { Lines } from "./source.js" */
/** @import { Attempt } from "./marks.js" */
/** @import { CaseKey, Excerpt, Outcome, Page, Unit, UnitEvidence } from "./types.js" */

/**
 * @param {Outcome} outcome
 * @param {CaseKey} key
 * @param {Excerpt[]} excerpts
 */
export function outcomeView(outcome, key, excerpts) {
  if ("sequence" in outcome) return sequenceView(outcome.sequence, key);
  if ("loop" in outcome) return loopView(outcome.loop);
  const { attempt } = outcome;
  return [
    verdictNote(attempt),
    reviewView(reviewOf(attempt, key, excerpts)),
    attempt.panel && panelView(attempt.panel, key),
  ];
}

/**
 * @param {Lines} lines
 * @param {UnitEvidence} evidence
 */
function callsView(lines, { calls, recording }) {
  if (recording !== null)
    return [
      el("p", "note", "A recording; nothing was called."),
      textBlock(JSON.stringify(lines.at(recording), null, 2)),
    ];
  const list = el("div", "", calls.length === 0 && el("p", "note", "No call has ended."));
  return [list, paged(list, calls, 50, (call) => callView(lines, call, calls.length === 1))];
}

/**
 * @param {[name: string, title: string, build: () => Child][]} parts
 */
function tabbed(parts) {
  const body = el("div", "");
  const tabs = parts.map(([name, title], at) =>
    button(
      "tab",
      () => {
        noteInAddress({ tab: name });
        show(at);
      },
      title,
    ),
  );
  /** @param {number} chosen */
  function show(chosen) {
    tabs.forEach((tab, at) => set(tab, { "aria-pressed": String(at === chosen) }));
    fill(body, parts[chosen][2]());
  }
  const named = parts.findIndex(([name]) => name === currentRoute().params.get("tab"));
  show(Math.max(named, 0));
  return [el("div", "tabs", tabs), body];
}

/**
 * @param {Unit} unit
 * @param {Lines} lines
 * @param {number} line
 */
function evidenceView(unit, lines, line) {
  /** @type {UnitEvidence} */
  const evidence = lines.at(line);
  const { packets } = evidence;
  const key = { ...lines.at(evidence.key), case: unit.case };
  /** @type {Outcome} */
  const outcome = lines.at(evidence.outcome);
  const excerpts = evidence.excerpts.map((line) => lines.at(line));
  const notes = () => ("attempt" in outcome ? lineNotes(outcome.attempt.review, unit.arm) : []);
  const effort = el("p", "note", `Time: ${evidence.time ?? "unknown"} · cost: ${evidence.cost ?? "unknown"}`);
  const shown = () =>
    packets.map(([name, packet], at) => folded(`Snapshot ${name}`, () => packetView(lines, packet), at === 0));
  /** @type {[string, string, () => Child][]} */
  const readings = evidence.readings.length
    ? [["read", "As read", () => evidence.readings.map((reading) => readingView(lines, reading))]]
    : [];
  return tabbed([
    ["grade", "Grade", () => el("div", "", outcomeView(outcome, key, excerpts), effort)],
    ...readings,
    ["packet", "Packet", () => (packets.length === 1 ? packetView(lines, packets[0][1], notes(), excerpts) : shown())],
    ["calls", `Calls (${evidence.calls.length})`, () => callsView(lines, evidence)],
  ]);
}

/** @type {{ dialog: HTMLDialogElement, address: string } | null} */
let panel = null;

/** Back is the same as closing, unless the reader came straight to the panel's address. */
function closePanel() {
  if (history.state?.isOverView) history.back();
  else location.replace(withoutPanel());
}

/**
 * @param {Page} page
 * @param {Attempt} attempt
 */
function sheet(page, { unit, mark, line }) {
  const content = page.is_redacted
    ? el("p", "notice", "This page is redacted: it holds no key, packet or reply.")
    : awaited(evidenceOf(unit, line).then((found) => (found ? evidenceView(unit, ...found) : leftOut())));
  const side =
    page.comparisons.find((it) => it.first === unit.arm || it.second === unit.arm)?.first === unit.arm
      ? "left"
      : "right";
  const query = { name: unit.case, of: workParam(unit.work), [side]: unit.arm, [`${side}_repeat`]: unit.repeat };
  const isElsewhere = page.comparisons.length > 0 && currentRoute().view !== "case";
  const beside = isElsewhere && link("note", address("case", query), "Side by side");
  const title = el(
    "div",
    "",
    el("h2", "", `${unit.case} / ${workName(unit.work)}`),
    el("div", "tags", markBadge(mark), el("span", "note", `${unit.arm} · repeat ${unit.repeat}`), beside),
  );
  const close = button("", closePanel, "Close ", el("kbd", "", "Esc"));
  return el("div", "sheet", el("header", "", title, close), content);
}

/**
 * Opens, changes or closes the panel, to agree with the address.
 * @param {Page} page
 * @param {URLSearchParams} params
 * @param {{ hasNewData: boolean, isOverView: boolean }} news `isOverView` says that the view under it was on show.
 */
export function syncPanel(page, params, { hasNewData, isOverView }) {
  const row = page.grid.find((row) => row.case === params.get("case") && workParam(row.work) === params.get("work"));
  const attempt = row && attemptsOf(row, params.get("arm") ?? "")[Number(params.get("repeat")) - 1];
  if (!attempt) {
    const closed = panel;
    panel = null;
    if (!closed) return;
    closed.dialog.close();
    closed.dialog.remove();
    if (document.activeElement !== document.body) return;
    const opener = [...document.querySelectorAll("main a")].find((it) => it.getAttribute("href") === closed.address);
    /** @type {HTMLElement | null} */ (opener ?? document.querySelector("main"))?.focus();
    return;
  }
  const { unit } = attempt;
  if (panel?.address === panelAddress(unit) && !hasNewData) return;
  const dialog = panel?.dialog ?? el("dialog", "");
  set(dialog, { "aria-label": `${unit.case}, ${workName(unit.work)}, ${unit.arm}, repeat ${unit.repeat}` });
  fill(dialog, sheet(page, attempt));
  if (!panel) {
    if (isOverView) history.replaceState({ isOverView }, "");
    dialog.addEventListener("click", (event) => event.target === dialog && closePanel());
    // Escape has closed it, and the address must follow.
    dialog.addEventListener("close", () => panel?.dialog === dialog && closePanel());
    document.body.append(dialog);
    dialog.showModal();
  }
  dialog.querySelector("button")?.focus({ preventScroll: true });
  panel = { dialog, address: panelAddress(unit) };
}
