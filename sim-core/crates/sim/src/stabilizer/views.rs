//! What is shown of the state of a circuit that is not dynamic.

use super::amplitudes::Amplitudes;
use super::expect::Settled;
use super::support::{Echelon, Support};
use super::tableau::{x_row, z_row};
use crate::dense::QSPHERE;
use crate::{Error, Options, Pauli, StateSummary, StateViews};

impl Settled<'_> {
    /// From the `support` of all qubits, which are at most 63.
    pub fn summary(&self, support: &Support, options: &Options) -> Result<StateSummary, Error> {
        let program = &self.plan.program;
        let amplitudes = Amplitudes::new(program, self.meter)?;
        let on_wires = |index: &u64| -> u64 {
            let wires = program.wires().iter().enumerate();
            wires.filter_map(|(qubit, wire)| Some((index >> qubit & 1) << (*wire)?)).sum()
        };
        let lowest = |most: u64| {
            let mut indices = Vec::new();
            support
                .for_lowest(most, self.meter, &mut |state| indices.push(state.0.iter().sum()))?;
            let phases = amplitudes.phases(&indices.iter().map(on_wires).collect::<Vec<_>>())?;
            let amplitudes = phases.into_iter().map(|phase| phase * support.chance().sqrt());
            Ok(indices.into_iter().zip(amplitudes).collect())
        };
        let views = options.state_views.then(|| {
            let qsphere = lowest(if support.chance() > QSPHERE { u64::MAX } else { 0 })?;
            Ok(StateViews { bloch: self.bloch()?, qsphere })
        });
        let (nonzero, top) = (1 << support.rank, lowest(options.top_k as u64)?);
        Ok(StateSummary { nonzero, top, views: views.transpose()? })
    }

    pub fn bloch(&self) -> Result<Vec<[f64; 3]>, Error> {
        let qubits = 0..self.plan.program.wires().len();
        let axes = |qubit| [Pauli::X, Pauli::Y, Pauli::Z].map(|pauli| (qubit, pauli));
        let factors: Vec<_> = qubits.flat_map(axes).collect();
        Ok(self.values(&factors.chunks(1).collect::<Vec<_>>())?.as_chunks().0.to_vec())
    }

    /// Without noise. Of the products of a side's 2k rows, those without X are its own stabilizers,
    /// and each of them takes one bit from an entropy of k.
    pub fn entropies(&self) -> Result<Vec<Option<f64>>, Error> {
        let wires = self.plan.program.wires();
        let flips: Vec<_> = self.tableau.rows.iter().map(|row| &row.x).collect();
        let sums = Echelon::default().insert(&flips, self.meter)?;
        let cuts = wires.iter().take(wires.len().saturating_sub(1)).scan(0.0, |entropy, wire| {
            if let Some(wire) = *wire {
                let own = [x_row(wire), z_row(wire)].map(|row| f64::from(sums[row].is_some()));
                *entropy += 1.0 - own[0] - own[1];
            }
            Some(Some(*entropy))
        });
        Ok(cuts.collect())
    }
}
