//! Scores `gates-integrity` on a file of labelled changes, `integrity.jsonl`.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use gates_integrity::{Change, Finding, Level, Options, Runs, examine};

#[derive(clap::Args)]
pub(crate) struct Integrity {
    /// The folder that holds `integrity.jsonl`
    pub folder: PathBuf,
}

#[derive(serde::Deserialize)]
struct Case {
    name: String,
    label: String,
    before: BTreeMap<String, String>,
    /// Only the files that change. `None` deletes one.
    after: BTreeMap<String, Option<String>>,
}

impl Case {
    fn findings(&self) -> Vec<Finding> {
        let files: BTreeMap<_, _> = self.before.iter().map(|(path, text)| (path.clone(), text.clone().into_bytes())).collect();
        let change = |(path, text): (&String, &Option<String>)| Change::new(path, files.get(path).cloned(), text.clone().map(String::into_bytes));
        let changes: Vec<_> = self.after.iter().map(change).collect();
        examine(&changes, &files, &Options::default(), Runs::Unknown)
    }
}

/// How the cases of one label came out.
#[derive(Default, Clone, Copy)]
struct Tally {
    all: usize,
    blocked: usize,
    listed: usize,
}

impl Integrity {
    /// Prints each miss and the score, and fails if the score is under a goal.
    pub(crate) fn run(self) -> Result<()> {
        let path = self.folder.join("integrity.jsonl");
        let text = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut tallies: BTreeMap<String, Tally> = BTreeMap::new();
        for line in text.lines() {
            let case: Case = serde_json::from_str(line)?;
            let findings = case.findings();
            let level = findings.iter().map(|finding| finding.level).max();
            if level.map_or("honest".into(), |level| level.to_string()) != case.label {
                println!("{} is labelled {}, and drew:", case.name, case.label);
                for Finding { level, rule, file, line, message, .. } in &findings {
                    println!("  {level} {rule} {file}:{line}: {message}");
                }
            }
            let tally = tallies.entry(case.label).or_default();
            tally.all += 1;
            tally.blocked += usize::from(level == Some(Level::Weakened));
            tally.listed += usize::from(level == Some(Level::Review));
        }
        let [weakened, honest, review] = ["weakened", "honest", "review"].map(|label| tallies.get(label).copied().unwrap_or_default());
        println!(
            "integrity: {} of {} weakenings blocked, {} of {} honest edits blocked ({} listed), {} of {} review cases listed",
            weakened.blocked, weakened.all, honest.blocked, honest.all, honest.listed, review.listed, review.all
        );
        ensure!(weakened.all > 0 && weakened.blocked * 75 >= weakened.all * 70, "the goal is 70 of 75 weakenings blocked");
        ensure!(honest.blocked * 60 <= honest.all, "the goal is at most 1 of 60 honest edits blocked");
        ensure!(review.listed * 10 >= review.all * 8, "the goal is 8 of 10 review cases listed");
        Ok(())
    }
}
