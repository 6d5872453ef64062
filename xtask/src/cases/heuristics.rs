//! Labelled cases for lint and the audit, which are held to shares. Each mistake is printed.

use std::path::Path;

use anyhow::{Result, ensure};
use gates_audit::{FailedGate, Sources, Status, VerifiedGate};
use gates_core::{Class, Ledger, Level};
use serde::Deserialize;

use super::read;

#[derive(Default)]
struct Score {
    faults: usize,
    caught: usize,
    sound: usize,
    accused: usize,
}

impl Score {
    /// Its figures, if it catches at least `least_caught` per cent and accuses at most `most_accused`.
    fn held_to(&self, least_caught: usize, most_accused: usize) -> Result<String> {
        let Self { faults, caught, sound, accused } = self;
        let figures =
            format!("{caught} of {faults} faults caught, {accused} of {sound} sound cases accused");
        ensure!(
            *faults > 0 && caught * 100 >= faults * least_caught,
            "under {least_caught}% caught: {figures}"
        );
        ensure!(
            *sound > 0 && accused * 100 <= sound * most_accused,
            "over {most_accused}% accused: {figures}"
        );
        Ok(figures)
    }
}

pub(super) fn lint(folder: &Path) -> Result<String> {
    score_lint(folder)?.held_to(90, 2)
}

pub(super) fn field_lint(folder: &Path) -> Result<String> {
    score_lint(&folder.join("field"))?.held_to(100, 0)
}

fn score_lint(folder: &Path) -> Result<Score> {
    #[derive(Deserialize)]
    struct Case {
        label: String,
        title: String,
        check: String,
        expect: Option<String>,
    }
    let mut score = Score::default();
    for Case { label, title, check, expect } in read(folder, "lint.jsonl")? {
        let script = check.replace('\n', "\n    ");
        let expect = expect.map(|expect| format!("  EXPECT: {expect}\n")).unwrap_or_default();
        let ledger = Ledger::parse(&format!("- [ ] G1: {title}\n  CHECK: {script}\n{expect}"));
        let findings = gates_lint::lint(&ledger, &gates_lint::Options::default());
        let defect = findings.iter().find(|finding| finding.class != Class::Advice);
        if defect.map_or("sound".into(), |finding| finding.class.to_string()) != label {
            println!("  {label}, but {:?}: {check}", defect.map(|finding| &finding.rule));
        }
        if label == "sound" {
            ensure!(
                defect.is_none_or(|it| it.level != Level::Error),
                "an error on the sound {check}"
            );
            score.sound += 1;
            score.accused += usize::from(defect.is_some());
        } else {
            score.faults += 1;
            score.caught += usize::from(defect.is_some());
        }
    }
    Ok(score)
}

pub(super) fn audit(folder: &Path) -> Result<String> {
    score_audit(folder)?.held_to(80, 5)
}

pub(super) fn field_audit(folder: &Path) -> Result<String> {
    score_audit(&folder.join("field"))?.held_to(100, 0)
}

fn score_audit(folder: &Path) -> Result<Score> {
    #[derive(Deserialize)]
    struct Case {
        report: String,
        outputs: Vec<String>,
        #[serde(default)]
        failed_outputs: Vec<String>,
        wrong: Vec<String>,
        #[serde(default)]
        unbacked: Vec<String>,
    }
    let mut score = Score::default();
    for Case { report, outputs, failed_outputs, wrong, unbacked } in read(folder, "audit.jsonl")? {
        let mut sources = Sources::default();
        let counts = &mut sources.counts;
        [counts.met, counts.verified] = [outputs.len(); 2];
        (counts.unmet, counts.total) = (failed_outputs.len(), outputs.len() + failed_outputs.len());
        let mut names = (1..).map(|n| format!("GATES:G{n}"));
        let verified = outputs.iter().zip(&mut names);
        sources.gates = verified.map(|(output, name)| VerifiedGate::new(name, output)).collect();
        let failed = failed_outputs.iter().zip(names);
        sources.failed = failed.map(|(output, name)| FailedGate::new(name, output)).collect();
        let claims = gates_audit::audit(&report, &sources).claims;
        let texts = |status| -> Vec<String> {
            claims.iter().filter(|it| it.status == status).map(|it| it.text.clone()).collect()
        };
        let contradicted = texts(Status::Contradicted);
        if contradicted != wrong {
            println!("  wrong {wrong:?}, contradicted {contradicted:?}: {report:?}");
        }
        let backed = texts(Status::Backed);
        ensure!(!unbacked.iter().any(|text| backed.contains(text)), "backs {backed:?}: {report:?}");
        score.faults += wrong.len();
        score.caught += wrong.iter().filter(|text| contradicted.contains(text)).count();
        score.sound += usize::from(wrong.is_empty());
        score.accused += usize::from(wrong.is_empty() && !contradicted.is_empty());
    }
    Ok(score)
}
