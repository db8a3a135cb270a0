// A sequential replay or a repair loop, step by step.

import { diffBlock } from "./code.js";
import { badge, el, folded, words } from "./dom.js";
import { findingCard, mentioned, reviewView, validationNote } from "./grades.js";
import { textBlock } from "./packet.js";

/** @import { Child } from "./dom.js" */
/** @import { CaseKey, LoopGrade, SequenceGrade, StepGrade, Tone, Verification } from "./types.js" */

/** @type {Record<string, string>} */
const ENDINGS = {
  finished: "Every snapshot was shown.",
  stopped: "The replay was stopped, since nothing was left to learn.",
  blocked: "The reviewer or the validator would give no verdict.",
  owed: "A call is still to be made.",
};

/**
 * @param {Tone} tone
 * @param {Child} title
 * @param {Child[]} children
 */
function moment(tone, title, ...children) {
  return el("li", `moment ${tone}`, el("h3", "tags", title), ...children);
}

/**
 * @param {StepGrade} step
 * @param {number} at
 * @param {CaseKey} key
 */
function stepView(step, at, key) {
  const present = Object.keys(step.review.defects);
  // A follow-up is not asked to raise a defect again.
  const defectIds = [...new Set([...(at === 0 ? present : []), ...mentioned(step.review)])];
  const isMiss = at === 0 && Object.values(step.review.defects).includes("missed");
  const closures = step.open.map((id) => {
    const answers = step.closures.filter((closure) => closure.id === id);
    const said = answers.map((closure) => [el("b", "", closure.status), closure.reason && `: ${closure.reason} `]);
    return el("p", "prose", el("code", "", id), " ", answers.length === 0 ? "was not mentioned" : said.flat());
  });
  return moment(
    step.faults.length > 0 || isMiss ? "bad" : "plain",
    [
      `Step ${at + 1}: snapshot ${step.review.snapshot}`,
      ...step.faults.map(([fault, about]) => badge(`${words(fault)}: ${about}`, "bad")),
    ],
    el(
      "p",
      "note",
      present.length > 0 ? `It has ${present.join(", ")}.` : "It has no defect.",
      step.requests_repair && " A repair was requested.",
    ),
    closures,
    reviewView({ review: step.review, key, defectIds, validations: new Map(step.validations) }),
  );
}

/**
 * @param {SequenceGrade} sequence
 * @param {CaseKey} key
 */
export function sequenceView({ steps, ending, rejected_true_finding: isRejected }, key) {
  const how =
    typeof ending === "string" ? ENDINGS[ending] : `A call failed. ${ending.failed.kind}: ${ending.failed.message}`;
  const end = moment("plain", "End", el("p", "", how, isRejected && " The validator rejected a true finding."));
  return el(
    "ol",
    "timeline",
    steps.map((step, at) => stepView(step, at, key)),
    end,
  );
}

/**
 * What an agent of the loop said, which may be wrong, and so has no colour.
 * @param {string} claim
 */
function claimBadge(claim) {
  return badge(words(claim), "plain");
}

/**
 * @param {Verification} verification
 * @param {number} at
 * @param {string | null} fault
 */
function verificationView({ conclusion, findings, checks, criteria, gaps, failure, evidence }, at, fault) {
  const cards = findings.map((tracked) =>
    findingCard(
      tracked.finding,
      [claimBadge(tracked.standing), tracked.is_regression && badge("caused by a repair", "plain")],
      el("p", "evidence", el("b", "", `From ${tracked.source}. `), tracked.reason),
      validationNote(tracked.validation),
    ),
  );
  const ran = checks.map(({ command, ending, output }) => {
    const result = "error" in ending ? badge(ending.error, "unsure") : badge(`exit ${ending.exited}`, "plain");
    return folded([result, " ", el("code", "", command.join(" "))], () => textBlock(output));
  });
  return moment(
    fault ? "bad" : "plain",
    [`Verification ${at + 1}`, fault ? badge(`said ${words(conclusion)}, ${fault}`, "bad") : claimBadge(conclusion)],
    failure && el("p", "notice bad", `${failure.kind}: ${failure.message}`),
    gaps.map((gap) => el("p", "note prose", `Not shown: ${gap}`)),
    cards.length > 0 && el("div", "card", cards),
    ran,
    criteria.map((one) =>
      el(
        "p",
        "prose",
        claimBadge(one.status),
        ` ${one.id}: ${one.text} `,
        one.evidence.map(({ text }) => el("span", "note", `${text} `)),
      ),
    ),
    evidence && folded("Evidence", () => textBlock(evidence)),
  );
}

/** @param {LoopGrade} loop */
function oracleView({ oracle, needless_repairs: needless }) {
  const waste = needless > 0 && el("p", "", `Repairs of code that the oracle already passed: ${needless}.`);
  if (oracle === null) return moment("unsure", "The oracle has not run");
  if (oracle === "holds") return moment("good", ["Oracle", badge("the code holds", "good")], waste);
  if ("error" in oracle)
    return moment("unsure", ["Oracle", badge("proved nothing", "unsure")], el("p", "prose", oracle.error));
  const left = oracle.fails.length > 0 && el("p", "", `Still there: ${oracle.fails.join(", ")}.`);
  return moment("plain", ["Oracle", badge("the code fails", "strong")], left, waste);
}

/**
 * The step that the oracle shows to be wrong. It judges only the code that the loop left.
 * @param {LoopGrade} loop
 * @returns {{ verification?: number, repair?: number, fault: string } | null}
 */
function wrongStep({ result, course: { rounds, stop } }) {
  const last = rounds.length - 1;
  if (result === "passed") {
    const blocks = ["progress", "no_progress"].includes(rounds[last]?.verification.conclusion) && !rounds[last].repair;
    return blocks ? { verification: last, fault: "but the code holds" } : null;
  }
  if (result !== "failed") return null;
  if (stop === "clear") return { verification: last, fault: "but the code still fails" };
  return { repair: rounds.findLastIndex((round) => round.repair), fault: "it left the code failing" };
}

/** @param {LoopGrade} loop */
export function loopView(loop) {
  const { rounds, stop, reason } = loop.course;
  const wrong = wrongStep(loop);
  const moments = rounds.flatMap(({ verification, repair }, at) => [
    verificationView(verification, at, wrong?.verification === at ? wrong.fault : null),
    repair &&
      moment(
        wrong?.repair === at ? "bad" : "plain",
        [`Repair ${at + 1}`, wrong?.repair === at && badge(wrong.fault, "bad")],
        el("p", "prose", repair.summary),
        repair.diff ? diffBlock(repair.diff) : el("p", "note", "It changed no file."),
      ),
  ]);
  return el(
    "ol",
    "timeline",
    moments,
    moment("plain", stop ? `Stopped: ${words(stop)}` : "Not finished", el("p", "prose", reason)),
    oracleView(loop),
  );
}
