//! Decides each claim. Gates, tests, coverage and a tool's errors have modules of their own, and so
//! have claims in words; other numbers go by name.

mod assertion;
mod coverage;
mod ledger;
mod named;
mod problems;
mod test_counts;

use std::collections::HashSet;

use gates_core::text::{clip, one_line};

use crate::measures::{Actual, Location, Measures};
use crate::text::{
    Assertion, Bound, Class, Mention, Number, Passage, PassageKind, Relevance, Token, Unit,
    assertions, mentions, tool_beside,
};
use crate::{Audit, Claim, ClaimKind, GateCounts, Status};

/// The most characters of a phrase or an output line that a claim quotes.
const QUOTE_LIMIT: usize = 200;

enum Lookup<'a> {
    Backed(Actual<'a>),
    Contradicted(Actual<'a>),
    /// Contradicted, though it might be about something that no gate ran.
    Unlikely(Actual<'a>),
    /// Contradicted, unless the report also gives the true value: then this number is a part of it.
    Suspect(Actual<'a>),
    /// A count under a label that no gate explains, which is wrong only if it fits in no run.
    Labelled(Actual<'a>),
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

/// A claim whose status depends on the rest of the report.
struct PendingClaim<'a> {
    index: usize,
    contradicted: Claim,
    truth: Actual<'a>,
    /// For a labelled count of tests, its value.
    part: Option<f64>,
}

pub(crate) struct Auditor<'m, 'a> {
    report: &'m str,
    measures: &'m Measures<'a>,
    counts: GateCounts,
    audit: Audit,
    contradictions: usize,
    /// The measurements that the report has given rightly.
    stated: HashSet<(Option<Location<'a>>, String)>,
    /// The line and value of each number that has no noun.
    unnamed: HashSet<(usize, u64)>,
    pending: Vec<PendingClaim<'a>>,
    /// The size of the last group of tests that the report introduced.
    some_tests: Option<Number>,
}

impl<'m, 'a> Auditor<'m, 'a> {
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
        if passage.form != PassageKind::Row
            && passage.tokens.iter().any(|token| token.number().is_some())
        {
            let tokens: Vec<_> =
                passage.tokens.iter().filter(|t| !t.is_mark("✓")).cloned().collect();
            let is_in_table = passage.form == PassageKind::Cell;
            let mut sentence = Sentence { is_in_table, ..Sentence::default() };
            for mention in mentions(&tokens) {
                self.number(mention, &Passage { tokens: &tokens, ..*passage }, &mut sentence);
            }
        }
        if passage.form != PassageKind::Cell && !passage.context.elsewhere {
            let has_wrong_number = self.contradictions > before;
            for claim in assertions(passage.tokens, passage.context) {
                if !(claim.has_count && has_wrong_number) {
                    self.words(&claim, passage.context.labelled_unverified);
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
        if passage.context.elsewhere || may_count_tests && self.some_tests == Some(mention.number) {
            mention.relevance = mention.relevance.max(Relevance::Doubtful);
        }
        let mut claim = Claim::new(ClaimKind::Number, mention.text.to_owned(), mention.line);
        claim.labelled_unverified = passage.context.labelled_unverified;
        let result = downgrade(&mention, self.find(&mention, passage.tokens, sentence));
        let is_group = mention.near().any(|word| word.is(Class::Marked) || word.is(Class::Literal));
        if matches!(result, Lookup::Unverified)
            && mention.counts(&["test", "case", "scenario"])
            && (is_group || !mention.is_total())
        {
            self.some_tests = Some(mention.number);
        }
        let cite = |status, actual: &Actual<'_>| self.cite(claim.clone(), status, &mention, actual);
        let is_certain = match &result {
            // A part is not larger than its whole.
            Lookup::Suspect(truth) => mention.number.value() > truth.number.value(),
            result => matches!(result, Lookup::Contradicted(_)),
        };
        let part = matches!(result, Lookup::Labelled(_)).then(|| mention.number.value());
        match result {
            Lookup::Backed(actual) => {
                if !self.measures.is_of_failed_gate(&actual) {
                    claim = cite(Status::Backed, &actual);
                }
                self.stated.insert((actual.loc, actual.text));
            }
            Lookup::Unlikely(truth) => claim = cite(Status::Contradicted, &truth),
            Lookup::Contradicted(truth) if is_definite(&mention, &truth) => {
                claim = Claim { is_certain, ..cite(Status::Contradicted, &truth) };
            }
            Lookup::Contradicted(truth) | Lookup::Suspect(truth) | Lookup::Labelled(truth) => {
                let contradicted = Claim { is_certain, ..cite(Status::Contradicted, &truth) };
                if self.pending.len() < Audit::MAX_LISTED {
                    self.pending.push(PendingClaim {
                        index: self.audit.claims.len(),
                        contradicted,
                        truth,
                        part,
                    });
                    self.contradictions += 1;
                    return self.audit.claims.push(claim);
                }
            }
            // "6 were planned, and we ship 8" gives the true value without its noun.
            Lookup::Unverified
                if mention.noun.is_none() && mention.relevance == Relevance::Present =>
            {
                if self.unnamed.len() < Audit::MAX_LISTED {
                    self.unnamed.insert((mention.line, mention.number.value().to_bits()));
                }
            }
            Lookup::Unverified => {}
        }
        self.add(claim);
    }

    fn words(&mut self, assertion: &Assertion<'_, '_>, labelled_unverified: bool) {
        let result = assertion::verify(assertion, self.measures, &self.counts);
        if assertion.has_count && result.as_ref().is_none_or(|it| it.status != Status::Contradicted)
        {
            return;
        }
        let line = assertion.tokens.first().map_or(0, |first| first.line);
        let text = one_line(&clip(Token::source(assertion.tokens, self.report), QUOTE_LIMIT));
        let mut claim = Claim { labelled_unverified, ..Claim::new(ClaimKind::Words, text, line) };
        if let Some(result) = result {
            // A report that speaks of a failure may be admitting this one.
            let is_certain = result.is_certain && !self.measures.report_has("fail");
            claim.is_certain = is_certain && result.status == Status::Contradicted;
            (claim.status, claim.measured) = (result.status, Some(result.measured));
            claim = self.located(claim, result.loc.or(result.gate.map(Location::somewhere_in)));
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
            |actual: &Actual<'a>| self.stated.contains(&(actual.loc, actual.text.clone()));
        let room = test_counts::largest_run(self.measures, |run| !is_stated(run));
        for PendingClaim { index, contradicted, truth, part } in self.pending {
            let is_beside =
                self.unnamed.contains(&(contradicted.line, truth.number.value().to_bits()));
            let may_be_part = part.is_some_and(|part| room.is_none_or(|room| part <= room));
            if !is_beside && !is_stated(&truth) && !may_be_part {
                self.audit.claims[index] = contradicted;
            }
        }
        self.audit
    }

    fn find(
        &self,
        claim: &Mention<'_>,
        tokens: &[Token<'_>],
        sentence: &mut Sentence,
    ) -> Lookup<'a> {
        let measures = self.measures;
        if claim.relevance == Relevance::Elsewhere
            || claim.around.is_empty()
                && claim.last_noun.is_none()
                && !sentence.counts_passes
                && claim.noun.is_none()
        {
            return Lookup::Unverified;
        }
        if problems::counts_problems(claim)
            && let Some(tool) = tool_beside(tokens, claim.at)
        {
            return problems::verify(claim, tool, measures);
        }
        let special = ledger::verify(claim, &self.counts)
            .or_else(|| test_counts::verify(claim, measures, sentence))
            .or_else(|| coverage::verify(claim, &measures.coverage));
        let by_name = || named::verify(claim, measures, &|_| true);
        match special {
            Some(backed @ Lookup::Backed(_)) => backed,
            // A script of the project's own may count tests too.
            Some(result) => {
                Some(by_name()).filter(|it| matches!(it, Lookup::Backed(_))).unwrap_or(result)
            }
            None => by_name(),
        }
    }

    fn cite(
        &self,
        claim: Claim,
        status: Status,
        mention: &Mention<'_>,
        actual: &Actual<'_>,
    ) -> Claim {
        let measured = match actual.unit {
            unit if unit.is_empty() || actual.number.same_unit(mention.number) => {
                actual.text.clone()
            }
            unit if actual.text.ends_with(unit) => actual.text.clone(),
            unit => format!("{} {unit}", actual.text),
        };
        self.located(Claim { status, measured: Some(measured), ..claim }, actual.loc)
    }

    fn located(&self, claim: Claim, loc: Option<Location<'_>>) -> Claim {
        let line = loc.filter(|loc| loc.line > 0);
        Claim {
            gate: loc.map(|loc| self.measures.gates[loc.gate].name.to_owned()),
            output: line.map(|loc| loc.text.chars().take(QUOTE_LIMIT).collect()),
            output_line: line.map(|loc| loc.line),
            ..claim
        }
    }
}

/// Whether a wrong number stays wrong even if the report gives the true value as well.
fn is_definite(claim: &Mention<'_>, truth: &Actual<'_>) -> bool {
    claim.is_total() || truth.loc.is_none() || claim.number.unit == Unit::Percent
}

/// Downgrades a contradiction that the claim's wording does not support.
fn downgrade<'a>(claim: &Mention<'_>, result: Lookup<'a>) -> Lookup<'a> {
    let excused = match &result {
        Lookup::Backed(_) | Lookup::Unverified => return result,
        Lookup::Contradicted(truth) | Lookup::Unlikely(truth) | Lookup::Labelled(truth) => {
            claim.number.is_round_figure_for(truth.number)
        }
        Lookup::Suspect(truth) => {
            claim.bound != Bound::Exact || claim.number.is_round_figure_for(truth.number)
        }
    };
    if excused || claim.relevance != Relevance::Present { Lookup::Unverified } else { result }
}

fn agrees(claim: &Mention<'_>, actual: &Actual<'_>) -> bool {
    claim.number.agrees(claim.bound, actual.number)
}
