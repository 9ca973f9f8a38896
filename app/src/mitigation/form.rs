//! The screen's inputs as they were typed, and the requests that they make.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sim_core::Failure;
use sim_core::sim::Backend;
use sim_core::tools::{MitigateDensityMatrix, MitigateZne, VectorHealing};

use crate::arguments::argument;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Tab {
    #[default]
    Zne,
    Density,
    Healing,
}

impl Tab {
    pub const ALL: [Self; 3] = [Self::Zne, Self::Density, Self::Healing];

    pub fn slug(self) -> &'static str {
        ["zne", "density", "healing"][self as usize]
    }

    pub fn label(self) -> &'static str {
        ["Observable", "Density matrix", "Vector healing"][self as usize]
    }

    /// The title of its results, and what stands in their place at first.
    pub fn introduction(self) -> (&'static str, &'static str) {
        match self {
            Self::Zne => (
                "Zero-noise extrapolation",
                "Extrapolate simulates the circuit at several multiples of the noise, fits a parabola to the \
                 observable's values and follows it back to no noise.",
            ),
            Self::Density => (
                "Density-matrix extrapolation",
                "Extrapolate follows the whole noisy state back to no noise, takes the nearest physical state and \
                 compares it with the ideal one. The circuit may have up to 10 qubits.",
            ),
            Self::Healing => (
                "Healed series",
                "Heal fills the gaps in a series, such as an energy history or a trajectory, and replaces its \
                 spikes. Each row is a step, and each column a quantity.",
            ),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Field {
    /// The tool's name for the argument.
    pub name: &'static str,
    pub label: &'static str,
    example: &'static str,
}

impl Field {
    pub const PAULI: Self = Self { name: "pauli_string", label: "Pauli string", example: "" };
    pub const MODEL: Self = Self { name: "noise_model", label: "Model", example: "depolarizing" };
    pub const STRENGTH: Self = Self { name: "noise_p", label: "Strength, p", example: "0.05" };
    pub const PLACEMENT: Self =
        Self { name: "noise_placement", label: "Placement", example: "end" };
    pub const FIT: Self =
        Self { name: "extrapolation_method", label: "Fit", example: "richardson" };
    pub const SHOTS: Self = Self { name: "shots", label: "Trajectories a scale", example: "1000" };
    pub const SEED: Self = Self { name: "seed", label: "Seed", example: "" };
    pub const METHOD: Self = Self { name: "method", label: "Method", example: "robust" };
    pub const RADIUS: Self =
        Self { name: "radius_baseline", label: "Radius, in steps", example: "" };
    /// A record's id, a space, and the path of a series in it.
    pub const RECORD: Self = Self { name: "run_id", label: "Record", example: "" };

    pub fn id(self) -> String {
        format!("mit-{}", self.name.replace('_', "-"))
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Form {
    pub tab: Tab,
    /// The series is a record's, and not the CSV.
    pub is_record: bool,
    /// By name. A field that is not here holds the worked example's value.
    pub typed: BTreeMap<String, String>,
}

impl Form {
    pub fn get(&self, field: Field) -> &str {
        self.typed.get(field.name).map_or(field.example, String::as_str)
    }

    /// Those that `tab` shows and reads.
    pub fn fields(&self, tab: Tab) -> Vec<Field> {
        let noise = [Field::MODEL, Field::STRENGTH, Field::PLACEMENT];
        match tab {
            Tab::Zne => {
                [&noise[..], &[Field::PAULI, Field::FIT, Field::SHOTS, Field::SEED]].concat()
            }
            Tab::Density => noise.to_vec(),
            Tab::Healing if self.is_record => vec![Field::RECORD, Field::METHOD, Field::RADIUS],
            Tab::Healing => vec![Field::METHOD, Field::RADIUS],
        }
    }

    /// `pauli` stands for a blank Pauli string.
    pub fn zne(&self, source: &str, pauli: &str) -> Result<MitigateZne, Failure> {
        let typed = self.get(Field::PAULI).trim();
        Ok(MitigateZne {
            qasm: Some(source.to_owned()),
            path: None,
            pauli_string: if typed.is_empty() { pauli } else { typed }.to_owned(),
            noise_model: self.read(Field::MODEL)?,
            noise_p: self.strength()?,
            noise_placement: self.read(Field::PLACEMENT)?,
            extrapolation_method: self.read(Field::FIT)?,
            shots: self.read(Field::SHOTS)?,
            seed: self.read(Field::SEED)?,
            backend: Backend::Auto,
            max_bond: None,
            max_seconds: None,
        })
    }

    pub fn density(&self, source: &str) -> Result<MitigateDensityMatrix, Failure> {
        Ok(MitigateDensityMatrix {
            qasm: Some(source.to_owned()),
            path: None,
            noise_model: self.read(Field::MODEL)?,
            noise_p: self.strength()?,
            noise_placement: self.read(Field::PLACEMENT)?,
            seed: None,
            max_seconds: None,
        })
    }

    pub fn healing(&self, csv: &str) -> Result<VectorHealing, Failure> {
        let request = VectorHealing {
            method: self.read(Field::METHOD)?,
            radius_baseline: self.read(Field::RADIUS)?,
            ..VectorHealing::default()
        };
        if !self.is_record {
            return Ok(VectorHealing { csv: Some(csv.to_owned()), ..request });
        }
        let unchosen = || Failure::argument(Field::RECORD.name, "choose one that holds a series");
        let (run_id, field) = self.get(Field::RECORD).split_once(' ').ok_or_else(unchosen)?;
        let run_id = argument(Field::RECORD.name, run_id)?;
        Ok(VectorHealing { run_id, field: Some(field.to_owned()), ..request })
    }

    fn strength(&self) -> Result<f64, Failure> {
        self.read(Field::STRENGTH)
            .map_err(|_| Failure::argument(Field::STRENGTH.name, "write a number, such as 0.05"))
    }

    fn read<T: DeserializeOwned>(&self, field: Field) -> Result<T, Failure> {
        argument(field.name, self.get(field))
    }
}
