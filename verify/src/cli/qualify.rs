//! `verify qualify`: runs the mutants of the selected claims.

use std::path::PathBuf;

use anyhow::Result;

use super::exit::Exit;
use super::target::TargetArguments;
use crate::mutation::{find_uncovered_claims, run_mutants};
use crate::output::{OutputFile, OutputKind};
use crate::report::Console;
use crate::report::html::HtmlReport;
use crate::result::{self, MutantResult, OutcomeCounts};
use crate::runner::{RunOptions, Runner};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    targets: TargetArguments,
    /// Print a JSON line for each mutant, then a summary
    #[arg(long)]
    json: bool,
    /// Also write the claims and mutants as an HTML report
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Fail on any claim that no mutant names, as lessons always do
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    options: RunOptions,
}

/// Runs the baselines, then the mutants. Passes only if there is a mutant and every mutant is caught.
pub fn run_command(arguments: &Arguments) -> Result<Exit> {
    let html = OutputFile::reset(arguments.html.as_deref(), OutputKind::Html)?;
    let selection = arguments.targets.load_selection()?;
    let runner = Runner::prepare(&selection.scenarios, &arguments.options)?;
    let console = Console::new(arguments.json);
    let baselines = runner.run_scenarios(&selection.scenarios, |scenario| console.print_unless_passed(scenario))?;
    let mutants = run_mutants(&runner, &selection.scenarios, &baselines, |mutant| console.print_mutant(mutant))?;
    let uncovered = find_uncovered_claims(&selection.scenarios);
    console.print_mutant_summary(&mutants, &uncovered, &baselines);
    if let Some(file) = html {
        file.write(&HtmlReport::from_scenarios(&baselines).with_mutants(&mutants, &uncovered).render())?;
    }

    let is_covered = uncovered.iter().all(|claim| !claim.is_lesson && !arguments.strict);
    let baseline_exit =
        Exit::from_counts(OutcomeCounts::from_claims(result::iter_claims(&baselines)), arguments.strict);
    Ok(baseline_exit.fail_unless(!mutants.is_empty() && mutants.iter().all(MutantResult::is_caught) && is_covered))
}
