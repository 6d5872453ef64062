//! Tells a CHECK that only searches the source from one that runs something.

use gates_core::Gate;

use crate::shell;
use crate::wording::among;

const SEARCHES: &str = "grep egrep fgrep rg ag ack ast-grep";
const AIDES: &str = "cat cd test [ ls find head tail wc sort uniq cut sed awk echo printf true";
const SOURCE_ENDINGS: &str = "c cc cpp cs dart ex go h hpp java js jsx kt mjs cjs php py rb rs \
                              scala sh svelte swift ts tsx vue";
const SOURCE_FOLDERS: &str = ". app cmd crates internal lib packages pkg src test tests";

pub(crate) fn only_searches(gate: &Gate) -> bool {
    let Some(Ok(script)) = gate.check.as_deref().map(shell::parse) else { return false };
    let commands = shell::simple_commands(&script).unwrap_or_default();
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

fn is_source(word: &str) -> bool {
    let path = word.trim_matches(['"', '\'']).trim_end_matches('/');
    let path = path.strip_prefix("./").unwrap_or(path);
    match path.rsplit_once('.').filter(|_| path != ".") {
        Some((_, ending)) => among(SOURCE_ENDINGS, ending),
        None => path.split('/').next().is_some_and(|folder| among(SOURCE_FOLDERS, folder)),
    }
}
