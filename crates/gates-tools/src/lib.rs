//! Which development tool a command calls. This crate is internal to gates, and promises no stable
//! API.
//!
//! One table lists every known [`Tool`]. [`calls`] follows a command through its launchers to the
//! program that does the work. What only one crate knows about a tool, such as what it prints,
//! stays in that crate under the tool's name or its [`Family`]. [`make`] reads Makefiles.
//!
//! ```
//! use gates_tools::{Kind, calls};
//!
//! let words = ["uv", "run", "--with", "pytest-cov", "python", "-m", "pytest", "-q"];
//! let call = calls(&words).last().unwrap();
//! assert_eq!(call.words, ["pytest", "-q"]);
//! assert!(call.tool().unwrap().is(Kind::Test));
//! ```

pub mod make;
mod table;

pub use table::{Family, Kind, Tool};

/// Options of launchers and task runners whose value is the next word.
const OPTIONS_WITH_VALUE: [&str; 9] =
    ["--filter", "-F", "-C", "--prefix", "--cwd", "--dir", "--project", "--with", "--import"];

/// The words of a command from one program onward.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// The program as it is written, then its arguments.
    pub words: &'a [&'a str],
}

impl<'a> Call<'a> {
    /// The program's name, without its folder or `.exe`.
    pub fn name(self) -> &'a str {
        let word = self.words.first().copied().unwrap_or_default();
        word.rsplit(['/', '\\']).next().unwrap_or(word).trim_end_matches(".exe")
    }

    /// The program, whatever its arguments: `cargo` in `cargo test`.
    pub fn program(self) -> Option<Tool> {
        Tool::named(self.name())
    }

    /// The program with its subcommand if the table lists the two, or else the program.
    pub fn tool(self) -> Option<Tool> {
        let subcommand = self.words.get(1).map(|word| format!("{} {word}", self.name()));
        subcommand.and_then(|name| Tool::named(&name)).or_else(|| self.program())
    }
}

/// The programs that a simple command starts, from the outermost: its launchers, and last the
/// first word that [launches](Tool::launches) nothing. Options, assignments and numbers are skipped.
pub fn calls<'a>(words: &'a [&'a str]) -> impl Iterator<Item = Call<'a>> {
    std::iter::successors(first_call(words, ""), |call| {
        first_call(&call.words[1..], call.program().filter(|it| it.launches())?.name)
    })
}

/// The first of the [`calls`] that is not a [`Kind::Launcher`]. Unlike a task or a script, it is
/// the program that its name says.
pub fn launched<'a>(words: &'a [&'a str]) -> Option<Call<'a>> {
    calls(words).find(|call| !call.tool().is_some_and(|tool| tool.is(Kind::Launcher)))
}

fn first_call<'a>(mut words: &'a [&'a str], launcher: &str) -> Option<Call<'a>> {
    loop {
        let word = *words.first()?;
        // To pnpm, make and the interpreters, `-w` is a switch.
        let has_value =
            OPTIONS_WITH_VALUE.contains(&word) || word == "-w" && matches!(launcher, "npm" | "npx");
        if !word.starts_with(['-', '+', '!']) && !word.contains('=') && word.parse::<u32>().is_err()
        {
            return Some(Call { words });
        }
        words = words.get(1 + usize::from(has_value)..)?;
    }
}

/// Each word as a program, which also finds a tool behind an unknown launcher, as in
/// `docker compose run web pytest`.
pub fn possible_calls<'a>(words: &'a [&'a str]) -> impl Iterator<Item = Call<'a>> {
    (0..words.len()).map(|at| Call { words: &words[at..] })
}

/// Whether `name` is that of a tool of this kind.
pub fn is_kind(name: &str, kind: Kind) -> bool {
    Tool::named(name).is_some_and(|tool| tool.is(kind))
}

#[cfg(test)]
mod tests {
    use super::calls;

    #[test]
    fn launchers_and_their_options_are_skipped() {
        for (command, wanted) in [
            ("CI=1 timeout 60 npx --yes jest src", Some("jest")),
            ("bundle exec bin/rails test", None),
            ("pnpm --filter jest exec vitest", Some("vitest")),
            ("pnpm -w vitest", Some("vitest")),
            ("npm -w jest exec mocha", Some("mocha")),
            (r".venv\Scripts\python.exe -m py.test", Some("pytest")),
            ("python3 manage.py test", Some("manage.py test")),
            ("cat pytest", None),
            ("--with", None),
        ] {
            let words: Vec<_> = command.split(' ').collect();
            let tool = calls(&words).last().and_then(|call| call.tool());
            assert_eq!(tool.map(|tool| tool.name), wanted, "{command}");
        }
    }
}
