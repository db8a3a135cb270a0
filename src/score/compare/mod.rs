//! Compares two arms, of one run or of two, and refuses to where the evidence cannot.

mod decide;
pub mod dimensions;
pub mod evidence;
mod moves;
mod outcome;
pub mod ranking;
#[cfg(test)]
pub(super) mod simulation;

use crate::experiment::Mode;
use crate::experiment::metric::Metric;
use crate::score::advice::{self, NextStep};
use crate::score::analysis::Analysis;
use crate::score::audit::AuditedMetric;
use crate::score::contrast::Contrast;
use decide::Arms;
pub use decide::{PRIMARY_SHARE, level_for};
use dimensions::DimensionValue;
use evidence::ArmEvidence;
pub use outcome::*;

/// One arm on the shared cases.
pub struct ComparedArm {
    pub side: Side,
    pub dimensions: Vec<(Dimension, DimensionValue)>,
    pub evidence: ArmEvidence,
    /// That of its run.
    pub primary: Metric,
}

#[derive(Default)]
pub struct Options {
    /// Differences that are intended, beside the agents' own files.
    pub treatments: Vec<Dimension>,
    pub regrade: bool,
}

impl Comparison {
    /// Says whether the arms are comparable, and nothing yet of their metrics.
    pub fn undecided(first: &ComparedArm, second: &ComparedArm, cases: CaseSets, options: &Options) -> Comparison {
        let values = first.dimensions.iter().cloned().zip(second.dimensions.iter().cloned());
        let dimensions: Vec<DimensionRow> = values
            .map(|((dimension, first), (_, second))| dimensions::row(dimension, first, second, options))
            .collect();
        let differences: Vec<_> =
            dimensions.iter().filter(|row| row.standing == DimensionStanding::Differs).cloned().collect();
        Comparison {
            format: COMPARISON_FORMAT,
            comparable: differences.is_empty(),
            first: first.side.clone(),
            second: second.side.clone(),
            dimensions,
            differences,
            cases,
            primary: second.primary,
            metrics: Changes::new(),
            modes: Default::default(),
            moved: Vec::new(),
            found_by_one: Vec::new(),
            advice: None,
            margin: None,
            notes: Vec::new(),
            regrade: None,
            redacted: false,
        }
    }

    /// `interleaved` says that their calls alternated in one run.
    pub fn decide(&mut self, first: &ArmEvidence, second: &ArmEvidence, interleaved: bool) {
        let analysis = Analysis::of_comparison(second.analysis, (!interleaved).then_some(first.analysis));
        let has_data = |mode: &Mode| second.arm.cases.values().any(|case| case.efforts(*mode).next().is_some());
        let modes = decide::measured().filter(|(_, metric)| *metric == self.primary).map(|(mode, _)| mode);
        let primary = (modes.into_iter().find(has_data).unwrap_or(Mode::Single), self.primary);
        let arms = Arms { first: first.results(), second: second.results(), interleaved, primary, analysis };
        for (mode, metric, change) in arms.changes() {
            let is_top = mode == Mode::Single || metric.own_mode().is_some();
            if is_top { &mut self.metrics } else { self.modes.entry(mode).or_default() }.insert(metric, change);
        }
        self.moved = moves::moved_cases(&arms, first, second);
        self.found_by_one = moves::found_by_one(first, second);
        self.notes = notes(analysis, first, second);
        self.advice = self.advise(&arms, first, second);
    }

    fn advise(&self, arms: &Arms<'_>, first: &ArmEvidence, second: &ArmEvidence) -> Option<Advice> {
        let (low, high) = self.primary_change().filter(|change| change.verdict == Direction::Inconclusive)?.ci?;
        let contrast = arms.on_all_cases(arms.primary.0, arms.primary.1)?;
        let level = level_for(arms.analysis, PRIMARY_SHARE);
        let (bounds, limits) = (contrast.without_chance(level), contrast.limits(level)?);
        let mut size = if arms.interleaved { second.size } else { first.size.and(second.size) };
        size.repeats = size.repeats.filter(|_| first.size.repeats.is_some());
        size.open_findings = if self.primary.is_share() { first.open_findings() + second.open_findings() } else { 0 };
        let (metrics, unruled) =
            (Vec::from_iter(AuditedMetric::of(self.primary)), [first, second].map(|it| it.size.unruled));
        let is_enough = |rows| {
            let (scopes, samples) = (
                [&arms.first, &arms.second].map(|arm| arms.whole(arm, arms.primary.0)),
                unruled.map(|it| it.plan(rows, &metrics)),
            );
            let foreseen = metrics.first().and_then(|metric| Contrast::foreseen(scopes.each_ref(), *metric, samples));
            foreseen.is_some_and(|contrast| contrast.is_clear(level))
        };
        let is_mostly_unknown = advice::is_mostly_unknown(bounds, limits);
        let step = size.next_step(
            is_mostly_unknown,
            || size.audit_step(&metrics, is_enough),
            |growth| {
                let extended = arms.analysis.extended(growth);
                let extended = if arms.interleaved { extended } else { extended.extended(1.0) };
                let level = advice::with_room_for_chance(level_for(extended, PRIMARY_SHARE));
                contrast.interval(level, growth).is_some_and(|interval| decide::least_change(interval) != 0.0)
            },
        );
        let concerns = |evidence: &ArmEvidence| match step {
            NextStep::Resume { .. } => evidence.size.unanswered > 0,
            NextStep::Audit { sample, .. } => sample.is_some() || evidence.open_findings() > 0,
            NextStep::Extend { repeats, .. } => evidence.size.repeats.is_some_and(|made| u64::from(made) < repeats),
            NextStep::MoreCases { .. } | NextStep::Nothing => true,
        };
        let sides = [(&self.first, first), (&self.second, second)].into_iter().filter(|(_, it)| concerns(it));
        let mut commands: Vec<_> = sides.filter_map(|(side, _)| step.command(&side.run)).collect();
        commands.dedup();
        Some(Advice { step, commands, difference_below: low.zip(high).map(|(low, high)| high.max(-low)) })
    }

    /// The metrics that a grader or a key can move.
    pub fn graded_changes(&self) -> Changes {
        let graded = self.metrics.iter().filter(|(metric, _)| metric.is_share() && metric.gets_a_verdict());
        graded.map(|(metric, change)| (*metric, change.clone())).collect()
    }
}

fn notes(analysis: Analysis, first: &ArmEvidence, second: &ArmEvidence) -> Vec<String> {
    let cases = || first.arm.cases.iter().chain(&second.arm.cases);
    let contents = first.arm.cases.iter().filter_map(|(name, case)| Some((name, case.content?)));
    let copies = crate::score::copies::groups(contents).iter().map(Vec::len).sum::<usize>();
    let notes = [
        match [first, second].map(|side| side.audit.is_some()) {
            [false, false] => None,
            [true, true] => Some("Recall, precision and false positives are corrected by an audit, and their verdicts allow for its sampling.".to_owned()),
            [is_first, _] => Some(format!(
                "Only the {} run has an audit. It corrects that side, and the other's grades are taken as they are.",
                if is_first { "first" } else { "second" }
            )),
        },
        (analysis.look.planned > 1).then(|| "Verdicts allow for a look after each round, by `stop: early`.".to_owned()),
        (analysis.look.extensions > 0).then(|| "Verdicts are stricter, since a run was extended.".to_owned()),
        cases()
            .any(|(_, case)| case.is_reused)
            .then(|| "Attempts were reused from an earlier run, so latency gets no verdict.".to_owned()),
        (copies > 0).then(|| format!("{copies} cases are copies, and those of the same content count as one.")),
    ];
    notes.into_iter().flatten().collect()
}
