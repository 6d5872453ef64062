use gates_core::{Class, Field};

use crate::model::Origin;
use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::{among, quote};

pub(super) const RULE: Rule = Rule {
    name: "exit-code-as-expect",
    class: Class::CannotPass,
    summary: "EXPECT names an exit status that nothing prints.",
    why: "EXPECT is searched for in the output. Exit 0 is required anyway, and is all that is \
          required when there is no EXPECT.",
    bad: "CHECK: cargo build\nEXPECT: exit 0",
    good: "CHECK: cargo build",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    let expect = parsed.unexplained()?;
    let lower = expect.to_lowercase();
    let terms: Vec<_> =
        lower.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).collect();
    let is_status = |word: &str| word.starts_with("exit") || among(STATUS_WORDS, word);
    let is_zero = |word: &&str| among("0 zero cleanly successfully success exit0", word);
    let named = terms
        .iter()
        .enumerate()
        .any(|(at, word)| is_status(word) && terms[at..].iter().take(5).any(is_zero));
    let from_project =
        parsed.origin()? == Origin::Project && parsed.behaviour()?.has_custom_output();
    let bare =
        matches!(terms[..], ["status" | "code", "0"] | ["0" | "zero", "exit", ..]) && !from_project;
    // A project's script may well print `exit=0` about a command of its own.
    let may_be_printed =
        from_project && (expect.contains('=') || parsed.has_regex()) || expect.contains('"');
    (named && !may_be_printed && !parsed.check().contains("$?") || bare || expect.starts_with("$?"))
        .then(|| {
            let message =
                format!("{} is looked for in the output, and nothing prints it", quote(expect));
            Hit::new(Field::Expect, message, "delete the EXPECT line: exit 0 then decides")
        })
}

const STATUS_WORDS: &str = "rc returncode retcode return returns salida saída sortie retour \
                            rückgabewert uscita 退出码 終了コード";
