//! Weighted sums of Pauli strings, and how they are typed.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Pauli {
    X,
    Y,
    Z,
}

/// A weighted product of Pauli operators. With no factors it is a constant.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub weight: f64,
    /// By qubit, ascending.
    pub factors: Vec<(usize, Pauli)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observable {
    pub terms: Vec<Term>,
    /// Each Z factor stands for (1 - decay) Z + decay I, which is how damping changes it.
    pub decay: f64,
}

/// Why a text is no observable.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadObservable {
    #[error("a Pauli string is missing; write one such as ZZI, or X0 X2")]
    Missing,
    #[error(
        "`{0}` has no place in a Pauli string; use I, X, Y and Z, either one for each qubit (ZZI) \
         or each with its qubit's number (X0 X2)"
    )]
    Character(char),
    #[error(
        "a Pauli string of length {length} does not fit the circuit's {qubits} qubits; give one \
         letter for each qubit, qubit 0 first, or number them as in X0 Z1"
    )]
    Length { length: usize, qubits: usize },
    #[error("only some letters of a Pauli string have a qubit's number; number all or none")]
    Mixed,
    #[error("qubit {qubit} is out of range: the circuit has {qubits} qubits, counted from 0")]
    Range { qubit: String, qubits: usize },
    #[error("qubit {0} appears twice in one Pauli string; put + or - between terms")]
    Repeated(usize),
    #[error("the coefficient `{0}` is not a number between -1e100 and 1e100")]
    Weight(String),
}

/// Keeps the squares of sums finite.
const MAX_WEIGHT: f64 = 1e100;

impl Term {
    /// Reads a Pauli string in either case: dense (`ZZI`, qubit 0 first) or sparse (`X0 X2`).
    pub fn parse(weight: f64, text: &str, qubits: usize) -> Result<Self, BadObservable> {
        if weight.is_nan() || weight.abs() > MAX_WEIGHT {
            return Err(BadObservable::Weight(format!("{weight:e}")));
        }
        let letters = letters(text)?;
        let numbered = letters.iter().filter(|(_, number)| !number.is_empty()).count();
        let mut factors = match letters[..] {
            [] => return Err(BadObservable::Missing),
            [(None, "")] => Vec::new(),
            _ if numbered == letters.len() => place(&letters, qubits)?,
            _ if numbered > 0 => return Err(BadObservable::Mixed),
            _ if letters.len() == qubits => letters.iter().map(|(p, _)| *p).enumerate().collect(),
            _ => return Err(BadObservable::Length { length: letters.len(), qubits }),
        };
        factors.sort_unstable();
        if let Some(pair) = factors.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(BadObservable::Repeated(pair[0].0));
        }
        let factors = factors.into_iter().filter_map(|(qubit, pauli)| Some((qubit, pauli?)));
        Ok(Self { weight, factors: factors.collect() })
    }
}

/// Each letter, `None` for I, with the digits that follow it.
fn letters(mut text: &str) -> Result<Vec<(Option<Pauli>, &str)>, BadObservable> {
    let mut letters = Vec::new();
    while let Some(letter) = text.chars().next() {
        text = &text[letter.len_utf8()..];
        let pauli = match letter.to_ascii_uppercase() {
            'I' => None,
            'X' => Some(Pauli::X),
            'Y' => Some(Pauli::Y),
            'Z' => Some(Pauli::Z),
            '*' => continue,
            _ if letter.is_whitespace() => continue,
            _ => return Err(BadObservable::Character(letter)),
        };
        let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
        letters.push((pauli, &text[..text.len() - rest.len()]));
        text = rest;
    }
    Ok(letters)
}

fn place(
    letters: &[(Option<Pauli>, &str)],
    qubits: usize,
) -> Result<Vec<(usize, Option<Pauli>)>, BadObservable> {
    let place = |&(pauli, number): &(Option<Pauli>, &str)| match number.parse() {
        Ok(qubit) if qubit < qubits => Ok((qubit, pauli)),
        _ => Err(BadObservable::Range { qubit: number.chars().take(20).collect(), qubits }),
    };
    letters.iter().map(place).collect()
}

impl Observable {
    /// One string, of weight 1.
    pub(crate) fn of(factors: Vec<(usize, Pauli)>) -> Self {
        Self { terms: vec![Term { weight: 1.0, factors }], decay: 0.0 }
    }

    /// Reads a Pauli string, or a sum such as `0.5 ZZ - X0 X1 + 2`.
    pub fn parse(text: &str, qubits: usize) -> Result<Self, BadObservable> {
        let text = text.replace('−', "-");
        let (mut rest, mut terms) = (text.trim(), Vec::new());
        loop {
            let unsigned = rest.trim_start_matches(|c: char| "+-".contains(c) || c.is_whitespace());
            let negative = rest[..rest.len() - unsigned.len()].matches('-').count() % 2 == 1;
            let (number, after) = unsigned.split_at(number_length(unsigned));
            let (string, next) = after.split_at(after.find(['+', '-']).unwrap_or(after.len()));
            let weight = match number {
                "" => 1.0,
                _ => number.parse::<f64>().map_err(|_| BadObservable::Weight(number.into()))?,
            };
            let string = if !number.is_empty() && string.trim().is_empty() { "I" } else { string };
            terms.push(Term::parse(if negative { -weight } else { weight }, string, qubits)?);
            if next.is_empty() {
                return Ok(Self { terms, decay: 0.0 });
            }
            rest = next;
        }
    }
}

/// The length of the unsigned number that `text` starts with.
fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let belongs = |&at: &usize| match bytes[at] {
        b'0'..=b'9' | b'.' => true,
        b'e' | b'E' => at > 0,
        b'+' | b'-' => at > 0 && bytes[at - 1].eq_ignore_ascii_case(&b'e'),
        _ => false,
    };
    (0..bytes.len()).take_while(belongs).count()
}

/// The sparse form, which [`Observable::parse`] reads back.
impl fmt::Display for Observable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Term { weight, factors }) in self.terms.iter().enumerate() {
            let mut words: Vec<_> =
                factors.iter().map(|(qubit, pauli)| format!("{pauli:?}{qubit}")).collect();
            if words.is_empty() {
                words.push("I".into());
            }
            if weight.abs().total_cmp(&1.0).is_ne() {
                words.insert(0, format!("{:?}", weight.abs()).trim_end_matches(".0").into());
            }
            let sign = [["", "-"], [" + ", " - "]][index.min(1)][usize::from(*weight < 0.0)];
            write!(formatter, "{sign}{}", words.join(" "))?;
        }
        Ok(())
    }
}
