//! The public handle of a running server, and its builder.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use keyless_config::print_diagnostic;
use serde_json::{Map, Value};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::Instant;

use super::auth::ControlAuth;
use super::connection;
use super::handler::Handler;
use super::intercept::{Interceptor, ProxyServer};
use crate::engine::Engine;
use crate::journal::{Journal, Observer};
use crate::problem::Problem;
use crate::redact::Redaction;
use crate::script::{Script, ScriptError};
use crate::settings::Settings;
use crate::tape::{Player, Recorder, TapeMode};

const DEFAULT_LISTEN_DELAY_MS: u32 = 750;

/// A mock provider, serving on the tokio runtime that started it until it is dropped.
pub struct Mock {
    url: String,
    address: SocketAddr,
    /// The end of `listen_delay_ms`.
    listen_time: Instant,
    handler: Arc<Handler>,
    engine: Arc<Engine>,
    auth: ControlAuth,
    stop_sender: oneshot::Sender<()>,
    accept_task: JoinHandle<()>,
}

/// Configures a [`Mock`].
#[derive(Default)]
pub struct Builder {
    script: Script,
    tape_mode: Option<TapeMode>,
    settings: Settings,
    variables: Map<String, Value>,
    address: Option<SocketAddr>,
    control_token: Option<String>,
    observer: Option<Observer>,
    redaction: Redaction,
}

/// A mock could not be started.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// The script cannot be rendered with the variables.
    #[error(transparent)]
    Script(#[from] ScriptError),
    /// The address cannot be bound.
    #[error("cannot listen on {address}: {cause}")]
    Listen { address: SocketAddr, cause: io::Error },
}

impl Builder {
    /// Sets the script. The default is `success`.
    pub fn script(self, script: Script) -> Self {
        Self { script, ..self }
    }

    /// Serves responses from `player` instead of a script.
    pub fn replay(self, player: Player) -> Self {
        Self { tape_mode: Some(TapeMode::Replay(player.into())), script: Script::empty(), ..self }
    }

    /// Forwards requests to the upstreams of `recorder` instead of using a script.
    pub fn record(self, recorder: Arc<Recorder>) -> Self {
        Self { tape_mode: Some(TapeMode::Record(recorder)), script: Script::empty(), ..self }
    }

    /// Uses `tape_mode` instead of a script.
    pub(crate) fn tape_mode(self, tape_mode: TapeMode) -> Self {
        Self { tape_mode: Some(tape_mode), script: Script::empty(), ..self }
    }

    /// Sets the server's settings.
    pub fn settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// Sets the variables of the script's templates, conditions and captures.
    pub fn variables(self, variables: Map<String, Value>) -> Self {
        Self { variables, ..self }
    }

    /// Sets the listen address. The default is a free port on 127.0.0.1.
    pub fn address(self, address: SocketAddr) -> Self {
        Self { address: Some(address), ..self }
    }

    /// Sets the control API's token. If it is `None` and the address is not loopback, a random one is generated.
    pub fn control_token(self, control_token: Option<String>) -> Self {
        Self { control_token, ..self }
    }

    /// Stores credential headers and query parameters in the journal as sent. For clients that have only dummy keys.
    pub fn without_journal_redaction(self) -> Self {
        Self { redaction: Redaction::Off, ..self }
    }

    /// Sets a callback for each request whose response has ended.
    pub(crate) fn observer(self, observer: Observer) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// Binds the address and serves on the current tokio runtime.
    pub async fn start(self) -> Result<Mock, StartError> {
        let listen_delay =
            self.settings.listen_delay_ms.or(self.script.delays_listening.then_some(DEFAULT_LISTEN_DELAY_MS));
        let engine = Arc::new(Engine::new(
            self.script,
            self.tape_mode,
            self.settings,
            &self.variables,
            self.observer,
            self.redaction,
        )?);
        let address = self.address.unwrap_or((Ipv4Addr::LOCALHOST, 0).into());
        let build_listen_error = |cause| StartError::Listen { address, cause };
        let socket = connection::bind_socket(address).map_err(build_listen_error)?;
        let client_address = get_client_address(socket.local_addr().map_err(build_listen_error)?);
        let listen_time = Instant::now() + Duration::from_millis(listen_delay.unwrap_or_default().into());
        let auth = ControlAuth::new(address.ip(), self.control_token);
        let handler = Arc::new(Handler::new(engine.clone(), auth.clone()));
        let serve = {
            let handler = handler.clone();
            move |stream| connection::serve_connection(stream, handler.clone())
        };
        let (stop_sender, mut stop_receiver) = oneshot::channel();
        let accept_task = match listen_delay {
            None => {
                let listener = socket.listen(connection::BACKLOG).map_err(build_listen_error)?;
                tokio::spawn(connection::accept_connections(listener, serve, stop_receiver))
            }
            Some(_) => tokio::spawn(async move {
                let stop_or_timeout = tokio::time::timeout_at(listen_time, &mut stop_receiver);
                if stop_or_timeout.await.is_err() {
                    match socket.listen(connection::BACKLOG) {
                        Ok(listener) => connection::accept_connections(listener, serve, stop_receiver).await,
                        Err(cause) => print_diagnostic!("mock: {}", StartError::Listen { address, cause }),
                    }
                }
            }),
        };
        Ok(Mock {
            url: format!("http://{client_address}"),
            address: client_address,
            listen_time,
            handler,
            engine,
            auth,
            stop_sender,
            accept_task,
        })
    }
}

/// Returns the address at which a client on this machine reaches a listener on `address`.
fn get_client_address(mut address: SocketAddr) -> SocketAddr {
    match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    address
}

impl Mock {
    /// Returns a builder with the default configuration.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Returns the origin, such as `http://127.0.0.1:41234`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Returns the IP address in [`Self::url`].
    pub(crate) fn get_ip(&self) -> IpAddr {
        self.address.ip()
    }

    /// Starts an HTTPS proxy that passes the requests for `interceptor`'s hosts to this mock.
    pub(crate) fn start_proxy(&self, interceptor: Interceptor) -> io::Result<ProxyServer> {
        ProxyServer::start(interceptor, self.handler.clone(), self.listen_time)
    }

    /// Returns the control API's token, if one is required.
    pub fn get_control_token(&self) -> Option<&str> {
        self.auth.get_token()
    }

    /// Returns the seed of the `random` behaviour.
    pub fn get_seed(&self) -> u64 {
        self.engine.seed
    }

    /// Returns the requests of all scopes.
    pub fn journal(&self) -> Journal {
        let (records, dropped) = self.engine.journal.list_records(None);
        Journal { requests: records.iter().map(|record| record.to_entry()).collect(), dropped }
    }

    /// Returns a counter that increases whenever the journal changes.
    pub fn revision(&self) -> u64 {
        self.engine.journal.get_revision()
    }

    /// Returns the problems reported so far, followed by the unused turns and tape entries.
    pub fn problems(&self) -> Vec<Problem> {
        self.engine.list_run_problems()
    }

    /// Waits until a request exceeds `max_requests`.
    pub async fn wait_for_request_limit(&self) {
        let mut receiver = self.engine.scopes.get_root().subscribe_to_request_limit();
        // `wait_for` fails only if the sender is dropped, and the root scope owns it.
        let _ = receiver.wait_for(|&is_over_limit| is_over_limit).await;
    }

    /// Raises `signal`, which releases all current and future replies that are held for it.
    pub fn release(&self, signal: &str) {
        self.engine.scopes.get_root().signals.raise_signal(signal);
    }

    /// Replaces the script. The journal is not cleared.
    pub fn set_script(&self, script: Script) -> Result<(), ScriptError> {
        self.engine.set_script(&self.engine.scopes.get_root(), script)
    }

    /// Stops the server, and waits until every connection has closed.
    pub async fn stop(self) {
        drop(self.stop_sender);
        // It fails only if the runtime is shutting down, which closes them too.
        let _ = self.accept_task.await;
    }
}

impl fmt::Debug for Mock {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Mock").field("url", &self.url).finish_non_exhaustive()
    }
}
