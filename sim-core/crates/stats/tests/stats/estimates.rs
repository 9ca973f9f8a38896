//! Regions and Λ against closed forms and plain searches.

use ketlab_stats::{Factor, Lambda, LambdaFit, Rate, Row, per_round};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::json;

use crate::{assert_close, fit_distances, row};

fn log_likelihood(shots: u64, errors: u64, p: f64) -> f64 {
    errors as f64 * p.ln() + (shots - errors) as f64 * (-p).ln_1p()
}

fn per_shot(per_round: f64, rounds: f64) -> f64 {
    (1.0 - (1.0 - 2.0 * per_round.min(0.5)).powf(rounds)) / 2.0
}

fn lambda(rows: &[Row]) -> LambdaFit {
    match fit_distances(rows).expect("a fit").0.remove(0).lambda {
        Lambda::Estimated(fit) => *fit,
        Lambda::NotEstimated { reason, .. } => panic!("{reason}"),
    }
}

/// Distances 3, 5, 7 and so on, of one round each.
fn ladder(shots: u64, errors: &[u64]) -> Vec<Row> {
    let rungs = errors.iter().zip((3..).step_by(2));
    rungs.map(|(&errors, d)| row(shots, errors, json!({ "d": d, "r": 1 }))).collect()
}

#[test]
fn a_region_ends_where_the_likelihood_has_fallen_by_the_factor() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..2000 {
        let shots = 2 + 10_f64.powf(rng.random_range(0.0..9.0)) as u64;
        let errors = (shots as f64 / 2.0).powf(rng.random()) as u64;
        let factor = rng.random_range(1.5..1e4);
        let Rate { best, low, high } = Rate::binomial(shots, errors, factor.try_into().unwrap());
        assert!(low < best && best < high, "{errors} in {shots}");
        for end in [low, high] {
            let fall = log_likelihood(shots, errors, best) - log_likelihood(shots, errors, end);
            assert_close(fall, factor.ln(), 1e-6);
        }
    }
}

#[test]
fn regions_keep_their_digits_at_the_largest_counts() {
    // At half, the ends solve 4 p (1 - p) = F^(-2/n).
    let shots = 1 << 60;
    let reach = (2.0 * 1000_f64.ln() / shots as f64).sqrt() / 2.0;
    assert_close(Rate::binomial(shots, shots / 2, Factor::default()).high - 0.5, reach, 1e-6);
    // With one error, m = n p solves m e^(1 - m) = 1 / F.
    let rate = Rate::binomial(u64::MAX, 1, Factor::default());
    for mean in [rate.low, rate.high].map(|p| p * u64::MAX as f64) {
        assert_close(mean * (1.0 - mean).exp(), 1e-3, 1e-12);
    }
    let Rate { best, low, high } = Rate::binomial(u64::MAX, u64::MAX - 1, Factor::default());
    assert!(low <= best && best <= high && high <= 1.0);
}

#[test]
fn rates_per_round_compose_to_the_rate_per_shot() {
    for (rate, rounds) in [(1e-4, 25.0), (0.01, 2.5), (0.3, 3.0)] {
        assert_close(per_round(per_shot(rate, rounds), rounds), rate, 1e-11);
    }
    assert_close(per_round(1e-300, 10.0), 1e-301, 1e-12);
    assert_close(per_round(0.5, 7.0), 0.5, 0.0);
}

#[test]
fn only_the_likelihood_region_sees_shot_noise() {
    let [few, many] = [1, 10_000].map(|n| lambda(&ladder(1_000_000 * n, &[100 * n, 10 * n, n])));
    for fit in [&few, &many] {
        for value in
            [fit.lambda, fit.ci95.low, fit.ci95.high, fit.maximum_likelihood.unwrap().lambda]
        {
            assert_close(value, 10.0, 1e-7);
        }
        assert!(fit.maximum_likelihood.unwrap().p_value > 0.999);
    }
    let [wide, narrow] = [&few, &many].map(|fit| fit.maximum_likelihood.unwrap());
    assert!(wide.low < Some(5.0) && wide.high > Some(25.0), "{wide:?}");
    assert!(narrow.low > Some(9.8) && narrow.high < Some(10.2), "{narrow:?}");
    assert!(few.warnings[0].starts_with("Distance(s) 5, 7 have fewer than 100 errors"));
    assert!(many.warnings.is_empty());
}

#[test]
fn the_likeliest_lambda_agrees_with_a_plain_search() {
    for seed in 0..40 {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (first, truth) = (rng.random_range(0.004..0.02), rng.random_range(0.8..3.0_f64));
        let counts = [3_u32, 5, 7, 9, 17].map(|d| {
            let p = per_shot(first / truth.powf(f64::from(d - 3) / 2.0), d.into());
            (d, (0..5000).filter(|_| rng.random_bool(p)).count() as u64)
        });
        let rows = counts.map(|(d, errors)| row(5000, errors, json!({ "d": d, "r": d })));
        let profile = |lambda: f64| {
            let total = |height: f64| -> f64 {
                let terms = counts.iter().map(|&(d, errors)| {
                    let rate = height.exp() / lambda.powf(f64::from(d - 3) / 2.0);
                    log_likelihood(5000, errors, per_shot(rate, d.into()))
                });
                terms.sum()
            };
            let best = [1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-5].iter().fold(-5.0, |centre, step| {
                let grid = (-10..=10).map(|index| centre + step * f64::from(index));
                grid.max_by(|a, b| total(*a).total_cmp(&total(*b))).unwrap()
            });
            total(best)
        };
        let fit = lambda(&rows).maximum_likelihood.unwrap();
        let peak = profile(fit.lambda);
        assert!(peak > profile(fit.lambda * 1.001).max(profile(fit.lambda / 1.001)), "seed {seed}");
        for end in [fit.low, fit.high] {
            assert_close(peak - profile(end.unwrap()), 1000_f64.ln(), 1e-5);
        }
        assert!(fit.low < Some(truth) && Some(truth) < fit.high, "seed {seed}");
        let free = counts.map(|(_, k)| log_likelihood(5000, k, (k as f64 / 5000.0).max(1e-300)));
        assert_close(fit.deviance, 2.0 * (free.iter().sum::<f64>() - peak), 1e-4);
    }
}

#[test]
fn doubtful_fits_carry_warnings() {
    let mut rows = ladder(100_000, &[45_000, 40_000, 500, 0]);
    rows[1].json_metadata.insert("p".into(), 0.01.into());
    let warnings = lambda(&rows).warnings.join("\n");
    for part in ["differ on `p`", "9 were excluded", "3, 5 are saturated", "does not describe"] {
        assert!(warnings.contains(part), "{part}: {warnings}");
    }
    assert_eq!(lambda(&ladder(1000, &[100, 100, 100])).r_squared, None);
}

#[test]
fn wild_counts_give_finite_numbers_or_a_reason() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
    for _ in 0..1000 {
        let rows = [2, 3, 4 + (rng.random::<u64>() >> rng.random_range(40..64))].map(|d| {
            let shots = rng.random::<u64>() >> rng.random_range(0..64);
            let rounds = [1.0, 2.5, 1e3, 1e300][rng.random_range(0..4)];
            row(shots, shots >> rng.random_range(0..12), json!({ "d": d, "r": rounds }))
        });
        let groups = fit_distances(&rows).unwrap().0;
        // JSON has no NaN or infinity, so only finite numbers come back as they were.
        assert_eq!(serde_json::from_value(json!(groups)).ok().as_ref(), Some(&groups));
        if let Lambda::Estimated(fit) = &groups[0].lambda
            && let Some(fit) = fit.maximum_likelihood
        {
            let ends = [fit.low.unwrap_or(0.0), fit.lambda, fit.high.unwrap_or(f64::MAX)];
            assert!(ends.is_sorted(), "{rows:?}");
        }
    }
}
