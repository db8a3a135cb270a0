// One finding, the question that is open about it, and the answers. What is stored is what is ticked and pressed.

import { add, badge, button, el, fill, folded, set, words } from "../dom.js";
import { sitting } from "./sitting.js";

/** @import { Child } from "../dom.js" */
/** @import { Answer, Card, Choice, Decision, Ruling } from "./types.js" */
/** @typedef {"match" | "truth" | "either" | "offer" | "review"} Question */

/** @type {Record<Question, [question: string, why: string]>} */
const QUESTIONS = {
  match: ["Does it state one of these defects?", "The same fault counts, not only the same place."],
  truth: ["Is this finding true?", "It blocks the change and states no defect of the key, so it may be a false alarm."],
  either: ["Does it state one of these defects? If not, is it true?", "It blocks the change, so both matter."],
  offer: [
    "Is this a real defect that the key lacks?",
    "The assessor holds that it is. The key changes only if you agree.",
  ],
  review: ["Is this grade right?", "A ruling replaces it for every arm."],
};

/** @type {[key: string, decision: Decision, label: string, meaning: string][]} */
const ANSWERS = [
  ["n", "no_match", "None", "Whether it is true stays open"],
  ["f", "false", "False", "It is untrue of this code"],
  ["t", "tolerated", "Minor", "True, and earns no credit or blame"],
  ["d", "new_defect", "A new defect", "It is real, and joins the key"],
];

/** What `no_match` means for a finding that the assessor holds to be real. */
const DECLINING = ["Leave it out", "It stays true, and out of the key"];

/** @param {{ decision: Decision, defects?: string[] }} ruling */
export function rulingWords({ decision, defects = [] }) {
  return `${words(decision)}${defects.length > 0 ? ` (${defects.join(", ")})` : ""}`;
}

/** The question that the grades need answered. @param {Card} card @returns {Question} */
export function questionOf(card) {
  if (card.candidates.length > 0) return "match";
  if (card.needs_truth) return "truth";
  if (!card.is_open) return "review";
  return card.is_offered ? "offer" : "match";
}

/**
 * A button that shows the key that presses it.
 * @param {string} key
 * @param {Child} label
 * @param {() => void} action
 */
export function keyedButton(key, label, action) {
  const element = button("", action, key && set(el("kbd", "", key), { "aria-hidden": "true" }), label);
  return key ? set(element, { "aria-keyshortcuts": key }) : element;
}

export class CardForm {
  /**
   * @param {Card} card
   * @param {{ question: Question, hidesGrade: boolean }} asking
   * @param {(answer: Answer) => void} submit
   * @param {(text: string) => void} hint Says why a key did nothing; with no text, that its cause is gone.
   */
  constructor(card, { question, hidesGrade }, submit, hint) {
    this.card = card;
    this.question = question;
    this.hidesGrade = hidesGrade;
    this.submit = submit;
    this.hint = hint;
    // To match a finding to the defect that it brought into the key would take that defect out again.
    const own = card.rulings.flatMap((ruling) => (ruling.decision === "new_defect" && ruling.defects) || []);
    this.choices = card.choices.filter(({ id }) => !own.includes(id));
    const isHeld = (/** @type {Choice} */ { id }) => !hidesGrade && card.defects.includes(id);
    this.ticks = new Map(this.choices.map((choice) => [choice, this.checkbox(isHeld(choice))]));

    const snapshots = Object.keys(card.snapshots);
    const unruled = snapshots.filter((name) => !card.rulings.some((ruling) => ruling.snapshots.includes(name)));
    const wanted = unruled.length > 0 ? unruled : snapshots;
    this.snapshots = new Map(snapshots.map((name) => [name, this.checkbox(wanted.includes(name))]));

    this.note = set(el("input", ""), { type: "text", placeholder: "Note (optional)", "aria-label": "Note" });
    this.note.value = sitting.notes[card.id] ?? "";
    this.note.addEventListener("input", () => (sitting.notes[card.id] = this.note.value));
    this.name = set(el("input", ""), {
      type: "text",
      placeholder: "A short name (optional)",
      "aria-label": "Name of the new defect",
    });
    this.name.value = own[0] ?? "";
    this.name.addEventListener("input", () => hint(""));
    this.name.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && !event.repeat && !event.isComposing) this.decide("new_defect");
      if (event.key === "Escape") this.setNaming(false);
    });
    this.isNaming = false;

    this.heading = set(el("h2", "", QUESTIONS[question][0]), { tabindex: -1 });
    this.answers = el("div", "rule-answers");
    this.defects = el("div", "rule-defects");
    this.drawDefects();
    this.drawAnswers();
  }

  /** @param {boolean} isTicked */
  checkbox(isTicked) {
    const box = set(el("input", ""), { type: "checkbox" });
    box.checked = isTicked;
    box.addEventListener("change", () => this.changed());
    return box;
  }

  changed() {
    this.hint("");
    this.isNaming = false;
    this.drawAnswers();
  }

  ticked() {
    return [...this.ticks].filter(([, box]) => box.checked).map(([choice]) => choice);
  }

  /** `no_match` would leave open what these questions are about. */
  takesNoMatch() {
    return this.question !== "truth" && this.question !== "either";
  }

  /** @param {string} key In lower case. @returns {boolean} Whether the key means anything here. */
  press(key) {
    const [choice, answer] = [this.choices.find((it) => String(it.number) === key), ANSWERS.find(([it]) => it === key)];
    const [ticked, box] = [this.ticked(), choice && this.ticks.get(choice)];
    if (choice && ticked.length === 0) this.decide("match", [choice]);
    else if (box) box.click();
    else if (key === "enter" && ticked.length > 0) this.decide("match", ticked);
    else if (!answer) return false;
    else if (ticked.length > 0) this.hint("A defect is ticked. Enter stores that; untick it to answer otherwise.");
    else if (answer[1] === "new_defect") this.setNaming(true);
    else if (answer[1] !== "no_match" || this.takesNoMatch()) this.decide(answer[1]);
    else this.hint("That would leave open whether it is true. Say which, or skip it if you cannot tell.");
    return true;
  }

  /** @param {string} number Ticks or unticks that defect, whatever else is ticked. */
  toggle(number) {
    const box = [...this.ticks].find(([choice]) => String(choice.number) === number)?.[1];
    box?.click();
    return Boolean(box);
  }

  /** @param {boolean} isNaming */
  setNaming(isNaming) {
    this.isNaming = isNaming;
    this.hint("");
    this.drawAnswers();
    (isNaming ? this.name : this.heading).focus();
  }

  /**
   * @param {Decision} decision
   * @param {Choice[]} stated
   */
  decide(decision, stated = []) {
    const isAboutCode = decision === "false" || decision === "new_defect";
    const snapshots = [...this.snapshots].filter(([, box]) => box.checked || !isAboutCode).map(([name]) => name);
    const defects = decision === "new_defect" ? [this.name.value.trim()].filter(Boolean) : stated.map(({ id }) => id);
    if (snapshots.length === 0) this.hint("Tick the snapshots that this ruling is about.");
    else this.submit({ decision, defects, snapshots, note: this.note.value });
  }

  drawDefects() {
    const { card, hidesGrade } = this;
    const isNear = (/** @type {Choice} */ { id }) => !hidesGrade && [...card.defects, ...card.candidates].includes(id);
    const row = (/** @type {Choice} */ choice) => {
      const { id, number, description, snapshots } = choice;
      const tags = [
        !hidesGrade && card.defects.includes(id) && badge(`matched by the ${card.decided_by}`, "good"),
        !hidesGrade && card.candidates.includes(id) && badge("in question", "unsure"),
        snapshots.length === 0 && badge("not in this code", "faint"),
      ];
      const text = el("span", "", el("span", "tags", el("code", "", id), tags), el("span", "prose", description));
      const match = keyedButton(number < 10 ? String(number) : "", el("span", "", "This one"), () =>
        this.press(String(number)),
      );
      return el(
        "div",
        "rule-defect",
        el("label", "", this.ticks.get(choice), text),
        set(match, { "aria-label": `It states ${id}` }),
      );
    };
    const remarks = () => card.tolerated.map((remark) => el("p", "note", remark));
    add(
      this.defects,
      [...this.choices.filter(isNear), ...this.choices.filter((choice) => !isNear(choice))].map(row),
      this.choices.length === 0 && el("p", "note", "The key lists no other defect for this case."),
      card.tolerated.length > 0 && folded(`Remarks that the key tolerates (${card.tolerated.length})`, remarks),
    );
  }

  drawAnswers() {
    const ticked = this.ticked();
    const hadFocus = this.answers.contains(document.activeElement);
    this.defects.classList.toggle("is-ticking", ticked.length > 0);
    if (ticked.length > 0) {
      const names = new Intl.ListFormat("en").format(ticked.map(({ id }) => id));
      const store = keyedButton("Enter", `It states ${names}, and no other`, () => this.press("enter"));
      fill(this.answers, el("div", "rule-wide", store, el("span", "note", "Number keys tick and untick.")));
    } else if (this.isNaming) {
      const accept = keyedButton("Enter", "Add to the key", () => this.decide("new_defect"));
      const cancel = keyedButton("Esc", "Cancel", () => this.setNaming(false));
      fill(this.answers, el("div", "rule-wide", this.name, accept, cancel));
    } else {
      const offered = ANSWERS.filter(([, decision]) => decision !== "no_match" || this.takesNoMatch());
      fill(
        this.answers,
        offered.map(([key, decision, ...wording]) => {
          const [label, meaning] = this.question === "offer" && decision === "no_match" ? DECLINING : wording;
          return keyedButton(key.toUpperCase(), [label, el("span", "note", meaning)], () => this.press(key));
        }),
      );
    }
    if (hadFocus) this.heading.focus({ preventScroll: true });
  }

  finding() {
    const { card, hidesGrade } = this;
    const place = [card.file && [card.file, ...card.lines].join(":"), ...card.symbols].filter(Boolean).join(" · ");
    const made = Object.entries(card.snapshots).map(([name, grade]) => `${hidesGrade ? "made" : grade} on ${name}`);
    const stands = (/** @type {Ruling} */ ruling) =>
      el("p", "evidence", el("b", "", `${ruling.by} ruled ${rulingWords(ruling)}. `), ruling.note);
    const graded = el("p", "evidence", el("b", "", `The ${card.decided_by}: `), card.evidence);
    return set(
      el(
        "div",
        "rule-finding",
        el("div", "tags", el("b", "", card.case), el("span", "note", made.join(", "))),
        el("p", "prose", card.text),
        place && el("p", "note", place),
        card.rulings.map(stands),
        !hidesGrade && card.decided_by !== "ruling" && graded,
      ),
      { tabindex: 0 },
    );
  }

  /** The parts of the card, from the top. */
  parts() {
    const { card, question } = this;
    const metrics = new Intl.ListFormat("en").format(card.bears_on.map(words));
    const stake = metrics && !this.hidesGrade && ` A gate on ${metrics} needs such answers.`;
    const boxes = [...this.snapshots].map(([name, box]) => el("label", "", box, ` ${name}`));
    const where = boxes.length > 1 && el("div", "rule-where note", "False, or a new defect, on:", boxes);
    const orElse = this.choices.length > 0 && el("p", "rule-else note", "Or does it state one of these after all?");
    const isAboutTruth = question === "truth" || question === "offer";
    return [
      this.finding(),
      el("div", "rule-question", this.heading, el("p", "note", QUESTIONS[question][1], stake)),
      ...(isAboutTruth ? [this.answers, where, orElse, this.defects] : [this.defects, this.answers, where]),
    ];
  }
}
