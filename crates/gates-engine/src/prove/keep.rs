//! What stays when the work is undone: failing for want of its own script proves nothing.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use gates_exec::Invocation;
use gates_project::{GlobList, LedgerFile, files};
use gates_tools::{Kind, Tool};

const TEST_FOLDERS: [&str; 9] =
    ["test", "tests", "spec", "specs", "__tests__", "__snapshots__", "testdata", "fixtures", "e2e"];
const TEST_WORDS: [&str; 6] = ["test", "tests", "spec", "conftest", "pytest", "snap"];
/// A script with one of these in its path checks the work, and is not the work.
const CHECKING_WORDS: [&str; 12] = [
    "check", "checks", "verify", "validate", "assert", "smoke", "lint", "audit", "gate", "gates",
    "ci", "probe",
];
const INTERPRETERS: [&str; 15] = [
    "sh", "bash", "zsh", "dash", "node", "python", "ruby", "perl", "php", "deno", "bun", "tsx",
    "pwsh", "source", ".",
];
/// Words that may come before the program in a command.
const PREFIXES: [&str; 14] = [
    "!", "if", "then", "else", "do", "env", "exec", "time", "timeout", "npx", "uv", "poetry",
    "run", "{",
];
const MAX_SCRIPT_BYTES: usize = 1 << 20;

/// Paths are from the top of the copy.
pub(super) struct Keep {
    scripts: HashSet<String>,
    ledger: String,
    /// The project's folder, with its final `/`, and the ledger's PROTECT.
    protected: (String, Option<GlobList>),
}

impl Keep {
    pub(super) fn of(
        top: &Path,
        root: &Path,
        file: &LedgerFile,
        check: &Invocation,
        is_new: impl Fn(&str) -> bool,
    ) -> Self {
        let inside =
            |path: &Path| Some(files::slashed(files::normalize(path).strip_prefix(top).ok()?));
        let mut scripts = HashSet::new();
        let mut pending = vec![(check.check.clone(), check.cwd.clone(), true)];
        while let Some((text, mut folder, is_check)) = pending.pop() {
            for command in text.split(['\n', ';', '&', '|', '(', ')', '`']) {
                let words: Vec<&str> = command
                    .split([' ', '\t', '"', '\'', ',', '@'])
                    .filter(|word| !word.is_empty())
                    .collect();
                if let ["cd", into, ..] = words.as_slice() {
                    folder = folder.join(into);
                }
                let executed = executed(&words);
                let mentioned = words.iter().filter(|_| !is_check).map(|word| (*word).to_owned());
                for (name, is_run) in executed
                    .into_iter()
                    .map(|name| (name, true))
                    .chain(mentioned.map(|name| (name, false)))
                {
                    let place = folder.join(&name);
                    let Some(path) = inside(&place).filter(|_| place.is_file()) else { continue };
                    let holds_tasks =
                        is_run && Tool::all().iter().any(|it| it.task_file == Some(&name));
                    // A program that was there before, or that a script merely calls, is the work itself.
                    let is_own = holds_tasks
                        || has_word(&path, &CHECKING_WORDS)
                        || (is_run && is_check && is_new(&path));
                    if is_own && scripts.insert(path) {
                        let bytes = files::read_up_to(&place, MAX_SCRIPT_BYTES).unwrap_or_default();
                        pending.push((
                            String::from_utf8_lossy(&bytes).into_owned(),
                            folder.clone(),
                            false,
                        ));
                        scripts.extend(
                            helpers(&place, &bytes).iter().filter_map(|helper| inside(helper)),
                        );
                    }
                }
            }
        }
        let folder = inside(root)
            .filter(|folder| !folder.is_empty())
            .map(|folder| folder + "/")
            .unwrap_or_default();
        Self {
            scripts,
            ledger: inside(&root.join(&file.path)).unwrap_or_default(),
            protected: (folder, GlobList::new(file.ledger.protect()).ok()),
        }
    }

    pub(super) fn is_script(&self, path: &str) -> bool {
        self.scripts.contains(path)
    }

    pub(super) fn holds(&self, path: &str) -> bool {
        let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
        let in_project = path.strip_prefix(&self.protected.0).unwrap_or_default();
        self.is_script(path)
            || path == self.ledger
            || folders.split('/').any(|folder| TEST_FOLDERS.contains(&folder))
            || has_word(name, &TEST_WORDS)
            || self.protected.1.as_ref().is_some_and(|globs| globs.matches(in_project))
            || gates_project::is_ours(in_project)
    }
}

/// The files that one simple command may run.
fn executed(words: &[&str]) -> Vec<String> {
    let is_prefix = |word: &&&str| {
        PREFIXES.contains(word)
            || word.contains('=')
            || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
    };
    let [program, rest @ ..] = &words[words.iter().take_while(is_prefix).count()..] else {
        return Vec::new();
    };
    let name = program.rsplit('/').next().unwrap_or(program);
    let runner = Tool::named(name).filter(|tool| !tool.is(Kind::Interpreter));
    if let Some(tasks) = runner.and_then(|runner| runner.task_file) {
        return vec![tasks.to_owned()];
    }
    let family = name.trim_end_matches(|c: char| c.is_ascii_digit() || (c == '.' && name != "."));
    if !INTERPRETERS.contains(&family) {
        return vec![(*program).to_owned()];
    }
    match &rest[..rest.len().min(16)] {
        ["-m", module, ..] => vec![module.replace('.', "/") + ".py"],
        arguments => executed(arguments),
    }
}

/// The files in a script's own folder that it names, unless that folder is where the work is.
fn helpers(script: &Path, text: &[u8]) -> Vec<std::path::PathBuf> {
    let (folder, text) = (script.parent().unwrap_or(script), String::from_utf8_lossy(text));
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let is_for_scripts =
        ["scripts", "script", "tools"].contains(&&*name) || has_word(&name, &CHECKING_WORDS);
    let siblings = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_named = |path: &std::path::PathBuf| {
        path.file_stem().is_some_and(|stem| text.contains(&*stem.to_string_lossy()))
    };
    siblings.filter(|path| is_for_scripts && is_named(path)).collect()
}

fn has_word(path: &str, words: &[&str]) -> bool {
    path.split(|c: char| !c.is_alphanumeric())
        .any(|word| words.iter().any(|known| word.eq_ignore_ascii_case(known)))
}
