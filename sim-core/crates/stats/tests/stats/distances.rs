use std::f64::consts::PI;

use ketlab_stats::{Distances, distances};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::assert_close;

fn judge(ideal: &[f64], counts: &[u64], seed: u64) -> Distances {
    let chances = ideal.iter().copied().chain(std::iter::repeat(0.0));
    let seen: Vec<_> = counts.iter().copied().zip(chances).filter(|seen| seen.0 > 0).collect();
    distances(ideal, &seen, seed, &|_, _| true).expect("nothing stops it")
}

#[test]
fn both_measures_have_their_closed_forms() {
    let found = judge(&[0.5, 0.3, 0.2], &[600, 300, 0, 100], 1);
    assert_close(found.total_variation_distance, (0.1 + 0.0 + 0.2 + 0.1) / 2.0, 1e-12);
    assert_close(found.hellinger_fidelity, (0.3f64.sqrt() + 0.3).powi(2), 1e-12);
    assert!(!found.consistent_with_ideal);

    let apart = judge(&[1.0], &[0, 100], 1);
    assert_eq!((apart.total_variation_distance, apart.hellinger_fidelity), (1.0, 0.0));
    assert_close(apart.total_variation_interval[0], 0.97, 1e-12);
    let same = judge(&[1.0], &[100], 1);
    assert_eq!((same.total_variation_distance, same.hellinger_fidelity), (0.0, 1.0));
    assert_close(same.total_variation_interval[1], 0.03, 1e-12);
}

#[test]
fn an_interval_is_the_binomial_one_where_the_distance_is_a_share() {
    let [low, high] = judge(&[1.0], &[8000, 2000], 2).total_variation_interval;
    let margin = 1.96 * (0.2 * 0.8 / 1e4f64).sqrt();
    assert_close(0.2 - low, margin, 0.12);
    assert_close(high - 0.2, margin, 0.12);
}

#[test]
fn a_perfect_device_shows_the_mean_deviation_of_its_shots() {
    let (outcomes, shots) = (16.0, 16_000.0);
    let found = judge(&[1.0 / outcomes; 16], &[1000; 16], 3);
    let expected = ((outcomes - 1.0) / (2.0 * PI * shots)).sqrt();
    assert_close(found.perfect_total_variation_distance, expected, 0.03);
    let chi_squared = (outcomes - 1.0) / (4.0 * shots);
    assert_close(1.0 - found.perfect_hellinger_fidelity, chi_squared, 0.05);
}

#[test]
fn intervals_hold_the_true_distance_despite_the_bias() {
    for (size, tilt, truth) in [(16, 0.5, 0.0), (16, 0.6, 0.1), (16, 0.8, 0.3), (128, 0.9, 0.4)] {
        let (ideal, half) = (vec![1.0 / size as f64; size], size / 2);
        let covered = (0..20).filter(|&seed| {
            let (mut random, mut counts) = (Xoshiro256PlusPlus::seed_from_u64(seed), vec![0; size]);
            for _ in 0..100 {
                counts[half * usize::from(random.random_bool(tilt))
                    + random.random_range(0..half)] += 1;
            }
            let [low, high] = judge(&ideal, &counts, seed + 100).total_variation_interval;
            (low..=high).contains(&truth)
        });
        let covered = covered.count();
        assert!(covered >= 18, "{covered} of 20 intervals hold {truth}");
    }
}

#[test]
fn the_work_stops_when_told() {
    assert_eq!(distances(&[1.0], &[(5, 1.0)], 0, &|done, _| done < 3), None);
}

#[test]
fn impossible_outcomes_rule_out_a_perfect_device_however_small_the_distance() {
    let found = judge(&[0.5, 0.5], &[990, 990, 20], 4);
    assert!(found.total_variation_distance < 2.0 * found.perfect_total_variation_distance);
    assert!(!found.consistent_with_ideal);
    // The exact lower 95% limit of a Poisson count of 20 is 12.22.
    assert_close(found.total_variation_interval[0], 12.22 / 2000.0, 0.01);
}
