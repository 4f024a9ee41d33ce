//! Sends individual requests and validates their responses.

use std::net::Ipv4Addr;

use anyhow::{Result, ensure};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::Response;
use hyper::body::Incoming;
use hyper::client::conn::http1::{self, SendRequest};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::net::TcpStream;

use crate::workload::{DELTA_CHARACTERS, Request};

/// The headers of every request, in addition to `host` and `content-length`.
pub const HEADERS: [(&str, &str); 4] = [
    ("content-type", "application/json"),
    ("authorization", "Bearer bench-key-0123456789"),
    ("user-agent", "keyless-bench"),
    ("anthropic-version", "2023-06-01"),
];

/// An HTTP/1.1 connection to a server on loopback.
pub struct Connection {
    sender: SendRequest<Full<Bytes>>,
    port: u16,
}

impl Connection {
    /// Connects to `port`.
    pub async fn connect(port: u16) -> Result<Self> {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
        stream.set_nodelay(true)?;
        let (sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
        tokio::spawn(connection);
        Ok(Self { sender, port })
    }

    /// Sends `request`, and returns as soon as the response headers arrive.
    pub async fn send_request(&mut self, request: &Request) -> Result<Response<Incoming>> {
        let builder = hyper::Request::post(request.dialect.get_path(request.stream));
        let builder = HEADERS.iter().fold(builder, |builder, &(name, value)| builder.header(name, value));
        let builder =
            builder.header("host", format!("127.0.0.1:{}", self.port)).body(Full::new(request.body.clone()))?;
        self.sender.ready().await?;
        Ok(self.sender.send_request(builder).await?)
    }

    /// Sends `request` and calls [`validate_response`].
    pub async fn send_and_validate(&mut self, request: &Request, expected_text: &str) -> Result<()> {
        validate_response(request, self.send_request(request).await?, expected_text).await
    }
}

/// Returns an error unless `response` is a success with `expected_text`, in deltas of `DELTA_CHARACTERS` if streamed.
pub async fn validate_response(request: &Request, response: Response<Incoming>, expected_text: &str) -> Result<()> {
    let status = response.status();
    // dsh-llm-mock-server ignores `stream: false`.
    let content_type = response.headers().get("content-type");
    let is_stream =
        request.stream || content_type.is_some_and(|value| value.as_bytes().starts_with(b"text/event-stream"));
    let body = response.into_body().collect().await?.to_bytes();
    let body = std::str::from_utf8(&body)?;
    let extract_text = |json: &str| {
        let json: Value = serde_json::from_str(json).ok()?;
        Some(json.pointer(request.dialect.get_text_pointer(is_stream))?.as_str()?.to_owned())
    };
    let (mut deltas, expected_delta_count): (Vec<_>, _) = if is_stream {
        let events = body.lines().filter_map(|line| line.strip_prefix("data: "));
        (events.filter_map(extract_text).collect(), expected_text.len().div_ceil(DELTA_CHARACTERS))
    } else {
        (extract_text(body).into_iter().collect(), 1)
    };
    deltas.retain(|delta| !delta.is_empty());
    ensure!(
        status.is_success() && deltas.concat() == expected_text && deltas.len() == expected_delta_count,
        "unexpected response: {status} {body:.600}"
    );
    Ok(())
}
