//! Exact minimum-weight matching by sparse blossom (Higgott and Gidney, arXiv:2303.15933).
//!
//! Every detection event has a ball about it, whose radius is its dual variable. A matching is
//! minimal when no balls overlap and those of matched events touch. `head_start` finds such radii
//! for the events that pair off with a neighbour, which at low noise is nearly all. From there
//! `flood` grows the remaining balls over the graph and `blossom` rearranges the matching as they
//! meet. All of it is integer arithmetic, so every platform gives the same answer.

mod blossom;
mod correlation;
mod decoder;
mod flood;
mod graph;
mod head_start;
#[cfg(test)]
mod tests;

pub use correlation::Joint;
pub use decoder::{Decoder, NoMatching};
pub use graph::{BOUNDARY, Edge, Graph};
