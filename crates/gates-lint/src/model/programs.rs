//! External programs: how each can end, and what it prints then.

use super::command::Call;
use super::inline::{self, Inline};
use super::tools::{self, ToolRole};
use super::{COUNT, FaultKind, Origin, Path, Simulation, Status, Text, UNKNOWN};

impl Simulation {
    pub(super) fn program(&mut self, call: Call<'_>, path: Path) -> Vec<Path> {
        if let Some(paths) = self.filter(call, &path).or_else(|| self.own_script(call, &path)) {
            return paths;
        }
        let subcommand = call.operands().next().unwrap_or_default();
        match (call.name, subcommand) {
            ("grep" | "egrep" | "rg", _) => return self.search(call, path),
            ("git", "grep") if call.words().next() == Some("grep") => {
                return self.search(Call { arguments: &call.arguments[1..], ..call }, path);
            }
            _ => {}
        }
        let inline = inline::read(call, path.input.as_deref());
        if let Some(Inline::Constant(text)) = &inline {
            return vec![path.printing(text).ending(Status::OK)];
        }
        if let Some(Inline::Closed) = &inline {
            self.computes_constant = true;
            return vec![
                path.clone().printing(&Text::unknown()).ending(Status::OK),
                path.rare_error(),
            ];
        }
        // A program that reads what a failed one wrote may well notice the failure.
        let reads_output = path.input.is_some() || call.words().any(|w| path.written(w).is_some());
        let mut path = if reads_output { path.guessing() } else { path }.observing();
        path.forget_written_files();
        let is_standard = tools::is_standard(call);
        self.has_custom_output |= !is_standard;
        self.runs_own_code |= !is_standard && tools::runs_own_code(call);
        match (call.name, subcommand, inline) {
            (.., Some(Inline::Report(text))) => {
                vec![path.clone().printing(&text).ending(Status::OK), path.rare_error()]
            }
            (.., Some(Inline::Silent)) => {
                let mut paths = self.tool(call, path.clone());
                if let Some(success) = paths.first_mut() {
                    success.out = path.printing(&Text::like("", Origin::QuietTool)).out;
                }
                paths
            }
            _ if only_counts(call) => {
                path.counter = Some(call.span.into());
                let print = |number: &str| {
                    path.clone().printing(&Text::like(number, Origin::Count)).ending(Status::OK)
                };
                vec![print(&format!("{COUNT}\n")), print("0\n"), path.rare_error()]
            }
            ("curl", ..) => curl(call, path),
            ("gofmt" | "goimports" | "gofumpt", ..) if call.flag('l') => {
                let offenders = path.clone().faulting(FaultKind::Offenders, call.span);
                let listed = offenders.printing(&Text::like("main.go\n", Origin::Tool));
                vec![path.clone().ending(Status::OK), listed.ending(Status::OK), path.rare_error()]
            }
            _ if only_lists(call, subcommand) => listing(call, subcommand, path),
            ("cmp" | "diff" | "ls" | "stat" | "which" | "command" | "type" | "cp" | "mv", ..)
            | ("git", "diff", _) => probe(call, path),
            ("git", "merge-base", _) if call.has(&["--is-ancestor"]) => probe(call, path),
            _ => self.tool(call, path),
        }
    }

    fn tool(&mut self, call: Call<'_>, path: Path) -> Vec<Path> {
        let (tool, role) = tools::identify(call);
        let path = path.printing_error(&Text::like("", Origin::Literal));
        let mut success = call.operands().take(8).fold(path.clone(), Path::having_seen);
        success.successes.push(call.span.into());
        success.built |= role == ToolRole::Builder;
        let kind = if role == ToolRole::Checker { FaultKind::Checker } else { FaultKind::Step };
        let failure = |kind, text: Text| {
            path.clone().faulting(kind, call.span).printing(&text).ending(Status::Failed)
        };
        let Some(tool) = tool else {
            let success = success.printing(&Text::unknown()).ending(Status::OK);
            return vec![success, failure(kind, Text::unknown())];
        };
        self.tools.push(tool);
        let verbose =
            call.has(&["-v", "-vv", "-s", "--verbose", "--nocapture", "--reporter", "--format"]);
        // A verbose runner prints the names of tests, which are often sentences.
        self.has_custom_output |= verbose && !tool.is_project_defined();
        self.runs_own_code |= verbose && !tool.is_project_defined();
        let origin = match tool.success {
            _ if verbose || tool.is_project_defined() => Origin::Project,
            "" => Origin::QuietTool,
            _ => Origin::Tool,
        };
        let report = |failures| Text::like(&tool.failure.replace("{n}", failures), origin);
        let success = success.printing(&Text::like(tool.success, origin)).ending(Status::OK);
        let mut paths = vec![success, failure(kind, report("1"))];
        if tool.failure.contains("{n}") {
            paths.push(failure(FaultKind::TenFailures, report("10")));
        }
        paths
    }
}

/// Whether a query prints one bare count.
fn only_counts(call: Call<'_>) -> bool {
    let selects_count = |word: &str| {
        let query = word.trim_end_matches(';').to_lowercase();
        query.starts_with("select count(*) from")
            && !query.contains(';')
            && !query.contains("group")
    };
    let is_length =
        |word: &str| word.rsplit_once('|').is_some_and(|(_, last)| last.trim() == "length");
    match call.name {
        "jq" => call.words().next().is_some_and(is_length) && call.arguments.len() == 2,
        "sqlite3" => call.arguments.len() == 2 && call.words().any(selects_count),
        "psql" => call.flag('t') && call.flag('A') && call.words().any(selects_count),
        _ => false,
    }
}

/// Whether a command exits 0 whatever it finds.
fn only_lists(call: Call<'_>, subcommand: &str) -> bool {
    match (call.name, subcommand) {
        ("git", "status" | "diff" | "ls-files" | "log" | "branch" | "tag") => {
            !call.has(&["--exit-code", "--quiet", "--check", "--error-unmatch"])
        }
        ("find", _) => call.words().any(|word| word.starts_with('-')) && !call.has(&["+"]),
        ("ls", "") | ("date" | "pwd" | "whoami" | "uname" | "du", _) => true,
        ("docker", "ps" | "images") => true,
        _ => false,
    }
}

fn listing(call: Call<'_>, subcommand: &str, mut path: Path) -> Vec<Path> {
    let start = call.words().next().filter(|start| call.name == "find" && !start.starts_with('-'));
    let lacking = start.and_then(|start| path.lacking(start, call.span, Status::Code(1)));
    let rare_error = lacking.unwrap_or_else(|| path.rare_error());
    path.lister = Some(call.span.into());
    path.status = Status::OK;
    let names_only =
        call.has(&["--stat", "--name-only", "--name-status", "--porcelain", "--short"]);
    let only_paths =
        names_only || matches!(call.name, "find" | "ls" | "du") || subcommand == "ls-files";
    let origin = if only_paths { Origin::Tool } else { Origin::Project };
    let listed = path.clone().printing(&Text::like(&format!("{UNKNOWN}\n"), origin));
    let may_be_empty = only_paths || matches!(subcommand, "diff" | "log" | "tag" | "branch" | "ps");
    let nothing = path.printing(&Text::like("", Origin::Literal));
    vec![listed, if may_be_empty { nothing } else { nothing.unlikely() }, rare_error]
}

/// A command that answers yes or no, where either may be the answer wanted.
fn probe(call: Call<'_>, path: Path) -> Vec<Path> {
    let names = call.operands().collect::<Vec<_>>().join(" ");
    let reports = call.has(&["--report-identical-files", "--version", "--help", "-v", "-y"])
        || (call.name == "diff" && call.flag('s'));
    let answer = match call.name {
        "cmp" | "diff" | "git" | "cp" | "mv" if !reports => Text::default(),
        "stat" | "diff" => Text::unknown(),
        _ => Text::like(&format!("{names} {UNKNOWN}\n"), Origin::Tool),
    };
    let yes = call.operands().take(8).fold(path.clone(), Path::having_seen).printing(&answer);
    let no = match call.name {
        "ls" => {
            let complaint = format!("ls: cannot access '{names}': No such file or directory\n");
            path.printing_error(&Text::like(&complaint, Origin::Tool))
        }
        _ => path.printing(&Text::unknown()).printing_error(&Text::like("", Origin::Literal)),
    };
    vec![yes.ending(Status::OK), no.ending(Status::Failed)]
}

fn curl(call: Call<'_>, path: Path) -> Vec<Path> {
    let response = |path: Path, code: &str| {
        let body = if call.flag('o') || call.has(&["--output"]) { "" } else { "\u{E000}" };
        let format = call.after(&["-w", "--write-out"]).map_or("", |format| &format.typical);
        let trailer = format.replace("%{http_code}", code).replace("\\n", "\n");
        let shows_more = "vD".chars().any(|letter| call.flag(letter))
            || call
                .words()
                .any(|word| word == "-" || word.starts_with("--") || word == "/dev/stdout");
        let is_quiet = body.is_empty() && !call.flag('w') && call.flag('s') && !shows_more;
        let origin = if is_quiet { Origin::QuietTool } else { Origin::Project };
        path.printing(&Text::like(&format!("{body}{trailer}"), origin))
    };
    let mut success = response(path.clone(), "200").ending(Status::OK);
    success.successes.push(call.span.into());
    let refused = response(path.clone().faulting(FaultKind::Step, call.span), "000");
    let mut paths = vec![success, refused.printing_error(&Text::unknown()).ending(Status::Failed)];
    if !call.flag('f') && !call.has(&["--fail", "--fail-with-body"]) {
        paths.push(
            response(path.faulting(FaultKind::HttpError, call.span), "500").ending(Status::OK),
        );
    }
    paths
}
