//! Decoding of requests into the dialect-independent `Request`.

use keyless_protocol::model::{Caching, Format, Part, Role};
use serde_json::{Value, json};

use crate::fixtures::{CHAT, GEMINI, MESSAGES, PATHS, RESPONSES, build_request};
use crate::support::decode_request;

fn build_conversation(path: &str) -> Value {
    let schema = json!({"type": "object"});
    let arguments = r#"{"path":"a"}"#;
    let (url, result) = ("data:image/png;base64,AAAA", "one\n\"two\"");
    build_request(
        path,
        match path {
            CHAT => json!({
                "max_completion_tokens": 99,
                "response_format": {"type": "json_schema", "json_schema": {"name": "n", "schema": schema}},
                "tools": [{"type": "function", "function": {"name": "read", "parameters": schema}}],
                "messages": [
                    {"role": "developer", "content": "Be brief."},
                    {"role": "user", "content": [{"type": "text", "text": "Look."}, {"type": "image_url", "image_url": {"url": url}}]},
                    {"role": "assistant", "content": "Reading.", "tool_calls": [{"id": "c1", "type": "function", "function": {"name": "read", "arguments": arguments}}]},
                    {"role": "tool", "tool_call_id": "c1", "content": result},
                ],
            }),
            MESSAGES => json!({
                "max_tokens": 99,
                "output_config": {"format": {"type": "json_schema", "schema": schema}},
                "tools": [{"name": "read", "input_schema": schema}],
                "system": [{"type": "text", "text": "Be brief."}],
                "messages": [
                    {"role": "user", "content": [{"text": "Look.", "type": "text"}, {"type": "image", "source": {"type": "url", "url": url}}]},
                    {"role": "assistant", "content": [{"type": "text", "text": "Reading."}, {"type": "tool_use", "id": "c1", "name": "read", "input": {"path": "a"}}]},
                    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": [{"type": "text", "text": result}]}]},
                ],
            }),
            RESPONSES => json!({
                "max_output_tokens": 99,
                "text": {"format": {"type": "json_schema", "name": "n", "schema": schema}},
                "tools": [{"type": "function", "name": "read", "parameters": schema}],
                "instructions": "Be brief.",
                "input": [
                    {"role": "user", "content": [{"type": "input_text", "text": "Look."}, {"type": "input_image", "image_url": url}]},
                    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Reading."}]},
                    {"type": "function_call", "call_id": "c1", "name": "read", "arguments": arguments},
                    {"type": "function_call_output", "call_id": "c1", "output": result},
                ],
            }),
            _ => json!({
                "generation_config": {"maxOutputTokens": 99, "responseMimeType": "application/json", "responseJsonSchema": schema},
                "tools": {"functionDeclarations": [{"name": "read", "parameters": schema}]},
                "systemInstruction": {"parts": {"text": "Be brief."}},
                "contents": [
                    {"parts": [{"text": "Look."}, {"inlineData": {"mimeType": "image/png", "data": "AAAA"}}]},
                    {"role": "model", "parts": [{"text": "Reading."}]},
                    {"role": "model", "parts": [{"functionCall": {"id": "c1", "name": "read", "args": {"path": "a"}}, "thoughtSignature": "skip_thought_signature_validator"}]},
                    {"role": "user", "parts": [{"function_response": {"name": "read", "response": {"output": result}}}]},
                ],
            }),
        },
    )
}

fn format_part(part: &Part) -> String {
    match part {
        Part::Text(text) => format!("text {text}"),
        Part::Reasoning(text) => format!("reasoning {text}"),
        Part::Call { id, name, input } => format!("call {id} {name} {input}"),
        Part::Result { id, content, .. } => format!("result {id} {}", content[0]),
        Part::Media(_) => "media".into(),
    }
}

#[test]
fn all_dialects_decode_conversation_to_same_request() {
    for path in PATHS {
        let body = build_conversation(path).to_string();
        let request = decode_request(path, &body).1.unwrap();
        let messages = request.messages.iter();
        let messages =
            messages.map(|message| (message.role, json!(message.parts.iter().map(format_part).collect::<Vec<_>>())));
        let expected = [
            (Role::User, json!(["text Look.", "media"])),
            (Role::Assistant, json!(["text Reading.", r#"call c1 read {"path":"a"}"#])),
            (Role::Tool, json!(["result c1 one\n\"two\""])),
        ];
        assert_eq!(messages.collect::<Vec<_>>(), expected, "{path}");
        let ([system], [tool]) = (&request.system[..], &request.tools[..]) else { panic!("{request:?}") };
        assert_eq!((&*system.unescape(), &*tool.name.unescape()), ("Be brief.", "read"));
        assert_eq!(request.max_tokens, Some(99));
        assert!(matches!(request.format, Format::Schema(schema) if Some(schema) == tool.parameters));
    }
}

#[test]
fn cache_markers_determine_cached_message_count() {
    let marker = json!({"type": "ephemeral"});
    let build_message = |role| json!({"role": role, "content": "text"});
    let marked_content = json!([{"type": "text", "text": "text", "cache_control": marker}]);
    for (fields, expected) in [
        (json!({}), Caching::Unmarked),
        (json!({"system": marked_content}), Caching::Marked { messages: 0 }),
        (json!({"cache_control": marker}), Caching::Marked { messages: 1 }),
        (
            json!({"messages": [build_message("user"), build_message("assistant"), {"role": "assistant", "content": marked_content}, build_message("user")]}),
            Caching::Marked { messages: 2 },
        ),
    ] {
        let body = build_request(MESSAGES, fields).to_string();
        assert_eq!(decode_request(MESSAGES, &body).1.unwrap().caching, expected);
    }
}

#[test]
fn gemini_reads_model_from_path() {
    let body = build_conversation(GEMINI).to_string();
    assert_eq!(decode_request(GEMINI, &body).1.unwrap().model.unescape(), "gemini-3-pro");
}
