//! Scales from values to pixels, and the round numbers that mark them.

/// The values that a scale can show. Anything beyond is drawn at the end.
const LIMIT: f64 = 1e300;

pub(crate) struct Axis {
    is_log: bool,
    /// The values at the two ends; on a log scale, their powers of ten.
    span: (f64, f64),
    pixels: (f64, f64),
}

impl Axis {
    /// A scale with a little room around `values`, of which there is at least one.
    pub fn around(values: impl Iterator<Item = f64>, is_log: bool, pixels: (f64, f64)) -> Self {
        let mut axis = Self { is_log, span: (0.0, 0.0), pixels };
        let widen = |(low, high): (f64, f64), at: f64| (low.min(at), high.max(at));
        let (low, high) = values.map(|value| axis.along(value)).fold((LIMIT, -LIMIT), widen);
        let least = if is_log { 0.4 } else { (1e-6 * high.abs()).max(f64::from(high <= low)) };
        let room = (0.05 * (high - low)).max((least - (high - low)) / 2.0).max(1.0 / LIMIT);
        axis.span = (low - room, high + room);
        axis
    }

    fn along(&self, value: f64) -> f64 {
        if self.is_log {
            value.clamp(1.0 / LIMIT, LIMIT).log10()
        } else {
            value.clamp(-LIMIT, LIMIT)
        }
    }

    pub fn pixel(&self, value: f64) -> f64 {
        let share = (self.along(value) - self.span.0) / (self.span.1 - self.span.0);
        self.pixels.0 + share.clamp(0.0, 1.0) * (self.pixels.1 - self.pixels.0)
    }

    /// Whether `values`, in order, lie at least `gap` pixels apart.
    pub fn has_room(&self, values: &[f64], gap: f64) -> bool {
        values.windows(2).all(|pair| (self.pixel(pair[1]) - self.pixel(pair[0])).abs() >= gap)
    }

    /// Round values in ascending order, at least `gap` pixels apart.
    pub fn ticks(&self, gap: f64) -> Vec<f64> {
        let (low, high) = self.span;
        let step = round_step((high - low) * gap / (self.pixels.1 - self.pixels.0).abs());
        let multiples = |step: f64| {
            ((low / step).ceil() as i64..=(high / step).floor() as i64)
                .map(move |n| n as f64 * step)
        };
        if !self.is_log {
            return multiples(step).collect();
        }
        let with_digits = |digits: &[f64]| -> Vec<f64> {
            let decades = low.floor() as i32..=high.floor() as i32;
            let all = decades.flat_map(|n| digits.iter().map(move |digit| digit * 10_f64.powi(n)));
            all.filter(|value| (low..=high).contains(&value.log10())).collect()
        };
        let choices: [&[f64]; 3] = [&[1.0, 1.5, 2.0, 3.0, 5.0, 7.0], &[1.0, 2.0, 5.0], &[1.0, 3.0]];
        let fine = choices.into_iter().map(with_digits).find(|ticks| self.has_room(ticks, gap));
        fine.unwrap_or_else(|| multiples(step.max(1.0)).map(|n| 10_f64.powf(n)).collect())
    }
}

/// The least of 1, 2 or 5 times a power of ten that is at least `least`.
pub(crate) fn round_step(least: f64) -> f64 {
    let power = 10_f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0]
        .map(|digit| digit * power)
        .into_iter()
        .find(|&step| step >= least)
        .unwrap_or(10.0 * power)
}
