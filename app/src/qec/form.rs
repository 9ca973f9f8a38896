//! A campaign's settings as they were typed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sim_core::Failure;

#[derive(Clone, Copy, PartialEq)]
pub struct Field {
    /// The tool's name for the argument.
    pub name: &'static str,
    pub label: &'static str,
    example: &'static str,
    /// What a refusal may call it, beside its name.
    alias: &'static str,
}

const fn field(name: &'static str, label: &'static str, example: &'static str) -> Field {
    Field { name, label, example, alias: name }
}

impl Field {
    pub const CODE: Self = field("code", "Code", "surface_code:rotated_memory_z");
    pub const DISTANCES: Self = field("distances", "Distances", "3, 5, 7").or("max_distance");
    pub const RATES: Self =
        field("physical_error_rates", "Physical error rates, p", "0.002, 0.003, 0.005, 0.008");
    pub const ROUNDS: Self = field("rounds", "Rounds", "5").or("max_rounds");
    pub const NOISE: Self = field("noise_model", "Name of the noise", "uniform");
    pub const CHANNELS: [Self; 4] = [
        field("after_clifford_depolarization", "After each gate", "1"),
        field("before_round_data_depolarization", "Data, each round", "1"),
        field("before_measure_flip_probability", "Before measuring", "1"),
        field("after_reset_flip_probability", "After reset", "1"),
    ];
    pub const DECODERS: Self = field("decoders", "Decoders", "pymatching");
    pub const SHOTS: Self = field("max_shots", "Shots a task", "1000000").or("max_total_shots");
    pub const ERRORS: Self = field("max_errors", "Errors a task", "500");
    pub const SECONDS: Self = field("max_seconds", "Seconds in all", "60");
    pub const TASKS: Self = field("max_tasks", "Most tasks", "50");
    pub const WORKERS: Self = field("num_workers", "Workers", "2").or("max_workers");
    pub const SEED: Self = field("seed", "Seed", "");
    pub const SWEEP: [Self; 3] = [Self::CODE, Self::DISTANCES, Self::RATES];
    pub const CAMPAIGN: [Self; 7] = [
        Self::DECODERS,
        Self::SHOTS,
        Self::ERRORS,
        Self::SECONDS,
        Self::TASKS,
        Self::WORKERS,
        Self::SEED,
    ];

    const fn or(self, alias: &'static str) -> Self {
        Self { alias, ..self }
    }

    pub fn id(self) -> String {
        format!("qec-{}", self.name.replace('_', "-"))
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Form {
    /// The circuit is the editor's text, and not a generator's.
    pub is_text: bool,
    pub drop_hyperedges: bool,
    /// By name. A field that is not here holds the worked example's value.
    typed: BTreeMap<String, String>,
}

impl Form {
    pub fn get(&self, field: Field) -> &str {
        self.typed.get(field.name).map_or(field.example, String::as_str)
    }

    pub fn set(&mut self, field: Field, text: String) {
        self.typed.insert(field.name.to_owned(), text);
    }

    /// The field on show that a refusal names.
    pub fn cause_of(&self, failure: &Failure) -> Option<Field> {
        let generator = Field::SWEEP.into_iter().chain(Field::CHANNELS);
        let always = Field::CAMPAIGN.into_iter().chain([Field::ROUNDS, Field::NOISE]);
        let named = named_in(failure)?;
        let mut fields = generator.filter(|_| !self.is_text).chain(always);
        let last = named.trim_end_matches(".name").rsplit('.').next()?;
        fields.find(|field| {
            [field.name, field.alias].contains(&last)
                || last == "channels" && failure.message.contains(field.name)
        })
    }
}

/// The path of the argument, or the name of the ceiling, that a refusal is about.
fn named_in(failure: &Failure) -> Option<&str> {
    match failure.code.as_str() {
        "above_ceiling" => failure.message.split_once("the ceiling ")?.1.split(' ').next(),
        _ => Some(failure.blame()?.0),
    }
}
