//! The command that a settings entry runs, spelled for every shell that a client may give it to.

use std::path::Path;

use gates_core::text::shell_word;
use gates_project::files::slashed;

use crate::Client;

pub(super) const PROGRAM: &str = "gates-hook";

pub(super) struct Command {
    pub words: Vec<String>,
}

impl Command {
    /// Without `program`, the hook is found on the PATH.
    pub(super) fn new(client: Client, program: Option<&Path>, scope: Option<&str>) -> Self {
        // Bash, PowerShell and cmd.exe agree on no way to quote a program's name.
        let is_plain = |path: &String| !cfg!(windows) || shell_word(path) == *path;
        let program = program.map(slashed).filter(is_plain);
        let words = [program.as_deref().unwrap_or(PROGRAM), "--client", client.name()];
        let scope = scope.into_iter().flat_map(|id| ["--scope", id]);
        Self { words: words.into_iter().chain(scope).map(str::to_owned).collect() }
    }

    pub(super) fn line(&self, suffix: &str) -> String {
        let words: Vec<_> = self.words.iter().map(|word| shell_word(word)).collect();
        words.join(" ") + suffix
    }
}

/// The program that `line` runs, if it runs our hook and nothing else.
pub(super) fn our_program(line: &str) -> Option<String> {
    let line = line.trim().trim_end_matches("; exit 0").trim_end_matches(" || true");
    let (program, arguments) = match line.chars().next()? {
        quote @ ('\'' | '"') => {
            let is_one_word = |path: &str| !path.replace(r"'\''", "").contains(quote);
            line[1..].rsplit_once(quote).filter(|(path, _)| is_one_word(path))?
        }
        _ if line.contains([';', '&', '|', '\n']) => return None,
        _ => line.split_once(' ').unwrap_or((line, "")),
    };
    let program = program.replace(r"'\''", "'");
    let name = program.rsplit(['/', '\\']).next()?.trim_end_matches(".exe");
    let is_plain = arguments.chars().all(|c| c.is_ascii_alphanumeric() || " -=._".contains(c));
    (name == PROGRAM && is_plain).then_some(program)
}

/// Whether `line` runs unlazy's stop hook.
pub(super) fn is_unlazy(line: &str) -> bool {
    line.contains("--unlazy-hook") || (line.contains("stop-hook.mjs") && line.contains("unlazy"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn every_command_that_is_written_is_recognised() {
        for path in ["/opt/gates-hook", "/my tools/gates-hook", "/o'brien/$x/gates-hook"] {
            for &client in Client::ALL {
                let crate::clients::Form::Json(entries) = &client.files().form else { continue };
                let line =
                    Command::new(client, Some(Path::new(path)), Some("api")).line(entries.suffix);
                assert_eq!(our_program(&line).as_deref(), Some(path), "{line}");
            }
        }
    }

    #[test]
    fn a_command_that_does_more_is_the_users() {
        for line in [
            "log && gates-hook",
            "gates-hook; notify",
            "my-gates-hook",
            "'",
            "",
            "'/bin/log' && '/bin/gates-hook'",
            r#""log"; "/bin/gates-hook" --client claude"#,
            "log;/bin/gates-hook",
        ] {
            assert_eq!(our_program(line), None, "{line}");
        }
    }
}
