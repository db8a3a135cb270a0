//! `blindrun run`

use std::path::{Path, PathBuf};

use super::exit::Exit;
use super::output::{note, print_json, say};
use super::progress::Meter;
use super::report::conclude;
use super::session::{CallFlags, until_interrupted};
use super::trial::TrialFlags;
use crate::digest::Digest;
use crate::error::Error;
use crate::experiment::ExperimentFile;
use crate::plan::Plan;
use crate::replay::crew::Crew;
use crate::run::Run;
use crate::store::Store;

/// Run an experiment: call the agents, grade, gate and report
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  blindrun run --out reports/first --jobs 8\n  \
                         blindrun run --agent anthropic:MODEL --price 3,15 --budget-usd 5")]
pub struct Arguments {
    #[arg(value_name = "EXP", default_value = "blindrun.yaml")]
    experiment: PathBuf,
    /// The folder for the run, new or empty [default: reports/<time>-<digest>]
    #[arg(long, value_name = "RUN")]
    out: Option<PathBuf>,
    /// Show what would be called, and call nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    calls: CallFlags,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    trial: TrialFlags,
}

impl Arguments {
    pub fn run(self) -> Result<Exit, Error> {
        let mut file = ExperimentFile::read(&self.experiment)?;
        self.trial.apply(&mut file.experiment)?;
        let out = self.out.clone().unwrap_or_else(|| default_folder(&file));
        let plan = match (Plan::check(&file, &out), Store::check_vacant(&out)) {
            (Ok(plan), Ok(())) => plan,
            (plan, vacant) => {
                return Err(Error::Rejected(plan.err().into_iter().flatten().chain(vacant.err()).collect()));
            }
        };
        let calls = plan.schedule.least_calls(&plan.inputs);
        if self.dry_run {
            let shown = if self.json {
                print_json(&serde_json::json!({ "calls": calls }))
            } else {
                say(&format!("{calls} calls"))
            };
            return shown.map(|()| Exit::Success);
        }
        let run = until_interrupted(async {
            let experiment = &plan.inputs.experiment;
            let crew = plan
                .open_crew(&out, self.calls.jobs())
                .await
                .map_err(|problems| super::check::located(&file, problems))?;
            if experiment.uses_a_model() {
                self.calls
                    .consent(&format!("this run calls a model for {calls} reviews"), experiment.budget_usd)
                    .await?;
            }
            let run = Run::create(&out, &plan, crew.profiles())?;
            execute(&run, &crew).await.map(|()| run)
        });
        conclude(&run.inspect_err(|error| offer_to_resume(error, &out))?, self.json)
    }
}

pub async fn execute(run: &Run, crew: &Crew) -> Result<(), Error> {
    note(&format!("run: {}", run.folder.display()));
    let meter = Meter::new();
    run.execute(crew, &|progress| meter.show(progress)).await
}

/// After an interrupt, records the calls that it cut short and says how to go on.
pub fn offer_to_resume(error: &Error, folder: &Path) {
    if matches!(error, Error::Interrupted) && Run::open(folder, crate::store::Access::Write).is_ok() {
        note(&format!("every finished call is stored; continue with `blindrun resume {}`", folder.display()));
    }
}

/// A folder under `reports/`, beside the experiment, that no run has yet.
pub fn default_folder(file: &ExperimentFile) -> PathBuf {
    let name = format!(
        "{}-{:.8}",
        jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"),
        Digest::of_json(&file.experiment).short()
    );
    let numbered = (2..).map(|number| format!("{name}-{number}"));
    let mut folders =
        std::iter::once(name.clone()).chain(numbered).map(|name| file.resolve(&Path::new("reports").join(name)));
    folders.find(|folder| !folder.exists()).unwrap_or_default()
}
