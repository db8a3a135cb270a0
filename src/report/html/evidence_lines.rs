//! Lines of JSON that name earlier lines by number, so that each thing is in a page once.

use std::collections::HashMap;
use std::io::Write;

use base64::Engine;
use serde::Serialize;

use super::document::json_for_page;
use super::unwritten;
use crate::support::digest::Digest;
use crate::support::error::Problem;

/// A shorter text gains too little from compression.
const LEAST_DEFLATED_BYTES: usize = 2048;
/// Higher levels take far longer, and save little on source code.
const DEFLATE_LEVEL: u8 = 4;

/// The number of a line, from 0.
pub type Line = u32;
/// The line of a text; null if there was no room for it.
pub type Text = Option<Line>;

#[derive(PartialEq, Eq, Hash)]
pub enum Thing {
    Text(Digest),
    Json(Digest),
    Packet(Digest),
    Key(String),
    /// The lines of a file around one of them.
    Excerpt(String, Digest, u64),
}

#[derive(Serialize)]
struct Deflated {
    deflated: String,
}

pub struct EvidenceLines<W> {
    out: W,
    pub deflates: bool,
    /// Past this many bytes, counted before compression, texts are only named.
    most_bytes: usize,
    pub bytes: usize,
    count: Line,
    pub written: HashMap<Thing, Line>,
}

impl<W: Write> EvidenceLines<W> {
    pub fn new(out: W, most_bytes: usize) -> Self {
        EvidenceLines { out, deflates: false, most_bytes, bytes: 0, count: 0, written: HashMap::new() }
    }

    pub fn text(&mut self, bytes: &[u8]) -> Result<Text, Problem> {
        self.stored(Digest::of(bytes), || Ok(bytes))
    }

    /// `read` is called only if the text is not there yet.
    pub fn stored<B: AsRef<[u8]>>(
        &mut self,
        digest: Digest,
        read: impl FnOnce() -> Result<B, Problem>,
    ) -> Result<Text, Problem> {
        if let Some(line) = self.written.get(&Thing::Text(digest)) {
            return Ok(Some(*line));
        }
        let bytes = read()?;
        let bytes = bytes.as_ref();
        if bytes.len() > self.most_bytes.saturating_sub(self.bytes) {
            return Ok(None);
        }
        let json = if self.deflates && bytes.len() >= LEAST_DEFLATED_BYTES {
            let deflated = miniz_oxide::deflate::compress_to_vec_zlib(bytes, DEFLATE_LEVEL);
            json_for_page(&Deflated { deflated: base64::engine::general_purpose::STANDARD.encode(deflated) })
        } else {
            json_for_page(&String::from_utf8_lossy(bytes))
        };
        self.write(Thing::Text(digest), &json, json.len().max(bytes.len())).map(Some)
    }

    pub fn json(&mut self, value: &impl Serialize) -> Result<Line, Problem> {
        let json = json_for_page(value);
        let thing = Thing::Json(Digest::of(&json));
        self.written.get(&thing).copied().map_or_else(|| self.write(thing, &json, json.len()), Ok)
    }

    fn write(&mut self, thing: Thing, json: &str, size: usize) -> Result<Line, Problem> {
        writeln!(self.out, "{json}").map_err(unwritten)?;
        self.written.insert(thing, self.count);
        self.bytes += size + 1;
        self.count += 1;
        Ok(self.count - 1)
    }
}
