//! The backward pass and the sampler against the forward Pauli-frame simulator.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use ketlab_qec::{Error, Model, observable_mask};
use ketlab_stim::{Action, Circuit, GATES, Gate, sample_frames};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::corpus::{cases, fixtures};
use crate::{agree, for_each_shot, parse, try_model};

const QUBITS: u32 = 3;

/// Compares how often each detector, each observable mask and each whole outcome occurs.
fn assert_same_distribution(circuit: &Circuit, seed: u64, shots: u64) {
    let mut counts = BTreeMap::<(Vec<u32>, Option<u64>), [u64; 2]>::new();
    let mut add = |side: usize, events: &[u32], observables| {
        let mut sorted = events.to_vec();
        sorted.sort_unstable();
        let whole = [(sorted, Some(observables)), (vec![u32::MAX], Some(observables))];
        for key in events.iter().map(|&event| (vec![event], None)).chain(whole) {
            counts.entry(key).or_default()[side] += 1;
        }
    };
    let model = Model::new(circuit, &|| true).expect("a model");
    for_each_shot(&model, seed, shots, |shot| add(0, shot.events(), shot.observables()));
    for shot in sample_frames(circuit, seed, shots as usize).expect("frames") {
        add(1, &shot.detectors, observable_mask(shot.observables));
    }
    for (key, [ours, frames]) in counts {
        let text = || circuit.exact_text();
        assert!(
            agree((ours, shots), (frames, shots), 5.5, 0.0),
            "seed {seed}, {key:?}: {ours}, not {frames}\n{}",
            text()
        );
    }
}

#[test]
fn the_language_fixtures_sample_as_frames_do() {
    for (case, circuit) in cases(&fixtures(), "circuits") {
        if case["file"].as_str().is_some_and(|file| !file.starts_with("generated"))
            && !case["dem"].is_null()
        {
            assert_same_distribution(&circuit, 7, 3000);
        }
    }
}

struct Writer {
    random: Xoshiro256PlusPlus,
    /// The same circuit without its noise, and with it.
    texts: [String; 2],
    used: BTreeSet<&'static str>,
}

impl Writer {
    fn repeat(&mut self, piece: impl Fn(&mut Self) -> String) -> String {
        (0..self.random.random_range(1..4)).map(|_| piece(self)).collect::<Vec<_>>().join(" ")
    }

    fn qubit(&mut self) -> u32 {
        self.random.random_range(0..QUBITS)
    }

    fn pair(&mut self) -> [u32; 2] {
        let first = self.qubit();
        [first, (first + self.random.random_range(1..QUBITS)) % QUBITS]
    }

    fn pauli(&mut self, qubit: u32) -> String {
        format!("{}{qubit}", ["X", "Y", "Z"][self.random.random_range(0..3)])
    }

    /// Two targets, of which the one on a `controls` side may be classical.
    fn controlled(&mut self, controls: &[usize]) -> String {
        let mut pair = self.pair().map(|qubit| qubit.to_string());
        for &side in controls {
            match self.random.random_range(0..6) {
                0 => pair[side] = format!("sweep[{side}]"),
                1..4 => pair[side] = format!("rec[-{}]", 1 + side),
                _ => {}
            }
        }
        pair.join(" ")
    }

    fn write(&mut self, gate: &'static Gate) {
        let controls: &[usize] = match gate.name {
            "CX" | "CY" => &[0],
            "XCZ" | "YCZ" => &[1],
            "CZ" => &[0, 1],
            _ => &[],
        };
        let targets = match gate.action {
            Action::Detector | Action::Observable | Action::Annotation => return,
            Action::Clifford2 { .. }
            | Action::MeasurePair(_)
            | Action::Depolarize2
            | Action::PauliChannel2 => self.repeat(|w| w.controlled(controls)),
            Action::MeasureProduct | Action::PhaseProduct => {
                self.repeat(|w| w.pair().map(|q| w.pauli(q)).join("*"))
            }
            Action::Correlated | Action::ElseCorrelated => {
                self.repeat(|w| w.pair().map(|q| w.pauli(q)).join(" "))
            }
            Action::Pad => "0 1".into(),
            _ => self.repeat(|w| w.qubit().to_string()),
        };
        let args = match gate.action {
            Action::Clifford1 { .. }
            | Action::Clifford2 { .. }
            | Action::Reset(_)
            | Action::PhaseProduct => 0,
            Action::PauliChannel1 => 3,
            Action::HeraldedPauliChannel1 => 4,
            Action::PauliChannel2 => 15,
            _ => 1,
        };
        let most = if self.random.random_ratio(1, 6) { 1.0 } else { 0.15 } / f64::from(args);
        let chances: Vec<f64> =
            (0..args).map(|_| self.random.random::<f64>().powi(2) * most).collect();
        for (text, scale) in self.texts.iter_mut().zip([0.0, 1.0]) {
            let list: Vec<_> = chances.iter().map(|p| (p * scale).to_string()).collect();
            let list = if args == 0 { String::new() } else { format!("({})", list.join(", ")) };
            writeln!(text, "{}{list} {targets}", gate.name).expect("a string");
        }
        self.used.insert(gate.name);
    }

    /// A circuit with no detector or observable.
    fn circuit(&mut self) -> [String; 2] {
        self.texts = ["M 0 1 2\nREPEAT 2 {\n"; 2].map(String::from);
        for k in 0..12 {
            let gate = &GATES[self.random.random_range(0..GATES.len())];
            self.write(gate);
            if k == 3 {
                self.texts.iter_mut().for_each(|text| text.push_str("}\n"));
            }
        }
        self.texts.clone()
    }
}

/// The targets of each set of `terms` whose parity is the same in all noiseless shots, and those
/// of one term that is random.
fn fixed_parities(clean: &str, terms: &[String]) -> (Vec<String>, Option<String>) {
    let includes =
        terms.iter().enumerate().map(|(k, term)| format!("OBSERVABLE_INCLUDE({k}) {term}\n"));
    let text: String = [clean.to_owned()].into_iter().chain(includes).collect();
    let mut flips = vec![0_u128; terms.len()];
    for (n, shot) in sample_frames(&parse(&text), 0, 128).expect("frames").iter().enumerate() {
        for &k in &shot.observables {
            flips[k as usize] |= 1 << n;
        }
    }
    let (mut basis, mut fixed) = (Vec::<(u128, u128)>::new(), Vec::new());
    for (k, &row) in flips.iter().enumerate() {
        let reduce = |(row, set): (u128, u128), &(other, more): &(u128, u128)| {
            if row ^ other < row { (row ^ other, set ^ more) } else { (row, set) }
        };
        match basis.iter().fold((row, 1 << k), reduce) {
            (0, set) => fixed.push(
                (0..=k)
                    .filter(|k| set >> k & 1 == 1)
                    .map(|k| &*terms[k])
                    .collect::<Vec<_>>()
                    .join(" "),
            ),
            independent => basis.push(independent),
        }
    }
    (fixed, flips.iter().rposition(|&row| row != 0).map(|k| terms[k].clone()))
}

#[test]
fn random_circuits_over_every_instruction_sample_as_frames_do() {
    let mut used = BTreeSet::new();
    for seed in 0..200 {
        let mut writer = Writer {
            random: Xoshiro256PlusPlus::seed_from_u64(seed),
            texts: Default::default(),
            used,
        };
        let [clean, mut noisy] = writer.circuit();
        used = writer.used;
        // Paulis at the end complete the stabilizers, so that every late error is seen.
        let records = (1..=parse(&clean).counts().measurements).map(|back| format!("rec[-{back}]"));
        let paulis = (0..QUBITS).flat_map(|q| [format!("X{q}"), format!("Z{q}")]);
        let (fixed, random) = fixed_parities(&clean, &records.chain(paulis).collect::<Vec<_>>());
        for (k, targets) in fixed.iter().enumerate() {
            let name = if targets.contains(['X', 'Z']) {
                format!("OBSERVABLE_INCLUDE({k})")
            } else {
                "DETECTOR".into()
            };
            writeln!(noisy, "{name} {targets}").expect("a string");
        }
        assert_same_distribution(&parse(&noisy), seed, 3000);
        if let Some(term) = random {
            let text = format!("{noisy}OBSERVABLE_INCLUDE(200) {term}");
            assert!(matches!(try_model(&text), Err(Error::Random { .. })), "seed {seed}\n{text}");
        }
    }
    let acting = |gate: &&Gate| {
        !matches!(gate.action, Action::Detector | Action::Observable | Action::Annotation)
    };
    assert_eq!(used.len(), GATES.iter().filter(acting).count());
}
