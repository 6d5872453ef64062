//! Keeps Markdown formatters away from ledgers, in which they take `*` and `_` for emphasis.

use std::fs;
use std::path::Path;

use gates_project::{Git, files};

use super::FileStep;
use gates_hook::{Error, Installer};

const HEADING: &str = "# A formatter would change the commands in gates' ledgers.";
/// From the project root: the ledgers, then what gates installs and would find changed.
const SPARED: [&str; 7] = [
    "GATES.md",
    "gates/*.md",
    "gates/archive/",
    ".gates/",
    ".agents/skills/gates/",
    ".claude/skills/gates/",
    ".opencode/plugins/gates.js",
];
/// A formatter that has no settings of its own is still named in one of these.
const MANIFESTS: [&str; 3] = ["package.json", ".pre-commit-config.yaml", "pyproject.toml"];

struct Formatter {
    /// Its settings files start with this, after any dot.
    name: &'static str,
    exclusions: Exclusions,
}

enum Exclusions {
    /// A file of this name, in the syntax of `.gitignore`.
    IgnoreFile(&'static str),
    /// This key of its settings, which are the user's to edit.
    Key(&'static str),
}

const FORMATTERS: [Formatter; 5] = [
    Formatter { name: "prettier", exclusions: Exclusions::IgnoreFile(".prettierignore") },
    Formatter { name: "oxfmt", exclusions: Exclusions::IgnoreFile(".prettierignore") },
    Formatter { name: "markdownlint", exclusions: Exclusions::IgnoreFile(".markdownlintignore") },
    Formatter { name: "dprint", exclusions: Exclusions::Key("excludes") },
    Formatter { name: "mdformat", exclusions: Exclusions::Key("exclude") },
];

impl Formatter {
    /// A file in `folder` which shows that this formatter is used there.
    fn sign_in(&self, folder: &Path) -> Option<String> {
        let names = fs::read_dir(folder).into_iter().flatten().flatten();
        let settings = names
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .filter(|name| name.trim_start_matches('.').starts_with(self.name));
        let names_it = |manifest: &&str| {
            let bytes = files::read_up_to(&folder.join(manifest), 8 << 20).unwrap_or_default();
            String::from_utf8_lossy(&bytes).contains(self.name)
        };
        settings.min().or_else(|| MANIFESTS.into_iter().find(names_it).map(str::to_owned))
    }
}

/// A formatter reads its ignore file where it is run, which may be any folder from the
/// project's up to the repository's.
pub(super) fn steps(installer: &Installer<'_>) -> Result<Vec<FileStep>, Error> {
    let root = installer.project.root();
    let top = installer.project.git().map_or(root, Git::top);
    let mut steps: Vec<FileStep> = Vec::new();
    for folder in root.ancestors().take_while(|folder| folder.starts_with(top)) {
        let inside = root.strip_prefix(folder).unwrap_or(root);
        let patterns = SPARED.map(|pattern| format!("/{}", files::slashed(&inside.join(pattern))));
        for formatter in &FORMATTERS {
            let Some(sign) = formatter.sign_in(folder) else { continue };
            let step = match formatter.exclusions {
                Exclusions::IgnoreFile(name) => {
                    ignoring(FileStep::keep(installer, folder.join(name))?, &patterns)
                }
                Exclusions::Key(key) => {
                    let (name, listed) = (formatter.name, patterns[..4].join(", "));
                    let advice =
                        format!("{name} would damage ledgers; give its `{key}` these: {listed}");
                    FileStep::keep(installer, folder.join(sign))?.noting(Some(advice))
                }
            };
            if steps.iter().all(|earlier| earlier.path != step.path) {
                steps.push(step);
            }
        }
    }
    Ok(steps)
}

/// Adds the `patterns` that the ignore file lacks, with the line ends that it has.
fn ignoring(mut step: FileStep, patterns: &[String]) -> FileStep {
    let old = step.old_text();
    let is_missing = |pattern: &&String| old.lines().all(|line| line.trim() != *pattern);
    let missing: Vec<&str> = patterns.iter().filter(is_missing).map(String::as_str).collect();
    if !missing.is_empty() {
        let end = if old.contains("\r\n") { "\r\n" } else { "\n" };
        let gap = if old.is_empty() || old.ends_with('\n') { "" } else { end };
        step.edit.after = Some(format!("{old}{gap}{HEADING}{end}{}{end}", missing.join(end)));
    }
    step
}
