//! Programs that pass text on: they succeed whatever the text says.

use std::rc::Rc;

use super::command::Call;
use super::path::File;
use super::{Origin, Path, Simulation, Status, Text, UNKNOWN};

impl Simulation {
    /// `None` if the program is no filter, or is used in a way that can fail on its input.
    pub(super) fn filter(&mut self, call: Call<'_>, path: &Path) -> Option<Vec<Path>> {
        let is_file =
            |word: &&str| word.contains(|c: char| c.is_alphabetic() || c == '*' || c == UNKNOWN);
        let file = match call.name {
            "cat" | "head" | "tail" | "wc" | "uniq" => call.operands().find(is_file),
            "sort" | "sha256sum" | "shasum" | "md5sum"
                if !call.flag('c') && !call.has(&["--check"]) =>
            {
                call.operands().find(is_file)
            }
            "tee" | "tr" => None,
            "cut" => call.operands().next_back().filter(|word| word.len() > 1).filter(is_file),
            "sed" | "awk" if !call.span.contains("exit") && !call.flag('i') => {
                call.operands().nth(1)
            }
            "jq" if !call.flag('e') && !call.has(&["--exit-status"]) && path.shell.captured => {
                Some(call.operands().nth(1)?)
            }
            _ => return None,
        };
        let mut failure = None;
        let (mut path, mut input) = match file {
            Some(name) => {
                failure = path.lacking(name, call.span, Status::Failed);
                if let Some(failure) = failure.as_mut().filter(|_| !path.shell.captured) {
                    // The file is only being shown.
                    failure.faults.pop();
                }
                let mut reader = path.clone().having_seen(name);
                reader.is_unlikely |= matches!(path.file(name), Some(File::Missing));
                reader.observations += usize::from(path.written(name).is_none());
                (reader, path.content(name))
            }
            None => (path.clone(), path.input.as_deref().cloned().unwrap_or_else(Text::unknown)),
        };
        if file.is_some() && call.operands().filter(is_file).count() > 1 {
            input = Text::unknown();
        }
        let reliable = matches!(call.name, "cat" | "head" | "tail" | "wc" | "sort" | "uniq");
        if file.is_some() || !reliable {
            failure = failure.or_else(|| Some(path.rare_error()));
        }
        path.status = Status::OK;
        let mut paths = match call.name {
            "wc" => count(call, &input, file, path),
            "tee" => {
                for name in call.operands() {
                    path = path.with_file(name, File::Written(Rc::new(input.clone())));
                }
                self.approximate |= call.flag('a');
                failure = failure.map(|failure| failure.printing(&input));
                vec![path.printing(&input)]
            }
            _ => vec![path.printing(&transform(call, &input))],
        };
        paths.extend(failure);
        Some(paths)
    }
}

fn transform(call: Call<'_>, input: &Text) -> Text {
    match call.name {
        "cat" if !call.words().any(|word| word.starts_with('-')) => input.clone(),
        "head" | "tail" | "sort" | "uniq" | "tr" | "cut" if input.exact() == Some("") => {
            input.clone()
        }
        "sed" | "awk"
            if input.exact() == Some("")
                && !call.flag('f')
                && !call.span.contains("BEGIN")
                && !call.span.contains("END") =>
        {
            input.clone()
        }
        "head" | "tail" if !call.flag('c') && !call.span.contains('+') => {
            let limit = call.words().find_map(|w| w.trim_start_matches(['-', 'n']).parse().ok());
            let limit: usize = limit.unwrap_or(10);
            input.filter(|text| {
                let lines: Vec<_> = text.split_inclusive('\n').collect();
                let skipped =
                    if call.name == "tail" { lines.len().saturating_sub(limit) } else { 0 };
                lines.into_iter().skip(skipped).take(limit).collect()
            })
        }
        "tr" if call.words().eq(["-d", " "]) => input.map(|text| text.replace(' ', "")),
        "tr" if call.flag('d') && input.origin <= Origin::Count => {
            Text::like(&input.typical, input.origin)
        }
        "sort" | "uniq" | "cat" => Text::like(&input.typical, input.origin),
        // It only strips colour codes.
        "sed" if call.span.contains("[0-9;]*") => Text::like(&input.typical, input.origin),
        _ => Text::unknown(),
    }
}

fn count(call: Call<'_>, input: &Text, file: Option<&str>, mut path: Path) -> Vec<Path> {
    path.counter = Some(call.span.into());
    let bare = file.is_none() && call.arguments.len() == 1;
    let print = |path: Path, number: Text| match file {
        _ if bare => path.printing(&number.line()),
        name => {
            let line = format!("{} {}\n", number.typical, name.unwrap_or_default());
            path.printing(&Text::like(&line, Origin::Count))
        }
    };
    if input.exact() == Some("") {
        return vec![print(path, Text::literal("0"))];
    }
    let filled =
        input.typical.contains('\n') && input.typical.contains(|c| c != UNKNOWN && c != '\n');
    let some = print(if filled { path.clone() } else { path.clone().guessing() }, Text::count());
    vec![some, print(if filled { path.unlikely() } else { path.guessing() }, Text::literal("0"))]
}
