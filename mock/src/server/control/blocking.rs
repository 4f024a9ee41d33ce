//! Runs the blocking work of control requests.

use axum::http::StatusCode;
use tokio::task::spawn_blocking;

use crate::server::error::ControlError;

/// Runs `task` on the blocking thread pool. A panic becomes a 500 response.
pub(super) async fn run_blocking<T: Send + 'static>(
    task: impl FnOnce() -> T + Send + 'static,
) -> Result<T, ControlError> {
    spawn_blocking(task).await.map_err(|error| ControlError(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))
}
