//! Λ by binomial maximum likelihood.
//!
//! The rate per round is `exp(height + slope * distance)`, up to 1/2, and each point's errors are
//! binomial at the rate per shot that follows. Fisher scoring finds the best line. The region holds
//! each slope whose best height is within the factor of that line: the profile likelihood.

use libm::{exp, expm1, log, log1p, sqrt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ChiSquared, ContinuousCDF};

use crate::rate::shortfall;
use crate::{Factor, Point, json, per_round};

/// A slope this far from the best changes Λ by e^40. A region that reaches it has no end.
const FARTHEST: f64 = 20.0;
const MOST_STEPS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Likeliest {
    pub lambda: f64,
    /// The ends of the likelihood region. Null on a side where the counts set no limit.
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// Twice the log-likelihood that the line loses against a free rate at each point.
    pub deviance: f64,
    pub degrees_of_freedom: usize,
    /// The chance of so large a deviance if one lambda held, by chi-squared. Rough with few errors.
    pub p_value: f64,
}

impl Likeliest {
    /// For points with rounds, 3 or more of them with errors. The search starts at `slope`.
    pub(crate) fn new(points: &[Point], slope: f64, factor: Factor) -> Option<Self> {
        let model = Model::new(points);
        let best = model.climb(model.profile(slope), true);
        let degrees_of_freedom = model.samples.len() - 2;
        let lambda = |slope: f64| Some(exp(-2.0 * slope)).filter(|lambda| lambda.is_finite());
        let end = |side| model.end(best, side, log(factor.get())).and_then(lambda);
        let deviance = Some(2.0 * best.loss.max(0.0)).filter(|_| best.loss.is_finite())?;
        Some(Self {
            lambda: lambda(best.slope)?,
            low: end(1.0),
            high: end(-1.0),
            deviance,
            degrees_of_freedom,
            p_value: ChiSquared::new(degrees_of_freedom as f64).ok()?.sf(deviance),
        })
    }
}

struct Sample {
    /// The distance, less the mean distance of all errors, which makes height and slope independent.
    x: f64,
    rounds: f64,
    shots: u64,
    errors: u64,
}

impl Sample {
    /// The rate per shot on a line, and its derivative by the line's height.
    fn rate(&self, height: f64, slope: f64) -> (f64, f64) {
        let per_round = exp(height + slope * self.x).max(f64::MIN_POSITIVE);
        if per_round >= 0.5 {
            return (0.5, 0.0);
        }
        let per_shot = -expm1(self.rounds * log1p(-2.0 * per_round)) / 2.0;
        (per_shot, self.rounds * per_round * (1.0 - 2.0 * per_shot) / (1.0 - 2.0 * per_round))
    }
}

#[derive(Clone, Copy)]
struct Line {
    height: f64,
    slope: f64,
    /// Half the deviance.
    loss: f64,
}

struct Model {
    samples: Vec<Sample>,
}

impl Model {
    fn new(points: &[Point]) -> Self {
        let errors = |point: &Point| point.estimate.counts.errors as f64;
        let centre = points.iter().map(|point| point.position() * errors(point)).sum::<f64>()
            / points.iter().map(errors).sum::<f64>();
        let kept = points.iter().filter(|point| point.estimate.kept_shots > 0);
        let samples = kept.map(|point| Sample {
            x: point.position() - centre,
            rounds: point.rounds.as_ref().map_or(1.0, json::float),
            shots: point.estimate.kept_shots,
            errors: point.estimate.counts.errors,
        });
        Self { samples: samples.collect() }
    }

    fn line(&self, height: f64, slope: f64) -> Line {
        let loss = |at: &Sample| shortfall(at.shots, at.errors, at.rate(height, slope).0);
        Line { height, slope, loss: self.samples.iter().map(loss).sum() }
    }

    /// The best line of this slope. Saturation can give the likelihood two peaks, so the search
    /// starts both from the lowest and from the highest line that passes through a point.
    fn profile(&self, slope: f64) -> Line {
        let heights = self.samples.iter().filter(|at| at.errors > 0).map(|at| {
            let per_shot = (at.errors as f64 / at.shots as f64).min(0.49);
            log(per_round(per_shot, at.rounds)) - slope * at.x
        });
        let starts = [heights.clone().fold(f64::MAX, f64::min), heights.fold(f64::MIN, f64::max)];
        let [a, b] = starts.map(|height| self.climb(self.line(height, slope), false));
        if a.loss <= b.loss { a } else { b }
    }

    fn climb(&self, mut line: Line, may_tilt: bool) -> Line {
        for _ in 0..MOST_STEPS {
            let (up, tilt, gain) = self.scoring_step(line, may_tilt);
            if !gain.is_finite() || gain < 1e-14 * (1.0 + line.loss) {
                break;
            }
            // Far from the peak a full step overshoots, so no rate may change by more than e^4.
            let moves = self.samples.iter().map(|at| (up + tilt * at.x).abs());
            let longest = 4.0 / moves.fold(4.0, f64::max);
            let better = std::iter::successors(Some(longest), |share| Some(share / 2.0))
                .take(20)
                .map(|share| self.line(line.height + share * up, line.slope + share * tilt))
                .find(|next| next.loss < line.loss);
            let Some(better) = better else { break };
            line = better;
        }
        line
    }

    /// The changes to height and slope, and twice the gain in log-likelihood that they promise.
    fn scoring_step(&self, line: Line, may_tilt: bool) -> (f64, f64, f64) {
        let [mut s0, mut s1, mut i0, mut i1, mut i2] = [0.0; 5];
        for at in &self.samples {
            let (p, derivative) = at.rate(line.height, line.slope);
            let weight = derivative / (p * (1.0 - p));
            let score = (at.errors as f64 - at.shots as f64 * p) * weight;
            let information = at.shots as f64 * derivative * weight;
            (s0, s1) = (s0 + score, s1 + score * at.x);
            (i0, i1, i2) =
                (i0 + information, i1 + information * at.x, i2 + information * at.x * at.x);
        }
        let tilt = if may_tilt { (i0 * s1 - i1 * s0) / (i0 * i2 - i1 * i1) } else { 0.0 };
        let up = (s0 - i1 * tilt) / i0;
        (up, tilt, up * s0 + tilt * s1)
    }

    /// The slope on one `side` of the best at which the log-likelihood has fallen by `drop`.
    fn end(&self, best: Line, side: f64, drop: f64) -> Option<f64> {
        let (mut inside, mut outside, mut shift) = (0.0, FARTHEST, 0.01);
        for step in 0..MOST_STEPS {
            let fallen = self.profile(best.slope + side * shift).loss - best.loss;
            *(if fallen <= drop { &mut inside } else { &mut outside }) = shift;
            // The fall is nearly a parabola. Where it is not, halving takes over.
            let guess = shift * sqrt(drop / fallen);
            if (guess - shift).abs() < 1e-8 * shift || outside - inside < 1e-8 * outside {
                break;
            }
            let is_useful = step < 16 && inside < guess && guess < outside;
            shift = if is_useful { guess } else { f64::midpoint(inside, outside) };
        }
        (shift < 0.999 * FARTHEST).then_some(best.slope + side * shift)
    }
}
