//! A file's contents as a hash, and the metadata that says when to hash it again.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::Path;
use std::thread;
use std::time::{Duration, SystemTime};

use gates_core::Content;
use gates_core::observe::{Sight, Stamp};
use sha2::{Digest, Sha256};

use super::joined;
use crate::{layout, names};

const CACHE_VERSION: &[u8] = b"gates stat cache 1\n";
/// A thread pays for itself from about this many files.
const FILES_PER_THREAD: usize = 1000;

#[cfg(unix)]
fn stamp_of(metadata: &Metadata) -> Stamp {
    use std::os::unix::fs::MetadataExt;
    let nanos = |whole: i64, part: i64| whole.wrapping_mul(1_000_000_000).wrapping_add(part) as u64;
    Stamp {
        changed: nanos(metadata.ctime(), metadata.ctime_nsec()),
        modified: nanos(metadata.mtime(), metadata.mtime_nsec()),
        size: metadata.len(),
        inode: metadata.ino(),
    }
}

/// Only the last write is known here, so the time of creation stands in for the other.
#[cfg(not(unix))]
fn stamp_of(metadata: &Metadata) -> Stamp {
    let nanos = |time: io::Result<SystemTime>| time.map_or(0, nanos_since_epoch);
    let (changed, modified) = (nanos(metadata.modified()), nanos(metadata.created()));
    Stamp { changed, modified, size: metadata.len(), inode: 0 }
}

/// The stamp of whatever is at `path`, if anything is.
pub(crate) fn stamp_at(path: &Path) -> Option<Stamp> {
    fs::metadata(path).ok().as_ref().map(stamp_of)
}

/// Whether any later edit is sure to give another stamp.
pub(super) fn is_settled(stamp: Stamp) -> bool {
    let is_coarse = stamp.changed.is_multiple_of(10_000_000);
    let tick = if is_coarse { Duration::from_millis(2500) } else { Duration::from_millis(25) };
    stamp.changed < nanos_since_epoch(SystemTime::now() - tick)
}

pub(crate) fn nanos_since_epoch(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64)
}

/// A sight, and whether the file had to be read and can be trusted for as long as its stamp stays.
#[derive(Default)]
struct Look {
    sight: Sight,
    is_news: bool,
}

/// What files held when they had their stamps, so that they need not be read again.
#[derive(Debug, Default)]
pub(super) struct StatCache {
    known: HashMap<String, (Stamp, Content)>,
    pub has_news: bool,
}

impl StatCache {
    /// What is at each of `paths` in the folder `root`.
    pub(super) fn look_at(&mut self, root: &Path, paths: &[String]) -> Vec<Sight> {
        let look = |some: &[String]| Vec::from_iter(some.iter().map(|path| self.look(root, path)));
        let looks = match paths.len() / FILES_PER_THREAD {
            0 | 1 => look(paths),
            most => thread::scope(|scope| {
                let threads = thread::available_parallelism().map_or(1, usize::from).min(most);
                let shares = paths.chunks(paths.len().div_ceil(threads));
                let workers: Vec<_> = shares.map(|some| scope.spawn(|| look(some))).collect();
                workers.into_iter().flat_map(joined).collect()
            }),
        };
        for (path, Look { sight, .. }) in paths.iter().zip(&looks).filter(|(_, it)| it.is_news) {
            self.known.extend(sight.content.map(|content| (path.clone(), (sight.stamp, content))));
            self.has_news = true;
        }
        looks.into_iter().map(|look| look.sight).collect()
    }

    fn look(&self, root: &Path, path: &str) -> Look {
        self.try_look(&root.join(names::path(path)), path).unwrap_or_else(|error| {
            let fault = (!layout::is_absence(&error)).then(|| error.to_string().into());
            Look { sight: Sight { fault, ..Sight::default() }, is_news: false }
        })
    }

    fn try_look(&self, full: &Path, path: &str) -> io::Result<Look> {
        let own = fs::symlink_metadata(full)?;
        let target = own.is_symlink().then(|| fs::metadata(full).ok()).flatten();
        let metadata = target.filter(Metadata::is_file).unwrap_or(own);
        if !metadata.is_file() && !metadata.is_symlink() {
            return Ok(Look::default());
        }
        let stamp = stamp_of(&metadata);
        let known = self.known.get(path).filter(|(then, _)| *then == stamp);
        let is_news = known.is_none() && is_settled(stamp);
        let content =
            known.map_or_else(|| hash_file(full, &metadata), |&(_, content)| Ok(content))?;
        Ok(Look { sight: Sight { stamp, content: Some(content), fault: None }, is_news })
    }

    /// The stored form of what is known of the paths that are still `wanted`.
    pub(super) fn to_bytes(&self, wanted: impl Fn(&str) -> bool) -> Vec<u8> {
        let mut bytes = CACHE_VERSION.to_vec();
        for (path, (stamp, content)) in self.known.iter().filter(|(path, _)| wanted(path)) {
            bytes.extend(path.as_bytes());
            bytes.push(0);
            bytes.extend(<[u64; 4]>::from(*stamp).iter().flat_map(|number| number.to_le_bytes()));
            bytes.extend(content);
        }
        bytes
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Self {
        let mut rest = bytes.strip_prefix(CACHE_VERSION).unwrap_or_default();
        let mut known = HashMap::with_capacity(rest.len() / 56);
        known.extend(std::iter::from_fn(|| {
            let (path, fixed) = rest.split_at(memchr::memchr(0, rest)?);
            let (stamp, after) = fixed[1..].split_first_chunk::<32>()?;
            let (content, after) = after.split_first_chunk()?;
            rest = after;
            let stamp = std::array::from_fn(|at| u64::from_le_bytes(stamp.as_chunks().0[at]));
            Some((str::from_utf8(path).ok()?.to_owned(), (Stamp::from(stamp), *content)))
        }));
        Self { known, has_news: false }
    }
}

/// The hash of a file's contents and whether it is executable; of a link, where it points too.
fn hash_file(path: &Path, metadata: &Metadata) -> io::Result<Content> {
    let mut hasher = Sha256::new();
    if let Ok(target) = fs::read_link(path) {
        hasher.update(target.as_os_str().as_encoded_bytes());
    }
    if metadata.is_file() {
        #[cfg(unix)]
        hasher.update([u8::from(std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0)]);
        let mut file = File::open(path)?.take(metadata.len());
        let mut buffer = vec![0; metadata.len().min(1 << 16) as usize];
        while let count @ 1.. = file.read(&mut buffer)? {
            hasher.update(&buffer[..count]);
        }
    }
    let mut content = Content::default();
    content.copy_from_slice(&hasher.finalize()[..16]);
    Ok(content)
}
