//! Routes a request to the control API or the engine, and executes the engine's action.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use axum::Router;
use axum::http::{Request, StatusCode};
use axum::response::{IntoResponse, Response};
use http_body_util::BodyExt;
use hyper::body::{Body as _, Incoming};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use keyless_protocol::dialect::RequestHead;
use keyless_protocol::model::HttpError;
use keyless_protocol::provider::{self, Provider, Target};

use super::auth::ControlAuth;
use super::control::{build_router, redirect_to_viewer};
use super::error::ControlError;
use super::journal_guard::JournalGuard;
use super::proxy::RecordingProxy;
use super::reset::ResetHandle;
use super::send::send_response;
use super::wait::wait_for_condition;
use crate::engine::{Action, Engine, IncomingRequest, Scope};
use crate::journal::get_unix_time_ms;

const MAX_BODY_BYTES: usize = 64 << 20;
const SCOPE_PREFIX: &str = "/scopes/";
const CONTROL_PREFIX: &str = "/_mock";

/// Serves the requests of all connections.
pub(super) struct Handler {
    engine: Arc<Engine>,
    auth: ControlAuth,
    /// Built on first use, since most servers receive no control request.
    control_router: OnceLock<TowerToHyperService<Router>>,
    proxy: RecordingProxy,
}

impl Handler {
    /// Creates a handler whose control API is protected by `auth`.
    pub fn new(engine: Arc<Engine>, auth: ControlAuth) -> Self {
        Self { engine, auth, control_router: OnceLock::new(), proxy: RecordingProxy::default() }
    }

    /// Serves a request that was sent to the mock's own address.
    pub async fn handle_request(&self, request: Request<Incoming>, reset_handle: &ResetHandle) -> Response {
        let uri = request.uri().clone();
        let (scope, path) = split_scope(uri.path());
        if let Some(redirect) = redirect_to_viewer(request.method(), &uri, path) {
            return redirect;
        }
        let control_path =
            path.strip_prefix(CONTROL_PREFIX).filter(|suffix| suffix.is_empty() || suffix.starts_with('/'));
        if control_path.is_some()
            && let Err(error) = self.auth.authorize_request(request.headers(), uri.query().unwrap_or_default())
        {
            return error.into_response();
        }
        let scope = match scope
            .map_or_else(|| Ok(self.engine.scopes.get_root()), |name| self.engine.scopes.get_or_create(name))
        {
            Ok(scope) => scope,
            Err(message) => return ControlError(StatusCode::BAD_REQUEST, message).into_response(),
        };
        match control_path {
            // Boxed to reduce the size of each connection's future.
            Some(_) => Box::pin(self.handle_control_request(request, scope, path)).await,
            None => {
                let (provider, path) = split_provider(path);
                let target = Target { provider, origin: None };
                self.handle_provider_request(request, &scope, &target, &path, reset_handle).await
            }
        }
    }

    /// Serves a request that was sent to `target.origin`. No path selects a scope, a provider or the control API.
    pub async fn handle_intercepted(
        &self,
        request: Request<Incoming>,
        target: &Target,
        reset_handle: &ResetHandle,
    ) -> Response {
        let uri = request.uri().clone();
        self.handle_provider_request(request, &self.engine.scopes.get_root(), target, uri.path(), reset_handle).await
    }

    async fn handle_control_request(&self, mut request: Request<Incoming>, scope: Arc<Scope>, path: &str) -> Response {
        let unscoped_uri = format!("{path}?{}", request.uri().query().unwrap_or_default());
        *request.uri_mut() = unscoped_uri.parse().expect("the end of a valid target is valid");
        request.extensions_mut().insert(scope);
        let router = self.control_router.get_or_init(|| TowerToHyperService::new(build_router(self.engine.clone())));
        let Ok(response) = router.call(request).await;
        response
    }

    async fn handle_provider_request(
        &self,
        request: Request<Incoming>,
        scope: &Scope,
        target: &Target,
        path: &str,
        reset_handle: &ResetHandle,
    ) -> Response {
        let started_ms = get_unix_time_ms();
        let (record, action) = {
            let (parts, body) = request.into_parts();
            let body = read_body(body).await;
            let query = parts.uri.query().unwrap_or_default();
            let head = RequestHead { method: &parts.method, path, query, headers: &parts.headers };
            self.engine.handle_request(scope, IncomingRequest { head, target, body, started_ms })
        };
        let journal_guard = JournalGuard::new(self.engine.clone(), record);
        match action {
            Action::Respond { plan, outcome, condition } => {
                if let Some(condition) = &condition {
                    wait_for_condition(condition, &scope.signals).await;
                }
                send_response(plan, outcome, journal_guard, reset_handle).await
            }
            Action::Proxy(request) => Box::pin(self.proxy.forward_request(*request, journal_guard)).await,
        }
    }
}

/// Splits `/scopes/NAME/rest` into the name and `/rest`.
fn split_scope(path: &str) -> (Option<&str>, &str) {
    let Some(scoped) = path.strip_prefix(SCOPE_PREFIX) else {
        return (None, path);
    };
    let (name, suffix) = scoped.split_at(scoped.find('/').unwrap_or(scoped.len()));
    (Some(name), suffix)
}

/// Splits `/providers/NAME/rest` into the provider and `/rest`. An unknown name stays in the path.
fn split_provider(path: &str) -> (Option<&'static Provider>, Cow<'_, str>) {
    let split = path.strip_prefix(provider::PATH_PREFIX).and_then(|prefixed| {
        let (name, suffix) = prefixed.split_at(prefixed.find('/').unwrap_or(prefixed.len()));
        let provider = provider::find_by_name(name)?;
        Some((Some(provider), provider.deduplicate_base_path(if suffix.is_empty() { "/" } else { suffix })))
    });
    split.unwrap_or((None, path.into()))
}

/// Reads `body` into a buffer of its exact size, which the journal retains.
async fn read_body(mut body: Incoming) -> Result<Vec<u8>, HttpError> {
    let build_size_error =
        || HttpError::new(413, format!("mock: the request is over the limit of {} MB", MAX_BODY_BYTES >> 20));
    let content_length = body.size_hint().lower();
    if content_length > MAX_BODY_BYTES as u64 {
        return Err(build_size_error());
    }
    let mut bytes = Vec::with_capacity(content_length as usize);
    while let Some(frame) = body.frame().await {
        let frame = frame
            .map_err(|error| HttpError::new_bad_request(format!("mock: the request body was truncated: {error}")))?;
        let Some(data) = frame.data_ref() else {
            continue;
        };
        if bytes.len() + data.len() > MAX_BODY_BYTES {
            return Err(build_size_error());
        }
        bytes.extend_from_slice(data);
    }
    bytes.shrink_to_fit();
    Ok(bytes)
}
