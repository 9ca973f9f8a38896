//! The views of some qubits with the rest traced out, which mixed and large states have too.

use leptos::prelude::*;
use sim_core::plot::{self, Canvas, decimal, grouped};

use super::{BRANCHES, Drawn, NOT_COMPUTED, Table, figure};
use crate::circuit::jobs::Simulation;
use crate::parts::{MOST_ROWS, counted};

const MOST_SPHERES: usize = 32;
/// A smaller entry of a density matrix would be listed as zero.
const LEAST_ENTRY: f64 = 5e-4;

pub fn bloch(simulation: &Simulation, canvas: Canvas) -> Drawn {
    let vectors = simulation.run.bloch_vectors.as_ref();
    let vectors = vectors.ok_or(why_absent(simulation, simulation.has_state_views))?;
    let names = &simulation.qubit_names;
    let cause = if simulation.is_noisy {
        "Noise and entanglement shorten"
    } else {
        "Entanglement shortens"
    };
    let caption =
        format!("Each qubit alone, just before the final measurements. {cause} its arrow.");
    if vectors.len() <= MOST_SPHERES {
        return Ok(figure(plot::bloch(names, vectors, canvas), caption));
    }
    let row = |(name, vector): (&String, &[f64; 3])| {
        (name.clone().into_any(), vector.map(decimal).to_vec())
    };
    let table = Table {
        id: "bloch",
        heads: &["Qubit", "⟨X⟩", "⟨Y⟩", "⟨Z⟩"],
        rows: names.iter().zip(vectors).take(MOST_ROWS).map(row).collect(),
        caption: first_of(MOST_ROWS, vectors.len(), "qubit"),
    };
    let caption = format!("{}. {caption}", first_of(MOST_SPHERES, vectors.len(), "qubit"));
    let spheres = plot::bloch(names, &vectors[..MOST_SPHERES], canvas);
    Ok((figure(spheres, caption), table.view()).into_any())
}

pub fn density(simulation: &Simulation, canvas: Canvas) -> Drawn {
    let density = simulation.run.density.as_ref();
    let density = density.ok_or(why_absent(simulation, simulation.has_entanglement_views))?;
    let (kept, names) = (density.n_qubits, &simulation.qubit_names);
    let what = match simulation.run.n_qubits - kept {
        0 => "The state".to_owned(),
        rest => format!(
            "The reduced matrix of {} to {}, with {} traced out,",
            names[0],
            names[kept - 1],
            counted(rest as u64, "qubit")
        ),
    };
    let caption = format!(
        "{what} just before the final measurements. Purity {}. Qubit 0 is rightmost.",
        decimal(density.purity)
    );
    let side = density.re.len();
    let mut entries: Vec<_> = (0..side)
        .flat_map(|row| (row..side).map(move |column| (row, column)))
        .map(|(row, column)| (row, column, density.re[row][column], density.im[row][column]))
        .filter(|&(.., re, im)| re.hypot(im) >= LEAST_ENTRY)
        .collect();
    entries.sort_by_key(|&(.., re, im)| (-1e9 * re.hypot(im)).round() as i64);
    let row = |&(row, column, re, im): &(usize, usize, f64, f64)| {
        let entry = format!("{row:0kept$b}, {column:0kept$b}").into_any();
        (entry, [re.hypot(im), re, im].map(decimal).to_vec())
    };
    let table = Table {
        id: "density",
        heads: &["Row, column", "Magnitude", "Real", "Imaginary"],
        rows: entries.iter().map(row).collect(),
        caption: "The nonzero entries on and above the diagonal. Those below are their conjugates."
            .to_owned(),
    };
    Ok((figure(plot::density(&density.re, &density.im, canvas), caption), table.view()).into_any())
}

pub fn entanglement(simulation: &Simulation, canvas: Canvas) -> Drawn {
    let Some(cuts) = &simulation.run.entanglement_entropy else {
        return Err(if simulation.is_noisy {
            "Entropy measures entanglement only in a pure state, and noise leaves a mixed one."
        } else {
            why_absent(simulation, simulation.has_entanglement_views)
        });
    };
    if cuts.is_empty() {
        return Err("Entanglement needs two qubits or more.");
    }
    let row = |(cut, (pair, bits)): (usize, (&[String], &Option<f64>))| {
        let head = format!("{}: {} | {}", cut + 1, pair[0], pair[1]);
        (head.into_any(), vec![bits.map_or_else(|| "–".to_owned(), decimal)])
    };
    let named = simulation.qubit_names.windows(2).zip(cuts);
    let table = Table {
        id: "entropies",
        heads: &["Cut", "Entropy, bits"],
        rows: named.enumerate().take(MOST_ROWS).map(row).collect(),
        caption: first_of(MOST_ROWS, cuts.len(), "cut"),
    };
    let gap = if cuts.contains(&None) {
        " The middle cuts of so large a state vector are left out; MPS gives them all."
    } else {
        ""
    };
    let caption = format!(
        "The von Neumann entropy between the qubits before each cut and those after it, just \
         before the final measurements. A Bell pair across a cut adds 1 bit.{gap}"
    );
    Ok((figure(plot::entanglement(cuts, canvas), caption), table.view()).into_any())
}

fn first_of(most: usize, total: usize, noun: &str) -> String {
    let all = counted(total as u64, noun);
    if total > most { format!("The first {} of {all}", grouped(most as u64)) } else { all }
}

fn why_absent(simulation: &Simulation, was_asked_for: bool) -> &'static str {
    if simulation.shape.is_dynamic {
        BRANCHES
    } else if !was_asked_for {
        NOT_COMPUTED
    } else if simulation.is_noisy {
        "This method samples the noise shot by shot, so it does not give this view. The dense backend gives it for up to 10 qubits."
    } else {
        "This backend does not give this view for a circuit of this size."
    }
}
