//! Differences between a run and its script or tape.

use serde::{Deserialize, Serialize};

/// Bounds the memory that a looping harness can use.
const MAX_COUNT_PER_KIND: usize = 100;

/// A difference between a run and its script or tape.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub kind: ProblemKind,
    pub message: String,
    /// Whether it concerns a rule or a recorded conversation that no request began.
    #[serde(skip)]
    pub(crate) is_unstarted: bool,
}

impl Problem {
    /// Creates a problem that fails a run unless `kind` is allowed.
    pub fn new(kind: ProblemKind, message: String) -> Self {
        Self { kind, message, is_unstarted: false }
    }

    /// Prefixes the message with `scope_name`, if there is one.
    pub(crate) fn with_scope(self, scope_name: Option<&str>) -> Self {
        match scope_name {
            Some(name) => Self { message: format!("scope `{name}`: {}", self.message), ..self },
            None => self,
        }
    }
}

macro_rules! define_problem_kinds {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// The category of a [`Problem`], by which it is allowed.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum ProblemKind {
            $($(#[$doc])* #[serde(rename = $name)] $variant,)*
        }

        impl ProblemKind {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            /// Returns its name in JSON, in check files and in `--allow`.
            pub fn get_name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

define_problem_kinds! {
    /// No rule or turn matched a request.
    Unscripted = "unscripted",
    /// No request reached a turn, or a conversation stopped during the turn's `attempts`.
    UnusedTurn = "unused_turn",
    /// A provider would have refused a request.
    Refused = "refused",
    /// A turn could not be served as written.
    ScriptError = "script_error",
    /// There were more requests than `max_requests`.
    RequestCap = "request_cap",
    /// The tape has no reply for a request.
    TapeMiss = "tape_miss",
    /// No request matched an entry of the tape.
    UnusedEntry = "unused_entry",
    /// A script or tape was given, and only side requests arrived, or none.
    NoRequests = "no_requests",
    /// A process that `verify` started was killed by a signal, or failed without reporting an outcome.
    Crash = "crash",
}

/// The first [`MAX_COUNT_PER_KIND`] problems of each kind.
#[derive(Debug, Default)]
pub(crate) struct ProblemList(pub Vec<Problem>);

impl ProblemList {
    /// Appends `problem`, unless its kind is at its limit.
    pub fn add_problem(&mut self, problem: Problem) {
        let limit = if problem.kind == ProblemKind::RequestCap { 1 } else { MAX_COUNT_PER_KIND };
        if self.0.iter().filter(|other| other.kind == problem.kind).count() < limit {
            self.0.push(problem);
        }
    }
}
