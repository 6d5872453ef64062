//! Decides each claim. Gates, tests and coverage have judges of their own; the rest go by name.

mod coverage;
mod ledger;
mod named;
mod test_counts;

use std::collections::HashSet;

use super::measures::{Measures, Place, Reading};
use super::text::{Bound, Mention, Passage, Stance, Unit, has, mentions};
use super::{Claim, Sources, Status};

/// The most characters of an output line that a claim quotes.
const QUOTE_LIMIT: usize = 200;

enum Finding<'a> {
    Backed(Reading<'a>),
    Contradicted(Reading<'a>),
    /// Contradicted, unless the report also gives the true value: then this number is a part of it.
    Suspect(Reading<'a>),
    Unverified,
}

/// What the earlier numbers of a sentence settled.
#[derive(Default)]
struct Sentence {
    /// The gate whose run the last count of passing tests came from.
    test_gate: Option<usize>,
    /// Whether it has counted passing tests, so that "1 failed" is part of a tally.
    counts_passes: bool,
    /// Whether that count was right, so that the tally is of the present run.
    is_current: bool,
}

pub(super) fn claims(
    report: &[Passage<'_>],
    measures: &Measures<'_>,
    sources: &Sources,
) -> Vec<Claim> {
    let mut claims = Vec::new();
    let mut stated: HashSet<(Option<Place<'_>>, String)> = HashSet::new();
    let mut unnamed = HashSet::new();
    let mut suspects = Vec::new();
    let mut tests_added = None;
    for passage in report {
        let mut sentence = Sentence::default();
        for mut mention in mentions(&passage.tokens) {
            if passage.frame.elsewhere {
                mention.stance = mention.stance.max(Stance::Doubtful);
            }
            // "Added 3 tests, and all 3 pass" goes on about the same three.
            let may_count_tests = mention.noun.is_none() || mention.counts(&["test"]);
            if may_count_tests && tests_added == Some(mention.number) {
                mention.stance = mention.stance.max(Stance::Doubtful);
            }
            if mention.counts(&["test"]) && has(mention.name(), &["add", "new", "fix"]) {
                tests_added = Some(mention.number);
            }
            let mut claim = Claim {
                text: mention.text.to_owned(),
                line: mention.line,
                status: Status::Unverified,
                gate: None,
                measured: None,
                output: None,
                output_line: None,
                labelled_unverified: passage.frame.labelled_unverified,
            };
            match temper(&mention, find(&mention, measures, sources, &mut sentence)) {
                Finding::Backed(reading) => {
                    claim = cite(claim, Status::Backed, &mention, &reading, sources);
                    stated.insert((reading.place, reading.text));
                }
                Finding::Contradicted(reading) if is_outright(&mention, &reading) => {
                    claim = cite(claim, Status::Contradicted, &mention, &reading, sources);
                }
                Finding::Contradicted(reading) | Finding::Suspect(reading) => {
                    let accused =
                        cite(claim.clone(), Status::Contradicted, &mention, &reading, sources);
                    suspects.push((claims.len(), accused, reading));
                }
                // "6 were planned, and we ship 8" gives the true value without its noun.
                Finding::Unverified
                    if mention.noun.is_none() && mention.stance == Stance::Present =>
                {
                    unnamed.insert((mention.line, mention.number.value().to_bits()));
                }
                Finding::Unverified => {}
            }
            claims.push(claim);
        }
    }
    for (index, accused, truth) in suspects {
        let is_beside = unnamed.contains(&(accused.line, truth.number.value().to_bits()));
        if !is_beside && !stated.contains(&(truth.place, truth.text)) {
            claims[index] = accused;
        }
    }
    claims
}

/// Whether a wrong number stays wrong even if the report gives the true value as well.
fn is_outright(claim: &Mention<'_>, truth: &Reading<'_>) -> bool {
    claim.is_total() || truth.place.is_none() || claim.number.unit == Unit::Percent
}

fn find<'a>(
    claim: &Mention<'_>,
    measures: &Measures<'a>,
    sources: &Sources,
    sentence: &mut Sentence,
) -> Finding<'a> {
    if claim.stance == Stance::Elsewhere {
        return Finding::Unverified;
    }
    let special = ledger::judge(claim, &sources.counts)
        .or_else(|| test_counts::judge(claim, measures, sentence))
        .or_else(|| coverage::judge(claim, &measures.coverage));
    match special {
        Some(backed @ Finding::Backed(_)) => backed,
        Some(finding) => match named::judge(claim, measures) {
            // A script of the project's own may count tests too.
            backed @ Finding::Backed(_) => backed,
            _ => finding,
        },
        None => named::judge(claim, measures),
    }
}

/// Withdraws an accusation that the claim's wording does not bear.
fn temper<'a>(claim: &Mention<'_>, finding: Finding<'a>) -> Finding<'a> {
    let excused = match &finding {
        Finding::Backed(_) | Finding::Unverified => return finding,
        Finding::Contradicted(truth) => claim.number.is_round_figure_for(truth.number),
        Finding::Suspect(truth) => {
            claim.bound != Bound::Exact || claim.number.is_round_figure_for(truth.number)
        }
    };
    if excused || claim.stance != Stance::Present { Finding::Unverified } else { finding }
}

fn agrees(claim: &Mention<'_>, reading: &Reading<'_>) -> bool {
    claim.number.agrees(claim.bound, reading.number)
}

fn cite(
    claim: Claim,
    status: Status,
    mention: &Mention<'_>,
    reading: &Reading<'_>,
    sources: &Sources,
) -> Claim {
    let measured = match reading.unit {
        unit if unit.is_empty() || reading.number.same_unit(mention.number) => reading.text.clone(),
        unit if reading.text.ends_with(unit) => reading.text.clone(),
        unit => format!("{} {unit}", reading.text),
    };
    let gate = reading.place.and_then(|place| sources.gates.get(place.gate));
    let place = reading.place.filter(|place| place.line > 0);
    Claim {
        status,
        gate: gate.map(|gate| gate.name.clone()),
        measured: Some(measured),
        output: place.map(|place| place.text.chars().take(QUOTE_LIMIT).collect()),
        output_line: place.map(|place| place.line),
        ..claim
    }
}
