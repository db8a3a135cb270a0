//! The `csv` format: a row for each attempt, sequential replay and loop. What is unknown is an empty cell.

use super::redact::Disclosure;
use crate::files::table;
use crate::grade::attempt::{AttemptGrade, Status};
use crate::grade::findings::{Detection, FindingGrade};
use crate::grade::mark::Mark;
use crate::grade::unit::Work;
use crate::grade::{Graded, Outcome};
use crate::review::replay::sequential::ReplayEnding;
use crate::support::names::name_of;
use crate::support::printable::shortened;

/// The longest text that a spreadsheet's cell holds, with room to spare.
const LONGEST_CELL: usize = 30_000;

const SHARED: [&str; 12] = [
    "arm",
    "case",
    "kind",
    "repeat",
    "result",
    "failure",
    "seconds",
    "calls",
    "cost_usd",
    "unpriced_calls",
    "input_tokens",
    "output_tokens",
];

/// What gives away a key or a reply.
const PRIVATE: [&str; 11] = [
    "snapshot",
    "expected_verdict",
    "verdict",
    "defects",
    "defects_found",
    "defects_missed",
    "defects_undecided",
    "false_findings",
    "open_findings",
    "failure_message",
    "findings",
];

pub fn header(disclosure: Disclosure) -> String {
    table::line(SHARED.iter().chain(PRIVATE.iter().filter(|_| disclosure == Disclosure::Full)))
}

pub fn row(graded: &Graded, disclosure: Disclosure) -> String {
    let (unit, mark, cost) = (&graded.unit, Mark::of(&graded.outcome), graded.cost);
    let failure = match &graded.outcome {
        Outcome::Attempt(AttemptGrade { status: Status::Failed(failure), .. }) => Some(failure),
        Outcome::Attempt(_) => None,
        Outcome::Sequence(sequence) => {
            if let ReplayEnding::Failed(failure) = &sequence.ending {
                Some(failure)
            } else {
                None
            }
        }
        Outcome::Loop(grade) => grade.course.failure.as_ref(),
    };
    let priced = cost.filter(|cost| cost.unpriced_calls == 0 && mark != Mark::Missing);
    let metered = cost.filter(|cost| cost.input_tokens > 0 || cost.output_tokens > 0);
    let shared: [String; SHARED.len()] = [
        unit.arm.clone(),
        unit.case.clone(),
        if matches!(unit.work, Work::Attempt(_)) { "attempt".to_owned() } else { name_of(&unit.work) },
        unit.repeat.to_string(),
        name_of(&if disclosure == Disclosure::Full { mark } else { mark.redacted() }),
        cell(failure.map(|failure| name_of(&failure.kind))),
        cell(graded.seconds),
        cell(cost.map(|cost| cost.calls)),
        cell(priced.map(|cost| cost.usd)),
        cell(cost.map(|cost| cost.unpriced_calls)),
        cell(metered.map(|cost| cost.input_tokens)),
        cell(metered.map(|cost| cost.output_tokens)),
    ];
    if disclosure == Disclosure::Redacted {
        return table::line(shared);
    }
    let attempt = if let Outcome::Attempt(attempt) = &graded.outcome { Some(attempt) } else { None };
    let defects = |wanted| attempt.map(|attempt| attempt.review.defects.values().filter(|is| **is == wanted).count());
    let blocking = |is_counted: fn(&FindingGrade) -> bool| {
        let findings = &attempt.filter(|attempt| !attempt.is_unknown())?.review.findings;
        Some(findings.iter().filter(|graded| graded.finding.blocking && is_counted(graded)).count())
    };
    let texts: Vec<&str> =
        graded.outcome.findings().into_iter().map(|(_, graded)| graded.finding.text.as_str()).collect();
    let private: [String; PRIVATE.len()] = [
        cell(attempt.map(|attempt| &attempt.review.snapshot)),
        cell(attempt.map(|attempt| name_of(&attempt.expected))),
        cell(attempt.and_then(|attempt| attempt.status.verdict()).map(|verdict| name_of(&verdict))),
        cell(attempt.map(|attempt| attempt.review.defects.len())),
        cell(defects(Detection::Found)),
        cell(defects(Detection::Missed)),
        cell(defects(Detection::Undecided)),
        cell(blocking(|graded| graded.is_false)),
        cell(blocking(FindingGrade::is_open)),
        cell(failure.map(|failure| agents_text(&failure.message))),
        agents_text(&texts.join("\n")),
    ];
    table::line(shared.iter().chain(&private))
}

fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// The rows go to stdout, which may be a terminal.
fn agents_text(text: &str) -> String {
    shortened(&crate::support::printable::printable(text), LONGEST_CELL)
}
