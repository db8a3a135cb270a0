//! What a cell of the grid opens: its grade, its packets, its calls, and the code that its findings point at.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::Write;

use serde::Serialize;

use super::evidence_lines::{EvidenceLines, Line, Text, Thing};
use crate::grade::attempt::AttemptGrade;
use crate::grade::standard::Standard;
use crate::grade::unit::Work;
use crate::grade::{Cost, Graded, Outcome};
use crate::protocol::Review;
use crate::protocol::call::Failure;
use crate::protocol::packet::{Packet, Task};
use crate::protocol::recorded::Recording;
use crate::protocol::text::{self, LeftOut, TextReading};
use crate::report::figures;
use crate::run::Run;
use crate::run::stored_calls::{Callee, StoredCall};
use crate::support::digest::Digest;
use crate::support::error::Problem;
use crate::support::names::name_of;
use crate::support::printable::shortened;

/// The files of a packet that the viewer sends at once, changed ones first. It fetches the others when asked.
const SERVED_FILE_BYTES: u64 = 1 << 20;
/// A file on disk holds a packet whole up to this size, and of a larger one the changed files that fit in it.
const SAVED_FILE_BYTES: u64 = 32 << 10;
/// Of what an agent printed beside its reply, such as every turn of a coding CLI. The viewer shows any amount.
const SAVED_TRANSCRIPT_BYTES: usize = 32 << 10;
/// On each side of a line that a finding names.
const EXCERPT_LINES: u64 = 4;
const LONGEST_EXCERPT_LINE: usize = 400;

/// Writes the evidence of units. The last line of each is a [`UnitEvidence`].
pub struct EvidenceWriter<'a, W> {
    run: &'a Run,
    standard: &'a Standard,
    lines: EvidenceLines<W>,
    is_for_file: bool,
}

#[derive(Serialize)]
struct UnitEvidence {
    outcome: Line,
    key: Line,
    /// By snapshot, in the order in which they were shown.
    packets: Vec<(String, Line)>,
    /// The code around each place that an attempt's findings name.
    excerpts: Vec<Line>,
    calls: Vec<CallEvidence>,
    /// The reply of an agent that is not called.
    recording: Option<Line>,
    /// Each review that was written for a person.
    readings: Vec<ReadingEvidence>,
    time: Option<String>,
    cost: Option<String>,
}

#[derive(Serialize)]
struct ReadingEvidence {
    raw: Text,
    /// Null if it could not be read; `unread` then says why.
    review: Option<Line>,
    unread: Option<String>,
    by_splitter: bool,
    left_out: Line,
}

#[derive(Serialize)]
struct CallEvidence {
    step: String,
    role: String,
    agent: Option<String>,
    model: Option<String>,
    failure: Option<Failure>,
    time: String,
    cost: Option<String>,
    request: Text,
    stdout: Text,
    stderr: Text,
    answer: Option<Text>,
}

#[derive(Serialize)]
struct PacketEvidence<'a> {
    task: &'a Task,
    diff: Text,
    files: Vec<FileEvidence<'a>>,
    /// How many more the packet has.
    other_files: usize,
}

#[derive(Serialize)]
struct Excerpt<'a> {
    path: &'a str,
    /// The number of the first of `lines`.
    from: u64,
    lines: Vec<String>,
}

#[derive(Serialize)]
struct FileEvidence<'a> {
    path: &'a str,
    digest: Digest,
    content: Text,
}

impl<'a, W: Write> EvidenceWriter<'a, W> {
    pub fn new(run: &'a Run, standard: &'a Standard, out: W, most_bytes: usize) -> Self {
        EvidenceWriter { run, standard, lines: EvidenceLines::new(out, most_bytes), is_for_file: false }
    }

    /// For a page that is kept and sent around, and so must be small.
    pub fn for_file(run: &'a Run, standard: &'a Standard, out: W, most_bytes: usize) -> Self {
        let mut writer = EvidenceWriter::new(run, standard, out, most_bytes);
        (writer.is_for_file, writer.lines.deflates) = (true, true);
        writer
    }

    /// Goes on with the units of another run, whose keys may differ.
    pub fn turn_to(&mut self, run: &'a Run, standard: &'a Standard) {
        (self.run, self.standard) = (run, standard);
        self.lines.written.retain(|thing, _| !matches!(thing, Thing::Key(_)));
    }

    pub fn bytes(&self) -> usize {
        self.lines.bytes
    }

    pub fn unit(&mut self, graded: &Graded) -> Result<Line, Problem> {
        let (run, unit) = (self.run, &graded.unit);
        let case =
            run.inputs().cases.get(&unit.case).ok_or_else(|| run.calls().damaged(format!("`{unit}` has no case")))?;
        let snapshots: Vec<&String> = match (&unit.work, &graded.outcome) {
            (Work::Attempt(snapshot), _) => vec![snapshot],
            (_, Outcome::Loop(grade)) => vec![&grade.snapshot],
            _ => case.key.sequence.iter().collect(),
        };
        let mut packets = Vec::new();
        for (snapshot, packet) in snapshots.into_iter().filter_map(|name| case.packets.get_key_value(name)) {
            packets.push((snapshot.clone(), self.packet(packet)?));
        }
        let calls = run.calls().of(unit)?;
        let recording = run.schedule().recording(unit).flatten();
        let mut readings = Vec::new();
        for call in calls.iter().filter(|call| call.record.is_text) {
            let raw = run.calls().output(call)?.written(true).text();
            let TextReading { review, left_out } = text::read(&raw);
            readings.push(self.reading(&raw, review.as_ref().map_err(ToString::to_string), &left_out)?);
        }
        if let Some(Recording { review, text: Some((raw, left_out)) }) = recording {
            readings.push(self.reading(raw, review.as_ref().map_err(|failure| failure.message.clone()), left_out)?);
        }
        let evidence = UnitEvidence {
            readings,
            excerpts: self.excerpts(&graded.outcome, &case.packets)?,
            outcome: self.lines.json(&graded.outcome)?,
            key: self.key(&unit.case)?,
            packets,
            calls: calls
                .into_iter()
                .filter(|call| call.id != 0)
                .map(|call| self.call(call))
                .collect::<Result<_, _>>()?,
            recording: recording
                .and_then(|recording| recording.review.as_ref().ok())
                .map(|review| self.lines.json(review))
                .transpose()?,
            time: graded.seconds.map(figures::seconds),
            cost: graded.cost.as_ref().map(figures::cost),
        };
        self.lines.json(&evidence)
    }

    fn reading(
        &mut self,
        raw: &str,
        review: Result<&Review, String>,
        left_out: &[LeftOut],
    ) -> Result<ReadingEvidence, Problem> {
        let split = if review.is_err() { self.run.split_review(raw)? } else { None };
        let review = split.as_ref().map_or(review, Ok);
        Ok(ReadingEvidence {
            by_splitter: split.is_some(),
            raw: self.lines.text(raw.as_bytes())?,
            review: review.as_ref().ok().map(|review| self.lines.json(review)).transpose()?,
            unread: review.err(),
            left_out: self.lines.json(&left_out)?,
        })
    }

    fn key(&mut self, case: &str) -> Result<Line, Problem> {
        self.once(Thing::Key(case.to_owned()), |this| {
            this.lines.json(&this.standard.ruled_key(case).map(|ruled| ruled.key))
        })
    }

    pub fn packet(&mut self, packet: &Packet) -> Result<Line, Problem> {
        self.once(Thing::Packet(packet.identity()), |this| {
            let diff = this.lines.text(packet.diff.as_bytes())?;
            let changed: HashSet<&str> = packet.diff.lines().filter_map(|line| line.strip_prefix("+++ b/")).collect();
            let mut entries: Vec<_> = packet.files.iter().collect();
            entries.sort_by_key(|(path, _)| !changed.contains(path.as_str()));
            let (all, size) = (entries.len(), entries.iter().map(|(_, entry)| entry.blob.size()).sum::<u64>());
            if this.is_for_file && size > SAVED_FILE_BYTES {
                entries.retain(|(path, _)| changed.contains(path.as_str()));
            }
            let (mut files, mut room) =
                (Vec::new(), if this.is_for_file { SAVED_FILE_BYTES } else { SERVED_FILE_BYTES });
            for (path, entry) in entries {
                let (digest, left) = (entry.blob.digest(), room.checked_sub(entry.blob.size()));
                room = left.unwrap_or(room);
                let content = if left.is_some() { this.lines.stored(digest, || entry.blob.read())? } else { None };
                files.push(FileEvidence { path, digest, content });
            }
            this.lines.json(&PacketEvidence { task: &packet.task, diff, other_files: all - files.len(), files })
        })
    }

    fn excerpts(&mut self, outcome: &Outcome, packets: &BTreeMap<String, Packet>) -> Result<Vec<Line>, Problem> {
        let Outcome::Attempt(AttemptGrade { review, .. }) = outcome else { return Ok(Vec::new()) };
        let findings = review.findings.iter().map(|graded| &graded.finding);
        let places: BTreeSet<_> = findings.filter_map(|finding| finding.file.as_ref().zip(finding.line)).collect();
        let mut excerpts = Vec::new();
        for (path, line) in places {
            let Some(entry) = packets.get(&review.snapshot).and_then(|packet| packet.files.get(path)) else { continue };
            excerpts.push(self.once(Thing::Excerpt(path.clone(), entry.blob.digest(), line), |this| {
                let (text, from) = (entry.blob.text()?.unwrap_or_default(), line.saturating_sub(EXCERPT_LINES).max(1));
                let around =
                    (1..).zip(text.lines()).filter(|(at, _)| *at >= from && line.abs_diff(*at) <= EXCERPT_LINES);
                let lines = around.map(|(_, text)| shortened(text, LONGEST_EXCERPT_LINE)).collect();
                this.lines.json(&Excerpt { path, from, lines })
            })?);
        }
        Ok(excerpts)
    }

    fn call(&mut self, call: StoredCall) -> Result<CallEvidence, Problem> {
        let calls = self.run.calls();
        let (output, record) = (calls.output(&call)?, call.record);
        let (role, agent) = match record.callee {
            Callee::Agent { agent, role } => (name_of(&role), Some(agent)),
            Callee::Command { role } => (name_of(&role), None),
        };
        let is_long_transcript =
            self.is_for_file && output.answer.is_some() && output.stdout.len() > SAVED_TRANSCRIPT_BYTES;
        Ok(CallEvidence {
            step: call.step,
            role,
            model: record.model,
            failure: record.failure,
            time: figures::seconds(record.seconds),
            cost: agent.as_ref().map(|_| figures::cost(&Cost::from(record.usage))),
            agent,
            request: self.lines.stored(record.request, || calls.content(record.request))?,
            stdout: if is_long_transcript { None } else { self.lines.text(&output.stdout)? },
            stderr: self.lines.text(&output.stderr)?,
            answer: output.answer.map(|answer| self.lines.text(&answer)).transpose()?,
        })
    }

    fn once(&mut self, thing: Thing, write: impl FnOnce(&mut Self) -> Result<Line, Problem>) -> Result<Line, Problem> {
        if let Some(line) = self.lines.written.get(&thing) {
            return Ok(*line);
        }
        let line = write(self)?;
        self.lines.written.insert(thing, line);
        Ok(line)
    }
}
