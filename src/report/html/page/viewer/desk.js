// Takes a person through a list of findings. Only they change the one on show, so no key rules on one that is unseen.

import { add, awaited, el, fill, folded, messageOf, set } from "../dom.js";
import { packetView } from "../packet.js";
import { address, currentRoute, go } from "../route.js";
import { Lines, ask } from "../source.js";
import { CardForm, keyedButton, rulingWords } from "./card.js";
import { sitting } from "./sitting.js";

/** @import { Child } from "../dom.js" */
/** @import { Question } from "./card.js" */
/** @import { Answer, Card, State, Undoing } from "./types.js" */
/**
 * What differs between the queue and the audit.
 * @typedef {object} Agenda
 * @property {string} view Its name in addresses.
 * @property {string} title
 * @property {(state: State) => string[]} waiting The findings to rule on, in order.
 * @property {(state: State, card: Card) => { question: Question, hidesGrade: boolean }} asking
 * @property {(state: State, card: Card) => boolean} asksAgain Whether a second question follows the answer at once.
 * @property {(state: State) => Child} progress
 * @property {(state: State) => Child} standing
 * @property {(state: State) => Child} ending What is shown when nothing is waiting.
 */

/** A second press this soon after the first is the other half of a double click, or a slip of the finger. */
const DOUBLE_CLICK_MS = 500;
const DOUBLE_KEY_MS = 300;
const WRITER_PAUSE_MS = 1000;

/** @param {string} id @returns {Promise<Card>} */
async function fetchCard(id) {
  return JSON.parse(await ask("finding", { id }));
}

/**
 * @param {Card} card
 * @param {string} snapshot
 * @param {boolean} isOpen
 */
function shownCode({ case: name, file, lines }, snapshot, isOpen) {
  const pointer = () => el("p", "rule-pointer", `The finding points ${lines.length > 0 ? "here" : "at this file"}.`);
  const notes = (lines.length > 0 ? lines : [null]).map((line) => ({ file, line, node: pointer() }));
  const view = (/** @type {string} */ text) => packetView(new Lines(text), -1, file ? notes : []);
  const build = () => awaited(ask("packet", { case: name, snapshot }).then(view));
  return folded(`What the reviewer was shown: snapshot ${snapshot}`, build, isOpen);
}

function isRunBeingWritten() {
  return ask("writer", {}).then(JSON.parse, () => false);
}

/** @param {State} state */
export function rulingAs(state) {
  return sitting.name.trim() || state.queue.by;
}

/** @param {Undoing} ruling */
export async function undoRuling(ruling) {
  const forget = () => (sitting.made = sitting.made.filter(({ id, nth }) => id !== ruling.id || nth !== ruling.nth));
  try {
    await ask("undo", {}, ruling);
    forget();
  } catch (error) {
    // Any other refusal is for good, and must not stand in the way of undoing the rulings before it.
    if (!(await isRunBeingWritten())) forget();
    throw error;
  }
}

export class RulingDesk {
  /**
   * @param {Agenda} agenda
   * @param {() => Promise<void>} refresh Fetches the state again.
   */
  constructor(agenda, refresh) {
    this.agenda = agenda;
    this.refresh = refresh;
    /** @type {State | null} */
    this.state = null;
    /** @type {CardForm | null} */
    this.form = null;
    /** Counts the times that something was asked for, so that a late answer is not shown. */
    this.turn = 0;
    /** The address that `moveTo` has already shown. */
    this.shown = "";
    this.isBusy = false;
    this.isAtEnd = false;
    this.lastPress = { key: "", at: -Infinity };
    this.trail = sitting.trails[agenda.view] ??= [];

    this.name = set(el("input", ""), { type: "text", maxlength: 100 });
    this.name.addEventListener("input", () => (sitting.name = this.name.value));
    this.progress = el("div", "rule-progress note");
    this.message = set(el("div", "rule-message"), { role: "status" });
    this.body = el("div", "rule-body");
    this.card = el("div", "card rule-card", this.message, this.body);
    this.standing = el("aside", "rule-standing");
    this.code = el("div", "rule-code");
    const own = set(el("a", "", "Your rulings"), { href: address("ruled") });
    const person = el("div", "rule-person", el("label", "note", "Ruling as ", this.name), own);
    this.element = el(
      "div",
      "rule-desk",
      el("div", "rule-head", el("h1", "title", agenda.title), person, this.progress),
      this.card,
      el("div", "rule-beside", this.standing, this.code),
    );
    this.card.addEventListener("click", (event) => this.guardClick(event), { capture: true });
    document.addEventListener("keydown", (event) => this.onKey(event));
  }

  /** @param {MouseEvent} event */
  guardClick(event) {
    // A key, or the script, makes clicks with no count.
    if (event.detail === 0) return;
    const isOnButton = event.target instanceof Element && event.target.closest("button") !== null;
    const isSoon = this.lastPress.key === "click" && event.timeStamp - this.lastPress.at < DOUBLE_CLICK_MS;
    if (this.isBusy || isSoon || (isOnButton && event.detail > 1)) {
      event.preventDefault();
      event.stopPropagation();
    } else if (isOnButton) this.lastPress = { key: "click", at: event.timeStamp };
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const { target, code } = event;
    if (!this.element.isConnected || !(target instanceof HTMLElement) || event.isComposing) return;
    if (target.matches('input:not([type="checkbox"]), select')) {
      const leaves = ["Enter", "Escape"].includes(event.key) && (target === this.name || target === this.form?.note);
      if (leaves) (this.form?.heading ?? target).focus();
      return;
    }
    const key = event.key.toLowerCase();
    const isOwnEnter = key === "enter" && target.matches("a, button, summary");
    if (event.repeat && isOwnEnter) event.preventDefault();
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || isOwnEnter) return;
    if (this.isBusy || (key === this.lastPress.key && event.timeStamp - this.lastPress.at < DOUBLE_KEY_MS)) return;
    // Where a keyboard needs Shift for its digits, they come as digits and rule as on any other.
    const isTick = event.shiftKey && code.startsWith("Digit") && !/^\d$/.test(key);
    const move = { p: this.previous, s: this.skip, u: this.undo }[key];
    move?.call(this);
    if (!move && !(isTick ? this.form?.toggle(code.slice(-1)) : this.form?.press(key))) return;
    event.preventDefault();
    if (this.isBusy) this.lastPress = { key, at: event.timeStamp };
  }

  /** @param {State} state */
  update(state) {
    this.state = state;
    this.name.placeholder = state.queue.by;
    fill(this.progress, this.agenda.progress(state));
    fill(this.standing, this.agenda.standing(state));
    // The ending may hold a form, which only a finding to rule on is worth interrupting.
    const isWriting = this.body.querySelector("input:focus, select:focus") !== null && this.next() === null;
    if (this.isAtEnd && this.element.isConnected && !this.isBusy && !isWriting) void this.open(null);
  }

  /** Shows what the address names. @param {URLSearchParams} params */
  draw(params) {
    this.name.value = sitting.name;
    const isShown = this.shown === location.hash;
    this.shown = "";
    // The page puts the focus and the scroll back after a change of address, and here they belong on the new card.
    if (isShown) queueMicrotask(() => this.reveal());
    else {
      this.say("");
      this.form = null;
      fill(this.body, el("p", "rule-ending note", "Loading…"));
      queueMicrotask(() => void this.open(params.get("finding")));
    }
    return this.element;
  }

  /** @param {string | null} id The default is the first that is waiting. */
  async open(id) {
    try {
      await this.moveTo(id ?? this.next(), { replace: true, correct: this.isCorrecting() });
    } catch (error) {
      this.say(messageOf(error), "bad");
      fill(
        this.body,
        el("p", "rule-ending", set(el("a", "", "To the first finding"), { href: address(this.agenda.view) })),
      );
    }
  }

  /** The finding was opened from its grade, so there is no next one to go on to. */
  isCorrecting() {
    return currentRoute().params.has("correct");
  }

  /**
   * Shows a finding as it is now, or with none the ending, and gives it an address.
   * @param {string | null} id
   */
  async moveTo(id, { replace = false, correct = false } = {}) {
    const [turn, { view }] = [++this.turn, this.agenda];
    const card = id === null ? null : await fetchCard(id);
    if (turn !== this.turn || currentRoute().view !== view || !this.state) return;
    const wasAtEnd = this.isAtEnd && !card && this.body.querySelector(".rule-steps") !== null;
    if (card && !this.trail.includes(card.id)) this.trail.push(card.id);
    this.show(this.state, card);
    const query = { finding: id, correct: correct && card ? "1" : null };
    if (location.hash !== address(view, query)) {
      this.shown = address(view, query);
      go(view, query, { replace });
    }
    if (!wasAtEnd) this.reveal();
  }

  /**
   * @param {State} state
   * @param {Card | null} card
   */
  show(state, card) {
    const hint = (/** @type {string} */ text) => this.say(text, "unsure");
    this.isAtEnd = !card;
    this.form = card && new CardForm(card, this.agenda.asking(state, card), (answer) => this.rule(card, answer), hint);
    const previous = keyedButton("P", "Previous", () => this.previous());
    const undo = keyedButton("U", "Undo", () => this.undo());
    [previous.disabled, undo.disabled] = [!this.earlier(), sitting.made.length === 0];
    const skip = card && keyedButton("S", "Skip", () => this.skip());
    fill(
      this.body,
      this.form?.parts() ?? set(el("div", "rule-ending", this.agenda.ending(state)), { tabindex: -1 }),
      el("div", "rule-steps", this.form?.note, previous, skip, undo),
    );
    this.card.dataset.finding = card?.id ?? "";
    fill(this.code);
    if (card)
      add(
        this.code,
        Object.keys(card.snapshots).map((snapshot, at) => shownCode(card, snapshot, at === 0)),
      );
  }

  reveal() {
    /** @type {HTMLElement | null} */ (this.form?.heading ?? this.body.firstElementChild)?.focus({
      preventScroll: true,
    });
    scrollTo(0, 0);
    this.card.scrollIntoView({ block: "nearest" });
  }

  /**
   * @param {Child} text
   * @param {"plain" | "bad" | "unsure"} tone
   */
  say(text, tone = "plain") {
    const notice = el("p", `notice ${tone}`, text);
    fill(this.message, text && notice);
    if (text) this.card.scrollIntoView({ block: "nearest" });
    return notice;
  }

  /** The first finding that is waiting, other than `current`. Those that were skipped come last. */
  next(current = "") {
    const all = this.state ? this.agenda.waiting(this.state) : [];
    const others = all.filter((id) => id !== current);
    const skipped = sitting.skipped.filter((id) => others.includes(id));
    return others.find((id) => !skipped.includes(id)) ?? skipped[0] ?? all[0] ?? null;
  }

  earlier() {
    return this.form ? this.trail[this.trail.indexOf(this.form.card.id) - 1] : this.trail.at(-1);
  }

  /**
   * Does one thing at a time. If it is refused, the card stays as it was filled in.
   * @param {() => Promise<void>} work
   */
  act(work) {
    if (this.isBusy) return;
    this.isBusy = true;
    this.card.ariaBusy = "true";
    void work()
      .catch((error) => this.refused(error))
      .finally(() => {
        this.isBusy = false;
        this.card.ariaBusy = "false";
      });
  }

  /** @param {unknown} error */
  async refused(error) {
    const isPassing = await isRunBeingWritten();
    const notice = this.say(messageOf(error), "bad");
    const watch = async () => {
      const isStill = await isRunBeingWritten();
      if (!notice.isConnected) return;
      if (isStill) setTimeout(watch, WRITER_PAUSE_MS);
      else this.say("The other process has ended. Please rule again.");
    };
    if (isPassing) setTimeout(watch, WRITER_PAUSE_MS);
  }

  previous() {
    const id = this.earlier();
    this.say("");
    if (id) this.act(() => this.moveTo(id));
  }

  skip() {
    const id = this.form?.card.id;
    if (!id) return;
    sitting.skipped = [...sitting.skipped.filter((other) => other !== id), id];
    this.say(this.next(id) === id && "This is the only finding that is waiting.");
    this.act(() => this.moveTo(this.next(id)));
  }

  undo() {
    const last = sitting.made.at(-1);
    if (!last) return void this.say("This tab has no ruling to undo. Your rulings lists all that you have made.");
    this.act(async () => {
      await undoRuling(last).catch((error) => Promise.reject(new Error(`Nothing was undone: ${messageOf(error)}`)));
      await this.refresh();
      await this.moveTo(last.id, { correct: this.isCorrecting() });
      const stands = this.form?.card.rulings.at(-1);
      this.say(["Your ruling on this finding is undone.", stands && ` That of ${stands.by} stands again.`]);
    });
  }

  /**
   * @param {Card} card
   * @param {Answer} answer
   */
  rule(card, answer) {
    const { id, seen } = card;
    this.act(async () => {
      if (!this.state) return;
      const [by, shown] = [rulingAs(this.state), card.choices.map((choice) => choice.id)];
      const sent = await ask("rulings", {}, { id, by, seen, shown, ...answer }).catch(
        (error) => new Error(error.message),
      );
      if (sent instanceof Error) return this.overtaken(card, sent);
      const nth = JSON.parse(sent);
      if (nth !== null) sitting.made.push({ id, nth, by });
      await this.refresh();
      const said =
        nth === null ? `That ruling already stood: ${rulingWords(answer)}.` : `Ruled ${rulingWords(answer)}.`;
      const correct = this.isCorrecting();
      const asksAgain = answer.decision === "no_match" && this.agenda.asksAgain(this.state, await fetchCard(id));
      await this.moveTo(correct || asksAgain ? id : this.next(id), { correct });
      const isSame = this.form?.card.id === id;
      this.say([
        said,
        isSame ? asksAgain && " One more question about it." : this.form && " This is the next finding.",
      ]);
    });
  }

  /**
   * Moves on if the refusal is because someone else has ruled, and otherwise passes it on.
   * @param {Card} card
   * @param {Error} refusal
   */
  async overtaken(card, refusal) {
    const { seen, latest } = await fetchCard(card.id).catch(() => card);
    if (seen === card.seen || !latest) throw new Error(`Nothing was recorded: ${refusal.message}`);
    await this.refresh();
    const correct = this.isCorrecting();
    await this.moveTo(correct ? card.id : this.next(card.id), { correct });
    const deed = latest.undoes ? "undid a ruling" : `ruled ${rulingWords(latest)}`;
    const link = set(el("a", "", "Open it again"), { href: address(this.agenda.view, { finding: card.id }) });
    const text = `${latest.by} ${deed} on the finding while you had it open, so yours was not recorded. `;
    this.say([text, this.form?.card.id !== card.id && link], "unsure");
  }
}
