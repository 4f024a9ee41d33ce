//! Serves a request from a tape, or passes it to the recorder.

use std::sync::Arc;

use keyless_protocol::dialect::{Endpoint, ValidationRules};
use keyless_protocol::model::HttpError;

use super::action::{Action, WaitCondition};
use super::context::RequestContext;
use super::fingerprint::Fingerprint;
use super::matching::detect_side_request;
use crate::journal::Outcome;
use crate::problem::ProblemKind;
use crate::tape::{ENDPOINT_KIND, LiveRequest, MISS_SIGNAL, Player, TapeMode, is_optional_side};

/// The auxiliary endpoints whose response depends on the provider. The mock responds to the others itself.
const RECORDED_ENDPOINTS: &[&str] = &["models", "embeddings", "count_tokens", "telemetry"];

impl RequestContext<'_> {
    /// Replays or records a request. Returns `None` if the mock must respond itself.
    pub fn serve_from_tape(&mut self, endpoint: Option<Endpoint>, body: &[u8]) -> Result<Option<Action>, HttpError> {
        if self.engine.tape_mode.is_none() {
            return Ok(None);
        }
        let (dialect, head, target) = (self.encoder.dialect, self.head, self.target);
        let is_optional = self.metadata.side.is_some_and(|side| side == "probe" || is_optional_side(side));
        // The provider decides which requests are invalid, so one that cannot be decoded is forwarded too.
        let text = simdutf8::basic::from_utf8(body).ok().filter(|_| matches!(endpoint, Some(Endpoint::Generate)));
        let decoded =
            text.and_then(|text| Some((text, dialect.decode_request(&head, text, &ValidationRules::NONE).ok()?)));
        let request = match (endpoint, &decoded) {
            (Some(Endpoint::Auxiliary(name, _)), _) if RECORDED_ENDPOINTS.contains(&name) => {
                // The ids and timestamps in a trace differ on every run, so its body is neither stored nor compared.
                let compared_body = if name == "telemetry" { &[] } else { body };
                LiveRequest::from_endpoint(dialect, head, target, compared_body, name)
            }
            (Some(Endpoint::Auxiliary(..)), _) => return Ok(None),
            (_, None) => {
                self.metadata.side.get_or_insert(ENDPOINT_KIND);
                LiveRequest::from_endpoint(dialect, head, target, body, ENDPOINT_KIND)
            }
            (_, Some((text, request))) => {
                self.metadata.side = detect_side_request(request).map(|side| side.kind.get_name());
                let fingerprint = Arc::new(Fingerprint::new(request));
                self.link_conversation(request, &fingerprint);
                LiveRequest::from_generation(dialect, head, target, text, request, self.metadata.side)
            }
        };
        let conversation = self.metadata.link.map_or(0, |link| link.conversation);
        Ok(match self.scope.get_tape() {
            Some(TapeMode::Replay(player)) => self.replay_request(&player, &request, conversation, is_optional),
            Some(TapeMode::Record(recorder)) => {
                self.engine.report.record_arrival(None);
                let proxy_request =
                    recorder.start_exchange(self.id, conversation, self.metadata.session.clone(), &request, body);
                let proxy_request =
                    proxy_request.map_err(|reason| HttpError::new_bad_request(format!("mock: {reason}")))?;
                Some(Action::Proxy(Box::new(proxy_request)))
            }
            _ if is_optional => None,
            _ => {
                let message = "mock: tape miss: the scope has no tape; select one with PUT /_mock/tape";
                Some(self.reject_without_retry(ProblemKind::TapeMiss, HttpError::new_bad_request(message)))
            }
        })
    }

    /// `is_optional` marks a request that clients send depending on their cache or on timing.
    fn replay_request(
        &mut self,
        player: &Player,
        request: &LiveRequest,
        conversation: u64,
        is_optional: bool,
    ) -> Option<Action> {
        let session = self.metadata.session.is_some().then_some((conversation, self.metadata.side));
        match player.replay(request, session, &self.scope.replay_progress) {
            Ok(hit) => {
                let outcome = if hit.plan.status < 400 { Outcome::Completed } else { Outcome::Fault };
                if player.has_only_optional_entries() {
                    self.engine.report.record_arrival(None);
                }
                if self.metadata.side == Some("probe") {
                    self.metadata.side = Some(ENDPOINT_KIND);
                }
                self.metadata.rule = Some(hit.name.to_owned());
                self.metadata.usage = hit.decoded.as_ref().and_then(|decoded| decoded.usage);
                self.metadata.reply = hit.decoded.map(|decoded| decoded.reply);
                Some(Action::Respond { plan: hit.plan, outcome, condition: hit.barrier.map(WaitCondition::Barrier) })
            }
            Err(_)
                if is_optional
                    && (self.metadata.side.is_some_and(is_optional_side) || !player.has_sibling_endpoint(request)) =>
            {
                None
            }
            Err(miss) => {
                let action =
                    self.reject_without_retry(ProblemKind::TapeMiss, HttpError::new_bad_request(miss.format_message()));
                self.metadata.miss = Some(miss);
                self.scope.signals.raise_signal(MISS_SIGNAL);
                Some(action)
            }
        }
    }
}
