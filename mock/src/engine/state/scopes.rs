//! The server's scopes, by name.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::RwLock;

use super::scope::Scope;
use crate::engine::matching::CompiledScript;
use crate::tape::TapeMode;

const MAX_SCOPE_COUNT: usize = 100_000;
const MAX_NAME_BYTES: usize = 200;

/// The root scope and the named scopes of a server.
pub(crate) struct Scopes {
    root: RwLock<Arc<Scope>>,
    named_scopes: RwLock<HashMap<Arc<str>, Arc<Scope>>>,
}

impl Scopes {
    /// Creates the root scope.
    pub fn new(script: CompiledScript, tape_mode: Option<TapeMode>) -> Self {
        Self {
            root: RwLock::new(Arc::new(Scope::new(None, Arc::new(script), tape_mode))),
            named_scopes: RwLock::default(),
        }
    }

    /// Returns the scope of requests whose URL names none.
    pub fn get_root(&self) -> Arc<Scope> {
        self.root.read().clone()
    }

    /// Returns the scope `name`. On first use, it is created with the root's script.
    pub fn get_or_create(&self, name: &str) -> Result<Arc<Scope>, String> {
        if let Some(scope) = self.named_scopes.read().get(name) {
            return Ok(scope.clone());
        }
        if name.is_empty() || name.len() > MAX_NAME_BYTES {
            return Err(format!("mock: a scope's name must have 1 to {MAX_NAME_BYTES} bytes"));
        }
        let mut named_scopes = self.named_scopes.write();
        if named_scopes.len() >= MAX_SCOPE_COUNT {
            return Err(format!("mock: the limit of {MAX_SCOPE_COUNT} scopes is reached; reset unused scopes"));
        }
        let create_scope = |name: &Arc<str>| Arc::new(self.get_root().create_child(name.clone()));
        Ok(named_scopes.entry(name.into()).or_insert_with_key(create_scope).clone())
    }

    /// Starts `script` in `scope`. For the root, also starts it in the scopes that inherit the root's script. Calls
    /// `before_restart` with each affected scope.
    pub fn set_script(&self, scope: &Scope, script: CompiledScript, before_restart: impl Fn(&Scope)) {
        let script = Arc::new(script);
        let restart = |scope: &Scope| {
            before_restart(scope);
            scope.restart_script(script.clone());
        };
        let named_scopes = self.named_scopes.write();
        scope.has_own_script.store(true, Relaxed);
        restart(scope);
        if scope.name.is_none() {
            named_scopes.values().filter(|scope| !scope.has_own_script.load(Relaxed)).for_each(|child| restart(child));
        }
    }

    /// Removes a named scope. For the root, removes every scope and keeps only its script. Returns the removed scopes.
    pub fn reset(&self, scope: &Scope) -> Vec<Arc<Scope>> {
        let mut named_scopes = self.named_scopes.write();
        if let Some(name) = &scope.name {
            return named_scopes.remove(name).into_iter().collect();
        }
        let mut root = self.root.write();
        let successor = Arc::new(root.create_successor());
        let mut removed = vec![std::mem::replace(&mut *root, successor)];
        removed.extend(named_scopes.drain().map(|(_, scope)| scope));
        removed.sort_by(|left, right| left.name.cmp(&right.name));
        removed
    }

    /// Returns the root, then the named scopes sorted by name.
    pub fn list_all(&self) -> Vec<Arc<Scope>> {
        let mut scopes: Vec<_> = self.named_scopes.read().values().cloned().chain([self.get_root()]).collect();
        scopes.sort_by(|left, right| left.name.cmp(&right.name));
        scopes
    }
}
