//! The circuit diagram. [`layout`] packs operations into columns, [`symbol`] draws each, and this module puts the
//! columns on wires, in one row for the page, which scrolls, or folded into several for a picture file.

mod layout;
mod symbol;

use std::ops::Range;

use ketlab_circuit::{Circuit, Op};

use self::layout::{Layout, Region};
use self::symbol::Place;
use crate::svg::{Anchor, Svg};
use crate::text::{self, elide};
use crate::theme::{Ink, Theme};

const MOST_WIRES: usize = 256;
const MOST_SYMBOLS: usize = 5000;
const MOST_MEGAPIXELS: f64 = 32.0;

/// The distance between wires, and the width of a plain gate's column.
const PITCH: f64 = 48.0;
const MARGIN: f64 = 12.0;
const FOLD_WIDTH: f64 = 1400.0;

/// Why a circuit has no diagram.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TooLarge {
    #[error("the circuit has {0} qubits, and a diagram holds at most {MOST_WIRES}")]
    Wires(usize),
    #[error("the circuit needs more than {MOST_SYMBOLS} symbols, the most that a diagram holds")]
    Symbols,
    #[error("the diagram would take {0} megapixels, and a picture holds at most {MOST_MEGAPIXELS}")]
    Pixels(u64),
}

/// Draws up to 256 qubits and 5,000 symbols, where an operation has a symbol on each of its qubits.
/// [`Theme::Light`] folds the diagram into rows, of at most 32 megapixels in all.
pub fn circuit(circuit: &Circuit, theme: Theme) -> Result<String, TooLarge> {
    check_size(circuit)?;
    let names: Vec<String> = circuit.qubit_names().iter().map(|name| elide(name, 20)).collect();
    let layout = Layout::of(circuit, &names);
    let left = 2.0 * MARGIN + names.iter().map(|name| text::width(name, 13.0)).fold(0.0, f64::max);
    let rows = layout.fold(if theme == Theme::Light { FOLD_WIDTH - left } else { f64::INFINITY });

    let longest = rows
        .iter()
        .map(|row| layout.edges[row.end] - layout.edges[row.start])
        .fold(PITCH, f64::max);
    let row_height = names.len().max(1) as f64 * PITCH + 2.0 * MARGIN;
    let (width, height) = (left + longest + 2.0 * MARGIN, rows.len() as f64 * row_height);
    let megapixels = width * height / 1e6;
    if theme == Theme::Light && megapixels > MOST_MEGAPIXELS {
        return Err(TooLarge::Pixels(megapixels.ceil() as u64));
    }

    let name =
        format!("Circuit diagram of {} qubits and {} gates", names.len(), circuit.gate_count());
    let mut svg = Svg::new(theme, (width, height), &name);
    for (number, columns) in rows.iter().enumerate() {
        let top = number as f64 * row_height + MARGIN;
        let row = Row { layout: &layout, columns: columns.clone(), left, top };
        for (wire, name) in names.iter().enumerate() {
            let y = row.place(columns.start).y(wire);
            svg.text((left - MARGIN - 4.0, y), Anchor::End, 13.0, name).fill(Ink::Text);
            svg.line((left - MARGIN / 2.0, y), (width - MARGIN, y)).stroke(Ink::Muted, 1.0);
            if number + 1 < rows.len() {
                svg.text((width - MARGIN / 2.0, y - 1.0), Anchor::Middle, 13.0, "»")
                    .fill(Ink::Muted);
            }
        }
        layout.regions.iter().for_each(|region| row.draw_region(&mut svg, region));
        for (column, symbol) in layout.symbols.iter().filter(|(column, _)| columns.contains(column))
        {
            symbol.draw(&mut svg, row.place(*column));
        }
    }
    Ok(svg.finish())
}

fn check_size(circuit: &Circuit) -> Result<(), TooLarge> {
    if circuit.n_qubits() > MOST_WIRES {
        return Err(TooLarge::Wires(circuit.n_qubits()));
    }
    let mut symbols = 0;
    for instruction in circuit.instructions() {
        symbols += match &instruction.op {
            Op::Gate(gate) | Op::LateGate { gate, .. } => gate.qubits().len().max(1),
            _ => 1,
        };
        if symbols > MOST_SYMBOLS {
            return Err(TooLarge::Symbols);
        }
    }
    Ok(())
}

/// The columns that are drawn side by side on one set of wires.
struct Row<'a> {
    layout: &'a Layout,
    columns: Range<usize>,
    left: f64,
    top: f64,
}

impl Row<'_> {
    /// Where `column` begins, or the nearer end of the row if it lies in another.
    fn edge(&self, column: usize) -> f64 {
        let edges = &self.layout.edges;
        self.left + edges[column.clamp(self.columns.start, self.columns.end)]
            - edges[self.columns.start]
    }

    fn place(&self, column: usize) -> Place {
        Place { x: f64::midpoint(self.edge(column), self.edge(column + 1)), top: self.top }
    }

    fn draw_region(&self, svg: &mut Svg, region: &Region) {
        let (start, end) =
            (self.edge(region.columns.start) + 2.0, self.edge(region.columns.end) - 2.0);
        if end <= start {
            return;
        }
        let place = self.place(region.columns.start);
        let overhang = PITCH / 2.0 + 8.0 - 3.0 * region.depth.min(3) as f64;
        let (top, bottom) =
            (place.y(region.wires.start) - overhang, place.y(region.wires.end - 1) + overhang);
        svg.mark(&region.readout, |svg| {
            svg.rect((start, top), (end - start, bottom - top))
                .number("rx", 6.0)
                .stroke(Ink::Contrast, 1.25)
                .dashed();
            if self.columns.contains(&region.columns.start) {
                let at = (start + 8.0, place.y(region.wires.start) - 13.0);
                svg.text(at, Anchor::Start, symbol::NOTE_SIZE, &region.heading).fill(Ink::Text);
            }
        });
    }
}
