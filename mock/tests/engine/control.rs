//! The control API, its scopes and its authentication.

use std::time::Duration;

use keyless_mock::Mock;
use reqwest::RequestBuilder;
use serde_json::Value;

use crate::fixtures::*;

async fn fetch_request_ids(server: &TestServer, path: &str) -> Vec<u64> {
    let journal = server.send_get(path).await.parse_json();
    journal["requests"].as_array().unwrap().iter().map(|entry| entry["id"].as_u64().unwrap()).collect()
}

async fn put_script(server: &TestServer, scope_prefix: &str, script: &'static str) -> TestResponse {
    send_request(server.client.put(server.format_url(&format!("{scope_prefix}/_mock/script"))).body(script)).await
}

fn build_scoped_request(server: &TestServer, scope_prefix: &str) -> RequestBuilder {
    server.build_post(&format!("{scope_prefix}{CHAT_PATH}"), &build_prompt_body("hi"))
}

async fn send_scoped_request(server: &TestServer, scope_prefix: &str) -> TestResponse {
    send_request(build_scoped_request(server, scope_prefix)).await
}

async fn post_control_command(server: &TestServer, path: &str) {
    assert_eq!(send_request(server.client.post(server.format_url(path))).await.status, 204);
}

#[tokio::test]
async fn put_script_accepts_names_yaml_and_json_and_rejects_invalid_input() {
    let server = start_server("success").await;
    assert_eq!(put_script(&server, "", "fail\n").await.status, 204);
    assert_eq!(send_scoped_request(&server, "").await.status, 500);
    put_script(&server, "", "rules: [turns: [say: yaml]]").await;
    assert_eq!(send_scoped_request(&server, "").await.decode_text(), "yaml");
    put_script(&server, "", r#"{"rules":[{"turns":[{"say":"json \ud83e\udd80"}]}]}"#).await;
    for (invalid_script, expected_hint) in
        [("rules: [turns: [sya: x]]", "did you mean `say`?"), ("Cargo.toml", "unknown behaviour")]
    {
        let response = put_script(&server, "", invalid_script).await;
        assert!(response.status == 400 && response.get_error_message().contains(expected_hint), "{response:?}");
    }
    assert_eq!(send_scoped_request(&server, "").await.decode_text(), "json 🦀");
}

#[tokio::test]
async fn scopes_have_separate_scripts_attempts_journals_and_problems() {
    let server = start_server("rate_limit,success").await;
    put_script(&server, "/scopes/custom", "rules: [turns: [say: custom, say: unused]]").await;
    assert_eq!(send_scoped_request(&server, "/scopes/custom").await.decode_text(), "custom");
    for (scope_prefix, status) in [("/scopes/a", 429), ("/scopes/b", 429), ("", 429), ("/scopes/a", 200)] {
        assert_eq!(send_scoped_request(&server, scope_prefix).await.status, status);
    }
    assert_eq!(fetch_request_ids(&server, "/scopes/a/_mock/requests").await, [2, 5]);
    assert_eq!(fetch_request_ids(&server, "/_mock/requests").await, [1, 2, 3, 4, 5]);
    let fetch_problems = async |scope_prefix| {
        server.send_get(&format!("{scope_prefix}/_mock/problems")).await.parse_json()["problems"].take()
    };
    assert_eq!(fetch_problems("/scopes/a").await, Value::Array(Vec::new()));
    assert_eq!(fetch_problems("/scopes/custom").await[0]["kind"], "unused_turn");
    let all_problems = fetch_problems("").await;
    let messages: Vec<_> = all_problems.as_array().unwrap().iter().map(|problem| &problem["message"]).collect();
    let unretried_message =
        "1 of 1 conversations stopped retrying turn 1 of rule `rate_limit,success`, which replies at attempt 2";
    let unreached_message = "scope `custom`: no request reached turn 2 of rule `rules[0]`";
    assert_eq!(messages, [unretried_message, &format!("scope `b`: {unretried_message}"), unreached_message]);

    post_control_command(&server, "/scopes/a/_mock/reset").await;
    assert_eq!(fetch_request_ids(&server, "/_mock/requests").await, [1, 3, 4]);
    assert_eq!(
        [
            send_scoped_request(&server, "/scopes/a").await.status,
            send_scoped_request(&server, "/scopes/b").await.status
        ],
        [429, 200]
    );

    put_script(&server, "", "fail").await;
    assert_eq!(
        [
            send_scoped_request(&server, "/scopes/b").await.status,
            send_scoped_request(&server, "/scopes/custom").await.status
        ],
        [500, 200]
    );
}

#[tokio::test]
async fn reset_restarts_script() {
    let server = start_server("rate_limit,success").await;
    send_scoped_request(&server, "").await;
    post_control_command(&server, "/_mock/reset").await;
    assert_eq!(server.get_entries().len(), 0);
    assert_eq!(
        [send_scoped_request(&server, "").await.status, send_scoped_request(&server, "").await.status],
        [429, 200]
    );
}

#[tokio::test]
async fn release_affects_only_its_scope() {
    let server = start_server("rules: [turns: [hold: go on]]").await;
    let pending_requests = ["/scopes/a", "/scopes/b"]
        .map(|scope_prefix| tokio::spawn(send_request(build_scoped_request(&server, scope_prefix))));
    server.wait_until(|entries| entries.len() == 2).await;
    post_control_command(&server, "/scopes/a/_mock/release/go%20on").await;
    let [request_a, request_b] = pending_requests;
    assert_eq!(request_a.await.unwrap().decode_text(), SUCCESS_TEXT);
    assert_eq!(fetch_request_ids(&server, "/scopes/b/_mock/requests?outcome=pending").await.len(), 1);
    request_b.abort();
}

#[tokio::test]
async fn journal_filters_select_entries_and_invalid_filters_are_rejected() {
    let server = start_server("rate_limit,success").await;
    for prompt in ["a", "a", "b"] {
        server.send_prompt(prompt).await;
    }
    server.send_get("/v1/models").await;
    for (filter, expected) in [
        ("fault=rate_limit", &[1, 3][..]),
        ("conversation=c1&outcome=completed", &[2]),
        ("side=none&after=1", &[2, 3]),
        ("limit=1", &[1]),
    ] {
        assert_eq!(fetch_request_ids(&server, &format!("/_mock/requests?{filter}")).await, expected);
    }
    for filter in ["falt=rate_limit", "outcome=done"] {
        assert_eq!(server.send_get(&format!("/_mock/requests?{filter}")).await.status, 400);
    }
}

#[tokio::test]
async fn loopback_control_api_rejects_foreign_host_and_origin() {
    let server = start_server("success").await;
    for path in ["/_mock/requests", "/scopes/a/_mock/requests"] {
        for (name, value, status) in [
            ("host", "localhost:1", 200),
            ("origin", server.mock.url(), 200),
            ("host", "site.example", 403),
            ("host", "127.0.0.1.site.example", 403),
            ("origin", "http://site.example", 403),
            ("origin", "null", 403),
        ] {
            assert_eq!(
                send_request(server.client.get(server.format_url(path)).header(name, value)).await.status,
                status,
                "{value}"
            );
        }
    }
    assert_eq!(
        send_request(server.build_minimal_request("chat", false).header("host", "api.example")).await.status,
        200
    );
}

#[tokio::test]
async fn non_loopback_control_api_requires_token() {
    let server = TestServer::from_builder(Mock::builder().address(([0, 0, 0, 0], 0).into())).await;
    let token = server.mock.get_control_token().unwrap();
    let build_get = |query: &str| server.client.get(server.format_url(&format!("/_mock/requests{query}")));
    assert_eq!(
        [send_request(build_get("")).await.status, send_request(build_get("").bearer_auth("wrong-token")).await.status],
        [401, 401]
    );
    assert_eq!(send_request(build_get("").bearer_auth(token)).await.status, 200);
    assert_eq!(send_request(build_get(&format!("?token={token}"))).await.status, 200);
    assert_eq!(send_scoped_request(&server, "").await.status, 200);
}

#[tokio::test]
async fn reset_releases_held_replies() {
    for (request_prefix, reset_prefix) in [("", ""), ("/scopes/a", "/scopes/a"), ("/scopes/a", "")] {
        let server = start_server("rules: [turns: [hold: go]]").await;
        let spawn_request = || tokio::spawn(send_request(build_scoped_request(&server, request_prefix)));
        let pending_request = spawn_request();
        server.wait_until(|entries| entries.len() == 1).await;
        post_control_command(&server, &format!("{reset_prefix}/_mock/reset")).await;
        let response =
            tokio::time::timeout(Duration::from_secs(30), pending_request).await.expect("the reply is still held");
        assert_eq!(response.unwrap().decode_text(), SUCCESS_TEXT);

        let pending_request = spawn_request();
        server.wait_until(|entries| entries.len() == 1).await;
        assert_eq!(fetch_request_ids(&server, "/_mock/requests?outcome=pending").await, [2]);
        post_control_command(&server, &format!("{request_prefix}/_mock/release/go")).await;
        assert_eq!(pending_request.await.unwrap().decode_text(), SUCCESS_TEXT);
    }
}

#[tokio::test]
async fn wait_for_request_limit_continues_after_reset() {
    let server = start_server_with_settings(parse_script("success"), "max_requests: 0").await;
    let exceed_limit = async {
        post_control_command(&server, "/_mock/reset").await;
        assert_eq!(send_scoped_request(&server, "").await.status, 400);
    };
    let both_futures = async { tokio::join!(server.mock.wait_for_request_limit(), exceed_limit) };
    tokio::time::timeout(Duration::from_secs(30), both_futures).await.expect("timed out waiting for the request limit");
}
