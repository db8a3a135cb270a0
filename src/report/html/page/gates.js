// Gates, each with the checks that decide it and the cases that stand in its way.

import { badge, el, link, paged } from "./dom.js";
import { address } from "./route.js";

/** @import { CheckLine, GateLine } from "./types.js" */

const CHECKS_AT_ONCE = 3;
const CASES_AT_ONCE = 6;

/**
 * @param {CheckLine} check
 * @param {boolean} showsVerdict
 */
function checkItem({ text, verdict, arm, cases }, showsVerdict) {
  const list = el("div", "chips");
  const chip = (/** @type {string} */ name) => link("chip", address("case", { name, right: arm }), name);
  const more = paged(list, cases, CASES_AT_ONCE, chip, text);
  return el("li", "", text, showsVerdict && ` (${verdict.text})`, cases.length > 0 && [list, more]);
}

/** @param {GateLine[]} gates */
export function gateList(gates) {
  const items = gates.map((gate) => {
    const checks = el("ul", "checks");
    const isMixed = gate.checks.some((check) => check.verdict.text !== gate.verdict.text);
    const more = paged(checks, gate.checks, CHECKS_AT_ONCE, (check) => checkItem(check, isMixed), gate.description);
    const verdict = badge(gate.verdict.text, gate.verdict.tone);
    return el("li", "gate", verdict, el("div", "", el("code", "", gate.description), checks, more));
  });
  return el("ul", "card gates", items);
}
