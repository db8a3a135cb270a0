//! Runs an experiment and prints each arm's recall: `cargo run --example recall -- blindrun.yaml reports/example`

use std::process::ExitCode;

use blindrun::{Evaluation, RunVerdict};

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    // The sandbox starts this program again as its helper.
    if let Some(code) = blindrun::helper_main() {
        return Ok(code);
    }
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [experiment, out] = &arguments[..] else { return Err("usage: recall EXPERIMENT OUT".into()) };

    let report = Evaluation::new(experiment).jobs(8).run(out)?;
    for arm in report.arms() {
        if let Some(recall) = report.metric(arm, "recall") {
            println!(
                "{arm}: recall {:.2} to {:.2}, over {} attempts",
                recall.low,
                recall.high.unwrap_or(1.0),
                recall.n
            );
        }
    }
    Ok(if report.verdict() == RunVerdict::Pass { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
