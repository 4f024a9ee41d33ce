//! A dialect-independent provider error.

/// The cause of an error, where the HTTP status alone is ambiguous.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The dialect derives the error type and code from the status.
    Status,
    /// 429: the quota is exhausted, so a retry fails too.
    Quota,
    /// 400: the prompt's `tokens` exceed the context `window`. Each dialect uses its provider's message, because
    /// harnesses match on it.
    ContextOverflow { tokens: u64, window: u64 },
    /// 503, or the provider's own overload status.
    Overloaded,
}

/// An error that is sent as an HTTP response, or as an event in a stream whose status was 200.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HttpError {
    /// The HTTP status.
    pub status: u16,
    /// The cause of the error.
    pub kind: ErrorKind,
    /// The message in the response body.
    pub message: String,
    /// The JSON path of the invalid request field, such as `messages[2].tool_call_id`.
    pub param: Option<String>,
    /// Overrides the dialect's default error code.
    pub code: Option<String>,
    /// The name of the violated validation rule.
    pub rule: Option<&'static str>,
}

impl HttpError {
    /// Creates an error of kind [`ErrorKind::Status`].
    pub fn new(status: u16, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { status, kind: ErrorKind::Status, message, param: None, code: None, rule: None }
    }

    /// Creates an error with status 400.
    pub fn new_bad_request(message: impl Into<String>) -> Self {
        Self::new(400, message)
    }

    /// Sets `kind`.
    pub fn with_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// Sets `param`.
    pub fn with_param(self, param: impl Into<String>) -> Self {
        Self { param: Some(param.into()), ..self }
    }

    /// Sets `code`.
    pub fn with_code(self, code: impl Into<String>) -> Self {
        Self { code: Some(code.into()), ..self }
    }

    /// Sets `rule`.
    pub fn with_rule(self, rule: &'static str) -> Self {
        Self { rule: Some(rule), ..self }
    }
}
