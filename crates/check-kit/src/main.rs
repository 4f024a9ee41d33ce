//! `check-kit`: checks the files, lessons, mutants and ledger of a Keyless checkout.

#![deny(clippy::print_stdout, clippy::print_stderr, reason = "they panic on a closed stream")]

mod lessons;
mod lint;
mod release;
mod reporter;
mod repository;
mod schema;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use keyless_verify::internal::{Exit, Kit, UsageError, report_exit, run_as_helper, select_targets};

use crate::reporter::Reporter;
use crate::repository::RepositoryFiles;

/// Checks a Keyless checkout: its files, lessons, starters, mutants and ledger.
#[derive(Parser)]
#[command(name = "check-kit", version, after_help = "Examples:\n  check-kit --strict\n  check-kit --release")]
struct Arguments {
    /// Count a skip as a failure
    #[arg(long)]
    strict: bool,
    /// Imply --strict, require a clean working tree, and print the release tag
    #[arg(long)]
    release: bool,
}

fn main() -> ExitCode {
    run_as_helper().unwrap_or_else(|| report_exit(run_checks(&Arguments::parse())))
}

fn run_checks(arguments: &Arguments) -> Result<Exit> {
    let kit = Kit::find_checkout().ok_or_else(|| UsageError("run check-kit inside a Keyless checkout".to_owned()))?;
    let mut reporter = Reporter::default();
    if arguments.release {
        reporter.report_check("the working tree is clean", release::list_uncommitted_changes(&kit.root));
    }
    let files = RepositoryFiles::read(&kit.root)?;
    reporter.report_check("files parse and match their schemas", Ok(schema::check_schemas(&files)));
    reporter.report_check("versions match their pins", lint::check_pins(&files));
    reporter.report_check("links resolve", lint::check_links(&files));
    reporter.report_check("no placeholder remains", lint::check_placeholders(&files));
    reporter.report_check("the lessons' code blocks match their source files", lint::check_code_blocks(&files));
    match select_targets(&[], Some(&kit.root.join("solutions"))) {
        Ok(selection) => lessons::check_lessons(&kit.root, &selection, &mut reporter)?,
        Err(error) => reporter.report_check("the lessons load", Err(error)),
    }

    let is_success = reporter.is_success(arguments.strict || arguments.release);
    if arguments.release && is_success {
        reporter::print_text(&format!("\n{}", release::format_release_tag()?));
    }
    reporter.print_totals();
    Ok(Exit::from_success(is_success))
}
