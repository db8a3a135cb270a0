//! A gate as an experiment states it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::metric::Metric;
use super::{Experiment, Mode};
use crate::support::error::{Problem, suggest};
use crate::support::names::name_of;

const DEFAULT_CONFIDENCE: f64 = 0.95;

/// A bound on a metric, or `any` of several.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Gate {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metric: Option<Metric>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<f64>,
    /// The arm to compare with, by one of `margin`, `gain` and `ratio`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against: Option<String>,
    /// No worse than `against` by more than this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub margin: Option<f64>,
    /// Better than `against` by at least this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gain: Option<f64>,
    /// For cost and latency: at most this multiple of `against`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ratio: Option<f64>,
    /// Holds the bound to a one-sided confidence limit at this level. With `against`, the default is 0.95.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// The default is every arm but `against` and those marked `reference`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arm: Option<String>,
    /// Names or globs. The default is every case.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per: Option<Per>,
    /// Passes for an arm if one of these does.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub any: Vec<Gate>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Per {
    /// The bound must hold on each case by itself.
    Case,
}

impl Gate {
    /// The alternatives of an `any`, each narrowed as this gate is unless it says otherwise.
    pub fn alternatives(&self) -> impl Iterator<Item = Gate> {
        self.any.iter().cloned().map(|inner| Gate {
            against: inner.against.clone().or_else(|| self.against.clone().filter(|_| !inner.has_own_bound())),
            arm: inner.arm.or_else(|| self.arm.clone()),
            cases: if inner.cases.is_empty() { self.cases.clone() } else { inner.cases },
            mode: inner.mode.or(self.mode),
            confidence: inner.confidence.or(self.confidence),
            ..inner
        })
    }

    fn has_own_bound(&self) -> bool {
        self.min.is_some() || self.max.is_some()
    }

    fn relative_bounds(&self) -> impl Iterator<Item = f64> {
        [self.margin, self.gain, self.ratio].into_iter().flatten()
    }

    /// The level of the confidence limits that it is held to, if it is held to any.
    pub fn level(&self) -> Option<f64> {
        self.confidence.or(self.against.as_ref().map(|_| DEFAULT_CONFIDENCE))
    }

    /// The least and the most that it allows: of the metric, or with `against` of the difference or the ratio.
    pub fn allowed(&self, metric: Metric) -> (Option<f64>, Option<f64>) {
        match self.gain.or(self.margin.map(|margin| -margin)) {
            Some(least) if metric.higher_is_better() => (Some(least), None),
            Some(least) => (None, Some(-least)),
            None => (self.min, self.max.or(self.ratio)),
        }
    }

    /// The arms for which it must hold. If each alternative names its own arm, one pass over them is enough.
    pub fn arms<'a>(&'a self, experiment: &'a Experiment) -> Vec<&'a str> {
        let of_alternatives = || self.any.iter().map(|inner| inner.arm.as_deref()).collect::<Option<Vec<_>>>()?.pop();
        if let Some(arm) = self.arm.as_deref().or_else(of_alternatives) {
            return vec![arm];
        }
        // An arm is let off only if every bound is against it.
        let is_baseline = |name| {
            self.flattened()
                .iter()
                .filter(|gate| gate.metric.is_some())
                .all(|gate| gate.against.as_ref().or(self.against.as_ref()) == Some(name))
        };
        let held = experiment.arms.iter().filter(|(name, arm)| !arm.reference && !is_baseline(name));
        held.map(|(name, _)| name.as_str()).collect()
    }

    /// This gate and all within it.
    pub fn flattened(&self) -> Vec<&Gate> {
        std::iter::once(self).chain(self.any.iter().flat_map(Gate::flattened)).collect()
    }

    /// The modes in which it bounds `metric`. Latency and cost, which all modes have, are held in each apart.
    pub fn modes(&self, metric: Metric, experiment: &Experiment) -> Vec<Mode> {
        if let Some(mode) = self.mode.or(metric.own_mode()) {
            return vec![mode];
        }
        let has_single = experiment.modes.contains(&Mode::Single);
        let modes = experiment.modes.iter().copied().filter(|mode| !(has_single && *mode == Mode::Paired));
        modes.filter(|mode| Metric::of(*mode).contains(&metric)).collect()
    }

    pub fn check(&self, experiment: &Experiment) -> Vec<Problem> {
        let mut problems = Vec::new();
        let mut refuse = |cause: String, remedy: &str| problems.push(Problem::new(cause, remedy));
        for arm in self.arm.iter().chain(&self.against).filter(|arm| !experiment.arms.contains_key(*arm)) {
            refuse(format!("there is no arm `{arm}`"), &suggest(arm, experiment.arms.keys()));
        }
        if self.arms(experiment).is_empty() && !experiment.arms.is_empty() {
            refuse("the gate applies to no arm".into(), "name the one to hold to it with `arm:`");
        }
        let Some(metric) = self.metric else {
            if self.any.is_empty() || self.has_own_bound() || self.relative_bounds().next().is_some() {
                refuse("the gate has no `metric`".into(), "add one, or list alternatives under `any:` and bound each");
            }
            problems.extend(self.alternatives().flat_map(|gate| gate.check(experiment)));
            return problems;
        };
        let name = name_of(&metric);
        if !self.any.is_empty() {
            refuse("the gate has both `metric` and `any`".into(), "move the metric into the list");
        }
        if !self.has_own_bound() && self.against.is_none() && self.relative_bounds().next().is_none() {
            refuse(format!("the gate on `{name}` has no bound"), "add `min:` or `max:`");
        }
        for bound in
            self.min.into_iter().chain(self.max).filter(|bound| *bound < 0.0 || (metric.is_share() && *bound > 1.0))
        {
            refuse(
                format!("`{name}` is never {bound}"),
                if metric.is_share() { "give a share from 0 to 1" } else { "give 0 or more" },
            );
        }
        if self.min.zip(self.max).is_some_and(|(min, max)| min > max) {
            refuse("`min` is above `max`".into(), "swap them");
        }
        match self.confidence {
            Some(level) if !(0.5..1.0).contains(&level) => {
                refuse(format!("{level} is no confidence level"), "give one from 0.5 to below 1, such as 0.95")
            }
            Some(_) if !metric.has_interval() => {
                refuse(format!("`{name}` is descriptive and has no interval"), "remove `confidence`")
            }
            _ => {}
        }
        let modes = self.modes(metric, experiment);
        let is_measured = |mode: &Mode| {
            experiment.modes.contains(mode)
                && Metric::of(*mode).contains(&metric)
                && metric.own_mode().is_none_or(|own| own == *mode)
        };
        if !modes.iter().any(is_measured) {
            let wanted = name_of(&metric.own_mode().unwrap_or(Mode::Single));
            let remedy = format!("run a mode that has it, such as `modes: [{wanted}]`, and check the gate's `mode`");
            refuse(format!("this experiment does not measure `{name}` there"), &remedy);
        }
        problems.extend(self.check_relative(metric));
        problems
    }

    fn check_relative(&self, metric: Metric) -> Vec<Problem> {
        let (name, bounds) = (name_of(&metric), self.relative_bounds().count());
        if self.against.is_none() {
            let problem =
                Problem::new("`margin`, `gain` and `ratio` need an arm to compare with", "add `against: ARM`");
            return Vec::from_iter((bounds > 0).then_some(problem));
        }
        let is_possible = |bound: f64| bound >= 0.0 && bound.is_finite() && !(metric.is_share() && bound > 1.0);
        let faults = [
            (
                bounds != 1 || self.has_own_bound(),
                "`against` takes exactly one of `margin`, `gain` and `ratio`".to_owned(),
                "give one, and put any other bound in a gate of its own",
            ),
            (self.arm == self.against, "the gate compares an arm with itself".into(), "name another in `against`"),
            (!metric.has_interval(), format!("`{name}` is descriptive and has no interval"), "use `min` or `max`"),
            (self.ratio.is_some() && metric.is_share(), format!("`{name}` takes no `ratio`"), "use `margin` or `gain`"),
            (
                !self.margin.into_iter().chain(self.gain).all(is_possible),
                format!("`{name}` cannot differ by that much"),
                if metric.is_share() { "give a share from 0 to 1" } else { "give 0 or more" },
            ),
            (self.ratio.is_some_and(|ratio| ratio <= 0.0), "the `ratio` is not above 0".into(), "give one such as 1.5"),
        ];
        faults.into_iter().filter(|fault| fault.0).map(|(_, cause, remedy)| Problem::new(cause, remedy)).collect()
    }
}

/// What a number in a gate stands for.
#[derive(Clone, Copy)]
pub enum Quantity {
    Value(Metric),
    Difference(Metric),
    Confidence,
}

impl std::fmt::Display for Gate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.in_words(&|_, number| number.to_string()))
    }
}

impl Gate {
    pub fn in_words(&self, number: &dyn Fn(Quantity, f64) -> String) -> String {
        let bound = match self.metric {
            Some(metric) => {
                let against = self.against.as_deref().unwrap_or("the baseline");
                let value = |value| number(Quantity::Value(metric), value);
                let size = |size| number(Quantity::Difference(metric), size);
                let bounds = [
                    self.min.map(|min| format!(">= {}", value(min))),
                    self.max.map(|max| format!("<= {}", value(max))),
                    self.margin.map(|margin| format!("no worse than {against} by more than {}", size(margin))),
                    self.gain.map(|gain| format!("better than {against} by {}", size(gain))),
                    self.ratio.map(|ratio| format!("<= {ratio} times that of {against}")),
                ];
                format!("{} {}", name_of(&metric), bounds.into_iter().flatten().collect::<Vec<_>>().join(" and "))
            }
            None => format!("any of ({})", Vec::from_iter(self.any.iter().map(|it| it.in_words(number))).join("; ")),
        };
        let qualifiers = [
            self.against.as_ref().filter(|_| self.metric.is_none()).map(|arm| format!("against {arm}")),
            self.level().map(|level| format!("at confidence {}", number(Quantity::Confidence, level))),
            self.per.map(|_| "per case".to_owned()),
            self.arm.as_ref().map(|arm| format!("for {arm}")),
            self.mode.map(|mode| format!("in {} mode", name_of(&mode))),
            (!self.cases.is_empty()).then(|| format!("on {}", self.cases.join(", "))),
        ];
        std::iter::once(bound).chain(qualifiers.into_iter().flatten()).collect::<Vec<_>>().join(" ")
    }
}
