//! The live viewer and the endpoints that it polls. They have the control API's authorization.

use std::collections::HashSet;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::{Method, StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Extension, Json, Router};
use keyless_viewer::TimelineRow;
use serde_json::json;
use tokio::task::spawn_blocking;

use crate::engine::{Engine, Scope};

const MAX_PROBLEM_COUNT: usize = 100;

/// Returns the viewer's routes.
pub(super) fn build_routes() -> Router<Arc<Engine>> {
    Router::new()
        .route("/_mock/", get(get_page))
        .route("/_mock/page/index", get(get_index))
        .route("/_mock/page/rows/{ids}", get(get_rows))
}

/// Redirects from the root of the server or of a scope to its viewer. `path` is that of `uri` without the scope.
pub(crate) fn redirect_to_viewer(method: &Method, uri: &Uri, path: &str) -> Option<Response> {
    (matches!(path, "" | "/" | "/_mock") && method == Method::GET).then(|| {
        let scope = &uri.path()[..uri.path().len() - path.len()];
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        Redirect::temporary(&format!("{scope}/_mock/{query}")).into_response()
    })
}

async fn get_page() -> impl IntoResponse {
    // The rest of the policy is in a `<meta>` element, where `frame-ancestors` has no effect.
    let headers = [(header::CONTENT_SECURITY_POLICY, "frame-ancestors 'none'"), (header::CACHE_CONTROL, "no-store")];
    (headers, Html(keyless_viewer::render_live_viewer()))
}

/// Returns the id ranges of the journal, so that the viewer can fetch the missing rows.
async fn get_index(State(engine): State<Arc<Engine>>, Extension(scope): Extension<Arc<Scope>>) -> impl IntoResponse {
    // The revision is read first, so that the next poll detects a concurrent change.
    let revision = engine.journal.get_revision();
    let (records, dropped) = engine.journal.list_records(scope.name.as_deref());
    let id_ranges = records.chunk_by(|record, next| record.id + 1 == next.id);
    let problems = engine.list_current_problems(&scope);
    Json(json!({
        "revision": revision,
        "scope": scope.name,
        "ranges": id_ranges.map(|range| [range[0].id, range[range.len() - 1].id]).collect::<Vec<_>>(),
        "first_started_ms": records.first().map(|record| record.started_ms),
        "dropped": dropped,
        "problem_count": problems.len(),
        "problems": problems[..problems.len().min(MAX_PROBLEM_COUNT)],
    }))
}

/// Returns the rows of the requests in the comma-separated list `ids`.
async fn get_rows(
    State(engine): State<Arc<Engine>>,
    Extension(scope): Extension<Arc<Scope>>,
    Path(ids): Path<String>,
) -> Result<Json<Vec<TimelineRow>>, StatusCode> {
    let ids: HashSet<u64> =
        ids.split(',').map(str::parse).collect::<Result<_, _>>().or(Err(StatusCode::BAD_REQUEST))?;
    let rows = spawn_blocking(move || {
        let (records, _) = engine.journal.list_records(scope.name.as_deref());
        let requested_records = records.iter().filter(|record| ids.contains(&record.id));
        requested_records.map(|record| TimelineRow::from_entry(&json!(record.to_entry()))).collect()
    });
    rows.await.map(Json).or(Err(StatusCode::INTERNAL_SERVER_ERROR))
}
