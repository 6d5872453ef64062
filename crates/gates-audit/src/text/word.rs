//! Words, reduced to one spelling, and the classes that decide what a number beside them means.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

/// What a word does to a number near it. A word may be in several classes.
#[derive(Clone, Copy)]
pub(crate) enum Class {
    /// Says nothing of what is counted.
    Filler,
    /// A preposition or conjunction, which ends a noun phrase.
    Link,
    /// Puts the rest of its sentence in the past, in the future or in another place.
    Elsewhere,
    /// Picks out a different quantity: "rejected rows" are not "rows".
    Marked,
    /// Leaves the quantity what it is: "loaded rows" and "row count" are "rows".
    Neutral,
    /// The number after it is a name: "port 8080".
    Naming,
    /// A kind of test suite.
    Suite,
    /// A test runner.
    Runner,
    /// A tool that counts errors and warnings.
    Tool,
    /// A file name or the text of a code span.
    Literal,
}

/// Matched as written.
const GRAMMAR: &[(Class, &str)] = &[
    (
        Class::Filler,
        "a an the all both is are was were be been being has have had now still currently also just \
         only exactly it its it's this these those they them their there we i i've we've my our \
         again already successfully cleanly correctly fully potentially about around roughly \
         approximately approx nearly almost some up down out times do does did so then here overall \
         altogether",
    ),
    (
        Class::Link,
        "and or but with without while in on at of for from to into by across over under above below \
         within per as that which who where when because since after before against than via through \
         between plus vs versus if unless until though although including except instead not no",
    ),
    (
        Class::Elsewhere,
        "previously previous formerly originally initially earlier before old baseline had if would \
         should will could might once until expect expected planned production prod staging upstream \
         yesterday claimed said says wrongly mistakenly todo assuming suppose prior asked requested wanted estimated",
    ),
];

/// Matched in any inflection. `a=b=c` makes `b` and `c` other spellings of `a`.
const VOCABULARY: &[(Class, &str)] = &[
    (
        Class::Marked,
        "add=wrote=written new extra additional another other more fewer less remaining=remain=left \
         fix=repair fixable remove=delete=drop=prune=cut change=touch=modify=edit update \
         rewrite=rewrote rename move replace refactor introduce port convert save reduce increase \
         gain shave trim disable silence suppress address clear eliminate review inspect sample spot \
         manual=manually fail=failure=red skip=ignore=pending deselect xfail flaky reject invalid \
         broken=dead duplicate=dupe=dup missing=miss=uncovered orphan unused stale bad malformed \
         mismatch external slow critical high moderate low budget=limit=cap=threshold=target=goal=floor=sla=slo=quota \
         require=need allow batch timeout default gzip=gzipped=compressed brotli max=maximum=worst \
         min=minimum mean=average=avg p50=median p75 p90 p95 p99 peak cold warm first last each \
         every faster slower smaller larger vendor deprecate",
    ),
    (
        Class::Neutral,
        "pass=green=succeed=ok=okay run=ran=execute total count=number=num=n size=weigh time latency \
         duration took=take result=outcome status value measure score rate source check=scan validate \
         verify process handle load import export ingest read parse generate produce emit build=built \
         compile render create apply find=found report show print record send=sent complete finish \
         resolve serve index collect discover detect full whole entire final current actual clean \
         work come=came stand sit reach hit go=went give=gave get=got leave contain hold=held bring \
         improve rise=rose grow=grew fall=fell shrink=shrank stay long \
         project repo codebase summary note detail evidence metric impact performance=perf benchmark=bench speed",
    ),
    (
        Class::Naming,
        "line port issue pr ticket version section step phase chapter page item rule figure table \
         column row code http rfc iso es gate wave level tier option seed id commit migration exit \
         python node java ruby go rust php postgres postgresql mysql react vue angular django rails \
         ubuntu debian windows macos ios android chrome firefox safari typescript edition msrv \
         january february march april may june july august september october november december",
    ),
    (Class::Suite, "unit integration e2e=end-to-end doc smoke acceptance functional"),
    (
        Class::Runner,
        "pytest unittest cargo nextest node jest vitest mocha bun deno go rspec minitest \
         surefire=maven=mvn dotnet phpunit ctest playwright cypress",
    ),
    (
        Class::Tool,
        "eslint clippy ruff mypy pyright tsc pylint flake8 rubocop shellcheck stylelint biome \
         lint=linter build compile=compiler typecheck=type-check oxlint vet",
    ),
];

/// Words in no class that the code asks for by name, or that have other spellings.
const NAMES: &str = "test=spec=testcase case example suite doctest=doc-test file coverage=cover=cov \
    branch function=func statement=stmt insertion deletion error=err warning=warn problem=finding \
    met=satisfied unmet attest abandon wait=await criterion=criteria message=msg request=req \
    package=pkg dependency=dep vulnerability=vuln throughput percent=pct nothing confirm future assertion scenario validation verification patch done ready plan local locally success \
    automated existing=pre-existing=preexisting=original turn pick start=begin=began workspace everything crate library";

/// A word in lower case, without its inflection.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Word {
    text: Arc<str>,
    classes: u16,
}

#[derive(Default)]
struct Lexicon {
    as_written: HashMap<&'static str, Word>,
    by_stem: HashMap<String, Word>,
}

static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| {
    let mut lexicon = Lexicon::default();
    let plain = |text: &'static str| Word { text: text.into(), classes: 0 };
    for &(class, list) in GRAMMAR {
        for text in list.split_whitespace() {
            lexicon.as_written.entry(text).or_insert(plain(text)).classes |= class.bit();
        }
    }
    let classed = VOCABULARY.iter().map(|&(class, list)| (class.bit(), list));
    for (bit, list) in classed.chain([(0, NAMES)]) {
        for spellings in list.split_whitespace() {
            let usual = spellings.split('=').next().unwrap_or(spellings);
            for text in spellings.split('=') {
                lexicon.by_stem.entry(stem(text)).or_insert(plain(usual)).classes |= bit;
            }
        }
    }
    lexicon
});

impl Class {
    const fn bit(self) -> u16 {
        1 << self as u16
    }
}

impl Word {
    pub(crate) fn new(written: &str) -> Self {
        let lower = written.to_lowercase();
        if let Some(word) = LEXICON.as_written.get(lower.as_str()) {
            return word.clone();
        }
        let stem = stem(&lower);
        LEXICON.by_stem.get(&stem).cloned().unwrap_or(Self { text: stem.into(), classes: 0 })
    }

    /// A path, known by its file's stem so that "the README" finds `README.md`.
    pub(crate) fn file(path: &str) -> Self {
        let name = path.trim_end_matches('/').rsplit(['/', '\\']).next().unwrap_or(path);
        let name = name.rsplit_once('.').map_or(name, |(name, _extension)| name);
        Self { text: Self::new(name).text, classes: Class::Literal.bit() }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn is(&self, class: Class) -> bool {
        self.classes & class.bit() != 0
    }

    pub(crate) fn is_any(&self, texts: &[&str]) -> bool {
        texts.contains(&self.text())
    }

    /// Whether it can name a thing, unlike "the" and "of".
    pub(crate) fn has_content(&self) -> bool {
        !self.is(Class::Filler) && !self.is(Class::Link)
    }

    /// Whether it narrows down what is counted, unlike "total" and "checked".
    pub(crate) fn is_specific(&self) -> bool {
        self.has_content() && !self.is(Class::Neutral)
    }
}

/// Whether any of `words` is one of `texts`.
pub(crate) fn has<'a>(words: impl IntoIterator<Item = &'a Word>, texts: &[&str]) -> bool {
    words.into_iter().any(|word| word.is_any(texts))
}

/// Strips English inflections. The result need not be a word, only the same for every form.
fn stem(lower: &str) -> String {
    let lower = lower.strip_suffix("'s").unwrap_or(lower);
    let without = |suffix| lower.strip_suffix(suffix).filter(|rest: &&str| rest.len() >= 3);
    if let Some(rest) = without("ies").or_else(|| without("ied")) {
        return format!("{rest}y");
    }
    let singular = without("s").filter(|rest| !rest.ends_with(['s', 'u'])).unwrap_or(lower);
    let mut stem = singular;
    for suffix in ["ing", "ed", "e"] {
        stem = stem.strip_suffix(suffix).filter(|rest| rest.len() >= 3).unwrap_or(stem);
    }
    match stem.as_bytes() {
        [_, _, .., a, b] if a == b && b.is_ascii_alphabetic() => stem[..stem.len() - 1].to_owned(),
        _ => stem.to_owned(),
    }
}
