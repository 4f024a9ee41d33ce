//! Converts a live request to a list of items that borrow from its body.

use std::borrow::Cow;
use std::sync::LazyLock;

use axum::http::header;
use keyless_protocol::dialect::{Dialect, RequestHead, request_fields};
use keyless_protocol::model::history::join_texts;
use keyless_protocol::model::{Format, LazyString, Message, Part, Request, Role, Tool, ToolChoice, ToolChoiceMode};
use keyless_protocol::provider::Target;
use regex::{Captures, Regex};
use xxhash_rust::xxh3::xxh3_128;

use super::hash::chain_hash;
use crate::redact::is_credential_name;
use crate::tape::format::RequestItem;

/// The side kind of a request that the mock does not decode.
pub const ENDPOINT_KIND: &str = "endpoint";
/// Longer media are stored as a digest.
const MAX_INLINE_MEDIA_BYTES: usize = 300;
/// A longer body of an undecoded request is stored as a digest.
const MAX_INLINE_BODY_BYTES: usize = 4 << 20;
/// The request headers that enable model features.
const COMPARED_HEADERS: &[&str] = &["anthropic-beta", "openai-beta"];

/// Whether the mock responds itself to a request of the kind `side` that is not on the tape.
pub fn is_optional_side(side: &str) -> bool {
    matches!(side, "models" | "telemetry")
}

/// An item of a live request. Hashing it copies nothing.
pub enum RequestItemRef<'r> {
    Owned(RequestItem),
    Model(&'r LazyString<'r>),
    System(&'r LazyString<'r>),
    Tool(&'r Tool<'r>),
    Part { message_index: usize, role: Role, part: &'r Part<'r> },
    Field(String, Cow<'r, str>),
}

impl RequestItemRef<'_> {
    /// Whether the item converts to a [`RequestItem::Field`].
    pub fn is_field(&self) -> bool {
        matches!(self, Self::Field(..))
    }

    /// Returns a hash of the source bytes. Equal hashes imply equal results of [`Self::to_item`].
    pub fn hash_source(&self) -> u128 {
        let hash =
            |tag: u8, texts: &[&str]| texts.iter().fold(tag.into(), |hash, text| chain_hash(hash, text.as_bytes()));
        match self {
            Self::Owned(item) => hash(0, &[&format!("{item:?}")]),
            Self::Model(name) => hash(1, &[name.as_raw()]),
            Self::System(text) => hash(2, &[text.as_raw()]),
            Self::Tool(tool) => {
                let namespace = tool.namespace.as_ref().map_or("", LazyString::as_raw);
                let parameters = tool.parameters.map_or("", |json| json.as_raw());
                hash(3, &[namespace, tool.name.as_raw(), tool.description.as_raw(), parameters])
            }
            Self::Field(name, value) => hash(4, &[name, value]),
            Self::Part { role, part, .. } => match part {
                Part::Reasoning(text) => hash(5, &[text.as_raw()]),
                Part::Media(data) => hash(6, &[data.as_raw()]),
                Part::Call { id, name, input } => hash(7, &[id.as_raw(), name.as_raw(), input.as_raw()]),
                Part::Result { id, content, is_error } => {
                    content.iter().fold(hash(8 + u8::from(*is_error), &[id.as_raw()]), |hash, text| {
                        chain_hash(hash, text.as_raw().as_bytes())
                    })
                }
                Part::Text(text) => hash(10 + *role as u8, &[text.as_raw()]),
            },
        }
    }

    /// Returns an owned item, with long media replaced by a digest.
    pub fn to_item(&self) -> RequestItem {
        static BASE64_STRING: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"[:,\[]\s*"((?:data:[^",]*,)?[0-9A-Za-z+/=_-]{64}[0-9A-Za-z+/=_-]*)""#)
                .expect("the pattern is valid")
        });
        match self {
            Self::Owned(item) => item.clone(),
            Self::Model(name) => RequestItem::Model(name.to_string()),
            Self::System(text) => RequestItem::System(text.to_string()),
            Self::Tool(tool) => RequestItem::Tool {
                name: tool
                    .namespace
                    .as_ref()
                    .map_or(tool.name.to_string(), |namespace| format!("{namespace}.{}", tool.name)),
                description: tool.description.to_string(),
                parameters: tool.parameters.map_or("", |json| json.as_raw()).to_owned(),
            },
            Self::Field(name, value) => {
                let shorten = |groups: &Captures| groups[0].replacen(&groups[1], &shorten_media(&groups[1]), 1);
                RequestItem::Field { name: name.clone(), value: BASE64_STRING.replace_all(value, shorten).into_owned() }
            }
            Self::Part { role, part, .. } => match (role, part) {
                (Role::Assistant, Part::Text(text)) => RequestItem::Assistant(text.to_string()),
                (Role::System, Part::Text(text)) => RequestItem::Reminder(text.to_string()),
                (_, Part::Text(text)) => RequestItem::User(text.to_string()),
                (_, Part::Reasoning(text)) => RequestItem::Reasoning(text.to_string()),
                (_, Part::Call { id, name, input }) => {
                    RequestItem::Call { id: id.to_string(), name: name.to_string(), input: input.to_string() }
                }
                (_, Part::Result { id, content, is_error }) => {
                    RequestItem::Result { id: id.to_string(), error: *is_error, text: join_texts(content).into_owned() }
                }
                (_, Part::Media(data)) => RequestItem::Media(shorten_media(&data.unescape())),
            },
        }
    }
}

fn shorten_media(data: &str) -> String {
    if data.len() <= MAX_INLINE_MEDIA_BYTES { data.to_owned() } else { format_digest(data.as_bytes()) }
}

fn format_digest(bytes: &[u8]) -> String {
    format!("{} bytes, xxh3 {:032x}", bytes.len(), xxh3_128(bytes))
}

/// A request to record or replay.
pub(crate) struct LiveRequest<'r> {
    pub(in crate::tape) dialect: &'static dyn Dialect,
    pub(in crate::tape) stream: bool,
    pub(in crate::tape) side: Option<&'static str>,
    pub(in crate::tape) head: RequestHead<'r>,
    pub(in crate::tape) target: &'r Target,
    pub(in crate::tape) items: Vec<RequestItemRef<'r>>,
}

impl<'r> LiveRequest<'r> {
    /// Builds the items of `request`, which was decoded from `body`.
    pub fn from_generation(
        dialect: &'static dyn Dialect,
        head: RequestHead<'r>,
        target: &'r Target,
        body: &'r str,
        request: &'r Request<'r>,
        side: Option<&'static str>,
    ) -> Self {
        let format = match request.format {
            Format::Text => None,
            Format::Json => Some("any JSON"),
            Format::Schema(schema) => Some(schema.as_raw()),
        };
        let tool_choice = format_tool_choice(&request.tool_choice);
        let formats =
            [format, tool_choice.as_deref(), request.dialect_options.is_array_response.then_some("an array of chunks")];
        let mut items = Vec::with_capacity(16 + request.tools.len() + 2 * request.messages.len());
        items.push(RequestItemRef::Model(&request.model));
        items.extend(
            formats.into_iter().flatten().map(|format| RequestItemRef::Owned(RequestItem::Format(format.to_owned()))),
        );
        items.extend(request.system.iter().map(RequestItemRef::System));
        items.extend(request.tools.iter().map(RequestItemRef::Tool));
        let stored_ids = request_fields::list_stored_ids(dialect.get_name(), body);
        items.extend(stored_ids.into_iter().map(|id| RequestItemRef::Owned(RequestItem::Stored(id))));
        for (message_index, message @ Message { role, parts }) in request.messages.iter().enumerate() {
            items.extend(parts.iter().map(|part| RequestItemRef::Part { message_index, role: *role, part }));
            if !is_role_implied(message) {
                items.push(RequestItemRef::Field(
                    format!("role of message {message_index}"),
                    format!("{role:?}").into(),
                ));
            }
        }
        let fields = request_fields::list_undecoded_fields(body, request);
        items.extend(fields.into_iter().map(|(name, value)| RequestItemRef::Field(name, value)));
        items.extend(list_head_fields(&head));
        Self { dialect, stream: request.stream, side, head, target, items }
    }

    /// Builds the items of a request that is compared by its method, path and body.
    pub fn from_endpoint(
        dialect: &'static dyn Dialect,
        head: RequestHead<'r>,
        target: &'r Target,
        body: &[u8],
        side: &'static str,
    ) -> Self {
        let body = remove_multipart_boundary(&head, body);
        let body = match str::from_utf8(&body) {
            Ok(text) if side != ENDPOINT_KIND => request_fields::remove_identity_fields(text),
            Ok(text) if text.len() <= MAX_INLINE_BODY_BYTES => text.to_owned(),
            _ => format_digest(&body),
        };
        let items = [RequestItem::Endpoint(format!("{} {}", head.method, head.path)), RequestItem::Body(body)];
        let items = items.into_iter().map(RequestItemRef::Owned).chain(list_head_fields(&head)).collect();
        Self { dialect, stream: false, side: Some(side), head, target, items }
    }

    /// Whether the request was decoded as a model request.
    pub(in crate::tape) fn is_generation(&self) -> bool {
        matches!(self.items.first(), Some(RequestItemRef::Model(_)))
    }

    /// Returns the provider's name, or the gateway's origin, if the request's URL identifies one.
    pub(in crate::tape) fn get_provider_name(&self) -> Option<&str> {
        self.target.provider.map(|provider| provider.name).or(self.target.origin.as_deref())
    }

    /// Returns the name and version in `User-Agent`, without the platform.
    pub(in crate::tape) fn get_client_version(&self) -> String {
        let agent =
            self.head.headers.get(header::USER_AGENT).and_then(|agent| agent.to_str().ok()).unwrap_or("unknown");
        let words: Vec<_> = agent.split('(').next().unwrap_or_default().split(['/', ' ']).collect();
        let is_version = |word: &&str| word.trim_start_matches('v').starts_with(|first: char| first.is_ascii_digit());
        let word_count = words.iter().position(is_version).map_or(words.len(), |index| index + 1);
        words[..word_count].join(" ").trim().to_owned()
    }
}

/// Returns `None` if the model can call any tool or none.
fn format_tool_choice(choice: &ToolChoice) -> Option<String> {
    let names: Vec<_> = choice.allowed_names.iter().map(LazyString::unescape).collect();
    Some(match (choice.mode, names.is_empty()) {
        (ToolChoiceMode::Optional, true) => return None,
        (ToolChoiceMode::Optional, false) => format!("calls only of {}", names.join(" or ")),
        (ToolChoiceMode::Required, true) => "a call".to_owned(),
        (ToolChoiceMode::Required, false) => format!("a call of {}", names.join(" or ")),
        (ToolChoiceMode::Never, _) => "no call".to_owned(),
    })
}

/// Whether the role of `message` follows from the kinds of its items.
fn is_role_implied(message: &Message) -> bool {
    let has_usual_role = |part: &Part| match part {
        Part::Text(_) => message.role != Role::Tool,
        Part::Call { .. } | Part::Reasoning(_) => message.role == Role::Assistant,
        Part::Result { .. } | Part::Media(_) => matches!(message.role, Role::User | Role::Tool),
    };
    !message.parts.is_empty() && message.parts.iter().all(has_usual_role)
}

/// Returns the compared headers, and the query parameters other than credentials and `alt`.
fn list_head_fields<'r>(head: &RequestHead<'r>) -> Vec<RequestItemRef<'r>> {
    let mut fields = Vec::new();
    for name in COMPARED_HEADERS {
        let values = head.headers.get_all(*name).iter().filter_map(|value| value.to_str().ok());
        let mut features: Vec<_> = values.flat_map(|value| value.split(',')).map(str::trim).collect();
        features.sort_unstable();
        fields.extend((!features.is_empty()).then(|| (format!("header {name}"), features.join("\n").into())));
    }
    let mut parameters: Vec<_> = form_urlencoded::parse(head.query.as_bytes()).collect();
    parameters.retain(|(name, _)| name != "alt" && !is_credential_name(&name.to_ascii_lowercase()));
    parameters.sort_by(|(left, _), (right, _)| left.cmp(right));
    fields.extend(parameters.into_iter().map(|(name, value)| (format!("query {name}"), value)));
    fields.into_iter().map(|(name, value)| RequestItemRef::Field(name, value)).collect()
}

/// Replaces the random boundary of a multipart `body` with a constant.
fn remove_multipart_boundary<'b>(head: &RequestHead, body: &'b [u8]) -> Cow<'b, [u8]> {
    let content_type = head.headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let boundary = content_type.split(';').find_map(|parameter| parameter.trim().strip_prefix("boundary="));
    let pattern = boundary.map(|boundary| format!("--{}", regex::escape(boundary.trim_matches('"'))));
    match pattern.and_then(|pattern| regex::bytes::Regex::new(&pattern).ok()) {
        Some(pattern) => pattern.replace_all(body, b"--boundary"),
        None => body.into(),
    }
}
