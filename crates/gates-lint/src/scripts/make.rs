//! A target of a Makefile. One that only Make itself could work out is not followed.

use std::collections::HashMap;

use crate::shell::is_name;

const MAX_EXPANSIONS: usize = 3;
const MAX_REFERENCES: usize = 24;
const MAX_BYTES: usize = 16 * 1024;

/// What making `target` runs, as shell text: its prerequisites, then each line in a shell of its own.
pub(crate) fn source(makefile: &str, target: &str) -> Option<String> {
    let text = makefile.replace("\r\n", "\n").replace("\\\n", " ");
    let changes_shell = |line: &str| {
        line.starts_with(".ONESHELL")
            || line.starts_with(".SHELLFLAGS")
            || line.starts_with("SHELL") && line.contains(" -")
    };
    if text.lines().any(changes_shell) {
        return None;
    }
    let variables = variables(&text);
    let (mut steps, mut is_inside, mut recipes) = (Vec::new(), false, Vec::new());
    for line in text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')) {
        if let Some(recipe) = line.strip_prefix('\t') {
            recipes.extend(is_inside.then_some(recipe));
        } else if is_inside && ["if", "else"].iter().any(|word| line.starts_with(word)) {
            return None;
        } else {
            let rule = line.split('#').next()?.split_once(':').filter(|_| !line.contains('='));
            let rule = rule.filter(|(names, _)| names.split_whitespace().any(|it| it == target));
            is_inside = rule.is_some();
            if let Some((_, rest)) = rule {
                let (needs, inline) = rest.split_once(';').unwrap_or((rest, ""));
                let needs = expand(needs, &variables, MAX_EXPANSIONS)?;
                let needs = needs.split_whitespace().filter(|need| !matches!(*need, "|" | ":"));
                steps.extend(needs.map(|need| format!("make {need}")));
                recipes.push(inline);
            }
        }
    }
    for recipe in recipes {
        let recipe = expand(recipe, &variables, MAX_EXPANSIONS)?;
        let command = recipe.trim_start_matches(['@', '-', '+', ' ', '\t']);
        let is_ignored = recipe[..recipe.len() - command.len()].contains('-');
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

fn variables(text: &str) -> Variables<'_> {
    let mut variables = Variables::from([("MAKE", Some("make"))]);
    for (name, value) in text.lines().filter_map(|line| line.split_once('=')) {
        let name = name.trim_end_matches([':', '?', '+', ' ', '\t']);
        let value = value.split('#').next().map(str::trim);
        if is_name(name) {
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
