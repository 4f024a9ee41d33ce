//! The control API's routes for a scope's own tape.

use std::sync::Arc;

use axum::extract::State;
use axum::extract::rejection::StringRejection;
use axum::http::StatusCode;
use axum::routing::{post, put};
use axum::{Extension, Json, Router};
use serde_json::{Value, json};

use super::blocking::run_blocking;
use crate::engine::{Engine, Scope};
use crate::server::error::ControlError;
use crate::tape::TapeMode;

/// Returns the routes under `/_mock/tape`.
pub(super) fn build_routes() -> Router<Arc<Engine>> {
    Router::new().route("/_mock/tape", put(select_tape).delete(discard_tape)).route("/_mock/tape/save", post(save_tape))
}

async fn select_tape(
    State(engine): State<Arc<Engine>>,
    Extension(scope): Extension<Arc<Scope>>,
    name: Result<String, StringRejection>,
) -> Result<StatusCode, ControlError> {
    let name = name.map_err(|error| ControlError(error.status(), error.body_text()))?;
    let result = run_blocking(move || engine.select_tape(&scope, name.trim())).await?;
    result.map(|()| StatusCode::NO_CONTENT).map_err(|message| ControlError(StatusCode::BAD_REQUEST, message))
}

async fn discard_tape(Extension(scope): Extension<Arc<Scope>>) -> StatusCode {
    scope.get_selected_tape().iter().for_each(TapeMode::discard_recording);
    StatusCode::NO_CONTENT
}

async fn save_tape(Extension(scope): Extension<Arc<Scope>>) -> Result<Json<Value>, ControlError> {
    let Some(TapeMode::Record(recorder)) = scope.get_selected_tape() else {
        return Err(ControlError(StatusCode::BAD_REQUEST, "the scope is not recording a tape of its own".to_owned()));
    };
    recorder.wait_for_pending_responses().await;
    let summary = run_blocking(move || recorder.save())
        .await?
        .map_err(|error| ControlError(StatusCode::CONFLICT, error.to_string()))?;
    match summary.errors.is_empty() {
        true => Ok(Json(json!({"summary": summary.to_string(), "warnings": summary.warnings}))),
        false => Err(ControlError(StatusCode::CONFLICT, summary.errors.join("\n"))),
    }
}
