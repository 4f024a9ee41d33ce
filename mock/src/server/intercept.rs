//! The command's HTTPS proxy. It terminates TLS for providers' hosts and tunnels all other traffic.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::http::{Method, Request, StatusCode};
use axum::response::{IntoResponse, Response};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use keyless_protocol::provider::{self, HostPattern, PROVIDERS, Target};
use parking_lot::Mutex;
use rustls::server::Acceptor;
use tokio::io::{AsyncReadExt, copy_bidirectional, join};
use tokio::net::TcpStream;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::Instant;
use tokio_rustls::LazyConfigAcceptor;

use super::certificate::CertificateAuthority;
use super::connection;
use super::handler::Handler;
use super::reset::ResetHandle;
use super::tunnel::{self, HTTP_PORT, HTTPS_PORT, Stream};
use super::user_proxy::UserProxy;
use crate::problem::{Problem, ProblemKind};

/// The hosts to intercept, and the CA that signs their certificates.
pub(crate) struct Interceptor {
    gateways: Vec<HostPattern>,
    authority: CertificateAuthority,
}

impl Interceptor {
    /// Generates a CA for the providers' hosts and for `gateways`.
    pub fn new(gateways: Vec<HostPattern>) -> anyhow::Result<Self> {
        Ok(Self { gateways, authority: CertificateAuthority::generate()? })
    }

    /// Returns the pattern of every intercepted host.
    pub fn list_hosts(&self) -> impl Iterator<Item = &HostPattern> {
        PROVIDERS.iter().flat_map(|provider| provider.hosts).chain(&self.gateways)
    }

    /// Returns the CA's certificate in PEM format.
    pub fn get_certificate_pem(&self) -> String {
        self.authority.get_certificate_pem()
    }

    /// Returns the target of requests to `host`, or `None` if `host` is not intercepted.
    fn find_target(&self, is_tls: bool, host: &str, port: u16) -> Option<Target> {
        self.list_hosts().find(|pattern| pattern.matches_host(host))?;
        let (scheme, default_port) = if is_tls { ("https", HTTPS_PORT) } else { ("http", HTTP_PORT) };
        let port_suffix = if port == default_port { String::new() } else { format!(":{port}") };
        let origin = format!("{scheme}://{}{port_suffix}", host.trim_end_matches('.'));
        Some(Target { provider: provider::find_by_host(host), origin: Some(origin.into()) })
    }
}

/// A running proxy. It listens on 127.0.0.1 whatever the mock's address is, so no other machine can tunnel through it.
pub(crate) struct ProxyServer {
    address: SocketAddr,
    state: Arc<ProxyState>,
    stop_sender: oneshot::Sender<()>,
    accept_task: JoinHandle<()>,
}

impl ProxyServer {
    /// Listens on a free port. Connections to intercepted hosts fail until `listen_time`.
    pub(super) fn start(interceptor: Interceptor, handler: Arc<Handler>, listen_time: Instant) -> io::Result<Self> {
        let listener = connection::bind_socket((Ipv4Addr::LOCALHOST, 0).into())?.listen(connection::BACKLOG)?;
        let address = listener.local_addr()?;
        let user_proxy = UserProxy::from_environment();
        let state =
            Arc::new(ProxyState { interceptor, handler, listen_time, user_proxy, handshakes: Mutex::default() });
        let serve = {
            let state = state.clone();
            move |socket| state.clone().serve_connection(socket)
        };
        let (stop_sender, stop_receiver) = oneshot::channel();
        Ok(Self {
            address,
            state,
            stop_sender,
            accept_task: tokio::spawn(connection::accept_connections(listener, serve, stop_receiver)),
        })
    }

    /// Returns the value for `HTTPS_PROXY`.
    pub fn get_url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Returns the intercepted hosts and their CA.
    pub fn get_interceptor(&self) -> &Interceptor {
        &self.state.interceptor
    }

    /// Closes every connection, and returns a problem for each host whose TLS handshake a client rejected.
    pub async fn stop(self) -> Vec<Problem> {
        drop(self.stop_sender);
        // It fails only if the runtime is shutting down, which closes the connections too.
        let _ = self.accept_task.await;
        let handshakes = self.state.handshakes.lock();
        let messages = handshakes.iter().filter_map(|(host, outcome)| outcome.describe_failure(host));
        messages.map(|message| Problem::new(ProblemKind::Refused, message)).collect()
    }
}

/// The outcome of a TLS handshake. For each host, the greatest one is reported.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum HandshakeOutcome {
    /// The client sent its hello, then disconnected without an alert. It rejected the certificate or was cancelled.
    Incomplete,
    Completed,
    Http2Required,
    Failed(String),
}

impl HandshakeOutcome {
    fn from_error(error: &io::Error) -> Self {
        match error.get_ref().and_then(|cause| cause.downcast_ref()) {
            Some(rustls::Error::NoApplicationProtocol) => Self::Http2Required,
            Some(cause) => Self::Failed(cause.to_string()),
            None => Self::Incomplete,
        }
    }

    fn describe_failure(&self, host: &str) -> Option<String> {
        let cause = match self {
            Self::Completed => return None,
            Self::Http2Required => {
                return Some(format!(
                    "a client of {host} requires HTTP/2, as gRPC does, but the mock serves HTTP/1.1; use its REST transport"
                ));
            }
            Self::Incomplete => "the client disconnected",
            Self::Failed(cause) => cause,
        };
        Some(format!(
            "the TLS handshake for {host} failed ({cause}); make the client trust the mock's CA, which is in the file \
             $MOCK_CA_FILE, or set its base URL from $MOCK_URL"
        ))
    }
}

/// What a connection carries after a successful `CONNECT`.
enum Destination {
    Mock { target: Target, host: String, is_tls: bool },
    Remote(Box<dyn Stream>),
}

struct ProxyState {
    interceptor: Interceptor,
    handler: Arc<Handler>,
    listen_time: Instant,
    user_proxy: UserProxy,
    handshakes: Mutex<BTreeMap<String, HandshakeOutcome>>,
}

impl ProxyState {
    async fn serve_connection(self: Arc<Self>, mut socket: TcpStream) {
        let (reset_handle, connected) = (ResetHandle::default(), Mutex::new(None));
        let service = service_fn(|request| {
            Box::pin(async { Ok::<_, Infallible>(self.handle_proxy_request(request, &connected, &reset_handle).await) })
        });
        // An error means that the client disconnected or did not send HTTP, or that a response requested a reset.
        let connection = http1::Builder::new().serve_connection(reset_handle.wrap_stream(&mut socket), service);
        let buffered_bytes = connection.without_shutdown().await.map(|parts| parts.read_buf);
        if let (Ok(buffered_bytes), Some(destination)) = (buffered_bytes, connected.into_inner()) {
            let (reader, writer) = socket.split();
            let mut stream = join(buffered_bytes.as_ref().chain(reader), writer);
            match destination {
                Destination::Remote(mut remote) => drop(copy_bidirectional(&mut stream, &mut remote).await),
                Destination::Mock { target, is_tls: false, .. } => {
                    self.serve_http(stream, &target, &reset_handle).await
                }
                Destination::Mock { target, host, .. } => {
                    if let Some(stream) = self.accept_tls(stream, host).await {
                        self.serve_http(stream, &target, &reset_handle).await;
                    }
                }
            }
        }
        reset_handle.reset_if_requested(&socket).await;
    }

    /// Handles a proxy request. For a successful `CONNECT`, stores the destination in `connected`.
    async fn handle_proxy_request(
        &self,
        request: Request<Incoming>,
        connected: &Mutex<Option<Destination>>,
        reset_handle: &ResetHandle,
    ) -> Response {
        let uri = request.uri();
        let Some(host) = uri.host().map(str::to_ascii_lowercase) else {
            return (StatusCode::BAD_REQUEST, "mock: the proxy expects CONNECT or an absolute URL").into_response();
        };
        let is_tls = uri.scheme_str().map_or(uri.port_u16() != Some(HTTP_PORT), |scheme| scheme == "https");
        let port = uri.port_u16().unwrap_or(if is_tls { HTTPS_PORT } else { HTTP_PORT });
        let build_error = |cause: anyhow::Error| {
            (StatusCode::BAD_GATEWAY, format!("mock: cannot connect to {host}:{port}: {cause:#}")).into_response()
        };
        let destination = match (self.interceptor.find_target(is_tls, &host, port), request.method() == Method::CONNECT)
        {
            (Some(_), _) if Instant::now() < self.listen_time => {
                return build_error(io::Error::from(io::ErrorKind::ConnectionRefused).into());
            }
            (Some(target), false) => return self.handler.handle_intercepted(request, &target, reset_handle).await,
            (None, false) => {
                return tunnel::forward_request(&self.user_proxy, request, port).await.unwrap_or_else(build_error);
            }
            (Some(target), true) => Destination::Mock { target, host, is_tls },
            (None, true) => match tunnel::open_tunnel(&self.user_proxy, &host, port).await {
                Ok(remote) => Destination::Remote(remote),
                Err(cause) => return build_error(cause),
            },
        };
        *connected.lock() = Some(destination);
        StatusCode::OK.into_response()
    }

    /// Performs the TLS handshake as `host`, and records its outcome.
    async fn accept_tls(&self, stream: impl Stream, host: String) -> Option<impl Stream> {
        let hello = LazyConfigAcceptor::new(Acceptor::default(), stream).await.ok()?;
        let result = match self.interceptor.authority.build_server_config(host.trim_end_matches('.')) {
            Ok(config) => {
                // Recorded first, because the command can exit before this task reads the client's alert.
                self.record_handshake(&host, HandshakeOutcome::Incomplete);
                hello.into_stream(config).await.map_err(|error| HandshakeOutcome::from_error(&error))
            }
            Err(error) => Err(HandshakeOutcome::Failed(error.to_string())),
        };
        let (stream, outcome) =
            result.map_or_else(|outcome| (None, outcome), |stream| (Some(stream), HandshakeOutcome::Completed));
        self.record_handshake(&host, outcome);
        stream
    }

    fn record_handshake(&self, host: &str, outcome: HandshakeOutcome) {
        let mut handshakes = self.handshakes.lock();
        if handshakes.get(host).is_none_or(|previous| *previous < outcome) {
            handshakes.insert(host.to_owned(), outcome);
        }
    }

    async fn serve_http(&self, stream: impl Stream, target: &Target, reset_handle: &ResetHandle) {
        let service = service_fn(|request| async {
            Ok::<_, Infallible>(self.handler.handle_intercepted(request, target, reset_handle).await)
        });
        // The journal has already recorded whatever ended the connection.
        let _ = http1::Builder::new().serve_connection(reset_handle.wrap_stream(stream), service).await;
    }
}
