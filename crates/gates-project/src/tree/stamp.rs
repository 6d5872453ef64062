//! A file's contents as a hash, and the metadata that says when to hash it again.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::path::Path;
use std::time::{Duration, SystemTime};

use gates_core::Content;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{layout, names};

const CACHE_VERSION: &[u8] = b"gates stat cache 1\n";

/// A short stand-in for `value`, by which a cache can tell that it is still the same.
pub(crate) fn mark(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Changes whenever a file's contents do, unless both changes fall in one tick of the clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Stamp([u64; 4]);

impl Stamp {
    /// The time of the last change to the inode is in it, which no program can set back.
    #[cfg(unix)]
    fn of(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        let nanos =
            |whole: i64, part: i64| whole.wrapping_mul(1_000_000_000).wrapping_add(part) as u64;
        let changed = nanos(metadata.ctime(), metadata.ctime_nsec());
        let modified = nanos(metadata.mtime(), metadata.mtime_nsec());
        Self([changed, modified, metadata.len(), metadata.ino()])
    }

    #[cfg(not(unix))]
    fn of(metadata: &Metadata) -> Self {
        let nanos = |time: io::Result<SystemTime>| time.map_or(0, nanos_since_epoch);
        Self([nanos(metadata.modified()), nanos(metadata.created()), metadata.len(), 0])
    }

    /// The stamp of whatever is at `path`. Nothing has the default one.
    pub(crate) fn at(path: &Path) -> Self {
        fs::metadata(path).map(|metadata| Self::of(&metadata)).unwrap_or_default()
    }

    /// When the file last changed, in nanoseconds since 1970.
    pub(crate) fn changed(self) -> u64 {
        self.0[0]
    }

    pub(crate) fn inode(self) -> u64 {
        self.0[3]
    }

    /// Whether any later edit is sure to give another stamp.
    pub(crate) fn is_settled(self) -> bool {
        let is_coarse = self.changed().is_multiple_of(10_000_000);
        let tick = if is_coarse { Duration::from_millis(2500) } else { Duration::from_millis(25) };
        self.changed() < nanos_since_epoch(SystemTime::now() - tick)
    }
}

pub(crate) fn nanos_since_epoch(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64)
}

/// What was at a path when it was looked at. The default is nothing, or nothing that is a file.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Sight {
    pub stamp: Stamp,
    pub content: Option<Content>,
    /// Why it could not be read.
    pub fault: Option<Box<str>>,
    /// Whether it had to be read, and `content` can be trusted for as long as `stamp` stays.
    is_news: bool,
}

/// What files held when they had their stamps, so that they need not be read again.
#[derive(Debug, Default)]
pub(super) struct StatCache {
    known: HashMap<String, (Stamp, Content)>,
    pub has_news: bool,
}

impl StatCache {
    pub(super) fn look(&self, root: &Path, path: &str) -> Sight {
        self.try_look(&root.join(names::path(path)), path).unwrap_or_else(|error| Sight {
            fault: (!layout::is_absence(&error)).then(|| error.to_string().into()),
            ..Sight::default()
        })
    }

    fn try_look(&self, full: &Path, path: &str) -> io::Result<Sight> {
        let own = fs::symlink_metadata(full)?;
        let target = own.is_symlink().then(|| fs::metadata(full).ok()).flatten();
        let metadata = target.filter(Metadata::is_file).unwrap_or(own);
        if !metadata.is_file() && !metadata.is_symlink() {
            return Ok(Sight::default());
        }
        let stamp = Stamp::of(&metadata);
        let known = self.known.get(path).filter(|(then, _)| *then == stamp);
        let is_news = known.is_none() && stamp.is_settled();
        let content =
            known.map_or_else(|| hash_file(full, &metadata), |&(_, content)| Ok(content))?;
        Ok(Sight { stamp, content: Some(content), fault: None, is_news })
    }

    pub(super) fn learn(&mut self, path: &str, sight: &Sight) {
        if let Some(content) = sight.content.filter(|_| sight.is_news) {
            self.known.insert(path.to_owned(), (sight.stamp, content));
            self.has_news = true;
        }
    }

    /// The stored form of what is known of the paths that are still `wanted`.
    pub(super) fn to_bytes(&self, wanted: impl Fn(&str) -> bool) -> Vec<u8> {
        let mut bytes = CACHE_VERSION.to_vec();
        for (path, (stamp, content)) in self.known.iter().filter(|(path, _)| wanted(path)) {
            bytes.extend(path.as_bytes());
            bytes.push(0);
            bytes.extend(stamp.0.iter().flat_map(|number| number.to_le_bytes()));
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
            Some((str::from_utf8(path).ok()?.to_owned(), (Stamp(stamp), *content)))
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
