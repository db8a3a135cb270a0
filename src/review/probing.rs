//! Runs the probes that an agent asks for and calls it again, so that callers only see its final answer.

use futures::future::BoxFuture;

use super::caller::{Answer, Ask, Caller, Halt};
use super::outputs::outputs_of;
use crate::protocol::call::{Context, Failure, FailureKind};
use crate::protocol::reply::Reply;
use crate::protocol::{ProbeResult, Role};
use crate::sandbox::scratch::{CommandEnding, Purpose, Ran, ScratchCommand};

/// How much of each stream of a probe the agent is shown. The store keeps all of it.
const SHOWN_BYTES: usize = 64 << 10;

pub struct Probing<'a> {
    pub inner: &'a dyn Caller,
    pub most_batches: u32,
}

/// Comes before the number of the batch in the step of the call that is shown its results.
const PROBED: &str = "/probed-";

fn too_many_batches(most: u32) -> Failure {
    let message = format!("it asked for more than {most} batches of probes; `limits.probe_batches` raises that");
    Failure::new(FailureKind::TooManyTurns, message)
}

impl Probing<'_> {
    /// The failure that ends a conversation if the call with this step asks for probes.
    pub fn refusal(step: &str, most_batches: u32) -> Option<Failure> {
        let batches = step.rsplit_once(PROBED).and_then(|(_, batches)| batches.parse().ok()).unwrap_or(0);
        (batches >= most_batches).then(|| too_many_batches(most_batches))
    }

    async fn converse(&self, mut ask: Ask) -> Result<Answer, Halt> {
        let step = ask.step.clone();
        let mut answer = self.inner.ask(ask.clone()).await?;
        let mut batches = 0;
        while let Ok(Reply::Probes { probes }) = &answer.reply {
            if batches == self.most_batches {
                answer.reply = Err(too_many_batches(batches));
                break;
            }
            batches += 1;
            if let Some(edited) = &answer.files {
                ask.request.files = edited.clone();
            }
            let (mut seconds, mut count) = (answer.seconds, 0);
            for probe in probes {
                count += 1;
                let files = ask.request.files.clone();
                let purpose = if ask.request.role() == Role::Qa { Purpose::Scenario } else { Purpose::Probe };
                let scratch_command = ScratchCommand { purpose, command: probe.command.clone(), files, oracle: None };
                let ran = self.inner.run(format!("{step}/probe-{batches}-{count}"), scratch_command.clone()).await?;
                seconds += ran.seconds;
                ask.request.probe_results.push(result_of(&scratch_command, ran));
            }
            ask.step = format!("{step}{PROBED}{batches}");
            if matches!(ask.context, Context::Kept(_)) {
                ask.context = Context::Kept(answer.context.clone());
            }
            let next = self.inner.ask(ask.clone()).await?;
            let probes = answer.probes.zip(next.probes).map(|(before, since)| before + count + since);
            answer = Answer { usage: answer.usage.plus(next.usage), seconds: seconds + next.seconds, probes, ..next };
        }
        Ok(answer)
    }
}

impl Caller for Probing<'_> {
    fn ask(&self, ask: Ask) -> BoxFuture<'_, Result<Answer, Halt>> {
        Box::pin(self.converse(ask))
    }

    fn run(&self, step: String, scratch_command: ScratchCommand) -> BoxFuture<'_, Result<Ran, Halt>> {
        self.inner.run(step, scratch_command)
    }
}

/// A command's result as an agent is shown it.
fn result_of(scratch_command: &ScratchCommand, ran: Ran) -> ProbeResult {
    let outputs = outputs_of(scratch_command, &ran).paths().cloned().collect();
    let shown = |bytes: &[u8]| match bytes.split_at_checked(SHOWN_BYTES) {
        Some((head, rest)) if !rest.is_empty() => {
            format!("{}\n[{} more bytes]", String::from_utf8_lossy(head), rest.len())
        }
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    let (exit_code, error) = match ran.ending {
        CommandEnding::Exited(code) => (Some(code), None),
        CommandEnding::Error(why) => (None, Some(why)),
    };
    ProbeResult {
        command: scratch_command.command.clone(),
        exit_code,
        stdout: shown(&ran.stdout),
        stderr: shown(&ran.stderr),
        error,
        outputs,
    }
}
