//! The binary, end to end, through the command line, MCP and HTTP.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

#[path = "../support/mod.rs"]
mod support;

mod campaign;
mod cli;
mod client;
mod corpus;
mod hardware;
mod http;
mod ibm;
mod journal;
mod lab;
mod mcp;
mod mitigation;
mod qec_cli;
mod qec_corpus;
mod qi;
mod qi_login;
mod random;
mod random_tuna;
mod reference;
mod tools;
mod wormhole;
