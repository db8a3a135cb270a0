//! JUnit XML, in which a gate is a test. An inconclusive gate is an error: a skipped test would show as green.

use super::RunReport;
use super::gate_lines::GateLine;
use super::outline::Outline;
use super::terminal::one_line;
use crate::score::gates::{GateResult, GateVerdict};

pub fn render(report: &RunReport) -> String {
    let outline = Outline::of(report);
    let mut cases: Vec<String> =
        report.gates.iter().zip(&outline.gates).map(|(gate, line)| gate_case(gate, line)).collect();
    let with = |verdict| report.gates.iter().filter(|gate| gate.verdict == verdict).count();
    let (failures, mut errors) = (with(GateVerdict::Fail), with(GateVerdict::Inconclusive));
    // Gates can hold on a run that is incomplete, and that run has not passed.
    if report.owed + report.failed > 0 {
        let message = format!("{} failed, {} still to be made", report.failed, report.owed);
        let error = format!(r#"<error type="incomplete" message="{message}"/>"#);
        cases.push(test_case("blindrun.run", "every attempt was answered", &error));
        errors += 1;
    }
    let counts = format!(r#"tests="{}" failures="{failures}" errors="{errors}" skipped="0""#, cases.len());
    let verdict = format!("{}: {}", outline.verdict.text, outline.reason);
    let notes = lines([&verdict, &outline.scope].into_iter().chain(&outline.caveats));
    let started = xml(report.started.split(['.', 'Z']).next().unwrap_or_default());
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="blindrun" {counts}>
  <testsuite name="blindrun" {counts} timestamp="{started}">
{}    <system-out>{notes}</system-out>
  </testsuite>
</testsuites>
"#,
        cases.concat()
    )
}

fn gate_case(gate: &GateResult, line: &GateLine) -> String {
    let checks: Vec<String> =
        line.checks.iter().map(|check| format!("{}: {}", check.verdict.text, check.with_cases(usize::MAX))).collect();
    let (body, message) = (lines(checks.iter()), xml(checks.first().map_or("nothing was checked", String::as_str)));
    let result = match gate.verdict {
        GateVerdict::Pass => format!("<system-out>{body}</system-out>"),
        GateVerdict::Fail => format!(r#"<failure type="fail" message="{message}">{body}</failure>"#),
        GateVerdict::Inconclusive => format!(r#"<error type="inconclusive" message="{message}">{body}</error>"#),
    };
    test_case("blindrun.gates", &gate.description, &result)
}

fn test_case(class: &str, name: &str, result: &str) -> String {
    format!("    <testcase classname=\"{class}\" name=\"{}\">\n      {result}\n    </testcase>\n", xml(name))
}

fn lines<'a>(lines: impl Iterator<Item = &'a String>) -> String {
    lines.map(|line| xml(line)).collect::<Vec<_>>().join("\n")
}

/// `text` for an element or an attribute. XML has no way to write most control characters, so they are spelt out.
fn xml(text: &str) -> String {
    let escaped = one_line(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    escaped.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
