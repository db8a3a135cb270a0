//! What `case from-fix` and `case mine` share: the repository, the choice of files, the test command and the drafter.

use std::path::PathBuf;
use std::sync::Arc;

use super::Common;
use crate::cli::real_change::configured;
use crate::cli::session::CallFlags;
use crate::corpus::mining::drafter::Drafter;
use crate::corpus::mining::{MinedRepository, MiningSettings, TestRunner};
use crate::experiment::{ExperimentFile, IsolationChoice};
use crate::grade::Cost;
use crate::run::open_agents::Conditions;
use crate::run::unstored::UnstoredCalls;
use crate::sandbox::scratch::Scratch;
use crate::sandbox::stage::{Stage, StageSettings};
use crate::support::duration::Span;
use crate::support::error::{Error, Problem};
use crate::support::limits::Limits;
use crate::support::names::parse_name;

const MAX_LINES: usize = 1500;
const TIMEOUT: Span = Span(std::time::Duration::from_secs(300));
const TESTS: &str = "Proving where the bug came in";
const KEYS: &str = "Having a model write the key";
const FILES: &str = "Choosing files (each takes a path or glob from the repository's root, and can be repeated)";

#[derive(clap::Args)]
pub struct MiningFlags {
    /// The git repository, which is only read: a folder, or an address to fetch
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// The most changed lines in a change that is mined. A larger pull request gives way to one of its commits
    #[arg(long, value_name = "N", default_value_t = MAX_LINES)]
    max_lines: usize,
    #[command(flatten)]
    pub calls: CallFlags,
    /// A shell command that runs the fix's tests; {tests} stands for their files. It has no network
    #[arg(long, value_name = "CMD", help_heading = TESTS)]
    pub test: Option<String>,
    /// Lend the command an untracked folder or file of the repository, read-only, such as node_modules or .venv
    #[arg(long, value_name = "PATH[=SOURCE]", requires = "test", help_heading = TESTS)]
    borrow: Vec<String>,
    /// How long one run of the command may take
    #[arg(long, value_name = "TIME", default_value_t = TIMEOUT, help_heading = TESTS)]
    timeout: Span,
    /// The sandbox for the command: auto, namespaces, landlock or none
    #[arg(long, value_name = "KIND", default_value = "auto", value_parser = parse_name::<IsolationChoice>, help_heading = TESTS)]
    isolation: IsolationChoice,
    /// The agent that writes each key from the fix, and says whether it repaired a bug at all
    #[arg(long, value_name = "AGENT", help_heading = KEYS)]
    drafter: Option<String>,
    /// The file that defines that agent and its budget. It needs no corpus or arms
    #[arg(long, value_name = "EXP", default_value = "blindrun.yaml", help_heading = KEYS)]
    experiment: PathBuf,
    /// Take only these files into the case
    #[arg(long, value_name = "GLOB", help_heading = FILES)]
    only: Vec<String>,
    /// Leave these files out of the case
    #[arg(long, value_name = "GLOB", help_heading = FILES)]
    exclude: Vec<String>,
    /// Keep the fix's changes to these files out of the fixed snapshot
    #[arg(long, value_name = "GLOB", help_heading = FILES)]
    private: Vec<String>,
    /// Merge the fix's changes to these files into the fixed snapshot, though they look like tests or documentation
    #[arg(long, value_name = "GLOB", help_heading = FILES)]
    public: Vec<String>,
}

impl MiningFlags {
    /// With every other flag at its default.
    pub fn usual(repo: PathBuf, test: Option<String>, borrow: Vec<String>, isolation: IsolationChoice) -> MiningFlags {
        MiningFlags {
            repo,
            test,
            borrow,
            isolation,
            max_lines: MAX_LINES,
            timeout: TIMEOUT,
            calls: CallFlags::usual(),
            drafter: None,
            experiment: PathBuf::new(),
            only: Vec::new(),
            exclude: Vec::new(),
            private: Vec::new(),
            public: Vec::new(),
        }
    }

    pub fn source(&self) -> Result<MinedRepository, Problem> {
        MinedRepository::open(&self.repo)
    }

    pub fn settings(&self, common: &Common, limits: Limits) -> MiningSettings {
        MiningSettings {
            corpus: common.corpus.clone(),
            max_lines: self.max_lines,
            only: self.only.clone(),
            exclude: self.exclude.clone(),
            private: self.private.clone(),
            public: self.public.clone(),
            limits,
        }
    }

    pub async fn runner(
        &self,
        source: &MinedRepository,
        common: &Common,
        limits: Limits,
    ) -> Result<Option<TestRunner>, Problem> {
        let Some(line) = &self.test else { return Ok(None) };
        let private = vec![common.corpus.clone()];
        let settings = StageSettings { isolation: self.isolation.fixed(), private, timeout: self.timeout.0, limits };
        let scratch = Scratch::new(Arc::new(Stage::new(settings)));
        TestRunner::open(line, &self.borrow, &source.repository, scratch).await.map(Some)
    }

    /// Does `work` with the drafter, if there is one, once the user has agreed to `what` it is sent. Gives its cost too.
    pub async fn with_drafter<T>(
        &self,
        what: &str,
        common: &Common,
        work: impl AsyncFnOnce(Option<&Drafter<'_>>) -> Result<T, Vec<Problem>>,
    ) -> Result<(T, Option<Cost>), Error> {
        let Some(agent) = &self.drafter else { return Ok((work(None).await?, None)) };
        let file = ExperimentFile::read(&self.experiment)?;
        let (experiment, agents) = (&file.experiment, configured(&file, &[agent])?);
        if agents.values().any(|definition| !definition.spec.is_called() || definition.spec.is_free()) {
            let cause = format!("agent `{agent}` is of a kind that cannot write a key");
            return Err(file
                .document
                .problem(&["agents", agent], cause, "name a model, a coding CLI or a command")
                .into());
        }
        let conditions = Conditions::fresh(experiment, 1, vec![common.corpus.clone()]);
        let opened = conditions.open(experiment, [], &agents).await.map_err(|problems| file.at_agents(problems))?;
        if agents.values().any(|definition| definition.entry.is_model()) {
            self.calls.consent(&format!("this sends {what} to a model"), experiment.budget_usd).await?;
        }
        let calls = UnstoredCalls::new(opened, experiment.limits)?;
        let drafter = Drafter { agent, caller: &calls.ledger()?, why_stopped: &|| calls.why_stopped() };
        Ok((work(Some(&drafter)).await?, Some(calls.cost()?)))
    }
}
