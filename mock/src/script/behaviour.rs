//! The built-in replies and faults.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

/// The error for `connection_refused` in any other position.
pub(super) const CONNECTION_REFUSED_ERROR: &str = "`connection_refused` can only be the first of several \
    names, as in `connection_refused,success`; a script file uses --listen-delay-ms instead";

macro_rules! define_behaviours {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// A built-in reply or a fault.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
        pub enum Behaviour {
            $($(#[$doc])* #[serde(rename = $name)] $variant,)*
        }

        impl Behaviour {
            /// Every behaviour.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Returns the name that is used in scripts and in the journal.
            pub fn get_name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

define_behaviours! {
    /// The turn's reply.
    Success = "success",
    /// The reply, with a delay before each delta.
    SlowSuccess = "slow_success",
    /// Reasoning, then the reply.
    ReasoningSuccess = "reasoning_success",
    /// A call to the tool in the `tool_name` setting.
    ToolCallSuccess = "tool_call_success",
    /// The reply, with the stop reason `length`.
    MaxTokens = "max_tokens",
    /// The reply, one byte at a time.
    SplitBytes = "split_bytes",
    /// A complete reply with no content.
    Empty = "empty",
    /// 500, `mock script failed`.
    Fail = "fail",
    /// 429 with Retry-After.
    RateLimit = "rate_limit",
    /// 500.
    ServerError = "server_error",
    /// 503.
    ServiceUnavailable = "service_unavailable",
    /// 503, or the provider's own status for overload.
    Overloaded = "overloaded",
    /// 401.
    AuthError = "auth_error",
    /// 400.
    InvalidRequest = "invalid_request",
    /// 400 for a prompt that is too long.
    ContextOverflow = "context_overflow",
    /// 429 for exhausted quota.
    QuotaExceeded = "quota_exceeded",
    /// An error with the fault's `status`.
    HttpError = "http_error",
    /// Connections are refused until the listen delay ends. Valid only as the first name of a list.
    ConnectionRefused = "connection_refused",
    /// A TCP reset before the headers.
    ConnectionReset = "connection_reset",
    /// A TCP reset after the headers.
    StreamDisconnect = "stream_disconnect",
    /// A TCP reset after partial text.
    PartialDisconnect = "partial_disconnect",
    /// The headers, then no data until the client disconnects.
    Stall = "stall",
    /// 200 with no body.
    EmptyBody = "empty_body",
    /// The stream's opening events, then EOF.
    StreamEof = "stream_eof",
    /// Partial text, then EOF.
    PartialEof = "partial_eof",
    /// Partial text, then an error event in the 200 stream.
    StreamError = "stream_error",
    /// A call with truncated arguments, then EOF.
    CutArguments = "cut_arguments",
    /// A call with truncated arguments, and the stop reason `length`.
    CutArgumentsLength = "cut_arguments_length",
    /// An event that is not JSON.
    MalformedJson = "malformed_json",
    /// An event that does not match the dialect's schema.
    MalformedEvent = "malformed_event",
    /// The reply, with an incorrect Content-Type.
    WrongContentType = "wrong_content_type",
    /// Another behaviour, sampled by weight from the seed.
    Random = "random",
}

impl Behaviour {
    /// Whether a client should accept the response as the model's reply and advance to the next turn.
    pub fn is_reply(self) -> bool {
        use Behaviour::*;
        matches!(self, Success | SlowSuccess | ReasoningSuccess | ToolCallSuccess | MaxTokens | SplitBytes)
    }

    /// Returns the status and message of the error, if the behaviour sends one.
    pub(crate) fn get_error(self) -> Option<(u16, &'static str)> {
        Some(match self {
            Self::Fail => (500, "mock script failed"),
            Self::RateLimit => (429, "mock rate limit"),
            Self::ServerError => (500, "mock server error"),
            Self::ServiceUnavailable => (503, "mock service unavailable"),
            Self::Overloaded => (503, "mock provider is overloaded"),
            Self::AuthError => (401, "mock authentication failed"),
            Self::InvalidRequest => (400, "mock invalid request"),
            Self::ContextOverflow => (400, "mock input exceeds the model context window"),
            Self::QuotaExceeded => (429, "mock insufficient quota: you exceeded your current quota"),
            Self::HttpError => (500, "mock HTTP error"),
            Self::StreamError => (500, "mock stream error"),
            _ => return None,
        })
    }
}

impl FromStr for Behaviour {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|behaviour| behaviour.get_name() == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|behaviour| behaviour.get_name()).collect();
            keyless_config::suggestion::format_unknown_name("behaviour", name, &names)
        })
    }
}
