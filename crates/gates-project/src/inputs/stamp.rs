//! A file's contents as a hash, and the metadata that says when to hash it again.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::Path;
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

/// The first half of a SHA-256.
pub(crate) type Hash = [u8; 16];

/// Changes whenever a file's contents do, unless both changes fall in one tick of the clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp(pub [u64; 4]);

impl Stamp {
    /// The time of the last change to the inode is in it, which no program can set back.
    #[cfg(unix)]
    pub(crate) fn of(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        let nanos =
            |whole: i64, part: i64| whole.wrapping_mul(1_000_000_000).wrapping_add(part) as u64;
        let changed = nanos(metadata.ctime(), metadata.ctime_nsec());
        Self([
            changed,
            nanos(metadata.mtime(), metadata.mtime_nsec()),
            metadata.len(),
            metadata.ino(),
        ])
    }

    #[cfg(not(unix))]
    pub(crate) fn of(metadata: &Metadata) -> Self {
        let nanos = |time: io::Result<SystemTime>| time.map_or(0, nanos_since_epoch);
        Self([nanos(metadata.modified()), nanos(metadata.created()), metadata.len(), 0])
    }

    /// Whether any edit after `now` is sure to give another stamp.
    pub(crate) fn is_settled(self, now: SystemTime) -> bool {
        let changed = self.0[0];
        let is_coarse = changed.is_multiple_of(10_000_000);
        let tick = if is_coarse { Duration::from_millis(2500) } else { Duration::from_millis(25) };
        changed < nanos_since_epoch(now - tick)
    }
}

fn nanos_since_epoch(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64)
}

/// The hash of a file's contents and whether it is executable; of a link, where it points too.
pub(crate) fn hash_file(path: &Path) -> Hash {
    let mut hasher = Sha256::new();
    if let Ok(target) = fs::read_link(path) {
        hasher.update(target.as_os_str().as_encoded_bytes());
    }
    if let Some(metadata) = fs::metadata(path).ok().filter(Metadata::is_file) {
        #[cfg(unix)]
        hasher.update([u8::from(std::os::unix::fs::MetadataExt::mode(&metadata) & 0o100 != 0)]);
        // What cannot be read is taken to change whenever its stamp does.
        if feed(&mut hasher, path, metadata.len()).is_err() {
            hasher.update(format!("{:?}", Stamp::of(&metadata)));
        }
    }
    let mut hash = Hash::default();
    hash.copy_from_slice(&hasher.finalize()[..16]);
    hash
}

fn feed(hasher: &mut Sha256, path: &Path, length: u64) -> io::Result<()> {
    let mut file = File::open(path)?.take(length);
    let mut buffer = vec![0; length.min(1 << 16) as usize];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(()),
            count => hasher.update(&buffer[..count]),
        }
    }
}
