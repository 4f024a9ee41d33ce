//! `verify ledger`: writes or checks `VERIFIED.md`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use keyless_config::diagnostic::escape_message;

use super::exit::Exit;
use super::target::select_targets;
use crate::check::Selection;
use crate::error::usage_error;
use crate::files;
use crate::lessons::Kit;
use crate::mutation::run_mutants;
use crate::output::{OutputFile, OutputKind};
use crate::report::Console;
use crate::report::ledger::{self, LedgerInput};
use crate::report::terminal::describe_run;
use crate::result::{self, MutantResult, OutcomeCounts};
use crate::runner::{RunOptions, Runner};
use crate::text::print_line;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// The check files [default: all nine lessons]
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// Write nothing; exit 1 if the file differs from this run, or if the run fails
    #[arg(long)]
    check: bool,
    /// The ledger [default: VERIFIED.md, beside the first check file or at the root of the checkout]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    options: RunOptions,
}

/// Runs the claims and mutants, then writes the ledger or, with `--check`, compares it.
pub fn run_command(arguments: &Arguments) -> Result<Exit> {
    let selection = select_targets(&arguments.targets, None)?;
    let path = arguments.out.clone().unwrap_or_else(|| get_default_path(&selection));
    let display_path = files::format_relative_path(&path);
    let output = (!arguments.check).then(|| OutputFile::open(&path, OutputKind::Ledger)).transpose()?;
    let full_ledger = ledger::read_ledger(&path)?.filter(|existing| ledger::has_full_coverage(existing));
    if !arguments.check
        && let Some(existing) = &full_ledger
    {
        if let Some(name) =
            ledger::iter_suite_names(existing).find(|name| selection.suites.iter().all(|suite| suite.name != *name))
        {
            return Err(usage_error!(
                "{display_path} also covers `{name}`, which this run omits; add it as a target, specify another file \
                 with --out, or delete the ledger if `{name}` was renamed or removed"
            ));
        }
        if !selection.selects_all_claims() || arguments.options.harness_bin.is_some() {
            return Err(usage_error!(
                "{display_path} is a full ledger, and this run would cover less; specify another file with --out"
            ));
        }
    }

    let runner = Runner::prepare(&selection.scenarios, &arguments.options)?;
    let scenarios =
        runner.run_scenarios(&selection.scenarios, |scenario| Console::Text.print_unless_passed(scenario))?;
    let mutants = run_mutants(&runner, &selection.scenarios, &scenarios, |mutant| {
        if !mutant.is_caught() {
            Console::Text.print_mutant(mutant);
        }
    })?;
    let text = ledger::render_ledger(&LedgerInput { selection: &selection, scenarios: &scenarios, mutants: &mutants })?;
    print_line!("{}", describe_run(result::iter_claims(&scenarios)));
    let exit = Exit::from_counts(OutcomeCounts::from_claims(result::iter_claims(&scenarios)), false)
        .fail_unless(mutants.iter().all(MutantResult::is_caught));

    let Some(output) = output else {
        if let Some(diff) = ledger::diff_ledger(&path, &text)? {
            print_line!("{}\n{display_path} differs from this run.", escape_message(&diff));
            return Ok(Exit::Failed);
        }
        let suffix = if exit == Exit::Passed { "" } else { ", and records a run that did not pass" };
        print_line!("{display_path} is current{suffix}.");
        return Ok(exit);
    };
    if full_ledger.is_some() && !ledger::has_full_coverage(&text) {
        bail!("some claims did not run, so the full ledger in {display_path} was not replaced");
    }
    output.write(&text)?;
    print_line!("Wrote {display_path}.");
    Ok(exit)
}

fn get_default_path(selection: &Selection) -> PathBuf {
    let first_suite = &selection.suites[0];
    let directory = if first_suite.is_lesson {
        Kit::find_checkout().map(|kit| kit.root)
    } else {
        Some(first_suite.get_directory().to_owned())
    };
    directory.unwrap_or_default().join(ledger::FILE_NAME)
}
