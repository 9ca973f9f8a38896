//! The five kinds of random draw, and how each one's values are shown.

use sim_core::plot::{self, Canvas, Outcome, grouped};
use sim_core::record::RunId;
use sim_core::tools::{
    CoinSide, Provenance, QuantumCoinFlip, QuantumDiceRoll, QuantumRandomFloat, QuantumRandomHex,
    QuantumRandomInt, RandomSource,
};
use sim_core::{Failure, Recorded};

use super::door::{Door, Place};
use crate::arguments::argument;
use crate::parts::counted;

const MOST_BINS: u64 = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Integers,
    Dice,
    Coins,
    Hex,
    Floats,
}

/// An argument's name, its label and its first value.
pub type Field = (&'static str, &'static str, &'static str);

impl Kind {
    pub const ALL: [Self; 5] = [Self::Integers, Self::Dice, Self::Coins, Self::Hex, Self::Floats];

    pub fn label(self) -> &'static str {
        ["Integers", "Dice", "Coins", "Hex", "Floats"][self as usize]
    }

    pub fn fields(self) -> &'static [Field] {
        match self {
            Self::Integers => {
                &[("count", "How many", "64"), ("max", "Largest: 255 or 65535", "255")]
            }
            Self::Dice => &[("dice", "Dice", "12"), ("sides", "Sides", "6")],
            Self::Coins => &[("flips", "Flips", "20")],
            Self::Hex => &[("count", "Blocks", "4"), ("block_size", "Bytes in a block", "16")],
            Self::Floats => &[("count", "How many", "10")],
        }
    }
}

/// A draw as it was asked for.
#[derive(Clone)]
pub struct Order {
    pub kind: Kind,
    /// What was typed in each of the kind's fields.
    pub typed: Vec<String>,
    pub source: RandomSource,
    pub require_quantum: bool,
}

pub struct Draw {
    pub title: String,
    pub values: String,
    pub provenance: Provenance,
    pub run_id: RunId,
    pub spread: Spread,
}

/// How the values fell.
pub struct Spread {
    pub caption: &'static str,
    /// Each bin's label and count, and its share if the source is fair.
    bins: Vec<(String, u64, f64)>,
}

impl Order {
    pub async fn draw(self, door: Door) -> Result<Draw, Failure> {
        let Self { kind, typed, source, require_quantum } = self;
        let place = Place::of(source != RandomSource::Local);
        macro_rules! call {
            ($tool:ident { $($name:ident: $index:literal),* }) => {{
                $(let $name = argument(stringify!($name), &typed[$index])?;)*
                let request = $tool { $($name,)* source, require_quantum, max_seconds: None };
                let Recorded { output, run_id, .. } = door.call(place, request).await?;
                (output, run_id)
            }};
        }
        let (title, values, spread, provenance, run_id) = match kind {
            Kind::Integers => {
                let (drawn, run_id) = call!(QuantumRandomInt { count: 0, max: 1 });
                let most = if drawn.r#type == "uint8" { 255 } else { 65_535 };
                let title =
                    format!("{} from 0 to {}", counted(drawn.count, "integer"), grouped(most));
                let spread = Spread::of("The values", &drawn.numbers, 0, most, 8);
                (title, joined(&drawn.numbers, " "), spread, drawn.provenance, run_id)
            }
            Kind::Dice => {
                let (drawn, run_id) = call!(QuantumDiceRoll { dice: 0, sides: 1 });
                let (rolls, total) = (counted(drawn.dice, "roll"), grouped(drawn.total));
                let title = format!("{rolls} of a d{}: total {total}", drawn.sides);
                let spread = Spread::of("The faces", &drawn.rolls, 1, drawn.sides, MOST_BINS);
                (title, joined(&drawn.rolls, " "), spread, drawn.provenance, run_id)
            }
            Kind::Coins => {
                let (drawn, run_id) = call!(QuantumCoinFlip { flips: 0 });
                let (heads, tails) = (drawn.summary.heads, drawn.summary.tails);
                let [flips, n_heads, n_tails] =
                    [(drawn.flips, "flip"), (heads, "head"), (tails, "tail")]
                        .map(|(count, noun)| counted(count, noun));
                let letter = |side: &CoinSide| if *side == CoinSide::Heads { 'H' } else { 'T' };
                let letters: Vec<char> = drawn.results.iter().map(letter).collect();
                let bins = vec![("heads".to_owned(), heads, 0.5), ("tails".to_owned(), tails, 0.5)];
                let spread = Spread { caption: "The sides", bins };
                let title = format!("{flips}: {n_heads}, {n_tails}");
                (title, joined(&letters, " "), spread, drawn.provenance, run_id)
            }
            Kind::Hex => {
                let (drawn, run_id) = call!(QuantumRandomHex { count: 0, block_size: 1 });
                let size = counted(drawn.block_size_bytes, "byte");
                let title = format!("{} of {size}", counted(drawn.count, "block"));
                let digits = drawn.hex_strings.concat();
                let byte = |at: usize| u64::from_str_radix(digits.get(at..at + 2)?, 16).ok();
                let bytes: Vec<u64> = (0..digits.len()).step_by(2).filter_map(byte).collect();
                let spread = Spread::of("The bytes", &bytes, 0, 255, 8);
                (title, drawn.hex_strings.join("\n"), spread, drawn.provenance, run_id)
            }
            Kind::Floats => {
                let (drawn, run_id) = call!(QuantumRandomFloat { count: 0 });
                let title = format!("{} between 0 and 1", counted(drawn.count, "float"));
                let tenths: Vec<u64> =
                    drawn.floats.iter().map(|float| (float * 10.0) as u64).collect();
                let spread = Spread::of("The first decimal digits", &tenths, 0, 9, MOST_BINS);
                (title, joined(&drawn.floats, " "), spread, drawn.provenance, run_id)
            }
        };
        Ok(Draw { title, values, provenance, run_id, spread })
    }
}

fn joined(values: &[impl ToString], between: &str) -> String {
    values.iter().map(ToString::to_string).collect::<Vec<_>>().join(between)
}

impl Spread {
    /// Of `values` that lie from `least` to `most`.
    fn of(caption: &'static str, values: &[u64], least: u64, most: u64, most_bins: u64) -> Self {
        let range = most - least + 1;
        let (step, digits) = (range.div_ceil(most_bins), most.to_string().len());
        let bin = |low: u64| {
            let high = (low + step - 1).min(most);
            // Bars go in order of label, so the labels are padded.
            let end = if high > low { format!("–{high}") } else { String::new() };
            let count = values.iter().filter(|value| (low..=high).contains(value)).count();
            (format!("{low:digits$}{end}"), count as u64, (high - low + 1) as f64 / range as f64)
        };
        Self { caption, bins: (least..=most).step_by(step as usize).map(bin).collect() }
    }

    pub fn figure(&self, canvas: Canvas) -> String {
        let bins = self.bins.iter().map(|(key, count, fair)| Outcome {
            key,
            count: *count,
            exact: Some(*fair),
        });
        plot::spread(&bins.collect::<Vec<_>>(), canvas)
    }
}
