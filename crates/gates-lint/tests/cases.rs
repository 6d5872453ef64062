//! Accuracy on model-labelled CHECK and EXPECT pairs.

mod common;

#[derive(Debug, Default)]
struct Score {
    defective: usize,
    missed: usize,
    misclassed: usize,
    sound: usize,
    flagged: usize,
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
