//! The baseline server: axum with one zero-copy parse of the request and one write of a precomputed response.

use std::net::Ipv4Addr;

use anyhow::Result;
use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::{StatusCode, header};
use axum::routing::post;
use axum::serve::ListenerExt;
use bytes::Bytes;
use serde::Deserialize;
use serde_json::{Value, json};
use sonic_rs::LazyValue;

use crate::dialect::Dialect;
use crate::workload::{DELTA_CHARACTERS, REPLY};

#[derive(Deserialize)]
struct Request<'a> {
    #[serde(default)]
    stream: bool,
    #[serde(borrow)]
    messages: Vec<LazyValue<'a>>,
}

/// Serves Chat requests on `port` until the process is killed.
pub fn run_server(port: u16) -> Result<()> {
    let (json_body, stream_body) = (Bytes::from(format_json_body()), Bytes::from(format_stream_body()));
    let handle_request = async move |body: Bytes| match sonic_rs::from_slice::<Request>(&body) {
        Ok(request) if request.messages.is_empty() => Err(StatusCode::BAD_REQUEST),
        Ok(Request { stream: true, .. }) => Ok(([(header::CONTENT_TYPE, "text/event-stream")], stream_body)),
        Ok(_) => Ok(([(header::CONTENT_TYPE, "application/json")], json_body)),
        Err(_) => Err(StatusCode::BAD_REQUEST),
    };
    let router =
        Router::new().route(Dialect::Chat.get_path(false), post(handle_request)).layer(DefaultBodyLimit::disable());
    tokio::runtime::Runtime::new()?.block_on(async {
        let listener = tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        Ok(axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), router).await?)
    })
}

fn build_completion(object: &str, choice: Value) -> Value {
    json!({"id": "chatcmpl-baseline", "object": object, "created": 1_767_225_600, "model": "gpt-4o", "choices": [choice]})
}

fn format_json_body() -> String {
    let message = json!({"role": "assistant", "content": REPLY});
    build_completion("chat.completion", json!({"index": 0, "message": message, "finish_reason": "stop"})).to_string()
}

fn format_stream_body() -> String {
    let format_event = |delta: Value, finish_reason: Option<&str>| {
        let choice = json!({"index": 0, "delta": delta, "finish_reason": finish_reason});
        format!("data: {}\n\n", build_completion("chat.completion.chunk", choice))
    };
    let offsets = (0..REPLY.len()).step_by(DELTA_CHARACTERS);
    let deltas: String =
        offsets.map(|offset| format_event(json!({"content": REPLY[offset..][..DELTA_CHARACTERS]}), None)).collect();
    format_event(json!({"role": "assistant"}), None)
        + &deltas
        + &format_event(json!({}), Some("stop"))
        + "data: [DONE]\n\n"
}
