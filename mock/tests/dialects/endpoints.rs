//! Request paths and auxiliary endpoints.

use axum::http::Method;
use base64::prelude::{BASE64_STANDARD, Engine};
use keyless_mock::{Settings, yaml};
use serde_json::{Value, json};

use crate::fixtures::{CHAT, GEMINI, MESSAGES, PATHS, RESPONSES, build_minimal_request};
use crate::support::{TestServer, send_request};

#[tokio::test]
async fn version_prefix_is_optional_but_not_repeatable() {
    let server = TestServer::new().await;
    for (path, dialect) in PATHS.into_iter().zip(["chat", "messages", "responses", "gemini"]) {
        let unversioned_path = &path[path[1..].find('/').unwrap() + 1..];
        server.post_expecting_success(unversioned_path, &build_minimal_request(path)).await;
        assert_eq!(server.get_last_entry()["dialect"], dialect);
        assert_eq!(server.post_json(&format!("/v1{path}"), &build_minimal_request(path)).await.0, 404);
    }
}

#[tokio::test]
async fn models_endpoint_uses_client_dialect() {
    let server = TestServer::new().await;
    for (path, header, pointer, expected) in [
        ("/v1/models", "accept", "/data/0/object", "model"),
        ("/models/any", "accept", "/id", "any"),
        ("/v1/models", "anthropic-version", "/first_id", "mock-model"),
        ("/v1/models/any", "anthropic-version", "/display_name", "any"),
        ("/v1beta/models", "accept", "/models/0/name", "models/mock-model"),
        ("/v1/models/any", "x-goog-api-key", "/name", "models/any"),
    ] {
        let (_, body) = send_request(server.create_request(Method::GET, path).header(header, "x")).await;
        assert_eq!(body.pointer(pointer), Some(&json!(expected)), "{path}: {body}");
    }
}

#[tokio::test]
async fn websocket_upgrade_returns_426() {
    let server = TestServer::new().await;
    let upgrade =
        server.create_request(Method::GET, RESPONSES).header("connection", "Upgrade").header("upgrade", "websocket");
    assert_eq!(send_request(upgrade).await.0, 426);
    assert!(server.mock.problems().iter().all(|problem| problem.kind != keyless_mock::ProblemKind::Refused));
}

#[tokio::test]
async fn token_counts_equal_sized_usage() {
    let server = TestServer::with_settings(yaml::parse::<Settings>("settings", "usage: sized").unwrap()).await;
    let prompt_tokens =
        server.post_expecting_success(CHAT, &build_minimal_request(CHAT)).await["usage"]["prompt_tokens"].take();
    assert_eq!(prompt_tokens, 4);
    for (dialect, path, field) in [
        (MESSAGES, "/v1/messages/count_tokens", "input_tokens"),
        (RESPONSES, "/v1/responses/input_tokens", "input_tokens"),
        (GEMINI, "/v1beta/models/m:countTokens", "totalTokens"),
    ] {
        assert_eq!(server.post_expecting_success(path, &build_minimal_request(dialect)).await[field], prompt_tokens);
    }
}

fn parse_vector(vector: &Value) -> Vec<f32> {
    serde_json::from_value(vector.clone()).unwrap()
}

#[tokio::test]
async fn embedding_depends_only_on_input_text() {
    let (server, other_server) = (TestServer::new().await, TestServer::new().await);
    let data =
        server.post_expecting_success("/v1/embeddings", &json!({"model": "m", "input": ["é", "b"]})).await["data"]
            .take();
    let vector = parse_vector(&data[0]["embedding"]);
    assert_eq!(vector.len(), 1536);
    assert!((vector.iter().map(|component| component * component).sum::<f32>() - 1.0).abs() < 1e-4);
    assert_ne!(vector, parse_vector(&data[1]["embedding"]));

    let base64_response = other_server
        .post_expecting_success("/embeddings", &json!({"model": "m", "input": "é", "encoding_format": "base64"}))
        .await;
    let bytes = BASE64_STANDARD.decode(base64_response["data"][0]["embedding"].as_str().unwrap()).unwrap();
    let decoded_vector = bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes));
    assert_eq!(decoded_vector.collect::<Vec<_>>(), vector);

    let content = json!({"content": {"parts": [{"text": "é"}]}, "outputDimensionality": 1536});
    let gemini_response = other_server.post_expecting_success("/v1beta/models/m:embedContent", &content).await;
    assert_eq!(parse_vector(&gemini_response["embedding"]["values"]), vector);
}

#[tokio::test]
async fn embeddings_endpoint_validates_inputs() {
    let server = TestServer::new().await;
    for (input, dimensions, expected) in [
        (json!([1, 2, 3]), 1, Ok(1)),
        (json!([[1, 2], [3]]), 4096, Ok(2)),
        (json!(vec!["a"; 2048]), 1, Ok(2048)),
        (json!(vec!["a"; 2049]), 1, Err("input")),
        (json!([]), 1, Err("input")),
        (json!(["a", ""]), 1, Err("input[1]")),
        (json!("a"), 0, Err("dimensions")),
        (json!("a"), 4097, Err("dimensions")),
    ] {
        let (status, body) =
            server.post_json("/v1/embeddings", &json!({"model": "m", "input": input, "dimensions": dimensions})).await;
        match expected {
            Ok(count) => assert_eq!(body["data"].as_array().map(Vec::len), Some(count)),
            Err(json_path) => assert_eq!((status, &body["error"]["param"]), (400, &json!(json_path))),
        }
    }
}
