//! What an operator works out once and shares between sessions, such as packed weights.

use std::sync::{Arc, Mutex, PoisonError};

use crate::error::Result;

/// Keeps the values made for the last few keys.
pub(crate) struct Cache<K, V>(Arc<Mutex<Entries<K, V>>>);

type Entries<K, V> = Vec<(K, Arc<V>)>;

impl<K: PartialEq, V> Cache<K, V> {
    const CAPACITY: usize = 4;

    pub(crate) fn get(&self, key: K, make: impl FnOnce(&K) -> Result<V>) -> Result<Arc<V>> {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, value)) = entries.iter().find(|(known, _)| *known == key) {
            return Ok(value.clone());
        }
        let value = Arc::new(make(&key)?);
        entries.truncate(Self::CAPACITY - 1);
        entries.insert(0, (key, value.clone()));
        Ok(value)
    }
}

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<K, V> Clone for Cache<K, V> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
