// The list of one's own rulings, from which any can be opened again or undone.

import { badge, button, el, fill, messageOf, set, table } from "../dom.js";
import { address } from "../route.js";
import { ask } from "../source.js";
import { rulingWords } from "./card.js";
import { undoRuling } from "./desk.js";

/** @import { OwnRuling } from "./types.js" */

/**
 * @param {string} by
 * @param {() => Promise<void>} refresh
 */
export function ownRulingsView(by, refresh) {
  const message = set(el("div", ""), { role: "status", tabindex: -1 });
  const list = el("div", "", el("p", "note", "Loading…"));
  const tell = (/** @type {unknown} */ error) => fill(message, el("p", "notice bad", messageOf(error)));

  /** @param {OwnRuling} ruling */
  async function undo({ id, nth }) {
    await undoRuling({ id, nth, by }).then(() => fill(message, el("p", "notice", "The ruling is undone.")), tell);
    await Promise.all([load(), refresh()]);
    message.focus();
  }

  /** @param {OwnRuling} ruling */
  function cells(ruling) {
    const undoes = button(
      "",
      () => {
        undoes.disabled = true;
        void undo(ruling);
      },
      "Undo",
    );
    // The row that takes its place must not get the second half of a double click.
    undoes.addEventListener("click", (event) => event.detail > 1 && event.stopImmediatePropagation(), {
      capture: true,
    });
    return [
      set(el("a", "", ruling.excerpt), { href: address("rulings", { finding: ruling.id, correct: "1" }) }),
      ruling.case,
      [rulingWords(ruling), ruling.note && el("div", "note", ruling.note)],
      `${ruling.at.slice(0, 16).replace("T", " ")} UTC`,
      { latest: undoes, followed: badge("ruled on again", "faint"), undone: badge("undone", "faint") }[ruling.fate],
    ];
  }

  function load() {
    return ask("rulings", { by }).then((text) => {
      const rulings = JSON.parse(text);
      const head = ["Finding", "Case", "Ruling", "When", ""];
      fill(list, rulings.length > 0 ? table("stacks", head, rulings, cells) : el("p", "notice", "There are none yet."));
    }, tell);
  }

  void load();
  const about = `The rulings that ${by} has made on this run, newest first. Open one to change it.`;
  return el("div", "rule-list", el("h1", "title", "Your rulings"), el("p", "note", about), message, list);
}
