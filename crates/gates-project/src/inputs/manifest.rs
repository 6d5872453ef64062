//! The list of a gate's input files with their hashes.

use std::collections::BTreeMap;

use gates_core::text::sha256_hex;

use crate::tree::FileHash;

/// Each path, a NUL and its hash, in order of path.
#[derive(Debug, Default)]
pub(crate) struct Manifest {
    pub bytes: Vec<u8>,
    pub digest: String,
    /// When the last of its files changed, by-products aside, in nanoseconds since 1970.
    pub newest: u64,
    /// GlobList that matched no file.
    pub unmatched: Vec<String>,
}

/// A file that belongs in a manifest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct InputFile<'a> {
    pub path: &'a str,
    pub content: FileHash,
    pub changed: u64,
}

impl Manifest {
    pub(super) fn new(mut files: Vec<InputFile<'_>>, unmatched: Vec<String>) -> Self {
        files.sort();
        files.dedup_by_key(|file| file.path);
        let mut bytes = Vec::with_capacity(files.len() * 48);
        for file in &files {
            bytes.extend_from_slice(file.path.as_bytes());
            bytes.push(0);
            bytes.extend_from_slice(&file.content);
        }
        let newest = files.iter().map(|file| file.changed).max().unwrap_or_default();
        Self { digest: sha256_hex(&bytes), bytes, newest, unmatched }
    }
}

pub(crate) fn files_in(mut bytes: &[u8]) -> BTreeMap<&str, FileHash> {
    let files = std::iter::from_fn(|| {
        let (path, rest) = bytes.split_at(memchr::memchr(0, bytes)?);
        let (hash, rest) = rest[1..].split_first_chunk()?;
        bytes = rest;
        Some((str::from_utf8(path).ok()?, *hash))
    });
    files.collect()
}
