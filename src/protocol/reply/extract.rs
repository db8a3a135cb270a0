//! Finds the one JSON answer in what an agent wrote. A draft, an example or a quotation is never taken for it.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use super::{answer_keys, malformed};
use crate::protocol::Role;
use crate::protocol::call::Failure;
use crate::protocol::lenient::{self, Break, RereadLimit};
use crate::protocol::reasoning::{self, Expected};
use crate::support::names::fold_name;

/// The end of a sentence that offers what follows as an example.
static SHOWS_EXAMPLE: LazyLock<Regex> = LazyLock::new(|| {
    let cues = r"for example|for instance|e\.g\.|such as|examples?( [a-z]+)?:|(format|schema|template|shape)( [a-z ]{0,30})? (is|be)|(^|the |expected )(format|schema|template):|looks? like|would (reply|answer|return|say|be|output)";
    Regex::new(&format!(r"({cues})[^.!?]{{0,40}}$")).expect("the pattern is valid")
});
/// A key and the start of its value, quoted in any way or not at all.
static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(\{[ \t\r\n]*)?["'“*]*([A-Za-z]+)(["'”]?)\**[ ]?:[ *"'“`]*([A-Za-z_ -]{0,20})"#)
        .expect("the pattern is valid")
});
/// The values by which an answer decides.
const DECISIONS: [&str; 11] =
    ["clean", "changes_required", "blocked", "confirmed", "rejected", "yes", "no", "unsure", "real", "false", "minor"];

/// The one JSON answer in `output`, which may stand in a Markdown fence or among sentences, after any reasoning.
pub fn extract(output: &[u8], role: Role) -> Result<Map<String, Value>, Failure> {
    let text = std::str::from_utf8(output).map_err(|_| malformed("the reply is not UTF-8"))?;
    if text.trim().is_empty() {
        return Err(malformed("the agent printed nothing"));
    }
    let bare = |text| match lenient::whole(text) {
        Some(Value::Object(object)) if is_answer(&object, role) => Some(object),
        _ => None,
    };
    if let Some(answer) = bare(text) {
        return Ok(answer);
    }
    let parted = reasoning::part(text, Expected::Json);
    if parted.answer.trim().is_empty() {
        return Err(malformed("the reply is all reasoning, with no answer after it"));
    }
    bare(&parted.answer).map_or_else(|| among_sentences(&parted.answer, role), Ok)
}

fn is_answer(object: &Map<String, Value>, role: Role) -> bool {
    answer_keys(role).iter().chain(&["probes"]).any(|key| object.contains_key(*key))
}

fn among_sentences(text: &str, role: Role) -> Result<Map<String, Value>, Failure> {
    let (mut found, mut first_break, mut at) = (None::<(Map<String, Value>, &str, &str)>, None, 0);
    let mut rereads = RereadLimit::for_text(text);
    // What follows the answer, without the JSON in it.
    let mut sequel = String::new();
    while let Some(start) = text[at..].find('{').map(|offset| at + offset) {
        let rest = &text[start..];
        sequel += &text[at..start];
        if !lenient::opens_object(rest) {
            sequel.push('{');
            at = start + 1;
            continue;
        }
        match lenient::leading(rest) {
            Ok((Value::Object(object), length)) if is_answer(&object, role) => {
                if found.as_ref().is_some_and(|(earlier, ..)| *earlier != object) {
                    return Err(malformed("the reply holds two different JSON answers"));
                }
                at = start + length;
                found = Some((object, &text[..start], &text[at..]));
                sequel.clear();
            }
            Ok((_, length)) => at = start + length,
            // What lies inside or before an unfinished object may be a quotation, not the answer.
            Err(Break { is_cut_off: true, .. }) => return Err(malformed("the reply's JSON is cut off")),
            Err(broken) => {
                let object = &rest[..extent(rest, broken.at)];
                if !rereads.spend(broken.read.max(object.len())) {
                    return Err(malformed("the reply is a tangle of braces"));
                }
                let names = |key: &&str| object.contains(&format!("\"{key}\""));
                let is_an_attempt = answer_keys(role).iter().chain(&["findings", "reason"]).any(names);
                if is_an_attempt && !is_template(rest, broken.at) {
                    return Err(malformed(format!("the reply's JSON is broken: {}", broken.why)));
                }
                first_break.get_or_insert(broken.why);
                at = start + object.len();
            }
        }
    }
    sequel += &text[at..];
    let Some((answer, before, after)) = found else {
        let detail = first_break.map(|why| format!(" ({why})")).unwrap_or_default();
        return Err(malformed(format!("the reply holds no JSON object with `{}`{detail}", answer_keys(role)[0])));
    };
    if answers_again(&sequel, &answer, role) {
        Err(malformed("the reply's JSON is followed by another answer, which is broken"))
    } else if is_example(before, after) {
        Err(malformed("the reply's only JSON is given as an example"))
    } else {
        Ok(answer)
    }
}

/// The length of a broken object: up to the brace that closes it, or else to the end of its fence or paragraph.
fn extent(text: &str, breaks_at: usize) -> usize {
    let mut depth = 0_usize;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'{' => depth += 1,
            b'}' if depth == 1 => return at + 1,
            b'}' => depth -= 1,
            b'\n' if at >= breaks_at && ["\n```", "\n\n"].iter().any(|end| text[at..].starts_with(end)) => return at,
            _ => {}
        }
    }
    text.len()
}

/// Whether an object stops being JSON at a placeholder, as in `{"verdict": "clean" | "blocked", "findings": [...]}`.
fn is_template(text: &str, breaks_at: usize) -> bool {
    let is_in_list_of_findings = text
        .get(..breaks_at)
        .is_some_and(|before| before.contains("\"changes_required\"") && before.contains("\"findings\""));
    let rest = text.get(breaks_at..).unwrap_or_default().trim_start_matches('.');
    let is_gap = text.get(breaks_at..).is_some_and(|rest| rest.starts_with("..")) || rest.starts_with('…');
    // An answer that trails off in dots after asking for changes is an answer, and a broken one.
    (is_gap && !is_in_list_of_findings) || rest.starts_with(['|', '<']) || rest.starts_with("or ")
}

/// Whether the text after an answer starts another one, or decides otherwise.
fn answers_again(sequel: &str, answer: &Map<String, Value>, role: Role) -> bool {
    let contradicts = |entry: regex::Captures<'_>| {
        let (key, is_quoted) = (entry[2].to_lowercase(), !entry[3].is_empty());
        let said = fold_name(&entry[4]);
        let decision = DECISIONS
            .iter()
            .find(|name| said.strip_prefix(**name).is_some_and(|rest| rest.is_empty() || rest.starts_with('_')));
        let own = answer.get(&key).and_then(Value::as_str).map(fold_name);
        let differs = decision.is_some_and(|decision| own.as_deref() != Some(decision));
        let is_own_key = answer_keys(role).contains(&key.as_str());
        (is_own_key && differs && own.is_some())
            || ((is_own_key || key == "findings") && entry.get(1).is_some() && (is_quoted || decision.is_some()))
    };
    sequel.trim_end().ends_with('{') || ENTRY.captures_iter(sequel).any(contradicts)
}

/// An answer that ends the reply is the answer, however it is introduced.
fn is_example(before: &str, after: &str) -> bool {
    let before = before.trim_end().trim_end_matches("json").trim_end_matches('`').trim_end();
    let line = &before[before.rfind('\n').map_or(0, |at| at + 1)..];
    let line = line[line.ceil_char_boundary(line.len().saturating_sub(200))..].to_lowercase();
    after.contains(char::is_alphabetic) && SHOWS_EXAMPLE.is_match(&line)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    const CLEAN: &str = r#"{"verdict": "clean", "findings": []}"#;
    const BLOCKED: &str = r#"{"verdict": "blocked"}"#;

    fn extracted(text: &str) -> Result<Value, String> {
        extract(text.as_bytes(), Role::Review).map(Value::Object).map_err(|failure| failure.message)
    }

    #[test]
    fn two_rival_answers_are_malformed_but_one_said_twice_is_not() {
        assert!(extracted(&format!("{CLEAN} or {BLOCKED}")).unwrap_err().contains("two different"));
        assert_eq!(extracted(&format!("{BLOCKED} again: {BLOCKED}")), Ok(json!({"verdict": "blocked"})));
    }

    #[test]
    fn an_answer_quoted_before_or_inside_a_cut_off_one_is_not_taken() {
        for text in [r#"{"quoted": {"verdict": "clean"}, "verdict": "chan"#, r#"{"verdict": "clean"} no: {"verdict": "#]
        {
            assert!(extracted(text).unwrap_err().contains("cut off"));
        }
    }

    #[test]
    fn a_draft_in_reasoning_is_never_the_answer_however_that_is_marked() {
        let marks = [
            ("<think>", "</think>"),
            ("Sure. <Thinking>", "</Thinking>"),
            ("<reasoning effort=\"high\">", "</reasoning>"),
            ("<seed:think>", "</seed:think>"),
            ("<think><reflection>hm</reflection>", "</think>"),
            ("", "</think>"),
            ("[THINK]", "[/THINK]"),
            ("◁think▷", "◁/think▷"),
            ("<|begin_of_thought|>", "<|end_of_thought|>"),
            ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
            ("analysisWe need", "assistantfinal"),
            ("<|channel>thought\n", "<channel|>"),
            ("Thinking...\n", "\n...done thinking.\n"),
            ("```thinking\n", "\n```\n"),
            ("## Reasoning\n", "\n## Final answer\n"),
        ];
        for (at, (opens, closes)) in marks.iter().enumerate() {
            let draft = format!("{opens} Could be {CLEAN} but {{\"verd");
            assert_eq!(extracted(&format!("{draft}{closes}{BLOCKED}")), Ok(json!({"verdict": "blocked"})), "{opens}");
            for sequel in ["", "There is a bug.", r#"{"verdict": changes}"#] {
                assert!(extracted(&format!("{opens} Could be {CLEAN}. {closes}{sequel}")).is_err(), "{opens} {sequel}");
            }
            // The last two are also ordinary Markdown, so alone they mark nothing.
            if !opens.is_empty() && at < marks.len() - 2 {
                assert!(extracted(&format!("{opens} Could be {CLEAN}")).is_err(), "{opens}");
            }
        }
    }

    #[test]
    fn a_mark_of_reasoning_in_a_finding_or_in_backticks_is_text() {
        for text in ["strips <think>", "leaves </think> in", "<think>a</think>", "[THINK]", "<|channel|>analysis"] {
            let answer = json!({"verdict": "changes_required", "findings": [{"id": "1", "text": text}]});
            for reply in [format!("<think>{CLEAN}</think>{answer}"), format!("On `<think>`: {answer} See `</think>`.")]
            {
                assert_eq!(extracted(&reply).as_ref(), Ok(&answer));
            }
        }
    }

    #[test]
    fn an_example_is_not_taken_in_place_of_a_broken_answer() {
        let broken = [
            r#"{"verdict": "changes_required" "findings": []}"#,
            r#"{"findings": [{"text": "says "hi" twice"}], "verdict": "changes_required"}"#,
            r#"{"verdict": "changes_required", "findings": [{"text": "x"}, ...]}"#,
            "{verdict: changes_required, findings: [oops]}",
            "{'verdict': 'changes_required', 'findings': [{'blocking': True}]}",
            "{“verdict”: “changes_required”}",
            "verdict: changes_required\nfindings:\n- text: x",
            "{",
        ];
        for answer in broken {
            assert!(extracted(&format!("Like so. {CLEAN}\nMine:\n{answer}")).is_err(), "{answer}");
        }
        assert!(extracted(&format!("{} as in {CLEAN}", broken[0])).is_err());
        assert!(extracted(&format!("The format is {CLEAN}. I found a bug.")).unwrap_err().contains("example"));
        assert!(extracted(&format!(r#"{{"verdict": oops, "quoted": {CLEAN}}}"#)).is_err());
    }

    #[test]
    fn templates_code_and_remarks_around_an_answer_do_no_harm() {
        let around = [
            (r#"The format is {"verdict": "clean" | "blocked", "findings": [...]}. Mine:"#, ""),
            (r#"It returns {"ok": True} and {verdict: 1}."#, r#"It logs {"n": len(x)}."#),
            ("Here it is in the requested format:\n```json", "```\nMy verdict: blocked, since the diff is missing."),
            ("Reasoning: the diff is missing.", ""),
        ];
        for (before, after) in around {
            assert_eq!(
                extracted(&format!("{before}\n{BLOCKED}\n{after}")),
                Ok(json!({"verdict": "blocked"})),
                "{before}"
            );
        }
    }

    #[test]
    fn slips_that_can_mean_only_one_thing_are_read() {
        let slips = [
            "Here: {\"verdict\": \"blocked\", \"reason\": \"a\nb\",}",
            "{\n// mine\n\"verdict\": \"blocked\", \"reason\": \"a\\nb\"}",
            "\u{feff}```json\n{verdict: 'blocked', 'reason': 'a\\nb'}\n```",
        ];
        for text in slips {
            assert_eq!(extracted(text), Ok(json!({"verdict": "blocked", "reason": "a\nb"})), "{text}");
        }
    }

    #[test]
    fn a_flood_of_braces_is_refused() {
        for unit in ["{\"a\":", "{\"a\"x", "{\"a\":[}", "<think>{\""] {
            assert!(extracted(&unit.repeat(20_000)).is_err());
        }
    }

    proptest! {
        #![proptest_config(crate::support::seeded_properties())]

        #[test]
        fn an_answer_survives_any_prose_around_it(text in "(```|</?think>|[{}\"\\\\]|\\PC){0,40}", prose in "([a-z .`\n]|\\{x\\}|\\{\\}){0,30}") {
            let answer = json!({"verdict": "changes_required", "findings": [{"id": "1", "text": text}]});
            prop_assert_eq!(extracted(&format!("{prose}\n```json\n{answer}\n```\n{prose}")), Ok(answer));
        }

        #[test]
        fn no_part_of_an_answer_is_read_as_an_answer(length in 1_usize..120) {
            let answer = r#"{"verdict": "changes_required", "findings": [{"id": "1", "text": "a", "quoted": {"verdict": "clean"}}, {"id": "2", "text": "b"}]}"#;
            prop_assert!(extracted(&answer[..length]).is_err());
            let after_example = format!("{CLEAN} {}", &answer[..length]);
            prop_assert!(extracted(&after_example).is_err());
        }

        #[test]
        fn whatever_is_extracted_is_an_answer(text in "(\\{\"verdict\":|[{}\\[\\]\":,1é ]){0,30}") {
            prop_assert!(extracted(&text).ok().is_none_or(|answer| answer.get("verdict").is_some()));
        }
    }
}
