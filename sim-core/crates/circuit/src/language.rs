use std::fmt;

use serde::{Deserialize, Serialize};

/// A circuit language: OpenQASM 2, OpenQASM 3 or cQASM 3.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Qasm2,
    Qasm3,
    Cqasm,
}

impl Language {
    pub const ALL: [Self; 3] = [Self::Qasm2, Self::Qasm3, Self::Cqasm];
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Qasm2 => "OpenQASM 2",
            Self::Qasm3 => "OpenQASM 3",
            Self::Cqasm => "cQASM 3.0",
        })
    }
}
