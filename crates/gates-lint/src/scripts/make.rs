//! A target of a Makefile. One that only Make itself could work out is not followed.

use std::collections::HashMap;

use gates_tools::make::{self, Line};

use crate::shell::is_name;

const MAX_EXPANSIONS: usize = 3;
const MAX_REFERENCES: usize = 24;
const MAX_BYTES: usize = 16 * 1024;

/// What making `target` runs, as shell text: its prerequisites, then each line in a shell of its own.
pub(crate) fn source(makefile: &str, target: &str) -> Option<String> {
    let lines = make::lines(makefile);
    let changes_shell = |line: &String| {
        line.starts_with(".ONESHELL")
            || line.starts_with(".SHELLFLAGS")
            || line.starts_with("SHELL") && line.contains(" -")
    };
    if lines.iter().any(changes_shell) {
        return None;
    }
    let variables = variables(&lines);
    let (mut steps, mut is_inside, mut recipes) = (Vec::new(), false, Vec::new());
    for line in &lines {
        if let Line::Recipe(recipe) = Line::parse(line) {
            recipes.extend(is_inside.then_some(recipe));
        } else if is_inside && ["if", "else"].iter().any(|word| line.starts_with(word)) {
            return None;
        } else if let Line::Rule { targets, prerequisites, recipe } =
            Line::parse(line.split('#').next()?)
            && !line.contains('=')
            && targets.split_whitespace().any(|it| it == target)
        {
            let needs = expand(prerequisites, &variables, MAX_EXPANSIONS)?;
            let needs = needs.split_whitespace().filter(|need| !matches!(*need, "|" | ":"));
            steps.extend(needs.map(|need| format!("make {need}")));
            recipes.push(recipe);
            is_inside = true;
        } else {
            is_inside = false;
        }
    }
    for recipe in recipes {
        let recipe = expand(recipe, &variables, MAX_EXPANSIONS)?;
        let (command, is_ignored) = make::command(&recipe);
        match command {
            _ if command.is_empty() || command.starts_with('#') => {}
            _ if is_ignored => steps.push(format!("( ( {command}\n) || true )")),
            _ => steps.push(format!("( {command}\n)")),
        }
    }
    (!steps.is_empty()).then(|| steps.join(" && "))
}

/// `None` for a variable that is set more than once.
type Variables<'a> = HashMap<&'a str, Option<&'a str>>;

fn variables(lines: &[String]) -> Variables<'_> {
    let mut variables = Variables::from([("MAKE", Some("make"))]);
    for line in lines {
        if let Line::Assignment { name, value, .. } = Line::parse(line)
            && is_name(name)
        {
            let value = value.split('#').next().map(str::trim);
            variables.entry(name).and_modify(|known| *known = None).or_insert(value);
        }
    }
    variables
}

/// What is not known becomes a shell variable that nothing sets.
fn expand(text: &str, variables: &Variables<'_>, depth: usize) -> Option<String> {
    if text.matches('$').count() > MAX_REFERENCES {
        return None;
    }
    let (mut whole, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('$') {
        whole.push_str(before);
        let (name, after) = match after.strip_prefix(['(', '{']) {
            Some(inner) => inner.split_once([')', '}']).filter(|(name, _)| !name.contains('$'))?,
            None => after.split_at_checked(1)?,
        };
        match variables.get(name).copied().flatten() {
            _ if name == "$" => whole.push('$'),
            Some(value) => whole.push_str(&expand(value, variables, depth.checked_sub(1)?)?),
            None => whole.push_str("${UNKNOWN_TO_LINT}"),
        }
        rest = after;
        if whole.len() > MAX_BYTES {
            return None;
        }
    }
    Some(whole + rest)
}
