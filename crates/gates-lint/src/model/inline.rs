//! Inline scripts such as `node -e` and `python -c`, read just far enough to see what they print.

use std::collections::BTreeMap;

use super::command::Call;
use super::{Origin, Text, VALUE};
use crate::shell::is_name;
use crate::wording::among;

pub(super) enum Inline {
    /// It prints literals and does nothing else.
    Constant(Text),
    /// It prints labelled values, or catches every error, and asserts nothing.
    Report(Text),
    /// It computes, but only on its own literals.
    Closed,
    /// It only loads and asserts.
    Silent,
}

const PRINTERS: [&str; 7] =
    ["console.log", "process.stdout.write", "sys.stdout.write", "print", "puts", "echo", "say"];
const CLEAN_EXITS: [&str; 5] =
    ["process.exit(0)", "sys.exit(0)", "exit(0)", "exit 0", "process.exit()"];
const ASSERTING: [&str; 7] = ["assert", "throw", "raise", "exit", "abort", "die", "expect("];
/// Names that reach nothing outside the script.
const PURE: &str = "console log JSON stringify json dumps import print puts true false True False \
                    null None const let var assert if else len length str sum join Math round";

pub(super) fn read(call: Call<'_>, input: Option<&Text>) -> Option<Inline> {
    let options: &[&str] =
        match call.name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "python" => &["-c"],
            "node" | "bun" => &["-e", "--eval", "-p", "--print"],
            "ruby" | "perl" => &["-e", "-E"],
            "php" => &["-r"],
            _ => return None,
        };
    let source = match call.words().next() {
        None | Some("-") => input?,
        Some(first) if options.contains(&first) => call.after(options)?,
        _ => return None,
    };
    let source = source.exact()?;
    let prints_result = call.has(&["-p", "--print"]);
    let mut script = PrintReader { constant: true, ..PrintReader::default() };
    let mut statements = split(source, &[';', '\n']);
    statements.retain(|statement| !matches!(*statement, "" | "pass" | "import sys"));
    statements.pop_if(|last| CLEAN_EXITS.contains(last));
    let mut judges = ASSERTING.iter().any(|word| source.contains(word));
    let is_silent = !prints_result && statements.iter().all(|statement| is_silent(statement));
    let count = statements.len();
    for (index, statement) in statements.into_iter().enumerate() {
        let is_result = prints_result && index + 1 == count;
        let arguments = printed(statement).or(is_result.then_some(statement));
        judges |= branches(arguments.unwrap_or(statement));
        match arguments {
            Some(arguments) => script.print(arguments),
            None => script.other(statement),
        }
    }
    if script.constant {
        // Printers differ on the final newline and on the space between arguments.
        let plain = source.starts_with("console.log") || call.name.starts_with("python");
        let exact = plain && !source.contains("stdout.write");
        let sure = if exact { script.out.clone() } else { script.out.replace('\n', "\u{E000}") };
        return Some(Inline::Constant(Text { sure, typical: script.out, origin: Origin::Literal }));
    }
    if is_closed(source) {
        return Some(Inline::Closed);
    }
    if is_silent {
        return Some(Inline::Silent);
    }
    if source.starts_with("try") && !judges {
        // Whatever the attempt throws is caught, so the print that follows it always runs.
        let last = source.trim_end().rsplit(['}', '\n']).next().unwrap_or_default();
        let mut after = PrintReader { constant: true, ..PrintReader::default() };
        after.print(printed(last.trim_matches(';').trim()).filter(|_| !last.starts_with("  "))?);
        return after.constant.then(|| Inline::Report(Text::like(&after.out, Origin::Project)));
    }
    (script.labelled && !judges).then(|| Inline::Report(Text::like(&script.out, Origin::Project)))
}

fn is_silent(statement: &str) -> bool {
    const OPENERS: [&str; 6] = ["import ", "from ", "assert", "JSON.parse(", "json.load(", "if("];
    const VOICES: [&str; 8] = ["print", "log", "write", "stdio", "main", "run", "exec", "script"];
    let only_loads = statement.starts_with("require(") && !statement.contains(").");
    let reads = statement.contains('=')
        && ["require(", "open(", "readFileSync("].iter().any(|call| statement.contains(call));
    let exits = !statement.starts_with("if(") || statement.contains("exit(");
    (only_loads || reads || exits && OPENERS.iter().any(|opener| statement.starts_with(opener)))
        && !VOICES.iter().any(|voice| statement.contains(voice))
        && !statement.contains("console")
}

/// Whether code chooses between outcomes. A condition in brackets only filters data.
fn branches(code: &str) -> bool {
    let is_keyword = |word: &&str| matches!(*word, "if" | "unless") || word.starts_with("if(");
    split(code, &[' ']).iter().any(is_keyword) || split(code, &['?']).len() > 1
}

/// Whether every name outside the strings is pure, a key, or assigned by the script itself.
fn is_closed(source: &str) -> bool {
    let mixes_quotes = source.contains('\'') && source.contains('"');
    if mixes_quotes || source.len() > 512 || source.contains(['`', '$', '\\', '#', '<', '@', '%']) {
        return false;
    }
    let pieces = || source.split(['\'', '"']);
    let code = pieces().step_by(2).collect::<Vec<_>>().join("0");
    let is_defined = |name: &str| {
        code.match_indices(name).next().is_some_and(|(at, _)| {
            let rest = code[at + name.len()..].trim_start();
            rest.starts_with([':', '=']) && !rest.starts_with("==") && !rest.starts_with("::")
        })
    };
    let names = code.split(|c: char| !c.is_alphanumeric() && c != '_');
    names.filter(|name| is_name(name)).all(|name| among(PURE, name) || is_defined(name))
}

#[derive(Default)]
struct PrintReader<'a> {
    out: String,
    constants: BTreeMap<&'a str, String>,
    constant: bool,
    labelled: bool,
}

impl<'a> PrintReader<'a> {
    fn print(&mut self, arguments: &str) {
        let mut line = Vec::new();
        for argument in split(arguments, &[',']) {
            let terms = split(self.chosen(argument), &['+']);
            let sum = terms.len() > 1 && !terms[0].starts_with(['\'', '"', '`']);
            let text: String = terms.iter().map(|term| self.term(term)).collect();
            line.push(if sum { VALUE.into() } else { text });
        }
        let line = line.join(" ");
        let computed = line.contains(VALUE);
        self.constant &= !computed && self.out.len() < 4096;
        self.labelled |= computed && line.contains(char::is_alphabetic);
        // A line without a value says only that the script got this far, which is a real check.
        if self.out.len() < 4096 && (computed || self.constant) {
            self.out.push_str(&line);
            self.out.push('\n');
        }
    }

    /// The branch of `condition ? a : b` that a constant condition picks.
    fn chosen<'b>(&self, expression: &'b str) -> &'b str {
        match split(expression, &['?', ':'])[..] {
            [condition, first, _] if self.term(condition) == "true" => first,
            _ => expression,
        }
    }

    fn other(&mut self, statement: &'a str) {
        let assignment = statement.split_once('=').map(|(name, value)| {
            (name.trim_end().rsplit(' ').next().unwrap_or_default(), self.term(value.trim()))
        });
        match assignment {
            Some((name, value)) if self.constant && is_name(name) && !value.contains(VALUE) => {
                self.constants.insert(name, value);
            }
            _ => {
                self.constant = false;
                self.constants.clear();
            }
        }
    }

    fn term(&self, term: &str) -> String {
        if term.parse::<u32>().is_ok() || matches!(term, "true" | "True") {
            return term.into();
        }
        let known = self.constants.get(term).cloned();
        let text = known.or_else(|| self.string(term)).or_else(|| self.formatted(term));
        text.unwrap_or_else(|| VALUE.into())
    }

    /// Python's `'n=%d' % n` and `'n={}'.format(n)`.
    fn formatted(&self, term: &str) -> Option<String> {
        let template = match split(term, &['%'])[..] {
            [template, _] => template,
            _ => term.split_once(".format(")?.0,
        };
        let fill = |text: String, slot| text.replace(slot, "\u{E002}");
        let text = ["%d", "%s", "{}"].into_iter().fold(self.string(template)?, fill);
        text.contains(VALUE).then_some(text)
    }

    /// A string literal, with placeholders for what it interpolates.
    fn string(&self, term: &str) -> Option<String> {
        let quoted = term.strip_prefix('f').unwrap_or(term);
        let quote = quoted.chars().next().filter(|c| "'\"`".contains(*c))?;
        let body = quoted[1..].strip_suffix(quote).filter(|body| !body.contains(quote))?;
        let interpolates = quoted.len() < term.len() || body.contains("${") || body.contains("#{");
        let mut text = String::new();
        let mut rest = body;
        while let Some((before, after)) = rest.split_once('{').filter(|_| interpolates) {
            let (inner, after) = after.split_once('}')?;
            text.push_str(before.trim_end_matches(['$', '#']));
            text.push_str(self.constants.get(inner).map_or("\u{E002}", String::as_str));
            rest = after;
        }
        text.push_str(rest);
        let text = text.replace("\\n", "\n");
        (text.len() < 1024 && !text.contains(['\\', '$', '@'])).then_some(text)
    }
}

/// The arguments of a statement that only prints.
fn printed(statement: &str) -> Option<&str> {
    let rest = PRINTERS.iter().find_map(|printer| statement.strip_prefix(printer))?;
    let parenthesised = rest.trim_start().strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    parenthesised.or_else(|| rest.strip_prefix(' '))
}

/// Splits at separators that are outside quotes and brackets.
fn split<'a>(source: &'a str, separators: &[char]) -> Vec<&'a str> {
    let (mut depth, mut quote, mut escaped) = (0_usize, None, false);
    let is_separator = |c: char| {
        match (quote, c) {
            _ if escaped => escaped = false,
            (Some(_), '\\') => escaped = true,
            (Some(open), _) => quote = (open != c).then_some(open),
            (None, '\'' | '"' | '`') => quote = Some(c),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth = depth.saturating_sub(1),
            (None, _) => return depth == 0 && separators.contains(&c),
        }
        false
    };
    source.split(is_separator).map(str::trim).collect()
}
