//! What `--redact` takes out of a report, so that it can be shared without giving the corpus away.

use super::{CaseRuling, RunReport};
use crate::score::compare::Comparison;

/// What every redacted report and comparison says of itself.
pub const REDACTED: &str = "Redacted: keys, packets, replies and the names of defects are left out.";
const LEFT_OUT: &str = "(redacted)";

/// How much a report may show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Disclosure {
    Full,
    /// Counts, verdicts and the names of cases; no key, packet or reply.
    Redacted,
}

impl Disclosure {
    pub fn of(redact: bool) -> Disclosure {
        if redact { Disclosure::Redacted } else { Disclosure::Full }
    }

    pub fn apply_to_comparison(self, mut comparison: Comparison) -> Comparison {
        if self == Disclosure::Redacted {
            comparison.redacted = true;
            comparison.found_by_one.clear();
            comparison.moved.iter_mut().for_each(|moved| moved.findings.clear());
            comparison.dimensions.iter_mut().chain(&mut comparison.differences).for_each(|row| row.details.clear());
        }
        comparison
    }

    pub fn apply(self, mut report: RunReport) -> RunReport {
        if self == Disclosure::Redacted {
            report.redacted = true;
            // The message of a failure can quote a reply, and a reply can state a defect.
            let examples = report.arms.values_mut().flat_map(|arm| arm.failures.values_mut());
            let messages = examples.map(|failures| &mut failures.example);
            let stop = report.stop.as_mut().map(|stop| &mut stop.message);
            for message in messages.chain(stop).chain(report.judge.as_mut().and_then(|judge| judge.trouble.as_mut())) {
                LEFT_OUT.clone_into(message);
            }
            if let Some(assessor) = &mut report.assessor {
                assessor.new_defects.clear();
                assessor.trouble.iter_mut().for_each(|why| LEFT_OUT.clone_into(why));
            }
            // Its lines can hold a private address.
            report.suggested_judge = None;
            report.unaudited_paths.iter_mut().for_each(|path| LEFT_OUT.clone_into(path));
            (report.changed_by_regrade, report.changed_by_rulings) = (Vec::new(), Vec::new());
            report
                .splitter
                .iter_mut()
                .flat_map(|splitter| &mut splitter.trouble)
                .for_each(|why| LEFT_OUT.clone_into(why));
            report.left_out.values_mut().flatten().for_each(|passed| LEFT_OUT.clone_into(&mut passed.passage.text));
            // That people ruled, and how often, stays: a reader must know.
            for CaseRuling { ruling, .. } in &mut report.rulings {
                LEFT_OUT.clone_into(&mut ruling.text);
                (ruling.file, ruling.considered, ruling.note) = (None, None, String::new());
                (ruling.defects, ruling.snapshots) = (Vec::new(), Vec::new());
            }
        }
        report
    }
}
