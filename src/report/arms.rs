//! The arms side by side, as every format for people shows them.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::terminal::Tone;
use super::{RunReport, figures};
use crate::experiment::Mode;
use crate::experiment::metric::Metric;
use crate::grade::Cost;
use crate::grade::panel::PanelEffects;
use crate::score::sample::Measure;
use crate::score::summary::{ArmSummary, Metrics};
use crate::support::names::name_of;

#[derive(Clone, Debug, Serialize)]
pub struct Section {
    pub title: &'static str,
    pub rows: Vec<ArmsRow>,
    /// It is about pairs, sequences or loops, and its first row is their pass rate.
    pub is_of_replays: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct ArmsRow {
    pub label: String,
    pub meaning: &'static str,
    /// Whether the shortest formats give its intervals too.
    pub is_headline: bool,
    /// One for each arm.
    pub figures: Vec<Figure>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Figure {
    pub value: String,
    pub tone: Tone,
    /// The counts behind it.
    pub basis: Option<String>,
    pub interval: Option<String>,
    /// For a share, what to draw.
    pub share: Option<Measure>,
    /// What to draw on an axis of the metric's own.
    pub measure: Option<Measure>,
    /// Only where it adds something to the bounds.
    pub estimate: Option<EstimateFigure>,
}

#[derive(Clone, Debug, Serialize)]
pub struct EstimateFigure {
    pub value: String,
    /// Only an audit gives one. Without it, the value is a guess that nobody has checked.
    pub interval: Option<String>,
}

impl Figure {
    pub fn of(metric: Metric, measure: Option<Measure>) -> Figure {
        let Some(measure) = measure else { return Figure::words(figures::NO_DATA, Tone::Faint) };
        let estimate = measure.estimate.filter(|estimate| estimate.ci.is_some() || measure.high != Some(measure.low));
        Figure {
            value: figures::bounds(metric, measure.low, measure.high),
            tone: Tone::Plain,
            basis: Some(figures::basis(metric, &measure)),
            interval: figures::interval(metric, &measure),
            share: metric.is_share().then_some(measure),
            measure: Some(measure),
            estimate: estimate.map(|estimate| EstimateFigure {
                value: if estimate.ci.is_some() { figures::percent } else { figures::rough_percent }(estimate.value),
                interval: estimate.ci.map(|(low, high)| figures::bounds(metric, low, Some(high))),
            }),
        }
    }

    fn words(value: impl Into<String>, tone: Tone) -> Figure {
        Figure { value: value.into(), tone, ..Figure::default() }
    }

    /// For a column of a terminal, which [`Figure::legend`] explains.
    pub fn in_brief(&self) -> String {
        match &self.estimate {
            None => self.value.clone(),
            Some(EstimateFigure { value, interval: None }) => format!("{} ~{value}", self.value),
            Some(EstimateFigure { value, interval: Some(interval) }) => format!("{value} [{interval}]"),
        }
    }

    pub fn legend<'a>(figures: impl IntoIterator<Item = &'a Figure>) -> Option<String> {
        let estimates = figures.into_iter().filter_map(|figure| figure.estimate.as_ref());
        let notes = estimates.map(|estimate| match estimate.interval {
            None => "A range spans what is still unknown, and ~ marks the best guess, which is unchecked.",
            Some(_) => "A value before brackets is audited, and they hold its 95% interval.",
        });
        Some(Vec::from_iter(notes.collect::<BTreeSet<_>>()).join(" ")).filter(|legend| !legend.is_empty())
    }

    pub fn in_a_sentence(&self) -> String {
        match &self.estimate {
            None => self.value.clone(),
            Some(EstimateFigure { value, interval: None }) => format!("{}; unchecked guess {value}", self.value),
            Some(EstimateFigure { value, interval: Some(_) }) => format!("{value} by audit"),
        }
    }

    /// The value with its counts, and its estimate.
    pub fn text(&self) -> String {
        let basis = self.basis.as_ref().map(|basis| format!(" ({basis})")).unwrap_or_default();
        let estimate = self.estimate.as_ref().map(|EstimateFigure { value, interval }| match interval {
            None => format!(", likely {value} (unchecked)"),
            Some(interval) => format!(", audited {value} ({interval})"),
        });
        format!("{}{basis}{}", self.value, estimate.unwrap_or_default())
    }
}

pub fn sections(report: &RunReport) -> Vec<Section> {
    let mut table = Table { arms: report.arms.values().collect(), sections: Vec::new() };
    let has = |mode| report.modes.contains(&mode);
    if has(Mode::Single) || has(Mode::Paired) {
        table.attempts();
    }
    if has(Mode::Paired) {
        table.pairs();
    }
    if has(Mode::Sequential) {
        table.sequences();
    }
    if has(Mode::Loop) {
        table.loops();
    }
    if report.arms.values().any(|arm| arm.panel.is_some()) {
        table.panels();
    }
    table.calls();
    table.sections
}

pub fn meaning(metric: Metric) -> &'static str {
    match metric {
        Metric::Recall => "Share of defects found, averaged over attempts on defective snapshots",
        Metric::CombinedRecall => "Recall with undecided matches credited",
        Metric::Precision => "Share of blocking findings that state a real defect",
        Metric::FalsePositiveRate => "Share of attempts with a false blocking finding",
        Metric::FalseAlarmRate => "Clean snapshots that were not passed",
        Metric::FalseCleanRate => "Defective snapshots that were passed",
        Metric::MissedBlockRate => "Incomplete packets that got a verdict all the same",
        Metric::VerdictStability => "Repeats that give a snapshot's commonest verdict",
        Metric::FindingStability => "Repeats that find the same defects; always missing is stable too",
        Metric::PassAllRepeats => "Defective snapshots on which every repeat found every defect",
        Metric::FailureRate => "Share of attempts in which a call failed, even if a retry then answered",
        Metric::PairPassRate => "The defect was found, its fix drew no false finding, and the two were told apart",
        Metric::SequencePassRate => "The defect was found, and its status was right at every step",
        Metric::LoopPassRate => "The oracle passes the code that the loop left",
        Metric::LatencyP50 => "Median working time",
        Metric::LatencyP95 => "95th percentile of working time",
        Metric::CostPerAttempt => "Mean cost, failed tries included",
    }
}

struct Table<'a> {
    arms: Vec<&'a ArmSummary>,
    sections: Vec<Section>,
}

impl Table<'_> {
    fn attempts(&mut self) {
        self.section("Metrics");
        for metric in Metric::of(Mode::Single).iter().filter(|metric| metric.own_mode().is_none()) {
            let has_undecided = self.arms.iter().any(|arm| arm.defects.undecided > 0);
            let has_failures = self.arms.iter().any(|arm| !arm.failures.is_empty() || !arm.retried_failures.is_empty());
            if (*metric != Metric::CombinedRecall || has_undecided) && (*metric != Metric::FailureRate || has_failures)
            {
                self.metric(*metric, |arm| Some(&arm.metrics));
            }
        }
        self.breakdown("Recall by severity", |arm| &arm.breakdown.recall_by_severity);
        self.breakdown("Recall by tag", |arm| &arm.breakdown.recall_by_tag);
        self.section("Attempts");
        self.out_of("answered", Tone::Plain, |arm| (arm.attempts.answered, arm.attempts.planned));
        self.if_any("blocked", Tone::Unsure, |arm| arm.attempts.blocked);
        self.if_any("failed", Tone::Bad, |arm| arm.attempts.failed);
        self.if_any("missing", Tone::Bad, |arm| arm.attempts.missing);
        self.out_of("defects found", Tone::Plain, |arm| (arm.defects.found, arm.defects.expected));
        self.out_of("defects missed", Tone::Bad, |arm| (arm.defects.missed, arm.defects.expected));
        self.if_any("defects undecided", Tone::Unsure, |arm| arm.defects.undecided);
        self.if_any("findings to rule on", Tone::Unsure, |arm| arm.open_findings);
        self.words("findings per review", |arm| {
            arm.findings_per_review.map_or(figures::NO_DATA.to_owned(), |mean| figures::decimal(mean, 1))
        });
        self.count("said clean", Tone::Plain, |arm| arm.verdicts.clean);
        self.count("said changes required", Tone::Plain, |arm| arm.verdicts.changes_required);
    }

    /// One group alone would only repeat the whole.
    fn breakdown(&mut self, title: &'static str, groups: fn(&ArmSummary) -> &BTreeMap<String, Measure>) {
        let names: BTreeSet<String> = self.arms.iter().flat_map(|arm| groups(arm).keys().cloned()).collect();
        if names.len() > 1 {
            self.section(title);
            for name in names {
                self.row(&name, |arm| Figure::of(Metric::Recall, groups(arm).get(&name).copied()));
            }
        }
    }

    fn pairs(&mut self) {
        let all = |arm: &ArmSummary| arm.pairs.passed + arm.pairs.failed + arm.pairs.undecided;
        self.section_of_replays("Pairs");
        self.metric(Metric::PairPassRate, |arm| Some(&arm.metrics));
        self.out_of("defect detected", Tone::Plain, |arm| (arm.pairs.detected, all(arm)));
        self.out_of("defect missed", Tone::Bad, |arm| (arm.pairs.missed, all(arm)));
        self.out_of("false repair demanded", Tone::Bad, |arm| (arm.pairs.false_repairs, all(arm)));
        self.if_any("undecided", Tone::Unsure, |arm| arm.pairs.undecided);
    }

    fn sequences(&mut self) {
        self.section_of_replays("Sequences");
        self.metric(Metric::SequencePassRate, |arm| Some(&arm.modes.get(&Mode::Sequential)?.metrics));
        self.out_of("missed at step 1", Tone::Bad, |arm| (arm.sequences.missed, arm.sequences.total()));
        self.out_of("failed later", Tone::Bad, |arm| (arm.sequences.failed, arm.sequences.total()));
        self.if_any("undecided", Tone::Unsure, |arm| arm.sequences.undecided);
        self.if_any("true findings rejected", Tone::Unsure, |arm| arm.sequences.rejected_true_findings);
        self.if_any("premature closures", Tone::Bad, |arm| arm.sequences.premature_closures);
        self.if_any("lost IDs", Tone::Bad, |arm| arm.sequences.lost_ids);
        self.if_any("duplicate IDs", Tone::Bad, |arm| arm.sequences.duplicate_ids);
        self.if_any("repeated false findings", Tone::Bad, |arm| arm.sequences.repeated_false_findings);
        self.if_any("needless repairs", Tone::Bad, |arm| arm.sequences.needless_repairs);
        self.if_any("new defects missed", Tone::Bad, |arm| arm.sequences.missed_new_defects);
        self.count("repairs requested", Tone::Plain, |arm| arm.sequences.repairs_requested);
        self.count("follow-up rounds", Tone::Plain, |arm| arm.sequences.rounds);
        self.words("probes", |arm| arm.sequences.probes.map_or("not observed".to_owned(), |count| count.to_string()));
        self.effort(Mode::Sequential);
    }

    fn loops(&mut self) {
        self.section_of_replays("Loops");
        self.metric(Metric::LoopPassRate, |arm| Some(&arm.modes.get(&Mode::Loop)?.metrics));
        self.out_of("code still fails", Tone::Bad, |arm| (arm.loops.failed, arm.loops.total()));
        self.out_of("falsely cleared", Tone::Bad, |arm| (arm.loops.false_clears, arm.loops.total()));
        self.if_any("undecided", Tone::Unsure, |arm| arm.loops.undecided);
        self.count("repairs", Tone::Plain, |arm| arm.loops.repairs);
        self.if_any("needless repairs", Tone::Bad, |arm| arm.loops.needless_repairs);
        self.count("follow-up rounds", Tone::Plain, |arm| arm.loops.rounds);
        for stop in self.arms.iter().flat_map(|arm| arm.loops.stop_reasons.keys().copied()).collect::<BTreeSet<_>>() {
            let label = format!("stopped: {}", name_of(&stop));
            self.count(&label, Tone::Plain, |arm| arm.loops.stop_reasons.get(&stop).copied().unwrap_or(0));
        }
        self.effort(Mode::Loop);
    }

    fn panels(&mut self) {
        self.section("Panels");
        self.of_panel("findings merged", Tone::Plain, |panel| Some(panel.merges));
        self.of_panel("false findings removed", Tone::Plain, |panel| Some(panel.false_positives_removed));
        self.of_panel("unruled findings removed", Tone::Unsure, |panel| Some(panel.unruled_removed));
        self.of_panel("true findings lost", Tone::Bad, |panel| Some(panel.true_findings_lost));
        let panels = self.arms.iter().filter_map(|arm| arm.panel.as_ref());
        for name in panels.flat_map(|panel| panel.explorers.keys().cloned()).collect::<BTreeSet<_>>() {
            let own = |panel: &PanelEffects| panel.explorers.get(&name).copied();
            self.of_panel(&format!("defects only {name} found"), Tone::Plain, |panel| Some(own(panel)?.unique_defects));
            self.of_panel(&format!("confirmed findings only {name} made"), Tone::Plain, |panel| {
                Some(own(panel)?.unique_findings)
            });
        }
    }

    fn of_panel(&mut self, label: &str, tone: Tone, count: impl Fn(&PanelEffects) -> Option<u64>) {
        self.row(label, |arm| match arm.panel.as_ref().and_then(&count) {
            None => Figure::words("n/a", Tone::Faint),
            Some(count) => Figure::words(count.to_string(), if count > 0 { tone } else { Tone::Plain }),
        });
    }

    fn effort(&mut self, mode: Mode) {
        for metric in Metric::of(mode).iter().filter(|metric| !metric.is_share()) {
            self.metric(*metric, |arm| Some(&arm.modes.get(&mode)?.metrics));
        }
    }

    fn calls(&mut self) {
        self.section("All calls");
        self.count("calls", Tone::Plain, |arm| arm.cost.calls);
        for kind in self.arms.iter().flat_map(|arm| arm.failures.keys().copied()).collect::<BTreeSet<_>>() {
            let label = format!("failed: {}", name_of(&kind));
            self.count(&label, Tone::Bad, |arm| arm.failures.get(&kind).map_or(0, |failures| failures.count));
        }
        self.if_any("failed, then retried", Tone::Bad, |arm| arm.retried_failures.values().sum());
        self.words("cost", |arm| figures::cost(&arm.cost));
        let has_tokens = |cost: Cost| cost.input_tokens > 0 || cost.output_tokens > 0;
        if self.arms.iter().any(|arm| has_tokens(arm.cost)) {
            self.words("tokens in / out", |arm| figures::tokens(&arm.cost));
        }
        if self.arms.iter().any(|arm| arm.waited >= 0.1) {
            self.words("waited on limits", |arm| figures::seconds(arm.waited));
        }
    }

    fn section(&mut self, title: &'static str) {
        self.sections.push(Section { title, rows: Vec::new(), is_of_replays: false });
    }

    fn section_of_replays(&mut self, title: &'static str) {
        self.sections.push(Section { title, rows: Vec::new(), is_of_replays: true });
    }

    fn row(&mut self, label: &str, figure: impl Fn(&ArmSummary) -> Figure) -> Option<&mut ArmsRow> {
        let figures = self.arms.iter().map(|arm| figure(arm)).collect();
        let rows = &mut self.sections.last_mut()?.rows;
        rows.push(ArmsRow { label: label.to_owned(), meaning: "", is_headline: false, figures });
        rows.last_mut()
    }

    /// A metric that no arm has data for is left out, unless it is one that readers look for.
    fn metric(&mut self, metric: Metric, metrics: impl Fn(&ArmSummary) -> Option<&Metrics>) {
        let measure = |arm: &ArmSummary| *metrics(arm)?.get(&metric)?;
        let is_headline = metric.own_mode().is_some()
            || matches!(metric, Metric::Recall | Metric::Precision | Metric::FalsePositiveRate);
        if (is_headline || self.arms.iter().any(|arm| measure(arm).is_some()))
            && let Some(row) = self.row(&name_of(&metric), |arm| Figure::of(metric, measure(arm)))
        {
            (row.meaning, row.is_headline) = (meaning(metric), is_headline);
        }
    }

    fn words(&mut self, label: &str, words: impl Fn(&ArmSummary) -> String) {
        self.row(label, |arm| Figure::words(words(arm), Tone::Plain));
    }

    /// `tone` is for a count above zero.
    fn count(&mut self, label: &str, tone: Tone, count: impl Fn(&ArmSummary) -> u64) {
        self.row(label, |arm| Figure::words(count(arm).to_string(), if count(arm) > 0 { tone } else { Tone::Plain }));
    }

    fn if_any(&mut self, label: &str, tone: Tone, count: impl Fn(&ArmSummary) -> u64) {
        if self.arms.iter().any(|arm| count(arm) > 0) {
            self.count(label, tone, count);
        }
    }

    fn out_of(&mut self, label: &str, tone: Tone, counts: impl Fn(&ArmSummary) -> (u64, u64)) {
        self.row(label, |arm| match counts(arm) {
            (_, 0) => Figure::words(figures::NO_DATA, Tone::Faint),
            (some, all) => Figure::words(format!("{some}/{all}"), if some > 0 { tone } else { Tone::Plain }),
        });
    }
}
