//! A change to any value of a request is a miss, unless the value is ignored.

use serde_json::{Value, json};

use crate::fixtures::*;

const SEED: u64 = 12;
/// Call ids are placeholders: only their equality is compared.
const CALL_ID_FIELDS: &[&str] = &["id", "call_id", "tool_call_id", "tool_use_id"];

/// Returns the path and body of a request in each dialect, with decoded, undecoded and unknown fields.
fn build_requests() -> Vec<(&'static str, Value)> {
    let (schema, image) =
        (json!({"type": "object", "properties": {"path": {"type": "string", "maxLength": 9}}}), "QUJD".repeat(200));
    let chat = json!({
        "model": "m", "max_tokens": 4000, "temperature": 0.2, "seed": 7, "stop": ["END"], "n": 1, "logit_bias": {"42": -1},
        "reasoning_effort": "low", "parallel_tool_calls": false, "unknown": {"nested": [1, true, "a"]},
        "response_format": {"type": "json_schema", "json_schema": {"name": "out", "strict": true, "schema": schema}},
        "tool_choice": {"type": "function", "function": {"name": "read"}},
        "tools": [{"type": "function", "function": {"name": "read", "description": "Reads.", "strict": true, "parameters": schema}}],
        "messages": [
            {"role": "developer", "content": "Be brief."},
            {"role": "user", "name": "ada", "content": [{"type": "text", "text": "Look."}]},
            {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "https://example.com/a.png", "detail": "low"}}]},
            {"role": "assistant", "reasoning": "Hm.", "tool_calls": [{"id": "c1", "type": "function", "function": {"name": "read", "arguments": "{\"n\":1}"}}]},
            {"role": "tool", "tool_call_id": "c1", "content": "text"},
        ],
    });
    let messages = json!({
        "model": "m", "max_tokens": 4000, "top_k": 5, "thinking": {"type": "enabled", "budget_tokens": 1024},
        "system": [{"type": "text", "text": "Be brief."}],
        "tools": [{"name": "read", "input_schema": schema}, {"type": "web_search_20250305", "name": "web_search", "max_uses": 2}],
        "messages": [
            {"role": "user", "content": [{"type": "document", "title": "Notes", "source": {"type": "text", "media_type": "text/plain", "data": "abc"}}]},
            {"role": "assistant", "content": [
                {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"},
                {"type": "redacted_thinking", "data": "ZGF0YQ"},
                {"type": "tool_use", "id": "c1", "name": "read", "input": {"path": "a"}},
            ]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "is_error": false, "content": [
                {"type": "text", "text": "text"},
                {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": image}},
            ]}]},
        ],
    });
    let responses = json!({
        "model": "m", "instructions": "Be brief.", "max_output_tokens": 4000, "store": false, "previous_response_id": "resp_1",
        "reasoning": {"effort": "high"}, "text": {"verbosity": "low"}, "prompt": {"id": "pmpt_1", "variables": {"city": "Paris"}},
        "tools": [{"type": "file_search", "vector_store_ids": ["vs_1"]}, {"type": "function", "name": "read", "parameters": schema}],
        "input": [
            {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Look."}]},
            {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "ZW5j"},
            {"type": "function_call", "call_id": "c1", "name": "read", "namespace": "files", "arguments": "{}"},
            {"type": "function_call_output", "call_id": "c1", "output": [{"type": "input_image", "image_url": "https://example.com/a.png"}]},
        ],
    });
    let gemini = json!({
        "cachedContent": "cachedContents/1", "generationConfig": {"temperature": 0.2, "thinkingConfig": {"thinkingBudget": 9}},
        "safetySettings": [{"category": "HARM_CATEGORY_HARASSMENT", "threshold": "BLOCK_NONE"}],
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "tools": [{"functionDeclarations": [{"name": "read", "parameters": schema, "response": schema}]}],
        "contents": [
            {"role": "user", "parts": [{"text": "Look."}, {"inlineData": {"mimeType": "image/png", "data": image}}]},
            {"role": "model", "parts": [{"functionCall": {"name": "read", "args": {"path": "a"}}, "thoughtSignature": "c2ln"}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "read", "response": {"output": "text"}, "parts": [{"inlineData": {"data": image}}]}}]},
        ],
    });
    vec![
        ("/v1/chat/completions", chat),
        ("/v1/messages", messages),
        ("/v1/responses", responses),
        ("/v1beta/models/m:generateContent", gemini),
    ]
}

fn record_json_requests(requests: &[(&str, Value)]) -> TapeProject {
    let project = TapeProject::new();
    let recorder = project.start_recorder(&start_json_upstream(CHAT_BODY).0, &[]);
    for (path, body) in requests {
        assert_eq!(post_json(&recorder, path, body).status, 200);
    }
    recorder.stop_and_wait().assert_exit_code(0);
    project
}

fn list_scalar_pointers(value: &Value, pointer: &str) -> Vec<String> {
    match value {
        Value::Object(fields) => {
            fields.iter().flat_map(|(name, value)| list_scalar_pointers(value, &format!("{pointer}/{name}"))).collect()
        }
        Value::Array(items) => items
            .iter()
            .enumerate()
            .flat_map(|(index, value)| list_scalar_pointers(value, &format!("{pointer}/{index}")))
            .collect(),
        _ => vec![pointer.to_owned()],
    }
}

/// Returns other values for a scalar: a random edit, the valid alternatives of a role, and null.
fn list_mutations(value: &Value, pointer: &str, random: &mut fastrand::Rng) -> Vec<Value> {
    let mut mutations = vec![match value {
        Value::Bool(flag) => json!(!flag),
        Value::String(text) => {
            let index = random.usize(..=text.len());
            json!(format!("{}{}{}", &text[..index], random.alphanumeric(), &text[index..]))
        }
        float if float.is_f64() => json!(float.as_f64().unwrap() + random.f64() + 1e-9),
        integer => json!(integer.as_i64().unwrap() + random.i64(1..9)),
    }];
    if pointer.ends_with("/role") {
        mutations.extend(
            ["user", "assistant", "system", "developer", "model"]
                .map(Value::from)
                .into_iter()
                .filter(|role| role != value),
        );
    } else if !["/type", "/is_error"].iter().any(|suffix| pointer.ends_with(suffix)) {
        mutations.push(Value::Null);
    }
    mutations
}

#[test]
fn changing_any_one_value_is_a_miss() {
    let (requests, mut random) = (build_requests(), fastrand::Rng::with_seed(SEED));
    let player = record_json_requests(&requests).start_player(&["--repeat", "--quiet"]);
    let (mut mutation_count, mut hits) = (0, Vec::new());
    for (path, body) in &requests {
        assert_eq!(post_json(&player, path, body).status, 200, "{path}");
        for pointer in list_scalar_pointers(body, "") {
            for mutation in list_mutations(body.pointer(&pointer).unwrap(), &pointer, &mut random) {
                let mut mutated_body = body.clone();
                *mutated_body.pointer_mut(&pointer).unwrap() = mutation.clone();
                mutation_count += 1;
                if post_json(&player, path, &mutated_body).status != 400 {
                    hits.push(format!("{path} {pointer} = {mutation}"));
                }
            }
        }
    }
    assert_eq!(hits, [""; 0]);
    assert!(mutation_count > 250, "{mutation_count}");
}

#[test]
fn ignored_fields_key_order_and_consistent_call_ids_are_hits() {
    let requests = build_requests();
    let player = record_json_requests(&requests).start_player(&[]);
    for (path, mut body) in requests {
        for pointer in list_scalar_pointers(&body, "") {
            let value = body.pointer_mut(&pointer).unwrap();
            if *value == "c1" && CALL_ID_FIELDS.contains(&pointer.rsplit('/').next().unwrap()) {
                *value = json!("c2");
            }
        }
        for name in ["user", "safety_identifier", "prompt_cache_key", "prompt_cache_retention"] {
            body[name] = json!("other");
        }
        (body["metadata"], body["top_p"]) = (json!({"run": 2}), Value::Null);
        if let Some(block) = body.pointer_mut("/messages/2/content/0/content/1") {
            block["cache_control"] = json!({"type": "ephemeral"});
        }
        if let Some(item) = body.pointer_mut("/input/0") {
            item["id"] = json!("msg_2");
        }
        let reversed: Value = body.as_object().unwrap().clone().into_iter().rev().collect();
        assert_eq!(post_json(&player, path, &reversed).status, 200, "{path}");
    }
}

#[test]
fn miss_names_the_field_header_or_query_parameter() {
    let body = json!({"model": "m", "max_tokens": 4000, "messages": [{"role": "user", "content": "hi"}]});
    let player = record_json_requests(&[("/v1/messages", body.clone())]).start_player(&[]);
    let body = body.to_string();
    send_raw_request(&player, "POST /v1/messages", &[], body.replace("4000", "1"));
    send_raw_request(&player, "POST /v1/messages", &[], body.replace(r#""max_tokens":4000,"#, ""));
    send_raw_request(&player, "POST /v1/messages", &[("anthropic-beta", "context-1m")], body.clone());
    send_raw_request(&player, "POST /v1/messages?beta=true", &[], body);
    let summaries: Vec<_> = player.fetch_journal().iter().map(|entry| entry["miss"]["summary"].clone()).collect();
    let expected = [
        json!(["the field `max_tokens` differs", "- max_tokens = 4000", "+ max_tokens = 1"]),
        json!(["the field `max_tokens` differs", "- max_tokens = 4000"]),
        json!(["the field `header anthropic-beta` differs", "+ context-1m"]),
        json!(["the field `query beta` differs", "+ query beta = true"]),
    ];
    assert_eq!(summaries, expected);
}

#[test]
fn platform_git_and_timing_lines_in_user_text_are_compared() {
    let format_git_status =
        |branch| format!("Current branch: {branch}\n\nStatus:\n(clean)\n\nRecent commits:\n1234567 One");
    let pairs = [
        ("Shell: ls -l", "Shell: rm -r build"),
        ("Platform: linux", "Platform: darwin"),
        ("<shell>bash</shell>", "<shell>zsh</shell>"),
        ("Wall time: 5 is slow?", "Wall time: 500 is slow?"),
        (&format_git_status("main"), &format_git_status("fix")),
    ];
    for (index, (old, new)) in pairs.into_iter().enumerate() {
        let build_reminder_request = |text| build_request(&format!("<system-reminder>\n{text}\n</system-reminder>"));
        let results = collect_misses(
            &[build_request(old), build_reminder_request(old)],
            &[build_request(new), build_reminder_request(new)],
            &[],
        );
        assert_eq!([results[0].is_null(), results[1].is_null()], [false, index > 0], "{new}");
    }
    assert_ne!(
        collect_misses(
            &[build_request("hi").with_system("Shell: ls -l")],
            &[build_request("hi").with_system("Shell: pwd")],
            &[]
        ),
        [Value::Null]
    );
}

#[test]
fn miss_shows_the_most_similar_entry() {
    let recorded = ["add two and two", "translate the letter into French", "write a haiku"].map(build_request);
    let results =
        collect_misses(&recorded, &["translate the letter into German", "write two haikus"].map(build_request), &[]);
    assert_eq!([&results[0]["nearest"], &results[1]["nearest"]], ["translate-the-letter-int/1", "write-a-haiku/1"]);
}
