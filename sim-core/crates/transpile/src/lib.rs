//! Fits a circuit to a chip's native gates and couplers.
//!
//! Every gate is lowered to one-qubit turns and CZs, which are simplified, placed, routed,
//! simplified again and only then spelled in native gates. The unitary is kept up to the layouts
//! and a global phase, whatever state the chip's other qubits are in.

mod blocks;
mod chip;
mod embed;
mod error;
mod fitted;
mod graph;
mod kak;
mod layout;
mod lower;
mod native;
mod route;
#[cfg(test)]
mod tests;
mod text;
mod turn;
mod wires;

use ketlab_circuit::{Circuit, Register, Target};

use chip::Chip;
pub use error::Error;
use fitted::Fitted;
use layout::Search;
use native::{GateSet, Speller};
pub use text::{cqasm_text, isa_text};

/// Instructions of the result, and of each form on the way to it.
pub const MAX_INSTRUCTIONS: usize = 4_000_000;
/// Qubits of a target.
pub const MAX_CHIP_QUBITS: usize = 2048;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub layout: Layout,
    pub seed: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// Qubit numbers stay and each gate is decomposed by itself: nothing is routed or cancelled.
    Keep,
    #[default]
    Choose,
    /// The physical qubit on which each of the circuit's qubits starts.
    Given(Vec<usize>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Transpiled {
    /// On one register `q` of the target's size, with the bit registers unchanged. Measurements
    /// that nothing follows come last.
    pub circuit: Circuit,
    /// The physical qubit on which each of the circuit's qubits starts. If more are declared than
    /// the chip has, the unused ones that find no room are numbered on past its last qubit.
    pub initial_layout: Vec<usize>,
    /// The same at the end.
    pub final_layout: Vec<usize>,
    /// Added by routing.
    pub swaps: usize,
}

/// Asks the caller whether to go on.
#[derive(Clone, Copy)]
struct Meter<'m> {
    progress: &'m dyn Fn(u64, u64) -> bool,
    percent: u64,
}

impl Meter<'_> {
    /// Moved on to at least `percent`.
    fn at(self, percent: usize) -> Self {
        Self { percent: self.percent.max(percent as u64), ..self }
    }

    /// For a loop to call with its count of rounds. Only some of the calls ask.
    fn tick(self, round: usize) -> Result<(), Error> {
        let goes_on = !round.is_multiple_of(1024) || (self.progress)(self.percent, 100);
        if goes_on { Ok(()) } else { Err(Error::Stopped) }
    }
}

/// `progress` is told the work done and the whole, and stops the run by returning false.
pub fn transpile(
    circuit: &Circuit,
    target: &Target,
    options: &Options,
    progress: &dyn Fn(u64, u64) -> bool,
) -> Result<Transpiled, Error> {
    let (gates, chip) = (GateSet::new(&target.gates)?, Chip::new(target)?);
    let (mut speller, meter) = (Speller::new(gates, &chip), Meter { progress, percent: 0 });
    let (initial_layout, final_layout, swaps) = if options.layout == Layout::Keep {
        lower::in_place(circuit, &chip, &mut speller, meter)?;
        let same: Vec<usize> = (0..circuit.n_qubits()).collect();
        (same.clone(), same, 0)
    } else {
        let fitted = fit(circuit, &chip, options, meter)?;
        speller.spell(fitted.blocks.steps(), meter.at(90))?;
        speller.measure(&fitted.last_measurements)?;
        (fitted.start, fitted.end, fitted.swaps)
    };
    let circuit = Circuit {
        qubit_registers: vec![Register { name: "q".to_owned(), size: chip.size() }],
        bit_registers: circuit.bit_registers.clone(),
        variables: Vec::new(),
        body: speller.finish(),
    };
    Ok(Transpiled { circuit, initial_layout, final_layout, swaps })
}

fn fit(circuit: &Circuit, chip: &Chip, options: &Options, meter: Meter) -> Result<Fitted, Error> {
    let lowered = lower::simplified(circuit, true, meter)?;
    let search = Search::new(&lowered, chip, options, meter)?;
    if let Some(direct) = search.direct()? {
        return Ok(direct);
    }
    let routed = search.routed()?;
    if !circuit.body.iter().any(|instruction| lower::swapped(instruction).is_some()) {
        return Ok(routed);
    }
    // The circuit's own swaps may have been put there to fit the chip.
    let as_written = lower::simplified(circuit, false, meter.at(85))
        .and_then(|lowered| Search::new(&lowered, chip, options, meter.at(85))?.direct());
    match as_written {
        Ok(Some(direct)) if direct.blocks.czs() <= routed.blocks.czs() => Ok(direct),
        Err(Error::Stopped) => Err(Error::Stopped),
        _ => Ok(routed),
    }
}
