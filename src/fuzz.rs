//! Seeded mutation fuzzing of the parsers. `FUZZ_CASES` raises the number of mutants per sample; `just torture` does.

use std::path::Path;

use crate::agent::protocol::{Request, Role};
use crate::agent::{recorded, reply, sarif};
use crate::corpus::import::{Project, code_review_bench, review_suite};
use crate::corpus::{Case, key::Key};
use crate::digest::Digest;
use crate::error::Problem;
use crate::limits::Limits;
use crate::packet::Packet;
use crate::tree::{Entry, Tree};

#[rustfmt::skip]
const TOKENS: &[&str] = &[
    "null", "-1", "0", "1e999", "18446744073709551615", "true", "[]", "{}", "\"\"", "\"../..\"", "\"é\\u0000\"", "\"\\ud800\"",
    "{", "}", "[", "\"", ",", ":", "\n", "\r", "\0", "\u{feff}", "é", "%", "```", "&a ", "*a", "data: ",
];

/// `sample` itself, and then copies with a few pieces dropped, repeated, replaced or cut off.
pub fn mutants(sample: &str) -> impl Iterator<Item = Vec<u8>> {
    let count = std::env::var("FUZZ_CASES").map_or(150, |count| count.parse().unwrap());
    let pattern = regex::Regex::new(r#""[^"]*"|\w+|(?s:.)"#).unwrap();
    let pieces: Vec<&str> = pattern.find_iter(sample).map(|piece| piece.as_str()).collect();
    let mut random = fastrand::Rng::with_seed(sample.len() as u64);
    (0..=count).map(move |number: usize| {
        let mut mutant: Vec<&[u8]> = pieces.iter().map(|piece| piece.as_bytes()).collect();
        for _ in 0..random.usize(1..=3).min(number) {
            let at = random.usize(..mutant.len());
            match random.u8(..12) {
                0 => mutant.truncate(at + 1),
                1 => mutant[at] = b"\xff",
                2 | 3 => mutant[at] = b"",
                4 => mutant.insert(at, mutant[at]),
                5..8 => mutant[at] = pieces[random.usize(..pieces.len())].as_bytes(),
                _ => mutant[at] = TOKENS[random.usize(..TOKENS.len())].as_bytes(),
            }
        }
        mutant.concat()
    })
}

/// Fails on a panic, on a refusal with no remedy, and if the sample itself is refused or no mutant is.
fn fuzz<T>(sample: &str, parse: impl Fn(&[u8]) -> Result<T, Vec<Problem>>) {
    let mut refused = 0;
    for (number, mutant) in mutants(sample).enumerate() {
        let shown = String::from_utf8_lossy(&mutant);
        let parsed = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| parse(&mutant)));
        if let Err(problems) = parsed.unwrap_or_else(|_| panic!("it panicked on:\n{shown}")) {
            let is_explained = !problems.is_empty() && problems.iter().all(|problem| !problem.remedy.is_empty());
            assert!(number > 0 && is_explained, "{problems:?} for:\n{shown}");
            refused += 1;
        }
    }
    assert!(refused > 0, "every mutant was accepted");
}

fn refusal(why: impl ToString) -> Vec<Problem> {
    Problem::new(why.to_string(), "none is due to an agent").into()
}

fn tree(files: impl IntoIterator<Item = (&'static str, Vec<u8>)>) -> Tree {
    files.into_iter().map(|(path, content)| (path.to_owned(), Entry::file(content))).collect()
}

#[test]
fn replies() {
    let packet = Packet::new(Default::default(), Tree::default(), "", Digest::of(""));
    let samples = [
        (
            Role::Review,
            "See {x}:\n```json\n{\"verdict\": \"changes_required\", \"findings\": [{\"id\": 1, \"text\": \"é\", \"line\": \"3-4\"}]}\n```",
        ),
        (
            Role::FollowUp,
            r#"{"closures": [{"id": "F1", "status": "open"}], "usage": {"cost_usd": 0.5, "input_tokens": 7}}"#,
        ),
        (Role::Validate, r#"{"probes": [{"command": ["sh", "-c", "true"]}]}"#),
    ];
    for (role, sample) in samples {
        fuzz(sample, |bytes| {
            let answer = reply::extract(bytes, role).map_err(refusal)?;
            assert!(reply::reported_usage(&answer).usd >= 0.0);
            reply::interpret(&answer, &Request::new(role, &packet), &Limits::default()).map_err(refusal)
        });
    }
}

const SARIF: &str = r#"{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "t", "rules": [{"id": "R", "messageStrings": {"m": {"text": "bad {0}"}}}]}},
 "results": [{"ruleIndex": 0, "level": "error", "message": {"id": "m", "arguments": ["x"]},
 "locations": [{"physicalLocation": {"artifactLocation": {"uri": "file:///a%20b.py"}, "region": {"startLine": 3}}}]}]}]}"#;

#[test]
fn sarif_logs() {
    fuzz(SARIF, |bytes| sarif::findings(bytes).map_err(refusal));
}

#[test]
fn recordings() {
    let names = recorded::Names { cases: [("c", vec!["a"])].into(), is_selection: false };
    let samples = [
        (
            "r.jsonl",
            "{\"case\": \"c\", \"repeat\": 2, \"findings\": [{\"id\": \"1\", \"text\": \"x\", \"line\": 3}]}\n{\"case\": \"c\", \"repeat\": 1, \"findings\": []}\n",
        ),
        ("r.csv", "case,snapshot,repeat,text,line,blocking\r\nc,a,1,\"x, y\",3,true\r\nc,a,2,z,,false\r\n"),
        ("c.sarif", SARIF),
    ];
    for (name, sample) in samples {
        fuzz(sample, |bytes| recorded::read(&tree([(name, bytes.to_vec())]), Path::new(name), &names));
    }
}

#[test]
fn keys() {
    fuzz(include_str!("../corpus/session-identity/key.yaml"), |bytes| {
        let document = crate::yaml::Document::from_bytes(bytes, Path::new("key.yaml"))?;
        crate::error::unless(document.typed::<Key>()?.check(&document), ())
    });
}

#[test]
fn patches() {
    let before = tree([("a.txt", b"one\ntwo\n".to_vec()), ("gone", b"x\n".to_vec())]);
    let after = tree([("a.txt", b"one\n2".to_vec()), ("new/b", b"y\n".to_vec())]);
    fuzz(&crate::tree::unified_diff(&before, &after).unwrap(), |bytes| {
        let patched = before.patched(&String::from_utf8_lossy(bytes)).map_err(refusal)?;
        assert!(patched.paths().all(|path| crate::tree::is_plain_path(path)));
        Ok(())
    });
}

/// Mutates each of `files` in turn. Whatever is imported must load as cases.
fn fuzz_import(files: &[(&'static str, &str)], import: impl Fn(&Path) -> Result<Project, Vec<Problem>>) {
    for (mutated, sample) in files {
        fuzz(sample, |bytes| {
            let folder = tempfile::tempdir().unwrap();
            let content = |path: &str, text: &str| if path == *mutated { bytes.to_vec() } else { text.into() };
            tree(files.iter().map(|(path, text)| (*path, content(path, text)))).write(folder.path()).unwrap();
            import(folder.path())?.write(&folder.path().join("out"))?;
            let cases: Vec<Case> =
                crate::corpus::load(&folder.path().join("out/corpus"), &[], &Limits::default()).unwrap();
            Ok(cases)
        });
    }
}

#[test]
fn review_suite_sources() {
    let packet = r#"{"candidate": {"diff": {"content": "+x"}}, "change_contract": {"goal": "Add x.", "acceptance_criteria": ["It adds."]}}"#;
    let expected = r#"{"packet_valid": true, "expected_verdict": "changes_required", "accepted_non_findings": [{"description": "Naming."}],
        "material_root_causes": [{"id": "r.1", "trigger": "Zero", "surface": "a.py:f", "consequence": "It divides.", "severity": "blocking"}]}"#;
    let files = [
        ("corpus.json", r#"{"cases": ["c.1"]}"#),
        ("reviewer/c.1/packet.json", packet),
        ("private/expectations/c.1.json", expected),
    ];
    fuzz_import(&files, review_suite::read);
}

#[test]
fn code_review_bench_sources() {
    let golden = r#"[{"pr_title": "Add x", "url": "https://example.com/o/r/pull/1", "comments": [{"comment": "It divides.", "severity": "High"}]}]"#;
    let candidates =
        r#"{"https://example.com/o/r/pull/1": {"tool": [{"text": "Zero.", "path": null, "line": null}], "other": []}}"#;
    let files = [("golden_comments/r.json", golden), ("results/j/candidates.json", candidates)];
    fuzz_import(&files, |source| code_review_bench::read(source, None));
}
