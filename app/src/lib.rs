//! The Composer: a page that shows things, and Web Workers that compute them.
//!
//! Each screen has a folder, with its views and its [`worker::Job`]s. The page never runs a job itself, so the linker
//! leaves the readers and the engines out of its module.

#![allow(
    clippy::needless_pass_by_value,
    clippy::large_types_passed_by_value,
    reason = "Leptos hands a component its properties by value"
)]

mod arguments;
mod circuit;
mod editor;
mod engine;
mod errand;
mod hardware;
mod journal;
mod mitigation;
mod parts;
mod qec;
mod relay;
pub mod shell;
mod sketch;
pub mod worker;
mod wormhole;
