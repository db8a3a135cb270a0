//! Grows a stored run by repeats or cases. Nothing that it holds is made again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::design::Amendment;
use super::manifest::FrozenCase;
use super::{Run, source_corpus};
use crate::corpus::{self, Case};
use crate::experiment::plan::lock::STATISTICS;
use crate::experiment::plan::schedule::Schedule;
use crate::experiment::plan::{Inputs, audit};
use crate::score::advice::RunSize;
use crate::support::error::{Error, Problem, unless};

/// An extension that has been checked, and not yet recorded.
pub struct Extension {
    /// The run's inputs as they will be.
    pub inputs: Inputs,
    /// The reviewers' turns that it adds, and their likely cost; `None` if the run has an unpriced call.
    pub calls: u64,
    pub usd: Option<f64>,
    /// The added cases' corpus and repositories, which no agent may see.
    pub private: Vec<PathBuf>,
    amendment: Amendment,
}

impl Extension {
    /// To `repeats`, and by the cases that match `patterns` in `corpus`, by default the one that the run came from.
    pub fn plan(
        run: &Run,
        repeats: Option<u32>,
        patterns: &[String],
        corpus: Option<&Path>,
    ) -> Result<Extension, Vec<Problem>> {
        let refuse = |cause: String, remedy: &str| vec![Problem::new(cause, remedy).in_file(&run.folder)];
        let (tally, before) = (run.grades().tally()?, run.experiment().repeats);
        if tally.efforts().any(|effort| effort.is_owed && effort.is_called) {
            return Err(refuse("the run still owes calls".into(), "finish it first with `blindrun resume`"));
        }
        let repeats = repeats.unwrap_or(before);
        if repeats < before || (repeats == before && patterns.is_empty()) {
            let cause = format!("the run already has `repeats: {before}`");
            return Err(refuse(cause, "give `--repeats` the new total, which must be more"));
        } else if repeats > before && run.schedule.called_units() == 0 {
            let remedy = "add recordings, and start a new run";
            return Err(refuse("every arm is recorded, so none can be repeated".into(), remedy));
        }
        let corpus = (!patterns.is_empty())
            .then(|| corpus.map_or_else(|| source_corpus::corpus_folder(run), |corpus| Ok(corpus.to_owned())))
            .transpose()?;
        let added = corpus.as_deref().map_or(Ok(BTreeMap::new()), |corpus| new_cases(run, corpus, patterns))?;
        let cases_added: Vec<String> = added.keys().cloned().collect();

        let private = added.values().flat_map(|case| case.private.iter().cloned()).chain(corpus).collect();

        let mut inputs = run.inputs.clone();
        inputs.cases.extend(added);
        inputs.experiment.repeats = repeats;
        inputs.experiment.cases.iter_mut().for_each(|chosen| chosen.extend(cases_added.iter().cloned()));
        let schedule = Schedule::of(&inputs, Path::to_owned)?;
        let is_unrecorded = |unit: &_| matches!(schedule.recording(unit), Some(None));
        if let Some(unit) = schedule.units().filter(|unit| cases_added.contains(&unit.case)).find(is_unrecorded) {
            let cause = format!("the run holds no recording by arm `{}` of case `{}`", unit.arm, unit.case);
            return Err(refuse(cause, "start a new run, which reads the recordings anew"));
        }
        let growth = schedule.units().count() as f64 / run.schedule.units().count() as f64;
        if growth <= 1.0 {
            return Err(refuse("these cases lack what the run's modes need".into(), "choose others"));
        }
        let (made, all) = (run.schedule.least_calls(&run.inputs), schedule.least_calls(&inputs));
        let cost = RunSize::of(&tally, None).cost;
        let usd = (cost.unpriced_calls == 0).then(|| cost.usd * (all - made) as f64 / made.max(1) as f64);
        let at = crate::support::clock::now();
        let amendment = Amendment { at, repeats_before: before, repeats, cases_added, growth };
        Ok(Extension { inputs, calls: all - made, usd, private, amendment })
    }

    /// From here on the run owes the added calls, so `resume` finishes an extension that is interrupted.
    pub fn record(self, run: &mut Run) -> Result<(), Error> {
        let mut manifest = run.manifest.clone();
        for (name, case) in self.inputs.cases.iter().filter(|(name, _)| self.amendment.cases_added.contains(name)) {
            manifest.cases.insert(name.clone(), FrozenCase::of(case, &run.folder, &run.store)?);
        }
        manifest.experiment = self.inputs.experiment;
        manifest.statistics = STATISTICS;
        manifest.amendments.push(self.amendment);
        run.amend(manifest)
    }
}

/// The matching cases that the run lacks, audited for leaks as its own were.
fn new_cases(run: &Run, corpus: &Path, patterns: &[String]) -> Result<BTreeMap<String, Case>, Vec<Problem>> {
    let mut cases = corpus::load(corpus, patterns, &run.experiment().limits)?;
    cases.retain(|case| !run.inputs.cases.contains_key(&case.name));
    if cases.is_empty() {
        let cause = format!("the run already has every case that matches {}", patterns.join(", "));
        return Err(Problem::new(cause, "add cases to the corpus, or use `--repeats`").in_file(corpus).into());
    }
    let cases = cases.into_iter().map(|case| (case.name.clone(), case)).collect();
    unless(audit(&run.inputs, &cases, None), cases)
}
