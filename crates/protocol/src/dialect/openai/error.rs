//! Encodes errors in OpenAI's format.

use std::borrow::Cow;

use crate::json::{Quoted, WriteJson, json_bytes, quote_or_null, write_json};
use crate::model::{ErrorKind, HttpError};

/// Returns the status and the JSON body for `error`.
pub fn encode_error(error: &HttpError) -> (u16, Vec<u8>) {
    let fields = ErrorFields::from(error);
    let body = json_bytes!(r#"{"error":{"type":"#, Quoted(fields.error_type), ",", fields, "}}");
    (error.status, body)
}

/// An error in OpenAI's format, written as the fields `message`, `param` and `code`.
pub struct ErrorFields<'a> {
    error_type: &'static str,
    message: Cow<'a, str>,
    param: Option<&'a str>,
    code: Option<&'a str>,
}

impl ErrorFields<'_> {
    /// Defaults `code` to the error type, for events in which it is not nullable.
    pub fn with_default_code(self) -> Self {
        let code = self.code.or(Some(self.error_type));
        Self { code, ..self }
    }
}

impl<'a> From<&'a HttpError> for ErrorFields<'a> {
    fn from(error: &'a HttpError) -> Self {
        const INVALID_REQUEST: &str = "invalid_request_error";
        let (error_type, code) = match (error.kind, error.status) {
            (ErrorKind::Quota, _) => ("insufficient_quota", Some("insufficient_quota")),
            (ErrorKind::ContextOverflow { .. }, _) => (INVALID_REQUEST, Some("context_length_exceeded")),
            (ErrorKind::Overloaded, _) => ("server_error", Some("server_is_overloaded")),
            (_, 401) => (INVALID_REQUEST, Some("invalid_api_key")),
            (_, 429) => ("rate_limit_error", Some("rate_limit_exceeded")),
            (_, 500..) => ("server_error", None),
            _ => (INVALID_REQUEST, None),
        };
        let message = match error.kind {
            // Harnesses match the first sentence for Responses, and the second for Chat.
            ErrorKind::ContextOverflow { tokens, window } => Cow::Owned(format!(
                "Your input exceeds the context window of this model. This model's maximum context \
                 length is {window} tokens. However, your messages resulted in {tokens} tokens."
            )),
            _ => Cow::Borrowed(error.message.as_str()),
        };
        Self { error_type, message, param: error.param.as_deref(), code: error.code.as_deref().or(code) }
    }
}

impl WriteJson for ErrorFields<'_> {
    fn write_json(&self, output: &mut Vec<u8>) {
        write_json!(output, r#""message":"#, Quoted(&self.message));
        write_json!(output, r#","param":"#, quote_or_null(self.param), r#","code":"#, quote_or_null(self.code));
    }
}
