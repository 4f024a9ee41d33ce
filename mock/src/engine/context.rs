//! The state of one request while the engine processes it.

use std::sync::Arc;

use axum::http::Method;
use keyless_protocol::dialect::RequestHead;
use keyless_protocol::model::{HttpError, Request};
use keyless_protocol::provider::Target;

use super::action::Action;
use super::fingerprint::Fingerprint;
use super::instance::Engine;
use super::reply::ResponseEncoder;
use super::state::Scope;
use crate::journal::{ConversationLink, Outcome, RequestMetadata};
use crate::problem::{Problem, ProblemKind};

/// A request's inputs, and the results that are collected for its journal record.
pub(super) struct RequestContext<'a> {
    pub engine: &'a Engine,
    pub scope: &'a Scope,
    pub head: RequestHead<'a>,
    pub target: &'a Target,
    pub encoder: ResponseEncoder<'a>,
    pub id: u64,
    pub metadata: RequestMetadata,
    /// The signal to raise after the request is in the journal.
    pub signal: Option<String>,
    pub is_over_request_limit: bool,
}

impl RequestContext<'_> {
    /// Assigns `request` to a conversation and returns its number. A side request does not extend the conversation.
    pub fn link_conversation(&mut self, request: &Request, fingerprint: &Arc<Fingerprint>) -> u64 {
        let mut conversations = self.engine.conversations.lock();
        let conversation = match &self.metadata.session {
            Some(session) => conversations.resolve_by_session(self.scope.namespace_id, session),
            None => conversations.resolve_by_history(self.scope.namespace_id, request, fingerprint),
        };
        self.metadata.link = Some(match self.metadata.side {
            Some(_) => ConversationLink { conversation, previous_id: None, divergence: None },
            None => conversations.append_request(conversation, self.id, fingerprint.clone()),
        });
        conversation
    }

    /// Reports a problem of `kind`, and responds with `error` in a form that clients do not retry.
    pub fn reject_without_retry(&mut self, kind: ProblemKind, error: HttpError) -> Action {
        self.report_problem(kind, &error.message);
        let outcome = if kind == ProblemKind::RequestCap { Outcome::Refused } else { Outcome::Unscripted };
        let plan = self.encoder.encode_non_retryable_error(&error);
        self.metadata.error = Some(error.message);
        Action::from_plan(plan, outcome)
    }

    /// Responds with `error` as a provider would. Reports a problem, except for an authorized probe.
    pub fn reject_invalid_request(&mut self, error: &HttpError) -> Action {
        if !self.is_probe() || error.status == 401 {
            self.report_problem(ProblemKind::Refused, &error.message);
        }
        self.metadata.error = Some(error.message.clone());
        Action::from_plan(self.encoder.encode_error(error), Outcome::Refused)
    }

    /// Whether the method is one with which clients test for optional endpoints and upgrades, and expect errors.
    pub fn is_probe(&self) -> bool {
        matches!(*self.head.method, Method::GET | Method::HEAD | Method::OPTIONS)
    }

    fn report_problem(&self, kind: ProblemKind, message: &str) {
        // Continuation lines are indented, so that request text cannot imitate another message.
        let lines: Vec<_> = message
            .trim_start_matches("mock: ")
            .split('\n')
            .map(|line| line.strip_prefix("  ").unwrap_or(line))
            .collect();
        let mut message = format!("request {}: {}", self.id, lines.join("\n  "));
        self.engine.redaction.find_credentials(&self.head).redact_message(&mut message);
        self.engine.report.add_problem(self.scope, Problem::new(kind, message));
    }
}
