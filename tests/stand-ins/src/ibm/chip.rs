//! The stand-in's devices: their shape, their calibration, and what they accept.

use serde_json::{Value, json};

const DATE: &str = "2026-01-01T00:00:00Z";

pub struct Chip {
    pub name: &'static str,
    pub n_qubits: usize,
    pub entangler: &'static str,
    pub is_paused: bool,
    pub queue_length: u64,
    /// Directed: `cz` lists each coupler both ways, `ecr` one way.
    pub pairs: Vec<[usize; 2]>,
}

pub fn chips() -> Vec<Chip> {
    let chip = |name, (n_qubits, mut pairs): (usize, Vec<[usize; 2]>), entangler, queue_length| {
        if entangler == "cz" {
            pairs = pairs.iter().flat_map(|&[a, b]| [[a, b], [b, a]]).collect();
        } else {
            pairs.iter_mut().step_by(3).for_each(|pair| pair.reverse());
        }
        Chip { name, n_qubits, entangler, is_paused: false, queue_length, pairs }
    };
    vec![
        chip("standin_eagle", heavy_hex(3, 8), "ecr", 40),
        chip("standin_heron", heavy_hex(8, 16), "cz", 12),
        Chip { is_paused: true, ..chip("standin_paused", heavy_hex(8, 16), "cz", 0) },
        chip("standin_small", heavy_hex(1, 5), "cz", 3),
    ]
}

/// Rows of qubits in a line. After each row come the qubits that bridge it to the next, at every
/// fourth column.
fn heavy_hex(rows: usize, columns: usize) -> (usize, Vec<[usize; 2]>) {
    let (mut first, mut pairs) = (0, Vec::new());
    for row in 0..rows {
        pairs.extend((first + 1..first + columns).map(|qubit| [qubit - 1, qubit]));
        let bridged: Vec<usize> =
            (3 - 2 * (row % 2)..columns).step_by(4).filter(|_| row + 1 < rows).collect();
        let next = first + columns + bridged.len();
        for (bridge, column) in (first + columns..).zip(bridged) {
            pairs.extend([[first + column, bridge], [bridge, next + column]]);
        }
        first = next;
    }
    (first, pairs)
}

impl Chip {
    fn basis_gates(&self) -> [&'static str; 5] {
        [self.entangler, "id", "rz", "sx", "x"]
    }

    /// The small chip is a line, which a dead coupler would cut in two.
    fn is_dead(&self, [a, b]: [usize; 2]) -> bool {
        self.n_qubits > 5 && a.abs_diff(b) == 1 && a.min(b) % 20 == 4
    }

    pub fn listed(&self) -> Value {
        let (name, reason) =
            if self.is_paused { ("paused", "maintenance") } else { ("online", "available") };
        let family = if self.entangler == "cz" { "Heron" } else { "Eagle" };
        json!({
            "name": self.name, "status": { "name": name, "reason": reason }, "qubits": self.n_qubits,
            "queue_length": self.queue_length, "processor_type": { "family": family, "revision": "2" },
        })
    }

    pub fn status(&self) -> Value {
        let (status, message) =
            if self.is_paused { ("maintenance", "maintenance") } else { ("active", "available") };
        json!({
            "state": true, "status": status, "message": message, "length_queue": self.queue_length,
            "backend_version": "1.0.0",
        })
    }

    /// Each gate with the qubits that it can act on.
    fn gates(&self) -> impl Iterator<Item = (&'static str, Vec<Vec<usize>>)> {
        self.basis_gates().into_iter().map(|gate| {
            let singles = (0..self.n_qubits).map(|qubit| vec![qubit]);
            let pairs = self.pairs.iter().map(|pair| pair.to_vec());
            (gate, if gate == self.entangler { pairs.collect() } else { singles.collect() })
        })
    }

    pub fn configuration(&self) -> Value {
        let gates = self.gates().map(|(name, places)| {
            let parameters = if name == "rz" { &["theta"][..] } else { &[] };
            json!({ "name": name, "parameters": parameters, "qasm_def": null, "coupling_map": places })
        });
        let instructions = [&self.basis_gates()[..], &["delay", "measure", "reset"]].concat();
        json!({
            "backend_name": self.name, "backend_version": "1.0.0", "n_qubits": self.n_qubits,
            "basis_gates": self.basis_gates(), "supported_instructions": instructions,
            "coupling_map": self.pairs, "gates": gates.collect::<Vec<_>>(), "dt": 4.0, "online_date": DATE,
            "local": false, "simulator": false, "conditional": false, "open_pulse": false, "memory": true,
        })
    }

    pub fn properties(&self) -> Value {
        let entry = |name, value: f64, unit| json!({ "date": DATE, "name": name, "value": value, "unit": unit });
        // From 1 to 2, in no pattern that follows the chip's shape.
        let spread = |number: usize| 1.0 + (number * 7 % 11) as f64 / 10.0;
        let qubit = |qubit| {
            let error = 0.005 * spread(qubit);
            json!([
                entry("T1", 100.0 * spread(qubit + 1), "us"),
                entry("T2", 80.0, "us"),
                entry("readout_error", 2.0 * error, ""),
                entry("prob_meas0_prep1", 3.0 * error, ""),
                entry("prob_meas1_prep0", error, ""),
                entry("readout_length", 1500.0, "ns"),
            ])
        };
        let gate = |name: &str, qubits: Vec<usize>| {
            let (error, length) = match qubits[..] {
                [a, b] if self.is_dead([a, b]) => (1.0, 68.0),
                [a, b] => (0.003 * spread(a + b), 68.0),
                _ if name == "rz" => (0.0, 0.0),
                _ => (0.0002 * spread(qubits[0]), 24.0),
            };
            let parameters = [entry("gate_error", error, ""), entry("gate_length", length, "ns")];
            json!({ "gate": name, "qubits": qubits, "parameters": parameters })
        };
        let gates = self
            .gates()
            .flat_map(|(name, places)| places.into_iter().map(move |qubits| gate(name, qubits)));
        json!({
            "backend_name": self.name, "backend_version": "1.0.0", "last_update_date": DATE, "general": [],
            "qubits": (0..self.n_qubits).map(qubit).collect::<Vec<_>>(), "gates": gates.collect::<Vec<_>>(),
        })
    }

    /// Refuses all but an ISA circuit. Stricter than IBM in one way: a gate on a dead coupler fails
    /// the job, where a real chip would return noise.
    pub fn check(&self, text: &str) -> Result<(), String> {
        // `ecr` is not in stdgates.inc, so a circuit has to define it.
        let text = match text.split_once("gate ecr ") {
            Some((before, rest)) => [before, rest.split_once('}').unwrap_or_default().1].concat(),
            None => text.to_owned(),
        };
        let mut statements =
            text.split(';').map(str::trim).filter(|statement| !statement.is_empty());
        if !statements.by_ref().take(2).eq(["OPENQASM 3.0", "include \"stdgates.inc\""]) {
            return Err("the circuit is not OpenQASM 3.0 with stdgates.inc".to_owned());
        }
        match statements.find(|statement| !self.allows(statement)) {
            Some(statement) => {
                Err(format!("`{statement}` is not supported by the target {}", self.name))
            }
            None => Ok(()),
        }
    }

    fn allows(&self, statement: &str) -> bool {
        let Some((head, operands)) = statement.split_once('$') else {
            return statement.starts_with("bit[");
        };
        let qubit = |operand: &str| {
            operand.trim_matches([' ', ',']).parse().ok().filter(|&qubit| qubit < self.n_qubits)
        };
        let Some(qubits) = operands.split('$').map(qubit).collect::<Option<Vec<usize>>>() else {
            return false;
        };
        let name = head.split('(').next().unwrap().trim();
        match qubits[..] {
            _ if name == "barrier" => true,
            [a, b] => {
                name == self.entangler && self.pairs.contains(&[a, b]) && !self.is_dead([a, b])
            }
            [_] if name.ends_with("] = measure") => name.split(' ').count() == 3,
            [_] => name == "reset" || self.basis_gates()[1..].contains(&name),
            _ => false,
        }
    }
}
