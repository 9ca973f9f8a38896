//! Exact minimum-weight matching by sparse blossom.
