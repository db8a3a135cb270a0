//! Where an experiment contradicts itself.

use std::collections::BTreeMap;

use super::metric::Metric;
use super::{Arm, EXPERIMENT_FORMAT, ExperimentFile, Mode};
use crate::agent::entry::AgentKind;
use crate::agent::spec::AgentSpec;
use crate::support::error::{Problem, suggest};
use crate::support::names::name_of;

impl ExperimentFile {
    pub fn check(&self) -> Vec<Problem> {
        let (experiment, document) = (&self.experiment, &self.document);
        let mut problems = self.check_agents();
        let mut require = |holds: bool, setting: &str, cause: &str, remedy: &str| {
            problems.extend((!holds).then(|| document.problem(&[setting], cause, remedy)));
        };
        require(experiment.repeats > 0, "repeats", "`repeats` is 0", "give 1 or more");
        require(!experiment.modes.is_empty(), "modes", "`modes` is empty", "list one or more, or leave it out");
        require(
            experiment.cases != Some(Vec::new()),
            "cases",
            "`cases` selects no case",
            "list some, or leave it out for all",
        );
        require(
            !experiment.arms.is_empty(),
            "arms",
            "there is no arm",
            "add one, as in `arms: {mine: {reviewer: AGENT}}`",
        );
        for (setting, is_set) in
            [("judge_checks_finds", experiment.judge_checks_finds), ("judge_by_pair", experiment.judge_by_pair)]
        {
            let cause = format!("`{setting}` is set, and there is no judge");
            require(!is_set || experiment.judge.is_some(), setting, &cause, "add `judge: AGENT`, or leave it out");
        }
        let (mode, primary) = experiment.primary();
        let is_measured = Metric::of(mode).contains(&primary)
            && primary.own_mode().is_none_or(|own| experiment.modes.contains(&own) || experiment.primary.is_none());
        let name = name_of(&primary);
        require(
            primary.gets_a_verdict(),
            "primary",
            &format!("`{name}` gets no verdict in a comparison, so it cannot be `primary`"),
            "choose another, such as `recall`",
        );
        require(
            is_measured,
            "primary",
            &format!("this experiment does not measure `{name}`"),
            "choose another metric, or run a mode that has it",
        );
        for (name, arm) in &experiment.arms {
            problems.extend(self.check_arm(name, arm));
            problems.extend(self.check_choices(name, arm));
        }
        problems.extend(experiment.judge.as_ref().and_then(|judge| self.check_single(&["judge"], judge)));
        problems.extend(experiment.assessor.as_ref().and_then(|assessor| self.check_single(&["assessor"], assessor)));
        problems.extend(experiment.splitter.as_ref().and_then(|splitter| self.check_single(&["splitter"], splitter)));
        problems.extend(self.check_money(experiment.used_agents().map(|(name, _)| name)));
        problems.extend(self.check_gates());
        problems
    }

    pub(super) fn check_gates(&self) -> Vec<Problem> {
        let (experiment, document) = (&self.experiment, &self.document);
        let of_escalation = experiment.escalation.iter().flat_map(|escalation| escalation.check(experiment));
        let mut problems = Vec::from_iter(of_escalation.map(|problem| document.locate(&["escalation"], problem)));
        for (at, gate) in experiment.gates.iter().enumerate() {
            problems.extend(
                gate.check(experiment).into_iter().map(|problem| document.locate(&["gates", &at.to_string()], problem)),
            );
        }
        problems
    }

    /// The part of the check that also holds when the agents are used with no corpus.
    pub fn check_agents(&self) -> Vec<Problem> {
        let mut problems = self.check_verification();
        if self.experiment.format != EXPERIMENT_FORMAT {
            let cause = format!("this version cannot read experiment format {}", self.experiment.format);
            problems.push(self.document.problem(&["format"], cause, "write `format: 1`, or upgrade blindrun"));
        }
        for (name, entry) in &self.experiment.agents {
            let locate =
                |(setting, problem): (String, Problem)| self.document.locate(&["agents", name, &setting], problem);
            problems.extend(AgentSpec::check(entry).into_iter().map(locate));
            let explorers = entry.explorer_parts().into_iter();
            problems.extend(explorers.filter_map(|(explorer, _)| self.check_no_panel(&["agents", name], explorer)));
            problems.extend(entry.validator.iter().filter_map(|agent| self.check_single(&["agents", name], agent)));
        }
        problems
    }

    /// Calling a model takes a budget, and a price to count against it.
    pub fn check_money<'a>(&self, agents: impl IntoIterator<Item = &'a String>) -> Vec<Problem> {
        let (experiment, document) = (&self.experiment, &self.document);
        let agents = Vec::from_iter(agents);
        let mut problems = self.check_prices(agents.iter().copied());
        let paid = agents.into_iter().find(|name| experiment.agents.get(*name).is_some_and(|entry| entry.is_model()));
        match (experiment.budget_usd, paid) {
            (None, Some(name)) => {
                let cause = format!("agent `{name}` is a model, and there is no `budget_usd`");
                problems.push(document.problem(
                    &["agents", name],
                    cause,
                    "add `budget_usd:`, the most that the run may spend",
                ));
            }
            (Some(budget), _) if budget < 0.0 => {
                problems.push(document.problem(&["budget_usd"], "the budget is negative", "give 0 or more"))
            }
            _ => {}
        }
        problems
    }

    pub fn check_prices<'a>(&self, agents: impl IntoIterator<Item = &'a String>) -> Vec<Problem> {
        let (experiment, document) = (&self.experiment, &self.document);
        let named = agents.into_iter().filter_map(|name| Some((experiment.agents.get(name)?.model.as_ref()?, name)));
        let mut places = BTreeMap::from_iter(named.map(|(model, name)| (model, vec!["agents", name, "model"])));
        for model in experiment.priced_as.keys() {
            places.insert(model, vec!["priced_as", model]);
        }
        let unpriced = places.into_iter().filter(|(model, _)| !experiment.prices.contains_key(*model));
        let mut problems = Vec::from_iter(unpriced.map(|(model, place)| document.locate(&place, self.unpriced(model))));
        for (model, _) in experiment.prices.iter().filter(|(_, price)| !price.is_valid()) {
            problems.push(document.problem(&["prices", model], "a price is negative", "give 0 or more"));
        }
        problems
    }

    fn check_arm(&self, name: &str, arm: &Arm) -> Vec<Problem> {
        let (experiment, document) = (&self.experiment, &self.document);
        let mut problems = Vec::new();
        if name.is_empty() || name.contains(['/', ':']) {
            problems.push(document.problem(
                &["arms", name],
                format!("`{name}` cannot name an arm"),
                "use a name without `/` or `:`",
            ));
        }
        let replay = [Mode::Loop, Mode::Sequential].into_iter().find(|mode| experiment.modes.contains(mode));
        let is_recorded = experiment.agents.get(&arm.reviewer).is_some_and(|entry| entry.is_recording());
        if replay.is_some() || !is_recorded {
            problems.extend(self.check_callable(&["arms", name, "reviewer"], &arm.reviewer));
        }
        if replay.is_some() {
            problems.extend(self.check_versatile(&["arms", name, "reviewer"], &arm.reviewer));
        }
        let loop_only = replay.filter(|mode| *mode == Mode::Loop);
        for (part, agent, needed_by) in [("validator", &arm.validator, replay), ("author", &arm.author, loop_only)] {
            match (agent, needed_by) {
                (Some(agent), _) => problems.extend(self.check_single(&["arms", name, part], agent)),
                (None, Some(mode)) => {
                    let cause = format!("arm `{name}` has no `{part}`, which mode `{}` needs", name_of(&mode));
                    problems.push(document.problem(&["arms", name], cause, format!("add `{part}: AGENT`")));
                }
                (None, None) => {}
            }
        }
        if replay.is_some() && arm.validator.as_ref() == Some(&arm.reviewer) {
            let remedy = "define a different agent under `agents:` and name that one";
            problems.push(document.problem(
                &["arms", name, "validator"],
                "a reviewer cannot be its own validator",
                remedy,
            ));
        }
        problems
    }

    /// Every part but that of a reviewer needs a single agent that can be asked for more than a review.
    pub fn check_single(&self, path: &[&str], agent: &str) -> Option<Problem> {
        self.check_no_panel(path, agent).or_else(|| self.check_versatile(path, agent))
    }

    /// Refuses an agent, or a panel with an explorer, that serves no role but `review`.
    pub fn check_versatile(&self, path: &[&str], agent: &str) -> Option<Problem> {
        let (agents, agent) = (&self.experiment.agents, agent.to_owned());
        let only_reviews = |name: &&String| agents.get(*name).is_some_and(|entry| AgentSpec::of(entry).only_reviews());
        let name = self.experiment.with_members([&agent]).into_iter().find(only_reviews)?;
        let cause = format!("`{name}` can only review, since it answers in text or is not sent the request");
        let remedy = "use it as a reviewer in modes `single` and `paired`, or name an agent that follows the protocol";
        Some(self.document.problem(path, cause, remedy))
    }

    fn check_no_panel(&self, path: &[&str], agent: &str) -> Option<Problem> {
        let is_panel = self.experiment.agents.get(agent).is_some_and(|entry| entry.kind == AgentKind::Panel);
        let refusal = || {
            self.document.problem(
                path,
                format!("`{agent}` is a panel, which can only be a reviewer"),
                "name a single agent",
            )
        };
        is_panel.then(refusal).or_else(|| self.check_callable(path, agent))
    }

    pub fn check_callable(&self, path: &[&str], agent: &str) -> Option<Problem> {
        let agents = &self.experiment.agents;
        match agents.get(agent) {
            None => {
                Some(self.document.problem(path, format!("there is no agent `{agent}`"), suggest(agent, agents.keys())))
            }
            Some(entry) if entry.is_recording() => {
                let cause = format!("`{agent}` is a recording, and cannot be called");
                Some(self.document.problem(path, cause, "use it only as the reviewer in modes `single` and `paired`"))
            }
            Some(_) => None,
        }
    }
}
