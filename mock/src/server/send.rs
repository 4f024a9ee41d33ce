//! Sends a [`ResponsePlan`] with its delays.

use std::convert::Infallible;
use std::num::NonZeroUsize;
use std::time::Duration;

use axum::body::Body;
use axum::http::StatusCode;
use axum::response::Response;
use bytes::Bytes;
use tokio::time::{Instant, sleep, sleep_until};

use super::journal_guard::JournalGuard;
use super::reset::ResetHandle;
use crate::journal::Outcome;
use crate::response::{Pause, ResponsePlan, Termination};

/// Lets the client read the first bytes of a UTF-8 character before the rest arrive.
const SPLIT_CHARACTER_DELAY: Duration = Duration::from_millis(1);

/// Returns the response for `plan` after its initial delay. The journal record ends with `outcome` when the body ends.
pub(super) async fn send_response(
    plan: ResponsePlan,
    outcome: Outcome,
    mut journal_guard: JournalGuard,
    reset_handle: &ResetHandle,
) -> Response {
    if !plan.delay.is_zero() {
        sleep(plan.delay).await;
    }
    if plan.termination == Termination::ResetBeforeHeaders {
        journal_guard.finish_with_outcome(outcome);
        return reset_handle.reset_after(Duration::ZERO).await;
    }
    journal_guard.set_status(plan.status);
    let body = if plan.pauses.is_empty() && plan.split_bytes.is_none() && plan.termination == Termination::Finish {
        journal_guard.finish_with_outcome(outcome);
        Body::from(plan.body)
    } else {
        let paced_body = PacedBody {
            remaining_bytes: plan.body,
            offset: 0,
            pauses: plan.pauses.into_iter().peekable(),
            deadline: Instant::now(),
            split_bytes: plan.split_bytes,
            termination: plan.termination,
            reset_handle: reset_handle.clone(),
            journal_guard,
            outcome,
        };
        Body::from_stream(futures_util::stream::unfold(paced_body, |mut paced_body| async {
            Some((Ok::<_, Infallible>(paced_body.read_chunk().await?), paced_body))
        }))
    };
    let mut response = Response::new(body);
    *response.status_mut() = StatusCode::from_u16(plan.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    *response.headers_mut() = plan.headers;
    response
}

/// A body that is written in chunks.
struct PacedBody {
    remaining_bytes: Bytes,
    offset: usize,
    pauses: std::iter::Peekable<std::vec::IntoIter<Pause>>,
    /// The sum of the pauses so far, added to the start time, so that timer latency does not accumulate.
    deadline: Instant,
    split_bytes: Option<NonZeroUsize>,
    termination: Termination,
    reset_handle: ResetHandle,
    journal_guard: JournalGuard,
    outcome: Outcome,
}

impl PacedBody {
    async fn read_chunk(&mut self) -> Option<Bytes> {
        let Some(&first_byte) = self.remaining_bytes.first() else {
            return self.terminate_body().await;
        };
        let is_continuation_byte = first_byte & 0b1100_0000 == 0b1000_0000;
        if let Some(pause) = self.pauses.next_if(|pause| pause.offset <= self.offset) {
            self.deadline += pause.duration;
            sleep_until(self.deadline).await;
        } else if is_continuation_byte {
            sleep(SPLIT_CHARACTER_DELAY).await;
        } else if self.offset > 0 {
            // hyper flushes its buffer when the body is pending.
            tokio::task::yield_now().await;
        }
        let bytes_until_pause = self.pauses.peek().map_or(usize::MAX, |pause| pause.offset - self.offset);
        let size =
            self.remaining_bytes.len().min(bytes_until_pause).min(self.split_bytes.map_or(usize::MAX, usize::from));
        self.offset += size;
        let chunk = self.remaining_bytes.split_to(size);
        if self.remaining_bytes.is_empty() && self.termination != Termination::Stall {
            self.journal_guard.finish_with_outcome(self.outcome);
        }
        Some(chunk)
    }

    async fn terminate_body(&mut self) -> Option<Bytes> {
        if self.termination == Termination::Stall {
            return std::future::pending().await;
        }
        self.journal_guard.finish_with_outcome(self.outcome);
        match self.termination {
            Termination::Reset(delay) => self.reset_handle.reset_after(delay).await,
            _ => None,
        }
    }
}
