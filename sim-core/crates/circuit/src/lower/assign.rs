//! Assignment and measurement.

use super::declare::Declared;
use super::number::{Kind, Number, assemble, binary, wrap};
use super::{Item, Lowering, Wires};
use crate::circuit::walk;
use crate::diagnostic::{Result, bail, counted};
use crate::syntax::ast::{Node, NodeKind};
use crate::{BinaryOp, Expr, Language, Op, Span};

impl<'a> Lowering<'a> {
    pub(super) fn assign(
        &mut self,
        target: &Node<'a>,
        op: Option<BinaryOp>,
        value: &Node<'a>,
    ) -> Result<()> {
        let place = self.eval(target);
        // In `measure q -> c`, a fault in the qubits comes first.
        if let (Err(_), NodeKind::Measure(operand)) = (&place, &value.kind) {
            self.qubits(operand, "measure")?;
        }
        let place = place?;
        let name = target.root().unwrap_or_default();
        if self.names.is_outside_frame(name) && !matches!(place.sample(), Item::Bits(_)) {
            bail!(
                "scope",
                target.span,
                "a subroutine cannot assign the global `{name}`; return the value instead"
            );
        }
        let Some(op) = op else { return self.assign_to(&place, target.span, value) };
        let operand = self.eval(value)?;
        let result = self.operate(op, place.clone(), operand, target.span.to(value.span))?;
        self.store(&place, result, target.span, value.span)
    }

    pub(super) fn assign_to(&mut self, place: &Item, target: Span, value: &Node<'a>) -> Result<()> {
        if let NodeKind::Measure(operand) = &value.kind {
            if matches!(place.sample(), Item::Bits(_)) {
                let qubits = self.qubits(operand, "measure")?;
                return self.measure(qubits, place.clone());
            }
            if self.language == Language::Qasm2 || matches!(place.sample(), Item::Qubits(_)) {
                bail!(
                    "type",
                    target,
                    "`measure` writes to bits, but `{}` is {}",
                    self.quote(target),
                    place.describe()
                );
            }
        }
        let (first, first_bit) = (self.circuit.body.len(), self.used.bits);
        match (place, self.eval(value)?) {
            (Item::Bits(to), Item::Bits(Wires::Range(from)))
                if from == (first_bit..self.used.bits) && self.redirect(first, first_bit, to) =>
            {
                Ok(())
            }
            (_, item) => self.store(place, item, target, value.span),
        }
    }

    /// Lets a subroutine that only measures into a new register, and returns it, write straight to
    /// the caller's bits. Languages with no local bits can then express the circuit.
    fn redirect(&mut self, first: usize, first_bit: usize, to: &Wires) -> bool {
        let body = &mut self.circuit.body[first..];
        let is_one_register =
            self.circuit.bit_registers.last().is_some_and(|last| last.size == to.len());
        if !is_one_register
            || to.len() != self.used.bits - first_bit
            || !matches!(to, Wires::Range(_))
        {
            return false;
        }
        let (mut written, mut reads) = (vec![false; to.len()], false);
        for instruction in walk(body) {
            instruction
                .op
                .expressions()
                .iter()
                .for_each(|expr| expr.for_each_bit(&mut |_| reads = true));
            match (&instruction.op, instruction.op.written_bit()) {
                (Op::If { .. } | Op::While { .. }, _) => return false,
                (_, Some(bit)) if bit < first_bit => return false,
                (_, Some(bit)) => written[bit - first_bit] = true,
                _ => {}
            }
        }
        if reads || written.contains(&false) {
            return false;
        }
        for instruction in body {
            if let Op::Measure { bit, .. } | Op::SetBit { bit, .. } = &mut instruction.op {
                *bit = to.get(*bit - first_bit);
            }
        }
        self.circuit.bit_registers.pop();
        self.used.bits = first_bit;
        true
    }

    /// Checks that the sizes agree and pairs each qubit with its bit.
    pub fn measurements(&self, qubits: &Item, bits: &Item) -> Result<Vec<(usize, usize)>> {
        let (qubits, bits) = (qubits.wires(), bits.wires());
        if qubits.len() != bits.len() {
            bail!(
                "size",
                self.span,
                "`measure` needs equal sizes, but has {} and {}",
                counted(qubits.len(), "qubit"),
                counted(bits.len(), "bit")
            );
        }
        Ok(qubits.iter().zip(bits.iter()).collect())
    }

    pub(super) fn measure(&mut self, qubits: Item, bits: Item) -> Result<()> {
        self.resolved(&[qubits, bits], &mut |this, items| {
            let pairs = this.measurements(&items[0], &items[1])?;
            pairs.into_iter().try_for_each(|(qubit, bit)| this.emit(Op::Measure { qubit, bit }))
        })
    }

    /// Writes `value` to `place`. The spans are those of the two sides.
    pub(super) fn store(
        &mut self,
        place: &Item,
        value: Item,
        target: Span,
        span: Span,
    ) -> Result<()> {
        match place {
            Item::Cell(cell) => {
                let declared = match self.cells[*cell].kind {
                    Kind::Bits(width) => Declared::Bits(width.into()),
                    kind => Declared::Scalar(kind),
                };
                let value = self.convert(value, &declared, span)?;
                let number = self.number(value, span)?;
                self.write_cell(*cell, number.expr)
            }
            Item::CellBits(cell, positions) => self.store_cell_bits(*cell, positions, value, span),
            Item::Bits(bits) => self.store_bits(bits, value, span),
            Item::Duration => self.convert(value, &Declared::Duration, span).map(drop),
            Item::Array(places) => match self.detached(value, span)? {
                Item::Array(values) if values.len() == places.len() => places
                    .iter()
                    .zip(values.iter())
                    .try_for_each(|(place, value)| self.store(place, value.clone(), target, span)),
                _ => bail!(
                    "type",
                    span,
                    "`{}` needs an array of size {} here",
                    self.quote(target),
                    places.len()
                ),
            },
            Item::Choice(..) => {
                let (value, mut cells) = (self.detached(value, span)?, Vec::new());
                place.for_each_cell(&mut |cell| cells.push(cell));
                self.pinned(&cells, |this| {
                    this.resolved(std::slice::from_ref(place), &mut |this, option| {
                        this.store(&option[0], value.clone(), target, span)
                    })
                })
            }
            Item::Qubits(_) => {
                bail!("type", target, "the qubit `{}` cannot be assigned", self.quote(target))
            }
            Item::Number(_) | Item::Wide(..) => {
                bail!("type", target, "`{}` is constant and cannot be assigned", self.quote(target))
            }
        }
    }

    /// The present value of `item`, safe from later writes.
    pub(super) fn detached(&mut self, item: Item, span: Span) -> Result<Item> {
        self.spend(1)?;
        match item.sample() {
            Item::Duration => Ok(Item::Duration),
            Item::Wide(..) => Ok(item),
            Item::Array(_) => {
                let elements = (0..self.length(&item, span)?).map(|position| {
                    let element = self.nth(&item, position, span)?;
                    self.nested(|this| this.detached(element, span))
                });
                elements.collect::<Result<_>>().map(Item::Array)
            }
            _ => {
                let number = self.number(item, span)?;
                self.snapshot(number).map(Item::Number)
            }
        }
    }

    fn store_bits(&mut self, bits: &Wires, value: Item, span: Span) -> Result<()> {
        let mut value = self.convert(value, &Declared::Bits(bits.len()), span)?;
        // Bits are written one at a time, so a value that reads them must be taken first.
        let targets: rustc_hash::FxHashSet<usize> = bits.iter().collect();
        let mut overlaps = value.wires().iter().any(|bit| targets.contains(&bit));
        if let Item::Number(number) = &value {
            number.expr.for_each_bit(&mut |bit| overlaps |= targets.contains(&bit));
        }
        if overlaps && bits.len() > 1 {
            value = self.detached(value, span)?;
        }
        let values = self.bits_of(&value, bits.len(), span)?;
        bits.iter().zip(values).try_for_each(|(bit, value)| self.emit(Op::SetBit { bit, value }))
    }

    fn store_cell_bits(
        &mut self,
        cell: usize,
        positions: &Wires,
        value: Item,
        span: Span,
    ) -> Result<()> {
        let value = self.convert(value, &Declared::Bits(positions.len()), span)?;
        let bits = self.bits_of(&value, positions.len(), span)?;
        let Number { expr, kind } = self.read_cell(cell);
        let replaced = || {
            let others = !positions.iter().fold(0, |mask, position| mask | 1 << position);
            let kept = binary(BinaryOp::BitAnd, expr, Expr::int(others))?;
            wrap(binary(BinaryOp::BitOr, kept, assemble(positions.iter().zip(bits))?)?, kind)
        };
        let replaced = self.folded(replaced(), span)?;
        self.write_cell(cell, replaced)
    }
}
