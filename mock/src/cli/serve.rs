//! Runs the server until a termination signal arrives or the command exits.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Context;
use keyless_config::print_diagnostic;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::args::{ListenArgs, ServeArgs};
use super::child::{TerminationSignals, run_command};
use super::console::{Console, Event};
use super::environment::{ApiKeys, Environment};
use super::exit_policy::compute_exit_code;
use super::journal_file::JournalFile;
use super::memory::{MemoryTrimmer, disable_huge_pages};
use super::reload::ScriptFile;
use crate::journal::Observer;
use crate::problem::Problem;
use crate::script::Script;
use crate::server::{Builder, Interceptor, Mock};

const DEFAULT_PORT: u16 = 8000;

/// The result of [`run_server`].
pub(super) struct ServerExit {
    /// The command's exit status, or 0 if there is no command.
    pub status: u8,
    /// Whether a termination signal arrived while the command was running.
    pub was_interrupted: bool,
    pub problems: Vec<Problem>,
}

/// Runs `mock`, or `mock run` if `command` is not empty.
pub(super) fn serve_script(args: ServeArgs, command: &[OsString]) -> anyhow::Result<ExitCode> {
    let (script, file) = load_script(&args)?;
    let has_random_seed = args.settings.seed.is_none() && script.uses_random();
    let has_script = args.script.is_some() || args.sequence.is_some();
    let api_key = args.settings.api_key.clone();
    let builder = Mock::builder().script(script).settings(args.settings);
    let source = ScriptSource { file, has_random_seed };
    let server = run_server(builder, &args.listen, command, ApiKeys::Dummy(api_key.as_deref()), source);
    let mut exit = build_runtime()?.block_on(server)?;
    // The default script has a rule that the user did not write.
    exit.problems.retain(|problem| has_script || !problem.is_unstarted);
    Ok(if command.is_empty() {
        ExitCode::SUCCESS
    } else {
        compute_exit_code(exit.status, &exit.problems, &args.listen)
    })
}

/// Returns a runtime that leaves one core for the client, which usually runs on the same machine.
pub(super) fn build_runtime() -> std::io::Result<tokio::runtime::Runtime> {
    let core_count = std::thread::available_parallelism().map_or(1, usize::from);
    tokio::runtime::Builder::new_multi_thread().worker_threads((core_count - 1).max(1)).enable_all().build()
}

/// The origin of the server's script. The default applies to tapes.
#[derive(Default)]
pub(super) struct ScriptSource {
    /// The file to reload when it changes.
    file: Option<ScriptFile>,
    /// Whether the script uses `random` and `--seed` is unset.
    has_random_seed: bool,
}

/// Starts `builder`, and serves until `command` exits or, if it is empty, until a termination signal arrives.
pub(super) async fn run_server(
    builder: Builder,
    listen: &ListenArgs,
    command: &[OsString],
    keys: ApiKeys<'_>,
    source: ScriptSource,
) -> anyhow::Result<ServerExit> {
    let ScriptSource { file, has_random_seed } = source;
    let has_command = !command.is_empty();
    listen.validate_intercept(has_command)?;
    if !has_command {
        raise_descriptor_limit();
        disable_huge_pages();
    }
    // The handlers are installed before the ready line is printed, so that its reader can send a signal immediately.
    let mut signals = TerminationSignals::listen(has_command)?;
    let console = Console::new(has_command);
    let journal = listen.journal.as_deref().map(JournalFile::open).transpose()?;
    let port = listen.port.unwrap_or(if has_command { 0 } else { DEFAULT_PORT });
    let mock = builder
        .address((listen.host, port).into())
        .control_token(listen.control_token.clone())
        .observer(build_observer((!listen.quiet && !has_command).then_some(&console), journal.as_ref()))
        .start()
        .await?;
    let proxy = (has_command && !listen.no_intercept)
        .then(|| anyhow::Ok(mock.start_proxy(Interceptor::new(listen.intercept.clone())?)?))
        .transpose()
        .context("cannot start the HTTPS proxy")?;
    let environment = has_command.then(|| Environment::new(&mock, proxy.as_ref(), keys)).transpose()?;
    if has_random_seed {
        print_diagnostic!("mock: to reproduce these faults, pass --seed {}", mock.get_seed());
    }
    if let Some(journal) = &journal {
        journal.truncate()?;
    }
    if !has_command {
        let control_token = mock.get_control_token().filter(|_| listen.control_token.is_none());
        console.create_printer().print_event(&Event::Ready { url: mock.url(), control_token });
    }

    let wait_for_exit = async {
        if let Some(environment) = &environment {
            return run_command(command, environment, &mut signals).await;
        }
        signals.receive_signal().await;
        0
    };
    let status = match file {
        Some(file) => tokio::select! {
            status = wait_for_exit => status,
            never = file.reload_on_save(&mock, (!listen.quiet).then(|| console.create_printer())) => match never {},
        },
        None => wait_for_exit.await,
    };
    let mut problems = mock.problems();
    if let Some(proxy) = proxy {
        problems.splice(..0, proxy.stop().await);
    }
    mock.stop().await;
    console.close();
    journal.map(JournalFile::close).transpose()?;
    Ok(ServerExit { status, was_interrupted: has_command && signals.was_received, problems })
}

fn load_script(args: &ServeArgs) -> anyhow::Result<(Script, Option<ScriptFile>)> {
    Ok(match (&args.script, &args.sequence) {
        (Some(argument), _) => match Script::find_file(argument, Path::new("")) {
            Some(path) => ScriptFile::load(path).map(|(script, file)| (script, Some(file)))?,
            None => (Script::from_names(argument)?, None),
        },
        (None, Some(names)) => (Script::from_sequence(names, args.repeat_last)?, None),
        (None, None) => (Script::default(), None),
    })
}

/// Raises the soft limit to the hard limit. The usual 1,024 descriptors are too few for a load test.
fn raise_descriptor_limit() {
    let Rlimit { maximum, .. } = getrlimit(Resource::Nofile);
    // On failure, the previous limit applies.
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
}

fn build_observer(console: Option<&Console>, journal: Option<&JournalFile>) -> Observer {
    let (printer, writer) = (console.map(Console::create_printer), journal.map(JournalFile::create_writer));
    let trimmer = MemoryTrimmer::new();
    Box::new(move |record| {
        trimmer.record_request(record.estimate_size_bytes());
        if let Some(printer) = &printer {
            printer.print_event(&Event::Request(&record.to_summary()));
        }
        if let Some(writer) = &writer {
            writer.write_record(record);
        }
    })
}
