//! The shared corpus.
