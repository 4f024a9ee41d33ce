//! A size-bounded map that evicts the least recently inserted entries.

use std::borrow::Borrow;
use std::hash::Hash;

use foldhash::{HashMap, HashMapExt};

/// A map with two generations of entries. When the current generation reaches half of `capacity`, it replaces the
/// previous one, so the most recent `capacity / 2` of entries is always retained.
#[derive(Debug)]
pub struct BoundedMap<K, V> {
    current: HashMap<K, (V, usize)>,
    previous: HashMap<K, (V, usize)>,
    current_size: usize,
    capacity: usize,
}

impl<K: Hash + Eq, V> BoundedMap<K, V> {
    /// Creates a map whose entries total about `capacity` at most, in the unit of the sizes given to [`Self::insert`].
    pub fn new(capacity: usize) -> Self {
        Self { current: HashMap::new(), previous: HashMap::new(), current_size: 0, capacity }
    }

    /// Returns the value of `key`, unless it was evicted.
    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.current.get(key).or_else(|| self.previous.get(key)).map(|(value, _)| value)
    }

    /// Inserts `value`, which counts as `size` toward the capacity.
    pub fn insert(&mut self, key: K, value: V, size: usize) {
        if self.current_size >= self.capacity / 2 {
            std::mem::swap(&mut self.current, &mut self.previous);
            self.current.clear();
            self.current_size = 0;
        }
        self.current_size += size;
        if let Some((_, replaced_size)) = self.current.insert(key, (value, size)) {
            self.current_size -= replaced_size;
        }
    }
}
