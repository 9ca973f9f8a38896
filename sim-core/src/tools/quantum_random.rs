//! The five draws. Each only chooses a sampler and names its values.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::random::{Choice, sample};
pub use crate::random::{Provenance, QuantumSource, RandomSource, SkippedSource};
use crate::{Bounded, Context, Effect, Failure, Tool, Toolset};

/// Declares a draw: its own arguments, those that all share, and the tool. `secret` names the fields
/// of its result that hold or betray the values.
macro_rules! draw {
    (
        $(#[$doc:meta])* $request:ident { $($arguments:tt)* }
        name: $name:literal, output: $output:ty, secret: $secret:expr
    ) => {
        $(#[$doc])*
        /// Tries ANU's vacuum noise, a job on a Tuna chip, then this machine's secure generator; the
        /// reply names the source and says whether it was quantum. Remote bits are not secret.
        #[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $request {
            $($arguments)*
            #[serde(default)]
            pub source: RandomSource,
            /// Fail rather than fall back to the local generator.
            #[serde(default)]
            pub require_quantum: bool,
            /// Give up after this long. The default is the ceiling `max_seconds`.
            pub max_seconds: Option<f64>,
        }

        impl Tool for $request {
            const NAME: &'static str = $name;
            const TOOLSET: Toolset = Toolset::RANDOM;
            const EFFECT: Effect = Effect::Fetches;
            type Output = $output;

            async fn run(&mut self, cx: &mut Context<'_>) -> Result<$output, Failure> {
                cx.withheld.extend($secret);
                let &mut Self { source, require_quantum, max_seconds, .. } = self;
                self.draw(cx, Choice { source, require_quantum, max_seconds }).await
            }
        }
    };
}

draw! {
    /// Draw random integers from 0 to 255, or from 0 to 65535.
    QuantumRandomInt {
        /// How many.
        #[serde(default = "Bounded::<1, 1024>::of::<1>")]
        pub count: Bounded<1, 1024>,
        /// The largest value. For other ranges there is `quantum_dice_roll`.
        #[serde(default)]
        pub max: IntegerMax,
    }
    name: "quantum_random_int", output: RandomIntegers, secret: ["numbers"]
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub enum IntegerMax {
    #[default]
    #[serde(rename = "255")]
    Uint8,
    #[serde(rename = "65535")]
    Uint16,
}

impl TryFrom<Value> for IntegerMax {
    type Error = String;

    fn try_from(given: Value) -> Result<Self, String> {
        match (given.as_str(), given.as_f64()) {
            (Some("255"), _) | (_, Some(255.0)) => Ok(Self::Uint8),
            (Some("65535"), _) | (_, Some(65535.0)) => Ok(Self::Uint16),
            _ => Err(format!(
                "{given} is neither 255 nor 65535; for other ranges there is quantum_dice_roll"
            )),
        }
    }
}

impl JsonSchema for IntegerMax {
    fn schema_name() -> Cow<'static, str> {
        "IntegerMax".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "integer"], "enum": ["255", "65535", 255, 65535] })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RandomIntegers {
    /// `uint8` or `uint16`.
    pub r#type: String,
    pub count: u64,
    pub numbers: Vec<u64>,
    #[serde(flatten)]
    pub provenance: Provenance,
}

impl QuantumRandomInt {
    async fn draw(&self, cx: &mut Context<'_>, from: Choice) -> Result<RandomIntegers, Failure> {
        let (count, width) = (self.count.0, if self.max == IntegerMax::Uint8 { 1 } else { 2 });
        let (numbers, provenance) = from.draw(cx, sample::integers(count as usize, width)).await?;
        Ok(RandomIntegers { r#type: format!("uint{}", 8 * width), count, numbers, provenance })
    }
}

draw! {
    /// Flip fair coins.
    QuantumCoinFlip {
        /// How many.
        #[serde(default = "Bounded::<1, 1024>::of::<1>")]
        pub flips: Bounded<1, 1024>,
    }
    name: "quantum_coin_flip", output: CoinFlips, secret: ["results", "summary"]
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CoinFlips {
    pub flips: u64,
    pub results: Vec<CoinSide>,
    pub summary: CoinSummary,
    #[serde(flatten)]
    pub provenance: Provenance,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CoinSide {
    Heads,
    Tails,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CoinSummary {
    pub heads: u64,
    pub tails: u64,
}

impl QuantumCoinFlip {
    async fn draw(&self, cx: &mut Context<'_>, from: Choice) -> Result<CoinFlips, Failure> {
        let flips = self.flips.0;
        let sampler = sample::flips(flips as usize, [CoinSide::Tails, CoinSide::Heads]);
        let (results, provenance) = from.draw(cx, sampler).await?;
        let heads = results.iter().filter(|side| **side == CoinSide::Heads).count() as u64;
        let summary = CoinSummary { heads, tails: flips - heads };
        Ok(CoinFlips { flips, results, summary, provenance })
    }
}

draw! {
    /// Draw blocks of random bytes as hex strings. For a key or a password, set `source` to `local`.
    QuantumRandomHex {
        /// How many blocks.
        #[serde(default = "Bounded::<1, 1024>::of::<1>")]
        pub count: Bounded<1, 1024>,
        /// Bytes in each block.
        #[serde(default = "Bounded::<1, 1024>::of::<16>")]
        pub block_size: Bounded<1, 1024>,
    }
    name: "quantum_random_hex", output: RandomHex, secret: ["hex_strings"]
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RandomHex {
    pub count: u64,
    pub block_size_bytes: u64,
    /// Lower case, two digits a byte.
    pub hex_strings: Vec<String>,
    #[serde(flatten)]
    pub provenance: Provenance,
}

impl QuantumRandomHex {
    async fn draw(&self, cx: &mut Context<'_>, from: Choice) -> Result<RandomHex, Failure> {
        let (count, block_size_bytes) = (self.count.0, self.block_size.0);
        let sampler = sample::hex_strings(count as usize, block_size_bytes as usize);
        let (hex_strings, provenance) = from.draw(cx, sampler).await?;
        Ok(RandomHex { count, block_size_bytes, hex_strings, provenance })
    }
}

draw! {
    /// Roll fair dice.
    QuantumDiceRoll {
        /// How many.
        #[serde(default = "Bounded::<1, 100>::of::<1>")]
        pub dice: Bounded<1, 100>,
        /// Sides of each die.
        #[serde(default = "Bounded::<2, 100>::of::<6>")]
        pub sides: Bounded<2, 100>,
    }
    name: "quantum_dice_roll", output: DiceRolls, secret: ["rolls", "total"]
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DiceRolls {
    pub dice: u64,
    pub sides: u64,
    /// Each from 1 to `sides`.
    pub rolls: Vec<u64>,
    pub total: u64,
    #[serde(flatten)]
    pub provenance: Provenance,
}

impl QuantumDiceRoll {
    async fn draw(&self, cx: &mut Context<'_>, from: Choice) -> Result<DiceRolls, Failure> {
        let (dice, sides) = (self.dice.0, self.sides.0);
        let (rolls, provenance) = from.draw(cx, sample::dice(dice as usize, sides)).await?;
        Ok(DiceRolls { dice, sides, total: rolls.iter().sum(), rolls, provenance })
    }
}

draw! {
    /// Draw uniform floats between 0 and 1, both excluded, with 52 random bits each.
    QuantumRandomFloat {
        /// How many.
        #[serde(default = "Bounded::<1, 1024>::of::<1>")]
        pub count: Bounded<1, 1024>,
    }
    name: "quantum_random_float", output: RandomFloats, secret: ["floats"]
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RandomFloats {
    pub count: u64,
    pub floats: Vec<f64>,
    #[serde(flatten)]
    pub provenance: Provenance,
}

impl QuantumRandomFloat {
    async fn draw(&self, cx: &mut Context<'_>, from: Choice) -> Result<RandomFloats, Failure> {
        let count = self.count.0;
        let (floats, provenance) = from.draw(cx, sample::floats(count as usize)).await?;
        Ok(RandomFloats { count, floats, provenance })
    }
}
