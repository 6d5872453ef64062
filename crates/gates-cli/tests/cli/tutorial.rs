//! Follows the tutorial. A block that names a file after its language is written to that file, and
//! each command of a `console` block must print what is shown, where `…` stands for any text.

use std::fs;

use crate::sandbox::Sandbox;

fn is_as_shown(printed: &str, shown: &str) -> bool {
    let mut pieces = shown.split('…');
    let Some(mut rest) = pieces.next().and_then(|first| printed.strip_prefix(first)) else {
        return false;
    };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    for piece in pieces {
        let Some((_, after)) = rest.split_once(piece) else { return false };
        rest = after;
    }
    rest.ends_with(last)
}

#[test]
fn every_command_prints_what_the_tutorial_shows() {
    let page = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/tutorial.md");
    let (page, sandbox) = (fs::read_to_string(page).unwrap(), Sandbox::new());
    let mut commands = 0;
    for block in page.split("\n```").skip(1).step_by(2) {
        let (label, text) = block.split_once('\n').unwrap();
        if let Some((_language, file)) = label.split_once(' ') {
            sandbox.write(file, format!("{text}\n"));
        } else if label == "console" {
            for step in format!("\n{text}").split("\n$ ").skip(1) {
                let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
                let printed = sandbox.shell(&format!("exec 2>&1; {command}")).stdout;
                assert!(is_as_shown(printed.trim_end(), shown), "$ {command}\n{printed}");
                commands += 1;
            }
        }
    }
    assert!(commands > 15, "only {commands} commands were found");
}

#[test]
fn an_ellipsis_excuses_only_its_own_place() {
    assert!(is_as_shown("a 0.1s b\nc", "a … b\n…"));
    for printed in ["x a 1 b", "a 1 b x", "a b"] {
        assert!(!is_as_shown(printed, "a … b"), "{printed}");
    }
    assert!(!is_as_shown("a\nb", "a"));
}
