//! The state of one server, and the operations of its control API.

use std::sync::atomic::AtomicU64;

use keyless_protocol::dialect::ResponseStore;
use minijinja::Value;
use minijinja::value::Serde;
use parking_lot::Mutex;

use super::matching::CompiledScript;
use super::reply::PromptCache;
use super::state::{Conversations, RunReport, Scope, Scopes, list_current_problems};
use crate::journal::{JournalStore, Observer};
use crate::problem::Problem;
use crate::redact::Redaction;
use crate::script::{Script, ScriptError};
use crate::settings::Settings;
use crate::tape::TapeMode;

const DEFAULT_JOURNAL_MB: usize = 48;

/// The configuration and state of one server.
pub(crate) struct Engine {
    pub scopes: Scopes,
    pub journal: JournalStore,
    /// `settings.seed`, or a random value if that is unset.
    pub seed: u64,
    pub(super) report: RunReport,
    pub(super) redaction: Redaction,
    pub(super) tape_mode: Option<TapeMode>,
    pub(super) settings: Settings,
    pub(super) variables: Value,
    pub(super) last_request_id: AtomicU64,
    pub(super) conversations: Mutex<Conversations>,
    pub(super) prompt_cache: PromptCache,
    pub(super) response_store: ResponseStore,
}

impl Engine {
    /// Returns an error if a condition of `script` cannot be rendered with `variables`.
    pub fn new(
        script: Script,
        tape_mode: Option<TapeMode>,
        settings: Settings,
        variables: &serde_json::Map<String, serde_json::Value>,
        observer: Option<Observer>,
        redaction: Redaction,
    ) -> Result<Self, ScriptError> {
        let variables = Value::from(Serde(variables));
        let journal_mb = settings.journal_mb.map_or(DEFAULT_JOURNAL_MB, |megabytes| megabytes.get() as usize);
        let report = RunReport::new(tape_mode.is_some());
        report.record_script(script.expects_request());
        Ok(Self {
            scopes: Scopes::new(CompiledScript::new(script, &variables)?, tape_mode.clone()),
            journal: JournalStore::new(journal_mb << 20, observer),
            // 32 bits are exact in JSON parsers that represent numbers as doubles.
            seed: settings.seed.unwrap_or_else(|| fastrand::u32(..).into()),
            report,
            redaction,
            tape_mode,
            settings,
            variables,
            last_request_id: AtomicU64::new(0),
            conversations: Mutex::default(),
            prompt_cache: PromptCache::default(),
            response_store: ResponseStore::default(),
        })
    }

    /// Starts `script` in `scope`.
    pub fn set_script(&self, scope: &Scope, script: Script) -> Result<(), ScriptError> {
        let expects_request = script.expects_request();
        let script = CompiledScript::new(script, &self.variables)?;
        self.report.record_script(expects_request);
        self.scopes.set_script(scope, script, |restarted| self.report.retain_unused_turns(restarted));
        Ok(())
    }

    /// Makes `scope` replay or record the tape `name`, a subdirectory of the server's tape directory.
    pub fn select_tape(&self, scope: &Scope, name: &str) -> Result<(), String> {
        let Some(TapeMode::Directory(directory)) = &self.tape_mode else {
            return Err("a scope can select a tape only under `mock record` and `mock replay`".to_owned());
        };
        let tape = directory.open_tape(name)?;
        self.report.retain_unused_entries(scope);
        scope.set_tape(tape);
        Ok(())
    }

    /// Discards the state of `scope`, or for the root that of every scope, and releases their held replies.
    pub fn reset_scope(&self, scope: &Scope) {
        let removed_scopes = self.scopes.reset(scope);
        self.journal.clear(scope.name.as_deref());
        for removed in removed_scopes {
            self.report.retain_unused_turns(&removed);
            self.report.retain_unused_entries(&removed);
            removed.signals.close();
        }
    }

    /// Returns the problems of all scopes, including those before a reset.
    pub fn list_run_problems(&self) -> Vec<Problem> {
        self.report.list_problems(&self.scopes)
    }

    /// Returns the problems since the last reset: those of a named `scope`, or for the root those of every scope.
    pub fn list_current_problems(&self, scope: &Scope) -> Vec<Problem> {
        list_current_problems(&self.scopes, scope)
    }
}
