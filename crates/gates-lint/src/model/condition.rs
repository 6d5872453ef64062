//! `test` and `[`.

use std::cmp::Ordering;

use super::command::Call;
use super::path::File;
use super::{COUNT, Path, Simulation, Status, Text, UNKNOWN, VALUE};

impl Simulation {
    pub(super) fn test(&mut self, call: Call<'_>, path: Path) -> Vec<Path> {
        self.approximate |= call.name == "[[";
        let mut operands = call.arguments;
        if call.name != "test" && operands.split_off_last().is_none_or(|l| !l.sure.starts_with(']'))
        {
            return self.give_up();
        }
        let negated = operands.len() > 1 && operands.first().is_some_and(|o| o.sure == "!");
        let operands = &operands[usize::from(negated)..];
        let answer = |path: Path, truth: bool| path.ending(Status::of(truth != negated));
        let known = match operands {
            [flag, file]
                if matches!(flag.sure.as_str(), "-e" | "-f" | "-d" | "-s" | "-r" | "-x") =>
            {
                let (name, path) = (&file.typical, path.observing());
                let (mut found, mut absent) = (path.clone().having_seen(name), path.clone());
                match path.file(name) {
                    Some(File::Missing) => found = path.unlikely(),
                    // What the CHECK itself wrote may be empty, but it is there.
                    Some(File::Written(_)) if flag.sure == "-s" => {
                        (found, absent) = (found.guessing(), absent.guessing());
                    }
                    Some(_) if matches!(flag.sure.as_str(), "-e" | "-f") => {
                        absent = absent.unlikely()
                    }
                    _ => {}
                }
                return vec![answer(found, true), answer(absent, false)];
            }
            [text] => is_filled(text),
            [flag, text] if flag.sure == "-n" => is_filled(text),
            [flag, text] if flag.sure == "-z" => is_filled(text).map(|filled| !filled),
            [left, operator, right] if operator.sure.starts_with('-') => {
                let numeric = NUMERIC.iter().find(|(name, _)| *name == operator.sure);
                let invalid =
                    |t: &Text| t.exact().is_some_and(|t| t.trim().parse::<i64>().is_err());
                if numeric.is_some() && (invalid(left) || invalid(right)) {
                    let path = path.printing_error(&Text::unknown());
                    return vec![path.ending(Status::Code(2))];
                }
                numeric.and_then(|(_, holds)| compare_numbers(left, *holds, right))
            }
            [left, operator, right] => match operator.sure.as_str() {
                "=" => are_equal(left, right),
                "!=" => are_equal(left, right).map(|equal| !equal),
                "==" => {
                    self.approximate = true;
                    are_equal(left, right)
                }
                _ => None,
            },
            _ => None,
        };
        match known {
            Some(truth) => vec![answer(path, truth)],
            None => {
                let path = path.guessing().observing();
                vec![answer(path.clone(), true), answer(path.clone(), false), path.rare_error()]
            }
        }
    }
}

type Truth = fn(Ordering) -> bool;

const NUMERIC: [(&str, Truth); 6] = [
    ("-eq", Ordering::is_eq),
    ("-ne", Ordering::is_ne),
    ("-lt", Ordering::is_lt),
    ("-le", Ordering::is_le),
    ("-gt", Ordering::is_gt),
    ("-ge", Ordering::is_ge),
];

fn is_count(text: &Text) -> bool {
    text.sure.chars().eq([COUNT])
}

fn is_filled(text: &Text) -> Option<bool> {
    let filled = text.sure.contains(|c| ![UNKNOWN, VALUE, '\n'].contains(&c));
    if filled { Some(true) } else { text.exact().map(|text| !text.is_empty()) }
}

fn are_equal(left: &Text, right: &Text) -> Option<bool> {
    match (left.exact(), right.exact()) {
        (Some(left), Some(right)) => Some(left == right),
        (Some("" | "0"), None) if is_count(right) => Some(false),
        (None, Some("" | "0")) if is_count(left) => Some(false),
        _ => None,
    }
}

fn compare_numbers(left: &Text, holds: Truth, right: &Text) -> Option<bool> {
    let right: i64 = right.exact()?.trim().parse().ok()?;
    if is_count(left) {
        let [low, near, high] = [1, right.max(1), i64::MAX].map(|count| holds(count.cmp(&right)));
        return (low == near && near == high).then_some(low);
    }
    Some(holds(left.exact()?.trim().parse::<i64>().ok()?.cmp(&right)))
}
