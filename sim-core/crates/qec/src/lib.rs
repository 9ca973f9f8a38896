//! Detector error models, fault sampling and decoding experiments.
