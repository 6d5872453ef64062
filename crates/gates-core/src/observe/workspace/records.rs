//! What is remembered from one command to the next: values by key, and files beside them.

use std::collections::HashSet;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Reads the records.
pub trait Recall {
    /// The value under `key`, as it is stored.
    fn json(&self, key: &str) -> Option<&str>;

    /// The value under `key`, if it is there and has this shape.
    fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.json(key)?).ok()
    }

    /// What follows `prefix` in each key that starts with it, in order.
    fn keys<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str>;

    fn read_file(&self, name: &str) -> Option<Vec<u8>>;

    /// The stored contents that have this SHA-256.
    fn blob(&self, digest: &str) -> Option<Vec<u8>>;
}

/// Changes the records `R`, under their lock.
pub trait Store<R>: std::ops::Deref<Target = R> {
    fn put(&mut self, key: &str, value: &impl Serialize);

    fn remove(&mut self, key: &str);

    fn write_file(&self, name: &str, bytes: &[u8]);

    /// Stores contents that have this SHA-256.
    fn put_blob(&self, digest: &str, bytes: &[u8]);

    /// Deletes what is superseded, and every blob whose digest is not `wanted`.
    fn tidy(&mut self, wanted: &HashSet<String>);
}

/// Records that other processes may be changing too.
pub trait Journal: Recall + Sized {
    type Transaction<'a>: Store<Self>
    where
        Self: 'a;

    /// Whether anything has been stored.
    fn is_in_use(&self) -> bool;

    /// Locks the records, takes in what others have stored, and applies `change`.
    fn update<T>(&mut self, change: impl FnOnce(&mut Self::Transaction<'_>) -> T) -> T;
}
