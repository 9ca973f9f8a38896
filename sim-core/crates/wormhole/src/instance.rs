//! Draws the terms of a sparse SYK Hamiltonian, and ranks seeds by how many of their terms commute.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::pauli::Pauli;
use crate::stream::Stream;
use crate::work::{self, Meter, Progress};

/// Above this there are over 10,000 possible terms, and NumPy draws them in another way.
pub const MAX_MAJORANAS: u64 = 22;

/// The Hamiltonians with a given number of Majoranas and of terms. A seed picks one.
#[derive(Clone, Debug)]
pub struct Ensemble {
    pub(crate) n_majorana: usize,
    pub(crate) k_terms: usize,
    /// Every set of four modes, counted from 0, in lexicographic order.
    quartets: Vec<[u8; 4]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Term {
    /// Its four Majoranas, counted from 1.
    pub modes: [u8; 4],
    /// The drawn sign, 1 or -1.
    pub sign: i8,
    /// Their product as a Pauli string, qubit 0 first.
    pub pauli: String,
    /// The weight of `pauli` in the Hamiltonian, with every sign included.
    pub coefficient: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Candidate {
    pub seed: u64,
    /// Pairs of terms that commute.
    pub commuting: u64,
    pub anticommuting: u64,
}

impl Ensemble {
    pub fn new(n_majorana: u64, k_terms: u64) -> Result<Self, Error> {
        if n_majorana % 2 == 1 || !(4..=MAX_MAJORANAS).contains(&n_majorana) {
            let problem = format!(
                "must be an even number from 4 to {MAX_MAJORANAS}, not {n_majorana}: two \
                 Majoranas make one qubit"
            );
            return Err(Error::Argument { name: "n_majorana", problem });
        }
        let (n, mut quartets) = (n_majorana as u8, Vec::new());
        for i in 0..n {
            for j in i + 1..n {
                for k in j + 1..n {
                    quartets.extend((k + 1..n).map(|l| [i, j, k, l]));
                }
            }
        }
        let most = quartets.len() as u64;
        if !(1..=most).contains(&k_terms) {
            let problem = format!(
                "must be from 1 to {most}, the number of ways to pick four of {n} Majoranas, not \
                 {k_terms}"
            );
            return Err(Error::Argument { name: "k_terms", problem });
        }
        Ok(Self { n_majorana: n.into(), k_terms: k_terms as usize, quartets })
    }

    pub(crate) fn n_qubits(&self) -> usize {
        self.n_majorana / 2
    }

    fn pairs(&self) -> u64 {
        (self.k_terms * (self.k_terms - 1) / 2) as u64
    }

    /// 34 of every 45 pairs, rounded.
    pub fn default_target(&self) -> u64 {
        (34 * self.pairs() + 22) / 45
    }

    /// A seed's terms in drawn order: the modes, their product and the sign.
    pub(crate) fn draw(&self, seed: u64) -> impl Iterator<Item = ([u8; 4], Pauli, f64)> {
        let mut stream = Stream::new(seed);
        stream.choose(self.quartets.len(), self.k_terms).into_iter().map(move |index| {
            let modes = self.quartets[index];
            let [a, b, c, d] = modes.map(|mode| Pauli::majorana(mode.into(), self.n_qubits()));
            (modes, a * b * c * d, [-1.0, 1.0][stream.below(2)])
        })
    }

    pub fn terms(&self, seed: u64, coupling: f64) -> Vec<Term> {
        let strength = coupling / (self.k_terms as f64).sqrt();
        let term = |(modes, product, sign): ([u8; 4], Pauli, f64)| {
            let (pauli, own_sign) = product.spelled(self.n_qubits());
            let coefficient = sign * own_sign * strength;
            Term { modes: modes.map(|mode| mode + 1), sign: sign as i8, pauli, coefficient }
        };
        self.draw(seed).map(term).collect()
    }

    /// The seeds below `n_candidates`, nearest to `target` commuting pairs first, then lowest first.
    pub fn rank(
        &self,
        n_candidates: u64,
        target: u64,
        progress: Progress,
    ) -> Result<Vec<Candidate>, Error> {
        if target > self.pairs() {
            let (pairs, terms) = (self.pairs(), self.k_terms);
            let problem =
                format!("must be from 0 to {pairs}, the pairs among {terms} terms, not {target}");
            return Err(Error::Argument { name: "target_commuting", problem });
        }
        let each = 500.0 * self.k_terms as f64;
        let meter = Meter::start(progress, each * n_candidates as f64)?;
        let mut ranked = work::map((0..n_candidates).collect(), each, &|seed| {
            meter.add(each)?;
            let anticommuting = self.anticommuting(seed);
            Ok(Candidate { seed, commuting: self.pairs() - anticommuting, anticommuting })
        })?;
        ranked.sort_by_key(|candidate| candidate.commuting.abs_diff(target));
        meter.finish()?;
        Ok(ranked)
    }

    /// Counts the pairs that share an odd number of modes, in linear time. Two terms share m < 4
    /// modes, and m - 2 C(m, 2) + 4 C(m, 3) is 1 for odd m and 0 for even, so it is enough to know
    /// how many earlier terms hold each single, pair and triple of a term's modes.
    fn anticommuting(&self, seed: u64) -> u64 {
        let n = self.n_majorana;
        // A single or a pair is filed as a triple whose last mode repeats.
        let mut holders = vec![0_u16; n * n * n];
        let mut meet = |i: usize, j: usize, k: usize| {
            let earlier = &mut holders[(i * n + j) * n + k];
            *earlier += 1;
            i64::from(*earlier - 1)
        };
        let mut count = 0;
        for index in Stream::new(seed).choose(self.quartets.len(), self.k_terms) {
            let [a, b, c, d] = self.quartets[index].map(usize::from);
            let singles = meet(a, a, a) + meet(b, b, b) + meet(c, c, c) + meet(d, d, d);
            let pairs = meet(a, b, b) + meet(a, c, c) + meet(a, d, d);
            let pairs = pairs + meet(b, c, c) + meet(b, d, d) + meet(c, d, d);
            let triples = meet(a, b, c) + meet(a, b, d) + meet(a, c, d) + meet(b, c, d);
            count += singles - 2 * pairs + 4 * triples;
        }
        count as u64
    }
}
