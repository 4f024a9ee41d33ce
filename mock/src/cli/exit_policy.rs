//! Maps a run's problems to the exit code of `run`, `record` and `replay`.

use std::process::ExitCode;

use keyless_config::print_diagnostic;

use super::args::ListenArgs;
use crate::policy::{Coverage, Severity};
use crate::problem::{Problem, ProblemKind};

/// The kinds for which `--allow` is suggested. The others mean that the script or tape needs a change.
const HINTED_KINDS: [ProblemKind; 4] =
    [ProblemKind::Refused, ProblemKind::NoRequests, ProblemKind::UnusedTurn, ProblemKind::UnusedEntry];

/// Prints `problems`. Returns the command's `status`, or 1 if that is 0 and a problem is an error.
pub(super) fn compute_exit_code(status: u8, problems: &[Problem], args: &ListenArgs) -> ExitCode {
    let mut error_kinds = Vec::new();
    for problem in problems {
        match args.policy.0.get_severity(problem, Coverage::Subset) {
            Severity::Error => {
                print_diagnostic!("mock: error: {}", problem.message);
                error_kinds.push(problem.kind);
            }
            Severity::Warning if !args.quiet => print_diagnostic!("mock: warning: {}", problem.message),
            Severity::Warning | Severity::Allowed => {}
        }
    }
    if status != 0 || error_kinds.is_empty() {
        return status.into();
    }
    if error_kinds.iter().all(|kind| HINTED_KINDS.contains(kind)) {
        let kinds = HINTED_KINDS.iter().filter(|kind| error_kinds.contains(kind));
        let names: Vec<_> = kinds.map(|kind| kind.get_name()).collect();
        print_diagnostic!("mock: if that is intended, pass --allow {}", names.join(","));
    }
    ExitCode::FAILURE
}
