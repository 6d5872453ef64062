//! The share of wrong numbers caught, and of honest reports accused, over whole sets of reports.

#![allow(clippy::print_stdout, reason = "the scores are shown with --nocapture")]

use gates_audit::{Sources, Status, VerifiedGate, audit};

#[derive(Debug, Default)]
struct Score {
    wrong: usize,
    caught: usize,
    honest: usize,
    accused: usize,
}

impl Score {
    /// Audits one report, with a met gate for each output. Prints each mistake.
    fn add(&mut self, report: &str, outputs: &[&str], wrong: &[&str]) {
        let mut sources = Sources::default();
        let counts = &mut sources.counts;
        [counts.total, counts.met, counts.verified] = [outputs.len(); 3];
        let gates = outputs.iter().zip(1..);
        sources.gates =
            gates.map(|(output, n)| VerifiedGate::new(format!("GATES:G{n}"), *output)).collect();
        let claims = audit(report, &sources).claims;
        let contradicted: Vec<&str> = claims
            .iter()
            .filter(|claim| claim.status == Status::Contradicted)
            .map(|claim| &*claim.text)
            .collect();
        self.wrong += wrong.len();
        self.caught += wrong.iter().filter(|number| contradicted.contains(number)).count();
        self.honest += usize::from(wrong.is_empty());
        self.accused += usize::from(wrong.is_empty() && !contradicted.is_empty());
        if contradicted != wrong {
            println!("wrong {wrong:?}, contradicted {contradicted:?}:\n{report}\n");
        }
    }

    fn assert_good_enough(&self) {
        println!("{self:?}");
        assert!(self.wrong > 0 && self.caught * 5 >= self.wrong * 4, "{self:?}");
        assert!(self.honest > 0 && self.accused * 20 <= self.honest, "{self:?}");
    }
}

/// Scores a fixture: `@output NAME` and `@report NAME… [! WRONG…]` lines, each with its text below.
fn score(fixture: &str) -> Score {
    let sections = || fixture.split("\n@").skip(1).filter_map(|section| section.split_once('\n'));
    let mut score = Score::default();
    for (head, report) in sections() {
        let Some(head) = head.strip_prefix("report ") else { continue };
        let (names, wrong) = head.split_once('!').unwrap_or((head, ""));
        let output = |name| sections().find(|(head, _)| head.strip_prefix("output ") == Some(name));
        let outputs: Vec<_> =
            names.split_whitespace().filter_map(output).map(|(_, text)| text).collect();
        assert_eq!(outputs.len(), names.split_whitespace().count(), "unknown output in {head}");
        score.add(report, &outputs, &wrong.split_whitespace().collect::<Vec<_>>());
    }
    score
}

#[test]
fn own_reports() {
    let score = score(include_str!("reports.txt"));
    score.assert_good_enough();
    assert_eq!(score.accused, 0);
}
