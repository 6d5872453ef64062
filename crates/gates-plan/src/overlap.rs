//! Whether two OWNS globs can share a path. They are apart only when that can be proved.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use gates_project::GlobList;

const OPENERS: [char; 4] = ['*', '?', '[', '{'];
const CLOSERS: [char; 4] = ['*', '?', ']', '}'];

/// `glob` in the spelling that a lease holds, or why it cannot be claimed.
pub(crate) fn normalize(glob: &str) -> Result<String, String> {
    let slashed = glob.trim().replace('\\', "/");
    let (sign, path) = slashed.strip_prefix('!').map_or(("", &*slashed), |path| ("!", path));
    let parts: Vec<&str> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    let cause = if path.starts_with('/') || path.starts_with("~/") || path.get(1..2) == Some(":") {
        "is absolute; write it from the project root"
    } else if path.split(['/', '{', ',', '}']).any(|part| part == "..") {
        "holds `..`; write it from the project root"
    } else if path.is_empty() || (path.starts_with('<') && path.ends_with('>')) {
        "names no path"
    } else {
        let path = if parts.is_empty() { "**".to_owned() } else { parts.join("/") };
        return GlobList::new(&[&path]).map(|_| format!("{sign}{path}")).map_err(|e| e.to_string());
    };
    Err(format!("the glob `{glob}` {cause}"))
}

/// The first pair of globs, one from each list, that may share a path. An exclusion frees
/// nothing for others.
pub(crate) fn first_shared<'a>(
    ours: &'a [String],
    theirs: &'a [String],
) -> Option<(&'a str, &'a str)> {
    included(ours).find_map(|our| {
        Some((our.as_str(), included(theirs).find(|their| !are_disjoint(our, their))?.as_str()))
    })
}

/// Numbered lists of globs, by the plain text that each glob starts with, so that a list need not
/// be held against all the others.
#[derive(Clone, Debug, Default)]
pub(crate) struct Index(BTreeMap<String, Vec<usize>>);

impl Index {
    pub(crate) fn insert(&mut self, globs: &[String], number: usize) {
        included(globs).for_each(|glob| self.0.entry(start(glob)).or_default().push(number));
    }

    /// The numbers of all the lists that may share a path with `globs`, and perhaps of others.
    pub(crate) fn near(&self, globs: &[String]) -> BTreeSet<usize> {
        let mut numbers = BTreeSet::new();
        for start in included(globs).map(|glob| start(glob)) {
            let shorter = start.char_indices().filter_map(|(at, _)| self.0.get(&start[..at]));
            let onward = self.0.range::<str, _>((Bound::Included(&*start), Bound::Unbounded));
            let longer = onward.map_while(|(key, found)| key.starts_with(&start).then_some(found));
            numbers.extend(shorter.chain(longer).flatten());
        }
        numbers
    }
}

/// What every path that `glob` covers starts with, if a `/` is put after the path.
fn start(glob: &str) -> String {
    fold(head(&format!("{glob}/")))
}

fn included(globs: &[String]) -> impl Iterator<Item = &String> {
    globs.iter().filter(|glob| !glob.starts_with('!'))
}

/// A match covers everything beneath it, so the proof is one depth at which no name fits both.
fn are_disjoint(left: &str, right: &str) -> bool {
    for (left, right) in left.split('/').zip(right.split('/')) {
        if left == right && !left.contains(OPENERS) {
            continue;
        }
        // Many file systems ignore case.
        let (a, b) = (fold(left), fold(right));
        if !head(&a).starts_with(head(&b)) && !head(&b).starts_with(head(&a)) {
            return true;
        }
        if spans(left) || spans(right) {
            return false;
        }
        let differs = match (left.contains(OPENERS), right.contains(OPENERS)) {
            (false, false) => a != b,
            (true, true) => !tail(&a).ends_with(tail(&b)) && !tail(&b).ends_with(tail(&a)),
            (true, false) => !fits(left, right),
            (false, true) => !fits(right, left),
        };
        if differs {
            return true;
        }
    }
    false
}

fn fold(text: &str) -> String {
    text.chars().flat_map(char::to_lowercase).collect()
}

fn fits(pattern: &str, name: &str) -> bool {
    // A leading `!` would read as an exclusion.
    let fits = |pattern: &str, name: &str| {
        GlobList::new(&[format!("x{pattern}x")])
            .map_or(true, |glob| glob.matches(&format!("x{name}x")))
    };
    fits(pattern, name) || fits(&fold(pattern), &fold(name))
}

/// The plain text that every match starts with.
fn head(part: &str) -> &str {
    part.split(OPENERS).next().unwrap_or_default()
}

/// The plain text that every match ends with.
fn tail(part: &str) -> &str {
    part.rsplit(CLOSERS).next().unwrap_or_default()
}

/// Whether this part of a glob might match across a `/`.
fn spans(part: &str) -> bool {
    let is_simple_class = |rest: &str| {
        rest.split_once(']').is_some_and(|(class, _)| {
            let is_plain = |c: char| c.is_alphanumeric() || "_.-".contains(c);
            class.starts_with(is_plain)
                && class.chars().all(is_plain)
                && !class.contains(".-")
                && !class.contains("--")
        })
    };
    let is_simple_choice = |rest: &str| rest.contains('}');
    part.contains("**")
        || !part.split('[').skip(1).all(is_simple_class)
        || !part.split('{').skip(1).all(is_simple_choice)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn are_near(left: &str, right: &str) -> bool {
        let mut index = Index::default();
        index.insert(&[left.to_owned()], 0);
        !index.near(&[right.to_owned()]).is_empty()
    }

    #[test]
    fn siblings_are_never_compared() {
        for (left, right) in [("src/1/**", "src/10/**"), ("a", "ab"), ("t/a_*.py", "t/b_*.py")] {
            assert!(!are_near(left, right) && !are_near(right, left), "{left} {right}");
        }
    }

    #[test]
    fn pairs() {
        for (left, right, disjoint) in [
            ("src/a/**", "src/b/**", true),
            ("src/a", "src/ab", true),
            ("src/*.rs", "src/*.py", true),
            ("src/{a,b}/**", "src/c", true),
            ("app/[id]/a.tsx", "app/[id]/b.tsx", true),
            ("*/a", "*/b", true),
            ("src", "src/a/b.rs", false),
            ("src/A", "src/a", false),
            ("src/a*", "src/*b", false),
            ("**/a.rs", "**/b.rs", false),
            ("{a/b,c}/d", "a/b/d", false),
            ("a[!x]b", "a/b", false),
        ] {
            assert_eq!(are_disjoint(left, right), disjoint, "{left} {right}");
            assert_eq!(are_disjoint(right, left), disjoint, "{right} {left}");
            assert!(disjoint || (are_near(left, right) && are_near(right, left)), "{left} {right}");
        }
    }

    #[test]
    fn only_paths_inside_the_project_can_be_claimed() {
        assert_eq!(normalize(r".\src//a/").as_deref(), Ok("src/a"));
        assert_eq!(normalize(".").as_deref(), Ok("**"));
        for bad in ["/etc", r"C:\x", "a/../b", "{..,a}/b", "~/x", "<paths>", "", "a/[b"] {
            assert!(normalize(bad).is_err(), "{bad}");
        }
    }

    fn glob() -> impl Strategy<Value = String> {
        let pieces = [
            "a", "b", "a", "b", "/", "/", "/", "*", "?", "/**/", "[ab]", "[!a]", "[.-b]", "{a,b}",
            "{a/b,b}", "{,a}", "{*,a}",
        ];
        prop::collection::vec(select(pieces.to_vec()), 1..5)
            .prop_filter_map("claimable", |pieces| normalize(&pieces.concat()).ok())
    }

    fn paths() -> Vec<String> {
        let names = ["a", "b", "aa", "ab", "ba", "bb", "aba"];
        let deeper = |paths: &[String]| -> Vec<String> {
            paths.iter().flat_map(|path| names.map(|name| format!("{path}/{name}"))).collect()
        };
        let one = names.map(str::to_owned).to_vec();
        let two = deeper(&one);
        [deeper(&two), two, one].concat()
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 600,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn globs_called_disjoint_share_no_path(left in glob(), right in glob()) {
            if are_disjoint(&left, &right) || !are_near(&left, &right) {
                let (a, b) = (GlobList::new(&[&left]).unwrap(), GlobList::new(&[&right]).unwrap());
                let shared = paths().into_iter().find(|path| a.matches(path) && b.matches(path));
                prop_assert_eq!(shared, None);
            }
        }
    }
}
