//! Rules that an embedder adds.

use std::fmt;
use std::sync::Arc;

use gates_core::{Class, Field, Finding, Gate, Level};

type CheckFn = dyn Fn(&Gate) -> Option<String> + Send + Sync + std::panic::RefUnwindSafe;

/// A rule of your own, which `ALLOW:` lines and the `[lint]` table name like any other.
///
/// Give it a name with a namespace, such as `acme/no-network`. A program that lacks the namespace
/// passes such a name over, so the `gates` command still works on the same project.
///
/// ```
/// use gates_core::{Class, Ledger};
/// use gates_lint::{CustomRule, Options, lint};
///
/// let mut options = Options::default();
/// options.add_rule(CustomRule::new("acme/no-network", Class::Advice, "use the fixture", |gate| {
///     gate.check.as_ref()?.contains("curl").then(|| "it calls curl".to_owned())
/// }));
/// options.set_level("acme/no-network", "error")?;
///
/// let ledger = Ledger::parse("- [ ] G1: it answers\n  CHECK: curl -f $URL\n  EXPECT: welcome back\n");
/// assert!(lint(&ledger, &options).iter().any(|finding| finding.is_error()));
/// # Ok::<(), gates_lint::OptionsError>(())
/// ```
#[derive(Clone)]
pub struct CustomRule {
    pub(crate) name: &'static str,
    pub(crate) class: Class,
    help: &'static str,
    check: Arc<CheckFn>,
}

impl CustomRule {
    /// A rule whose `check` says what is wrong with a gate, if anything is. By default advice is a
    /// warning, and any other class an error.
    pub fn new(
        name: &'static str,
        class: Class,
        help: &'static str,
        check: impl Fn(&Gate) -> Option<String> + Send + Sync + std::panic::RefUnwindSafe + 'static,
    ) -> Self {
        Self { name, class, help, check: Arc::new(check) }
    }

    pub(crate) fn find(&self, gate: &Gate, options: &crate::Options) -> Option<Finding> {
        let natural = if self.class == Class::Advice { Level::Warn } else { Level::Error };
        let level = options.level(self.name, natural)?;
        let span = gate.span(Field::Check).or(gate.span(Field::Title)).unwrap_or_default();
        let mut finding =
            Finding::new(self.name, level, self.class, span, (self.check)(gate)?, self.help);
        (finding.gate, finding.waived) = (Some(gate.id.clone()), crate::waiver(gate, self.name));
        Some(finding)
    }
}

impl fmt::Debug for CustomRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CustomRule").field("name", &self.name).finish_non_exhaustive()
    }
}
