//! The command-line tool, on imitation machines.

mod commands;
mod logs;
#[path = "../support/mod.rs"]
mod support;
mod trees;
