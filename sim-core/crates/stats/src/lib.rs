//! Error-rate statistics, and sinter's CSV.
