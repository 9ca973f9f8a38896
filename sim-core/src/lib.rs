//! The ketlab tool table and its records.
