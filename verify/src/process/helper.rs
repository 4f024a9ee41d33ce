//! The entry point of the helper processes, which are this executable with a different `argv[0]`.

use std::process::ExitCode;

use super::{network, supervisor};

/// Runs the helper that `argv[0]` names and returns its exit code, or returns `None` if it names no helper.
pub fn run_as_helper() -> Option<ExitCode> {
    let mut arguments = std::env::args_os();
    match arguments.next()?.to_str()? {
        supervisor::SUPERVISOR_NAME => Some(supervisor::main(arguments)),
        network::PROBE_NAME => Some(network::run_probe()),
        _ => None,
    }
}
