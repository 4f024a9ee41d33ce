//! Runs a real agent harness against a mock model API, and evaluates claims about its behaviour.
//!
//! ```text
//! check file → scenario (new home directory and mock) → steps → evidence → claims → results → reporters
//! ```
//!
//! Helper processes re-execute the current program, so [`verify_main`] must be called directly from `main`.

#![deny(clippy::print_stdout, clippy::print_stderr, reason = "they panic on a closed stream")]

mod cache;
mod check;
mod cli;
mod error;
mod evidence;
mod expr;
mod files;
mod harness;
#[doc(hidden)]
pub mod internal;
mod lessons;
mod mutation;
mod output;
mod process;
mod report;
mod result;
mod runner;
mod schema;
mod session;
mod template;
mod text;
mod transcript;

pub use cli::main as verify_main;

/// Runs `verify show --json PATH`, for the fuzzer.
#[doc(hidden)]
pub fn show_logs(path: &std::path::Path) -> anyhow::Result<()> {
    transcript::print_transcript(path, transcript::TranscriptStyle::Json, None).map(drop)
}
