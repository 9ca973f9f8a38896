//! Healing against a plain reading of its rules, and on signals whose faults are known.

use ketlab_stats::HealingMethod::{self, Phi, Robust};
use ketlab_stats::{Healing, Series, heal};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus as Random;

type Rows = Vec<Vec<f64>>;
const NAN: f64 = f64::NAN;

fn healed(rows: &[Vec<f64>], method: HealingMethod, radius: Option<u64>) -> Healing {
    let series = Series::from_rows(rows).expect("rows of one length");
    heal(&series, method, radius, &mut Vec::new(), &|_, _| true).expect("nothing stops it")
}

fn single(values: impl IntoIterator<Item = f64>) -> Rows {
    values.into_iter().map(|value| vec![value]).collect()
}

fn transposed(rows: &[Vec<f64>]) -> Rows {
    (0..rows[0].len()).map(|at| rows.iter().map(|row| row[at]).collect()).collect()
}

fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

fn known(column: &[f64]) -> Vec<(usize, f64)> {
    column.iter().copied().enumerate().filter(|(_, z)| z.is_finite()).collect()
}

fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn norm(a: &[f64]) -> f64 {
    dot(a, a).sqrt()
}

fn through(points: &[(usize, f64)], length: usize) -> Vec<f64> {
    let at = |row| match (points.iter().rfind(|p| p.0 <= row), points.iter().find(|p| p.0 > row)) {
        (Some(a), Some(b)) => a.1 + (b.1 - a.1) * (row - a.0) as f64 / (b.0 - a.0) as f64,
        (a, b) => a.or(b).map_or(0.0, |point| point.1),
    };
    (0..length).map(at).collect()
}

/// The filled input, the output and the faulty rows.
fn plain_robust(rows: &[Vec<f64>], r: usize) -> (Rows, Rows, Vec<usize>) {
    let (mut filled, mut output, mut faulty) = (Vec::new(), Vec::new(), Vec::new());
    for column in transposed(rows) {
        let points = known(&column);
        let z: Vec<f64> = points.iter().map(|point| point.1).collect();
        let (m, largest) = (z.len(), z.iter().fold(0.0, |most: f64, z| most.max(z.abs())));
        let mut kept = points.clone();
        for i in 1..m.saturating_sub(1) {
            let w = 2.min(i).min(m - 1 - i);
            let sides = [i.saturating_sub(1 + r)..i - 1, i + 1..(i + r + 1).min(m - 1)];
            let sides = sides.into_iter().filter(|side| !side.is_empty());
            let scales = sides
                .map(|side| median(&side.map(|j| (z[j + 1] - z[j]).abs()).collect::<Vec<_>>()));
            let Some(s) = scales.reduce(f64::max) else { continue };
            if (z[i] - median(&z[i - w..=i + w])).abs() > (5.0 * s).max(1e-12 * largest) {
                kept.retain(|point| point.0 != points[i].0);
                faulty.push(points[i].0);
            }
        }
        filled.push(through(&points, rows.len()));
        output.push(through(&kept, rows.len()));
    }
    let faulty = (0..rows.len()).filter(|row| faulty.contains(row)).collect();
    (transposed(&filled), transposed(&output), faulty)
}

fn plain_phi(rows: &[Vec<f64>], r: usize) -> (Rows, Rows, Vec<usize>) {
    let fill = |column: &Vec<f64>| {
        let mean = mean(&known(column).iter().map(|point| point.1).collect::<Vec<_>>());
        column.iter().map(|&z| if z.is_finite() { z } else { mean }).collect()
    };
    let x = transposed(&transposed(rows).iter().map(fill).collect::<Rows>());
    let (mut output, mut faulty) = (x.clone(), Vec::new());
    for i in 2..x.len() {
        let window = transposed(&x[i.saturating_sub(r)..i]);
        let a: Vec<f64> = window.iter().map(|column| mean(column)).collect();
        let (d, g) = (difference(&x[i], &a), difference(&x[i - 1], &x[i - 2]));
        let c =
            if norm(&d).min(norm(&g)) > 1e-12 { dot(&d, &g) / norm(&d) / norm(&g) } else { 0.0 };
        let phi = (0.3 * (1.0 + c) + 0.4 * (1.0 - norm(&d) / 2f64.sqrt())).clamp(0.0, 1.0);
        let v = 5.0 * phi * (norm(&x[i]) / norm(&a)).ln().clamp(-5.0, 5.0);
        if norm(&x[i]).min(norm(&a)) <= 1e-12 || v.abs() <= 0.01 {
            output[i] = window.iter().map(|column| median(column)).collect();
            faulty.push(i);
        }
    }
    (x, output, faulty)
}

#[test]
fn both_methods_match_their_plain_versions() {
    let mut n_faulty = [0; 2];
    for seed in 0..400 {
        let mut random = Random::seed_from_u64(seed);
        let (length, width) = (random.random_range(1..60), random.random_range(1..4));
        let (level, gaps) = ([0.0, 1.0, 30.0][seed as usize % 3], random.random::<f64>().powi(4));
        let mut entry = |_| match random.random_range(-1.0..1.0_f64) {
            _ if random.random_bool(gaps) => [NAN, f64::INFINITY][seed as usize % 2],
            noise if random.random_bool(0.1) => level + 20.0 * noise,
            // Quarters make ties.
            noise if seed % 4 == 0 => level + (noise * 2.0).round() / 4.0,
            noise => level + 0.2 * noise,
        };
        let rows: Rows = (0..length).map(|_| (0..width).map(&mut entry).collect()).collect();
        let radius = [1, 2, 3, 7, 20, 1000][random.random_range(0..6)];
        let expected = [(Robust, plain_robust(&rows, radius)), (Phi, plain_phi(&rows, radius))];
        for (method, (filled, output, faulty)) in expected {
            let found = healed(&rows, method, Some(radius as u64));
            let context = format!("{method:?}, seed {seed}");
            assert_eq!(found.replaced_steps, faulty, "{context}");
            let error = norm(&difference(&found.healed_vectors.concat(), &output.concat()));
            assert!(error < 1e-11, "{context}");
            let moves: Vec<_> =
                filled.iter().zip(&output).map(|(a, b)| norm(&difference(a, b))).collect();
            assert!((found.reconstruction_error - mean(&moves)).abs() < 1e-11, "{context}");

            let mut restored = found.healed_vectors;
            for entries in found.replaced_entries {
                for (step, original) in entries.steps.into_iter().zip(entries.original) {
                    restored[step][entries.column] = original.unwrap_or(NAN);
                }
            }
            assert_eq!(known(&restored.concat()), known(&rows.concat()), "{context}");
            n_faulty[method as usize] += faulty.len();
        }
    }
    assert!(n_faulty.iter().all(|&count| count > 300), "{n_faulty:?}");
}

#[test]
fn a_spike_goes_and_clean_data_stays() {
    for spike in [1.5, 3.0] {
        let found =
            healed(&single((0..12).map(|i| if i == 6 { spike } else { 1.0 })), Robust, None);
        assert_eq!((found.healed_vectors, found.replaced_steps), (single([1.0; 12]), vec![6]));
    }
    let curve = single((0..60).map(|i| -75.0 + 0.5 * (-f64::from(i) / 8.0).exp()));
    assert_eq!(healed(&curve, Robust, None).healed_vectors, curve);
    assert_eq!(healed(&curve, Phi, None).replaced_steps.len(), 48);
    let gap = healed(&single([1.0, 1.1, NAN, 1.3, 1.4, 2.0]), Robust, None);
    assert!((gap.healed_vectors[2][0] - 1.2).abs() < 1e-15 && gap.fallback_triggered);
}

#[test]
fn every_unit_spike_on_a_noisy_circle_is_caught_and_nothing_else() {
    for seed in 0..50 {
        let mut random = Random::seed_from_u64(seed);
        let mut noisy = |value: f64| value + 0.01 * random.sample::<f64, _>(StandardNormal);
        let angles = (0..60).map(|i| 0.1 * f64::from(i));
        let mut rows: Rows = angles.map(|t| vec![noisy(t.cos()), noisy(t.sin())]).collect();
        let step = 5 + seed as usize;
        rows[step][step % 2] += 1.0;
        assert_eq!(healed(&rows, Robust, None).replaced_steps, [step], "seed {seed}");
    }
}

#[test]
fn the_smallest_and_emptiest_series_are_healed() {
    for method in [Robust, Phi] {
        for rows in [vec![], vec![vec![]], vec![vec![1.0]], single([1.0, 9.0]), vec![vec![]; 5]] {
            let found = healed(&rows, method, None);
            assert_eq!(found.adaptive_radius_used, if rows.len() < 3 { 0 } else { 3 });
            assert_eq!((found.healed_vectors, found.reconstruction_error), (rows, 0.0));
        }
        let (series, mut warnings) =
            (Series::from_rows(&single([NAN; 4])).expect("a series"), Vec::new());
        let found = heal(&series, method, None, &mut warnings, &|_, _| true).expect("a result");
        assert_eq!(format!("{:?}", found.healed_vectors.concat()), "[0.0, 0.0, 0.0, 0.0]");
        assert!(found.fallback_triggered && warnings[0].contains("column(s) 0"));
        assert!(heal(&series, method, None, &mut warnings, &|_, _| false).is_none());
    }
}

#[test]
fn huge_values_overflow_nowhere() {
    let extremes = [f64::MAX, f64::MIN, f64::MAX, NAN, 0.0, 1e-320, 1e200];
    for seed in 0..100 {
        let mut random = Random::seed_from_u64(seed);
        let mut entry = |_| extremes[random.random_range(0..=seed as usize % 7)];
        let rows: Rows = (0..30).map(|_| (0..3).map(&mut entry).collect()).collect();
        for found in [Robust, Phi].map(|method| healed(&rows, method, Some(u64::MAX))) {
            assert!(found.healed_vectors.concat().iter().all(|x| x.is_finite()), "seed {seed}");
            assert!(found.reconstruction_error.is_finite(), "seed {seed}");
        }
    }
    // Once the spike has left the window, the rows are judged as if it had never been.
    let mut rows = single((0..40).map(|i| 1.0 + f64::from(i)));
    rows[3][0] = 1e300;
    assert!(healed(&rows, Phi, Some(4)).replaced_steps.iter().all(|&step| step < 8));
}
