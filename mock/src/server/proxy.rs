//! The recording proxy: sends a request to the upstream, and streams its response to the client.

use std::io;
use std::net::IpAddr;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use axum::body::Body as HttpBody;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::Response as HttpResponse;
use bytes::Bytes;
use futures_util::stream::{self, StreamExt};
use keyless_protocol::dialect::ReplyError;
use keyless_protocol::model::HttpError;
use reqwest::{Client, RequestBuilder, Url, redirect};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::journal_guard::JournalGuard;
use crate::client::http_client;
use crate::journal::Outcome;
use crate::redact::REDACTED;
use crate::response::JSON;
use crate::tape::{
    Body, ExchangeResult, PendingExchange, ProxyRequest, Recorder, Response, ResponseCapture, UpstreamRequest,
    remove_hop_headers,
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// How long the end of a recording waits for responses whose client has disconnected.
const PENDING_RESPONSE_TIMEOUT: Duration = Duration::from_secs(20);

/// Forwards requests while recording. Its clients are built on first use, since loading root certificates is slow.
#[derive(Default)]
pub(super) struct RecordingProxy {
    loopback_client: OnceLock<Result<Client, String>>,
    remote_client: OnceLock<Result<Client, String>>,
}

/// Forwards one request and reports its result to the recorder.
struct ProxyTask {
    exchange: PendingExchange,
}

/// The connection to the client.
struct Downstream {
    head: Option<oneshot::Sender<(StatusCode, HeaderMap)>>,
    body: mpsc::UnboundedSender<io::Result<Bytes>>,
    journal_guard: JournalGuard,
}

impl Recorder {
    /// Waits for the responses that the proxy is still reading. Stop the mock first.
    pub async fn wait_for_pending_responses(&self) {
        // A response that is incomplete after the timeout is reported as abandoned.
        let _ = timeout(PENDING_RESPONSE_TIMEOUT, self.pending_exchanges.closed()).await;
    }
}

impl RecordingProxy {
    /// Starts the exchange, and returns when the response's head is available.
    pub async fn forward_request(
        &self,
        ProxyRequest { request, exchange }: ProxyRequest,
        journal_guard: JournalGuard,
    ) -> HttpResponse {
        let ((head, head_receiver), (body, mut chunks)) = (oneshot::channel(), mpsc::unbounded_channel());
        let client = Downstream { head: Some(head), body, journal_guard };
        tokio::spawn(ProxyTask { exchange }.run_exchange(self.build_request(request), client));
        let (status, headers) = head_receiver.await.unwrap_or((StatusCode::BAD_GATEWAY, HeaderMap::new()));
        let chunks = stream::poll_fn(move |context| chunks.poll_recv(context)).then(async |chunk| {
            // hyper discards its buffer on a body error, and flushes it when the body is pending.
            if chunk.is_err() {
                tokio::task::yield_now().await;
            }
            chunk
        });
        let mut response = HttpResponse::new(HttpBody::from_stream(chunks));
        (*response.status_mut(), *response.headers_mut()) = (status, headers);
        response
    }

    fn build_request(
        &self,
        UpstreamRequest { method, url, headers, body }: UpstreamRequest,
    ) -> Result<RequestBuilder, String> {
        let builder = self.get_client(&url)?.request(method, url).headers(headers);
        Ok(if body.is_empty() { builder } else { builder.body(body) })
    }

    /// The clients follow no redirect, which would send the key to another host.
    fn get_client(&self, url: &Url) -> Result<&Client, String> {
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let is_loopback = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
        let client = if is_loopback { &self.loopback_client } else { &self.remote_client }.get_or_init(|| {
            let builder = http_client().redirect(redirect::Policy::none()).connect_timeout(CONNECT_TIMEOUT);
            let client = if is_loopback { builder.no_proxy() } else { builder }.build();
            client.map_err(|error| format!("{:#}", anyhow::Error::new(error)))
        });
        client.as_ref().map_err(String::clone)
    }
}

impl Downstream {
    /// Does nothing if the head was sent. A send fails only if the client has disconnected.
    fn send_head(&mut self, status: StatusCode, headers: HeaderMap) {
        if let Some(head) = self.head.take() {
            self.journal_guard.set_status(status.as_u16());
            let _ = head.send((status, headers));
        }
    }

    fn send_chunk(&self, bytes: io::Result<Vec<u8>>) {
        let _ = self.body.send(bytes.map(Bytes::from));
    }
}

impl ProxyTask {
    async fn run_exchange(self, request: Result<RequestBuilder, String>, mut client: Downstream) {
        let result = async { self.forward_exchange(request?, &mut client).await }.await;
        let Err(reason) = result else { return };
        self.report_result(ExchangeResult::Failed(reason.clone()), &mut client);
        if client.head.is_none() {
            return client.send_chunk(Err(io::Error::other(reason)));
        }
        let (_, body) = self.exchange.dialect.encode_error(&HttpError::new(502, format!("mock: {reason}")), "");
        client.send_head(
            StatusCode::BAD_GATEWAY,
            HeaderMap::from_iter([(header::CONTENT_TYPE, HeaderValue::from_static(JSON))]),
        );
        client.send_chunk(Ok(body));
    }

    /// Returns an error if the upstream sends no response that can be forwarded.
    async fn forward_exchange(&self, request: RequestBuilder, client: &mut Downstream) -> Result<(), String> {
        let request_time = self.exchange.is_paced().then(Instant::now);
        let mut upstream = tokio::select! {
            response = request.send() => response.map_err(|error| format_error("cannot reach the upstream", error))?,
            () = client.body.closed(), if !self.exchange.is_side => return Ok(()),
        };
        let (status, headers) = (upstream.status(), remove_hop_headers(upstream.headers()));
        if status.is_redirection() {
            return Err(format!("the upstream redirects ({status}), and a key is sent only to the configured URL"));
        }
        if let Some(encoding) = headers.get(header::CONTENT_ENCODING).filter(|&encoding| encoding != "identity") {
            return Err(format!("the response has the unsupported content encoding {encoding:?}"));
        }
        self.exchange.add_response_secrets(&headers);
        let mut capture = ResponseCapture::new(
            status,
            &headers,
            self.exchange.dialect.get_framing(),
            self.exchange.expects_stream,
            request_time,
        );
        if capture.is_incremental() {
            client.send_head(status, headers.clone());
        }

        let (mut is_connected, mut has_final_event, mut unsent_bytes) = (true, false, Vec::new());
        loop {
            let chunk = tokio::select! {
                chunk = upstream.chunk() => chunk,
                () = client.body.closed(), if is_connected => {
                    is_connected = false;
                    // A client can disconnect at the stop reason or at an error, before the final event.
                    if has_final_event || !(self.exchange.is_side || self.is_complete(&capture.response.body)) {
                        return Ok(());
                    }
                    continue;
                }
            };
            let chunk = match chunk {
                Ok(Some(chunk)) => chunk,
                Err(_) if has_final_event || self.reports_error(&capture.response.body) => break,
                Err(error) => return Err(format_error("the upstream's response was truncated", error)),
                Ok(None) => break,
            };
            let events = capture.push_chunk(&chunk)?;
            // The exchange is recorded before the client has the final event, so the client's exit cannot lose it.
            if self.exchange.is_generation
                && !has_final_event
                && events.iter().any(|event| self.exchange.dialect.is_final_event(event))
            {
                has_final_event = true;
                self.record_response(capture.response.clone(), client);
            }
            unsent_bytes.extend_from_slice(&chunk);
            if capture.is_incremental() {
                // A hidden key can span two chunks, but not two lines.
                let find_line_end = || memchr::memrchr(b'\n', &unsent_bytes).map_or(0, |index| index + 1);
                let length =
                    if self.exchange.get_hidden_key().is_some() { find_line_end() } else { unsent_bytes.len() };
                client.send_chunk(Ok(self.remove_hidden_key(unsent_bytes.drain(..length).collect())));
            }
        }
        client.send_head(status, headers);
        let response = capture.finish();
        if !has_final_event || self.is_complete(&response.body) {
            self.record_response(response, client);
        }
        client.send_chunk(Ok(self.remove_hidden_key(unsent_bytes)));
        Ok(())
    }

    fn reports_error(&self, body: &Body) -> bool {
        matches!(body.decode(self.exchange.dialect), Err(ReplyError::Provider(_)))
    }

    fn is_complete(&self, body: &Body) -> bool {
        matches!(body.decode(self.exchange.dialect), Ok(_) | Err(ReplyError::Provider(_)))
    }

    fn record_response(&self, response: Response, client: &mut Downstream) {
        let result = match response.status {
            // Such a body can contain part of the key.
            status @ (401 | 403) => ExchangeResult::Failed(format!("the upstream refused the key (status {status})")),
            _ if !response.has_success_status() || !self.exchange.is_generation => ExchangeResult::Completed(response),
            _ => match (self.redact_for_journal(&response.body).decode(self.exchange.dialect), &response.body) {
                (Ok(decoded), _) => {
                    client.journal_guard.record.upstream_reply.get_or_init(|| decoded.into());
                    ExchangeResult::Completed(response)
                }
                // A complete JSON body without a stop reason is, for example, a queued background response.
                (Err(ReplyError::Provider(_)), _) | (Err(ReplyError::Incomplete), Body::Text(_)) => {
                    ExchangeResult::Completed(response)
                }
                (Err(error), _) => ExchangeResult::Failed(error.to_string()),
            },
        };
        self.report_result(result, client);
    }

    fn report_result(&self, result: ExchangeResult, client: &mut Downstream) {
        let is_success =
            matches!(&result, ExchangeResult::Completed(response) if !response.is_error(self.exchange.dialect));
        self.exchange.set_result(result);
        client.journal_guard.finish_with_outcome(if is_success { Outcome::Completed } else { Outcome::Fault });
    }

    fn redact_for_journal(&self, body: &Body) -> Body {
        let mut body = body.clone();
        if let Some(key) = self.exchange.get_hidden_key() {
            body.list_documents_mut().into_iter().for_each(|document| *document = document.replace(key, REDACTED));
        }
        body
    }

    fn remove_hidden_key(&self, bytes: Vec<u8>) -> Vec<u8> {
        match self.exchange.get_hidden_key().filter(|key| memchr::memmem::find(&bytes, key.as_bytes()).is_some()) {
            Some(key) => String::from_utf8_lossy(&bytes).replace(key, REDACTED).into(),
            None => bytes,
        }
    }
}

/// Omits the URL, whose query can contain a key.
fn format_error(context: &str, error: reqwest::Error) -> String {
    format!("{context}: {}", anyhow::Error::new(error.without_url()).root_cause())
}
