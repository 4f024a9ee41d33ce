//! Encodes a reply or error as a [`ResponsePlan`] and applies a fault to it.

use std::time::{Duration, SystemTime};

use axum::http::{HeaderName, HeaderValue, header};
use keyless_protocol::dialect::Dialect;
use keyless_protocol::framing::INVALID_JSON;
use keyless_protocol::model::{ErrorKind, FrameKind, Frames, HttpError, ReplyContext, Request, count_tokens};

use super::usage::get_output_text;
use crate::response::{JSON, Pause, ResponsePlan, Termination};
use crate::script::{Behaviour, Fault, Pacing, RETRY_AFTER_MS};
use crate::settings::Settings;

const SLOW_CHUNK_DELAY_MS: u32 = 25;
const DEFAULT_DISCONNECT_DELAY_MS: u32 = 10;
const DEFAULT_RETRY_AFTER_MS: u32 = 1000;

/// Encodes the response to one request.
#[derive(Clone, Copy)]
pub(crate) struct ResponseEncoder<'a> {
    pub dialect: &'static dyn Dialect,
    pub settings: &'a Settings,
    pub request_id: &'a str,
}

impl ResponseEncoder<'_> {
    /// Encodes `error` in the dialect's format.
    pub fn encode_error(self, error: &HttpError) -> ResponsePlan {
        let (status, body) = self.dialect.encode_error(error, self.request_id);
        ResponsePlan::new(status, JSON, body)
    }

    /// Encodes `error` with a header that disables the SDKs' retries.
    pub fn encode_non_retryable_error(self, error: &HttpError) -> ResponsePlan {
        let mut plan = self.encode_error(error);
        plan.headers.insert(HeaderName::from_static("x-should-retry"), HeaderValue::from_static("false"));
        plan
    }

    /// Returns the response for `fault`, or `None` if the fault modifies a reply.
    pub fn encode_fault(self, fault: &Fault, request: &Request) -> Option<ResponsePlan> {
        let plan = match fault.behaviour {
            Behaviour::ConnectionReset => ResponsePlan {
                termination: Termination::ResetBeforeHeaders,
                ..ResponsePlan::new(200, JSON, Vec::new())
            },
            Behaviour::StreamError if request.stream => return None,
            _ => self.encode_error(&self.build_error(fault, request)?),
        };
        Some(self.add_fault_headers(plan, fault))
    }

    /// Encodes the reply in `context`, and applies `fault` and `pacing`.
    pub fn encode_reply(
        self,
        fault: &Fault,
        request: &Request,
        context: &ReplyContext,
        pacing: Pacing,
    ) -> ResponsePlan {
        let pacing = pacing.with_defaults(match fault.behaviour {
            Behaviour::SlowSuccess => Pacing { chunk_delay_ms: Some(SLOW_CHUNK_DELAY_MS), ..Pacing::default() },
            Behaviour::SplitBytes => Pacing { split_bytes: 1.try_into().ok(), ..Pacing::default() },
            _ => Pacing::default(),
        });
        let mut plan = match request.stream {
            true => self.encode_streaming(fault, request, context, pacing),
            false => self.encode_non_streaming(fault, request, context, pacing),
        };
        plan.split_bytes = pacing.split_bytes;
        plan.termination = match fault.behaviour {
            Behaviour::StreamDisconnect | Behaviour::PartialDisconnect => Termination::Reset(to_duration(
                self.settings.disconnect_delay_ms.unwrap_or(DEFAULT_DISCONNECT_DELAY_MS),
            )),
            Behaviour::Stall => Termination::Stall,
            _ => Termination::Finish,
        };
        self.add_fault_headers(plan, fault)
    }

    fn encode_streaming(
        self,
        fault: &Fault,
        request: &Request,
        context: &ReplyContext,
        pacing: Pacing,
    ) -> ResponsePlan {
        use Behaviour::*;
        let framing = self.dialect.get_framing();
        let mut frames = self.dialect.encode_stream(request, context);
        match fault.behaviour {
            EmptyBody | StreamDisconnect | Stall => frames.truncate(0),
            StreamEof | PartialEof | PartialDisconnect | CutArguments | StreamError | MalformedJson
            | MalformedEvent => truncate_stream(&mut frames),
            _ => {}
        }
        if let Some(error) = self.build_error(fault, request) {
            self.dialect.encode_stream_error(&error, context, &mut frames);
        } else if fault.behaviour == MalformedEvent {
            self.dialect.encode_malformed_event(&mut frames);
        } else if fault.behaviour == MalformedJson {
            let valid_stream = self.dialect.encode_stream(request, context).into_bytes();
            frames.push(FrameKind::Close, |output| framing.append_corrupt_frame(&valid_stream, output));
        }
        let pauses = compute_pauses(&frames, context, pacing);
        let content_type = if fault.behaviour == WrongContentType { JSON } else { framing.get_content_type() };
        // A paced body stays allocated for a long time, so it is copied to a buffer of its exact size.
        let body = if pauses.is_empty() { frames.into_bytes() } else { frames.into_bytes().as_slice().into() };
        ResponsePlan { pauses, ..ResponsePlan::new(200, content_type, body) }
    }

    fn encode_non_streaming(
        self,
        fault: &Fault,
        request: &Request,
        context: &ReplyContext,
        pacing: Pacing,
    ) -> ResponsePlan {
        use Behaviour::*;
        let mut body = self.dialect.encode_body(request, context);
        match fault.behaviour {
            EmptyBody | StreamDisconnect | Stall => body.clear(),
            StreamEof | PartialEof | PartialDisconnect | CutArguments => body.truncate(body.len() / 2),
            MalformedJson => body = INVALID_JSON.into(),
            MalformedEvent => body = br#"{"unexpected":true}"#.into(),
            _ => {}
        }
        let content_type = if fault.behaviour == WrongContentType { "text/html" } else { JSON };
        // The delay equals the duration of the equivalent stream.
        let count_deltas =
            || context.reply.blocks.iter().map(|block| context.split_deltas(get_output_text(block)).count()).sum();
        let delay =
            if has_delays(pacing) { iter_delta_delays(count_deltas(), context, pacing).sum() } else { Duration::ZERO };
        ResponsePlan { delay, ..ResponsePlan::new(200, content_type, body) }
    }

    fn build_error(self, fault: &Fault, request: &Request) -> Option<HttpError> {
        let (status, message) = fault.behaviour.get_error()?;
        let kind = match fault.behaviour {
            Behaviour::QuotaExceeded => ErrorKind::Quota,
            Behaviour::Overloaded => ErrorKind::Overloaded,
            Behaviour::ContextOverflow => {
                let tokens = request.count_tokens();
                ErrorKind::ContextOverflow { tokens, window: tokens / 2 }
            }
            _ => ErrorKind::Status,
        };
        let error = HttpError::new(fault.status.unwrap_or(status), fault.message.as_deref().unwrap_or(message));
        Some(HttpError { kind, code: fault.code.clone(), ..error })
    }

    fn add_fault_headers(self, mut plan: ResponsePlan, fault: &Fault) -> ResponsePlan {
        let headers = &mut plan.headers;
        for (name, value) in &fault.headers {
            headers.insert(name, value.clone());
        }
        if let Some(seconds) = fault.retry_after_date {
            // An HTTP date has a resolution of one second, so the delay is rounded up.
            let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(u64::from(seconds) + 1));
            headers.insert(header::RETRY_AFTER, date.parse().expect("a date is a valid header"));
        }
        let has_retry_delay = headers.contains_key(header::RETRY_AFTER) || headers.contains_key(RETRY_AFTER_MS);
        if fault.behaviour == Behaviour::RateLimit && !has_retry_delay {
            let delay_ms = self.settings.retry_after_ms.unwrap_or(DEFAULT_RETRY_AFTER_MS);
            headers.insert(header::RETRY_AFTER, delay_ms.div_ceil(1000).into());
            headers.insert(RETRY_AFTER_MS, delay_ms.into());
        }
        plan
    }
}

fn is_output(kind: FrameKind) -> bool {
    matches!(kind, FrameKind::Delta | FrameKind::Arguments)
}

/// Truncates `frames` after the last output delta, or after the opening events if there is none.
fn truncate_stream(frames: &mut Frames) {
    let iter_kinds = || frames.get_ends().iter().map(|&(_, kind)| kind);
    let count = match iter_kinds().rposition(is_output) {
        Some(last_index) => last_index + 1,
        None => iter_kinds().take_while(|&kind| kind == FrameKind::Open).count(),
    };
    frames.truncate(count);
}

fn has_delays(pacing: Pacing) -> bool {
    pacing.first_token_ms.is_some() || pacing.chunk_delay_ms.is_some() || pacing.tokens_per_second.is_some()
}

fn compute_pauses(frames: &Frames, context: &ReplyContext, pacing: Pacing) -> Vec<Pause> {
    if !has_delays(pacing) {
        return Vec::new();
    }
    let ends = frames.get_ends();
    let starts = std::iter::once(0).chain(ends.iter().map(|&(end, _)| end));
    let starts: Vec<_> = starts.zip(ends).filter(|(_, (_, kind))| is_output(*kind)).map(|(start, _)| start).collect();
    let delays = iter_delta_delays(starts.len(), context, pacing);
    starts
        .into_iter()
        .zip(delays)
        .map(|(offset, duration)| Pause { offset, duration })
        .filter(|pause| !pause.duration.is_zero())
        .collect()
}

/// Returns the delay before each of `delta_count` deltas.
fn iter_delta_delays(
    delta_count: usize,
    context: &ReplyContext,
    pacing: Pacing,
) -> impl Iterator<Item = Duration> + use<> {
    let generation_time = pacing.tokens_per_second.map_or(Duration::ZERO, |rate| {
        let tokens: u64 = context.reply.blocks.iter().map(|block| count_tokens(get_output_text(block))).sum();
        Duration::from_secs_f64(tokens as f64 / f64::from(rate.get()) / delta_count.max(1) as f64)
    });
    (0..delta_count).map(move |index| {
        let delay_ms = if index == 0 { pacing.first_token_ms } else { pacing.chunk_delay_ms };
        generation_time + to_duration(delay_ms.unwrap_or(0))
    })
}

fn to_duration(milliseconds: u32) -> Duration {
    Duration::from_millis(milliseconds.into())
}
