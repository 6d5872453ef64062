//! Arithmetic on paths, which looks at no disk.

use std::path::{Component, Path, PathBuf};

/// `path` with `.` and `..` worked out.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match (part, normal.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = normal.pop(),
            _ => normal.push(part),
        }
    }
    normal
}

/// `path` as text with `/` between its parts.
pub fn slashed(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) { text.replace('\\', "/") } else { text.into_owned() }
}

/// `name` inside `folder`, which is empty for the place that paths start from.
pub(crate) fn join(folder: &str, name: &str) -> String {
    [folder, if folder.is_empty() || name.is_empty() { "" } else { "/" }, name].concat()
}

/// `path` as it is reached from `folder`, where both start at the same place.
pub(crate) fn from_folder(folder: &str, path: String) -> String {
    if folder.is_empty() {
        return path;
    }
    let shared = folder.split('/').zip(path.split('/')).take_while(|(a, b)| a == b).count();
    let up = folder.split('/').skip(shared).map(|_| "..");
    up.chain(path.split('/').skip(shared)).collect::<Vec<_>>().join("/")
}

/// The reverse of [`from_folder`].
pub(crate) fn beside_folder(folder: &str, path: &str) -> String {
    slashed(&normalize(&Path::new(folder).join(path)))
}

/// Whether `path` is shown whole, because it is outside the project.
pub(crate) fn is_outside(path: &str) -> bool {
    Path::new(path).has_root()
}

/// A key by which `leaf-2` sorts before `leaf-10`.
pub(crate) fn natural_order(name: &str) -> impl Ord + use<> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    let padded = runs.flat_map(|run| {
        let width = if run[0].is_ascii_digit() { 12_usize.saturating_sub(run.len()) } else { 0 };
        std::iter::repeat_n(b'0', width).chain(run.iter().copied())
    });
    (padded.collect::<Vec<u8>>(), name.to_owned())
}
