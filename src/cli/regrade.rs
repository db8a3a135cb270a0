//! `blindrun regrade`

use std::path::PathBuf;

use super::continuation::ContinuationFlags;
use super::exit::Exit;
use super::latest::{RUN_HELP, run_parser};
use super::output::note;
use super::progress::ProgressDisplay;
use super::report::conclude;
use super::session::until_interrupted;
use crate::experiment::plan::read_grader;
use crate::grade::standard::Standard;
use crate::report::figures::count;
use crate::run::Access;
use crate::run::Run;
use crate::run::assessing;
use crate::run::execute::Progress;
use crate::run::gradebook::Occasion;
use crate::run::judging::{self, JudgeTerms};
use crate::run::open_agents::OpenAgents;
use crate::support::error::Error;

/// Grade a run's stored replies again, and keep the earlier grades. No reviewer is called
#[derive(clap::Args)]
#[command(after_help = "Example:\n  blindrun regrade reports/first --corpus corpus")]
pub struct RegradeArguments {
    #[arg(value_name = "RUN", help = RUN_HELP, value_parser = run_parser())]
    folder: PathBuf,
    /// Another grader profile [default: the one in force]
    #[arg(long, value_name = "FILE")]
    grader: Option<PathBuf>,
    /// Take keys and precedents from this corpus, whose packets must be those of the run [default: the keys in force]
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// Ask the judge and the assessor nothing new. Their stored answers still count
    #[arg(long, conflicts_with_all = ["retry_failed", "budget_usd"])]
    no_judge: bool,
    /// Ask the judge or the assessor again where its call failed
    #[arg(long)]
    retry_failed: bool,
    #[command(flatten)]
    continuation: ContinuationFlags,
}

impl RegradeArguments {
    pub fn run(self) -> Result<Exit, Error> {
        let run = Run::open(&self.folder, Access::Write)?;
        let mut standard = self.standard(&run)?;
        until_interrupted(async {
            let agents = self.open_graders(&run, &standard).await?;
            run.grades().keep_grades().map_err(Error::Internal)?;
            let mut stop = run.grades().current_grade_set().map_err(Error::Internal)?.and_then(|(_, head)| head.stop);
            if let Some(agents) = &agents {
                let meter = ProgressDisplay::new();
                let watch = |done, total| {
                    meter.show(Progress {
                        done,
                        total,
                        failed_calls: agents.admission.failed_calls(),
                        usd: agents.admission.budget.spent(),
                    })
                };
                let terms = JudgeTerms::of(run.inputs());
                judging::consult_judge(&run, &mut standard, terms, agents, &watch).await.map_err(Error::Internal)?;
                assessing::consult_assessor(&run, &mut standard, agents, &watch).await.map_err(Error::Internal)?;
                stop = agents.admission.stop().cloned();
            }
            run.grades().record_grades(&standard, Occasion::Regrade, stop).map_err(Error::Internal)
        })?;
        conclude(&run, self.continuation.json)
    }

    fn standard(&self, run: &Run) -> Result<Standard, Error> {
        let old = run.grades().standard()?;
        let profile = self.grader.as_deref().map_or(Ok(old.profile), |path| read_grader(Some(path)))?;
        let answers = self
            .corpus
            .as_deref()
            .map_or(Ok(old.answers), |corpus| crate::run::source_corpus::answers_in(run, corpus))?;
        if self.grader.is_none() && self.corpus.is_none() {
            note("using the run's own grader and keys; `--grader` and `--corpus` bring in edited ones");
        }
        Ok(run.grades().standard_of(profile, answers)?)
    }

    /// The judge and the assessor alone, and only if there is something to ask them.
    async fn open_graders(&self, run: &Run, standard: &Standard) -> Result<Option<OpenAgents>, Error> {
        if self.no_judge {
            return Ok(None);
        }
        let (inputs, experiment) = (run.inputs(), run.experiment());
        let terms = JudgeTerms::of(inputs).retrying(self.retry_failed);
        let to_judge = judging::open_questions(run, standard, terms)?.len();
        let to_assess = assessing::open_questions(run, standard, self.retry_failed)?.len();
        // What the judge denies becomes unlisted, and so goes to the assessor.
        let asked = [
            ("judge", experiment.judge.as_ref().filter(|_| to_judge > 0), to_judge),
            ("assessor", experiment.assessor.as_ref().filter(|_| to_judge + to_assess > 0), to_assess),
        ];
        let names: Vec<&String> = asked.iter().filter_map(|(_, name, _)| *name).collect();
        if names.is_empty() {
            return Ok(None);
        }
        let mut conditions = self.continuation.conditions(run)?;
        conditions.retries_failed = self.retry_failed;
        conditions.private.extend(self.corpus.clone());
        let (budget_usd, spent) = (conditions.budget_usd, conditions.spent_usd);
        let opened = conditions.open_graders(inputs, &names).await;
        let opened = opened.and_then(|agents| run.check_profiles(&agents.profiles()).map(|()| agents));
        let agents = opened.inspect_err(|_| note("`--no-judge` regrades without calling anyone"))?;

        let paid = asked.iter().filter_map(|(part, name, questions)| {
            let is_model = inputs.agents.get((*name)?)?.entry.is_model();
            is_model.then(|| format!("the {part} is a model and has {} so far", count(*questions, "new question")))
        });
        let paid = Vec::from_iter(paid).join("; ");
        if !paid.is_empty() {
            self.continuation.calls.consent(&format!("{paid}; the run has spent ${spent:.4}"), budget_usd).await?;
        }
        Ok(Some(agents))
    }
}
