//! Encodes errors in Anthropic's format.

use crate::json::{Quoted, json_bytes, write_json};
use crate::model::{ErrorKind, HttpError};

/// Returns the HTTP status for `error`.
pub fn get_status(error: &HttpError) -> u16 {
    match error.kind {
        ErrorKind::Overloaded => 529,
        _ => error.status,
    }
}

/// Encodes the fields `type` and `error` of the error envelope.
pub fn encode_fields(error: &HttpError) -> Vec<u8> {
    let error_type = match get_status(error) {
        _ if error.kind == ErrorKind::Quota => "billing_error",
        401 => "authentication_error",
        402 => "billing_error",
        403 => "permission_error",
        404 => "not_found_error",
        409 => "conflict_error",
        413 => "request_too_large",
        429 => "rate_limit_error",
        504 => "timeout_error",
        529 => "overloaded_error",
        500.. => "api_error",
        _ => "invalid_request_error",
    };
    let message = match error.kind {
        // Anthropic's message, followed by "context length", which DeepSeek's harness matches on.
        ErrorKind::ContextOverflow { tokens, window } => {
            &format!("prompt is too long: {tokens} tokens > {window} maximum context length")
        }
        _ => &error.message,
    };
    let mut output = json_bytes!(r#""type":"error","error":{"type":"#, Quoted(error_type));
    write_json!(&mut output, r#","message":"#, Quoted(message));
    let quota_code = (error.kind == ErrorKind::Quota).then_some("insufficient_quota");
    if let Some(code) = error.code.as_deref().or(quota_code) {
        write_json!(&mut output, r#","details":{"error_code":"#, Quoted(code), "}");
    }
    write_json!(&mut output, "}");
    output
}
