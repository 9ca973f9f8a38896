//! A gate applied to qubits, with its modifiers.

use std::sync::Arc;

use smallvec::SmallVec;

use super::matrix::{self, Matrix};
use super::{Gate, Inverse};
use crate::angle::short_decimal;

/// The gate acts only where `qubit` has this `value`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Control {
    pub qubit: usize,
    pub value: bool,
}

/// A plain gate with up to two angles and two qubits needs no allocation.
#[derive(Clone, Debug, PartialEq)]
pub struct GateOp {
    /// `None` if `modifiers` holds an explicit matrix.
    gate: Option<&'static Gate>,
    params: SmallVec<[f64; 2]>,
    /// Added controls, the gate's own controls, then the targets.
    qubits: SmallVec<[usize; 2]>,
    modifiers: Option<Box<Modifiers>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Modifiers {
    control_values: Vec<bool>,
    /// Principal powers, taken in this order.
    powers: Vec<f64>,
    explicit: Option<Arc<Matrix>>,
    /// Replaces the table's label.
    label: Option<String>,
}

impl GateOp {
    /// The caller gives as many angles and distinct qubits as `gate` takes.
    pub fn new(gate: &'static Gate, params: &[f64], qubits: &[usize]) -> Self {
        debug_assert_eq!(
            (params.len(), qubits.len()),
            (gate.n_params, gate.n_qubits()),
            "{}",
            gate.name
        );
        let (params, qubits) = (SmallVec::from_slice(params), SmallVec::from_slice(qubits));
        Self { gate: Some(gate), params, qubits, modifiers: None }
    }

    /// A unitary on `targets`, of which the first is the lowest bit of an index.
    pub fn from_matrix(label: &str, unitary: Matrix, targets: &[usize]) -> Self {
        let (explicit, label) = (Some(Arc::new(unitary)), Some(label.to_owned()));
        let modifiers = Some(Box::new(Modifiers { explicit, label, ..Modifiers::default() }));
        Self { gate: None, params: SmallVec::new(), qubits: targets.into(), modifiers }
    }

    pub fn with_params(&self, params: &[f64]) -> Self {
        Self { params: params.into(), ..self.clone() }
    }

    /// The same gate with each qubit renumbered.
    pub fn map_qubits(mut self, renumber: impl Fn(usize) -> usize) -> Self {
        self.qubits.iter_mut().for_each(|qubit| *qubit = renumber(*qubit));
        self
    }

    /// The table's gate beneath any added controls and powers.
    pub fn gate(&self) -> Option<&'static Gate> {
        self.gate
    }

    /// The controls of modifiers, then the gate's own.
    pub fn controls(&self) -> impl Iterator<Item = Control> {
        let values = self.added_controls().iter().copied().chain(std::iter::repeat(true));
        self.qubits[..self.n_controls()]
            .iter()
            .zip(values)
            .map(|(&qubit, value)| Control { qubit, value })
    }

    /// Empty for a global phase.
    pub fn targets(&self) -> &[usize] {
        &self.qubits[self.n_controls()..]
    }

    /// Controls, then targets.
    pub fn qubits(&self) -> &[usize] {
        &self.qubits
    }

    pub fn params(&self) -> &[f64] {
        &self.params
    }

    /// On the targets alone, in row-major order. Target 0 is the lowest bit of an index.
    pub fn matrix(&self) -> Matrix {
        let base = match (self.gate, self.modifiers.as_ref().and_then(|m| m.explicit.as_deref())) {
            (Some(gate), _) => (gate.matrix)(&self.params),
            (None, explicit) => explicit.cloned().unwrap_or_default(),
        };
        self.powers().iter().fold(base, |unitary, &exponent| matrix::power(&unitary, exponent))
    }

    /// Of what acts on the targets: `X` for `cx`, `X^0.25` for a power.
    pub fn label(&self) -> &str {
        let own = self.modifiers.as_ref().and_then(|modifiers| modifiers.label.as_deref());
        own.or(self.gate.map(|gate| gate.label)).unwrap_or_default()
    }

    /// With `controls` put before its own. `x` under one control becomes `cx`, and so on.
    pub fn controlled(mut self, controls: &[Control]) -> Self {
        self.qubits.insert_many(0, controls.iter().map(|control| control.qubit));
        let mut values: Vec<bool> = controls.iter().map(|control| control.value).collect();
        values.extend(self.added_controls());
        if !values.contains(&false)
            && let Some(named) =
                self.gate.and_then(|gate| gate.with_controls(gate.n_controls + values.len()))
        {
            self.gate = Some(named);
            values.clear();
        }
        if self.modifiers.is_some() || !values.is_empty() {
            self.modifiers.get_or_insert_default().control_values = values;
        }
        self
    }

    /// The inverse, as a gate of the table where there is one.
    pub fn inverse(mut self) -> Self {
        match self.gate.filter(|_| self.powers().is_empty()).map(|gate| gate.inverse) {
            Some(Inverse::Negated) => self.params.iter_mut().for_each(|angle| *angle = -*angle),
            Some(Inverse::Other(name, angles)) => {
                (self.gate, self.params) = (Gate::named(name), angles(&self.params).into());
            }
            Some(Inverse::Adjoint) | None => return self.power(-1.0),
        }
        self
    }

    /// The principal power. It is taken of the matrix, so it still holds after `with_params`.
    pub fn power(mut self, exponent: f64) -> Self {
        let label = match short_decimal(exponent).as_str() {
            "-1" => format!("{}†", self.label()),
            exponent => format!("{}^{exponent}", self.label()),
        };
        let modifiers = self.modifiers.get_or_insert_default();
        modifiers.powers.push(exponent);
        modifiers.label = Some(label);
        self
    }

    /// Simpler gates that do to the targets what this one does, phase included, if the table has
    /// them. Controls are left out.
    pub fn decomposition(&self) -> Option<Vec<GateOp>> {
        let steps = self.gate.filter(|_| self.powers().is_empty())?.decomposition?(&self.params);
        Some(
            steps
                .into_iter()
                .map(|step| step.map_qubits(|target| self.targets()[target]))
                .collect(),
        )
    }

    /// The values of the controls that the table's gate does not have.
    pub fn added_controls(&self) -> &[bool] {
        self.modifiers.as_ref().map_or(&[], |modifiers| &modifiers.control_values)
    }

    /// The powers taken of the table's gate, innermost first.
    pub fn powers(&self) -> &[f64] {
        self.modifiers.as_ref().map_or(&[], |modifiers| &modifiers.powers)
    }

    fn n_controls(&self) -> usize {
        self.added_controls().len() + self.gate.map_or(0, |gate| gate.n_controls)
    }
}
