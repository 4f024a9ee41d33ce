//! The engine's output.

use std::sync::Arc;

use crate::journal::Outcome;
use crate::response::ResponsePlan;
use crate::tape::{ProxyRequest, ReplayBarrier};

/// What the server does with a request.
pub(crate) enum Action {
    /// Waits for `condition`, then sends `plan`.
    Respond {
        plan: ResponsePlan,
        /// The journal's outcome, unless the client disconnects before the response ends.
        outcome: Outcome,
        condition: Option<WaitCondition>,
    },
    /// Forwards the request to the upstream and records its response.
    Proxy(Box<ProxyRequest>),
}

/// A precondition for sending a response.
pub(crate) enum WaitCondition {
    /// The signal with this name is raised in the request's scope.
    Signal(String),
    /// The dependencies of a tape entry have been served.
    Barrier(Arc<ReplayBarrier>),
}

impl Action {
    /// Creates an action that sends `plan` with no precondition.
    pub(super) fn from_plan(plan: ResponsePlan, outcome: Outcome) -> Self {
        Self::Respond { plan, outcome, condition: None }
    }
}
