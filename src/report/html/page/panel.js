// What a panel did: who raised each finding, and what the validator said of it.

import { badge, el, folded, paged, table, words } from "./dom.js";
import { findingCard, mentioned, reviewView, statusBadge, validationNote } from "./grades.js";

/** @import { CaseKey, PanelGrade } from "./types.js" */

/**
 * @param {PanelGrade} panel
 * @param {CaseKey} key
 */
export function panelView({ aggregate, rejected }, key) {
  const explorers = table(
    "stacks",
    ["Explorer", "Agent", "Isolation", "Said", "Confirmed findings that only it raised"],
    aggregate.explorers,
    (explorer) => [
      explorer.name,
      explorer.agent,
      words(explorer.isolation),
      explorer.failure
        ? badge(`${explorer.failure.kind}: ${explorer.failure.message}`, "bad")
        : words(explorer.verdict ?? ""),
      explorer.unique.join(", ") || "none",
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
      reviewView({ review: rejected, key, defectIds: mentioned(rejected) }),
    ],
  );
}
