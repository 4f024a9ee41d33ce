//! Sized usage, the prompt cache and the context window.

use keyless_mock::Script;
use keyless_mock::model::Usage;
use serde_json::json;

use crate::fixtures::*;

/// Repeats `word` to a length of 8,000 bytes, which is 2,000 tokens.
fn build_long_text(word: &str) -> String {
    word.repeat(8000 / word.len())
}

#[tokio::test]
async fn repeated_prefix_is_reported_as_cache_read() {
    let server = start_server_with_settings(Script::default(), "usage: sized").await;
    let request_usage =
        async |messages: &[_]| server.send_chat(messages).await.decode_reply("chat").unwrap().usage.unwrap();
    let history = [
        build_system_message(&build_long_text("word")),
        build_user_message("go"),
        build_assistant_message("ok"),
        build_user_message("more"),
    ];
    assert_eq!(request_usage(&history[..2]).await, Usage { input: 2004, output: 6, ..Usage::default() });
    assert_eq!(request_usage(&history).await, Usage { input: 2012, output: 6, cache_read: 1920, cache_write: 0 });
    assert_eq!(
        request_usage(&[build_system_message(&build_long_text("word")), build_user_message("another")])
            .await
            .cache_read,
        1920
    );
    assert_eq!(
        request_usage(&[build_system_message(&build_long_text("else")), build_user_message("go")]).await.cache_read,
        0
    );
    for _ in 0..2 {
        assert_eq!(request_usage(&[build_user_message("too short to cache")]).await.cache_read, 0);
    }
}

#[tokio::test]
async fn messages_dialect_caches_only_with_cache_control_and_reports_writes() {
    let server = start_server_with_settings(Script::default(), "usage: sized").await;
    let request_cache_counts = async |has_cache_control: bool| {
        let mut block = json!({"type": "text", "text": build_long_text("word")});
        if has_cache_control {
            block["cache_control"] = json!({"type": "ephemeral"});
        }
        let body = json!({"model": "m", "max_tokens": 99, "system": [block], "messages": [build_user_message("go")]});
        let usage = send_request(server.build_post(MESSAGES_PATH, &body))
            .await
            .decode_reply("messages")
            .unwrap()
            .usage
            .unwrap();
        (usage.cache_read, usage.cache_write)
    };
    assert_eq!([request_cache_counts(false).await, request_cache_counts(false).await], [(0, 0), (0, 0)]);
    assert_eq!([request_cache_counts(true).await, request_cache_counts(true).await], [(0, 2000), (2000, 0)]);
}

#[tokio::test]
async fn turn_can_override_usage() {
    let server = start_server("rules: [turns: [usage: {input: 90000, output: 7}]]").await;
    assert_eq!(server.send_prompt("hi").await.parse_json()["usage"]["total_tokens"], 90007);
}

#[tokio::test]
async fn prompt_over_context_window_fails_without_advancing_script() {
    let server = start_server_with_settings(parse_script("rate_limit,success"), "context_window: 100").await;
    let send_in_session = |prompt: String| {
        send_request(server.build_post(CHAT_PATH, &build_prompt_body(&prompt)).header("x-session-id", "s"))
    };
    assert_eq!(send_in_session("x".repeat(389)).await.parse_json()["error"]["code"], "context_length_exceeded");
    assert_eq!((server.get_last_entry().fault, server.get_last_entry().turn), (Some("context_overflow"), None));
    assert_eq!(send_in_session("x".repeat(388)).await.status, 429);
}
