//! A scope: the script, tape, progress and signals of one test, isolated from other tests on the same server.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use parking_lot::{Mutex, RwLock};
use tokio::sync::watch;

use super::progress::{ScriptState, allocate_namespace_id};
use crate::engine::matching::CompiledScript;
use crate::problem::ProblemList;
use crate::signals::SignalSet;
use crate::tape::{ReplayProgress, TapeMode, UnusedEntry};

/// The state of one scope since its last reset.
pub(crate) struct Scope {
    /// `None` for the root scope.
    pub name: Option<Arc<str>>,
    pub signals: SignalSet,
    /// Separates the conversations and prompt caches of different scopes.
    pub(in crate::engine) namespace_id: u64,
    /// Whether the scope was given a script, and no longer inherits the root's.
    pub(super) has_own_script: AtomicBool,
    pub(super) problems: Mutex<ProblemList>,
    script_state: RwLock<Arc<ScriptState>>,
    server_tape: Option<TapeMode>,
    /// Overrides `server_tape`.
    selected_tape: RwLock<Option<TapeMode>>,
    pub(in crate::engine) replay_progress: Mutex<ReplayProgress>,
    request_count: AtomicU64,
    is_over_request_limit: watch::Sender<bool>,
}

impl Scope {
    /// Creates a scope that has received no request.
    pub(super) fn new(name: Option<Arc<str>>, script: Arc<CompiledScript>, server_tape: Option<TapeMode>) -> Self {
        Self {
            name,
            signals: SignalSet::default(),
            namespace_id: allocate_namespace_id(),
            has_own_script: AtomicBool::new(false),
            problems: Mutex::default(),
            script_state: RwLock::new(ScriptState::new(script)),
            server_tape,
            selected_tape: RwLock::default(),
            replay_progress: Mutex::default(),
            request_count: AtomicU64::new(0),
            is_over_request_limit: watch::Sender::default(),
        }
    }

    /// Creates the scope `name`, which inherits this scope's script.
    pub(super) fn create_child(&self, name: Arc<str>) -> Self {
        Self::new(Some(name), self.get_script_state().script.clone(), self.server_tape.clone())
    }

    /// Creates the root scope that replaces this one after a reset. It keeps the request limit's subscribers.
    pub(super) fn create_successor(&self) -> Self {
        self.is_over_request_limit.send_replace(false);
        let successor = Self::new(None, self.get_script_state().script.clone(), self.server_tape.clone());
        Self { is_over_request_limit: self.is_over_request_limit.clone(), ..successor }
    }

    /// Returns the current script and its progress.
    pub(in crate::engine) fn get_script_state(&self) -> Arc<ScriptState> {
        self.script_state.read().clone()
    }

    /// Replaces the script, and discards its progress.
    pub(super) fn restart_script(&self, script: Arc<CompiledScript>) {
        *self.script_state.write() = ScriptState::new(script);
    }

    /// Returns the scope's player or recorder.
    pub(in crate::engine) fn get_tape(&self) -> Option<TapeMode> {
        match self.server_tape.as_ref()? {
            TapeMode::Directory(directory) => self.get_selected_tape().or_else(|| directory.get_default_tape()),
            mode => Some(mode.clone()),
        }
    }

    /// Returns the tape that was selected through the control API.
    pub fn get_selected_tape(&self) -> Option<TapeMode> {
        self.selected_tape.read().clone()
    }

    /// Selects `tape`, and discards the replay progress.
    pub(in crate::engine) fn set_tape(&self, tape: TapeMode) {
        *self.selected_tape.write() = Some(tape);
        *self.replay_progress.lock() = ReplayProgress::default();
    }

    /// Returns the entries of the scope's tape that no request matched.
    pub(super) fn list_unused_entries(&self) -> Vec<UnusedEntry> {
        match self.get_tape() {
            Some(TapeMode::Replay(player)) => player.list_unused_entries(&self.replay_progress.lock()),
            _ => Vec::new(),
        }
    }

    /// Counts a request. Returns `false` if the count exceeds `max_requests`.
    pub(in crate::engine) fn try_count_request(&self, max_requests: u64) -> bool {
        self.request_count.fetch_add(1, Relaxed) < max_requests
    }

    /// Notifies the subscribers that a request exceeded `max_requests`.
    pub(in crate::engine) fn notify_request_limit(&self) {
        self.is_over_request_limit.send_replace(true);
    }

    /// Returns a channel whose value is whether a request exceeded `max_requests`.
    pub fn subscribe_to_request_limit(&self) -> watch::Receiver<bool> {
        self.is_over_request_limit.subscribe()
    }
}
