//! One metric along one line, as SVG. Places are in percent, so that it fits any width while its text keeps its size.

use super::text;
use crate::experiment::metric::Metric;
use crate::report::figures;
use crate::report::trend::{TrendAxis, TrendLine, TrendPoint, best_guess};
use crate::score::sample::Measure;
use crate::support::names::name_of;

const MOST_TICKS: usize = 10;
/// With more points, their marks are drawn thinner.
const MOST_WIDE_MARKS: usize = 30;

struct Scale {
    points: usize,
    top: f64,
}

impl Scale {
    fn x(&self, at: f64) -> f64 {
        100.0 * (at + 0.5) / self.points as f64
    }

    /// An end that nothing bounds runs to the top.
    fn y(&self, value: Option<f64>) -> f64 {
        100.0 * (1.0 - value.map_or(1.0, |value| value / self.top).clamp(0.0, 1.0))
    }
}

pub fn draw(line: &TrendLine, metric: Metric, by: TrendAxis) -> String {
    let measures = Vec::from_iter(line.points.iter().map(|point| point.measure(metric)));
    if measures.iter().flatten().all(|measure| measure.low == 0.0 && measure.high.is_none()) {
        return "<p class=\"note nothing\">This is not known for any point.</p>".to_owned();
    }
    let ends = measures.iter().flatten().flat_map(|it| [Some(it.low), it.high, it.ci.and_then(|(_, high)| high)]);
    let top = if metric.is_share() { 1.0 } else { round_up(ends.flatten().fold(0.0, f64::max)) };
    let scale = Scale { points: line.points.len(), top };
    let mut shapes = axes(&scale, metric);
    shapes +=
        &format!("<svg viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\">{}</svg>", bands(line, metric, &scale));
    for (at, (point, measure)) in line.points.iter().zip(measures).enumerate() {
        if let Some(why) = point.step.why_broken() {
            let rule = vertical("break", scale.x(at as f64 - 0.5), [0.0, 100.0]);
            shapes += &format!("<g><title>Not comparable: {}</title>{rule}</g>", text(&why));
        }
        shapes.extend(measure.map(|measure| mark(&scale, at, metric, measure, &tip(point, metric, by))));
    }
    format!(
        "<div class=\"chart\"><svg{} role=\"img\" aria-label=\"{} by {}; the table has the figures\">{shapes}</svg></div>",
        if scale.points > MOST_WIDE_MARKS { " class=\"dense\"" } else { "" },
        name_of(&metric),
        name_of(&by),
    )
}

/// The least round number, with round halves, that is not below `value`.
fn round_up(value: f64) -> f64 {
    let power = 10_f64.powf(value.log10().floor());
    let steps = [1.0, 2.0, 4.0, 6.0, 8.0, 10.0].map(|step| step * power);
    steps.into_iter().find(|step| value > 0.0 && *step >= value).unwrap_or(1.0)
}

fn axes(scale: &Scale, metric: Metric) -> String {
    let levels = [0.0, 0.5, 1.0].map(|share| {
        let (y, label) = (100.0 * (1.0 - share), text(&figures::value(metric, share * scale.top)));
        format!(
            "<line class=\"level\" x1=\"0\" x2=\"100%\" y1=\"{y}%\" y2=\"{y}%\"/>\
             <text x=\"-8\" y=\"{y}%\" dy=\"4\" text-anchor=\"end\">{label}</text>"
        )
    });
    let every = round_up(scale.points.div_ceil(MOST_TICKS) as f64) as usize;
    let ticks = (every..=scale.points).step_by(every).map(|number| {
        let x = scale.x(number as f64 - 1.0);
        format!("<text x=\"{x:.2}%\" y=\"100%\" dy=\"20\" text-anchor=\"middle\">{number}</text>")
    });
    levels.into_iter().chain(ticks).collect()
}

/// Joins comparable neighbours by the band between their bounds, which is a line where nothing is unknown.
fn bands(line: &TrendLine, metric: Metric, scale: &Scale) -> String {
    let points = Vec::from_iter(line.points.iter().enumerate());
    let bounded = |point: &TrendPoint| point.measure(metric).and_then(|it| Some([it.low, it.high?]));
    let is_joined = |a: &TrendPoint, b: &TrendPoint| b.step.breaks.is_empty() && bounded(a).and(bounded(b)).is_some();
    let stretches = points.chunk_by(|(_, a), (_, b)| is_joined(a, b)).filter(|stretch| stretch.len() > 1);
    let bands = stretches.map(|stretch| {
        let corner = |(at, point): &(usize, &TrendPoint), end: usize| {
            format!("{:.2},{:.2}", scale.x(*at as f64), scale.y(bounded(point).map(|bounds| bounds[end])))
        };
        let (low, high) = (stretch.iter().map(|it| corner(it, 0)), stretch.iter().rev().map(|it| corner(it, 1)));
        format!("<polygon class=\"band\" points=\"{}\"/>", Vec::from_iter(low.chain(high)).join(" "))
    });
    bands.collect()
}

fn mark(scale: &Scale, at: usize, metric: Metric, measure: &Measure, tip: &str) -> String {
    let bar = |kind: &str, low: f64, high: Option<f64>| {
        let kind = if high.is_some() { kind } else { "open-ended" };
        vertical(kind, scale.x(at as f64), [scale.y(Some(low)), scale.y(high)])
    };
    let interval =
        measure.ci.filter(|_| measure.high.is_some()).map(|(low, high)| bar("chance", low, high)).unwrap_or_default();
    let bounds =
        bar(if measure.high == Some(measure.low) { "shown" } else { "shown unsettled" }, measure.low, measure.high);
    let guess = measure.estimate.filter(|_| best_guess(metric, measure).is_some()).map(|estimate| {
        let audited = estimate.ci.map(|(low, high)| bar("audited", low, Some(high)));
        audited.unwrap_or_default() + &ring(scale.x(at as f64), scale.y(Some(estimate.value)))
    });
    let (left, width) = (scale.x(at as f64 - 0.5), 100.0 / scale.points as f64);
    format!(
        "<g class=\"point\"><title>{tip}</title><rect x=\"{left:.2}%\" width=\"{width:.2}%\" height=\"100%\"/>{interval}{bounds}{}</g>",
        guess.unwrap_or_default()
    )
}

fn vertical(class: &str, x: f64, [y1, y2]: [f64; 2]) -> String {
    format!("<line class=\"{class}\" x1=\"{x:.2}%\" x2=\"{x:.2}%\" y1=\"{y1:.2}%\" y2=\"{y2:.2}%\"/>")
}

fn ring(x: f64, y: f64) -> String {
    format!("<circle class=\"guess\" cx=\"{x:.2}%\" cy=\"{y:.2}%\" r=\"3.5\"/>")
}

fn tip(point: &TrendPoint, metric: Metric, by: TrendAxis) -> String {
    let measure = point.measure(metric);
    let interval = measure.and_then(|it| figures::interval(metric, it)).map(|it| format!(", interval {it}"));
    text(&format!("{}: {}{}", point.label(by), figures::measure(metric, measure), interval.unwrap_or_default()))
}

pub fn legend() -> String {
    let keys = [
        (vertical("shown", 50.0, [50.0, 50.0]), "the figure"),
        (vertical("shown unsettled", 50.0, [20.0, 80.0]), "its range, while some grades are unknown"),
        (ring(50.0, 50.0), "best guess"),
        (vertical("chance", 50.0, [0.0, 100.0]), "95% interval"),
        (vertical("open-ended", 50.0, [0.0, 100.0]), "no upper bound"),
        (vertical("break", 50.0, [0.0, 100.0]), "not comparable"),
    ];
    let items = keys.map(|(shape, words)| format!("<li><svg aria-hidden=\"true\">{shape}</svg>{words}</li>"));
    format!("<ul class=\"keys\">{}</ul>", items.concat())
}
