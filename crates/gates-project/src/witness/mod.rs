//! Compares ledgers with how they were last seen, so that quitting cannot pass for finishing.

pub(crate) mod departures;
mod protected;
mod seen;

use std::cell::OnceCell;
use std::collections::HashMap;

use gates_core::{
    Assessment, Diagnostic, Facts, GateStatus, Kind, Ledger, Lineage, Notice, NoticeKind, Outline,
    Reason,
};

pub(crate) use self::seen::{Archive, Memories, Seen};
use self::seen::{SeenGate, Standing};
use crate::inputs::Inputs;
use crate::{Globs, Project, Records, Selection, layout};

pub(crate) struct Witness<'a> {
    project: &'a Project,
    records: &'a Records,
    selection: &'a Selection,
    branch: String,
    /// The branch whose memory is read: this one, or the one that it inherits from.
    source: String,
    /// The start of that branch's keys.
    prefix: String,
    /// Every ledger of the project, loaded only to look for a gate that is missing.
    everything: OnceCell<Option<Selection>>,
}

/// One ledger held against its memory.
#[derive(Default)]
struct Review {
    /// By the gate's place in the ledger: it was not met when last seen.
    was_unmet: Vec<usize>,
    /// By the gate's place: what it was before it was downgraded, and the state that this gives.
    downgraded: HashMap<usize, (SeenGate, Option<(Reason, String)>)>,
    /// Gates that are gone, protected paths, and gates of an archive.
    others: Vec<GateStatus>,
    notices: Vec<Notice>,
    /// What goes on being remembered, less the ledger's present gates.
    carried: Seen,
}

impl<'a> Witness<'a> {
    pub(crate) fn new(
        project: &'a Project,
        records: &'a Records,
        selection: &'a Selection,
    ) -> Self {
        let branch = project.git().map(|git| git.branch()).unwrap_or_default();
        let has_memory = |branch: &String| {
            let is_namesake = |then: u64| {
                let now = project.git().and_then(|git| Some((git, git.begun(branch)?)));
                now.is_some_and(|(git, now)| {
                    then != 0 && now != then && git.was_made_at(branch, now)
                })
            };
            records.get(&seen::prefix(branch)).is_some_and(|then| !is_namesake(then))
        };
        let is_known = has_memory(&branch);
        let last = records.get::<String>(seen::LAST_BRANCH_KEY);
        let inherited = last.filter(|_| !is_known).and_then(|last| {
            // What was seen before `git init` belongs to whichever branch comes first.
            let forebears =
                project.git().filter(|_| !last.is_empty()).and_then(|git| git.forebears(&branch));
            forebears.unwrap_or(vec![last]).into_iter().find(has_memory)
        });
        // No branch has this name, so a new one with nothing to inherit reads nothing.
        let source = if is_known { branch.clone() } else { inherited.unwrap_or("?".to_owned()) };
        let prefix = seen::prefix(&source);
        Self { project, records, selection, branch, source, prefix, everything: OnceCell::new() }
    }

    pub(crate) fn last_seen(&self, path: &str) -> Option<Seen> {
        self.records.get(&format!("{}{path}", self.prefix))
    }

    /// Adds what differs from memory to `facts`. `unwitnessed` is set for every gate last seen
    /// unmet; the caller, who knows the runs, narrows that to foreign evidence.
    pub(crate) fn testify(&self, inputs: &mut Inputs<'_>, facts: &mut Facts) {
        for (path, ledger) in self.subjects() {
            let review = self.review(path, ledger, inputs);
            let gates = ledger.map(Ledger::gates).unwrap_or_default();
            for index in review.was_unmet {
                facts.gate_mut(path, &gates[index].id).unwitnessed = true;
            }
            for (index, (_, state)) in review.downgraded {
                facts.gate_mut(path, &gates[index].id).weakened = state;
            }
            facts.others.extend(review.others);
            facts.notices.extend(review.notices);
            if let Some(Err(error)) = ledger.map(|ledger| Globs::new(ledger.protect())) {
                facts
                    .diagnostics
                    .push(Diagnostic::error(format!("in PROTECT, {error}")).in_file(path));
            }
        }
    }

    /// What is remembered now, under this branch's own name.
    pub(crate) fn present_memories(&self) -> Memories {
        let begun = self.project.git().and_then(|git| git.begun(&self.branch)).unwrap_or_default();
        let mut memories = Memories { branch: self.branch.clone(), begun, ledgers: Vec::new() };
        let own = seen::prefix(&self.branch);
        if self.prefix != own {
            // An earlier branch of the same name may have left keys behind.
            for path in self
                .records
                .keys(&own)
                .chain(self.records.keys(&self.prefix))
                .filter(|path| !path.is_empty())
            {
                memories.set(path, self.last_seen(path));
            }
        }
        memories
    }

    /// What to remember, given where each loaded gate stands.
    pub(crate) fn memories(&self, inputs: &mut Inputs<'_>, loaded: &Assessment) -> Memories {
        let live = loaded
            .gates
            .iter()
            .filter(|s| matches!(s.kind, Kind::Check | Kind::Children | Kind::Manual));
        let reasons: HashMap<(&str, &str), Reason> =
            live.map(|s| ((&*s.ledger, &*s.id), s.reason)).collect();
        let head = OnceCell::new();
        let mut memories = self.present_memories();
        for (path, ledger) in self.subjects() {
            let Review { mut downgraded, carried: mut seen, .. } =
                self.review(path, ledger, inputs);
            if let Some(ledger) = ledger {
                let is_template = ledger.is_template();
                let present = ledger.gates().iter().enumerate().map(|(index, gate)| {
                    let standing = match reasons.get(&(path, gate.id.as_str())) {
                        _ if is_template || gate.is_placeholder() => Standing::Placeholder,
                        Some(&reason) => Standing::of(reason),
                        None => Standing::Open,
                    };
                    let before = downgraded.remove(&index).map(|(before, _)| before);
                    before.unwrap_or_else(|| SeenGate { outline: Outline::of(gate), standing })
                });
                seen.gates.splice(..0, present);
                seen.heading = ledger.heading().map(str::to_owned);
                seen.commit =
                    seen.commit.or_else(|| head.get_or_init(|| self.project.git()?.head()).clone());
                seen.protected.extend(ledger, inputs, self.records);
            }
            memories.set(
                path,
                Some(seen).filter(|seen| !seen.gates.is_empty() || seen.archive.is_some()),
            );
        }
        memories
    }

    /// The valid ledgers that are loaded, and the remembered ones that are gone.
    fn subjects(&self) -> impl Iterator<Item = (&str, Option<&Ledger>)> {
        let loaded = self.selection.files().iter().filter(|file| file.ledger.is_valid());
        let gone = self.records.keys(&self.prefix).filter(|path| {
            self.selection.file(path).is_none()
                && layout::is_ledger_place(path)
                && self.selection.covers(path)
                && !self.selection.is_unreadable(path)
        });
        loaded
            .map(|file| (file.path.as_str(), Some(&file.ledger)))
            .chain(gone.map(|path| (path, None)))
    }

    fn review(&self, path: &str, ledger: Option<&Ledger>, inputs: &mut Inputs<'_>) -> Review {
        let Some(seen) = self.last_seen(path) else { return Review::default() };
        let mut review = Review::default();
        if let Some(archive) = &seen.archive {
            self.review_archive(path, archive, &mut review);
        }
        let nothing = Ledger::parse("");
        let now = ledger.unwrap_or(&nothing);
        let outlines: Vec<Outline> = seen.gates.iter().map(|gate| gate.outline.clone()).collect();
        let lineage = Lineage::trace(seen.heading.as_deref(), &outlines, now);
        let pairs = || {
            seen.gates
                .iter()
                .zip(&lineage.successors)
                .map(|(old, at)| (old, at.map(|at| (at, &now.gates()[at]))))
        };
        let was_finished = seen.unfinished().next().is_none();
        let is_new_task = lineage.replaced
            || !pairs().any(|(old, new)| {
                new.is_some_and(|(_, new)| {
                    new.title == old.outline.title
                        || Outline::of(new).substance() == old.outline.substance()
                })
            });

        for (old, new) in pairs() {
            let counts = old.standing == Standing::Open
                || (old.standing == Standing::Parked && !is_new_task);
            match new {
                _ if !counts && old.standing != Standing::Placeholder => {}
                Some((index, gate)) => {
                    review.was_unmet.push(index);
                    let how = old.outline.downgrade(&Outline::of(gate)).filter(|_| counts);
                    if let Some(how) = how {
                        let state =
                            self.departure(path, now, old, Some(gate), (Reason::Downgraded, how));
                        review.downgraded.insert(index, (departures::carry(old, &state), state));
                    }
                }
                None if !counts
                    || self.has_moved(path, &old.outline)
                    || (is_new_task && self.has_passed_since(path, &old.outline))
                    || self.was_finished_elsewhere(path, &seen, &old.outline, is_new_task) => {}
                None => {
                    let (kind, gone) = match ledger {
                        Some(_) => (Kind::Missing, "it is gone from its ledger"),
                        None => (Kind::Orphan, "its ledger is gone"),
                    };
                    let state = self.departure(path, now, old, None, (Reason::Dropped, gone));
                    review.carried.gates.push(departures::carry(old, &state));
                    review.others.extend(state.map(|(reason, detail)| {
                        GateStatus::new(kind, path, &old.outline.id, reason)
                            .described(&old.outline.title, detail)
                    }));
                }
            }
        }
        review.carried.heading.clone_from(&seen.heading);
        // The task that followed an archived one has itself been replaced.
        if is_new_task && was_finished && !seen.gates.is_empty() {
            review.carried.archive = None;
        }
        let is_retitled = seen.heading.as_deref() != now.heading();
        let nothing_lives_on =
            review.was_unmet.is_empty() && review.others.iter().all(|gone| !gone.state.is_open());
        if !((is_new_task && nothing_lives_on) || (is_retitled && was_finished)) {
            (review.carried.commit, review.carried.protected) = (seen.commit, seen.protected);
        }
        match ledger {
            Some(ledger) => {
                let Seen { commit, protected, .. } = &mut review.carried;
                let since = self.project.git().zip(commit.as_deref());
                let came_from_upstream = |file: &str| {
                    since.is_some_and(|(git, since)| git.is_as_it_arrived(since, file))
                };
                review.others.extend(protected.inspect(
                    (path, ledger),
                    inputs,
                    self.records,
                    came_from_upstream,
                ));
            }
            None if review.others.is_empty() => {
                review.carried = Seen { archive: review.carried.archive, ..Seen::default() }
            }
            None => {}
        }
        review
    }

    /// An archive's gates are a handoff until other work begins, and a notice after that.
    fn review_archive(&self, path: &str, archive: &Archive, review: &mut Review) {
        let files = self.everything().map(Selection::files).unwrap_or_default();
        let in_hand = files.is_empty()
            || files.iter().any(|file| {
                archive.beside.iter().any(|(path, heading)| {
                    *path == file.path && heading.as_deref() == file.ledger.heading()
                })
            });
        for [id, title, reason] in &archive.abandoned {
            match in_hand {
                true => review.others.push(
                    GateStatus::new(Kind::Orphan, path, id, Reason::Abandoned)
                        .described(title, reason),
                ),
                false => review.notices.push(Notice::new(
                    NoticeKind::Retired,
                    path,
                    format!("{id} was archived unfinished: {reason}"),
                )),
            }
        }
        review.carried.archive = Some(archive.clone());
    }

    fn everything(&self) -> Option<&Selection> {
        self.everything.get_or_init(|| self.project.all_ledgers(None).ok()).as_ref()
    }
}
