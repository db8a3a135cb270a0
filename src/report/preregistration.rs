//! What has changed since a run was fixed: its gates, its grader and its keys.

use crate::grade::matcher;
use crate::grade::standard::Standard;
use crate::run::facts::RunFacts;
use crate::run::manifest::Manifest;
use crate::score::gates::{self, GateResult};
use crate::score::tally::Tally;
use crate::support::digest::Digest;

/// The gates that a preregistered run's experiment file has now and had not then.
/// One that does not fit the run is about some later one.
pub fn post_hoc_gates(facts: &RunFacts, tally: &Tally) -> Vec<GateResult> {
    let experiment = &facts.manifest.experiment;
    let added =
        facts.gates_now.iter().filter(|gate| !experiment.gates.contains(gate) && gate.check(experiment).is_empty());
    added.map(|gate| gates::evaluate(gate, experiment, tally)).collect()
}

/// `grader` is the identity of the one in force.
pub fn grading_changes(facts: &RunFacts, standard: &Standard, grader: Digest) -> Vec<String> {
    let (first, frozen) = (facts.grade_sets.first(), &facts.frozen_standard);
    let original =
        first.filter(|head| head.profile == facts.manifest.grader).map_or(frozen.grader.identity(), |head| head.grader);
    let key = Standard::key_digest;
    let cases = frozen.answers.keys().map(String::as_str);
    let rekeyed: Vec<&str> = cases.filter(|case| key(frozen, case) != key(standard, case)).collect();
    let changes = [
        (original != grader).then(|| {
            let (now, then) = (grader.short(), original.short());
            format!("These gates were judged with another grader ({now}) than the run began with ({then}).")
        }),
        (!rekeyed.is_empty())
            .then(|| format!("These gates were judged with keys that changed after the run: {}.", rekeyed.join(", "))),
    ];
    changes.into_iter().flatten().collect()
}

/// `grader` is the identity of the one that made the grades, which may be an earlier version's.
pub fn matcher_note(manifest: &Manifest, standard: &Standard, grader: Digest) -> Option<String> {
    let (locked, ours) = (manifest.preregistration.as_ref()?.matcher, matcher::version());
    (grader == standard.grader.identity() && locked < ours)
        .then(|| format!("blindrun's matcher (version {ours}) is newer than that of the lock (version {locked})."))
}
