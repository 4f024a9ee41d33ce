//! Server-side state that a later request can refer to by id.

use bytes::Bytes;
use parking_lot::Mutex;

use crate::bounded::BoundedMap;

/// The capacity of the store.
pub(super) const MAX_STORE_BYTES: usize = 32 << 20;
const ENTRY_OVERHEAD_BYTES: usize = 128;

/// Stored responses and items by id. Evicts the oldest entry first.
#[derive(Debug)]
pub struct ResponseStore(Mutex<BoundedMap<String, Bytes>>);

impl ResponseStore {
    /// Returns the value stored under `id`.
    pub(super) fn get(&self, id: &str) -> Option<Bytes> {
        self.0.lock().get(id).cloned()
    }

    /// Stores `value` under `id`.
    pub(super) fn insert(&self, id: String, value: Bytes) {
        let size_bytes = id.len() + value.len() + ENTRY_OVERHEAD_BYTES;
        self.0.lock().insert(id, value, size_bytes);
    }
}

impl Default for ResponseStore {
    fn default() -> Self {
        Self(Mutex::new(BoundedMap::new(MAX_STORE_BYTES)))
    }
}
