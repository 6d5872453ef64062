//! The one comparison: what the ledgers ask now, against what their baseline asked.

mod amendments;
mod change;
mod criteria;
mod gates;
mod judges;
mod memory;
mod protect;
mod terms;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use self::amendments::Amendments;
pub use self::change::{Change, ChangeKind, Rewrite};
use self::memory::Draft;
use crate::baseline::{Agreed, Baseline, Now, Placed, Rigour, Seen, Task, TestChange};
use crate::{Caveat, Coverage, Definition, Diagnostic, GateStatus, Ledger, Notice, Roll};

/// What is remembered of a gate that is still there.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Past {
    /// The path of the ledger that it was last seen in.
    pub ledger: String,
    /// The id that it had.
    pub id: String,
    /// The digest that its definition had, unless it was manual.
    pub digest: Option<String>,
    /// Whether it was not met then, so that only a run here can have given it evidence since.
    pub was_unmet: bool,
    /// A definition of it that failed, and has not passed since.
    pub failed_as: Option<Definition>,
}

/// What a comparison found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Comparison {
    /// Everything that asks less than it did, whether or not it is accounted for.
    pub changes: Vec<Change>,
    /// What is worth telling, and changes no verdict.
    pub caveats: Vec<Caveat>,
    /// What is demanded and has not been given: a gate for a criterion, a task, or a review.
    pub demands: Vec<GateStatus>,
    /// All that has been done to the tests. What an amendment accounts for is only for review.
    pub tests: Vec<TestChange>,
    /// Notes on work that was given up before the present task.
    pub notices: Vec<Notice>,
    /// The tasks that have lost a gate with no amendment to say why, and whose
    /// [whereabouts](crate::baseline::Task::whereabouts) are not yet known.
    pub unexplained: BTreeSet<String>,
    /// The criteria, outcomes and waves that there are now, with what answers for each.
    pub criteria: Vec<Coverage>,
    /// What is wrong with the keys that the ledgers name.
    pub diagnostics: Vec<Diagnostic>,
    /// The specifications and plans that have lost something with no amendment to say why.
    pub disputed_files: BTreeSet<String>,
    /// By path: what to remember of each file of a plan.
    pub plans: BTreeMap<String, Roll>,
    pasts: HashMap<String, HashMap<String, Past>>,
    drafts: BTreeMap<String, Draft>,
}

impl Comparison {
    /// What is remembered of the gate that now has this id in this ledger.
    pub fn past(&self, ledger: &str, id: &str) -> Option<&Past> {
        self.pasts.get(ledger)?.get(id)
    }

    /// Adds `change`, unless the same has been found another way.
    fn add(&mut self, change: Change, known: &mut BTreeSet<[String; 3]>) {
        let what = change.successor.clone().map_or(format!("-{}", change.subject), |id| id);
        if known.insert([change.ledger.clone(), what, change.kind.reason().state().to_string()]) {
            self.changes.push(change);
        }
    }
}

/// One task, with what has become of its ledger.
struct Subject<'a> {
    /// Where its ledger was.
    from: &'a str,
    task: &'a Task,
    /// The ledger that is there now, or that it was renamed to.
    live: Option<Placed<'a>>,
    /// The copy of it in the archive.
    archived: Option<Placed<'a>>,
}

impl<'a> Subject<'a> {
    /// The ledger in which its gates are to be found.
    fn heir(&self) -> Option<Placed<'a>> {
        self.archived.or(self.live)
    }

    fn path(&self) -> &'a str {
        self.live.map_or(self.from, |live| live.path)
    }

    fn agreed(&self) -> Option<&'a Ledger> {
        self.task.agreed(self.live.map(|live| live.ledger))
    }
}

/// What every part of one comparison needs to know.
struct Scene<'a> {
    baseline: &'a Baseline,
    now: &'a Now<'a>,
    amendments: Amendments<'a>,
}

impl Baseline {
    /// Holds the ledgers as they are `now` against this baseline.
    pub fn compare(&self, now: &Now<'_>) -> Comparison {
        let subjects = self.subjects(now);
        let scene =
            Scene { baseline: self, now, amendments: Amendments::new(self, now, &subjects) };
        let mut found = Comparison::default();
        let mut known = BTreeSet::new();
        for subject in &subjects {
            let agreed = scene.against_agreed(subject);
            let criteria = scene.against_criteria(subject, &mut found);
            let seen = scene.against_seen(subject, criteria, &mut found);
            let guarded = scene.against_guard(subject, &mut found);
            for change in agreed.into_iter().chain(seen).chain(guarded) {
                let is_loss = matches!(change.kind, ChangeKind::Dropped | ChangeKind::Downgraded);
                let is_loss = is_loss || change.kind == ChangeKind::Rewritten;
                if is_loss && !change.accepted && subject.task.whereabouts.is_none() {
                    found.unexplained.insert(subject.from.to_owned());
                }
                found.add(change, &mut known);
            }
            found.caveats.extend(scene.excuses(subject));
        }
        for change in scene.archived_unfinished(&subjects) {
            found.add(change, &mut known);
        }
        scene.archived_uncovered(&subjects, &mut found);
        self.plans.iter().for_each(|(path, plan)| scene.against_plan(path, plan, &mut found));
        scene.against_judges(&subjects, &mut found);
        if self.rigour == Rigour::Exact {
            found.changes.iter_mut().for_each(|change| change.accepted = false);
        }
        found
    }

    fn task(&self, path: &str) -> Option<&Task> {
        self.tasks.get(path).or_else(|| self.bystanders.get(path))
    }

    fn subjects<'a>(&'a self, now: &'a Now<'a>) -> Vec<Subject<'a>> {
        let mut subjects = Vec::new();
        let mut taken = BTreeSet::new();
        for (from, task) in &self.tasks {
            let mut live = now.live.get(from.as_str()).map(|ledger| Placed { path: from, ledger });
            let mut archived = None;
            let may_have_gone = live.is_none() || !now.archived.is_empty();
            if let Some(old) = may_have_gone.then(|| self.last_known(task)).flatten() {
                let is_heir = |placed: &Placed<'_>| old.is_copied_in(placed.ledger);
                let is_new = |placed: &Placed<'_>| {
                    self.task(placed.path).is_none_or(|other| {
                        matches!(other.agreed, Agreed::Absent)
                            && (!other.is_remembered() || self.rigour != Rigour::Working)
                    })
                };
                let renamed = || now.ledgers().filter(is_heir).find(is_new);
                live = live.or_else(|| renamed().filter(|heir| taken.insert(heir.path)));
                archived = now.archived.iter().copied().find(is_heir);
                archived = archived.filter(|_| !live.as_ref().is_some_and(is_heir));
            }
            subjects.push(Subject { from, task, live, archived });
        }
        // A ledger that was renamed is no new task.
        subjects.retain(|subject| !taken.contains(subject.from) || subject.task.is_remembered());
        subjects
    }

    fn last_known(&self, task: &Task) -> Option<Seen> {
        let agreed = || task.agreed(None).map(Seen::of);
        match self.rigour {
            Rigour::Working => task.seen.clone().or_else(agreed),
            _ => agreed().or_else(|| task.seen.clone()),
        }
    }
}

impl Seen {
    /// Whether `ledger` is this one under another path.
    fn is_copied_in(&self, ledger: &Ledger) -> bool {
        let mut gates = self.gates.iter().map(|gate| &gate.outline);
        self.heading.as_deref() == ledger.heading()
            && gates.any(|old| ledger.gate(&old.id).is_some_and(|new| new.title == old.title))
    }
}

/// Everything that `head` asks less than `base` did. Added gates are no change, and nor is a new
/// title for a gate that runs.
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
    let mut task = Task { agreed: Agreed::Was(Box::new(base.clone())), ..Task::default() };
    task.guard.globs = base.protect().iter().filter(|g| !g.starts_with('!')).cloned().collect();
    let tasks = BTreeMap::from([(String::new(), task)]);
    let baseline = Baseline { rigour: Rigour::Review, tasks, ..Baseline::default() };
    baseline.compare(&Now::of([("", head)])).changes
}
