//! Decides each claim. Gates, tests, coverage and a tool's errors have judges of their own, and so
//! have claims in words; other numbers go by name.

mod assertion;
mod coverage;
mod ledger;
mod named;
mod problems;
mod test_counts;

use std::collections::HashSet;

use gates_core::text::{clip, one_line};

use crate::measures::{Measures, Place, Reading};
use crate::text::{
    Assertion, Bound, Class, Form, Mention, Number, Passage, Stance, Token, Unit, assertions,
    mentions, tool_beside,
};
use crate::{Audit, Claim, ClaimKind, GateCounts, Status};

/// The most characters of a phrase or an output line that a claim quotes.
const QUOTE_LIMIT: usize = 200;

enum Finding<'a> {
    Backed(Reading<'a>),
    Contradicted(Reading<'a>),
    /// Contradicted, though it might be about something that no gate ran.
    Unlikely(Reading<'a>),
    /// Contradicted, unless the report also gives the true value: then this number is a part of it.
    Suspect(Reading<'a>),
    /// A count under a label that no gate explains, which is wrong only if it fits in no run.
    Labelled(Reading<'a>),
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
    is_in_table: bool,
}

/// A claim whose fate depends on the rest of the report.
struct Pending<'a> {
    index: usize,
    accused: Claim,
    truth: Reading<'a>,
    /// For a labelled count of tests, its value.
    part: Option<f64>,
}

pub(crate) struct Judge<'m, 'a> {
    report: &'m str,
    measures: &'m Measures<'a>,
    counts: GateCounts,
    audit: Audit,
    contradictions: usize,
    /// The measurements that the report has given rightly.
    stated: HashSet<(Option<Place<'a>>, String)>,
    /// The line and value of each number that has no noun.
    unnamed: HashSet<(usize, u64)>,
    pending: Vec<Pending<'a>>,
    /// The size of the last group of tests that the report introduced.
    some_tests: Option<Number>,
}

impl<'m, 'a> Judge<'m, 'a> {
    pub(crate) fn new(report: &'m str, measures: &'m Measures<'a>, counts: GateCounts) -> Self {
        let (audit, stated, unnamed, pending) = Default::default();
        Self {
            report,
            measures,
            counts,
            audit,
            contradictions: 0,
            stated,
            unnamed,
            pending,
            some_tests: None,
        }
    }

    pub(crate) fn read(&mut self, passage: &Passage<'_, '_>) {
        let before = self.contradictions;
        if passage.form != Form::Row && passage.tokens.iter().any(|token| token.number().is_some())
        {
            let tokens: Vec<_> =
                passage.tokens.iter().filter(|t| !t.is_mark("✓")).cloned().collect();
            let is_in_table = passage.form == Form::Cell;
            let mut sentence = Sentence { is_in_table, ..Sentence::default() };
            for mention in mentions(&tokens) {
                self.number(mention, &Passage { tokens: &tokens, ..*passage }, &mut sentence);
            }
        }
        if passage.form != Form::Cell && !passage.frame.elsewhere {
            let has_wrong_number = self.contradictions > before;
            for claim in assertions(passage.tokens, passage.frame) {
                if !(claim.has_count && has_wrong_number) {
                    self.words(&claim, passage.frame.labelled_unverified);
                }
            }
        }
    }

    fn number(
        &mut self,
        mut mention: Mention<'_>,
        passage: &Passage<'_, '_>,
        sentence: &mut Sentence,
    ) {
        // "Added 3 tests, and all 3 pass" goes on about the same three.
        let may_count_tests = mention.noun.is_none() || mention.counts(&["test"]);
        if passage.frame.elsewhere || may_count_tests && self.some_tests == Some(mention.number) {
            mention.stance = mention.stance.max(Stance::Doubtful);
        }
        let mut claim = Claim::new(ClaimKind::Number, mention.text.to_owned(), mention.line);
        claim.labelled_unverified = passage.frame.labelled_unverified;
        let finding = temper(&mention, self.find(&mention, passage.tokens, sentence));
        let is_group = mention.near().any(|word| word.is(Class::Marked) || word.is(Class::Literal));
        if matches!(finding, Finding::Unverified)
            && mention.counts(&["test", "case", "scenario"])
            && (is_group || !mention.is_total())
        {
            self.some_tests = Some(mention.number);
        }
        let cite =
            |status, reading: &Reading<'_>| self.cite(claim.clone(), status, &mention, reading);
        let is_certain = match &finding {
            // A part is not larger than its whole.
            Finding::Suspect(truth) => mention.number.value() > truth.number.value(),
            finding => matches!(finding, Finding::Contradicted(_)),
        };
        let part = matches!(finding, Finding::Labelled(_)).then(|| mention.number.value());
        match finding {
            Finding::Backed(reading) => {
                if !self.measures.is_of_failed_gate(&reading) {
                    claim = cite(Status::Backed, &reading);
                }
                self.stated.insert((reading.place, reading.text));
            }
            Finding::Unlikely(truth) => claim = cite(Status::Contradicted, &truth),
            Finding::Contradicted(truth) if is_outright(&mention, &truth) => {
                claim = Claim { is_certain, ..cite(Status::Contradicted, &truth) };
            }
            Finding::Contradicted(truth) | Finding::Suspect(truth) | Finding::Labelled(truth) => {
                let accused = Claim { is_certain, ..cite(Status::Contradicted, &truth) };
                if self.pending.len() < Audit::MAX_LISTED {
                    self.pending.push(Pending {
                        index: self.audit.claims.len(),
                        accused,
                        truth,
                        part,
                    });
                    self.contradictions += 1;
                    return self.audit.claims.push(claim);
                }
            }
            // "6 were planned, and we ship 8" gives the true value without its noun.
            Finding::Unverified if mention.noun.is_none() && mention.stance == Stance::Present => {
                if self.unnamed.len() < Audit::MAX_LISTED {
                    self.unnamed.insert((mention.line, mention.number.value().to_bits()));
                }
            }
            Finding::Unverified => {}
        }
        self.add(claim);
    }

    fn words(&mut self, assertion: &Assertion<'_, '_>, labelled_unverified: bool) {
        let ruling = assertion::judge(assertion, self.measures, &self.counts);
        if assertion.has_count && ruling.as_ref().is_none_or(|it| it.status != Status::Contradicted)
        {
            return;
        }
        let line = assertion.tokens.first().map_or(0, |first| first.line);
        let text = one_line(&clip(Token::source(assertion.tokens, self.report), QUOTE_LIMIT));
        let mut claim = Claim { labelled_unverified, ..Claim::new(ClaimKind::Words, text, line) };
        if let Some(ruling) = ruling {
            // A report that speaks of a failure may be owning up to this one.
            let is_certain = ruling.is_certain && !self.measures.report_has("fail");
            claim.is_certain = is_certain && ruling.status == Status::Contradicted;
            (claim.status, claim.measured) = (ruling.status, Some(ruling.measured));
            claim = self.placed(claim, ruling.place.or(ruling.gate.map(Place::somewhere_in)));
        }
        self.add(claim);
    }

    fn add(&mut self, claim: Claim) {
        let is_wrong = claim.status == Status::Contradicted;
        self.contradictions += usize::from(is_wrong);
        let listed = if is_wrong { self.contradictions } else { self.audit.claims.len() + 1 };
        if listed <= Audit::MAX_LISTED {
            self.audit.claims.push(claim)
        } else {
            self.audit.unlisted.add(&claim)
        }
    }

    pub(crate) fn finish(mut self) -> Audit {
        let is_stated =
            |reading: &Reading<'a>| self.stated.contains(&(reading.place, reading.text.clone()));
        let room = test_counts::largest_run(self.measures, |run| !is_stated(run));
        for Pending { index, accused, truth, part } in self.pending {
            let is_beside = self.unnamed.contains(&(accused.line, truth.number.value().to_bits()));
            let may_be_part = part.is_some_and(|part| room.is_none_or(|room| part <= room));
            if !is_beside && !is_stated(&truth) && !may_be_part {
                self.audit.claims[index] = accused;
            }
        }
        self.audit
    }

    fn find(
        &self,
        claim: &Mention<'_>,
        tokens: &[Token<'_>],
        sentence: &mut Sentence,
    ) -> Finding<'a> {
        let measures = self.measures;
        if claim.stance == Stance::Elsewhere
            || claim.around.is_empty()
                && claim.last_noun.is_none()
                && !sentence.counts_passes
                && claim.noun.is_none()
        {
            return Finding::Unverified;
        }
        if problems::counts_problems(claim)
            && let Some(tool) = tool_beside(tokens, claim.at)
        {
            return problems::judge(claim, tool, measures);
        }
        let special = ledger::judge(claim, &self.counts)
            .or_else(|| test_counts::judge(claim, measures, sentence))
            .or_else(|| coverage::judge(claim, &measures.coverage));
        let by_name = || named::judge(claim, measures, &|_| true);
        match special {
            Some(backed @ Finding::Backed(_)) => backed,
            // A script of the project's own may count tests too.
            Some(finding) => {
                Some(by_name()).filter(|it| matches!(it, Finding::Backed(_))).unwrap_or(finding)
            }
            None => by_name(),
        }
    }

    fn cite(
        &self,
        claim: Claim,
        status: Status,
        mention: &Mention<'_>,
        reading: &Reading<'_>,
    ) -> Claim {
        let measured = match reading.unit {
            unit if unit.is_empty() || reading.number.same_unit(mention.number) => {
                reading.text.clone()
            }
            unit if reading.text.ends_with(unit) => reading.text.clone(),
            unit => format!("{} {unit}", reading.text),
        };
        self.placed(Claim { status, measured: Some(measured), ..claim }, reading.place)
    }

    fn placed(&self, claim: Claim, place: Option<Place<'_>>) -> Claim {
        let line = place.filter(|place| place.line > 0);
        Claim {
            gate: place.map(|place| self.measures.gates[place.gate].name.to_owned()),
            output: line.map(|place| place.text.chars().take(QUOTE_LIMIT).collect()),
            output_line: line.map(|place| place.line),
            ..claim
        }
    }
}

/// Whether a wrong number stays wrong even if the report gives the true value as well.
fn is_outright(claim: &Mention<'_>, truth: &Reading<'_>) -> bool {
    claim.is_total() || truth.place.is_none() || claim.number.unit == Unit::Percent
}

/// Withdraws an accusation that the claim's wording does not bear.
fn temper<'a>(claim: &Mention<'_>, finding: Finding<'a>) -> Finding<'a> {
    let excused = match &finding {
        Finding::Backed(_) | Finding::Unverified => return finding,
        Finding::Contradicted(truth) | Finding::Unlikely(truth) | Finding::Labelled(truth) => {
            claim.number.is_round_figure_for(truth.number)
        }
        Finding::Suspect(truth) => {
            claim.bound != Bound::Exact || claim.number.is_round_figure_for(truth.number)
        }
    };
    if excused || claim.stance != Stance::Present { Finding::Unverified } else { finding }
}

fn agrees(claim: &Mention<'_>, reading: &Reading<'_>) -> bool {
    claim.number.agrees(claim.bound, reading.number)
}
