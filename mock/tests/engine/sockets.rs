//! TCP-level faults, observed on a raw socket.

use std::io::ErrorKind;

use keyless_mock::Outcome;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::fixtures::*;

/// Writes a streaming Chat request to a new connection, and returns the connection.
async fn write_raw_request(server: &TestServer) -> TcpStream {
    let body = json!({"model": "m", "stream": true, "messages": [build_user_message("hi")]}).to_string();
    let request = format!("POST {CHAT_PATH} HTTP/1.1\r\nhost: x\r\ncontent-length: {}\r\n\r\n{body}", body.len());
    let mut stream = connect_tcp(server.mock.url()).await.unwrap();
    stream.write_all(request.as_bytes()).await.unwrap();
    stream
}

/// Sends a request, and returns the bytes received before the connection is reset.
async fn read_until_reset(server: &TestServer) -> String {
    let mut bytes = Vec::new();
    let error = write_raw_request(server).await.read_to_end(&mut bytes).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::ConnectionReset);
    assert_eq!(server.get_last_entry().outcome, Outcome::Fault);
    String::from_utf8(bytes).unwrap()
}

#[tokio::test]
async fn connection_resets_before_headers_after_headers_or_after_partial_text() {
    let server = start_server_with_settings(
        parse_script("connection_reset,stream_disconnect,partial_disconnect,success"),
        "partial_text: Half",
    )
    .await;
    assert_eq!(read_until_reset(&server).await, "");
    assert_eq!(server.get_last_entry().status, None);
    let headers = read_until_reset(&server).await;
    assert!(headers.starts_with("HTTP/1.1 200") && headers.find("\r\n\r\n") == Some(headers.len() - 4), "{headers}");
    let partial_response = read_until_reset(&server).await;
    assert!(
        partial_response.contains(r#""content":"Half""#) && !partial_response.contains("[DONE]"),
        "{partial_response}"
    );
    assert_eq!(server.send_prompt("hi").await.decode_text(), SUCCESS_TEXT);
}

#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
async fn bytes_exceeding_socket_buffers_are_delivered_before_reset() {
    let text = format!("{}END", "~".repeat(8 << 20));
    let settings = json!({"partial_text": text, "chunk_size": 1 << 20, "disconnect_delay_ms": 0});
    let settings = serde_json::from_value(settings).unwrap();
    let server = TestServer::from_builder(
        keyless_mock::Mock::builder().script(parse_script("partial_disconnect")).settings(settings),
    )
    .await;
    let received = read_until_reset(&server).await;
    assert_eq!((received.bytes().filter(|&byte| byte == b'~').count(), received.contains("END")), (8 << 20, true));
}

#[tokio::test]
async fn stall_sends_headers_and_lasts_until_client_disconnects() {
    let server = start_server("stall").await;
    let response = server.build_minimal_request("chat", true).send().await.unwrap();
    assert_eq!((response.status().as_u16(), server.get_last_entry().outcome), (200, Outcome::Pending));
    drop(response);
    server.wait_until(|entries| entries[0].outcome == Outcome::HungUp).await;
    assert_eq!(server.get_last_entry().fault, Some("stall"));
}

#[tokio::test]
async fn disconnect_during_held_reply_is_journaled() {
    let server = start_server("rules: [turns: [hold: never]]").await;
    let stream = write_raw_request(&server).await;
    server.wait_until(|entries| entries.len() == 1).await;
    drop(stream);
    server.wait_until(|entries| entries[0].outcome == Outcome::HungUp).await;
    assert!(server.get_last_entry().ended_ms.is_some() && server.get_last_entry().reply.is_none());
    assert_eq!(server.mock.problems(), []);
}

#[tokio::test]
async fn dropping_mock_closes_its_connections() {
    let server = start_server("rules: [turns: [hold: never]]").await;
    let mut stream = write_raw_request(&server).await;
    server.wait_until(|entries| entries.len() == 1).await;
    drop(server);
    assert_eq!(stream.read(&mut [0]).await.unwrap(), 0);
}

#[tokio::test]
async fn connections_are_refused_until_listen_delay_elapses() {
    let delayed_server =
        start_server_with_settings(parse_script("connection_refused,success"), "listen_delay_ms: 3600000").await;
    assert_eq!(connect_tcp(delayed_server.mock.url()).await.unwrap_err().kind(), ErrorKind::ConnectionRefused);

    let server = start_server_with_settings(parse_script("connection_refused,success"), "listen_delay_ms: 20").await;
    while connect_tcp(server.mock.url()).await.is_err() {
        tokio::time::sleep(std::time::Duration::from_millis(5)).await;
    }
    assert_eq!(server.send_prompt("hi").await.decode_text(), SUCCESS_TEXT);
}
