//! Finds the likeliest outcomes by a beam search over their prefixes.
//!
//! A prefix's probability bounds that of every outcome that begins with it, so the search also
//! learns how likely an outcome that it missed could be.

use super::chain::Chain;
use super::split::split;
use super::tensor::wide;
use crate::walk::Bits;
use crate::{Error, rank};
use ketlab_linalg::Matrix;
use ndarray::s;

/// Probabilities whose ratio is this near to 1 are tied.
const TIED: f64 = 1e-9;

pub(super) struct Found {
    pub outcomes: Vec<(Bits, f64)>,
    /// No outcome above the floor that is not among them is likelier than this.
    pub missed: f64,
}

impl Found {
    /// The first `places`, and whether no outcome that was missed can be likelier than one of them.
    pub fn top(&self, places: usize, noise: f64) -> Result<(Vec<(Bits, f64)>, bool), Error> {
        let peak = self.outcomes.iter().fold(0.0, |peak, outcome| outcome.1.max(peak));
        // Ranking squares the weights, so it gets them relative to the peak.
        let mut top = rank::heaviest(places, 0.0, noise.max(1e-20), |ranking| {
            self.outcomes.iter().for_each(|(bits, chance)| ranking.offer(bits, chance / peak));
            Ok(())
        })?;
        for (_, chance) in &mut top {
            *chance *= peak;
        }
        let last = top.get(places.saturating_sub(1)).map_or(peak * noise, |outcome| outcome.1);
        Ok((top, self.missed <= last * (1.0 + 4.0 * TIED)))
    }
}

/// Keeps at most `beam` prefixes, all likelier than `floor`. `bits` gives the bit of each site that
/// has one among `width`; the other sites are summed over.
pub(super) fn search(
    chain: &mut Chain,
    bits: &[Option<usize>],
    width: usize,
    beam: usize,
    floor: f64,
) -> Result<Found, Error> {
    let end = bits.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
    chain.move_centre(0)?;
    let sites = &chain.sites()[..end];
    // The most that the sites after each can leave of a prefix's probability.
    let mut reach = vec![1.0; end];
    for site in (1..end).rev() {
        let most = chain.weights(site).into_iter().fold(0.0, f64::max);
        reach[site - 1] = reach[site] * if bits[site].is_some() { most.min(1.0) } else { 1.0 };
    }

    let mut found = Found { outcomes: vec![(Bits::zeros(width), 1.0)], missed: 0.0 };
    // Each prefix has `rank` rows: one, until a site that is summed over leaves it mixed.
    let (mut vectors, mut rank) = (Matrix::ones((1, 1)), 1);
    for (site, tensor) in sites.iter().enumerate() {
        let (count, bond) = (found.outcomes.len(), tensor.ncols());
        if count == 0 {
            break;
        }
        chain.make_room(count * rank, bond)?;
        let next = chain.product(vectors.view(), wide(tensor))?;
        let next = next.into_shape_with_order((count, rank, 2, bond)).expect("whole prefixes");
        chain.bounds.meter.work(8 * count + next.len() / 4)?;
        let Some(bit) = bits[site] else {
            let mixed =
                next.into_shape_with_order((count, 2 * rank, bond)).expect("whole prefixes");
            rank = bond.min(2 * rank);
            vectors = Matrix::zeros((count * rank, bond));
            for (prefix, rows) in mixed.outer_iter().enumerate() {
                let fewer = split(rows.t(), usize::MAX, false, chain.bounds.meter)?.left;
                let start = prefix * rank;
                vectors.slice_mut(s![start..start + fewer.ncols(), ..]).assign(&fewer.t());
            }
            continue;
        };

        let entries = next.as_slice().expect("a product is in row-major order");
        let rows = |child: usize| {
            let start = move |row| (2 * (child / 2 * rank + row) + child % 2) * bond;
            (0..rank).map(move |row| &entries[start(row)..][..bond])
        };
        let chance = |child| rows(child).flatten().map(num_complex::Complex::norm_sqr).sum();
        let chances: Vec<f64> = (0..2 * count).map(chance).collect();
        // What is only noise beside its sibling is zero.
        let possible = |&child: &usize| {
            chances[child] * reach[site] > floor
                && chances[child] > chain.noise() * chances[child ^ 1]
        };
        let mut children: Vec<_> = (0..2 * count).filter(possible).collect();
        let dropped = narrow(&mut children, beam, &chances, &found.outcomes, bit);
        found.missed = found.missed.max(dropped * reach[site]);

        let mut kept = Vec::with_capacity(children.len() * rank * bond);
        let mut parents = std::mem::take(&mut found.outcomes);
        for (index, &child) in children.iter().enumerate() {
            rows(child).for_each(|row| kept.extend_from_slice(row));
            let parent = &mut parents[child / 2].0;
            let has_sibling = children.get(index + 1) == Some(&(child | 1));
            let mut prefix = if has_sibling {
                parent.clone()
            } else {
                std::mem::replace(parent, Bits::zeros(0))
            };
            if child % 2 == 1 {
                prefix.flip(bit);
            }
            found.outcomes.push((prefix, chances[child]));
        }
        vectors = Matrix::from_shape_vec((children.len() * rank, bond), kept).expect("whole rows");
    }
    Ok(found)
}

/// Keeps the `beam` likeliest children, in order and with ties going to the lower prefix. Gives the
/// probability at which it stopped, or 0 if all of them fit.
fn narrow(
    children: &mut Vec<usize>,
    beam: usize,
    chances: &[f64],
    parents: &[(Bits, f64)],
    bit: usize,
) -> f64 {
    if children.len() <= beam {
        return 0.0;
    }
    let mut sorted: Vec<_> = children.iter().map(|&child| chances[child].to_bits()).collect();
    let bar = f64::from_bits(*sorted.select_nth_unstable(children.len() - beam - 1).1);
    children.retain(|&child| chances[child] >= bar * (1.0 - TIED));
    let with_prefix = |child: usize| {
        let mut prefix = parents[child / 2].0.clone();
        if child % 2 == 1 {
            prefix.flip(bit);
        }
        (prefix, child)
    };
    let tied = children.extract_if(.., |child| chances[*child] <= bar * (1.0 + TIED));
    let mut tied: Vec<_> = tied.map(with_prefix).collect();
    let room = beam - children.len();
    if room > 0 {
        tied.select_nth_unstable(room);
        children.extend(tied[..room].iter().map(|&(_, child)| child));
        children.sort_unstable();
    }
    bar
}
