// A review with its grades: each expected defect beside the findings that state it, and who decided so.

import { codeBlock } from "./code.js";
import { abridged, badge, el, folded, paged, withCode, words } from "./dom.js";

/** @import { Child } from "./dom.js" */
/** @import { AttemptGrade, CaseKey, Defect, Excerpt, Finding, FindingGrade } from "./types.js" */
/** @import { ReviewGrade, Tone, Validated } from "./types.js" */
/**
 * @typedef {object} Review
 * @property {ReviewGrade} review
 * @property {CaseKey} key
 * @property {string[]} defectIds The defects to show it against.
 * @property {boolean} [isAbsent] The call failed, was not made, or gave no verdict.
 * @property {Excerpt[]} [excerpts]
 * @property {Map<number, Validated>} [validations] By position among the findings.
 */

/** @type {Record<string, Tone>} */
const TONES = {
  found: "good",
  matched: "good",
  confirmed: "good",
  missed: "bad",
  refuted: "bad",
  failed: "bad",
  undecided: "unsure",
  unlisted: "unsure",
  blocked: "unsure",
};

/** The viewer puts a control under each graded finding. @type {{ findingControl: ((graded: FindingGrade, where: { case: string, snapshot: string }) => Child) | null }} */
export const hooks = { findingControl: null };

/** @param {string} name */
export function statusBadge(name) {
  return badge(words(name), TONES[name] ?? "plain");
}

/**
 * @param {string} id
 * @param {Defect | undefined} defect
 * @param {Child} [status]
 */
export function defectCard(id, defect, status) {
  const places = [defect?.severity, ...(defect?.files ?? []), ...(defect?.symbols ?? [])].filter(Boolean).join(" · ");
  return el(
    "div",
    "claim",
    el("div", "tags", status, el("code", "", id)),
    el("p", "prose", withCode(defect?.description ?? "")),
    places && el("p", "note", places),
  );
}

/**
 * @param {Finding} finding
 * @param {Child} status
 * @param {Child[]} more
 */
export function findingCard(finding, status, ...more) {
  const file = finding.file && finding.line ? `${finding.file}:${finding.line}` : finding.file;
  const facts = [finding.blocking ? "blocking" : "not blocking", finding.severity, file, finding.symbol]
    .filter(Boolean)
    .join(" · ");
  const fields = /** @type {const} */ (["contract", "trigger", "consequence", "caused_by"]).filter(
    (field) => finding[field],
  );
  return el(
    "div",
    "claim",
    el("div", "tags", status, el("code", "", finding.id)),
    el("p", "prose", withCode(finding.text)),
    fields.map((field) => el("p", "prose", el("span", "note", `${words(field)}: `), finding[field])),
    el("p", "note", facts),
    ...more,
  );
}

/** @param {Validated | null | undefined} validated */
export function validationNote(validated) {
  if (!validated) return null;
  if ("failed" in validated)
    return el("p", "evidence", `The validator failed: ${validated.failed.kind}: ${validated.failed.message}`);
  const { outcome, evidence, causality, impact } = validated.answered;
  return el(
    "p",
    "evidence",
    el("b", "", `Validator: ${outcome}. `),
    [evidence, causality, impact].filter(Boolean).join(" · "),
  );
}

/** @param {FindingGrade} graded */
function gradeBadge({ grade, is_false: isFalse, is_real: isReal }) {
  if (isFalse && grade !== "refuted") return badge("false", "bad");
  return isReal ? badge("real, but not in the key", "good") : statusBadge(grade);
}

/** @param {FindingGrade} graded */
function about(graded) {
  return [...(graded.defects ?? []), ...(graded.candidates ?? [])];
}

/**
 * The defects that a review's findings state, or may state.
 * @param {ReviewGrade} review
 */
export function mentioned(review) {
  return [...new Set(review.findings.flatMap(about))];
}

/**
 * The decision that stands, and then what the graders said that it does not show.
 * @param {FindingGrade} graded
 */
function decisions({ decided_by: by, evidence, judged = {}, assessed }) {
  const opinions = Object.entries(judged).map(([id, { matcher, judge }]) =>
    el("p", "evidence", el("b", "", `Does it state ${id}? `), `The matcher said ${matcher}, and the judge ${judge}.`),
  );
  // The matcher quotes the finding, which is just above.
  const reason = by === "matcher" && /^"[^]{100,}"$/.test(evidence) ? `${abridged(evidence, 90)}"` : evidence;
  const isOverruled = assessed && by !== "assessor";
  return [
    el("p", "evidence", el("b", "", `Decided by ${by === "ruling" ? "a" : "the"} ${by}: `), withCode(reason)),
    ...opinions,
    isOverruled && el("p", "evidence", el("b", "", `The assessor said ${assessed.decision}: `), assessed.reason),
  ];
}

/**
 * @param {Review} shown
 * @param {FindingGrade} graded
 */
function gradedCard({ review, key, excerpts = [], validations }, graded) {
  const { file, line = 0 } = graded.finding;
  const around = excerpts.filter(
    ({ path, from, lines }) => path === file && line >= from && line < from + lines.length,
  );
  const [excerpt] = around.toSorted((one, other) => Math.abs(line - one.from - 4) - Math.abs(line - other.from - 4));
  return findingCard(
    graded.finding,
    gradeBadge(graded),
    excerpt && folded(`The code at line ${line}`, () => el("div", "file", codeBlock(excerpt, [], line))),
    decisions(graded),
    validationNote(validations?.get(review.findings.indexOf(graded))),
    hooks.findingControl?.(graded, { case: key.case, snapshot: review.snapshot }),
  );
}

/**
 * @param {Review} shown
 * @param {FindingGrade[]} findings
 */
function gradedCards(shown, findings) {
  const list = el("div", "");
  return el(
    "div",
    "",
    list,
    paged(list, findings, 20, (graded) => gradedCard(shown, graded)),
  );
}

/**
 * The finding that shares most words with a defect, with some weight for its file. It is for the reader to judge.
 * @param {FindingGrade[]} findings
 * @param {Defect | undefined} defect
 */
function nearest(findings, defect) {
  const stems = (/** @type {string} */ text) =>
    new Set(
      text
        .toLowerCase()
        .match(/[\p{L}\d]{4,}/gu)
        ?.map((it) => it.slice(0, 6)),
    );
  const wanted = stems([defect?.description, ...(defect?.also ?? []), ...(defect?.symbols ?? [])].join(" "));
  /** @param {FindingGrade} graded */
  const closeness = ({ finding }) => {
    const own = stems(finding.text);
    const shared = [...own].filter((stem) => wanted.has(stem)).length / Math.sqrt(own.size || 1);
    return shared + (finding.file && defect?.files?.includes(finding.file) ? 0.5 : 0);
  };
  return findings.map((graded) => ({ graded, score: closeness(graded) })).sort((a, b) => b.score - a.score)[0].graded;
}

/**
 * What a review says of one defect.
 * @param {Review} shown
 * @param {string} id
 */
export function findingsOf(shown, id, showsStatus = false) {
  const { review, key, isAbsent } = shown;
  const own = review.findings.filter((graded) => about(graded).includes(id));
  if (own.length > 0) return gradedCards(shown, own);
  const status = showsStatus && Object.hasOwn(review.defects, id) && statusBadge(review.defects[id]);
  /** @type {(text: string, quote?: Child) => Element} */
  const note = (text, quote) => el("div", "claim", status, el("p", "note", text), quote);
  if (isAbsent) return note("There is no review to look for it in.");
  if (review.findings.length === 0) return note("The review has no findings.");
  if (review.defects[id] !== "missed") return note("No finding states it.");
  const { finding } = nearest(review.findings, key.defects[id]);
  const quote = el("blockquote", "prose", withCode(abridged(finding.text, 400)));
  return note(`No finding states it. The nearest, by its words and file, is ${finding.id}:`, quote);
}

/**
 * Those that are about no defect of the key; null if there is none.
 * @param {Review} shown
 */
export function otherFindings(shown) {
  const others = shown.review.findings.filter((graded) => about(graded).length === 0);
  return others.length > 0 ? gradedCards(shown, others) : null;
}

/**
 * A review's findings, to stand at their lines.
 * @param {ReviewGrade} review
 * @param {string} arm
 */
export function lineNotes(review, arm, classes = "") {
  return review.findings.map((graded) => {
    const { id, file, line, text } = graded.finding;
    const tags = el("div", "tags", el("b", "", arm), gradeBadge(graded), el("code", "note", id));
    return {
      file,
      line,
      node: el("div", `line-note ${classes}`, tags, el("p", "prose", withCode(abridged(text, 240)))),
    };
  });
}

/** @param {Review} shown */
export function reviewView(shown) {
  const { review, key, defectIds, isAbsent } = shown;
  const pairs = defectIds.map((id) => {
    const isPresent = Object.hasOwn(review.defects, id);
    const status = isPresent ? statusBadge(review.defects[id]) : badge("not in this snapshot", "plain");
    return el("div", "pair", defectCard(id, key.defects[id], status), el("div", "", findingsOf(shown, id)));
  });
  const others = otherFindings(shown);
  const tolerated = key.tolerated?.map((remark) => el("p", "note", `Tolerated: ${remark}`));
  if (others)
    pairs.push(el("div", "pair", el("div", "claim", el("p", "note", "No defect of the key."), tolerated), others));
  if (pairs.length === 0) return !isAbsent && el("p", "note", "There is no new finding, and none was due.");
  const head = el("div", "pair head", el("div", "", "Expected"), el("div", "", "Reviewer's finding"));
  return el("div", "card", head, pairs);
}

/**
 * @param {AttemptGrade} attempt
 * @param {CaseKey} key
 * @param {Excerpt[]} excerpts
 */
export function reviewOf({ status, review }, key, excerpts) {
  const defectIds = [...new Set([...Object.keys(review.defects), ...mentioned(review)])];
  return { review, key, defectIds, excerpts, isAbsent: typeof status !== "string" || status === "missing" };
}

/** @param {AttemptGrade} attempt */
export function verdictNote({ expected, status }) {
  if (status === "missing") return el("p", "notice", "This attempt has not been made, so its defects are undecided.");
  const due = ["Expected ", el("b", "", words(expected)), "; the reviewer gave "];
  if (typeof status === "string") return el("p", "", due, el("b", "", words(status)), ".");
  if ("blocked" in status) return el("p", "notice", due, el("b", "", "no verdict"), `. ${status.blocked ?? ""}`);
  const { kind, message } = status.failed;
  return el("p", "notice bad", `The call failed, so its defects are undecided. ${words(kind)}: ${message}`);
}
