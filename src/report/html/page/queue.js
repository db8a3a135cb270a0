// The adjudication queue: one finding at a time, with its arm hidden, and one key for each ruling.

import { awaited, badge, button, el, fill, folded, messageOf, section, set, words } from "./dom.js";
import { defectCard } from "./grades.js";
import { packetView } from "./packet.js";
import { Lines, ask } from "./source.js";
import { gateList } from "./summary.js";

/** @import { Decided, Item, Key, State } from "./types.js" */

const DECISIONS = [
  ["f", "false", "False", "It is untrue"],
  ["t", "tolerated", "Tolerated", "It earns neither credit nor blame"],
  ["d", "new_defect", "New defect", "It is real, and the key lacks it"],
  ["n", "no_match", "No match", "It states none of these; true or not is left open"],
];

export class QueueView {
  /** @param {() => Promise<void>} refresh Fetches the state again. */
  constructor(refresh) {
    this.refresh = refresh;
    /** @type {State | null} */
    this.state = null;
    /** The finding on show. Only the reader changes it, so a key never rules on one that has not been seen. @type {Item | null} */
    this.current = null;
    /** @type {Map<string, Key>} */
    this.keys = new Map();
    /** Ruled on here, oldest first. @type {Item[]} */
    this.ruled = [];
    /** Passed over, and so at the back of the queue. @type {Set<string>} */
    this.skipped = new Set();
    /** Sent, and not yet in `state`. @type {string[]} */
    this.pending = [];
    /** Rulings go to the viewer one at a time, in the order of the keys. */
    this.sending = Promise.resolve();
    /** @type {Map<string, () => void>} */
    this.actions = new Map();
    this.progress = el("p", "note");
    this.message = set(el("div", ""), { role: "status" });
    this.card = el("div", "");
    this.bounds = el("aside", "");
    this.element = el(
      "div",
      "",
      el("h1", "title", "Rulings"),
      this.progress,
      el("div", "queue", el("div", "", this.message, this.card), this.bounds),
    );
    document.addEventListener("keydown", (event) => this.onKey(event));
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const isTyping = event.target instanceof HTMLInputElement && event.target.type === "text";
    if (isTyping && ["Enter", "Escape"].includes(event.key)) event.target.blur();
    if (!this.element.isConnected || isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    this.actions.get(event.key.toLowerCase())?.();
  }

  /** @param {State} state */
  update(state) {
    this.state = state;
    const { queue, overview } = state;
    for (const [name, key] of Object.entries(queue.keys)) this.keys.set(name, key);
    const { verdict, gates, sections, arms } = overview.outline;
    const rows = sections
      .flatMap((part) => part.rows)
      .filter((row) => row.figures.some((figure) => figure.share && figure.share.low !== figure.share.high));
    const ranges = rows.map((row) =>
      el(
        "li",
        "",
        el("code", "", row.label),
        row.figures.map((figure, at) => el("div", "note", `${arms[at]}: ${figure.value}`)),
      ),
    );
    fill(
      this.bounds,
      section(
        "As it stands",
        "",
        el("p", "standing", badge(verdict.text.toLowerCase(), verdict.tone)),
        gates.length > 0 && gateList(gates),
      ),
      ranges.length > 0 && section("Still a range", "", el("ul", "card ranges", ranges)),
    );
    fill(
      this.progress,
      `${queue.total} open. The arm is hidden, and findings that could settle a gate come first. You are ruling as ${queue.by}.`,
    );
    if (!this.current) this.advance();
  }

  advance() {
    const waiting = this.state?.queue.items.filter((item) => !this.pending.includes(item.id)) ?? [];
    if (waiting.every((item) => this.skipped.has(item.id))) this.skipped.clear();
    this.show(waiting.find((item) => !this.skipped.has(item.id)) ?? null);
  }

  /**
   * @param {Decided} decided
   * @param {() => void} onRefusal
   */
  send(decided, onRefusal) {
    const sent = this.sending.then(() => ask("rulings", {}, decided));
    this.sending = sent.then(
      () => undefined,
      (error) => {
        onRefusal();
        fill(this.message, el("p", "notice bad", `Nothing was recorded. ${messageOf(error)}`));
      },
    );
    return this.sending.then(this.refresh);
  }

  /**
   * @param {Item} item
   * @param {Decided} decided
   */
  async rule(item, decided) {
    this.ruled.push(item);
    this.pending.push(item.id);
    fill(
      this.message,
      el(
        "p",
        "notice",
        `Ruled ${[words(decided.decision), ...(decided.defects ?? [])].join(" ")} on a finding in ${item.case}.`,
      ),
    );
    this.advance();
    await this.send(decided, () => {
      this.ruled = this.ruled.filter((other) => other !== item);
      this.show(item);
    });
    this.pending.splice(this.pending.indexOf(item.id), 1);
    if (!this.current) this.advance();
  }

  undo() {
    const item = this.ruled.pop();
    if (!item) return;
    fill(this.message, el("p", "notice", "The ruling on this finding is withdrawn."));
    this.show(item);
    void this.send({ id: item.id, decision: "withdrawn" }, () => this.ruled.push(item));
  }

  /**
   * A button that `key` presses too.
   * @param {string} key
   * @param {string} label
   * @param {() => void} action
   */
  action(key, label, action) {
    if (key) this.actions.set(key, action);
    return button("", action, key && set(el("kbd", "", key.toUpperCase()), { "aria-hidden": "true" }), label);
  }

  /** @param {Item | null} item */
  show(item) {
    this.current = item;
    this.actions.clear();
    const undo = this.action("u", "Undo", () => this.undo());
    undo.disabled = this.ruled.length === 0;
    if (item) fill(this.card, this.itemView(item, undo));
    else
      fill(
        this.card,
        el(
          "div",
          "card empty",
          el("h2", "", "No finding is waiting"),
          el("p", "note", "Undecided and unlisted findings appear here."),
          undo,
        ),
      );
  }

  /**
   * @param {Item} item
   * @param {HTMLElement} undo
   */
  itemView(item, undo) {
    const key = this.keys.get(item.case);
    const snapshots = Object.keys(item.snapshots);
    const boxes = snapshots.map((name) => set(el("input", ""), { type: "checkbox", checked: "", value: name }));
    const note = set(el("input", ""), { type: "text", placeholder: "Note (optional)", "aria-label": "Note" });
    /** @type {(decision: string, defects?: string[]) => void} */
    const decide = (decision, defects = []) => {
      const isAboutCode = decision === "false" || decision === "new_defect";
      const chosen = boxes.filter((box) => box.checked || !isAboutCode).map((box) => box.value);
      if (chosen.length === 0)
        fill(this.message, el("p", "notice bad", "Tick the snapshots that this ruling is about."));
      else void this.rule(item, { id: item.id, decision, defects, snapshots: chosen, note: note.value });
    };
    const defects = Object.entries(key?.defects ?? {}).map(([id, defect], at) => {
      const having = snapshots.filter((name) => key?.snapshots[name]?.defects.includes(id));
      const tags = [
        item.candidates.includes(id) && badge("in question", "unsure"),
        badge(having.length > 0 ? `defect of ${having.join(", ")}` : "defect of another snapshot", "plain"),
      ];
      // A finding that already states another defect goes on stating it.
      const match = this.action(at < 9 ? String(at + 1) : "", "It states this", () =>
        decide("match", [...new Set([...item.defects, id])]),
      );
      return el("div", "choice", defectCard(id, defect, tags), match);
    });
    const decisions = DECISIONS.map(([letter, decision, label, meaning]) =>
      el(
        "div",
        "",
        this.action(letter, label, () => decide(decision)),
        el("p", "note", meaning),
      ),
    );
    const skip = this.action("s", "Skip", () => {
      this.skipped.add(item.id);
      this.advance();
    });
    const place = [item.file && [item.file, ...item.lines].join(":"), ...item.symbols].filter(Boolean).join(" · ");
    /** @param {string} snapshot */
    const packet = (snapshot) =>
      awaited(ask("packet", { case: item.case, snapshot }).then((text) => packetView(new Lines(text), -1)));
    return [
      el(
        "div",
        "card",
        el(
          "div",
          "claim finding",
          el(
            "div",
            "tags",
            el("b", "", item.case),
            Object.entries(item.snapshots).map(([name, grade]) => badge(`${grade} on ${name}`, "plain")),
          ),
          el("p", "prose", item.text),
          place && el("p", "note", place),
          el("p", "evidence", el("b", "", `The ${item.decided_by}: `), item.evidence),
        ),
        defects,
        key?.tolerated &&
          el(
            "div",
            "claim",
            key.tolerated.map((remark) => el("p", "note", `Tolerated: ${remark}`)),
          ),
        el("div", "decisions", decisions),
        boxes.length > 1 &&
          el(
            "div",
            "filters",
            el("span", "note", "False, or a new defect, on:"),
            boxes.map((box) => el("label", "", box, ` ${box.value}`)),
          ),
        el("div", "filters", note, skip, undo),
      ),
      ...snapshots.map((name, at) => folded(`What was shown: snapshot ${name}`, () => packet(name), at === 0)),
    ];
  }
}
