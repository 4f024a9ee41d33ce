//! The public form of a record. The request is decoded again when it is read, which keeps that cost off the request
//! path.

use std::collections::BTreeMap;

use axum::http::{HeaderMap, HeaderName, HeaderValue};
use keyless_protocol::dialect::{self, Endpoint, RequestHead, ValidationRules};
use keyless_protocol::model::history::join_texts;
use keyless_protocol::model::{Request, Usage};
use keyless_protocol::provider::route_request;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Serialize;
use serde_json::Value;

use super::record::{Outcome, Record};
use super::view::{CallView, MessageView, ReplyView, parse_json_or_text};
use crate::redact::Credentials;
use crate::script::Behaviour;
use crate::tape::Miss;

/// Every value of [`Summary::side`].
const SIDE_REQUEST_KINDS: [&str; 8] =
    ["title", "router", "probe", "models", "count_tokens", "embeddings", "upgrade", "endpoint"];

/// The metadata and outcome of a request, without its content.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Summary {
    pub id: u64,
    pub scope: Option<String>,
    pub conversation: Option<String>,
    pub session: Option<String>,
    #[schemars(schema_with = "build_dialect_schema")]
    pub dialect: Option<&'static str>,
    #[schemars(extend("not" = {"pattern": "[a-z]", "description": "methods are in upper case"}))]
    pub method: String,
    pub path: String,
    pub bytes: usize,
    #[schemars(schema_with = "build_side_schema")]
    pub side: Option<&'static str>,
    pub rule: Option<String>,
    pub turn: Option<u64>,
    pub attempt: Option<u64>,
    #[schemars(schema_with = "build_fault_schema")]
    pub fault: Option<&'static str>,
    pub status: Option<u16>,
    pub error: Option<String>,
    pub outcome: Outcome,
    pub usage: Option<Usage>,
    pub started_ms: f64,
    pub ended_ms: Option<f64>,
    pub previous: Option<u64>,
    pub diverged: Option<String>,
}

/// A request with its content, metadata and outcome.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Entry {
    #[serde(flatten)]
    pub summary: Summary,
    pub query: String,
    #[schemars(extend("propertyNames" = {"not": {"pattern": "[A-Z]", "description": "header names are in lower case"}}))]
    pub headers: BTreeMap<String, String>,
    /// The parsed JSON, or a string if the body is not JSON.
    pub body: Value,
    pub model: Option<String>,
    pub stream: bool,
    pub system: String,
    pub tools: Vec<String>,
    pub messages: Vec<MessageView>,
    pub reply: Option<ReplyView>,
    /// The differences from the nearest tape entry, if no entry matched.
    pub miss: Option<Miss>,
}

fn build_nullable_enum_schema(names: impl IntoIterator<Item = &'static str>) -> Schema {
    json_schema!({"enum": names.into_iter().map(Value::from).chain([Value::Null]).collect::<Vec<_>>()})
}

fn build_dialect_schema(_: &mut SchemaGenerator) -> Schema {
    build_nullable_enum_schema(dialect::list_names())
}

fn build_side_schema(_: &mut SchemaGenerator) -> Schema {
    build_nullable_enum_schema(SIDE_REQUEST_KINDS)
}

fn build_fault_schema(_: &mut SchemaGenerator) -> Schema {
    build_nullable_enum_schema(Behaviour::ALL.iter().map(|behaviour| behaviour.get_name()))
}

impl std::ops::Deref for Entry {
    type Target = Summary;

    fn deref(&self) -> &Summary {
        &self.summary
    }
}

impl Summary {
    fn redact(&mut self, credentials: &Credentials) {
        let texts = [&mut self.scope, &mut self.session, &mut self.rule].into_iter().flatten();
        texts.chain([&mut self.path]).for_each(|text| credentials.redact_text(text));
        self.error.iter_mut().for_each(|error| credentials.redact_message(error));
    }
}

impl Entry {
    /// Replaces `credentials` in every field but `summary`.
    fn redact(&mut self, credentials: &Credentials) {
        let Self { summary: _, query, headers, body, model, stream: _, system, tools, messages, reply, miss } = self;
        let mut texts = vec![query, system];
        texts.extend(headers.values_mut().chain(model).chain(tools));
        let mut calls = Vec::new();
        for message in messages {
            texts.push(&mut message.text);
            texts.extend(message.results.iter_mut().flat_map(|result| [&mut result.id, &mut result.text]));
            calls.extend(&mut message.calls);
        }
        if let Some(reply) = reply {
            texts.extend([&mut reply.text, &mut reply.reasoning]);
            calls.extend(&mut reply.calls);
        }
        for CallView { id, name, input } in calls {
            texts.extend([id, name]);
            credentials.redact_json(input);
        }
        texts.into_iter().for_each(|text| credentials.redact_text(text));
        credentials.redact_json(body);
        if let Some(miss) = miss {
            let messages = miss.summary.iter_mut().chain([&mut miss.recorded, &mut miss.received]);
            messages.for_each(|message| credentials.redact_message(message));
        }
    }
}

impl Record {
    /// Returns the redacted metadata and outcome.
    pub fn to_summary(&self) -> Summary {
        let (metadata, response) = (&self.metadata, *self.response.lock());
        let mut summary = Summary {
            id: self.id,
            scope: self.scope.as_deref().map(str::to_owned),
            conversation: metadata.link.map(|link| format!("c{}", link.conversation)),
            session: metadata.session.clone(),
            dialect: metadata.dialect.map(|dialect| dialect.get_name()),
            method: self.method.to_string(),
            path: self.path.clone(),
            bytes: self.body.len(),
            side: metadata.side,
            rule: metadata.rule.clone(),
            turn: metadata.turn,
            attempt: metadata.attempt,
            fault: metadata.fault,
            status: response.status,
            error: metadata.error.clone(),
            outcome: response.outcome,
            usage: response.status.and(metadata.usage.or_else(|| self.upstream_reply.get()?.usage)),
            started_ms: self.started_ms,
            ended_ms: response.ended_ms,
            previous: metadata.link.and_then(|link| link.previous_id),
            diverged: metadata.link.and_then(|link| link.divergence).map(|divergence| divergence.to_string()),
        };
        summary.redact(&self.credentials);
        summary
    }

    /// Decodes the request and returns the redacted entry.
    pub fn to_entry(&self) -> Entry {
        let summary = self.to_summary();
        let headers = self.parse_headers();
        let head = RequestHead { method: &self.method, path: &self.path, query: &self.query, headers: &headers };
        let body = String::from_utf8_lossy(&self.body);
        let decoded = self.decode_request(&head, self.metadata.expanded_body.as_deref().unwrap_or(&body));
        let model = decoded.as_ref().map(|request| request.model.to_string());
        let request = decoded.unwrap_or_default();
        let has_error_flag = self.metadata.dialect.is_some_and(|dialect| dialect.has_result_error_flag());
        let iter_values = |name| headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
        // The reply is included only after the response's headers were sent.
        let reply =
            summary.status.and(self.metadata.reply.as_ref().or_else(|| Some(&self.upstream_reply.get()?.reply)));
        let mut entry = Entry {
            query: self.query.clone(),
            headers: headers
                .keys()
                .map(|name| (name.to_string(), iter_values(name).collect::<Vec<_>>().join(", ")))
                .collect(),
            body: parse_json_or_text(&body),
            model,
            stream: request.stream,
            system: join_texts(&request.system).into_owned(),
            tools: request.tools.iter().map(|tool| tool.name.to_string()).collect(),
            messages: request.messages.iter().map(|message| MessageView::new(message, has_error_flag)).collect(),
            reply: reply.map(|reply| ReplyView::new(reply, self.metadata.is_unfinished)),
            miss: self.metadata.miss.as_deref().cloned(),
            summary,
        };
        if !self.credentials.is_empty() {
            entry.redact(&self.credentials);
        }
        entry
    }

    fn decode_request<'a>(&self, head: &RequestHead<'a>, body: &'a str) -> Option<Request<'a>> {
        let dialect = self.metadata.dialect?;
        let is_generation = matches!(route_request(head)?, (_, Endpoint::Generate));
        is_generation.then(|| dialect.decode_request(head, body, &ValidationRules::NONE).ok())?
    }

    fn parse_headers(&self) -> HeaderMap {
        let parse_line = |line: &[u8]| {
            let colon_index = memchr::memchr(b':', line)?;
            Some((
                HeaderName::from_bytes(&line[..colon_index]).ok()?,
                HeaderValue::from_bytes(&line[colon_index + 1..]).ok()?,
            ))
        };
        self.headers.split(|&byte| byte == b'\n').filter_map(parse_line).collect()
    }
}
