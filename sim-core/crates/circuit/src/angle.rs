//! Angles as text.

use std::f64::consts::PI;

/// A short form for labels: `π/4`, `0.314`.
pub fn format_angle(radians: f64) -> String {
    as_fraction_of_pi(radians, 1e-12, "π", "").unwrap_or_else(|| short_decimal(radians))
}

pub(crate) fn short_decimal(number: f64) -> String {
    if number != 0.0 && !(1e-3..1e5).contains(&number.abs()) {
        return format!("{number:.1e}");
    }
    format!("{:.3}", number + 0.0).trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// `radians` as n·π/d for a small n, if that product, evaluated left to right, is within the
/// relative `tolerance`.
pub(crate) fn as_fraction_of_pi(
    radians: f64,
    tolerance: f64,
    pi: &str,
    times: &str,
) -> Option<String> {
    let size = radians.abs();
    let half_turns = size / PI;
    let (n, d) = (1..=12).chain((4..=10).map(|k| 1 << k)).find_map(|d: u32| {
        let n = (half_turns * f64::from(d) + 0.5) as u32;
        ((1..=32).contains(&n)
            && (f64::from(n) * PI / f64::from(d) - size).abs() <= tolerance * size)
            .then_some((n, d))
    })?;
    let sign = if radians < 0.0 { "-" } else { "" };
    let above = if n > 1 { format!("{n}{times}") } else { String::new() };
    let below = if d > 1 { format!("/{d}") } else { String::new() };
    Some(format!("{sign}{above}{pi}{below}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_short() {
        let angles = [PI / 4.0, -3.0 * PI / 2.0, PI, 0.31416, -0.0, 100.0, 2e-7];
        assert_eq!(angles.map(format_angle), ["π/4", "-3π/2", "π", "0.314", "0", "100", "2.0e-7"]);
    }
}
