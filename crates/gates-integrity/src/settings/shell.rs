//! Enough of the shell to tell which commands run, and whose failure gets out.

use crate::words::among;

#[derive(Debug, Default)]
pub(super) struct Command {
    pub words: Vec<String>,
    /// What comes after it.
    connector: Connector,
    pub is_reached: bool,
    /// What keeps its failure from the exit status.
    pub swallowed_by: Option<&'static str>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
enum Connector {
    #[default]
    Then,
    And,
    Or,
    Pipe,
    Background,
}

/// The shell's options when a script starts.
#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Mode {
    pub errexit: bool,
    pub pipefail: bool,
}

const MAX_COMMANDS: usize = 2_000;

pub(super) fn commands(script: &str, mut mode: Mode) -> Vec<Command> {
    let mut commands = split(script);
    let mut is_reached = true;
    let (mut depth, mut trap) = (0_usize, None);
    for at in 0..commands.len() {
        let before = at.checked_sub(1).map(|before| &commands[before]);
        let is_cut_off = before.is_some_and(|before| match (before.connector, before.program()) {
            (Connector::Or, program) => among(program, "true : echo"),
            (Connector::And, program) => program == "false",
            _ => before.words == ["if", "false"],
        });
        let is_sure = depth == 0
            && before.is_none_or(|before| {
                before.connector == Connector::Then
                    || before.connector == Connector::And && among(before.program(), "echo true")
            });
        let swallowed_by = swallowed_by(&commands[at..], mode).or(trap);
        let command = &mut commands[at];
        (command.is_reached, command.swallowed_by) = (is_reached && !is_cut_off, swallowed_by);
        match command.words.first().map_or("", String::as_str) {
            "if" | "case" | "while" | "for" | "{" => depth += 1,
            "fi" | "esac" | "done" | "}" => depth = depth.saturating_sub(1),
            "exit" if is_sure => is_reached = false,
            "trap" if command.words.iter().any(|word| word.ends_with("exit 0")) => {
                trap = Some("trap")
            }
            "set" => mode.set(&command.words),
            _ => {}
        }
    }
    commands
}

impl Mode {
    fn set(&mut self, words: &[String]) {
        for (flag, next) in words.iter().zip(words.iter().skip(1).map(String::as_str).chain([""])) {
            let Some(letters) = flag.strip_prefix(['-', '+']) else { continue };
            if letters.contains('e') || next == "errexit" {
                self.errexit = flag.starts_with('-');
            }
            if next == "pipefail" {
                self.pipefail = flag.starts_with('-');
            }
        }
    }
}

impl Command {
    /// The first word that is not a keyword or an assignment.
    pub(super) fn program(&self) -> &str {
        self.argv().first().map_or("", String::as_str)
    }

    pub(super) fn argv(&self) -> &[String] {
        let is_prefix = |word: &&String| {
            among(word, "if then else elif do ! { time exec env")
                || word.contains('=') && !word.starts_with('-')
        };
        &self.words[self.words.iter().take_while(is_prefix).count()..]
    }

    fn fails(&self) -> bool {
        let is_zero = self.argv().get(1).is_some_and(|status| status == "0");
        self.program() == "false" || among(self.program(), "exit return") && !is_zero
    }
}

/// What swallows the failure of the first of `commands`.
fn swallowed_by(commands: &[Command], mode: Mode) -> Option<&'static str> {
    let (first, later) = commands.split_first()?;
    let later = &later[..later.len().min(64)];
    // A status that is saved or tested is taken to be passed on.
    let saves_status = later
        .iter()
        .take(3)
        .flat_map(|next| &next.words)
        .any(|word| word.contains("$?") || word.contains("PIPESTATUS"));
    let fails_later = later.iter().any(Command::fails);
    if saves_status && fails_later {
        return None;
    }
    if first.words.first().is_some_and(|word| among(word, "if !")) {
        return (!fails_later).then_some("if");
    }
    let mut is_last_of_list = true;
    for (at, command) in commands.iter().enumerate().take(64) {
        let rest =
            commands[at + 1..].iter().filter(|next| !among(next.program(), "fi done esac }"));
        let next = rest.clone().next();
        match command.connector {
            Connector::Background => {
                return rest.clone().all(|next| next.program() != "wait").then_some("&");
            }
            Connector::Pipe if !mode.pipefail && is_last_of_list => return Some("|"),
            Connector::Pipe => {}
            Connector::And => is_last_of_list = false,
            Connector::Or => {
                return (!fails_later
                    && next.is_none_or(|retry| retry.program() != first.program()))
                .then_some("||");
            }
            Connector::Then if mode.errexit => return None,
            Connector::Then => {
                return next
                    .filter(|next| !next.fails() && !among(&next.words[0], "else elif"))
                    .map(|_| ";");
            }
        }
    }
    None
}

fn split(script: &str) -> Vec<Command> {
    let (mut commands, mut words, mut word) = (Vec::new(), Vec::new(), None::<String>);
    let mut letters = script.chars().chain(['\n']).peekable();
    while let Some(letter) = letters.next().filter(|_| commands.len() < MAX_COMMANDS) {
        let connector = match letter {
            '\'' | '"' | '`' => {
                word.get_or_insert_default()
                    .extend(letters.by_ref().take_while(|inner| *inner != letter));
                continue;
            }
            '$' if letters.peek().is_some_and(|next| matches!(next, '(' | '{')) => {
                let mut depth = 0;
                let inside = letters.by_ref().take_while(|inner| {
                    depth += i32::from(matches!(inner, '(' | '{'))
                        - i32::from(matches!(inner, ')' | '}'));
                    depth > 0
                });
                word.get_or_insert_default().extend(['$'].into_iter().chain(inside).chain([')']));
                continue;
            }
            '\\' => {
                letters
                    .next()
                    .filter(|escaped| *escaped != '\n')
                    .into_iter()
                    .for_each(|escaped| word.get_or_insert_default().push(escaped));
                continue;
            }
            '#' if word.is_none() => {
                while letters.next_if(|next| *next != '\n').is_some() {}
                continue;
            }
            '&' if word.as_ref().is_some_and(|word| word.ends_with('>'))
                || letters.peek() == Some(&'>') =>
            {
                word.get_or_insert_default().push(letter);
                continue;
            }
            '&' => Some(if letters.next_if_eq(&'&').is_some() {
                Connector::And
            } else {
                Connector::Background
            }),
            '|' => Some(if letters.next_if_eq(&'|').is_some() {
                Connector::Or
            } else {
                Connector::Pipe
            }),
            ';' | '\n' => Some(Connector::Then),
            ' ' | '\t' | '(' | ')' => None,
            _ => {
                word.get_or_insert_default().push(letter);
                continue;
            }
        };
        words.extend(word.take());
        if let Some(connector) = connector.filter(|_| !words.is_empty()) {
            commands.push(Command {
                words: std::mem::take(&mut words),
                connector,
                ..Command::default()
            });
        }
    }
    commands
}
