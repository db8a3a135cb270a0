// A grade with its evidence: each expected defect beside the findings that state it, and what a panel did.

import { badge, el, folded, paged, table, words } from "./dom.js";

/** @import { Child } from "./dom.js" */
/** @import { AttemptGrade, CaseKey, Defect, Finding, FindingGrade, PanelGrade, ReviewGrade, Tone, Validated } from "./types.js" */

/** @type {Record<string, Tone>} */
const TONES = {
  found: "good",
  matched: "good",
  confirmed: "good",
  met: "good",
  clear: "good",
  missed: "bad",
  refuted: "bad",
  failed: "bad",
  no_progress: "bad",
  undecided: "unsure",
  unlisted: "unsure",
  unsettled: "unsure",
  unsupported: "unsure",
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
    el("p", "prose", defect?.description),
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
    el("p", "prose", finding.text),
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

/**
 * @param {ReviewGrade} review
 * @param {CaseKey} key
 * @param {Map<number, Validated>} validations By position among the findings.
 * @param {boolean} showsEveryDefect A follow-up is not asked to raise a defect again.
 */
export function reviewView(review, key, validations = new Map(), showsEveryDefect = true) {
  /** @param {FindingGrade} graded */
  const about = (graded) => [...(graded.defects ?? []), ...(graded.candidates ?? [])];
  /** @param {FindingGrade} graded */
  const card = (graded) =>
    findingCard(
      graded.finding,
      graded.is_false && graded.grade !== "refuted" ? badge("false", "bad") : statusBadge(graded.grade),
      el("p", "evidence", el("b", "", `Decided by ${graded.decided_by}: `), graded.evidence),
      validationNote(validations.get(review.findings.indexOf(graded))),
      hooks.findingControl?.(graded, { case: key.case, snapshot: review.snapshot }),
    );
  /**
   * @param {Child} expected
   * @param {FindingGrade[]} findings
   */
  const pair = (expected, findings) => {
    const said = el("div", "", findings.length === 0 && el("p", "claim note", "No finding states it."));
    return el("div", "pair", expected, el("div", "", said, paged(said, findings, 20, card)));
  };
  const ids = new Set([...(showsEveryDefect ? Object.keys(review.defects) : []), ...review.findings.flatMap(about)]);
  const pairs = [...ids].map((id) => {
    const status = Object.hasOwn(review.defects, id)
      ? statusBadge(review.defects[id])
      : badge("not in this snapshot", "plain");
    return pair(
      defectCard(id, key.defects[id], status),
      review.findings.filter((graded) => about(graded).includes(id)),
    );
  });
  const others = review.findings.filter((graded) => about(graded).length === 0);
  const tolerated = key.tolerated?.map((remark) => el("p", "note", `Tolerated: ${remark}`));
  if (others.length > 0)
    pairs.push(pair(el("div", "claim", el("p", "note", "No defect of the key."), tolerated), others));
  if (pairs.length === 0)
    return el(
      "p",
      "note",
      showsEveryDefect ? "The snapshot has no defect, and there is no finding." : "No new finding.",
    );
  return el(
    "div",
    "card",
    el("div", "pair head", el("div", "", "Expected"), el("div", "", "Reviewer's finding")),
    pairs,
  );
}

/**
 * @param {PanelGrade} panel
 * @param {CaseKey} key
 */
function panelView({ aggregate, rejected }, key) {
  const explorers = table(
    "stacks",
    ["Explorer", "Agent", "Isolation", "Said", "Only it raised"],
    aggregate.explorers,
    (explorer) => [
      explorer.name,
      explorer.agent,
      words(explorer.isolation),
      explorer.failure
        ? badge(`${explorer.failure.kind}: ${explorer.failure.message}`, "bad")
        : words(explorer.verdict ?? ""),
      explorer.unique.join(", ") || "nothing",
    ],
  );
  const candidates = el("div", "card");
  const more = paged(candidates, aggregate.candidates, 20, ({ finding, sources, merges, validation }) =>
    findingCard(
      finding,
      statusBadge(validation && "answered" in validation ? validation.answered.outcome : "not_validated"),
      folded(`Raised by ${sources.map((source) => source.explorer).join(", ")}`, () => [
        sources.map((source) => el("p", "prose", el("b", "", `${source.explorer}: `), source.finding.text)),
        merges.map((why) => el("p", "note", `Merged: ${why}`)),
      ]),
      validationNote(validation),
    ),
  );
  return el(
    "div",
    "",
    el("h3", "", "The panel"),
    aggregate.blocked_because.map((why) => el("p", "notice", why)),
    explorers,
    aggregate.candidates.length > 0 && [
      el("h3", "", `Candidates, validated by ${aggregate.validator}`),
      candidates,
      more,
    ],
    rejected.findings.length > 0 && [
      el("h3", "", "Rejected candidates, graded as if they had stood"),
      reviewView(rejected, key, undefined, false),
    ],
  );
}

/** @param {AttemptGrade["status"]} status */
function statusNote(status) {
  if (status === "missing") return el("p", "notice", "This attempt has not been made, so its defects are undecided.");
  if (typeof status === "string") return null;
  if ("blocked" in status) return el("p", "notice", `The reviewer gave no verdict. ${status.blocked ?? ""}`);
  return el(
    "p",
    "notice bad",
    `The call failed, so its defects are undecided. ${status.failed.kind}: ${status.failed.message}`,
  );
}

/**
 * @param {AttemptGrade} attempt
 * @param {CaseKey} key
 */
export function attemptView({ expected, status, review, panel }, key) {
  const said = typeof status === "string" && status !== "missing" ? words(status) : "no verdict";
  const verdicts = el(
    "p",
    "",
    "Expected ",
    el("b", "", words(expected)),
    "; the reviewer gave ",
    el("b", "", said),
    ".",
  );
  return [verdicts, statusNote(status), reviewView(review, key), panel && panelView(panel, key)];
}
