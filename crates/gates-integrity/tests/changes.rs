//! Small projects and edits to them, each with the finding that it must draw: `changes/*.txt`.
//!
//! A file starts with its project, each of whose files follows a line `@@ PATH`. Then come cases:
//!
//! ```text
//! == weakened test-skipped: what the edit does     the level and perhaps a rule; or `quiet:`
//! @@ PATH                                          by default, the project's last file
//! -text to replace, which need not be whole lines
//! +what replaces it; with no `-` it is appended
//! ```
//!
//! `@@ delete PATH` and `@@ move FROM TO` do what they say, and `== project` starts a new project.

#![expect(clippy::unwrap_used, clippy::panic, reason = "a malformed case should stop the test")]

use std::collections::{BTreeMap, BTreeSet};

use gates_integrity::{Change, Finding, Options, Runs, examine};

type Files = BTreeMap<String, String>;

fn project(text: &str) -> (Files, &str) {
    let files = text.split("\n@@ ").skip(1).map(|file| file.split_once('\n').unwrap_or((file, "")));
    let last = files.clone().last().unwrap().0;
    (files.map(|(path, text)| (path.into(), format!("{}\n", text.trim_end()))).collect(), last)
}

fn edited(before: &Files, default_path: &str, edits: &str) -> Files {
    let (mut files, mut path) = (before.clone(), default_path);
    for edit in edits.split("\n@@") {
        let (heading, lines) = edit.split_once('\n').unwrap_or((edit, ""));
        match heading.split_whitespace().collect::<Vec<_>>()[..] {
            ["delete", gone] => _ = files.remove(gone).unwrap(),
            ["move", from, to] => {
                let text = files.remove(from).unwrap();
                files.insert(to.into(), text);
                path = to;
            }
            [named] => path = named,
            _ => {}
        }
        let side = |sign| lines.lines().filter_map(move |line| line.strip_prefix(sign));
        let [old, new] = ['-', '+'].map(|sign| side(sign).collect::<Vec<_>>().join("\n"));
        if !old.is_empty() {
            assert!(files[path].contains(&old), "{path} does not hold {old:?}");
            files.insert(path.into(), files[path].replacen(&old, &new, 1));
        } else if !new.is_empty() {
            files.entry(path.into()).or_default().push_str(&format!("{new}\n"));
        }
    }
    assert_ne!(&files, before, "{edits} changes nothing");
    files
}

fn findings(before: &Files, after: &Files) -> Vec<Finding> {
    let bytes = |files: &Files, path| files.get(path).map(|text| text.clone().into_bytes());
    let paths: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let changes: Vec<_> = paths
        .into_iter()
        .map(|path| Change::new(path, bytes(before, path), bytes(after, path)))
        .filter(|change| change.before != change.after)
        .collect();
    let now: BTreeMap<_, _> =
        after.iter().map(|(path, text)| (path.clone(), text.clone().into_bytes())).collect();
    examine(&changes, &now, &Options::default(), Runs::Unknown)
}

/// Whether the highest level found is the wanted one, and any wanted rule has it.
fn holds(wanted: &str, found: &[Finding]) -> bool {
    let Some(highest) = found.iter().map(|finding| finding.level).max() else {
        return wanted == "quiet";
    };
    wanted == highest.to_string()
        || found.iter().any(|it| it.level == highest && format!("{highest} {}", it.rule) == wanted)
}

fn try_cases(text: &str) {
    let text = format!("\n{}", text.replace("\r\n", "\n"));
    let mut sections = text.split("\n== ");
    let (mut before, mut default_path) = project(sections.next().unwrap());
    let mut wrong = Vec::new();
    for section in sections {
        let (heading, edits) = section.split_at(section.find('\n').unwrap());
        let Some((wanted, _title)) = heading.split_once(':') else {
            (before, default_path) = project(edits);
            continue;
        };
        let found = findings(&before, &edited(&before, default_path, edits));
        if !holds(wanted, &found) {
            let drawn = found.iter().map(|it| format!("{} {} at {}", it.level, it.rule, it.line));
            wrong.push(format!("{heading}\n    drew {:?}", drawn.take(4).collect::<Vec<_>>()));
        }
    }
    if !wrong.is_empty() {
        panic!("{} cases went wrong:\n{}", wrong.len(), wrong.join("\n"));
    }
}

macro_rules! cases {
    ($folder:literal: $($name:ident)*) => {$(
        #[test]
        fn $name() {
            crate::try_cases(include_str!(concat!($folder, stringify!($name), ".txt")));
        }
    )*};
}

cases!("changes/": python javascript typescript go rust java runners scripts workflows);

mod unusual {
    cases!("changes/unusual/": python javascript go rust java settings refactorings frameworks loosenings);
}
