// What every page opens on: the answer in a sentence, its plot, the next command, and what limits the claim.

import { badge, button, el, set, withCode } from "./dom.js";
import { isLive } from "./source.js";

/** @import { Child } from "./dom.js" */
/** @import { Cell, Figure, Next } from "./types.js" */

/** @param {Cell} verdict */
export function verdictBadge({ text, tone }) {
  return badge(text.toLowerCase(), tone);
}

/** A saved page names no folder, so that it can be moved. While it lies in its run's, its own address tells which. */
function runFolder() {
  const path = /^(.*)\/report\.html$/.exec(location.pathname)?.[1];
  if (location.protocol !== "file:" || !path) return "RUN";
  const folder = decodeURIComponent(path).replace(/^\/(?=[A-Z]:)/, "");
  return /^[\w\-./:]+$/.test(folder) ? folder : `'${folder.replaceAll("'", "'\\''")}'`;
}

/** @param {string[]} words */
function commandLine(words) {
  const code = el("code", "", words.map((word) => (word === "RUN" ? runFolder() : word)).join(" "));
  const copy = button(
    "copy",
    async () => {
      getSelection()?.selectAllChildren(code);
      const isCopied = await navigator.clipboard?.writeText(code.textContent).then(
        () => true,
        () => false,
      );
      copy.textContent = isCopied ? "Copied" : "Selected";
    },
    "Copy",
  );
  return el("div", "command", code, set(copy, { "data-key": "copy", "aria-live": "polite" }));
}

/**
 * Sets the arms' names apart, each where it first stands, since a name such as `files` reads like any other word.
 * @param {string} sentence
 * @param {string[]} arms
 */
export function withArms(sentence, arms) {
  const unseen = new Set(arms);
  return sentence.split(/([,:;.]?(?: |$))/).map((word) => (unseen.delete(word) ? el("span", "arm-name", word) : word));
}

/**
 * @param {{ verdict: Cell, sentence: string, arms: string[], next: Next | null, caveats: string[] }} answer
 * @param {Child} context What stands under the sentence.
 * @param {Child} plot
 */
export function answerCard({ verdict, sentence, arms, next, caveats }, context, plot) {
  const limits = caveats.map((caveat) => el("li", "", withCode(caveat)));
  const commands = (next?.commands ?? []).filter((words) => !(isLive && words[1] === "view"));
  return el(
    "div",
    "card answer",
    el(
      "header",
      "",
      el("h1", "", verdictBadge(verdict), " ", el("span", "sentence", withArms(sentence, arms))),
      context,
    ),
    plot,
    next &&
      el(
        "div",
        "next",
        el("h2", "", "Next"),
        el("div", "", el("p", "", withCode(next.text)), commands.map(commandLine)),
      ),
    limits.length > 0 && el("div", "limits", el("h2", "", "Notes"), el("ul", "caveats", limits)),
  );
}

/**
 * A value with its estimate, or else with its counts. An audit's estimate takes the place of the range.
 * @param {Figure} figure
 */
export function figureText({ value, tone, basis, estimate }, isBrief = false) {
  const guess = estimate && (isBrief ? `~${estimate.value}` : `~${estimate.value} unchecked`);
  const [main, under] = estimate?.interval
    ? [estimate.value, isBrief ? "audited" : ["audited ", el("span", "whole", estimate.interval)]]
    : [value, guess ?? (!isBrief && basis)];
  return el("div", "figure", el("span", `value ${tone}`, main), under && [" ", el("span", "basis", under)]);
}
