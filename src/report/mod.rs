//! What a run showed, and a renderer for each format.

pub mod arms;
mod audit;
pub mod calls;
pub mod change;
pub mod comparison;
pub mod comparison_text;
pub mod csv;
pub mod design;
mod differences;
pub mod figures;
pub mod gate_lines;
pub mod graders;
mod headline;
mod history;
pub mod html;
pub mod junit;
mod looks;
pub mod markdown;
mod next;
pub mod outline;
mod preregistration;
pub mod redact;
pub mod results;
pub mod run_list;
pub mod run_summary;
mod standings;
pub mod terminal;
pub mod text;
pub mod trend;
pub mod verification;
pub mod viewer;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agent::builtin::Builtin;
use crate::agent::entry::AgentKind;
use crate::agent::spec::AgentSpec;
use crate::corpus::ruling::{Decision, Ruling};
use crate::experiment::metric::Metric;
use crate::experiment::plan::lock::Preregistration;
use crate::experiment::plan::schedule::NotApplicable;
use crate::experiment::{IsolationChoice, Mode};
use crate::grade::change::GradeChange;
use crate::grade::standard::Standard;
use crate::protocol::call::Failure;
use crate::protocol::recorded::PassedOver;
use crate::run::Run;
use crate::run::assessing::AssessorReport;
use crate::run::facts::RunFacts;
use crate::run::gradebook::Occasion;
use crate::run::judge_transcript::JudgeReport;
use crate::run::manifest::Manifest;
use crate::run::splitting::SplitterReport;
use crate::sandbox::AgentIsolation;
use crate::score::difficulty::Difficulty;
use crate::score::escalation::{self, EscalationResult};
use crate::score::gates::{self, GateResult, GateVerdict};
use crate::score::sample::Measure;
use crate::score::summary::{ArmSummary, CaseSummaries};
use crate::score::tally::Tally;
use crate::support::digest::Digest;
use crate::support::error::Problem;

pub const REPORT_FORMAT: u32 = 1;
const DRAFT_KEY: &str = "a key is a draft that nobody has confirmed";

/// The JSON report of a run. Every other format is rendered from it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RunReport {
    pub format: u32,
    pub verdict: RunVerdict,
    /// Whether the experiment matched a lock when it ran. Otherwise it is exploratory.
    pub preregistered: bool,
    pub preregistration: Option<Preregistration>,
    /// The runs of the same lock that began before this one, as far as they can be seen.
    pub earlier_runs_of_lock: u64,
    pub baseline_eligible: bool,
    /// Why it is not baseline-eligible.
    pub ineligible_because: Vec<String>,
    /// The weakest that any agent had.
    pub isolation: AgentIsolation,
    /// Whether any agent was scripted.
    pub simulated: bool,
    /// Whether `regrade` was used, or a person has added a defect to a key.
    pub regraded: bool,
    /// The grades that the last `regrade` changed, and those that the last import of rulings did.
    pub changed_by_regrade: Vec<GradeChange>,
    pub changed_by_rulings: Vec<GradeChange>,
    /// The rulings made on this run, oldest first.
    pub rulings: Vec<CaseRuling>,
    pub judge: Option<JudgeReport>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assessor: Option<AssessorReport>,
    /// For an experiment that has a model and no judge.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggested_judge: Option<graders::SuggestedJudge>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub splitter: Option<SplitterReport>,
    /// Attempts and replays that still owe a call, and that a failed call ended.
    pub owed: u64,
    pub failed: u64,
    /// Calls that failed and were made again with `--retry-failed`.
    pub retried_failures: u64,
    /// What `read` opened to agents under evaluation. The leak audit does not cover all that is in them.
    pub unaudited_paths: Vec<String>,
    pub difficulty: Difficulty,
    /// Why the calls stopped early.
    pub stop: Option<Failure>,
    pub gates: Vec<GateResult>,
    /// Gates that were added or changed after a preregistered run. They never change its verdict.
    pub post_hoc_gates: Vec<GateResult>,
    /// Sentences to show beside the gates: the grader or keys are no longer those that the run began with.
    pub grading_changes: Vec<String>,
    pub escalation: Option<EscalationResult>,
    #[serde(flatten)]
    pub design: design::DesignReport,
    #[schemars(with = "BTreeMap<String, ArmSummary>")]
    pub arms: IndexMap<String, ArmSummary>,
    /// The arms whose reviewer is a built-in control, unless the run has no others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub controls: Vec<String>,
    pub not_applicable: Vec<NotApplicable>,
    /// By arm: the comments and passages of its recordings that are no findings.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub left_out: BTreeMap<String, Vec<PassedOver>>,
    pub started: String,
    pub modes: Vec<Mode>,
    pub repeats: u32,
    pub agents: BTreeMap<String, AgentReport>,
    pub grader: Digest,
    /// By case, with the defects that people have accepted.
    pub keys: BTreeMap<String, Digest>,
    /// With `--redact`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub redacted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RunVerdict {
    /// Complete, and every gate passed or there is none.
    Pass,
    /// A gate failed, whatever the open questions turn out to be.
    Fail,
    /// Complete, but a gate is inconclusive.
    Inconclusive,
    /// Attempts failed or are missing.
    Incomplete,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AgentReport {
    pub kind: AgentKind,
    /// The model that was asked for, and those that answered.
    pub model: Option<String>,
    pub answered_by: Vec<String>,
    pub version: Option<String>,
    pub files: Digest,
    pub commit: Option<String>,
    pub simulated: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CaseRuling {
    pub case: String,
    pub ruling: Ruling,
}

impl RunReport {
    pub fn of(run: &Run) -> Result<RunReport, Problem> {
        let standard = run.grades().standard()?;
        Ok(RunReport::new(RunFacts::read(run, &standard)?, &standard, &run.grades().tally()?))
    }

    fn has_draft_keys(&self) -> bool {
        self.ineligible_because.iter().any(|why| why == DRAFT_KEY)
    }

    /// An arm's metric over its attempts or, in a run with none, over its replays.
    pub(crate) fn measure(&self, arm: &str, metric: Metric) -> Option<Measure> {
        let arm = self.arms.get(arm)?;
        let replays = arm.modes.values().filter(|_| arm.attempts.planned == 0 || metric.own_mode().is_some());
        std::iter::once(&arm.metrics).chain(replays.map(|mode| &mode.metrics)).find_map(|it| *it.get(&metric)?)
    }

    /// The report of a run whose grades under `standard` came to `tally`.
    pub fn new(facts: RunFacts, standard: &Standard, tally: &Tally) -> RunReport {
        RunReport::with_known_cases(facts, standard, tally, &BTreeMap::new())
    }

    /// `known` holds, by arm, the summaries of cases whose grades are as in an earlier report.
    fn with_known_cases(
        facts: RunFacts,
        standard: &Standard,
        tally: &Tally,
        known: &BTreeMap<String, CaseSummaries>,
    ) -> RunReport {
        let (manifest, current) = (&facts.manifest, facts.current_set.as_ref());
        let experiment = &manifest.experiment;
        let gates: Vec<GateResult> =
            experiment.gates.iter().map(|gate| gates::evaluate(gate, experiment, tally)).collect();
        let owed = tally.efforts().filter(|effort| effort.is_owed).count() as u64;
        let failed = tally.efforts().filter(|effort| effort.has_failed).count() as u64;
        let verdict = match gates.iter().map(|gate| gate.verdict).min() {
            Some(GateVerdict::Fail) => RunVerdict::Fail,
            _ if owed + failed > 0 => RunVerdict::Incomplete,
            Some(GateVerdict::Inconclusive) => RunVerdict::Inconclusive,
            Some(GateVerdict::Pass) | None => RunVerdict::Pass,
        };
        let (isolation, simulated) =
            (isolation_of(manifest), manifest.agents.values().any(|agent| agent.entry.simulated));
        let doubts = [
            (simulated, "an agent is simulated"),
            (isolation == AgentIsolation::None, "agents ran without isolation"),
            (owed + failed > 0, "the run is incomplete"),
            (is_wrongly_blocked(tally), "a reviewer answered `blocked` where a verdict was due"),
            (standard.answers.values().any(|answers| answers.key.draft), DRAFT_KEY),
            (
                gates.iter().any(|gate| gates::passes_only_by_combined_recall(gate, experiment, tally)),
                "a gate passes only through combined_recall, which credits undecided matches",
            ),
        ];
        let ineligible_because: Vec<String> =
            doubts.into_iter().filter(|(holds, _)| *holds).map(|(_, why)| why.to_owned()).collect();
        let same_profile = current.filter(|head| head.profile == Digest::of(&standard.profile));
        let grader = same_profile.map_or_else(|| standard.grader.identity(), |head| head.grader);
        let escalation = escalation::evaluate(experiment, tally);
        let keys = standard.answers.keys().filter_map(|case| Some((case, standard.ruled_key(case)?.key))).collect();
        let reviewers = tally.arms.iter().filter(|(name, _)| !is_control(manifest, name));
        let summary = |(name, arm): (&String, _)| (name.clone(), ArmSummary::of(arm, tally, &keys, known.get(name)));
        let (mut design, arms) = rayon::join(
            || design::DesignReport::of(manifest, tally, &gates, escalation.as_ref()),
            || Vec::from_iter(&tally.arms).into_par_iter().map(summary).collect::<Vec<_>>(),
        );
        design.design_notes.extend(preregistration::matcher_note(manifest, standard, grader));
        design.design_notes.extend(graders::undescribed_note(keys.values()));
        let controls: Vec<String> = tally.arms.keys().filter(|arm| is_control(manifest, arm)).cloned().collect();
        RunReport {
            controls: if controls.len() < tally.arms.len() { controls } else { Vec::new() },
            redacted: false,
            format: REPORT_FORMAT,
            earlier_runs_of_lock: facts.earlier_runs_of_lock,
            retried_failures: tally.arms.values().flat_map(|arm| arm.retried.values()).sum(),
            unaudited_paths: experiment.unaudited_paths().into_iter().collect(),
            difficulty: Difficulty::of(reviewers.map(|(_, arm)| arm)),
            verdict,
            preregistered: manifest.preregistration.is_some(),
            preregistration: manifest.preregistration.clone(),
            post_hoc_gates: preregistration::post_hoc_gates(&facts, tally),
            grading_changes: preregistration::grading_changes(&facts, standard, grader),
            design,
            escalation,
            baseline_eligible: ineligible_because.is_empty(),
            ineligible_because,
            isolation,
            simulated,
            regraded: facts.grade_sets.iter().any(|head| head.occasion == Occasion::Regrade)
                || standard.rulings.iter().any(|(_, ruling)| ruling.decision == Decision::NewDefect),
            changed_by_regrade: facts.changed_by_regrade,
            changed_by_rulings: facts.changed_by_rulings,
            rulings: standard.rulings.iter().cloned().map(|(case, ruling)| CaseRuling { case, ruling }).collect(),
            judge: facts.judge,
            assessor: facts.assessor,
            suggested_judge: graders::SuggestedJudge::of(experiment, standard, tally),
            splitter: facts.splitter,
            owed,
            failed,
            grader,
            stop: current.and_then(|head| head.stop.clone()).filter(|_| owed > 0),
            gates,
            arms: arms.into_iter().collect(),
            not_applicable: facts.not_applicable,
            left_out: facts.left_out,
            started: manifest.started.clone(),
            modes: experiment.modes.iter().copied().collect(),
            repeats: experiment.repeats,
            agents: agents_of(manifest, tally),
            keys: standard.answers.keys().filter_map(|case| Some((case.clone(), standard.key_digest(case)?))).collect(),
        }
    }
}

/// Whether some unit was neither answered, failed nor owed. It shows as little as a failed one does.
fn is_wrongly_blocked(tally: &Tally) -> bool {
    let cases = || tally.arms.values().flat_map(|arm| arm.cases.values());
    let attempts =
        cases().flat_map(|case| case.attempts.values().flatten()).filter(|attempt| attempt.result.is_unknown);
    let replays = cases()
        .flat_map(|case| case.replays.values().flatten())
        .filter(|replay| replay.passed.is_none() && !replay.effort.is_answered());
    let mut unanswered = attempts.map(|attempt| attempt.effort).chain(replays.map(|replay| replay.effort));
    unanswered.any(|effort| !effort.is_owed && !effort.has_failed)
}

/// A control is built to find nothing, so it says nothing of how hard a case is.
pub fn is_control(manifest: &Manifest, arm: &str) -> bool {
    let reviewer = manifest.experiment.arms.get(arm).and_then(|arm| manifest.agents.get(&arm.reviewer));
    let Some(AgentSpec::Builtin { name }) = reviewer.map(|agent| AgentSpec::of(&agent.entry)) else { return false };
    Builtin::named(name.as_deref()).is_ok_and(|builtin| Builtin::CONTROLS.contains(&builtin))
}

fn isolation_of(manifest: &Manifest) -> AgentIsolation {
    let evaluated = manifest.experiment.evaluated_agents();
    let agents = manifest.agents.iter().filter(|(name, _)| evaluated.contains(name));
    let levels = agents.map(|(_, agent)| AgentIsolation::from(agent.profile.isolation));
    let chosen = (manifest.experiment.isolation == IsolationChoice::None).then_some(AgentIsolation::None);
    levels.chain(chosen).min().unwrap_or(AgentIsolation::PacketOnly)
}

fn agents_of(manifest: &Manifest, tally: &Tally) -> BTreeMap<String, AgentReport> {
    let models: std::collections::BTreeSet<_> = tally.arms.values().flat_map(|arm| &arm.models).collect();
    let reports = manifest.agents.iter().map(|(name, agent)| {
        let report = AgentReport {
            kind: agent.entry.kind,
            model: agent.entry.model.clone(),
            answered_by: models.iter().filter(|(agent, _)| agent == name).map(|(_, model)| model.clone()).collect(),
            version: agent.profile.version.clone(),
            files: agent.files,
            commit: agent.commit.clone(),
            simulated: agent.entry.simulated,
        };
        (name.clone(), report)
    });
    reports.collect()
}
