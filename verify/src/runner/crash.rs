//! Detects that a step's process crashed, and whether a claim expects that.

use crate::check::{Scenario, evaluate_expectations};
use crate::evidence::{ProcessEvidence, TurnOutcome};
use crate::expr::Evaluator;
use crate::process::StopSignal;
use crate::template::Scope;

/// The details of how a process terminated that are not in its evidence.
pub struct Termination {
    /// The signal that killed it.
    pub fatal_signal: Option<i32>,
    /// The signal that a step sent to it.
    pub sent_signal: Option<StopSignal>,
    pub has_prompt: bool,
}

/// Describes the crash, or returns `None` if the process exited normally.
pub fn detect_crash(evidence: &ProcessEvidence, termination: &Termination) -> Option<String> {
    let exit_code = evidence.exit?;
    let sent_number = termination.sent_signal.map(|signal| match signal {
        StopSignal::Term => libc::SIGTERM,
        StopSignal::Int => libc::SIGINT,
        StopSignal::Kill => libc::SIGKILL,
    });
    match (termination.fatal_signal, evidence.outcome) {
        _ if sent_number == Some(exit_code - 128) => None,
        (Some(number), _) => Some(format!("was killed by signal {number}")),
        (None, Some(TurnOutcome::Failed)) => None,
        (None, Some(TurnOutcome::Completed)) if exit_code != 0 => {
            Some(format!("exited with status {exit_code} after its turn completed"))
        }
        (None, _) if exit_code != 0 => Some(format!("exited with status {exit_code} and reported no outcome")),
        (None, Some(TurnOutcome::Unfinished)) if termination.has_prompt && sent_number.is_none() => {
            Some("exited before its turn finished".to_owned())
        }
        _ => None,
    }
}

/// Whether an `expect` line of any claim in `scenario` reads the `exit` of `step_id` and is true.
pub fn is_exit_expected(scenario: &Scenario, evidence: &Scope, step_id: &str) -> bool {
    let evaluate_lines = |evidence: &Scope| -> Vec<Option<bool>> {
        let evaluator = Evaluator::new(evidence, scenario.claims.values().flat_map(|claim| claim.iter_expressions()));
        scenario.claims.values().flat_map(|claim| evaluate_expectations(claim, &evaluator)).collect()
    };
    // A line reads `exit` if it has no value once that field is removed. This follows `let` and short-circuiting.
    let mut without_exit = evidence.clone();
    without_exit.get_mut(step_id).and_then(|step| step.as_object_mut()?.remove("exit"));
    evaluate_lines(evidence).into_iter().zip(evaluate_lines(&without_exit)).any(|values| values == (Some(true), None))
}
