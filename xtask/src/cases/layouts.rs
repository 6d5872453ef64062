//! Small projects, laid out as people do it, and what the binary must say of each.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::{all_hold, read};
use crate::workspace::build;

#[derive(Deserialize)]
struct Case {
    name: String,
    files: BTreeMap<String, String>,
    args: Vec<String>,
    exit: Option<i32>,
    mentions: Option<String>,
    never_prints: Option<String>,
}

pub(super) fn run(folder: &Path) -> Result<String> {
    let gates = build(false)?.join("gates");
    let cases: Vec<Case> = read(folder, "layouts.json")?;
    for Case { name, files, args, exit, mentions, never_prints } in &cases {
        let (project, home) = (tempfile::tempdir()?, tempfile::tempdir()?);
        for (path, text) in files {
            let path = project.path().join(path);
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            fs::write(path, text)?;
        }
        let command = duct::cmd(&gates, args).dir(project.path()).env("HOME", home.path());
        let ran = command.stderr_to_stdout().stdout_capture().unchecked().run()?;
        let output = String::from_utf8_lossy(&ran.stdout);
        let holds = exit.is_none_or(|exit| ran.status.code() == Some(exit))
            && mentions.as_ref().is_none_or(|text| output.contains(text))
            && never_prints.as_ref().is_none_or(|text| !output.contains(text));
        ensure!(holds, "{name}: {}\n{output}", ran.status);
    }
    all_hold(cases.len())
}
