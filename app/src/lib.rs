//! The Composer page and its worker.
