//! The engine's entry point: routes, authenticates and decodes a request, then passes it to the tape or the script.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use axum::http::HeaderName;
use keyless_protocol::dialect::{Endpoint, RequestHead, ValidationRules};
use keyless_protocol::model::HttpError;
use keyless_protocol::provider::{Target, detect_dialect, route_request};

use super::action::Action;
use super::api_key::validate_api_key;
use super::context::RequestContext;
use super::instance::Engine;
use super::reply::ResponseEncoder;
use super::state::{Scope, find_session_id};
use crate::journal::{Outcome, Record, RequestMetadata};
use crate::problem::ProblemKind;
use crate::response::{JSON, ResponsePlan};

/// A request whose body has been read.
pub(crate) struct IncomingRequest<'a> {
    pub head: RequestHead<'a>,
    pub target: &'a Target,
    /// The body, or the error that occurred while reading it.
    pub body: Result<Vec<u8>, HttpError>,
    pub started_ms: f64,
}

impl Engine {
    /// Adds `request` to the journal, and returns its record and the action for the server.
    pub fn handle_request(&self, scope: &Scope, request: IncomingRequest) -> (Arc<Record>, Action) {
        let IncomingRequest { head, target, body, started_ms } = request;
        let id = self.last_request_id.fetch_add(1, Relaxed) + 1;
        let request_id = self.settings.request_id.clone().unwrap_or_else(|| format!("mock-request-{id}"));
        let route = route_request(&head);
        let dialect = route.map_or_else(|| detect_dialect(&head), |(dialect, _)| dialect);
        let mut context = RequestContext {
            engine: self,
            scope,
            head,
            target,
            encoder: ResponseEncoder { dialect, settings: &self.settings, request_id: &request_id },
            id,
            metadata: RequestMetadata {
                dialect: route.map(|(dialect, _)| dialect),
                session: find_session_id(head.headers).map(str::to_owned),
                ..RequestMetadata::default()
            },
            signal: None,
            is_over_request_limit: false,
        };
        let (result, body) = match body {
            Ok(body) => (context.serve_endpoint(route.map(|(_, endpoint)| endpoint), &body), body),
            Err(error) => (Err(error), Vec::new()),
        };
        let mut action = result.unwrap_or_else(|error| context.reject_invalid_request(&error));
        if let Action::Respond { plan, .. } = &mut action
            && let Ok(request_id) = request_id.parse()
        {
            plan.headers.entry(HeaderName::from_static(dialect.get_request_id_header())).or_insert(request_id);
        }
        self.report.record_arrival(context.metadata.side);
        let record = Record::new(id, scope.name.clone(), &head, body, started_ms, context.metadata, self.redaction);
        let record = self.journal.insert_record(record);
        // Tasks are notified after the insertion, so that they find the request in the journal.
        if let Some(signal) = context.signal {
            scope.signals.raise_signal(&signal);
        }
        if context.is_over_request_limit {
            scope.notify_request_limit();
        }
        (record, action)
    }
}

impl RequestContext<'_> {
    /// `endpoint` is `None` if no dialect has the request's path.
    fn serve_endpoint(&mut self, endpoint: Option<Endpoint>, body: &[u8]) -> Result<Action, HttpError> {
        let (head, settings) = (self.head, self.encoder.settings);
        let Some(endpoint) = endpoint else {
            self.metadata.side = self.is_probe().then_some("probe");
            if let Some(action) = self.serve_from_tape(None, body)? {
                return Ok(action);
            }
            return Err(HttpError::new(404, self.target.describe_missing_endpoint(head.method.as_str(), head.path)));
        };
        if let Endpoint::Auxiliary(name, _) = endpoint {
            self.metadata.side = Some(name);
        } else if let Some(limit) = settings.max_requests.filter(|&limit| !self.scope.try_count_request(limit)) {
            self.is_over_request_limit = true;
            let message = format!("mock: more than {limit} requests; is the harness looping?");
            return Ok(self.reject_without_retry(ProblemKind::RequestCap, HttpError::new_bad_request(message)));
        }
        validate_api_key(&head, settings.api_key.as_deref())?;
        if let Some(action) = self.serve_from_tape(Some(endpoint), body)? {
            return Ok(action);
        }
        let body = simdutf8::basic::from_utf8(body)
            .map_err(|_| HttpError::new_bad_request("the request body is not UTF-8"))?;
        match endpoint {
            Endpoint::Generate => self.serve_generation(body),
            Endpoint::Auxiliary(_, build_body) => {
                Ok(Action::from_plan(ResponsePlan::new(200, JSON, build_body(&head, body)?), Outcome::Completed))
            }
        }
    }

    fn serve_generation(&mut self, body: &str) -> Result<Action, HttpError> {
        let ResponseEncoder { dialect, settings, .. } = self.encoder;
        let head = self.head;
        let expanded_body = dialect.expand_stored_history(body, &self.engine.response_store)?;
        let rules = ValidationRules { lenient: settings.lenient, allowed: &settings.allow };
        let request = dialect.decode_request(&head, expanded_body.as_deref().unwrap_or(body), &rules);
        let action = request.map(|request| self.serve_from_script(&request));
        self.metadata.expanded_body = expanded_body;
        action
    }
}
