//! Serves a valid model request from the scope's script.

use std::borrow::Cow;
use std::sync::Arc;

use keyless_protocol::model::{Block, ErrorKind, HttpError, Reply, ReplyContext, Request};

use super::action::{Action, WaitCondition};
use super::context::RequestContext;
use super::fingerprint::{Fingerprint, combine_hashes};
use super::matching::{MatchInput, RuleMatch, detect_side_request, explain_miss};
use super::reply::{build_reply, compute_constant_usage, render_blocks};
use super::state::ScriptState;
use crate::journal::{Outcome, get_unix_time_ms};
use crate::problem::ProblemKind;
use crate::response::ResponsePlan;
use crate::script::{Behaviour, Fault, Turn};
use crate::settings::{UsageMode, Weights};

const DEFAULT_CHUNK_CHARS: usize = 8;
/// The Unix time in replies if `seed` is set: 2026-01-01.
const SEEDED_TIMESTAMP: u64 = 1_767_225_600;

impl RequestContext<'_> {
    /// Responds with the turn that matches `request`, or with an error if there is none.
    pub fn serve_from_script(&mut self, request: &Request) -> Action {
        let fingerprint = Arc::new(Fingerprint::new(request));
        let side = detect_side_request(request);
        self.metadata.side = side.map(|side| side.kind.get_name());
        let conversation = self.link_conversation(request, &fingerprint);
        if let Some(action) = self.check_context_window(request) {
            return action;
        }
        let state = self.scope.get_script_state();
        let input = &MatchInput::new(request, self.head.headers, side.map(|side| side.kind));
        let rule_match = match state.script.is_sequence && side.is_none() {
            true => state.take_next_entry(),
            false => state.script.match_request(input),
        };
        match (rule_match, side) {
            (Some(rule_match), _) => self.serve_turn(&state, rule_match, conversation, request, &fingerprint),
            (None, Some(side)) => {
                let reply = Reply { blocks: vec![Block::Text(side.default_reply.to_owned())], ..Reply::default() };
                let plan =
                    self.encode_reply(reply, &Behaviour::Success.into(), &Turn::default(), request, &fingerprint);
                Action::from_plan(plan, Outcome::Completed)
            }
            (None, None) if state.script.is_sequence => {
                self.reject_without_retry(ProblemKind::Unscripted, HttpError::new(500, "mock script exhausted"))
            }
            (None, None) => self.reject_without_retry(
                ProblemKind::Unscripted,
                HttpError::new_bad_request(explain_miss(&state.script, input)),
            ),
        }
    }

    /// Returns a context-overflow error if `request` exceeds `context_window`. Does not count as an attempt.
    fn check_context_window(&mut self, request: &Request) -> Option<Action> {
        let window = self.encoder.settings.context_window?;
        let tokens = Some(request.count_tokens()).filter(|&tokens| tokens > window)?;
        let message = format!("the prompt has {tokens} tokens, and the context window {window}");
        let error = HttpError::new_bad_request(message).with_kind(ErrorKind::ContextOverflow { tokens, window });
        self.metadata.fault = Some(Behaviour::ContextOverflow.get_name());
        Some(Action::from_plan(self.encoder.encode_error(&error), Outcome::Fault))
    }

    fn serve_turn(
        &mut self,
        state: &ScriptState,
        rule_match: RuleMatch,
        conversation: u64,
        request: &Request,
        fingerprint: &Fingerprint,
    ) -> Action {
        let RuleMatch { rule_index, turn_index, reply_count } = rule_match;
        let rule = &state.script.rules[rule_index];
        let turn = &rule.turns[turn_index];
        // Without a session id, histories with a common prefix can belong to different clients.
        let history_key = match self.metadata.session {
            Some(_) => request.count_replies() as u64,
            None => fingerprint.hash_prefix(fingerprint.count_messages()),
        };
        let turn_key = combine_hashes(&[conversation, rule_index as u64, reply_count as u64, history_key]);
        let attempt = self.engine.conversations.lock().count_attempt(combine_hashes(&[state.namespace_id, turn_key]));
        self.signal = turn.signal.clone();
        self.metadata.rule = Some(rule.name.clone());
        self.metadata.turn = Some(reply_count as u64 + 1);
        self.metadata.attempt = Some(attempt);

        let attempt_fault = turn.find_attempt_fault(attempt);
        let fault =
            self.resolve_fault(attempt_fault.or(turn.fault.as_ref()), &[conversation, reply_count as u64, attempt]);
        let is_reply = fault.behaviour.is_reply();
        state.record_attempt(rule_match, attempt, is_reply);
        self.metadata.fault = (!is_reply).then(|| fault.behaviour.get_name());
        let condition = if attempt_fault.is_some() { None } else { turn.hold.clone().map(WaitCondition::Signal) };
        if let Some(plan) = self.encoder.encode_fault(&fault, request) {
            return Action::Respond { plan, outcome: Outcome::Fault, condition };
        }
        let render_turn = || render_blocks(rule, turn_index, request, &self.engine.variables);
        match build_reply(render_turn, turn.stop, &fault, request, self.encoder.settings) {
            Ok(reply) => {
                let plan = self.encode_reply(reply, &fault, turn, request, fingerprint);
                Action::Respond { plan, outcome: if is_reply { Outcome::Completed } else { Outcome::Fault }, condition }
            }
            Err(cause) => {
                let message = format!("mock: script error in turn {} of rule `{}`: {cause}", turn_index + 1, rule.name);
                self.reject_without_retry(ProblemKind::ScriptError, HttpError::new_bad_request(message))
            }
        }
    }

    /// Replaces `None` with `success`, and `random` with a behaviour that depends only on the seed and `sample_key`.
    fn resolve_fault<'f>(&self, fault: Option<&'f Fault>, sample_key: &[u64]) -> Cow<'f, Fault> {
        match fault {
            None => Cow::Owned(Behaviour::Success.into()),
            Some(fault) if fault.behaviour == Behaviour::Random => {
                let hash = combine_hashes(&[self.engine.seed, combine_hashes(sample_key)]);
                let quantile = (hash >> 11) as f64 / (1u64 << 53) as f64;
                let behaviour = Weights::sample_behaviour(self.encoder.settings.random_weights.as_ref(), quantile);
                Cow::Owned(Fault { behaviour, ..fault.clone() })
            }
            Some(fault) => Cow::Borrowed(fault),
        }
    }

    /// Encodes `reply` with its usage, and stores both in the metadata.
    fn encode_reply(
        &mut self,
        reply: Reply,
        fault: &Fault,
        turn: &Turn,
        request: &Request,
        fingerprint: &Fingerprint,
    ) -> ResponsePlan {
        let settings = self.encoder.settings;
        let pacing = turn.pacing.with_defaults(settings.get_pacing());
        let usage = turn.usage.unwrap_or_else(|| match settings.usage {
            UsageMode::Constant => compute_constant_usage(&reply),
            UsageMode::Sized => {
                self.engine.prompt_cache.compute_usage(self.scope.namespace_id, request, fingerprint, &reply)
            }
        });
        let reply_context = ReplyContext {
            reply: &reply,
            usage,
            sequence_number: self.id,
            created: settings.seed.map_or_else(|| get_unix_time_ms() as u64 / 1000, |_| SEEDED_TIMESTAMP),
            chunk_size: pacing.chunk_size.map_or(DEFAULT_CHUNK_CHARS, usize::from),
        };
        let plan = self.encoder.encode_reply(fault, request, &reply_context, pacing);
        let is_finished = fault.behaviour.is_reply()
            || matches!(
                fault.behaviour,
                Behaviour::Empty | Behaviour::CutArgumentsLength | Behaviour::WrongContentType
            );
        if is_finished {
            self.encoder.dialect.store_response(request, &reply_context, &self.engine.response_store);
            self.metadata.usage = Some(usage);
        }
        self.metadata.is_unfinished = !is_finished;
        self.metadata.reply = Some(reply);
        plan
    }
}
