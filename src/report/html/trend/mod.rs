//! A trend as one page. It has no script, so its charts are drawn here.

mod chart;

use base64::Engine;
use html_escape::encode_text;

use crate::experiment::metric::Metric;
use crate::report::arms::meaning;
use crate::report::figures::{self, count};
use crate::report::run_list::minute_of;
use crate::report::trend::{HOW_TO_READ, Trend, TrendAxis, TrendLine, TrendPoint, best_guess};
use crate::support::digest::Digest;
use crate::support::names::name_of;
use crate::support::printable::printable;

/// A longer table is folded away.
const MOST_ROWS_OPEN: usize = 15;

pub fn page(trend: &Trend) -> String {
    // A browser hashes the text after it has made its line ends alike.
    let style = format!("{}{}", super::STYLES[0], include_str!("trend.css")).replace('\r', "");
    let hash = base64::engine::general_purpose::STANDARD.encode(Digest::of(&style).as_bytes());
    let title = format!("Trend across {}s", name_of(&trend.by));
    let advice = text(HOW_TO_READ).replacen('`', "<code>", 1).replacen('`', "</code>", 1);
    let left_out = trend.left_out.iter().map(|it| format!("{} is left out: {}", it.run, it.reason));
    let left_out: String = left_out.map(|words| format!("<p class=\"notice\">{}</p>", text(&words))).collect();
    let (legend, lines) = (chart::legend(), String::from_iter(trend.lines.iter().map(|line| section(trend, line))));
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-{hash}'; img-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title} · blindrun</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body>
<main class="trend">
<h1 class="title">{title}</h1>
<p class="note">{advice}</p>
{legend}{left_out}
{lines}</main>
</body>
</html>
"#
    )
}

fn text(words: &str) -> String {
    encode_text(&printable(words)).into_owned()
}

fn section(trend: &Trend, line: &TrendLine) -> String {
    // One point makes no line, and the table has it.
    let charts = trend.metrics.iter().filter(|_| line.points.len() > 1).map(|metric| {
        let (name, meaning) = (name_of(metric), text(meaning(*metric)));
        let last = line.points.last().map(|point| value(point, *metric)).unwrap_or_default();
        format!(
            "<figure class=\"card\"><figcaption>{name} <span class=\"last\"><span class=\"note\">last</span> {last}</span>\
             </figcaption><p class=\"note\">{meaning}</p>{}</figure>\n",
            chart::draw(line, *metric, trend.by)
        )
    });
    let breaks = line.points.iter().enumerate().filter_map(|(at, point)| {
        Some(format!("<li><b>{at} and {} are not comparable:</b> {}.</li>", at + 1, text(&point.step.why_broken()?)))
    });
    let breaks = Some(String::from_iter(breaks)).filter(|items| !items.is_empty());
    let noun = if trend.by == TrendAxis::Run { "run" } else { "point" };
    let hidden = (line.not_comparable > 0)
        .then(|| format!(" Left out as not comparable with the last: {}.", count(line.not_comparable, noun)));
    format!(
        "<section>\n<h2>{}</h2>\n<p class=\"note\">{}, numbered from the oldest.{}</p>\n<div class=\"charts\">{}</div>\n{}\
         <details{}><summary>The figures</summary><div class=\"card rows\" tabindex=\"0\">{}</div></details>\n</section>\n",
        text(&line.name),
        count(line.points.len(), noun),
        hidden.unwrap_or_default(),
        String::from_iter(charts),
        breaks.map(|items| format!("<ul class=\"breaks\">{items}</ul>\n")).unwrap_or_default(),
        if line.points.len() <= MOST_ROWS_OPEN { " open" } else { "" },
        table(trend, line),
    )
}

fn table(trend: &Trend, line: &TrendLine) -> String {
    let head = String::from_iter(trend.metrics.iter().map(|it| format!("<th scope=\"col\">{}</th>", name_of(it))));
    let rows = line.points.iter().enumerate().map(|(at, point)| {
        let origin =
            if trend.by == TrendAxis::Run { minute_of(&point.time) + " UTC" } else { format!("run {}", point.run) };
        let size = format!("{}, {}", count(point.cases, "case"), count(point.repeats, "repeat"));
        let cells = trend.metrics.iter().map(|metric| {
            let measure = point.measure(*metric);
            let notes = [
                measure.and_then(|it| figures::interval(*metric, it)).map(|it| format!("interval {it}")),
                measure.and_then(|it| best_guess(*metric, it)).map(|it| format!("best guess {it}")),
            ];
            let notes = notes.into_iter().flatten().map(|note| format!("<div class=\"note\">{}</div>", text(&note)));
            let (name, value) = (name_of(metric), value(point, *metric));
            format!("<td data-metric=\"{name}\"><b>{value}</b>{}</td>", String::from_iter(notes))
        });
        format!(
            "<tr{}><td class=\"note\">{}</td><th scope=\"row\">{}<div class=\"note\">{}</div></th>{}</tr>\n",
            if point.step.breaks.is_empty() { "" } else { " class=\"after-break\"" },
            at + 1,
            text(&point.label(trend.by)),
            text(&[vec![origin, size], point.remarks()].concat().join(" · ")),
            String::from_iter(cells),
        )
    });
    let (by, rows) = (name_of(&trend.by), String::from_iter(rows));
    format!(
        "<table><thead><tr><th scope=\"col\">#</th><th scope=\"col\">{by}</th>{head}</tr></thead><tbody>{rows}</tbody></table>"
    )
}

fn value(point: &TrendPoint, metric: Metric) -> String {
    text(&point.measure(metric).map_or(figures::NO_DATA.to_owned(), |it| figures::bounds(metric, it.low, it.high)))
}
