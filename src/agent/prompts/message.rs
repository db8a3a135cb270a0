//! Lays a request out as one message: instructions, then material, then the form of the answer.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{JUDGE_GROUP, Prompts};
use crate::files::tree::{Entry, Kind, Tree};
use crate::protocol::packet::Task;
use crate::protocol::{AssessRequest, FollowUpRequest, JudgeRequest, QaRequest, RoleRequest, ValidateRequest};
use crate::protocol::{Finding, ProbeResult, Request, Role};
use crate::support::digest::{Digest, to_json};
use crate::support::error::Problem;

/// How a model gets at the packet.
#[derive(Clone, Copy, Debug)]
pub enum PacketAccess {
    /// The files are in its working directory. The diff is always in the message.
    Folder,
    /// The diff and the files are in the message as far as they fit in `bytes`. Tools offer the rest.
    Inline { bytes: u64 },
}

/// What a conversation has been shown, so that a later turn need not repeat it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct AlreadyShown {
    files: BTreeMap<String, Digest>,
    /// The probe results of the current turn.
    probe_results: usize,
}

#[derive(Default)]
pub struct Message {
    pub text: String,
    /// Some of the packet is not in `text`.
    pub needs_tools: bool,
    /// What the conversation has been shown, this message included.
    pub memory: AlreadyShown,
}

/// A longer list of paths says little, and the model can list them itself.
const MOST_LISTED: usize = 200;

impl Prompts {
    /// `earlier` is `Some` when the message continues a conversation; `Memory::default()` will do with a `Folder`.
    pub fn message(
        &self,
        request: &Request,
        access: PacketAccess,
        earlier: Option<&AlreadyShown>,
    ) -> Result<Message, Problem> {
        let mut message =
            Message { text: String::new(), needs_tools: false, memory: earlier.cloned().unwrap_or_default() };
        let results = &request.probe_results;
        let seen = earlier.map_or(0, |memory| memory.probe_results);
        message.memory.probe_results = results.len();
        if earlier.is_none() || results.is_empty() {
            message.say(self.instructions.get(&request.role()).map_or("", String::as_str));
            request.judge_group().inspect(|_| message.say(JUDGE_GROUP));
            message.material(request, access, earlier.is_some())?;
        }
        results.iter().skip(seen).for_each(|result| message.probe_result(result));
        self.ask_for_answer(request, &mut message);
        Ok(message)
    }

    fn ask_for_answer(&self, request: &Request, message: &mut Message) {
        let shape = &self.shape;
        message.say("# Answer");
        match request.role() {
            Role::Repair if shape.edits_files => message.say("Edit the files in the working directory."),
            Role::Repair => message.say(
                "`patch` is a unified diff against the files as they are now, with `--- a/PATH` and `+++ b/PATH` headers.",
            ),
            Role::Review | Role::FollowUp | Role::Qa if !request.task.criteria.is_empty() => {
                message.say("Assess every criterion; one that the material cannot show is `unsupported`.");
            }
            _ => {}
        }
        if shape.offers_probes(request.role()) {
            message.say(&format!(
                "To have commands run first, on a copy of the files with no network, list them in `probes`, each as a \
                 program and its arguments. The rest of that reply is ignored. You may do so at most {} times. \
                 To answer, leave `probes` empty.",
                shape.probe_batches
            ));
        }
        match self.schemas.get(&request.role()) {
            Some(schema) => message.say(&format!("One JSON object with this schema: {}", schema.get())),
            None => message.say(&format!("One JSON object: {}", shape.reply(request).sketch())),
        }
    }
}

impl Message {
    fn say(&mut self, paragraph: &str) {
        self.text += paragraph;
        self.text += if paragraph.ends_with('\n') { "\n" } else { "\n\n" };
    }

    /// `text` unchanged, in a fence that nothing in it can close.
    fn quote(&mut self, heading: &str, text: &str) {
        let longest_run = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(3.max(longest_run + 1));
        let line_end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
        self.say(&format!("{heading}\n{fence}\n{text}{line_end}{fence}"));
    }

    fn material(&mut self, request: &Request, access: PacketAccess, continues: bool) -> Result<(), Problem> {
        if let RoleRequest::Split(split) = &request.asks {
            self.say(&format!("# Rubric\n{}", split.rubric));
            self.quote("# Review", &split.review);
            return Ok(());
        }
        if !continues {
            self.task(&request.task);
        }
        match &request.asks {
            RoleRequest::Validate(ValidateRequest { rubric, .. })
            | RoleRequest::Judge(JudgeRequest { rubric, .. })
            | RoleRequest::Assess(AssessRequest { rubric, .. }) => self.say(&format!("# Rubric\n{rubric}")),
            _ => request.strategy().iter().for_each(|strategy| self.say(&format!("# Strategy\n{strategy}"))),
        }
        let diff_heading = if request.earlier().is_some() { "# Diff of the repair" } else { "# Diff" };
        let room = match access {
            PacketAccess::Folder => u64::MAX,
            PacketAccess::Inline { bytes } => bytes,
        };
        let room_for_files = room.checked_sub(request.diff.len() as u64);
        if room_for_files.is_none() {
            self.needs_tools = true;
            self.say(&format!("{diff_heading}\nIt has {} bytes. Read it with `read_diff`.", request.diff.len()));
        } else if !request.diff.is_empty() {
            self.quote(diff_heading, &request.diff);
        }
        match access {
            _ if request.files.is_empty() => {}
            PacketAccess::Folder => {
                self.list("They are in the working directory, as they are after the change.", &request.files)
            }
            PacketAccess::Inline { .. } => self.files(&request.files, room_for_files.unwrap_or(0))?,
        }
        self.role_material(&request.asks, continues);
        Ok(())
    }

    fn role_material(&mut self, asks: &RoleRequest, continues: bool) {
        match asks {
            RoleRequest::Review(_) | RoleRequest::Qa(QaRequest { earlier: None }) => {}
            RoleRequest::FollowUp(FollowUpRequest { earlier, .. })
            | RoleRequest::Qa(QaRequest { earlier: Some(earlier) }) => {
                if !continues {
                    earlier.history.iter().for_each(|reply| self.quote("# An earlier reply of yours", &to_json(reply)));
                }
                self.repairs(earlier.repairs.as_deref().unwrap_or_default(), &earlier.open);
                let others = earlier.repaired.iter().flatten().filter(|finding| !earlier.open.contains(finding));
                others.for_each(|finding| self.finding("# Also given to the author; it needs no closure", finding));
            }
            RoleRequest::Repair(repair) => self.repairs(&repair.repairs, &repair.open),
            RoleRequest::Validate(validate) => self.finding("# Claim", &validate.claim),
            RoleRequest::Evidence(evidence) => {
                self.quote("# The conclusion so far", &to_json(&evidence.verification));
                evidence.assessments.iter().for_each(|result| self.quote("# Assessment", &to_json(result)));
            }
            RoleRequest::Split(_) => {}
            RoleRequest::Draft(draft) => {
                self.quote("# The later commit's message", &draft.fix_message);
                self.quote("# The later commit's diff", &draft.fix_diff);
                self.quote("# The later commit's changes to tests", &draft.fix_tests);
            }
            RoleRequest::Assess(assess) => self.finding("# Claim", &assess.claim),
            RoleRequest::Judge(group) if group.is_group() => {
                for defect in &group.defects {
                    self.quote(&format!("# Expected defect {}", to_json(&defect.id)), &defect.text);
                }
                group.claims.iter().for_each(|claim| self.finding("# Claim", claim));
            }
            RoleRequest::Judge(judge) => {
                self.quote("# Expected defect", &judge.expected);
                self.finding("# Claim", &judge.claim);
            }
        }
    }

    fn repairs(&mut self, summaries: &[String], open: &[Finding]) {
        summaries.iter().for_each(|summary| self.quote("# The author's summary of a repair", summary));
        open.iter().for_each(|finding| self.finding("# Open finding", finding));
    }

    fn task(&mut self, task: &Task) {
        if !task.goal.is_empty() {
            self.say(&format!("# Task\n{}", task.goal));
        }
        task.criteria
            .iter()
            .for_each(|criterion| self.say(&format!("Criterion `{}`: {}", criterion.id, criterion.text)));
        task.notes.iter().for_each(|notes| self.say(&format!("Notes: {}", outline(notes, "\n"))));
        task.checks.iter().for_each(|check| self.say(&format!("This command must pass: {}", to_json(check))));
    }

    fn files(&mut self, files: &Tree, room: u64) -> Result<(), Problem> {
        let known = std::mem::take(&mut self.memory.files);
        let fresh = files.filtered(|path| known.get(path).copied() != files.get(path).map(|entry| entry.blob.digest()));
        let headings: usize = fresh.paths().map(|path| path.len() + "## \n```\n```\n\n".len()).sum();
        if fresh.bytes().saturating_add(headings as u64) > room {
            self.needs_tools = true;
            self.list("They are too large for this message. Use `list_files`, `read_file` and `search`.", files);
            return Ok(());
        }
        self.say(match known.is_empty() {
            true => "# Files after the change",
            false => "# Files that are different now\nAll others are as you last saw them.",
        });
        for (path, entry) in fresh.iter() {
            let (text, remark) = shown(entry)?;
            self.quote(
                &format!("## {}{}", one_line(path), remark.map(|remark| format!(" ({remark})")).unwrap_or_default()),
                &text,
            );
        }
        for path in known.keys().filter(|path| files.get(path).is_none()) {
            self.say(&format!("## {} (deleted)", one_line(path)));
        }
        self.memory.files = files.iter().map(|(path, entry)| (path.clone(), entry.blob.digest())).collect();
        Ok(())
    }

    fn list(&mut self, how: &str, files: &Tree) {
        let listed = files.paths().filter(|_| files.len() <= MOST_LISTED);
        let paths: String = listed.map(|path| format!("\n- {}", one_line(path))).collect();
        self.say(&format!("# Files ({})\n{how}{paths}", files.len()));
    }

    fn finding(&mut self, heading: &str, finding: &Finding) {
        self.quote(&format!("{heading} {}", to_json(&finding.id)), &finding.in_full());
    }

    fn probe_result(&mut self, result: &ProbeResult) {
        let ending = result.exit_code.map(|code| format!("It exited with status {code}.")).or(result.error.clone());
        self.say(&format!("# Result of your probe {}\n{}", to_json(&result.command), ending.unwrap_or_default()));
        for (heading, output) in [("## stdout", &result.stdout), ("## stderr", &result.stderr)] {
            if !output.is_empty() {
                self.quote(heading, output);
            }
        }
    }
}

/// The task as a person would read it: its goal, and then all else that it has.
pub fn task_text(task: &Task) -> String {
    let mut message = Message::default();
    message.say(&task.goal);
    message.task(&Task { goal: String::new(), ..task.clone() });
    format!("{}\n", message.text.trim())
}

/// The task and the diff, and no word of what to do with them.
pub fn change_text(request: &Request) -> String {
    let mut message = Message::default();
    message.task(&request.task);
    message.quote("# Diff", &request.diff);
    message.text
}

/// A file as text, with a remark where that is not simply its content.
pub fn shown(entry: &Entry) -> Result<(String, Option<&'static str>), Problem> {
    let content = entry.blob.read()?;
    if content.contains(&0) {
        return Ok((String::new(), Some("binary, and not shown")));
    }
    Ok(match String::from_utf8(content) {
        Ok(text) => (text, (entry.kind == Kind::Symlink).then_some("a symbolic link to this path")),
        Err(error) => {
            (String::from_utf8_lossy(error.as_bytes()).into_owned(), Some("bytes that are not UTF-8 are replaced"))
        }
    })
}

fn one_line(path: &str) -> String {
    if path.contains(char::is_control) { to_json(&path) } else { path.to_owned() }
}

/// Nested notes as an indented list, which unlike JSON leaves their text as it is.
fn outline(value: &Value, line_start: &str) -> String {
    let deeper = format!("{line_start}  ");
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(|item| format!("{line_start}- {}", outline(item, &deeper))).collect(),
        Value::Object(entries) => {
            entries.iter().map(|(name, item)| format!("{line_start}- {name}: {}", outline(item, &deeper))).collect()
        }
        other => other.to_string(),
    }
}
