use std::collections::HashSet;

use gates_core::text::list;
use gates_core::{Class, Field, Gate, Ledger};

use crate::rule::{Check, Hit, Rule};
use crate::shell::{self, Form, Script};
use crate::wording::among;

const SEARCHES: &str = "grep egrep fgrep rg ag ack ast-grep";
const AIDES: &str = "cat cd test [ ls find head tail wc sort uniq cut sed awk echo printf true";
const SOURCE_ENDINGS: &str = "c cc cpp cs dart ex go h hpp java js jsx kt mjs cjs php py rb rs \
                              scala sh svelte swift ts tsx vue";
const SOURCE_FOLDERS: &str = ". app cmd crates internal lib packages pkg src test tests";

pub(super) const RULE: Rule = Rule {
    name: "covered-by-search",
    class: Class::Advice,
    summary: "A criterion is covered only by a search of the source.",
    why: "Finding a name in the source shows that it was typed, and not that it works.",
    bad: "CRITERIA-FROM: spec.md\n\n- [ ] G1: amounts are in cents\n  \
          CHECK: grep -q to_cents src/export.py\n  COVERS: R1",
    good: "CRITERIA-FROM: spec.md\n\n- [ ] G1: amounts are in cents\n  CHECK: pytest -k cents\n  \
           COVERS: R1",
    check: Check::Gates(check),
};

fn check(ledger: &Ledger) -> Vec<(&Gate, Hit)> {
    let covering =
        ledger.gates().iter().filter(|it| !it.covers.is_empty() && it.abandoned.is_none());
    let (searches, others): (Vec<&Gate>, Vec<&Gate>) = covering.partition(|it| only_searches(it));
    let keys = others.iter().flat_map(|gate| &gate.covers);
    let observed: HashSet<String> = keys.map(|key| key.to_lowercase()).collect();
    let hits = searches.into_iter().filter_map(|gate| {
        let keys =
            Vec::from_iter(gate.covers.iter().filter(|it| !observed.contains(&it.to_lowercase())));
        let message = format!("only a search of the source covers {}", list(&keys, 3));
        let help = "run the code, and check what it does";
        (!keys.is_empty()).then(|| (gate, Hit::new(Field::Check, message, help)))
    });
    hits.collect()
}

fn only_searches(gate: &Gate) -> bool {
    let Some(Ok(script)) = gate.check.as_deref().map(shell::parse) else { return false };
    let commands = commands(&script).unwrap_or_default();
    let is_search =
        |words: &Vec<&str>| among(SEARCHES, words[0]) || words.starts_with(&["git", "grep"]);
    let operands = |words: &Vec<&str>| words.iter().filter(|word| !word.starts_with('-')).count();
    // With a pattern and no path, these search the whole tree.
    let searches_all = |words: &Vec<&str>| match words[0] {
        "git" => operands(words) == 3,
        "rg" | "ag" | "ack" => operands(words) == 2 && commands.len() == 1,
        _ => false,
    };
    commands.iter().any(is_search)
        && commands.iter().all(|words| is_search(words) || among(AIDES, words[0]))
        && commands
            .iter()
            .any(|words| searches_all(words) || words[1..].iter().any(|it| is_source(it)))
}

/// The words of each command, or `None` if it has a compound one.
fn commands<'a>(script: &Script<'a>) -> Option<Vec<Vec<&'a str>>> {
    let pipelines = script.iter().flat_map(|statement| &statement.pipelines);
    let stages = pipelines.flat_map(|(_, pipeline)| &pipeline.stages);
    let each = stages.map(|command| match &command.form {
        Form::Simple { words, .. } if !words.is_empty() => {
            Some(words.iter().map(|word| word.span).collect())
        }
        _ => None,
    });
    each.collect()
}

fn is_source(word: &str) -> bool {
    let path = word.trim_matches(['"', '\'']).trim_end_matches('/');
    let path = path.strip_prefix("./").unwrap_or(path);
    match path.rsplit_once('.').filter(|_| path != ".") {
        Some((_, ending)) => among(SOURCE_ENDINGS, ending),
        None => path.split('/').next().is_some_and(|folder| among(SOURCE_FOLDERS, folder)),
    }
}
