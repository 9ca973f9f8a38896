//! Every ketlab figure, as SVG.
