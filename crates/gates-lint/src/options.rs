//! What a project can configure.

use std::collections::BTreeMap;

use gates_core::{Class, Level};

use crate::{CustomRule, Rule};

/// The level of each rule, and the kind of shell. The default is POSIX, with no level overridden.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// `None` turns a rule off.
    levels: BTreeMap<&'static str, Option<Level>>,
    foreign_shell: bool,
    pub(crate) custom: Vec<CustomRule>,
}

/// A name that lint does not know.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OptionsError {
    /// No rule has this name.
    #[error("no lint rule is named `{name}`; the nearest is `{nearest}`")]
    UnknownRule {
        /// The name as given.
        name: String,
        /// The rule that it most resembles.
        nearest: &'static str,
    },
    /// The level is not `off`, `warn` or `error`.
    #[error("`{name}` is not a lint level (off, warn or error); the nearest is `{nearest}`")]
    UnknownLevel {
        /// The level as given.
        name: String,
        /// The level that it most resembles.
        nearest: &'static str,
    },
}

impl Options {
    /// Sets a rule to `off`, `warn` or `error`, as the `[lint]` table of `gates.toml` does.
    pub fn set_level(&mut self, rule: &str, level: &str) -> Result<(), OptionsError> {
        let known = self.rule_names().find(|name| *name == rule);
        if known.is_none() && !self.is_foreign(rule) {
            let nearest = nearest(rule, self.rule_names());
            return Err(OptionsError::UnknownRule { name: rule.into(), nearest });
        }
        let level = match level {
            "off" => None,
            "warn" => Some(Level::Warn),
            "error" => Some(Level::Error),
            _ => {
                let nearest = nearest(level, ["off", "warn", "error"]);
                return Err(OptionsError::UnknownLevel { name: level.into(), nearest });
            }
        };
        self.levels.extend(known.map(|name| (name, level)));
        Ok(())
    }

    /// Adds a rule of your own. Do so before you set its level.
    pub fn add_rule(&mut self, rule: CustomRule) {
        self.custom.push(rule);
    }

    pub(crate) fn rule_names(&self) -> impl Iterator<Item = &'static str> {
        crate::rules::ALL.iter().map(Rule::name).chain(self.custom.iter().map(|rule| rule.name))
    }

    /// Whether `name` is in a namespace of which no rule has been added here.
    pub(crate) fn is_foreign(&self, name: &str) -> bool {
        let own = name.find('/').map(|at| &name[..=at]);
        own.is_some_and(|space| self.custom.iter().all(|rule| !rule.name.starts_with(space)))
    }

    /// Says whether checks run under a POSIX shell. If not, no finding rests on reading a command.
    pub fn set_posix_shell(&mut self, posix: bool) {
        self.foreign_shell = !posix;
    }

    /// Whether these levels could let through a gate that those of `baseline` would refuse.
    pub fn is_looser_than(&self, baseline: &Self) -> bool {
        let weight = |options: &Self, name: &str, class: Class| match options.levels.get(name) {
            Some(Some(Level::Error)) => 2,
            _ if class == Class::Advice => 0,
            None => 2,
            // Under `strict`, a warning is enough to keep a gate that cannot fail from being met.
            Some(Some(_)) => u8::from(class == Class::CannotFail),
            Some(None) => 0,
        };
        let own = crate::rules::ALL.iter().map(|rule| (rule.name, rule.class));
        let mut all = own.chain(self.custom.iter().map(|rule| (rule.name, rule.class)));
        all.any(|(name, class)| weight(self, name, class) < weight(baseline, name, class))
    }

    pub(crate) fn is_posix(&self) -> bool {
        !self.foreign_shell
    }

    pub(crate) fn level(&self, rule: &str, natural: Level) -> Option<Level> {
        self.levels.get(rule).copied().unwrap_or(Some(natural))
    }
}

pub(crate) fn nearest(name: &str, known: impl IntoIterator<Item = &'static str>) -> &'static str {
    let name: String = name.to_lowercase().chars().take(64).collect();
    let likeness = |known: &&str| strsim::jaro_winkler(&name, known);
    known.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}
