//! Accuracy on model-labelled CHECK and EXPECT pairs.

mod common;

use gates_core::Level;

#[derive(Debug, Default)]
struct Score {
    defective: usize,
    missed: usize,
    misclassed: usize,
    sound: usize,
    flagged: usize,
    sound_errors: usize,
    wrong: Vec<String>,
}

impl Score {
    fn add(&mut self, label: &str, title: &str, check: &str, expect: Option<&str>) {
        let finding = common::defect(&common::ledger(title, check, expect));
        let class = finding.as_ref().map_or("sound".into(), |finding| finding.class.to_string());
        if class != label {
            let rule = finding.as_ref().map(|finding| &finding.rule);
            self.wrong.push(format!("{label}, but {rule:?}: {check} ¦ {expect:?}"));
        }
        if label == "sound" {
            self.sound += 1;
            self.flagged += usize::from(finding.is_some());
            self.sound_errors += usize::from(finding.is_some_and(|f| f.level == Level::Error));
        } else {
            self.defective += 1;
            self.missed += usize::from(finding.is_none());
            self.misclassed += usize::from(finding.is_some() && class != label);
        }
    }
}

/// Regression cases. Each line is `label ¦ CHECK ¦ EXPECT`, with `⏎` for a line break.
#[test]
fn every_fixture_is_classed_as_labelled() {
    let mut score = Score::default();
    for line in include_str!("fixtures/cases.txt").lines().filter(|line| !line.starts_with('#')) {
        let fields: Vec<_> = line.split(" ¦ ").collect();
        score.add(fields[0], "it holds", &fields[1].replace('⏎', "\n"), fields.get(2).copied());
    }
    println!("{score:#?}");
    assert_eq!((score.missed, score.misclassed, score.flagged), (0, 0, 0));
}

/// Reads `lint.jsonl` from the folder that `GATES_CASES` names, if it is set.
#[test]
fn outside_cases_meet_the_targets() {
    let Some(folder) = std::env::var_os("GATES_CASES") else { return };
    let cases = std::fs::read_to_string(std::path::Path::new(&folder).join("lint.jsonl")).unwrap();
    let mut score = Score::default();
    for line in cases.lines() {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let [label, title, check] = ["label", "title", "check"].map(|k| case[k].as_str().unwrap());
        score.add(label, title, check, case["expect"].as_str());
    }
    println!("{score:#?}");
    assert!(score.missed * 10 <= score.defective, "under 90% of defective gates caught");
    assert!(score.flagged * 50 <= score.sound, "over 2% of sound gates flagged");
    assert_eq!(score.sound_errors, 0);
}
