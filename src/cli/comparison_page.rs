//! Where `compare` puts its page, so that it never replaces that of another comparison.

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::files::paths::real_path;
use crate::report::html::document::identity_tag;
use crate::score::compare::{Comparison, Options};
use crate::support::digest::{Digest, to_json};

/// A page names its comparison within this many bytes of its start.
const HEAD_BYTES: u64 = 512;

pub struct ComparisonPage {
    pub path: PathBuf,
    /// What the page is marked with.
    pub identity: String,
}

impl ComparisonPage {
    /// In the second run's folder: the plain name if that is free or holds this comparison, and otherwise one of its own.
    pub fn of(comparison: &Comparison, options: &Options) -> ComparisonPage {
        let (first, second) = (&comparison.first, &comparison.second);
        let [from, folder] = [first, second].map(|side| real_path(Path::new(&side.run)));
        let sides = ((from != folder).then(|| from.to_string_lossy()), &first.arm, &second.arm);
        let asked = (options.regrade, &options.treatments, comparison.margin.map(|check| check.margin));
        // A refusal shows nothing, so the comparison that follows its advice may take its place.
        let refusal = Digest::of(to_json(&sides)).short().to_string();
        let identity = if comparison.comparable {
            Digest::of(to_json(&(sides, asked))).short().to_string()
        } else {
            refusal.clone()
        };
        let stem = if comparison.redacted { "comparison-redacted" } else { "comparison" };
        let plain = Path::new(&second.run).join(format!("{stem}.html"));
        let is_free = !plain.exists()
            || head_of(&plain).is_some_and(|head| {
                [&identity, &refusal].iter().any(|identity| head.contains(&identity_tag(identity)))
            });
        let path = if is_free { plain } else { plain.with_file_name(format!("{stem}-{identity}.html")) };
        ComparisonPage { path, identity }
    }
}

fn head_of(path: &Path) -> Option<String> {
    let mut head = Vec::new();
    std::fs::File::open(path).ok()?.take(HEAD_BYTES).read_to_end(&mut head).ok()?;
    Some(String::from_utf8_lossy(&head).into_owned())
}
