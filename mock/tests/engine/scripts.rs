//! Rule and turn selection, and the contents of scripted replies.

use keyless_mock::model::{Block, StopReason};
use keyless_mock::{Mock, Outcome, ProblemKind, Script};
use serde_json::{Value, json};

use crate::fixtures::*;

#[tokio::test]
async fn default_reply_is_equal_streaming_and_non_streaming_in_every_dialect() {
    let server = start_server_with_settings(Script::default(), "{}").await;
    for dialect in DIALECTS {
        for stream in [false, true] {
            let response = send_request(server.build_minimal_request(dialect, stream)).await;
            assert_eq!(response.decode_blocks(dialect), [Block::Text(SUCCESS_TEXT.into())], "{dialect} {stream}");
            let usage = server.get_last_entry().usage.unwrap();
            assert_eq!((usage.input, usage.output), (3, 23));
        }
    }
    assert_eq!(server.mock.problems(), []);
}

#[tokio::test]
async fn rules_match_on_system_text_tools_model_and_header() {
    let server = start_server(
        "rules:
        - {when: {system: pirate}, turns: [say: arr]}
        - {when: {offers: read}, turns: [say: tools]}
        - {when: {model: {regex: ^big$}}, turns: [say: model]}
        - {when: {header: {X-Team: 7}}, turns: [say: header]}
        - {when: {prompt: hi}, turns: [say: plain]}",
    )
    .await;
    let messages = [build_user_message("hi")];
    assert_eq!(
        server.send_chat(&[build_system_message("You are a pirate."), build_user_message("hi")]).await.decode_text(),
        "arr"
    );
    assert_eq!(server.send_chat_with_tools(&["read"], &messages).await.decode_text(), "tools");
    assert_eq!(server.send_chat_with_tools(&["read_image"], &messages).await.decode_text(), "plain");
    assert_eq!(
        send_request(server.build_post(CHAT_PATH, &json!({"model": "big", "messages": messages}))).await.decode_text(),
        "model"
    );
    assert_eq!(
        send_request(server.build_post(CHAT_PATH, &build_chat_body(&messages)).header("x-team", "7"))
            .await
            .decode_text(),
        "header"
    );
}

#[tokio::test]
async fn turn_is_selected_by_history_regardless_of_arrival_order() {
    let server = start_server("rules: [turns: [call: {name: read, args: {path: a}}, say: Done.]]").await;
    let second_turn_history =
        [build_user_message("go"), build_call_message("mock-call-1"), build_result_message("mock-call-1", "text")];
    assert_eq!(server.send_chat_with_tools(&["read"], &second_turn_history).await.decode_text(), "Done.");
    assert_eq!(server.get_problem_kinds(), [ProblemKind::UnusedTurn]);
    for _ in 0..3 {
        let calls = server.send_chat_with_tools(&["read"], &[build_user_message("go")]).await.decode_calls();
        assert_eq!((&*calls[0].id, &*calls[0].arguments), ("mock-call-1", r#"{"path":"a"}"#));
    }
    assert_eq!(server.mock.problems(), []);
}

#[tokio::test]
async fn latest_prompt_takes_precedence_over_earlier_prompt_and_result() {
    let server = start_server(
        "rules:
        - {when: {prompt: task A}, turns: [call: {name: read}]}
        - {when: {last_result: contents}, turns: [say: read it]}
        - {when: {prompt: task B}, turns: [say: for B]}",
    )
    .await;
    let history = [
        build_user_message("task A"),
        build_call_message("1"),
        build_result_message("1", "contents"),
        build_assistant_message("read it"),
        build_user_message("task B"),
    ];
    assert_eq!(server.send_chat_with_tools(&["read"], &history[..1]).await.decode_calls().len(), 1);
    assert_eq!(server.send_chat_with_tools(&["read"], &history[..3]).await.decode_text(), "read it");
    assert_eq!(server.send_chat_with_tools(&["read"], &history).await.decode_text(), "for B");
}

#[tokio::test]
async fn first_matching_rule_wins_among_substring_regex_and_unconditional_rules() {
    let server = start_server(
        "rules:
        - {when: {prompt: {regex: '^a\\d'}}, turns: [say: regex]}
        - {when: {prompt: task 10}, turns: [say: ten]}
        - {when: {prompt: task 1}, turns: [say: one]}
        - {turns: [say: any]}
        - {when: {prompt: late}, turns: [say: never]}",
    )
    .await;
    for (prompt, expected) in [("a1 task 1", "regex"), ("task 10", "ten"), ("task 12", "one"), ("late", "any")] {
        assert_eq!(server.send_prompt(prompt).await.decode_text(), expected);
    }
}

#[tokio::test]
async fn regex_prompt_matches_with_any_prefix_and_requires_entire_pattern() {
    let server = start_server(
        r"rules:
        - {when: {prompt: {regex: '(?i)élan \d'}}, turns: [say: case]}
        - {when: {prompt: {regex: '(cat|dog)s?$'}}, turns: [say: either]}
        - {when: {prompt: {regex: '(big )?\w+ing'}}, turns: [say: open]}
        - {turns: [say: none]}",
    )
    .await;
    for (prompt, expected) in [
        ("élan, ÉLAN 7", "case"),
        ("élan x", "none"),
        ("a cat and dogs", "either"),
        ("a cat sat", "none"),
        ("sing", "open"),
    ] {
        assert_eq!(server.send_prompt(prompt).await.decode_text(), expected, "{prompt}");
    }
}

#[tokio::test]
async fn prompt_matches_with_escapes_and_injected_context_but_not_in_tool_result() {
    let server =
        start_server(r#"rules: [{when: {prompt: 'say "é"'}, turns: [say: "{{ request.prompt }}", say: second]}]"#)
            .await;
    let build_text_block = |text| json!({"type": "text", "text": text});
    let first_message =
        json!({"role": "user", "content": [build_text_block("<context/>"), build_text_block("now say \"é\"")]});
    let send_escaped = |messages: Value| {
        let body = json!({"model": "m", "max_tokens": 99, "messages": messages}).to_string().replace('é', "\\u00e9");
        send_request(server.build_post(MESSAGES_PATH, &Value::Null).body(body))
    };
    let first_response = send_escaped(json!([first_message, build_system_message("later")])).await;
    assert_eq!(first_response.decode_blocks("messages"), [Block::Text("now say \"é\"".into())]);
    let second_response = send_escaped(json!([
        first_message,
        build_system_message("later"),
        build_assistant_message("x"),
        build_user_message("reminder")
    ]))
    .await;
    assert_eq!(second_response.decode_blocks("messages"), [Block::Text("second".into())]);
    assert_eq!(
        server
            .send_chat(&[build_user_message("other"), build_call_message("1"), build_result_message("1", "say \"é\"")])
            .await
            .status,
        400
    );
}

#[tokio::test]
async fn unscripted_request_names_nearest_rule_and_disables_retry() {
    let server = start_server(
        "rules:
        - {name: other, when: {prompt: bake a cake}, turns: [say: x]}
        - {name: notes, when: {prompt: Read the notes, offers: read}, turns: [say: x]}",
    )
    .await;
    let response = server.send_chat_with_tools(&["write"], &[build_user_message("Read the notes")]).await;
    assert_eq!((response.status, response.get_header("x-should-retry")), (400, Some("false")));
    assert_eq!(
        response.get_error_message(),
        "mock: no rule matches this request (prompt \"Read the notes\"). The nearest rule is `notes`: \
         `when.offers`: expected \"read\", found write."
    );
    assert_eq!(
        (server.get_last_entry().outcome, server.get_last_entry().error.clone()),
        (Outcome::Unscripted, Some(response.get_error_message()))
    );
    assert_eq!(server.get_problem_kinds()[0], ProblemKind::Unscripted);

    let extra_turn_response = server
        .send_chat_with_tools(
            &["read"],
            &[build_user_message("Read the notes"), build_assistant_message("x"), build_user_message("more")],
        )
        .await;
    assert!(
        extra_turn_response
            .get_error_message()
            .contains("`notes`: the request is for turn 2, but the rule ends at turn 1"),
        "{extra_turn_response:?}"
    );
    let misspelled_response = server.send_chat_with_tools(&["read"], &[build_user_message("Read the note")]).await;
    assert!(
        misspelled_response.get_error_message().contains("`notes`: `when.prompt`: expected"),
        "{misspelled_response:?}"
    );
}

#[tokio::test]
async fn call_to_unoffered_tool_is_a_script_error_unless_marked_unoffered() {
    let server = start_server("rules: [turns: [call: {name: raed}, call: {name: ghost, unoffered: true}]]").await;
    let error = server.send_chat_with_tools(&["read"], &[build_user_message("go")]).await.get_error_message();
    assert!(error.contains("turn 1 of rule `rules[0]`") && error.contains("did you mean `read`?"), "{error}");
    let second_response = server
        .send_chat_with_tools(
            &["read"],
            &[build_user_message("go"), build_assistant_message("x"), build_user_message("y")],
        )
        .await;
    assert_eq!(second_response.decode_calls()[0].name, "ghost");
    assert_eq!(server.get_problem_kinds(), [ProblemKind::ScriptError]);
}

#[tokio::test]
async fn call_block_can_precede_text_block() {
    let server = start_server("rules: [turns: [blocks: [call: {name: read, unoffered: true}, say: after]]]").await;
    for dialect in ["messages", "responses", "gemini"] {
        for stream in [false, true] {
            let blocks = send_request(server.build_minimal_request(dialect, stream)).await.decode_blocks(dialect);
            assert!(matches!(&blocks[..], [Block::Call(_), Block::Text(text)] if text == "after"), "{blocks:?}");
        }
    }
}

#[tokio::test]
async fn generated_call_ids_do_not_collide_with_history() {
    let server = start_server("rules: [{repeat_last: true, turns: [call: [name: read, name: read]]}]").await;
    let history = [
        build_user_message("go"),
        build_call_message("mock-call-7"),
        build_result_message("mock-call-7", ""),
        build_call_message("x"),
        build_result_message("x", ""),
    ];
    let calls = server.send_chat_with_tools(&["read"], &history).await.decode_calls();
    assert_eq!([&calls[0].id, &calls[1].id], ["mock-call-8", "mock-call-9"]);
    assert_eq!(server.get_last_entry().turn, Some(3));
}

#[tokio::test]
async fn templates_read_variables_captures_and_request_and_escape_json() {
    let script_yaml = r#"rules:
      - when: {prompt: "task {{ nonce }}"}
        turns:
          - {optional: true, say: x}
          - capture: {child: 'started (\S+)'}
            call: {name: read, args: {id: "{{ child }}", all: ["{{ request.last_result }}", 1]}}
          - say: "{{ child }} {{ request.model }} ${#kept}\n""#;
    let variables = json!({"nonce": "N1"}).as_object().unwrap().clone();
    let server = TestServer::from_builder(Mock::builder().script(parse_script(script_yaml)).variables(variables)).await;
    let output = "started old\nstarted \"new\\\n";
    let history = [
        build_user_message("task N1 started first"),
        build_call_message("1"),
        build_result_message("1", output),
        build_call_message("2"),
        build_result_message("2", "ok"),
    ];
    let arguments: Value =
        serde_json::from_str(&server.send_chat_with_tools(&["read"], &history[..3]).await.decode_calls()[0].arguments)
            .unwrap();
    assert_eq!(arguments, json!({"id": "\"new\\", "all": [output, 1]}));
    assert_eq!(server.send_chat_with_tools(&["read"], &history).await.decode_text(), "\"new\\ m ${#kept}\n");
    assert_eq!(server.mock.problems(), []);

    let error = server
        .send_chat_with_tools(
            &["read"],
            &[build_user_message("task N1"), build_call_message("1"), build_result_message("1", "no")],
        )
        .await
        .get_error_message();
    assert!(error.contains("capture `child` found no"), "{error}");
    let undefined_variable_error =
        Mock::builder().script(parse_script(script_yaml)).start().await.unwrap_err().to_string();
    assert!(
        undefined_variable_error.contains("rules[0]") && undefined_variable_error.contains("nonce"),
        "{undefined_variable_error}"
    );
}

#[tokio::test]
async fn shell_turn_calls_the_offered_shell_tool() {
    let server = start_server("rules: [turns: [shell: echo \"hi\"]]").await;
    let command = "echo \"hi\"";
    let arguments_with_description = json!({"command": command, "description": "Run a scripted command"});
    for (name, schema, arguments) in [
        ("Bash", json!({}), json!({"command": command})),
        ("bash", json!({"required": ["description", "command"]}), arguments_with_description),
        (
            "bash",
            json!({"required": ["command", "timeout"], "properties": {"timeout": {"anyOf": [{"type": "null"}]}}}),
            json!({"command": command, "timeout": null}),
        ),
        ("exec_command", json!({}), json!({"cmd": command})),
        ("run_shell_command", json!({}), json!({"command": command})),
        ("shell", json!({"properties": {"command": {"type": "array"}}}), json!({"command": ["bash", "-c", command]})),
    ] {
        let mut body = add_tools(build_prompt_body("go"), &["read", name]);
        body["tools"][1]["function"]["parameters"] = schema;
        let call = send_request(server.build_post(CHAT_PATH, &body)).await.decode_calls().remove(0);
        assert_eq!((&*call.name, call.arguments), (name, arguments.to_string()));
    }
    let codex_request = json!({"model": "m", "input": "go", "tools": [{"type": "custom", "name": "exec"}]});
    let item = send_request(server.build_post("/v1/responses", &codex_request)).await.parse_json()["output"][0].take();
    assert_eq!(item["input"], r#"text(await tools.exec_command({"cmd":"echo \"hi\""}))"#);

    assert!(
        server
            .send_chat_with_tools(&["read"], &[build_user_message("go")])
            .await
            .get_error_message()
            .contains("`shell` requires one of the tools")
    );
    assert_eq!(server.get_problem_kinds(), [ProblemKind::ScriptError]);
}

#[tokio::test]
async fn side_requests_bypass_script_unless_a_rule_matches_side() {
    let title_messages =
        [build_system_message("You are a title generator. Output only a title."), build_user_message("go")];
    let dsh_title_messages = [
        build_system_message("Create a concise title for an AI coding-assistant session from"),
        build_user_message("go"),
    ];
    let server = start_server("fail").await;
    assert_eq!(server.send_chat(&title_messages).await.decode_text(), "Mock session");
    assert_eq!(server.send_chat(&dsh_title_messages).await.decode_text(), "Mock session");
    let schema = json!({"type": "object", "properties": {"complexity_reasoning": {"type": "string"}}});
    let router_request = json!({
        "contents": [{"role": "user", "parts": [{"text": "go"}]}],
        "generationConfig": {"responseMimeType": "application/json", "responseJsonSchema": schema},
    });
    send_request(server.build_post("/v1beta/models/m:generateContent", &router_request)).await;
    let router_reply: Value = serde_json::from_str(&server.get_last_entry().reply.unwrap().text).unwrap();
    assert_eq!(router_reply["complexity_score"], 1);
    let sides: Vec<_> = server.get_entries().iter().map(|entry| entry.side.unwrap()).collect();
    assert_eq!(sides, ["title", "title", "router"]);
    assert_eq!(server.get_problem_kinds(), [ProblemKind::NoRequests, ProblemKind::UnusedTurn]);
    assert_eq!(server.send_chat_with_tools(&["read"], &title_messages).await.status, 500);

    let server = start_server("rules: [{when: {side: title}, turns: [say: Mine]}]").await;
    assert_eq!(server.send_chat(&title_messages).await.decode_text(), "Mine");
    assert_eq!(server.send_prompt("go").await.status, 400);
}

#[tokio::test]
async fn compaction_request_is_scripted_and_journaled_as_model_request() {
    let server = start_server(
        "rules: [{when: {header: {x-deepseek-harness-compact: 1}}, repeat_last: true, turns: [say: Summary]}]",
    )
    .await;
    let body =
        build_chat_body(&[build_user_message("go"), build_assistant_message("done"), build_user_message("Summarise.")]);
    assert_eq!(
        send_request(server.build_post(CHAT_PATH, &body).header("x-deepseek-harness-compact", "1")).await.decode_text(),
        "Summary"
    );
    assert_eq!(
        (server.get_last_entry().side, &*server.get_last_entry().headers["x-deepseek-harness-compact"]),
        (None, "1")
    );
    assert_eq!(server.mock.problems(), []);
}

#[tokio::test]
async fn held_reply_waits_for_signal_from_another_turn() {
    let server = start_server(
        "rules:
        - {when: {prompt: child}, turns: [{attempts: [fail], hold: steered, say: child}]}
        - {when: {prompt: parent}, turns: [{signal: steered, hold: go, say: parent}]}",
    )
    .await;
    assert_eq!(server.send_prompt("child").await.status, 500, "attempts are not held");
    let child = tokio::spawn(send_request(server.build_post(CHAT_PATH, &build_prompt_body("child"))));
    server.wait_until(|entries| entries.len() == 2).await;
    let pending_entry = server.get_last_entry();
    assert!(
        pending_entry.outcome == Outcome::Pending && pending_entry.status.is_none() && pending_entry.reply.is_none()
    );

    let parent = tokio::spawn(send_request(server.build_post(CHAT_PATH, &build_prompt_body("parent"))));
    assert_eq!(child.await.unwrap().decode_text(), "child");
    assert_eq!(server.get_last_entry().outcome, Outcome::Pending);
    server.mock.release("go");
    assert_eq!(parent.await.unwrap().decode_text(), "parent");
}

#[tokio::test]
async fn reply_is_truncated_at_max_tokens() {
    let server = start_server("rules: [turns: [{say: abcdefé, call: {name: read, unoffered: true}}]]").await;
    let send_with_limit = |max_tokens| {
        send_request(server.build_post(
            CHAT_PATH,
            &json!({"model": "m", "max_tokens": max_tokens, "messages": [build_user_message("hi")]}),
        ))
    };
    let truncated_reply = send_with_limit(1).await.decode_reply("chat").unwrap().reply;
    assert_eq!((truncated_reply.blocks, truncated_reply.stop), (vec![Block::Text("abcd".into())], StopReason::Length));
    assert_eq!(send_with_limit(3).await.decode_reply("chat").unwrap().reply.stop, StopReason::ToolCalls);
}

#[tokio::test]
async fn requested_json_schema_overrides_success_text() {
    let schema = json!({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]});
    let mut body = build_prompt_body("hi");
    body["response_format"] = json!({"type": "json_schema", "json_schema": {"name": "s", "schema": schema}});
    let server = start_server("success").await;
    let response = send_request(server.build_post(CHAT_PATH, &body)).await;
    assert!(serde_json::from_str::<Value>(&response.decode_text()).unwrap()["n"].is_i64());
}
