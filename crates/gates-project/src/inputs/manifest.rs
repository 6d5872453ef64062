//! The list of a gate's input files with their hashes.

use std::collections::BTreeMap;

use gates_core::text::sha256_hex;

use super::stamp::Hash;

/// Each path, a NUL and its hash, in order of path.
#[derive(Debug)]
pub(crate) struct Manifest {
    pub bytes: Vec<u8>,
    pub digest: String,
    /// Globs that matched no file.
    pub unmatched: Vec<String>,
}

impl Manifest {
    pub(crate) fn new<'a>(
        files: impl Iterator<Item = (&'a str, Hash)>,
        unmatched: Vec<String>,
    ) -> Self {
        let mut bytes = Vec::new();
        for (path, hash) in files {
            bytes.extend_from_slice(path.as_bytes());
            bytes.push(0);
            bytes.extend_from_slice(&hash);
        }
        Self { digest: sha256_hex(&bytes), bytes, unmatched }
    }
}

pub(crate) fn files_in(mut bytes: &[u8]) -> BTreeMap<&str, Hash> {
    let files = std::iter::from_fn(|| {
        let (path, rest) = bytes.split_at(memchr::memchr(0, bytes)?);
        let (hash, rest) = rest[1..].split_first_chunk()?;
        bytes = rest;
        Some((str::from_utf8(path).ok()?, *hash))
    });
    files.collect()
}
