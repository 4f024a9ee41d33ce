//! `mock record`, `mock replay` and `mock tape`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, ensure};
use keyless_config::print_diagnostic;

use super::args::{RecordArgs, ReplayArgs, TapeCommand};
use super::environment::ApiKeys;
use super::exit_policy::compute_exit_code;
use super::output::{USAGE_ERROR, write_stdout};
use super::serve::{ScriptSource, build_runtime, run_server};
use crate::problem::ProblemKind;
use crate::server::Mock;
use crate::tape::{
    self, Player, RecordOptions, Recorder, ReplayOptions, SaveMode, Tape, TapeDirectory, TapeMode, TapeOptions,
};

/// Runs `mock record`.
pub(super) fn record_tape(RecordArgs { upstreams, prune, common: args }: RecordArgs) -> anyhow::Result<ExitCode> {
    let recorder = Recorder::new(RecordOptions {
        upstreams,
        directory: args.tape.clone(),
        values: args.collect_values(),
        matching: args.matching,
        client: None,
        key: None,
        pace: args.pace,
        save_mode: if prune { SaveMode::Prune } else { SaveMode::Merge },
    })?;
    let directory = TapeDirectory::new(args.tape, TapeOptions::Record(recorder));
    build_runtime()?.block_on(async {
        let builder = Mock::builder().tape_mode(TapeMode::Directory(directory.clone()));
        let mut exit =
            run_server(builder, &args.listen, &args.command, ApiKeys::Inherit, ScriptSource::default()).await?;
        // Saving reports an empty recording, and that error cannot be allowed.
        exit.problems.retain(|problem| problem.kind != ProblemKind::NoRequests);
        let mut exit_code = compute_exit_code(exit.status, &exit.problems, &args.listen);
        if exit.status != 0 || exit.was_interrupted {
            let reason = if exit.was_interrupted {
                "was interrupted".to_owned()
            } else {
                format!("exited with status {}", exit.status)
            };
            print_diagnostic!("mock: error: the command {reason}; nothing was saved");
            for failure in directory
                .list_unsaved_recorders()
                .iter()
                .filter(|recorder| recorder.has_requests())
                .filter_map(|recorder| recorder.find_failure())
            {
                print_diagnostic!("mock: error: {failure}");
            }
            return Ok(exit.status.max(1).into());
        }
        for recorder in directory.list_unsaved_recorders() {
            recorder.wait_for_pending_responses().await;
            if !save_and_report(&recorder, args.listen.quiet) {
                exit_code = ExitCode::FAILURE;
            }
        }
        Ok(exit_code)
    })
}

/// Returns whether all conversations were saved.
fn save_and_report(recorder: &Recorder, quiet: bool) -> bool {
    let Ok(summary) = recorder.save().inspect_err(|error| print_diagnostic!("mock: error: {error}")) else {
        return false;
    };
    print_warnings(&summary.warnings);
    summary.errors.iter().for_each(|error| print_diagnostic!("mock: error: {error}"));
    if !quiet {
        print_diagnostic!("mock: {}: {summary}", recorder.get_directory().display());
    }
    summary.errors.is_empty()
}

/// Runs `mock replay`.
pub(super) fn replay_tape(ReplayArgs { repeat, common: args }: ReplayArgs) -> anyhow::Result<ExitCode> {
    let options =
        ReplayOptions { values: args.collect_values(), matching: args.matching, client: None, pace: args.pace, repeat };
    let has_only_scope_tapes = !tape::contains_tape(&args.tape)
        && tape::list_tape_directories(&args.tape).is_ok_and(|tapes| !tapes.is_empty());
    let player = match has_only_scope_tapes {
        true => None,
        false => Some(Arc::new(Player::new(Tape::load(&args.tape)?, options.clone()))),
    };
    player.iter().for_each(|player| print_warnings(&player.list_warnings()));
    let directory = TapeDirectory::new(args.tape, TapeOptions::Replay(options, player));
    let builder = Mock::builder().tape_mode(TapeMode::Directory(directory));
    let exit = build_runtime()?.block_on(run_server(
        builder,
        &args.listen,
        &args.command,
        ApiKeys::Dummy(None),
        ScriptSource::default(),
    ))?;
    Ok(compute_exit_code(exit.status, &exit.problems, &args.listen))
}

/// Runs `mock tape`.
pub(super) fn run_subcommand(command: TapeCommand) -> anyhow::Result<ExitCode> {
    match command {
        TapeCommand::Check { directories } => check_tapes(&directories),
        TapeCommand::Script { directory } => {
            let (script, warnings) = Tape::load(&directory)?.to_script();
            print_warnings(&warnings);
            write_stdout(script.as_bytes()).map(|()| ExitCode::SUCCESS)
        }
    }
}

fn check_tapes(roots: &[PathBuf]) -> anyhow::Result<ExitCode> {
    let (mut names_by_clients, mut are_all_valid) = (BTreeMap::<String, Vec<String>>::new(), true);
    for root in roots {
        let directories =
            tape::list_tape_directories(root).with_context(|| format!("cannot read {}", root.display()))?;
        ensure!(!directories.is_empty(), "there is no tape in {}", root.display());
        for directory in directories {
            let name = directory.display().to_string();
            let Ok(tape) = Tape::load(&directory).inspect_err(|error| print_diagnostic!("error: {error}")) else {
                are_all_valid = false;
                continue;
            };
            let clients = tape.format_client_versions();
            write_stdout(format!("{name}: {}, recorded with {clients}\n", tape.format_entry_count()).as_bytes())?;
            names_by_clients.entry(clients).or_default().push(name.clone());
            let warnings = Player::new(tape, ReplayOptions::default()).list_warnings();
            warnings.iter().for_each(|warning| print_diagnostic!("mock: warning: {name}: {warning}"));
        }
    }
    if names_by_clients.len() > 1 {
        print_diagnostic!("error: the tapes have mixed stamps; record the stale ones again");
        names_by_clients.iter().for_each(|(clients, names)| print_diagnostic!("  {clients}: {}", names.join(", ")));
    }
    Ok(if are_all_valid { u8::from(names_by_clients.len() > 1) } else { USAGE_ERROR }.into())
}

fn print_warnings(warnings: &[String]) {
    warnings.iter().for_each(|warning| print_diagnostic!("mock: warning: {warning}"));
}
