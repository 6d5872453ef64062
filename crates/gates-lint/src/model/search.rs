//! grep and ripgrep: a match, no match, or a file that is not there.

use gates_core::Expect;

use super::command::Call;
use super::path::File;
use super::{COUNT, FaultKind, Origin, Path, Simulation, Status, Text, UNKNOWN, VALUE};

/// Options whose value is the next argument.
const VALUED: [&str; 14] = [
    "-A",
    "-B",
    "-C",
    "-m",
    "-f",
    "-g",
    "-t",
    "-T",
    "--glob",
    "--type",
    "--include",
    "--exclude",
    "--exclude-dir",
    "--max-count",
];

struct Search<'a> {
    /// The options alone, so that a pattern is never taken for one.
    options: Call<'a>,
    patterns: Vec<&'a Text>,
    files: Vec<&'a Text>,
}

impl Simulation {
    pub(super) fn search(&mut self, call: Call<'_>, path: Path) -> Vec<Path> {
        let (mut options, mut patterns, mut files) = (Vec::new(), Vec::new(), Vec::new());
        let mut arguments = call.arguments.iter();
        while let Some(argument) = arguments.next() {
            match argument.typical.as_str() {
                "--" => files.extend(arguments.by_ref()),
                "-e" | "--regexp" => patterns.extend(arguments.next()),
                option if option.starts_with('-') => {
                    options.push(argument.clone());
                    if VALUED.contains(&option) {
                        arguments.next();
                    }
                }
                _ => files.push(argument),
            }
        }
        if patterns.is_empty() && !files.is_empty() {
            patterns.push(files.remove(0));
        }
        let search = Search { options: Call { arguments: &options, ..call }, patterns, files };
        let stream = match search.files.as_slice() {
            [] if !search.options.flag('r') => path.input.as_deref(),
            [file] => path.written(&file.typical),
            _ => None,
        };
        match stream.cloned() {
            Some(text) => {
                self.steps += text.typical.len() / 256;
                search.in_stream(&text, path)
            }
            None => search.in_files(path.observing()),
        }
    }
}

impl Search<'_> {
    fn in_files(&self, path: Path) -> Vec<Path> {
        let names = || self.files.iter().map(|file| file.typical.as_str());
        let span = self.options.span;
        let tracked = self.options.name == "git";
        let missing = names().filter(|_| !tracked).find_map(|name| {
            let lacking = path.lacking(name, span, Status::Code(2))?;
            Some(if self.options.flag('s') {
                Path { err: path.err.clone(), ..lacking }
            } else {
                lacking
            })
        });
        let gone = names().any(|name| matches!(path.file(name), Some(File::Missing)));
        let rare_error = path.rare_error();
        let path = names().fold(if gone { path.unlikely() } else { path }, Path::having_seen);
        let shown = self.patterns.first().filter(|_| !"vlL".chars().any(|f| self.options.flag(f)));
        let line = format!("{UNKNOWN}{}{UNKNOWN}\n", shown.map_or("", |p| &p.typical));
        let lines = Text::like(&line, Origin::Search);
        let mut paths = vec![self.found(path.clone(), &lines), self.not_found(path)];
        paths.push(missing.unwrap_or(rare_error));
        paths
    }

    fn in_stream(&self, text: &Text, path: Path) -> Vec<Path> {
        if text.exact() == Some("") {
            return vec![self.not_found(path)];
        }
        let selected = self.select(&text.typical).unwrap_or_default();
        if text.exact().is_some() && self.is_plain() && !self.counts() {
            let lines = Text::literal(&selected);
            return vec![if selected.is_empty() {
                self.not_found(path)
            } else {
                self.found(path, &lines)
            }];
        }
        if selected.is_empty() || selected.contains([UNKNOWN, COUNT, VALUE]) {
            let path = path.guessing().observing();
            let lines = Text::like(&format!("{UNKNOWN}\n"), text.origin.max(Origin::Tool));
            return vec![self.found(path.clone(), &lines), self.not_found(path)];
        }
        let lines = Text::like(&selected, text.origin);
        vec![self.found(path.clone(), &lines), self.not_found(path.unlikely())]
    }

    fn counts(&self) -> bool {
        self.options.flag('c') || self.options.has(&["--count"])
    }

    fn is_quiet(&self) -> bool {
        self.options.flag('q') || self.options.has(&["--quiet", "--silent"])
    }

    fn found(&self, path: Path, lines: &Text) -> Path {
        self.report(path, if self.counts() { Text::count().line() } else { lines.clone() }, true)
    }

    fn not_found(&self, path: Path) -> Path {
        let zero = if self.counts() && self.options.name != "rg" { "0\n" } else { "" };
        self.report(path, Text::literal(zero), false)
    }

    fn report(&self, mut path: Path, mut text: Text, found: bool) -> Path {
        let many = self.options.flag('r')
            || self.options.flag('R')
            || matches!(self.options.name, "git" | "rg")
            || self.files.len() > 1
            || self.files.iter().any(|file| file.typical.contains('*'));
        if self.is_quiet() {
            return path.ending(Status::of(found));
        }
        if self.options.flag('L') || self.options.has(&["--version", "--help"]) {
            text = Text::unknown();
        } else if self.counts() {
            path.counter = Some(self.options.span.into());
            if many || self.options.flag('H') {
                text = Text::like(&format!("{UNKNOWN}:{}", text.typical), Origin::Tool);
            }
        }
        path.printing(&text).ending(Status::of(found))
    }

    /// Whether selecting lines is a plain substring test.
    fn is_plain(&self) -> bool {
        let plain = |text: &str| !text.contains(|c| "\\.*+?[](){}|^$\n".contains(c));
        self.options.words().all(|word| word.chars().all(|c| "-qvFE".contains(c)))
            && !self.patterns.is_empty()
            && self.patterns.iter().all(|pattern| pattern.exact().is_some_and(plain))
    }

    fn select(&self, text: &str) -> Option<String> {
        let regex = if self.is_plain() { None } else { Some(self.regex()?) };
        let hit = |line: &str| match &regex {
            Some(regex) => regex.matches(line).unwrap_or(false),
            None => self.patterns.iter().any(|pattern| line.contains(&pattern.typical)),
        };
        let lines = text.lines().filter(|line| hit(line) != self.options.flag('v'));
        Some(lines.flat_map(|line| [line, "\n"]).collect())
    }

    /// The patterns in EXPECT's dialect.
    fn regex(&self) -> Option<Expect> {
        let options = self.options;
        let extended =
            options.flag('E') || options.flag('P') || matches!(options.name, "rg" | "egrep");
        let mut source = String::new();
        for pattern in &self.patterns {
            source.push_str(if source.is_empty() { "" } else { "|" });
            let mut chars = pattern.exact()?.chars();
            while let Some(c) = chars.next() {
                let escaped = c == '\\' && !options.flag('F');
                let c = if escaped { chars.next()? } else { c };
                let literal = match c {
                    '/' => true,
                    _ if options.flag('F') => c.is_ascii_punctuation(),
                    '(' | ')' | '{' | '}' | '|' | '+' | '?' => escaped == extended,
                    _ => escaped,
                };
                source.extend(literal.then_some('\\').into_iter().chain([c]));
            }
        }
        let (open, close) = match (options.flag('x'), options.flag('w')) {
            (true, _) => ("^", "$"),
            (_, true) => ("\\b", "\\b"),
            _ => ("", ""),
        };
        let flags = if options.flag('i') { "i" } else { "" };
        Expect::parse(&format!("/{open}(?:{source}){close}/{flags}")).ok()
    }
}

impl Path {
    /// What the CHECK itself wrote to a file.
    pub(super) fn written(&self, name: &str) -> Option<&Text> {
        match self.file(name) {
            Some(File::Written(text)) => Some(text),
            _ => None,
        }
    }

    pub(super) fn content(&self, name: &str) -> Text {
        self.written(name).cloned().unwrap_or_else(Text::unknown)
    }

    /// The path on which `command` finds a file missing, unless the file is known to be there.
    pub(super) fn lacking(&self, name: &str, command: &str, status: Status) -> Option<Self> {
        self.may_lack(name).then(|| {
            let complaint = format!("{name}: No such file or directory\n");
            self.clone()
                .with_file(name, File::Missing)
                .faulting(FaultKind::MissingFile, command)
                .printing_error(&Text::like(&complaint, Origin::Tool))
                .ending(status)
        })
    }
}
