//! Narrows an experiment, for one run, to some of its cases and arms.

use super::gate::Gate;
use super::matrix::is_named;
use super::{Experiment, ExperimentFile};
use crate::corpus;
use crate::support::error::{Problem, suggest, unless};

impl ExperimentFile {
    /// Keeps the cases that match `patterns` and the arms that `arms` name; none keeps all. Gives a sentence for each
    /// gate that this leaves out.
    pub fn narrow(&mut self, patterns: &[String], arms: &[String]) -> Result<Vec<String>, Vec<Problem>> {
        if patterns.is_empty() && arms.is_empty() {
            return Ok(Vec::new());
        }
        // A gate with a slip in a name must be refused, and not left out with those that name what is left out.
        let mut problems = self.check_gates();
        let mut cases = None;
        if !patterns.is_empty() {
            let own = self.case_names()?;
            for (at, gate) in self.experiment.gates.iter().enumerate() {
                let mut unmatched = Vec::new();
                gate.flattened().iter().for_each(|gate| drop(corpus::select(&own, &gate.cases, &mut unmatched)));
                problems.extend(unmatched.into_iter().map(|it| self.document.locate(&["gates", &at.to_string()], it)));
            }
            cases = Some(Vec::from_iter(corpus::select(&own, patterns, &mut problems).into_iter().map(str::to_owned)));
        }
        let known = &self.experiment.arms;
        for name in arms.iter().filter(|name| !known.keys().any(|arm| is_named(arm, name))) {
            problems.push(Problem::new(format!("there is no arm `{name}`"), suggest(name, known.keys())));
        }
        unless(problems, ())?;
        self.experiment.arms.retain(|arm, _| arms.is_empty() || arms.iter().any(|name| is_named(arm, name)));
        self.experiment.cases = cases.clone().or(self.experiment.cases.take());
        Ok(self.experiment.keep_gates_that_apply(cases.as_deref()))
    }

    /// The cases that the file selects.
    fn case_names(&self) -> Result<Vec<String>, Vec<Problem>> {
        let (all, mut unmatched) = (corpus::names(&self.resolve(&self.experiment.corpus))?, Vec::new());
        let own = corpus::select(&all, self.experiment.cases.as_deref().unwrap_or_default(), &mut unmatched);
        let problems = unmatched.into_iter().map(|problem| self.document.locate(&["cases"], problem));
        unless(problems.collect(), own.into_iter().map(str::to_owned).collect())
    }
}

impl Experiment {
    fn keep_gates_that_apply(&mut self, cases: Option<&[String]>) -> Vec<String> {
        let mut left_out = Vec::new();
        for gate in std::mem::take(&mut self.gates) {
            match self.narrowed(&gate, cases).filter(|gate| !gate.arms(self).is_empty()) {
                Some(gate) => self.gates.push(gate),
                None => {
                    left_out.push(format!("this gate needs an arm or a case that is left out, so it is too: {gate}"))
                }
            }
        }
        if let Some(escalation) = self.escalation.take() {
            let gates = [escalation.baseline_gates(), escalation.proposal_gates()].concat();
            if gates.iter().all(|gate| self.narrowed(gate, cases).as_ref() == Some(gate)) {
                self.escalation = Some(escalation);
            } else {
                left_out.push("the `escalation` needs an arm or a case that is left out, so it is too".to_owned());
            }
        }
        left_out
    }

    /// `gate` on what remains of its cases. One that loses an alternative could fail for that alone, so it goes whole.
    fn narrowed(&self, gate: &Gate, cases: Option<&[String]>) -> Option<Gate> {
        let mut kept = gate.clone();
        if let Some(cases) = cases {
            let matches = |pattern: &String| corpus::select(cases, std::slice::from_ref(pattern), &mut Vec::new());
            kept.cases.retain(|pattern| !matches(pattern).is_empty());
        }
        kept.any = gate.any.iter().map(|inner| self.narrowed(inner, cases)).collect::<Option<_>>()?;
        let has_arms = gate.arm.iter().chain(&gate.against).all(|arm| self.arms.contains_key(arm));
        (has_arms && kept.cases.is_empty() == gate.cases.is_empty()).then_some(kept)
    }
}
