//! Named, one-time events that delay responses.

use std::collections::HashSet;

use tokio::sync::watch;

/// The signals of one scope. A signal stays raised, so a wait can start before or after it is raised.
#[derive(Debug, Default)]
pub(crate) struct SignalSet(watch::Sender<State>);

#[derive(Debug, Default)]
struct State {
    raised_names: HashSet<String>,
    is_closed: bool,
}

impl SignalSet {
    /// Raises the signal `name`.
    pub fn raise_signal(&self, name: &str) {
        self.0.send_if_modified(|state| state.raised_names.insert(name.to_owned()));
    }

    /// Ends every current and future wait.
    pub fn close(&self) {
        self.0.send_modify(|state| state.is_closed = true);
    }

    /// Waits until the signal `name` is raised or the set is closed.
    pub async fn wait_for(&self, name: &str) {
        // `wait_for` fails only if the sender is dropped, and `self` owns it.
        let _ = self.0.subscribe().wait_for(|state| state.is_closed || state.raised_names.contains(name)).await;
    }
}
