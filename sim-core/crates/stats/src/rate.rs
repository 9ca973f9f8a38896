//! Binomial rates and their likelihood regions.

use libm::{exp, expm1, log, log1p};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;

/// How many times less likely than the best fit a value may be and still lie in a region.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(extend("exclusiveMinimum" = 1))]
pub struct Factor(f64);

impl Default for Factor {
    fn default() -> Self {
        Self(1000.0)
    }
}

impl TryFrom<f64> for Factor {
    type Error = Error;

    fn try_from(factor: f64) -> Result<Self, Error> {
        if factor > 1.0 && factor.is_finite() {
            return Ok(Self(factor));
        }
        Err(Error::new(format!("max_likelihood_factor is {factor}, and must be a number above 1")))
    }
}

impl Factor {
    pub fn get(self) -> f64 {
        self.0
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Counts {
    pub shots: u64,
    pub errors: u64,
    pub discards: u64,
}

impl Counts {
    pub fn total(parts: impl IntoIterator<Item = Self>) -> Result<Self, Error> {
        let sum = parts.into_iter().try_fold(Self::default(), |sum, part| {
            Some(Self {
                shots: sum.shots.checked_add(part.shots)?,
                errors: sum.errors.checked_add(part.errors)?,
                discards: sum.discards.checked_add(part.discards)?,
            })
        });
        sum.ok_or_else(|| Error::new("the shots add up to more than 64 bits hold"))
    }
}

/// The likeliest probability, and the ends of its likelihood region.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rate {
    pub best: f64,
    pub low: f64,
    pub high: f64,
}

impl Rate {
    /// For `errors` in `shots`, which must be at least 1 and no fewer than the errors.
    pub fn binomial(shots: u64, errors: u64, factor: Factor) -> Self {
        let (n, drop) = (shots as f64, log(factor.0));
        let best = errors as f64 / n;
        if errors == 0 {
            return Self { best, low: 0.0, high: -expm1(-drop / n) };
        }
        if errors >= shots {
            return Self { best: 1.0, low: exp(-drop / n), high: 1.0 };
        }
        let end = |limit| edge(best, limit, |p| shortfall(shots, errors, p) <= drop);
        Self { best, low: end(0.0), high: end(1.0) }
    }

    pub fn per_round(self, rounds: f64) -> Self {
        let [best, low, high] = [self.best, self.low, self.high].map(|p| per_round(p, rounds));
        Self { best, low, high }
    }
}

/// The flip probability that, applied `rounds` times, gives `per_shot`.
pub fn per_round(per_shot: f64, rounds: f64) -> f64 {
    if per_shot > 0.5 {
        return 1.0 - per_round(1.0 - per_shot, rounds);
    }
    -expm1(log1p(-2.0 * per_shot) / rounds) / 2.0
}

/// How far the log-likelihood at `p` lies below its maximum.
pub(crate) fn shortfall(shots: u64, errors: u64, p: f64) -> f64 {
    // The two outcomes' terms of first order cancel. Each is taken out here, so no digits are lost.
    let term = |seen: f64, expected: f64, excess: f64| {
        if seen == 0.0 {
            return expected;
        }
        let ratio = excess / seen;
        seen * (ratio - if ratio > -0.5 { log1p(ratio) } else { log(expected) - log(seen) })
    };
    let (n, k) = (shots as f64, errors as f64);
    let excess = n * p - k;
    term(k, n * p, excess) + term((shots - errors) as f64, n * (1.0 - p), -excess)
}

/// The last float on the way from `inside` to `outside` for which `holds`. Neither end is negative,
/// so their bits are ordered as they are, and 64 halvings settle every digit at any magnitude.
fn edge(inside: f64, outside: f64, holds: impl Fn(f64) -> bool) -> f64 {
    let (mut inside, mut outside) = (inside.to_bits(), outside.to_bits());
    while inside.abs_diff(outside) > 1 {
        let middle = inside.midpoint(outside);
        *(if holds(f64::from_bits(middle)) { &mut inside } else { &mut outside }) = middle;
    }
    f64::from_bits(inside)
}

/// Counts, and the logical error rate among the shots that were kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Estimate {
    #[serde(flatten)]
    pub counts: Counts,
    pub kept_shots: u64,
    /// Null if no shot was kept.
    pub per_shot: Option<Rate>,
    /// Null without rounds.
    pub per_round: Option<Rate>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl Estimate {
    pub fn new(counts: Counts, rounds: Option<f64>, factor: Factor) -> Self {
        let kept_shots = counts.shots.saturating_sub(counts.discards);
        let per_shot = (kept_shots > 0).then(|| Rate::binomial(kept_shots, counts.errors, factor));
        let note = match (kept_shots, counts.discards) {
            (0, 0) => Some("No shot was taken, so there is no rate."),
            (0, _) => Some("Every shot was discarded, so there is no rate."),
            (_, 0) => None,
            _ => Some("The rate is conditional on post-selection: discarded shots are left out."),
        };
        let per_round = per_shot.zip(rounds).map(|(rate, rounds)| rate.per_round(rounds));
        Self { counts, kept_shots, per_shot, per_round, note: note.map(str::to_owned) }
    }

    pub(crate) fn has_few_errors(&self) -> bool {
        self.kept_shots > 0 && self.counts.errors < 100
    }

    pub(crate) fn is_saturated(&self) -> bool {
        self.per_shot.is_some_and(|rate| rate.best >= 0.4)
    }
}
