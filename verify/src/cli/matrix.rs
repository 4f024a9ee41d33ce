//! `verify matrix`: compares the results of several harnesses.

use std::path::PathBuf;

use anyhow::Result;

use super::exit::Exit;
use super::target::is_built_in_suite;
use crate::output::{OutputFile, OutputKind};
use crate::report::html::HtmlReport;
use crate::report::{json, matrix};
use crate::result::ResultsFile;
use crate::text::print_line;

#[derive(clap::Args)]
pub struct Arguments {
    /// The output of `verify --json`, one file for each harness
    #[arg(value_name = "FILE", required_unless_present = "scrub")]
    files: Vec<PathBuf>,
    /// Print this results file without its durations and paths, to be committed
    #[arg(long, value_name = "FILE", conflicts_with = "files")]
    scrub: Option<PathBuf>,
    /// Also write the matrix and its claims as an HTML report
    #[arg(long, value_name = "FILE", conflicts_with = "scrub")]
    html: Option<PathBuf>,
}

/// Prints the matrix or, with `--scrub`, one scrubbed results file.
pub fn run_command(arguments: &Arguments) -> Result<Exit> {
    let html = OutputFile::reset(arguments.html.as_deref(), OutputKind::Html)?;
    if let Some(path) = &arguments.scrub {
        print_line!("{}", json::format_scrubbed_results(ResultsFile::read(path)?)?);
        return Ok(Exit::Passed);
    }
    let columns = matrix::read_columns(&arguments.files)?;
    print_line!("{}", matrix::render_matrix(&columns, is_built_in_suite).trim_end());
    if let Some(file) = html {
        file.write(&HtmlReport::from_matrix(&columns).render())?;
    }
    Ok(Exit::Passed)
}
