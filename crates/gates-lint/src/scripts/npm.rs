//! A script of `package.json`.

use serde_json::Value;

use crate::wording::among;

/// Their own subcommands, which a script of the same name does not replace.
const BUILT_IN: &str = "add audit ci dedupe dlx exec info init install link list ls outdated pack \
                        publish remove update upgrade version why workspace workspaces";

/// The script that a package manager's arguments name, unless they choose another package.
pub(crate) fn named<'a>(manager: &str, arguments: &[&'a str]) -> Option<&'a str> {
    let own = arguments.iter().copied().take_while(|word| *word != "--");
    let words: Vec<&str> = own.filter(|word| !among("-s --silent -q --quiet", word)).collect();
    match (manager, words.as_slice()) {
        (_, ["run" | "run-script", name]) => Some(name),
        ("npm" | "pnpm", ["t" | "test"]) => Some("test"),
        ("pnpm" | "yarn", [name]) if !among(BUILT_IN, name) => Some(name),
        _ => None,
    }
}

/// The script `name` as shell text, between its `pre` and `post` scripts.
pub(crate) fn source(manifest: &str, name: &str) -> Option<String> {
    let manifest: Value = serde_json::from_str(manifest.trim_start_matches('\u{feff}')).ok()?;
    let script = |prefix: &str| manifest["scripts"][format!("{prefix}{name}")].as_str();
    let steps = [script("pre"), Some(script("")?), script("post")].into_iter().flatten();
    Some(steps.map(|step| format!("( {step}\n)")).collect::<Vec<_>>().join(" && "))
}
