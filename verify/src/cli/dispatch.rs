//! Parses the command line and runs the command.

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use super::exit::{Exit, report_exit};
use super::invocation::collect_arguments;
use super::{check, diff, doctor, init, install, ledger, matrix, merge, qualify, show};
use crate::process::run_as_helper;
use crate::schema::SchemaKind;
use crate::text::print_line;

const EXAMPLES: &str = "\
Examples:
  verify l7                       check one lesson on the real harness
  verify l7/marker-search         check one claim
  verify checks.yaml              check your own plugin
  verify init --plugin mine       create a plugin project with checks
  verify init work                write the lessons' starters to work/
  verify l2 --from work --watch   recheck your own files on each save
  verify qualify checks.yaml      show that each claim can fail

Exit status:
  0 passed, 1 a claim failed, 2 invalid arguments or file, 3 infrastructure error, 97 all skipped";

/// Runs a real agent harness against a mock model API, and evaluates claims about its behaviour.
#[derive(Parser)]
#[command(name = "verify", bin_name = "verify", version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    check: check::Arguments,
}

#[derive(Subcommand)]
enum Command {
    /// Run the mutants, to show that each claim can fail
    Qualify(qualify::Arguments),
    /// Write VERIFIED.md from a real run
    Ledger(ledger::Arguments),
    /// Write the lessons and their starter files to a directory
    Init(init::Arguments),
    /// Install harnesses in advance
    Install(install::Arguments),
    /// Report which prerequisites are available
    Doctor,
    /// Print session logs as a transcript
    Show(show::Arguments),
    /// Print a Markdown table of results on several harnesses
    Matrix(matrix::Arguments),
    /// List the changed outcomes between two results files, and exit 1 on a regression
    Diff(diff::Arguments),
    /// Merge the results of all shards of a run
    Merge(merge::Arguments),
    /// Print the JSON Schema of a file format
    Schema { kind: SchemaKind },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// The entry point of `verify` and of its helper processes.
pub fn main() -> ExitCode {
    run_as_helper().unwrap_or_else(|| report_exit(run_command(Arguments::parse_from(collect_arguments()))))
}

fn run_command(arguments: Arguments) -> Result<Exit> {
    let Some(command) = arguments.command else { return check::run_command(&arguments.check) };
    match command {
        Command::Qualify(arguments) => qualify::run_command(&arguments),
        Command::Ledger(arguments) => ledger::run_command(&arguments),
        Command::Init(arguments) => init::run_command(&arguments),
        Command::Install(arguments) => install::run_command(&arguments),
        Command::Doctor => Ok(doctor::run_command()),
        Command::Show(arguments) => show::run_command(&arguments),
        Command::Matrix(arguments) => matrix::run_command(&arguments),
        Command::Diff(arguments) => diff::run_command(&arguments),
        Command::Merge(arguments) => merge::run_command(&arguments),
        Command::Schema { kind } => {
            print_line!("{}", kind.format_schema().trim_end());
            Ok(Exit::Passed)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "verify", &mut script);
            print_line!("{}", String::from_utf8_lossy(&script));
            Ok(Exit::Passed)
        }
    }
}
