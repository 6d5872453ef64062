//! Cuts a Markdown report into passages: sentences, list items and table cells.

use super::{Class, Kind, Token, tokens};

/// The most tokens that a table's header or a row's label lends to a cell.
const LABEL_LIMIT: usize = 8;

/// Text that can be read on its own.
pub(crate) struct Passage<'a> {
    pub(crate) tokens: Vec<Token<'a>>,
    pub(crate) frame: Frame,
}

/// What a heading, or a line that introduces a list, says of the text under it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Frame {
    /// "Before", "Added", "Next steps": not the state that the gates measured.
    pub(crate) elsewhere: bool,
    pub(crate) labelled_unverified: bool,
}

impl Frame {
    fn of(tokens: &[Token<'_>]) -> Self {
        let mut words = tokens.iter().filter_map(Token::word);
        let elsewhere = words.clone().all(|word| !word.is_any(&["after", "now"]))
            && words.any(|word| word.is(Class::Elsewhere) || word.is_any(&["next", "future"]));
        let only_added = matches!(tokens, [word] | [word, _] if word.is_word(&["add", "remove"]));
        Self { elsewhere: elsewhere || only_added, labelled_unverified: admits_doubt(tokens) }
    }

    fn and(self, other: Self) -> Self {
        Self {
            elsewhere: self.elsewhere || other.elsewhere,
            labelled_unverified: self.labelled_unverified || other.labelled_unverified,
        }
    }
}

/// The passages of `report`. Fenced code and comments are left out.
pub(crate) fn passages(report: &str) -> Vec<Passage<'_>> {
    let mut reader = Reader::default();
    let mut lines = report.lines().zip(1..).peekable();
    while let Some((line, number)) = lines.next() {
        let line = line.trim_start_matches([' ', '\t', '>', '\u{feff}']).trim_end();
        let (is_item, text) = without_list_marker(line);
        if let Some(fence) = opening_fence(text) {
            lines.find(|(line, _)| line.trim_start_matches([' ', '\t', '>']).starts_with(fence));
        } else if line.starts_with("<!--") {
            if !line.contains("-->") {
                lines.find(|(line, _)| line.contains("-->"));
            }
        } else if line.contains('|') && lines.next_if(|(next, _)| is_table_rule(next)).is_some() {
            reader.end_paragraph();
            let header = cells(line, number);
            while let Some((row, number)) = lines.next_if(|(row, _)| row.contains('|')) {
                reader.row(&header, cells(row, number));
            }
        } else {
            reader.line(text, number, is_item);
        }
    }
    reader.end_paragraph();
    reader.passages
}

#[derive(Default)]
struct Reader<'a> {
    passages: Vec<Passage<'a>>,
    paragraph: Vec<Token<'a>>,
    heading: Frame,
    lead_in: Frame,
}

impl<'a> Reader<'a> {
    fn line(&mut self, text: &'a str, number: usize, is_item: bool) {
        let title = text.trim_start_matches('#');
        let is_heading = title.len() < text.len() && title.starts_with(' ');
        let tokens =
            tokens(if is_heading { without_list_marker(title.trim()).1 } else { text }, number);
        if is_item || is_heading || !self.continues(&tokens) {
            self.end_paragraph();
        }
        if is_heading {
            (self.heading, self.lead_in) = (Frame::of(&tokens), Frame::default());
        } else if tokens.last().is_some_and(|last| last.is_mark(":")) {
            self.lead_in = Frame::of(tokens.rsplit(|t| t.is_mark(".")).next().unwrap_or(&tokens));
        } else if !is_item && !tokens.is_empty() && self.paragraph.is_empty() {
            self.lead_in = Frame::default();
        }
        self.paragraph.extend(tokens);
        if is_heading {
            self.end_paragraph();
        }
    }

    /// Whether a line is the rest of a wrapped sentence, and not a statement of its own.
    fn continues(&self, line: &[Token<'_>]) -> bool {
        let (Some(last), Some(first)) = (self.paragraph.last(), line.first()) else { return false };
        let is_labelled = line.iter().take(4).any(|token| token.is_mark(":="));
        let left_open = last.is_mark(",(")
            || last.word().is_some_and(|word| {
                !word.has_content() || word.is(Class::Elsewhere) || word.is_any(&["add", "fix"])
            });
        left_open || (first.text.starts_with(char::is_lowercase) && !is_labelled)
    }

    fn end_paragraph(&mut self) {
        let paragraph = std::mem::take(&mut self.paragraph);
        self.sentences(&paragraph, Frame::default());
    }

    fn sentences(&mut self, tokens: &[Token<'a>], frame: Frame) {
        for sentence in tokens.split(|token| token.is_mark(".!?")) {
            let own = Frame { elsewhere: false, labelled_unverified: admits_doubt(sentence) };
            let frame = frame.and(own).and(self.heading).and(self.lead_in);
            if sentence.iter().any(|token| token.number().is_some()) {
                self.passages.push(Passage { tokens: sentence.to_vec(), frame });
            } else if let (Some(last), [first, ..]) = (self.passages.last_mut(), sentence) {
                // "It takes 3 ms. (Not measured.)"
                let same_line = last.tokens.last().is_some_and(|token| token.line == first.line);
                last.frame.labelled_unverified |= same_line && own.labelled_unverified;
            }
        }
    }

    /// Reads each cell as "row label, column header: cell".
    fn row(&mut self, header: &[Vec<Token<'a>>], row: Vec<Vec<Token<'a>>>) {
        let labelled_unverified = row.iter().any(|cell| admits_doubt(cell));
        let mut label: Vec<Token<'a>> = Vec::new();
        for (column, cell) in row.into_iter().enumerate() {
            let Some(number) = cell.iter().find(|token| token.number().is_some()) else {
                let room = LABEL_LIMIT.saturating_sub(label.len());
                label.extend(cell.into_iter().filter(|token| token.word().is_some()).take(room));
                continue;
            };
            let title = header.get(column).map_or(&[][..], |title| title);
            let title = &title[..title.len().min(LABEL_LIMIT)];
            if title.first().is_some_and(|first| first.is_mark("#")) && column == 0 {
                continue;
            }
            let is_difference =
                matches!(title, [only] if only.is_word(&["delta", "δ", "change", "diff"]));
            let mut tokens = label.clone();
            tokens.extend(
                title.iter().filter(|t| t.word().is_some() && !t.is_word(&["after"])).cloned(),
            );
            tokens.push(Token { kind: Kind::Mark(':'), ..number.clone() });
            tokens.extend(cell);
            self.sentences(&tokens, Frame { elsewhere: is_difference, labelled_unverified });
        }
    }
}

/// Whether the text says "unverified", "not measured", "no check covers" or the like.
fn admits_doubt(tokens: &[Token<'_>]) -> bool {
    const ADMISSIONS: [&str; 7] =
        ["unverified", "unmeasured", "unconfirmed", "untested", "estimate", "estimated", "guess"];
    tokens.iter().enumerate().any(|(at, token)| {
        let following = || tokens[at + 1..].iter().take(3);
        let negates = token.is_word(&["not", "never", "no", "nothing"])
            || token.text.ends_with("n't")
            || token.text.ends_with("n’t");
        ADMISSIONS.iter().any(|admission| token.text.eq_ignore_ascii_case(admission))
            || (negates && following().any(|next| next.is_word(&["verify", "measure", "confirm"])))
            || (token.is_word(&["no"])
                && following().take(1).any(|t| matches!(t.text, "gate" | "check")))
    })
}

fn without_list_marker(line: &str) -> (bool, &str) {
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = match line.len() - unnumbered.len() {
        0 => line.strip_prefix(['-', '*', '+', '•']),
        _ => unnumbered.strip_prefix(['.', ')']),
    };
    match rest.and_then(|rest| rest.strip_prefix(' ')).map(str::trim_start) {
        Some(item) => {
            (true, ["[x]", "[X]", "[ ]"].iter().find_map(|b| item.strip_prefix(b)).unwrap_or(item))
        }
        None => (false, line),
    }
}

fn opening_fence(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let info = line.trim_start_matches(mark);
    let fence = &line[..line.len() - info.len()];
    (fence.len() >= 3 && !info.contains('`')).then_some(fence)
}

fn is_table_rule(line: &str) -> bool {
    line.contains('-') && line.contains('|') && line.chars().all(|c| "|-: \t>".contains(c))
}

fn cells(row: &str, number: usize) -> Vec<Vec<Token<'_>>> {
    let tokens = tokens(row.trim().trim_start_matches('|'), number);
    tokens.split(|token| token.is_mark("|")).map(<[_]>::to_vec).collect()
}
