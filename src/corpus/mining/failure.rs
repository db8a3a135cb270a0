//! How a test command failed, in a form that can be compared between commits.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::corpus::code::pattern;

#[derive(Clone, Debug, PartialEq)]
pub struct TestFailure {
    status: i32,
    /// What each failing test said. If the runner's layout is unknown, all that was printed counts as one.
    errors: BTreeSet<String>,
}

impl TestFailure {
    pub fn read(status: i32, output: &str) -> TestFailure {
        // By layout, the most telling first. Tracebacks quote a test's source, which is the same however it fails.
        static LAYOUTS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
            [
                r"(?m)(?:^E\b.*\n?)+",
                r"(?m)panicked at .*:\n(.+(?:\n +(?:left|right):.*)*)",
                r"(?m)^ +\w+_test\.go:\d+: (.+)",
                r"(?m)^[ #]*((?:Uncaught )?[\w.$]*(?:Error|Exception|Exit|Warning)(?: \[\w+\])?(?::.*(?::\n\n.+)?)?)$",
                r"(?m)^ *((?:not ok|Expected:|Received:|expected:|got:).*)",
            ]
            .map(pattern)
        });
        static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[\d;]*m|\r"));
        let output = COLOUR.replace_all(output, "");
        let in_layout = |layout: &Regex| {
            let said = layout.captures_iter(&output).filter_map(|groups| groups.iter().flatten().last());
            Some(said.map(|said| steady(said.as_str())).collect::<BTreeSet<_>>()).filter(|errors| !errors.is_empty())
        };
        TestFailure { status, errors: LAYOUTS.iter().find_map(in_layout).unwrap_or_else(|| [steady(&output)].into()) }
    }

    /// Whether some test failed in both with the same words.
    pub fn is_like(&self, other: &TestFailure) -> bool {
        self.status == other.status && !self.errors.is_disjoint(&other.errors)
    }
}

/// `text` without what differs from run to run or from commit to commit: addresses, times, folders and line numbers.
fn steady(text: &str) -> String {
    static UNSTEADY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?x) 0x[0-9a-fA-F]{4,} | \b\d+(\.\d+)?\ ?m?s\b | \bline\ \d+ | [\w./-]+\.\w+:\ ?\d+(:\d+)?
            | /(tmp|work|var|private|home|usr)\b[^\s'"),]* | \bid='\d+' | \b1[2-4]\d{13}\b | \w*\.\.\.\w*"#,
        )
    });
    UNSTEADY.replace_all(text, "_").split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn are_alike(one: &str, other: &str) -> bool {
        TestFailure::read(1, one).is_like(&TestFailure::read(1, other))
    }

    #[test]
    fn a_failure_is_known_by_its_error_and_not_by_the_source_that_it_quotes() {
        let pytest = |error: &str, time: &str| format!(">   assert f() == 7\nE   {error}\n\n1 failed in {time}\n");
        let wrong = "assert 5 == 7\nE    +  where 5 = <f at 0x7f00aa>()";
        assert!(are_alike(&pytest(wrong, "0.1s"), &pytest(&wrong.replace("aa", "bb"), "0.2s")));
        assert!(!are_alike(&pytest(wrong, "0.1s"), &pytest("TypeError: f() needs x", "0.1s")));

        // Python's `id()` is an address in decimal.
        assert!(are_alike(&pytest("_id=139872312345678", "1s"), &pytest("_id=140112312340000", "1s")));

        let unittest =
            |line: u32, error: &str| format!("  File \"t.py\", line {line}\n    check(f())\n{error}\nFAILED");
        assert!(are_alike(&unittest(3, "AssertionError: 5 != 7"), &unittest(9, "AssertionError: 5 != 7")));
        assert!(!are_alike(&unittest(3, "AssertionError: 5 != 7"), &unittest(3, "AssertionError: 0 != 7")));
        assert!(!are_alike(&unittest(3, "AssertionError: 5 != 7"), &unittest(3, "ImportError: no f")));

        let cargo = |line: u32, left: u32| format!("panicked at a.rs:{line}:5:\nassertion failed\n  left: {left}\n");
        assert!(are_alike(&cargo(3, 5), &cargo(9, 5)) && !are_alike(&cargo(3, 5), &cargo(3, 0)));
        assert!(are_alike("", "") && !are_alike("", "t.sh: 2: refund: not found"));
    }
}
