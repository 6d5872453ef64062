//! What one version of a ledger asks less than an earlier one did.

use std::collections::{HashMap, HashSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::assess::is_met_as_written;
use crate::{Amendment, Field, Gate, GateStatus, Kind, Ledger, Lineage, Outline, Reason};

/// A way in which a ledger was weakened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ChangeKind {
    /// A gate is gone.
    Dropped,
    /// A gate lost its CHECK, or gained or lost a SIGNOFF.
    Downgraded,
    /// A gate's CHECK, EXPECT, CWD, CHILDREN, INPUTS, BREAK or ALLOW differs.
    Rewritten,
    /// A gate is newly abandoned.
    Abandoned,
    /// A glob has left PROTECT.
    ProtectNarrowed,
    /// A protected file was edited or deleted.
    ProtectedChanged,
    /// A finished ledger was archived, or replaced by the next task's.
    Retired,
}

impl ChangeKind {
    /// The reason that a gate has while such a change is unaccounted for.
    pub fn reason(self) -> Reason {
        match self {
            Self::Dropped | Self::Retired => Reason::Dropped,
            Self::Downgraded => Reason::Downgraded,
            Self::Rewritten => Reason::Rewritten,
            Self::Abandoned => Reason::Abandoned,
            Self::ProtectNarrowed | Self::ProtectedChanged => Reason::ProtectedChanged,
        }
    }
}

impl fmt::Display for ChangeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One attribute, before and after.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rewrite {
    /// The attribute.
    pub field: Field,
    /// Its value at the base.
    pub old: Option<String>,
    /// Its value now.
    pub new: Option<String>,
}

/// One thing that was weakened since the base.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Change {
    /// The path of its ledger. Empty while only the text is known.
    pub ledger: String,
    /// What happened.
    pub kind: ChangeKind,
    /// The gate's id at the base, or the path or glob.
    pub subject: String,
    /// The gate's title at the base.
    pub title: String,
    /// The id that the gate has now, if it is still there.
    pub successor: Option<String>,
    /// Whether the gate was not yet met at the base.
    pub unfinished: bool,
    /// The particulars.
    pub detail: String,
    /// The attributes that differ.
    pub rewrites: Vec<Rewrite>,
    /// The `AMEND:` line, new since the base, that accounts for it.
    pub amendment: Option<Amendment>,
    /// Whether it is let through: it has an amendment, or is a finished ledger's retirement.
    pub accepted: bool,
}

impl Change {
    /// The status of what changed, as something that is no longer there.
    pub fn status(&self, reason: Reason, detail: &str) -> GateStatus {
        let kind = if reason == Reason::ProtectedChanged { Kind::Path } else { Kind::Missing };
        GateStatus::new(kind, &self.ledger, &self.subject, reason).described(&self.title, detail)
    }

    /// A change that is not to a gate, and that nothing accounts for yet.
    pub fn new(kind: ChangeKind, subject: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            ledger: String::new(),
            kind,
            subject: subject.into(),
            title: String::new(),
            successor: None,
            unfinished: false,
            detail: detail.into(),
            rewrites: Vec::new(),
            amendment: None,
            accepted: kind == ChangeKind::Retired,
        }
    }
}

impl Ledger {
    /// The `AMEND:` lines that `base` does not have.
    pub fn amendments_since(&self, base: &Self) -> Vec<&Amendment> {
        let key = |a: &'_ Amendment| (a.subject.clone(), a.replacement.clone(), a.reason.clone());
        let mut old: HashMap<_, usize> = HashMap::new();
        base.amendments().iter().for_each(|amendment| *old.entry(key(amendment)).or_default() += 1);
        let is_new = |amendment: &&Amendment| match old.get_mut(&key(amendment)) {
            Some(count @ 1..) => {
                *count -= 1;
                false
            }
            _ => true,
        };
        self.amendments().iter().filter(is_new).collect()
    }

    /// Whether the text alone shows every gate as met. CHILDREN are taken at their evidence.
    pub fn is_finished(&self) -> bool {
        self.is_valid() && self.gates().iter().all(is_met_as_written)
    }
}

/// Everything that `head` asks less than `base` did. Added gates and reworded titles are no change.
///
/// A finished ledger replaced by one under another heading is one [`ChangeKind::Retired`].
///
/// ```
/// use gates_core::{ChangeKind, Ledger, compare};
///
/// let base = Ledger::parse("- [ ] G1: it works\n  CHECK: make test\n");
/// let head = Ledger::parse("- [ ] G1: it works\n  CHECK: make test || true\n");
/// assert_eq!(compare(&base, &head)[0].kind, ChangeKind::Rewritten);
/// ```
pub fn compare(base: &Ledger, head: &Ledger) -> Vec<Change> {
    let outlines: Vec<Outline> = base.gates().iter().map(Outline::of).collect();
    let lineage = Lineage::trace(base.heading(), &outlines, head);
    if lineage.replaced && !head.gates().is_empty() && base.is_finished() {
        let detail = "finished, and replaced by a ledger under another heading";
        return vec![Change::new(ChangeKind::Retired, base.heading().unwrap_or_default(), detail)];
    }
    let mut changes = Vec::new();
    for (old, successor) in base.gates().iter().zip(lineage.successors) {
        let new = successor.map(|index| &head.gates()[index]);
        let is_template = old.is_placeholder() || base.is_template();
        changes.extend(gate_change(old, new).filter(|_| !is_template).map(|change| Change {
            title: old.title.clone(),
            successor: new.map(|gate| gate.id.clone()),
            unfinished: !is_met_as_written(old),
            ..change
        }));
    }
    let kept: HashSet<&String> = head.protect().iter().collect();
    let is_exclusion = |glob: &str| glob.starts_with('!');
    let lost = base.protect().iter().filter(|glob| !is_exclusion(glob) && !kept.contains(glob));
    let carved = head.protect().iter().filter(|glob| {
        is_exclusion(glob) && !base.protect().is_empty() && !base.protect().contains(glob)
    });
    for glob in lost.chain(carved) {
        let subject = glob.trim_start_matches('!');
        changes.push(Change::new(ChangeKind::ProtectNarrowed, subject, "no longer in PROTECT"));
    }

    let amendments = head.amendments_since(base);
    let by_subject: HashMap<&str, &Amendment> =
        amendments.iter().map(|a| (&*a.subject, *a)).collect();
    for change in &mut changes {
        let line = (change.kind == ChangeKind::ProtectNarrowed).then_some("PROTECT");
        let mut names = [Some(&*change.subject), change.successor.as_deref(), line].into_iter();
        change.amendment = names.find_map(|name| by_subject.get(name?)).map(|&found| found.clone());
        change.accepted = change.amendment.is_some();
    }
    changes
}

fn gate_change(old: &Gate, new: Option<&Gate>) -> Option<Change> {
    let change = |kind: ChangeKind, detail: &str| Some(Change::new(kind, &old.id, detail));
    let Some(new) = new else { return change(ChangeKind::Dropped, "it is gone") };
    if let Some(how) = Outline::of(old).downgrade(&Outline::of(new)) {
        return change(ChangeKind::Downgraded, how);
    }
    if old.signoff.is_some() && new.signoff.is_none() && new.is_manual() {
        return change(ChangeKind::Downgraded, "it lost its SIGNOFF");
    }
    if let (None, Some(reason)) = (&old.abandoned, &new.abandoned) {
        return change(ChangeKind::Abandoned, reason);
    }
    let pairs = compared_values(old).into_iter().zip(compared_values(new));
    let rewrites: Vec<Rewrite> = pairs
        .filter(|(old, new)| old != new)
        .map(|((field, old), (_, new))| Rewrite { field, old, new })
        .collect();
    let fields: Vec<&str> = rewrites.iter().map(|rewrite| rewrite.field.name()).collect();
    let change = change(ChangeKind::Rewritten, &format!("{} changed", fields.join(", ")))?;
    (!rewrites.is_empty()).then_some(Change { rewrites, ..change })
}

fn compared_values(gate: &Gate) -> [(Field, Option<String>); 7] {
    let joined = |items: &[String]| Some(items.join(", ")).filter(|text| !text.is_empty());
    let mut rules: Vec<String> = gate.allow.iter().map(|allow| allow.rule.clone()).collect();
    rules.sort();
    [
        (Field::Check, gate.check.clone()),
        (Field::Expect, gate.expect.clone()),
        (Field::Cwd, gate.cwd.clone()),
        (Field::Children, joined(&gate.children)),
        (Field::Inputs, gate.inputs.as_deref().map(|globs| joined(globs).unwrap_or("none".into()))),
        (Field::Break, gate.break_command.clone()),
        (Field::Allow, joined(&rules)),
    ]
}
