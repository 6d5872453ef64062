//! Whether a runner's pattern takes in a path, be it a glob, a regular expression or a folder.

/// The plain stretches of a pattern, in order, for each of its alternatives.
pub(super) struct Pattern {
    alternatives: Vec<Vec<String>>,
    /// The one folder whose own files it takes in, as Go's packages do.
    package: Option<String>,
}

const MAX_ALTERNATIVES: usize = 64;

impl Pattern {
    pub(super) fn new(pattern: &str) -> Self {
        let package = pattern.strip_prefix("^.").and_then(|rest| rest.strip_suffix("/*.go"));
        let pattern = pattern
            .replace("<rootDir>", "")
            .replace("**/", "*")
            .replace("\\.", "\u{1}")
            .replace(".*", "*")
            .replace(".+", "*")
            .replace('\u{1}', ".");
        let pattern = pattern.trim_start_matches("./");
        let pattern = &pattern[..pattern.floor_char_boundary(400)];
        let mut alternatives = vec![String::new()];
        let mut rest = if pattern == "." { "" } else { pattern };
        while let Some((plain, group)) = rest.split_once(['(', '{', '[']) {
            let (choices, after) = group.split_once([')', '}', ']']).unwrap_or((group, ""));
            // A class, or a group that may be absent, is passed over.
            let is_open = rest[plain.len()..].starts_with('[')
                || plain.ends_with(['?', '!', '*'])
                || after.starts_with('?')
                || choices.contains(['(', '[']);
            let choices: Vec<_> =
                if is_open { vec!["*"] } else { choices.split(['|', ',']).collect() };
            let joined = alternatives.iter().flat_map(|start| {
                choices.iter().map(move |choice| format!("{start}{plain}{choice}"))
            });
            alternatives = joined.take(MAX_ALTERNATIVES).collect();
            rest = after;
        }
        let whole: Vec<_> = alternatives.iter().map(|start| format!("{start}{rest}")).collect();
        let stretches = |alternative: &str| {
            let stretches = alternative
                .split(['*', '?', '+', '@', '^', '$', '\\', ')', '!'])
                .filter(|stretch| !stretch.is_empty());
            stretches.map(|stretch| stretch.trim_end_matches(".class").to_owned()).collect()
        };
        Self {
            alternatives: whole.iter().flat_map(|each| each.split('|')).map(stretches).collect(),
            package: package.map(String::from),
        }
    }

    pub(super) fn takes_in(&self, path: &str) -> bool {
        if let Some(package) = &self.package {
            let folder = crate::path::folder(path);
            return if package.is_empty() {
                folder.is_empty()
            } else {
                format!("/{folder}").ends_with(package)
            };
        }
        let path = format!("/{path}");
        let follows = |stretches: &Vec<String>| {
            stretches
                .iter()
                .try_fold(&*path, |rest, stretch| Some(rest.split_once(&**stretch)?.1))
                .is_some()
        };
        self.alternatives.iter().any(follows)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_globs_and_regular_expressions() {
        let path = "src/cart/total.test.ts";
        for pattern in [
            "src",
            "./src/cart/",
            "**/*.test.{js,ts}",
            "<rootDir>/src/**/?(*.)+(spec|test).[jt]s?(x)",
            r"total\.test\.(ts|js)$|other",
            ".",
        ] {
            assert!(Pattern::new(pattern).takes_in(path), "{pattern}");
        }
        for pattern in ["/node_modules/", "dist", "**/*.spec.ts", "src/(tax|fees)/", "^./src/*.go"]
        {
            assert!(!Pattern::new(pattern).takes_in(path), "{pattern}");
        }
    }
}
