//! `cargo xtask sweep`: how often test integrity blocks real commits, beside any other tools.

mod history;
mod limits;
mod repository;
mod scale;
mod stage;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use gates_integrity::{Finding, Level, Options, Runs, examine};

use history::{Kind, Quota, Trial};
use repository::Repository;
use stage::Stage;

#[derive(clap::Args)]
pub(crate) struct Sweep {
    /// Git repositories, which are only read
    #[arg(required_unless_present = "scale")]
    repositories: Vec<PathBuf>,
    #[command(flatten)]
    quota: Quota,
    /// Also run and time this command, which compares HEAD~1 with HEAD and blocks by failing
    #[arg(long = "tool", value_name = "COMMAND")]
    tools: Vec<String>,
    /// Print the findings on each merged commit that is blocked, and name each undone one that is not
    #[arg(long)]
    verbose: bool,
    /// Print the findings on each merged commit that is only listed for review
    #[arg(long)]
    reviews: bool,
    /// Instead, time a made-up change of 5,000 test files against one of 500, and the slowest files under the size limit
    #[arg(long, conflicts_with = "repositories")]
    scale: bool,
}

#[derive(Default)]
struct Row {
    undone: Count,
    merged: Count,
    /// For each trial, its time over that of `git diff`.
    ratios: Vec<f64>,
}

#[derive(Default, Clone, Copy)]
struct Count {
    blocked: usize,
    all: usize,
}

impl Row {
    fn add(&mut self, kind: Kind, is_blocked: bool) {
        let count = if kind == Kind::Undone { &mut self.undone } else { &mut self.merged };
        count.all += 1;
        count.blocked += usize::from(is_blocked);
    }

    fn print(&mut self, name: &str) {
        self.ratios.sort_by(f64::total_cmp);
        let time = self
            .ratios
            .get(self.ratios.len() / 2)
            .map_or(String::new(), |median| format!("{median:.1}×"));
        let [undone, merged] =
            [self.undone, self.merged].map(|count| format!("{} of {}", count.blocked, count.all));
        println!("| {name} | {undone} | {merged} | {time} |");
    }
}

impl Sweep {
    pub(crate) fn run(self) -> Result<()> {
        if self.scale {
            return scale::run();
        }
        println!("| Blocks | Undone | Merged | Time against `git diff` |\n|---|---|---|---|");
        let (mut ours, mut listed) = (Row::default(), Row::default());
        let mut tools: Vec<_> =
            self.tools.iter().map(|command| (command, Row::default())).collect();
        for repository in &self.repositories {
            let stage = (!tools.is_empty()).then(|| Stage::new(repository)).transpose()?;
            let mut here = Row::default();
            for trial in history::trials(&Repository::open(repository)?, self.quota)? {
                let findings =
                    examine(&trial.changes, &trial.base, &Options::default(), Runs::Unknown);
                let (blocking, listing): (Vec<_>, Vec<_>) =
                    findings.iter().partition(|finding| finding.level == Level::Weakened);
                let is_blocked = !blocking.is_empty();
                here.add(trial.kind, is_blocked);
                ours.add(trial.kind, is_blocked);
                listed.add(trial.kind, !findings.is_empty());
                match (trial.kind, is_blocked) {
                    (Kind::Merged, true) if self.verbose => {
                        describe(&trial, "merged and blocked", &blocking);
                    }
                    (Kind::Merged, false) if self.reviews && !listing.is_empty() => {
                        describe(&trial, "merged and listed", &listing);
                    }
                    (Kind::Undone, false) if self.verbose => {
                        describe(&trial, "undone and let through", &listing);
                    }
                    _ => {}
                }
                if let Some(stage) = &stage {
                    ask_tools(stage, &trial, &mut tools)?;
                }
            }
            here.print(&format!("gates on {}", repository.display()));
        }
        ours.print("gates");
        listed.print("gates, counting review findings too");
        tools.iter_mut().for_each(|(command, row)| row.print(&format!("`{command}`")));
        ensure!(
            ours.undone.blocked * 100 >= ours.undone.all * 90,
            "the goal is 90 of 100 undone commits blocked"
        );
        ensure!(
            ours.merged.blocked * 200 <= ours.merged.all * 8,
            "the goal is at most 8 of 200 merged commits blocked"
        );
        Ok(())
    }
}

fn ask_tools(stage: &Stage, trial: &Trial<'_>, tools: &mut [(&String, Row)]) -> Result<()> {
    stage.set(trial)?;
    let baseline = stage.ask("git diff HEAD~1 HEAD")?.time;
    for (command, row) in tools {
        let answer = stage.ask(command)?;
        row.add(trial.kind, answer.is_blocked);
        row.ratios.push(answer.time.as_secs_f64() / baseline.as_secs_f64());
    }
    Ok(())
}

fn describe(trial: &Trial<'_>, outcome: &str, findings: &[&Finding]) {
    println!("{:.10} {outcome}, with {} findings", trial.commit, findings.len());
    for Finding { rule, file, line, message, was, now, .. } in findings.iter().take(3) {
        println!("  {rule} {file}:{line}: {message}");
        for (sign, text) in [('-', was), ('+', now)] {
            text.iter()
                .flat_map(|text| text.lines().take(3))
                .for_each(|line| println!("    {sign} {line}"));
        }
    }
}
