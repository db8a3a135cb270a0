//! The report as a terminal shows it.

use std::path::Path;

use super::Report;
use crate::agent::spec::AgentKind;
use crate::names::name_of;

pub fn render(report: &Report, folder: &Path) -> String {
    let mut lines = vec![format!("{}  {}", name_of(&report.verdict).to_uppercase(), folder.display())];
    if report.agents.values().all(|agent| agent.kind == AgentKind::Builtin) {
        lines.push("No model was involved.".to_owned());
    }
    lines.extend(report.gates.iter().map(|gate| format!("  {:12} {}", name_of(&gate.verdict), gate.description)));
    for (name, arm) in &report.arms {
        lines.push(name.clone());
        let metrics = arm.metrics.iter().chain(arm.modes.values().flat_map(|mode| &mode.metrics));
        for (metric, measure) in metrics.filter_map(|(metric, measure)| Some((metric, (*measure)?))) {
            let high = measure.high.map_or("unknown".to_owned(), |high| format!("{high:.3}"));
            lines.push(format!("  {:22} {:.3} to {high} (n={})", name_of(metric), measure.low, measure.n));
        }
    }
    lines.join("\n") + "\n"
}
