//! Declarations and their types.

use super::number::{Kind, Number};
use super::{Item, Lowering, Wires};
use crate::circuit::PHYSICAL;
use crate::diagnostic::{Result, bail};
use crate::limits::{MAX_BITS, MAX_QUBITS, MAX_WIDTH};
use crate::syntax::ast::{Declaration, Name, Node, TypeNode};
use crate::{BitRegister, Expr, Language, Op, Register, Span};

/// A type with its sizes worked out.
#[derive(Clone, Debug)]
pub enum Declared {
    Qubits(usize),
    Bits(usize),
    Scalar(Kind),
    Duration,
    Array(Box<Declared>, usize),
}

/// The most dimensions that OpenQASM 3 gives an array.
const MAX_DIMENSIONS: usize = 7;

impl Declared {
    /// Its kind, if it fits in one number.
    pub fn kind(&self) -> Option<Kind> {
        match *self {
            Declared::Scalar(kind) => Some(kind),
            Declared::Bits(width) if width <= MAX_WIDTH => Some(Kind::Bits(width as u8)),
            _ => None,
        }
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn declared(&mut self, ty: &TypeNode<'a>) -> Result<Declared> {
        let Name { text: name, span } = ty.name;
        let sizes =
            ty.sizes.iter().map(|size| self.size(size, name)).collect::<Result<Vec<_>>>()?;
        let size = sizes.first().copied();
        let width = || match size.unwrap_or(64) {
            width @ 1..=MAX_WIDTH => Ok(width as u8),
            width => bail!(
                "limit",
                span,
                "`{name}[{width}]` is outside the limit of 1 to {MAX_WIDTH} bits for a number"
            ),
        };
        Ok(match (name, ty.element.as_deref()) {
            ("qubit", _) => Declared::Qubits(size.unwrap_or(1)),
            ("bit", _) => Declared::Bits(size.unwrap_or(1)),
            ("bool", _) => Declared::Scalar(Kind::Bool),
            ("int", _) => Declared::Scalar(Kind::Int(width()?)),
            ("uint", _) => Declared::Scalar(Kind::Uint(width()?)),
            ("angle", _) => Declared::Scalar(Kind::Angle(width()?)),
            ("float", _) => {
                Declared::Scalar(if size == Some(32) { Kind::Float32 } else { Kind::Float })
            }
            ("duration" | "stretch", _) => Declared::Duration,
            (_, Some(element))
                if (1..=MAX_DIMENSIONS).contains(&sizes.len()) && !sizes.contains(&0) =>
            {
                let element = self.declared(element)?;
                if element.kind().is_none() && !matches!(element, Declared::Duration) {
                    bail!(
                        "type",
                        span,
                        "an `array` holds numbers, durations or strings of up to {MAX_WIDTH} bits"
                    );
                }
                let count = sizes.iter().fold(1, |count: usize, size| count.saturating_mul(*size));
                if count > MAX_BITS.saturating_sub(self.cells.len()) {
                    bail!(
                        "limit",
                        span,
                        "this `array` takes the program past the limit of {MAX_BITS} array elements"
                    );
                }
                sizes
                    .iter()
                    .rev()
                    .fold(element, |inner, &size| Declared::Array(Box::new(inner), size))
            }
            _ => bail!(
                "type",
                span,
                "an `array` needs a type and 1 to {MAX_DIMENSIONS} positive sizes, as in `array[int, 3]`"
            ),
        })
    }

    fn size(&mut self, node: &Node<'a>, of: &str) -> Result<usize> {
        // Exporters write empty registers of bits, and of qubits too in OpenQASM 2.
        let least = i128::from(
            self.language == Language::Cqasm || (self.language == Language::Qasm3 && of != "bit"),
        );
        match self.integer(node, &format!("the size of `{of}`"))? {
            size if size < least => {
                bail!("size", node.span, "the size of `{of}` must be positive, not {size}")
            }
            size => Ok(size.try_into().unwrap_or(usize::MAX)),
        }
    }

    pub fn declare(&mut self, declaration: &Declaration<'a>) -> Result<()> {
        let Declaration { ty, name, value, constant } = declaration;
        let declared = self.declared(ty)?;
        if *constant {
            let Some(value) = value else {
                bail!("type", name.span, "the `const` `{}` needs a value", name.text)
            };
            let item = self.eval(value)?;
            let item = self.convert(item, &declared, value.span)?;
            if matches!(&item, Item::Bits(_))
                || matches!(&item, Item::Number(number) if number.constant().is_none())
            {
                bail!(
                    "not_constant",
                    value.span,
                    "the `const` `{}` cannot depend on a measurement",
                    name.text
                );
            }
            return self.bind(*name, item);
        }
        let first = self.circuit.body.len();
        let item = match declared {
            Declared::Qubits(size) => Item::Qubits(self.new_qubits(*name, size)?),
            Declared::Bits(size) => {
                Item::Bits(self.new_bits(*name, size, self.names.at_top_level())?)
            }
            _ => self.allocate(name.text, &declared)?,
        };
        match (value, &item) {
            (Some(value), _) => self.assign_to(&item, name.span, value)?,
            (None, Item::Bits(bits)) if self.context.repeats => {
                bits.iter()
                    .try_for_each(|bit| self.emit(Op::SetBit { bit, value: Expr::int(0) }))?;
            }
            _ => {}
        }
        // New bits are zero already, and clearing them would make the circuit dynamic.
        let clears = |op: &Op| matches!(op, Op::SetBit { bit, value } if *value == Expr::int(0) && *bit >= item.wires().get(0));
        if matches!(item, Item::Bits(_))
            && !self.context.repeats
            && self.circuit.body[first..].iter().all(|i| matches!(i.op, Op::SetBit { .. }))
        {
            self.circuit
                .body
                .extract_if(first.., |instruction| clears(&instruction.op))
                .for_each(drop);
        }
        self.bind(*name, item)
    }

    /// A classical variable of any type that `declared` allows in an array.
    pub(super) fn allocate(&mut self, name: &'a str, declared: &Declared) -> Result<Item> {
        self.spend(1)?;
        Ok(match (declared, declared.kind()) {
            (_, Some(kind)) => Item::Cell(self.new_cell(name, kind)),
            (Declared::Array(element, size), _) => Item::Array(
                (0..*size).map(|_| self.allocate(name, element)).collect::<Result<_>>()?,
            ),
            _ => Item::Duration,
        })
    }

    pub(super) fn alias(&mut self, name: Name<'a>, value: &Node<'a>) -> Result<()> {
        let item = self.eval(value)?;
        if !matches!(item.sample(), Item::Qubits(_) | Item::Bits(_)) {
            bail!(
                "type",
                value.span,
                "`let` names qubits or bits, but `{}` is {}",
                self.quote(value.span),
                item.describe()
            );
        }
        self.bind(name, item)
    }

    fn new_qubits(&mut self, name: Name<'a>, size: usize) -> Result<Wires> {
        if !self.names.at_top_level() {
            bail!(
                "scope",
                name.span,
                "the qubits `{}` must be declared outside every block",
                name.text
            );
        }
        self.refuse_mixed_qubits(name.text, false, name.span)?;
        let first = self.used.qubits;
        self.grow_qubits(first.saturating_add(size), name.span)?;
        if size > 0 {
            self.circuit.qubit_registers.push(Register { name: name.text.to_owned(), size });
        }
        Ok(Wires::Range(first..first + size))
    }

    /// `$index`. The circuit has every physical qubit up to the highest one used.
    pub(super) fn physical_qubit(&mut self, index: u64, span: Span) -> Result<Item> {
        let qubit = usize::try_from(index).unwrap_or(usize::MAX);
        if qubit >= self.used.qubits || self.circuit.qubit_registers[0].name != PHYSICAL {
            self.refuse_mixed_qubits(&self.quote(span), true, span)?;
            self.grow_qubits(qubit.saturating_add(1), span)?;
            self.circuit.qubit_registers =
                vec![Register { name: PHYSICAL.to_owned(), size: qubit + 1 }];
        }
        Ok(Item::Qubits(Wires::one(qubit)))
    }

    fn refuse_mixed_qubits(&self, name: &str, physical: bool, span: Span) -> Result<()> {
        if self
            .circuit
            .qubit_registers
            .first()
            .is_some_and(|first| (first.name == PHYSICAL) != physical)
        {
            bail!(
                "unsupported",
                span,
                "`{name}` mixes physical qubits with declared ones; use one kind only"
            );
        }
        Ok(())
    }

    fn grow_qubits(&mut self, total: usize, span: Span) -> Result<()> {
        if total > MAX_QUBITS {
            bail!(
                "limit",
                span,
                "`{}` makes {total} qubits, more than the limit of {MAX_QUBITS}",
                self.quote(span)
            );
        }
        self.used.qubits = total;
        Ok(())
    }

    pub(super) fn new_bits(&mut self, name: Name, size: usize, reported: bool) -> Result<Wires> {
        let (first, total) = (self.used.bits, self.used.bits.saturating_add(size));
        if total > MAX_BITS {
            bail!(
                "limit",
                name.span,
                "`{}` makes {total} bits, more than the limit of {MAX_BITS}",
                name.text
            );
        }
        self.used.bits = total;
        if size > 0 {
            self.circuit.bit_registers.push(BitRegister {
                name: name.text.to_owned(),
                size,
                reported,
            });
        }
        Ok(Wires::Range(first..total))
    }

    /// The value of `item` as a `declared`. Qubits and wide registers stay references.
    pub(super) fn convert(&mut self, item: Item, declared: &Declared, span: Span) -> Result<Item> {
        let wanted = match (declared, item.sample()) {
            (Declared::Qubits(size), Item::Qubits(wires)) if wires.len() == *size => {
                return Ok(item);
            }
            (Declared::Qubits(size), _) => crate::diagnostic::counted(*size, "qubit"),
            (Declared::Duration, Item::Duration) => return Ok(item),
            (Declared::Duration, _) => "a duration".to_owned(),
            (Declared::Array(element, size), _) => match item {
                Item::Array(items) if items.len() == *size => {
                    let converted =
                        items.iter().map(|item| self.convert(item.clone(), element, span));
                    return Ok(Item::Array(converted.collect::<Result<_>>()?));
                }
                _ => format!("an array of size {size}"),
            },
            (Declared::Bits(size), _)
                if self.string_width(&item).is_some_and(|width| width != *size) =>
            {
                format!("a bit string of size {size}")
            }
            (Declared::Bits(size), _) if *size > MAX_WIDTH => return self.wide(item, *size, span),
            (Declared::Scalar(Kind::Bool), _) => {
                return Ok(Item::Number(Number::boolean(self.truth(item, span)?)));
            }
            _ => {
                let number = self.number(item, span)?.cast(declared.kind().unwrap_or(Kind::Float));
                return self.folded(number, span).map(Item::Number);
            }
        };
        bail!("type", span, "`{}` is not {wanted}", self.quote(span))
    }

    fn wide(&mut self, item: Item, size: usize, span: Span) -> Result<Item> {
        if matches!(item, Item::Bits(_) | Item::Wide(..)) {
            return Ok(item);
        }
        match Self::unsigned_constant(&Item::Number(self.number(item, span)?)) {
            Some(value) => Ok(Item::Wide(value.into(), size)),
            None => bail!(
                "limit",
                span,
                "`{}` cannot fill a register wider than the limit of {MAX_WIDTH} bits for a number",
                self.quote(span)
            ),
        }
    }
}
