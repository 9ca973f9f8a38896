//! Memory experiments that equal those of `stim.Circuit.generated`, line for line.

mod color;
mod repetition;
mod surface;
mod writer;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::{Circuit, Error, Pauli};
use writer::Writer;

/// The most qubits in a generated circuit.
const MAX_QUBITS: u128 = 250_000;

macro_rules! codes {
    ($($variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        pub enum Code {
            $(#[serde(rename = $name)] $variant,)*
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }

        impl fmt::Display for Code {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(match self { $(Self::$variant => $name,)* })
            }
        }
    };
}

codes! {
    RepetitionMemory "repetition_code:memory",
    RotatedMemoryX "surface_code:rotated_memory_x",
    RotatedMemoryZ "surface_code:rotated_memory_z",
    UnrotatedMemoryX "surface_code:unrotated_memory_x",
    UnrotatedMemoryZ "surface_code:unrotated_memory_z",
    ColorMemoryXyz "color_code:memory_xyz",
}

/// The noise of a generated circuit. A channel at 0 is off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Channels {
    /// Depolarizes the qubits of each gate, after it.
    #[serde(deserialize_with = "null_is_off")]
    pub after_clifford_depolarization: f64,
    /// Depolarizes the data qubits as each round starts.
    #[serde(deserialize_with = "null_is_off")]
    pub before_round_data_depolarization: f64,
    /// Flips a qubit before it is measured.
    #[serde(deserialize_with = "null_is_off")]
    pub before_measure_flip_probability: f64,
    /// Flips a qubit after it is reset.
    #[serde(deserialize_with = "null_is_off")]
    pub after_reset_flip_probability: f64,
}

fn null_is_off<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

impl Channels {
    /// Every channel multiplied by `p`.
    pub fn scaled(self, p: f64) -> Self {
        Self {
            after_clifford_depolarization: p * self.after_clifford_depolarization,
            before_round_data_depolarization: p * self.before_round_data_depolarization,
            before_measure_flip_probability: p * self.before_measure_flip_probability,
            after_reset_flip_probability: p * self.after_reset_flip_probability,
        }
    }

    pub fn named(self) -> [(&'static str, f64); 4] {
        [
            ("after_clifford_depolarization", self.after_clifford_depolarization),
            ("before_round_data_depolarization", self.before_round_data_depolarization),
            ("before_measure_flip_probability", self.before_measure_flip_probability),
            ("after_reset_flip_probability", self.after_reset_flip_probability),
        ]
    }
}

/// A memory experiment. Its line numbers are those of its printed text.
pub fn generate(
    code: Code,
    distance: u32,
    rounds: u64,
    channels: Channels,
) -> Result<Circuit, Error> {
    check(code, distance, rounds, channels).map_err(|message| Error { line: None, message })?;
    let (mut out, d) = (Writer::new(channels), distance as i32);
    match code {
        Code::RepetitionMemory => repetition::write(&mut out, d, rounds),
        Code::RotatedMemoryX => surface::rotated(d).write(&mut out, Pauli::X, rounds),
        Code::RotatedMemoryZ => surface::rotated(d).write(&mut out, Pauli::Z, rounds),
        Code::UnrotatedMemoryX => surface::unrotated(d).write(&mut out, Pauli::X, rounds),
        Code::UnrotatedMemoryZ => surface::unrotated(d).write(&mut out, Pauli::Z, rounds),
        Code::ColorMemoryXyz => color::write(&mut out, d, rounds),
    }
    Ok(out.finish())
}

fn check(code: Code, distance: u32, rounds: u64, channels: Channels) -> Result<(), String> {
    let color = code == Code::ColorMemoryXyz;
    if color && (distance < 3 || distance.is_multiple_of(2)) {
        return Err(format!("{code} needs an odd distance of at least 3, not {distance}"));
    }
    if distance < 2 {
        return Err(format!("{code} needs a distance of at least 2, not {distance}"));
    }
    let least = 1 + u64::from(color);
    if !(least..1 << 63).contains(&rounds) {
        return Err(format!("{code} needs from {least} to 2^63 - 1 rounds, not {rounds}"));
    }
    if let Some((name, p)) = channels.named().iter().find(|(_, p)| !(0.0..=1.0).contains(p)) {
        return Err(format!("{name} is {p}, but a probability lies from 0 to 1"));
    }
    let d = u128::from(distance);
    let qubits = match code {
        Code::RepetitionMemory => 2 * d - 1,
        Code::RotatedMemoryX | Code::RotatedMemoryZ => 2 * d * d - 1,
        Code::UnrotatedMemoryX | Code::UnrotatedMemoryZ => (2 * d - 1).pow(2),
        Code::ColorMemoryXyz => (9 * d * d - 1) / 8,
    };
    if qubits > MAX_QUBITS {
        return Err(format!(
            "{code} at distance {distance} has {qubits} qubits, above the generators' limit of \
             {MAX_QUBITS}; choose a smaller distance"
        ));
    }
    Ok(())
}
