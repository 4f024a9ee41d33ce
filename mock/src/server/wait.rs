//! Delays a response until its precondition is satisfied.

use std::time::Duration;

use tokio::time::sleep;

use crate::engine::WaitCondition;
use crate::signals::SignalSet;
use crate::tape::{MISS_SIGNAL, ReplayBarrier};

/// Timeout for a barrier whose dependency is never requested.
const BARRIER_TIMEOUT: Duration = Duration::from_secs(30);
/// Time for a harness to pass a subagent's result to its parent, which no request shows.
const SUBAGENT_RESULT_DELAY: Duration = Duration::from_millis(500);

/// Waits until `condition` is satisfied in the scope that owns `signals`.
pub(super) async fn wait_for_condition(condition: &WaitCondition, signals: &SignalSet) {
    match condition {
        WaitCondition::Signal(name) => signals.wait_for(name).await,
        // Boxed to reduce the size of each connection's future.
        WaitCondition::Barrier(barrier) => Box::pin(wait_for_barrier(barrier, signals)).await,
    }
}

async fn wait_for_barrier(barrier: &ReplayBarrier, signals: &SignalSet) {
    signals.raise_signal(&barrier.request_signal);
    let dependencies = async {
        for name in &barrier.awaited_signals {
            signals.wait_for(name).await;
        }
        if barrier.awaits_reply {
            sleep(SUBAGENT_RESULT_DELAY).await;
        }
    };
    tokio::select! {
        () = dependencies => {}
        () = signals.wait_for(MISS_SIGNAL) => {}
        () = sleep(BARRIER_TIMEOUT) => {}
    }
    signals.raise_signal(&barrier.reply_signal);
}
