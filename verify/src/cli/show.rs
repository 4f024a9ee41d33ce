//! `verify show`: prints session logs as a transcript.

use std::path::PathBuf;

use anyhow::Result;
use regex::RegexBuilder;

use super::exit::Exit;
use crate::error::usage_error;
use crate::transcript::{self, TranscriptStatus, TranscriptStyle};

#[derive(clap::Args)]
pub struct Arguments {
    /// A session log of any of the six harnesses, a home directory, or a directory that contains logs
    path: PathBuf,
    /// Print JSON lines
    #[arg(long)]
    json: bool,
    /// Print only the messages, calls and results that contain this text, ignoring case
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    grep: Option<String>,
    /// Do not truncate long text
    #[arg(long)]
    full: bool,
}

/// Prints the transcript of the logs at the path.
pub fn run_command(arguments: &Arguments) -> Result<Exit> {
    let filter =
        arguments.grep.as_ref().map(|text| RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build());
    let filter = filter.transpose().map_err(|_| usage_error!("the value of --grep is too long"))?;
    let style = match (arguments.json, arguments.full || filter.is_some()) {
        (true, _) => TranscriptStyle::Json,
        (false, true) => TranscriptStyle::Full,
        (false, false) => TranscriptStyle::Brief,
    };
    Ok(match transcript::print_transcript(&arguments.path, style, filter)? {
        TranscriptStatus::Printed => Exit::Passed,
        TranscriptStatus::NoMatch => Exit::Failed,
        TranscriptStatus::ReadFailure => Exit::InfrastructureError,
    })
}
