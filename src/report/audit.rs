//! What a report says of an audit by sample, as sentences.

use super::figures::count;
use crate::score::audit::summary::{AuditSummary, GraderErrors};
use crate::support::names::name_of;

/// What was audited, and how often each grader was wrong.
pub fn sentences(audit: &AuditSummary) -> Vec<String> {
    let draws =
        (audit.draws > 1).then(|| format!(" Its limits are stricter, since it was drawn {} times.", audit.draws));
    let what = format!(
        "Recall, precision and false positives are corrected by an audit: {} on a random sample. \
         Gates and comparisons use it.{}",
        count(audit.ruled, "ruling"),
        draws.unwrap_or_default()
    );
    let graders = audit.graders.iter().map(|(grader, GraderErrors { checked, wrong, rate, ci })| {
        let [rate, low, high] = [*rate, ci.0, ci.1].map(|share| (share * 100.0).round());
        format!(
            "The {} was wrong on {wrong} of {} that it had decided, which puts its error rate at {rate}% \
             (95% interval {low}–{high}%).",
            name_of(grader),
            count(*checked, "sampled finding")
        )
    });
    std::iter::once(what).chain(warnings(audit)).chain(graders).collect()
}

/// What keeps its intervals wide.
fn warnings(audit: &AuditSummary) -> Vec<String> {
    let blank = (audit.blank > 0)
        .then(|| format!("The audit has {} still blank, counted at the worst.", count(audit.blank, "row")));
    let outside = (audit.attempts_outside > 0).then(|| {
        format!(
            "The audit does not cover {}, made or given a new defect since its draw. \
             They count at their worst until `adjudicate --sample` is run again.",
            count(audit.attempts_outside, "attempt")
        )
    });
    blank.into_iter().chain(outside).collect()
}
