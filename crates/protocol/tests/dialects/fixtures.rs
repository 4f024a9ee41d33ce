//! Minimal requests in each dialect. `mock/tests/dialects` includes this file too.

use serde_json::{Value, json};

/// The Chat Completions endpoint.
pub const CHAT: &str = "/v1/chat/completions";
/// The Messages endpoint.
pub const MESSAGES: &str = "/v1/messages";
/// The Responses endpoint.
pub const RESPONSES: &str = "/v1/responses";
/// The non-streaming Gemini endpoint.
pub const GEMINI: &str = "/v1beta/models/gemini-3-pro:generateContent";
/// The generation endpoint of each dialect.
pub const PATHS: [&str; 4] = [CHAT, MESSAGES, RESPONSES, GEMINI];

/// Returns the minimal valid request for `path`, with the user message "hi".
pub fn build_minimal_request(path: &str) -> Value {
    let messages = json!([{"role": "user", "content": "hi"}]);
    match path {
        CHAT => json!({"model": "m", "messages": messages}),
        MESSAGES => json!({"model": "claude-m", "max_tokens": 4096, "messages": messages}),
        RESPONSES => json!({"model": "m", "input": messages}),
        _ => json!({"contents": [{"role": "user", "parts": [{"text": "hi"}]}]}),
    }
}

/// Returns the minimal request for `path`, with the top-level `fields` added or replaced.
pub fn build_request(path: &str, fields: Value) -> Value {
    let mut request = build_minimal_request(path);
    for (name, value) in fields.as_object().unwrap() {
        request[name] = value.clone();
    }
    request
}
