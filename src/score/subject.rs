//! What a gate holds to its bound: one arm's metric, or its difference from another's or ratio to it.

use super::analysis::Analysis;
use super::audit::AuditedMetric;
use super::audit::outlook::PlannedSample;
use super::audit::rate::AuditedRate;
use super::contrast::Contrast;
use super::metrics::Scope;
use super::sample::{Range, Sample};
use super::stats;
use super::unpaired::UnpairedContrast;
use crate::experiment::gate::Gate;
use crate::experiment::metric::Metric;

/// The one-sided level at which a gate without `confidence` allows for an audit's sampling.
const SAMPLING_CONFIDENCE: f64 = 0.95;

pub enum GateSubject {
    Own(Sample),
    Audited(Box<AuditedRate>),
    Paired(Box<Contrast>),
    Unpaired(UnpairedContrast),
}

impl GateSubject {
    /// `None` with no data.
    pub fn of(metric: Metric, scope: &Scope<'_>, baseline: Option<&Scope<'_>>) -> Option<GateSubject> {
        match baseline {
            None => match scope.under_audit(metric) {
                Some(metric) => Some(GateSubject::Audited(Box::new(scope.audited(metric, None)?.0))),
                None => scope.sample_for_claims(metric).map(GateSubject::Own),
            },
            Some(baseline) if metric.is_latency() && (scope.has_reused() || baseline.has_reused()) => None,
            Some(baseline) if scope.analysis.is_paired() || scope.under_audit(metric).is_some() => {
                Contrast::of(baseline, scope, metric).map(Box::new).map(GateSubject::Paired)
            }
            Some(baseline) => UnpairedContrast::of(baseline, scope, metric).map(GateSubject::Unpaired),
        }
    }

    /// The subject as it would likely be once `sample` is ruled on.
    pub fn foreseen(
        metric: Metric,
        scope: &Scope<'_>,
        baseline: Option<&Scope<'_>>,
        sample: PlannedSample,
    ) -> Option<GateSubject> {
        Some(match (AuditedMetric::of(metric), baseline) {
            (None, _) => GateSubject::of(metric, scope, baseline)?,
            (Some(metric), None) => GateSubject::Audited(Box::new(scope.foreseen(metric, None, sample)?.0)),
            (Some(metric), Some(baseline)) => {
                GateSubject::Paired(Box::new(Contrast::foreseen([baseline, scope], metric, [sample; 2])?))
            }
        })
    }

    /// The range that decides `gate`.
    pub fn range(&self, gate: &Gate, analysis: Analysis) -> Option<Range> {
        match gate.level() {
            Some(confidence) => self.limits(gate, self.level(gate, confidence, analysis, 1.0), 1.0),
            None => Some(self.bounds(gate)),
        }
    }

    /// What was shown, with no allowance for chance. Under an audit it does allow for sampling.
    pub fn bounds(&self, gate: &Gate) -> Range {
        match self {
            GateSubject::Own(sample) => sample.bounds(),
            GateSubject::Audited(rate) => rate.limits_without_chance(SAMPLING_CONFIDENCE),
            GateSubject::Paired(contrast) if gate.ratio.is_some() => contrast.ratio_bounds(),
            GateSubject::Paired(contrast) => contrast.without_chance(SAMPLING_CONFIDENCE),
            GateSubject::Unpaired(contrast) => contrast.bounds(),
        }
    }

    /// One-sided limits at `level`, if the run had `growth` times its attempts and the same results.
    pub fn limits(&self, gate: &Gate, level: f64, growth: f64) -> Option<Range> {
        match self {
            GateSubject::Own(sample) => sample.limits_if_grown(level, growth),
            GateSubject::Audited(rate) => rate.limits(level, growth),
            GateSubject::Paired(contrast) if gate.ratio.is_some() => {
                Some(contrast.ratio_limits(level)?.nearer_to(contrast.ratio_bounds(), growth))
            }
            GateSubject::Paired(contrast) => contrast.limits_if_grown(level, growth),
            GateSubject::Unpaired(contrast) if gate.ratio.is_some() => contrast.ratio_limits(level),
            GateSubject::Unpaired(contrast) => contrast.limits(level),
        }
    }

    /// The level of the limits that keep `confidence` over all of a run's looks. With `growth`, `analysis` is that of
    /// a run so many times this size.
    ///
    /// One arm's rate or quantile has an exact test, which in a run of fixed size is made at `confidence` itself.
    /// Whole counts leave a little of its error rate unused, and extensions get no more than that.
    pub fn level(&self, gate: &Gate, confidence: f64, analysis: Analysis, growth: f64) -> f64 {
        let (look, usual) = (analysis.look, analysis.level(confidence));
        let (trials, chances) = match self {
            GateSubject::Own(Sample::Rate { trials, .. }) if look.planned == 1 => (*trials, [gate.min, gate.max]),
            GateSubject::Own(Sample::Quantile { share, least, .. }) if look.planned == 1 => {
                (least.len() as f64, [Some(*share), None])
            }
            _ => return usual,
        };
        if look.extensions == 0 {
            return confidence;
        }
        let first_trials = (trials * growth / look.growth).round() as u64;
        let either_way = chances.into_iter().flatten().flat_map(|chance| [chance, 1.0 - chance]);
        let spent = either_way.map(|chance| stats::exact_error(first_trials, chance, confidence)).fold(0.0, f64::max);
        if spent > 0.0 { look.level_after(confidence, spent).max(usual) } else { usual }
    }
}
