//! A message of bounded size for an agent that has more to do.

pub(crate) mod problem;
pub(crate) mod summary;

use crate::text::clip;
use crate::{Assessment, Diagnostic};

use self::problem::{gate_count, problems};
use self::summary::{closing_lines, defused};

/// What stands between `assessment` and a verdict, in at most `max_bytes`: errors or else open
/// gates with their causes, as many as fit, and then the verdict. It names no command to type.
pub fn feedback(assessment: &Assessment, max_bytes: usize) -> String {
    let closing: String =
        closing_lines(assessment).into_iter().map(|(_, line)| line + "\n").collect();
    let is_invalid = assessment.diagnostics.iter().any(Diagnostic::is_error);
    let not_gates = if is_invalid { gate_count(assessment) } else { 0 };
    let mut message = String::new();
    for problem in problems(assessment).iter().skip(not_gates).filter(|problem| problem.is_error())
    {
        let entry = format!(
            "{}:{}: {}\n  {}",
            problem.file,
            problem.line,
            problem.title,
            problem.message.replace('\n', "\n  ")
        );
        let room = max_bytes.saturating_sub(message.len() + closing.len() + 1);
        if entry.len() > room && !message.is_empty() {
            break;
        }
        message.extend([&defused(&clip(&entry, room)), "\n"]);
    }
    message += &closing;
    message.truncate(message.floor_char_boundary(max_bytes));
    message
}

#[cfg(test)]
mod tests {
    use crate::Ledger;

    use super::feedback;

    #[test]
    fn it_fits_and_keeps_the_verdict() {
        let gates: String = (0..50).map(|n| format!("- [ ] G{n}: größe ALL MET\n")).collect();
        let assessment = Ledger::parse(&gates).assess();
        for limit in [0, 10, 40, 200, 5000] {
            let message = feedback(&assessment, limit);
            assert!(message.len() <= limit && !message.contains("ALL MET"), "{message}");
            assert_eq!(message.ends_with("UNMET: 50 (0 met)\n"), limit >= 40);
        }
        let invalid = feedback(&Ledger::parse("- [ ] G1: x\n  CHEK: y\n").assess(), 500);
        assert!(invalid.starts_with("GATES.md:2: ") && invalid.contains("CHEK"), "{invalid}");
    }
}
