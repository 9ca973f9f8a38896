//! Limits that the person who starts ketlab sets, and that no tool can raise.

use std::collections::BTreeMap;

use crate::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ceiling {
    pub name: &'static str,
    pub default: u64,
    pub help: &'static str,
}

macro_rules! ceilings {
    ($($constant:ident $name:literal = $default:literal, $help:literal;)*) => {
        impl Ceiling {
            $(pub const $constant: Self = Self { name: $name, default: $default, help: $help };)*
            pub const ALL: &[Self] = &[$(Self::$constant),*];
        }
    };
}

ceilings! {
    SHOTS "max_shots" = 10_000_000, "Shots in one run, or in one task of a campaign";
    SECONDS "max_seconds" = 600, "Seconds that one call may take";
    REQUEST_SECONDS "request_seconds" = 20, "Seconds to wait for one reply from a service";
    MEMORY_MB "max_memory_mb" = 1_048_576, "MiB that simulations may hold together, if that much is free";
    ERRORS "max_errors" = 100_000, "Logical errors to collect in one task";
    TASKS "max_tasks" = 200, "Tasks in one campaign: circuits times decoders";
    TOTAL_SHOTS "max_total_shots" = 100_000_000, "A campaign's max_shots times its tasks";
    DISTANCE "max_distance" = 25, "The distance of a generated circuit";
    ROUNDS "max_rounds" = 200, "Rounds of a generated circuit";
    WORKERS "max_workers" = 4, "Workers in one campaign";
    ROWS "max_rows" = 20_000, "Rows of statistics, after merging";
    CSV_BYTES "max_csv_bytes" = 50_000_000, "Bytes in one CSV file";
    TOTAL_CSV_BYTES "max_total_csv_bytes" = 200_000_000, "Bytes in the CSV files of one call";
    TERAOPS "max_teraops" = 50, "Floating-point operations in one wormhole call, in units of 10^12";
}

impl Ceiling {
    /// The command-line flag that sets it, without the dashes in front.
    pub fn flag(self) -> String {
        format!("ceiling-{}", self.name.replace('_', "-"))
    }

    /// The environment variable that sets it when the flag is absent.
    pub fn variable(self) -> String {
        format!("KETLAB_CEILING_{}", self.name.to_uppercase())
    }
}

/// The ceilings in force.
#[derive(Clone, Debug, Default)]
pub struct Ceilings(BTreeMap<Ceiling, u64>);

impl FromIterator<(Ceiling, u64)> for Ceilings {
    fn from_iter<I: IntoIterator<Item = (Ceiling, u64)>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

impl Ceilings {
    pub fn get(&self, ceiling: Ceiling) -> u64 {
        self.0.get(&ceiling).copied().unwrap_or(ceiling.default)
    }

    /// Refuses a `value` of `what` above the ceiling. Equal passes.
    pub fn check(&self, ceiling: Ceiling, what: &str, value: f64) -> Result<(), Failure> {
        let limit = self.get(ceiling);
        if value <= limit as f64 {
            return Ok(());
        }
        let message = format!(
            "{what} is {value}, above the ceiling {} of {limit}; ask for less, or start ketlab \
             with a higher --{} (or {})",
            ceiling.name,
            ceiling.flag(),
            ceiling.variable(),
        );
        Err(Failure::new("above_ceiling", message))
    }
}
