//! Collects problems across scopes, resets and script changes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use super::scope::Scope;
use super::scopes::Scopes;
use crate::problem::{Problem, ProblemKind, ProblemList};

/// The state of a run that no reset clears.
#[derive(Debug, Default)]
pub(crate) struct RunReport {
    /// The problems of every request, and what was left unused when a scope was reset or given another script.
    problems: Mutex<ProblemList>,
    /// Whether any scope was given a script.
    has_script: AtomicBool,
    /// Whether any scope received a request other than a side request.
    has_request: AtomicBool,
    has_tape: bool,
}

impl RunReport {
    /// Creates an empty report. `has_tape` is whether the server records or replays tapes.
    pub fn new(has_tape: bool) -> Self {
        Self { has_tape, ..Self::default() }
    }

    /// Records that a scope was given a script. If `expects_request`, a run with no request has a problem.
    pub fn record_script(&self, expects_request: bool) {
        self.has_script.fetch_or(expects_request, Relaxed);
    }

    /// Records a request's problem.
    pub fn add_problem(&self, scope: &Scope, problem: Problem) {
        self.problems.lock().add_problem(problem.clone().with_scope(scope.name.as_deref()));
        scope.problems.lock().add_problem(problem);
    }

    /// Records the arrival of a request whose side kind is `side`.
    pub fn record_arrival(&self, side: Option<&str>) {
        if self.has_request.load(Relaxed) {
            return;
        }
        // A tape may consist of embeddings alone, whereas scripts do not serve them.
        if matches!(side, None | Some("endpoint")) || (side == Some("embeddings") && self.has_tape) {
            self.has_request.store(true, Relaxed);
        }
    }

    /// Adds the unused turns of `scope`'s started rules to the report, before that state is discarded.
    pub fn retain_unused_turns(&self, scope: &Scope) {
        self.retain_problems(scope, scope.get_script_state().list_unused_turns(|_| false));
    }

    /// Adds the unused entries of `scope`'s started conversations to the report, before that state is discarded.
    pub fn retain_unused_entries(&self, scope: &Scope) {
        self.retain_problems(scope, iter_entry_problems(scope).filter(|problem| !problem.is_unstarted));
    }

    fn retain_problems(&self, scope: &Scope, problems: impl IntoIterator<Item = Problem>) {
        let mut retained = self.problems.lock();
        problems.into_iter().for_each(|problem| retained.add_problem(problem.with_scope(scope.name.as_deref())));
    }

    /// Returns the problems of the whole run, including those of scopes that were reset.
    pub fn list_problems(&self, scopes: &Scopes) -> Vec<Problem> {
        let mut problems = self.problems.lock().0.clone();
        let expects_request = self.has_script.load(Relaxed) || self.has_tape;
        if expects_request && !self.has_request.load(Relaxed) {
            let message = "no model request arrived; check that the client uses the mock's base URL";
            problems.push(Problem::new(ProblemKind::NoRequests, message.to_owned()));
        }
        for scope in scopes.list_all() {
            let state = scope.get_script_state();
            let is_unstarted = |rule_index: usize| !state.script.started_rules[rule_index].load(Relaxed);
            problems.extend(iter_unused_problems(&scope, is_unstarted));
        }
        problems
    }
}

/// Returns the problems since the last reset: those of a named scope, or for the root those of every scope.
pub(crate) fn list_current_problems(scopes: &Scopes, scope: &Scope) -> Vec<Problem> {
    let mut problems = Vec::new();
    if scope.name.is_some() {
        problems.clone_from(&scope.problems.lock().0);
        problems.extend(scope.get_script_state().list_unused_turns(|_| true));
        problems.extend(iter_entry_problems(scope));
        return problems;
    }
    let scopes = scopes.list_all();
    let states: Vec<_> = scopes.iter().map(|scope| scope.get_script_state()).collect();
    for (scope, state) in scopes.iter().zip(&states) {
        let reported = scope.problems.lock().0.clone();
        problems.extend(reported.into_iter().map(|problem| problem.with_scope(scope.name.as_deref())));
        let is_unstarted = |rule_index| {
            let mut sharing = states.iter().filter(|other| Arc::ptr_eq(&other.script, &state.script));
            scope.name.is_some() || !sharing.any(|other| other.is_rule_started(rule_index))
        };
        problems.extend(iter_unused_problems(scope, is_unstarted));
    }
    problems
}

/// Returns `scope`'s unused turns and entries, for a list that covers every scope. An unstarted rule of the
/// root's script is listed once, under the root, and only if `is_unstarted_everywhere` accepts its index.
fn iter_unused_problems(
    scope: &Scope,
    is_unstarted_everywhere: impl Fn(usize) -> bool,
) -> impl Iterator<Item = Problem> {
    let is_owner = scope.name.is_none() || scope.has_own_script.load(Relaxed);
    let turns = scope.get_script_state().list_unused_turns(|index| is_owner && is_unstarted_everywhere(index));
    turns.into_iter().chain(iter_entry_problems(scope)).map(|problem| problem.with_scope(scope.name.as_deref()))
}

fn iter_entry_problems(scope: &Scope) -> impl Iterator<Item = Problem> {
    scope.list_unused_entries().into_iter().map(|entry| Problem {
        kind: ProblemKind::UnusedEntry,
        message: entry.message,
        is_unstarted: !entry.is_started,
    })
}
