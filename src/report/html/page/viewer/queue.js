// The queue of open findings, and the control that opens any other finding for a correction.

import { badge, button, el, messageOf, set } from "../dom.js";
import { address, go } from "../route.js";
import { showTrouble } from "../shell.js";
import { ask } from "../source.js";
import { gateList } from "../gates.js";
import { questionOf } from "./card.js";

/** @import { FindingGrade } from "../types.js" */
/** @import { Agenda } from "./desk.js" */
/** @import { State } from "./types.js" */

const TOO_MANY_TO_RULE_ON = 100;

/** The verdict, and how near each gate is to one. @param {State} state */
export function standingView({ overview }) {
  const { verdict, gates } = overview.outline;
  return [
    el("div", "tags", el("h2", "", "As it stands"), badge(verdict.text.toLowerCase(), verdict.tone)),
    gates.length > 0 && set(el("div", "rule-gates", gateList(gates)), { tabindex: 0 }),
  ];
}

/** @type {Agenda} */
export const QUEUE = {
  view: "rulings",
  title: "Rulings",
  waiting: ({ queue }) => queue.items.map((item) => item.id),
  asking: (_, card) => ({ question: questionOf(card), hidesGrade: false }),
  asksAgain: (_, card) => card.needs_truth && card.bears_on.length > 0,
  standing: standingView,

  progress({ queue: { total, open_findings, blocking } }) {
    const parts = [
      blocking > 0 && `${blocking} blocking (${open_findings} with their repeats)`,
      total > blocking && `${total - blocking} that may state a defect`,
    ];
    const audit = set(el("a", "", "An audit needs far fewer."), { href: address("audit") });
    const detail = `: ${parts.filter(Boolean).join(", and ")}. Equal findings are asked once, with the arm hidden. `;
    return total > 0 && [el("b", "", `${total} waiting`), detail, total > TOO_MANY_TO_RULE_ON && audit];
  },

  ending({ overview }) {
    const isUndecided = overview.outline.gates.some((gate) => gate.verdict.text === "inconclusive");
    const summary = set(el("a", "", "The summary"), { href: address("summary") });
    return [
      el("h2", "", "No finding is waiting"),
      isUndecided
        ? el("p", "note", "A gate is still inconclusive, and no ruling would settle it. ", summary, " says what would.")
        : el("p", "note", "To correct a grade, open its attempt and choose “Correct this”."),
    ];
  },
};

/**
 * @param {FindingGrade} graded
 * @param {{ case: string }} where
 */
export function correctionControl({ finding }, where) {
  const open = () =>
    ask("finding", {}, { case: where.case, finding }).then(
      (id) => go(QUEUE.view, { finding: id, correct: "1" }),
      (error) => showTrouble(messageOf(error)),
    );
  return button("rule-correct", open, "Correct this");
}
