//! Parses the command line and runs the subcommand.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use keyless_config::print_diagnostic;

use super::args::{Cli, Command};
use super::output::{USAGE_ERROR, write_stdout};
use super::{serve, supervisor, tape};
use crate::script::Script;

/// Runs `mock`. `command_line` is a program name followed by this process's last arguments.
pub fn main(command_line: impl IntoIterator<Item = std::ffi::OsString>) -> ExitCode {
    let command_line = Vec::from_iter(command_line);
    if let Some(exit_code) = supervisor::run_if_requested(&command_line) {
        return exit_code;
    }
    let cli = Cli::parse_from(command_line);
    let result = match cli.command {
        None => serve::serve_script(cli.serve, &[]),
        Some(Command::Run { serve, command }) => serve::serve_script(*serve, &command),
        Some(Command::Record(args)) => tape::record_tape(*args),
        Some(Command::Replay(args)) => tape::replay_tape(*args),
        Some(Command::Tape(command)) => tape::run_subcommand(command),
        Some(Command::Check { files }) => check_scripts(&files),
        Some(Command::Schema) => write_stdout(format!("{:#}\n", schemars::schema_for!(Script).as_value()).as_bytes())
            .map(|()| ExitCode::SUCCESS),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "mock", &mut script);
            write_stdout(&script).map(|()| ExitCode::SUCCESS)
        }
    };
    result.unwrap_or_else(|error| {
        print_diagnostic!("error: {error:#}");
        ExitCode::from(USAGE_ERROR)
    })
}

fn check_scripts(files: &[PathBuf]) -> anyhow::Result<ExitCode> {
    let mut exit_code = ExitCode::SUCCESS;
    for file in files {
        match Script::from_file(file) {
            Ok(_) => write_stdout(format!("{}: ok\n", file.display()).as_bytes())?,
            Err(error) => {
                print_diagnostic!("error: {error}");
                exit_code = ExitCode::from(USAGE_ERROR);
            }
        }
    }
    Ok(exit_code)
}
