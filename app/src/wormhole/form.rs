//! The screen's inputs as they were typed, and the requests that they make.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sim_core::plot::significant;
use sim_core::tools::{MAX_SCAN_POINTS, WormholeScan, WormholeSelectInstance};
use sim_core::wormhole::{Backend, Model};
use sim_core::{Bounded, Failure};

use crate::arguments::argument;

/// The tool's name for an argument, its label, and its value in the worked example.
pub type Field = (&'static str, &'static str, &'static str);

pub const MAJORANAS: Field = ("n_majorana", "Majoranas, N", "8");
pub const TERMS: Field = ("k_terms", "Terms, K", "10");
pub const COUPLING: Field = ("J", "Strength, J", "");
pub const CANDIDATES: Field = ("n_candidates", "Seeds to try", "200");
pub const TARGET: Field = ("target_commuting", "Target pairs", "");
pub const SEED: Field = ("seed", "Seed", "61");
pub const MODEL: Field = ("model", "Model", "fermionic");
pub const BACKEND: Field = ("backend", "Evolution", "exact");
pub const STEPS: Field = ("n_steps_evolution", "Trotter steps", "8");
pub const BETA: Field = ("beta", "β = 1/T", "");
pub const MU: Field = ("mu_magnitude", "Coupling, |μ|", "12");
pub const T0: Field = ("t0", "Time t₀", "0.3");
pub const FIRST: Field = ("t1_from", "From", "0");
pub const LAST: Field = ("t1_values", "To", "2");
pub const POINTS: Field = ("n_points", "Points", "41");

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Form {
    /// The control, in which no message is sent.
    pub is_silent: bool,
    /// By name. A field that is not here holds the worked example's value.
    pub typed: BTreeMap<String, String>,
}

impl Form {
    pub fn get(&self, (name, _, example): Field) -> &str {
        self.typed.get(name).map_or(example, String::as_str)
    }

    pub fn model(&self) -> Model {
        self.read(MODEL).unwrap_or_default()
    }

    pub fn backend(&self) -> Backend {
        self.read(BACKEND).unwrap_or_default()
    }

    pub fn selection(&self) -> Result<WormholeSelectInstance, Failure> {
        Ok(WormholeSelectInstance {
            n_majorana: self.read(MAJORANAS)?,
            k_terms: self.read(TERMS)?,
            coupling: self.coupling()?,
            n_candidates: self.read(CANDIDATES)?,
            target_commuting: self.read(TARGET)?,
            max_seconds: None,
        })
    }

    pub fn scan(&self) -> Result<WormholeScan, Failure> {
        let backend = self.backend();
        Ok(WormholeScan {
            n_majorana: self.read(MAJORANAS)?,
            k_terms: self.read(TERMS)?,
            coupling: self.coupling()?,
            seed: self.read(SEED)?,
            model: self.model(),
            backend,
            // The field is hidden otherwise, so it must not be refused.
            n_steps_evolution: if backend == Backend::Trotter {
                self.read(STEPS)?
            } else {
                Bounded(1)
            },
            n_steps_coupling: Bounded(1),
            beta: self.optional_number(BETA)?,
            mu_magnitude: self.number(MU)?,
            t0: self.number(T0)?,
            with_message: !self.is_silent,
            t1_values: self.times()?,
            max_seconds: None,
        })
    }

    fn times(&self) -> Result<Vec<f64>, Failure> {
        let (first, last) = (self.number(FIRST)?, self.number(LAST)?);
        let Bounded::<1, { MAX_SCAN_POINTS as u64 }>(points) = self.read(POINTS)?;
        let time = |point: u64| {
            let share = point as f64 / (points - 1).max(1) as f64;
            let time = first * (1.0 - share) + last * share;
            // 0.3, and not 0.30000000000000004.
            significant(time, 13).parse().unwrap_or(time)
        };
        Ok((0..points).map(time).collect())
    }

    fn coupling(&self) -> Result<f64, Failure> {
        Ok(self.optional_number(COUPLING)?.unwrap_or(WormholeSelectInstance::default().coupling))
    }

    fn number(&self, field: Field) -> Result<f64, Failure> {
        self.read(field).map_err(|_| Failure::argument(field.0, "write a number, such as 0.5"))
    }

    fn optional_number(&self, field: Field) -> Result<Option<f64>, Failure> {
        (!self.get(field).trim().is_empty()).then(|| self.number(field)).transpose()
    }

    fn read<T: DeserializeOwned>(&self, field: Field) -> Result<T, Failure> {
        argument(field.0, self.get(field))
    }
}
