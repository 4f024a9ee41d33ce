//! The control API's router, and its routes for the journal, problems, scripts and signals.

use std::sync::Arc;

use axum::extract::rejection::{QueryRejection, StringRejection};
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::{get, post, put};
use axum::{Extension, Json, Router};
use keyless_config::yaml;
use serde::Deserialize;
use serde_json::json;

use super::blocking::run_blocking;
use super::{tape, viewer};
use crate::engine::{Engine, Scope};
use crate::journal::{Outcome, Summary};
use crate::response::JSON;
use crate::script::{Script, ScriptError};
use crate::server::error::ControlError;

type ScopeExtension = Extension<Arc<Scope>>;

/// Returns the router of the control API. Each request must have its scope as an extension.
pub(crate) fn build_router(engine: Arc<Engine>) -> Router {
    Router::new()
        .route("/_mock/requests", get(list_requests))
        .route("/_mock/problems", get(list_problems))
        .route("/_mock/script", put(set_script).post(set_script))
        .route("/_mock/reset", post(reset_scope))
        .route("/_mock/release/{signal}", post(raise_signal))
        .merge(tape::build_routes())
        .merge(viewer::build_routes())
        .fallback(|| async { ControlError(StatusCode::NOT_FOUND, ENDPOINT_HELP.to_owned()) })
        .method_not_allowed_fallback(|| async {
            ControlError(StatusCode::METHOD_NOT_ALLOWED, ENDPOINT_HELP.to_owned())
        })
        .layer(DefaultBodyLimit::max(yaml::MAX_FILE_BYTES))
        .with_state(engine)
}

const ENDPOINT_HELP: &str = "the control API has GET /_mock/requests, GET /_mock/problems, \
    PUT /_mock/script, PUT and DELETE /_mock/tape, POST /_mock/tape/save, POST /_mock/reset and POST /_mock/release/SIGNAL";

/// The query parameters of `GET /_mock/requests`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RequestFilter {
    /// The exclusive lower bound of ids.
    after: Option<u64>,
    /// The maximum number of results.
    limit: Option<usize>,
    conversation: Option<String>,
    session: Option<String>,
    dialect: Option<String>,
    /// A side request kind, or `none`.
    side: Option<String>,
    rule: Option<String>,
    fault: Option<String>,
    outcome: Option<Outcome>,
    /// Accepted here because `ControlAuth` reads it from the same query.
    #[serde(rename = "token")]
    _token: Option<String>,
}

impl RequestFilter {
    fn matches_request(&self, request: &Summary) -> bool {
        let text_filters = [
            (&self.conversation, request.conversation.as_deref()),
            (&self.session, request.session.as_deref()),
            (&self.dialect, request.dialect),
            (&self.side, request.side.or(Some("none"))),
            (&self.rule, request.rule.as_deref()),
            (&self.fault, request.fault),
        ];
        text_filters.into_iter().all(|(expected, actual)| expected.is_none() || expected.as_deref() == actual)
            && self.after.is_none_or(|after| request.id > after)
            && self.outcome.is_none_or(|outcome| request.outcome == outcome)
    }
}

async fn list_requests(
    State(engine): State<Arc<Engine>>,
    Extension(scope): ScopeExtension,
    filter: Result<Query<RequestFilter>, QueryRejection>,
) -> Result<impl IntoResponse, ControlError> {
    let Query(filter) = filter.map_err(|error| ControlError(error.status(), error.body_text()))?;
    let (records, dropped) = engine.journal.list_records(scope.name.as_deref());
    // Entries are serialized one at a time, because each is several times the size of its record.
    let body = run_blocking(move || {
        let mut body = br#"{"requests":["#.to_vec();
        let matching_records = records.iter().filter(|record| filter.matches_request(&record.to_summary()));
        for (index, record) in matching_records.take(filter.limit.unwrap_or(usize::MAX)).enumerate() {
            body.extend((index > 0).then_some(b','));
            serde_json::to_writer(&mut body, &record.to_entry()).expect("an entry has string keys");
        }
        body.extend(format!(r#"],"dropped":{dropped}}}"#).bytes());
        body
    });
    Ok(([(header::CONTENT_TYPE, JSON)], body.await?))
}

async fn list_problems(State(engine): State<Arc<Engine>>, Extension(scope): ScopeExtension) -> impl IntoResponse {
    Json(json!({"problems": engine.list_current_problems(&scope)}))
}

async fn set_script(
    State(engine): State<Arc<Engine>>,
    Extension(scope): ScopeExtension,
    text: Result<String, StringRejection>,
) -> Result<StatusCode, ControlError> {
    let text = text.map_err(|error| ControlError(error.status(), error.body_text()))?;
    let result = run_blocking(move || engine.set_script(&scope, parse_script(&text)?)).await?;
    result.map_err(|error| ControlError(StatusCode::BAD_REQUEST, error.to_string()))?;
    Ok(StatusCode::NO_CONTENT)
}

/// Parses YAML, JSON or a list of behaviours. `text` is never a path, so that a client cannot read files.
fn parse_script(text: &str) -> Result<Script, ScriptError> {
    if text.contains(':') {
        return Ok(yaml::parse("script", text)?);
    }
    match Script::from_names(text.trim().trim_matches('"'))? {
        Script { delays_listening: true, .. } => {
            Err(ScriptError::Names("`connection_refused` is valid only at server startup".to_owned()))
        }
        script => Ok(script),
    }
}

async fn reset_scope(State(engine): State<Arc<Engine>>, Extension(scope): ScopeExtension) -> StatusCode {
    engine.reset_scope(&scope);
    StatusCode::NO_CONTENT
}

async fn raise_signal(Extension(scope): ScopeExtension, Path(signal): Path<String>) -> StatusCode {
    scope.signals.raise_signal(&signal);
    StatusCode::NO_CONTENT
}
