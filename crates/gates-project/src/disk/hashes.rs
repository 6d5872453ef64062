//! What files hold, as hashes, each of which is kept for as long as its file's stamp stays.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::Path;
use std::thread;
use std::time::SystemTime;

use gates_core::Content;
use gates_core::observe::{Sight, Stamp, names};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::joined;
use super::stamp::{file_at, is_settled, stamp_of};
use crate::layout;

/// A thread pays for itself from about this many files.
const FILES_PER_THREAD: usize = 1000;

#[derive(Debug, Serialize, Deserialize)]
struct Known {
    path: String,
    stamp: Stamp,
    content: Content,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Hashes {
    /// In order of path.
    known: Vec<Known>,
    #[serde(skip)]
    pub has_news: bool,
}

/// The stamp of what is at each of `paths` in the folder `root`.
pub(super) fn glimpse(root: &Path, paths: &[String]) -> Vec<Sight> {
    look_at_each(root, paths, |_, metadata| {
        Ok(Sight { stamp: stamp_of(metadata), ..Sight::default() })
    })
}

/// What is at each of `paths` in the folder `root`, read afresh.
pub(super) fn read(root: &Path, paths: &[impl AsRef<str> + Sync]) -> Vec<Sight> {
    look_at_each(root, paths, |path, metadata| {
        Ok(Sight {
            stamp: stamp_of(metadata),
            content: Some(hash_file(path, metadata)?),
            fault: None,
        })
    })
}

fn look_at_each<P: AsRef<str> + Sync>(
    root: &Path,
    paths: &[P],
    look: impl Fn(&Path, &Metadata) -> io::Result<Sight> + Sync,
) -> Vec<Sight> {
    let look_at_some = |some: &[P]| {
        let mut full = root.to_owned();
        Vec::from_iter(some.iter().map(|path| {
            root.clone_into(&mut full);
            full.push(names::path(path.as_ref()));
            let sight = file_at(&full).and_then(|file| file.map(|it| look(&full, &it)).transpose());
            sight.map(Option::unwrap_or_default).unwrap_or_else(|error| Sight {
                fault: (!layout::is_absence(&error)).then(|| error.to_string().into()),
                ..Sight::default()
            })
        }))
    };
    match paths.len() / FILES_PER_THREAD {
        0 | 1 => look_at_some(paths),
        most => thread::scope(|scope| {
            let threads = thread::available_parallelism().map_or(1, usize::from).min(most);
            let (own, others) = paths.split_at(paths.len() / threads);
            let shares = others.chunks(own.len() + 1).map(|it| scope.spawn(|| look_at_some(it)));
            let workers: Vec<_> = shares.collect();
            let mut sights = look_at_some(own);
            workers.into_iter().for_each(|worker| sights.append(&mut joined(worker)));
            sights
        }),
    }
}

impl Hashes {
    /// Adds to the glimpses of `paths` what each file holds, reading those that are not known.
    pub(super) fn fill_in(&mut self, root: &Path, paths: &[String], sights: &mut [Sight]) {
        let (mut unknown, mut next) = (Vec::new(), 0);
        let files = paths.iter().zip(sights).filter(|(_, sight)| sight.stamp != Stamp::default());
        for (path, sight) in files {
            // Paths mostly come in order, and then need no search.
            if self.known.get(next).is_none_or(|known| known.path != *path) {
                next = self.known.partition_point(|known| known.path < *path);
            }
            match self.known.get(next).filter(|it| it.path == *path && it.stamp == sight.stamp) {
                Some(known) => sight.content = Some(known.content),
                None => unknown.push((path, sight)),
            }
            next += 1;
        }
        let before_reading = SystemTime::now();
        let fresh = read(root, &Vec::from_iter(unknown.iter().map(|&(path, _)| path)));
        let mut news = Vec::new();
        for ((path, sight), fresh) in unknown.into_iter().zip(fresh) {
            let lasting = fresh.content.filter(|_| is_settled(fresh.stamp, before_reading));
            news.extend(lasting.map(|content| Known {
                path: path.clone(),
                stamp: fresh.stamp,
                content,
            }));
            *sight = fresh;
        }
        self.learn(news);
    }

    fn learn(&mut self, news: Vec<Known>) {
        if !news.is_empty() {
            self.known.splice(..0, news);
            self.known.sort_by(|one, other| one.path.cmp(&other.path));
            self.known.dedup_by(|later, first| later.path == first.path);
            self.has_news = true;
        }
    }

    /// Forgets the paths that are no longer `wanted`.
    pub(super) fn retain(&mut self, wanted: impl Fn(&str) -> bool) {
        self.known.retain(|known| wanted(&known.path));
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
