//! Λ: the factor by which the error rate per round falls when the distance grows by 2.

use libm::{exp, log, sqrt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Number;
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::error::listed;
use crate::{Estimate, Likeliest, Point, Sweep, json};

const METHOD: &str = "unweighted least squares of ln(error rate per round) against distance; \
                      lambda = exp(-2 slope); ci95 from Student's t on the residuals";
pub(crate) const FEW_ERRORS: &str = "fewer than 100 errors: the rate is rough, and biased upward if \
                                     sampling stopped at an error count. Quote the region.";
pub(crate) const SATURATED: &str = "saturated: 40% or more of shots fail, which is close to guessing \
                                    and says little of the rate per round. Use fewer rounds or less noise.";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Lambda {
    Estimated(Box<LambdaFit>),
    NotEstimated {
        reason: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        excluded_points: Option<Vec<Excluded>>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LambdaFit {
    /// The factor by which the error rate per round falls when the distance grows by 2.
    pub lambda: f64,
    /// From the scatter about the line alone. It ignores shot noise.
    pub ci95: Interval,
    /// The fit that counts shot noise and points without errors. Null if it overflows.
    pub maximum_likelihood: Option<Likeliest>,
    pub method: String,
    pub n_points: usize,
    pub degrees_of_freedom: usize,
    /// Null if every rate is the same.
    pub r_squared: Option<f64>,
    /// Those used.
    pub distances: Vec<Number>,
    pub excluded_points: Vec<Excluded>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Excluded {
    pub x: Number,
    pub reason: String,
}

/// `confounding` is the warning about other keys that vary along the points, if any do.
pub(crate) fn estimate(points: &[Point], sweep: &Sweep, confounding: Option<String>) -> Lambda {
    if let Some(reason) = obstacle(points, sweep) {
        return Lambda::NotEstimated { reason, excluded_points: None };
    }
    let (used, excluded): (Vec<&Point>, Vec<&Point>) =
        points.iter().partition(|point| point.estimate.counts.errors > 0);
    let excluded_points: Vec<Excluded> = excluded.into_iter().map(Excluded::new).collect();
    if used.len() < 3 {
        let reason = format!("lambda needs 3 distances with errors, and there are {}", used.len());
        return Lambda::NotEstimated { reason, excluded_points: Some(excluded_points) };
    }
    let logarithm = |point: &&Point| Some((point.position(), log(point.estimate.per_round?.best)));
    let line = Regression::new(&used.iter().filter_map(logarithm).collect::<Vec<_>>());
    let degrees_of_freedom = used.len() - 2;
    let student = StudentsT::new(0.0, 1.0, degrees_of_freedom as f64).expect("3 or more points");
    let reach = student.inverse_cdf(0.975) * line.standard_error;
    let ends = [0.0, reach, -reach].map(|shift| exp(-2.0 * (line.slope + shift)));
    if !ends.iter().all(|end| end.is_finite()) {
        let reason = "the fit overflowed: the rates lie too far from any line".to_owned();
        return Lambda::NotEstimated { reason, excluded_points: Some(excluded_points) };
    }
    let [lambda, low, high] = ends;
    let mut fit = LambdaFit {
        lambda,
        ci95: Interval { low, high },
        maximum_likelihood: Likeliest::new(points, line.slope, sweep.factor),
        method: METHOD.to_owned(),
        n_points: used.len(),
        degrees_of_freedom,
        r_squared: line.r_squared,
        distances: used.iter().map(|point| point.x.clone()).collect(),
        excluded_points,
        warnings: Vec::from_iter(confounding),
    };
    fit.add_warnings(&used);
    Lambda::Estimated(Box::new(fit))
}

fn obstacle(points: &[Point], sweep: &Sweep) -> Option<String> {
    if !sweep.x_is_distance {
        return Some("lambda needs `x_is_distance`: say so if x is the code distance".into());
    }
    if sweep.rounds_key.is_none() {
        return Some("lambda needs `rounds_key`, as it compares error rates per round".into());
    }
    let odd = points.iter().find(|point| json::whole(&point.x).is_none_or(|x| x < 2))?;
    Some(format!("x = {} is no code distance, which is an integer of 2 or more", odd.x))
}

impl Excluded {
    fn new(point: &Point) -> Self {
        let reason = match point.estimate.kept_shots {
            0 => "no kept shots",
            _ => "no errors observed, so the rate has only an upper bound",
        };
        Self { x: point.x.clone(), reason: reason.to_owned() }
    }
}

impl LambdaFit {
    fn add_warnings(&mut self, used: &[&Point]) {
        let mut warn = |distances: String, text: &str| {
            if !distances.is_empty() {
                self.warnings.push(format!("Distance(s) {distances} {text}"));
            }
        };
        let those = |test: fn(&Estimate) -> bool| {
            listed(used.iter().filter(|point| test(&point.estimate)).map(|point| &point.x))
        };
        warn(
            listed(self.excluded_points.iter().map(|point| &point.x)),
            "were excluded for having no errors or no kept shots; the rest may describe a noisier \
             regime.",
        );
        warn(those(Estimate::is_saturated), &format!("are {SATURATED}"));
        warn(those(Estimate::has_few_errors), &format!("have {FEW_ERRORS}"));
        if let Some(poor) = self.maximum_likelihood.filter(|fit| fit.p_value < 0.01) {
            self.warnings.push(format!(
                "One lambda does not describe these counts (deviance {:.1} on {} degrees of \
                 freedom), so the maximum-likelihood region is too narrow.",
                poor.deviance, poor.degrees_of_freedom,
            ));
        }
    }
}

/// The least-squares line through three or more points.
struct Regression {
    slope: f64,
    standard_error: f64,
    r_squared: Option<f64>,
}

impl Regression {
    fn new(points: &[(f64, f64)]) -> Self {
        let (m, (x0, y0)) = (points.len() as f64, points[0]);
        // Measured from the first point, equal rates have a spread of exactly 0.
        let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
            points.iter().map(|&(x, y)| term(x - x0, y - y0)).sum()
        };
        let (mean_x, mean_y) = (sum(&|x, _| x) / m, sum(&|_, y| y) / m);
        let spread_x = sum(&|x, _| (x - mean_x).powi(2));
        let spread_y = sum(&|_, y| (y - mean_y).powi(2));
        let slope = sum(&|x, y| (x - mean_x) * (y - mean_y)) / spread_x;
        let residual = sum(&|x, y| (y - mean_y - slope * (x - mean_x)).powi(2));
        Self {
            slope,
            standard_error: sqrt(residual / (m - 2.0) / spread_x),
            r_squared: (spread_y > 0.0).then(|| 1.0 - residual / spread_y),
        }
    }
}
