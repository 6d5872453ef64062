//! The lines of a Makefile. Variables are not expanded, and conditionals are not followed.

/// The names that Make looks for.
pub const FILE_NAMES: [&str; 3] = ["GNUmakefile", "Makefile", "makefile"];

/// One of the [`lines`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants describe their fields")]
pub enum Line<'a> {
    /// A command of the rule above it, for [`command`].
    Recipe(&'a str),
    /// `name = value`, or with `:=`, `?=` or `+=`.
    Assignment { name: &'a str, appends: bool, value: &'a str },
    /// `targets: prerequisites; recipe`, of which the last two may be empty.
    Rule { targets: &'a str, prerequisites: &'a str, recipe: &'a str },
    /// A directive, such as `include` or `ifeq`.
    Other,
}

impl<'a> Line<'a> {
    /// A comment after a rule's prerequisites is dropped. Any other is left to the caller.
    pub fn parse(line: &'a str) -> Self {
        if let Some(recipe) = line.strip_prefix('\t') {
            return Self::Recipe(recipe);
        }
        if let Some((head, value)) = line.split_once('=') {
            let name =
                head.trim_start_matches("export ").trim_end_matches([':', '?', '+', ' ', '\t']);
            if !name.contains([':', ' ']) {
                let (appends, value) = (head.ends_with('+'), value.trim());
                return Self::Assignment { name, appends, value };
            }
        }
        let Some((targets, rest)) = line.split_once(':') else { return Self::Other };
        let (prerequisites, end) = rest.split_at(rest.find([';', '#']).unwrap_or(rest.len()));
        let recipe = end.strip_prefix(';').unwrap_or_default();
        Self::Rule { targets, prerequisites, recipe }
    }
}

/// The lines that are neither blank nor comments, each joined with those that continue it.
pub fn lines(makefile: &str) -> Vec<String> {
    let text = makefile.replace("\r\n", "\n").replace("\\\n", " ");
    let is_code = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    text.lines().filter(is_code).map(String::from).collect()
}

/// The shell command in a line of a recipe, and whether a `-` before it ignores its failure.
pub fn command(recipe: &str) -> (&str, bool) {
    let command = recipe.trim_start_matches(['@', '-', '+', ' ', '\t']);
    (command, recipe[..recipe.len() - command.len()].contains('-'))
}

#[cfg(test)]
mod tests {
    use super::Line;

    #[test]
    fn a_comment_is_no_prerequisite() {
        for (line, prerequisites, recipe) in [
            ("ci: lint test", " lint test", ""),
            ("ci: lint # test; later", " lint ", ""),
            ("ci: lint; echo '#1'", " lint", " echo '#1'"),
        ] {
            assert_eq!(Line::parse(line), Line::Rule { targets: "ci", prerequisites, recipe });
        }
    }
}
