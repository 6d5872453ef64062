//! What has been weakened since a git commit, across all of a project's ledgers.

use std::collections::BTreeMap;
use std::fs;

use gates_core::{Amendment, Change, ChangeKind, Gate, GateStatus, Ledger, compare, stem};

use crate::globs::Glob;
use crate::witness::departures::replacement;
use crate::{Error, Git, Globs, LedgerFile, Project, Selection, layout};

/// The changes between a merge base and the work tree.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diff {
    /// The merge base.
    pub base: String,
    /// Every change, accounted for or not. An amendment's `replacement` is kept only if it names
    /// a live gate.
    pub changes: Vec<Change>,
}

impl Diff {
    /// The changes that are not accounted for, each as the status of a gate or a path.
    pub fn statuses(&self) -> Vec<GateStatus> {
        self.changes
            .iter()
            .filter(|change| !change.accepted)
            .map(|change| change.status(change.kind.reason(), &change.detail))
            .collect()
    }
}

/// The project's files at the base: each path's mode and object id.
type Listing = BTreeMap<String, (String, String)>;

struct Comparison<'a> {
    project: &'a Project,
    git: &'a Git,
    listing: Listing,
    /// The ledgers at the base.
    before: BTreeMap<String, Ledger>,
    /// The ledgers now.
    now: Selection,
    /// Those archived since the base.
    archived: Vec<LedgerFile>,
}

impl Project {
    /// Compares the ledgers of `selection` with the merge base of `reference` and HEAD.
    pub fn diff(&self, reference: &str, selection: &Selection) -> Result<Diff, Error> {
        let git = self.git().ok_or(Error::NotGit)?;
        let base = git.merge_base(reference)?;
        let entries = git.fields(&["ls-tree", "-r", "-z", &base])?;
        let listing: Listing = entries.iter().filter_map(|entry| listed(entry)).collect();
        let ledgers = listing
            .iter()
            .filter(|(path, _)| layout::is_ledger_place(path) || selection.file(path).is_some());
        let before = read_blobs(git, &base, ledgers.map(|(path, _)| path.as_str()).collect())?;
        let archived = self.archived_ledgers(&listing)?;
        let comparison = Comparison {
            project: self,
            git,
            listing,
            before,
            now: self.all_ledgers(None)?,
            archived,
        };

        let mut changes = Vec::new();
        for (path, old) in &comparison.before {
            let loaded = selection.file(path);
            if !old.gates().is_empty() && (loaded.is_some() || selection.covers(path)) {
                changes.extend(comparison.ledger(path, old, loaded)?);
            }
        }
        Ok(Diff { base, changes })
    }

    fn archived_ledgers(&self, listing: &Listing) -> Result<Vec<LedgerFile>, Error> {
        let homes =
            self.scopes()?.into_iter().map(|scope| scope.folder + "/").chain([String::new()]);
        let mut archived = Vec::new();
        for folder in homes.map(|home| format!("{home}gates/archive")) {
            let names =
                layout::names_in(&self.root().join(&folder)).map_err(Error::io("list", &folder))?;
            let paths = names.iter().map(|name| format!("{folder}/{name}"));
            let added =
                paths.filter(|path| layout::is_archived(path) && !listing.contains_key(path));
            archived.extend(added.filter_map(|path| self.read(&path).ok()));
        }
        Ok(archived)
    }
}

impl Comparison<'_> {
    fn ledger(
        &self,
        path: &str,
        old: &Ledger,
        loaded: Option<&LedgerFile>,
    ) -> Result<Vec<Change>, Error> {
        let is_heir = |file: &&LedgerFile| {
            let shares_a_gate = || {
                old.gates().iter().any(|gate| {
                    file.ledger.gate(&gate.id).is_some_and(|new| new.title == gate.title)
                })
            };
            file.ledger.heading() == old.heading() && shares_a_gate()
        };
        let renamed = || {
            self.now
                .files()
                .iter()
                .filter(|file| !self.before.contains_key(&file.path))
                .find(is_heir)
        };
        let live = loaded.or_else(renamed);
        let archived =
            self.archived.iter().find(is_heir).filter(|_| !live.is_some_and(|file| is_heir(&file)));
        let nothing = Ledger::parse("");
        let new = archived.or(live).map_or(&nothing, |file| &file.ledger);

        let mut changes = match archived {
            Some(file) if old.is_finished() => {
                let detail = format!("finished, and archived as {}", file.path);
                vec![Change::new(ChangeKind::Retired, old.heading().unwrap_or(path), detail)]
            }
            // Nothing runs an archived gate again, so one that was open has been given up.
            Some(_) => {
                let mut changes = compare(old, &nothing);
                changes.retain(|change| {
                    change.unfinished
                        && old.gate(&change.subject).is_some_and(|g| g.abandoned.is_none())
                });
                for change in &mut changes {
                    let reason = new.gate(&change.subject).and_then(|gate| gate.abandoned.clone());
                    change.kind =
                        if reason.is_some() { ChangeKind::Abandoned } else { ChangeKind::Dropped };
                    change.detail =
                        reason.unwrap_or_else(|| "archived, though open at the base".to_owned());
                }
                changes.extend(changes.is_empty().then(|| {
                    Change::new(ChangeKind::Retired, old.heading().unwrap_or(path), "archived")
                }));
                changes
            }
            None => compare(old, new),
        };
        let protected: Vec<&String> = match Globs::new(old.protect()) {
            Ok(globs) => self
                .listing
                .keys()
                .filter(|file| globs.matches(file) && !self.before.contains_key(*file))
                .collect(),
            Err(_) => Vec::new(),
        };
        changes.retain(|change| match change.kind {
            ChangeKind::Dropped => {
                !old.gate(&change.subject).is_some_and(|gate| self.has_moved(path, gate))
            }
            ChangeKind::ProtectNarrowed => uncovers(&change.subject, new, &protected),
            _ => true,
        });
        let edited = self.edited(&protected)?;
        match changes.as_mut_slice() {
            [only] if only.kind == ChangeKind::Retired && !edited.is_empty() => {
                let files: Vec<&str> =
                    edited.iter().map(|change| change.subject.as_str()).collect();
                only.detail += &format!(
                    "; files that it protected have changed: {}",
                    gates_core::text::list(&files, 5)
                );
            }
            _ => changes.extend(edited),
        }
        for change in &mut changes {
            let is_present = change.successor.is_some();
            change.ledger = live.filter(|_| is_present).map_or(path, |file| &file.path).to_owned();
            self.account_for(change, path, old, new);
        }
        Ok(changes)
    }

    /// Whether `gate` stands unweakened in another ledger that did not have it at the base.
    fn has_moved(&self, from: &str, gate: &Gate) -> bool {
        let demands = |gate: &Gate| {
            let Gate { inputs, break_command, allow, signoff, abandoned, .. } = gate.clone();
            (gate.definition(), inputs, break_command, allow, signoff, abandoned)
        };
        let is_named_alike =
            |new: &&Gate| new.title == gate.title || (new.id == gate.id && !gate.is_manual());
        let holds = |ledger: &Ledger| {
            ledger.gates().iter().filter(is_named_alike).any(|new| demands(new) == demands(gate))
        };
        let mut others = self.now.files().iter().filter(|file| file.path != from);
        others.any(|file| holds(&file.ledger) && !self.before.get(&file.path).is_some_and(holds))
    }

    /// Finds the new AMEND for `change`: in its own ledger, or by full name in any other.
    fn account_for(&self, change: &mut Change, path: &str, old: &Ledger, new: &Ledger) {
        let is_path =
            matches!(change.kind, ChangeKind::ProtectedChanged | ChangeKind::ProtectNarrowed);
        let names_it = |amendment: &&Amendment, is_own: bool| {
            let subject = amendment.subject.as_str();
            let by_full_name = subject.rsplit_once(':').is_some_and(|(name, id)| {
                (name == path || name == stem(path)) && id == change.subject
            });
            by_full_name
                || subject == path
                || (is_own && subject == change.subject)
                || (is_path && Glob::new(subject).is_ok_and(|glob| glob.matches(&change.subject)))
        };
        let nothing = Ledger::parse("");
        let holders = self
            .now
            .files()
            .iter()
            .map(|file| (&file.ledger, self.before.get(&file.path).unwrap_or(&nothing), false));
        let found =
            [(new, old, true)].into_iter().chain(holders).find_map(|(holder, base, is_own)| {
                let amendment =
                    holder.amendments_since(base).into_iter().rfind(|a| names_it(a, is_own))?;
                Some((amendment.clone(), holder))
            });
        let Some((mut amendment, holder)) = change.amendment.take().map(|own| (own, new)).or(found)
        else {
            return;
        };
        let is_live = |name: &String| {
            Some(name) != change.successor.as_ref()
                && replacement(name, holder, &self.now).is_some_and(|gate| gate.abandoned.is_none())
        };
        amendment.replacement = amendment.replacement.filter(is_live);
        (change.amendment, change.accepted) = (Some(amendment), true);
    }

    /// Those of `files` that differ from the base. They are hashed, since the index can be told
    /// to overlook an edit.
    fn edited(&self, files: &[&String]) -> Result<Vec<Change>, Error> {
        let change = |file: &str, how: &str| {
            Change::new(ChangeKind::ProtectedChanged, file, format!("{file} was {how}"))
        };
        let (mut changes, mut to_hash, mut request) = (Vec::new(), Vec::new(), String::new());
        for &file in files {
            let ((mode, id), full) = (&self.listing[file], self.project.root().join(file));
            match (mode.as_str(), fs::read_link(&full)) {
                ("160000", _) => {}
                ("120000", Ok(target))
                    if self.git.text(&["cat-file", "blob", id])? == target.to_string_lossy() => {}
                (_, Ok(_)) => changes.push(change(file, "changed")),
                _ if !full.is_file() => changes.push(change(file, "deleted")),
                _ => {
                    let name = crate::files::slashed(&full)
                        .replace('\\', r"\\")
                        .replace('"', "\\\"")
                        .replace('\n', r"\n");
                    request.extend(["\"", &name, "\"\n"]);
                    to_hash.push((file, id));
                }
            }
        }
        if !to_hash.is_empty() {
            let ids = self.git.feed(&["hash-object", "--stdin-paths"], Some(request))?;
            let ids = String::from_utf8_lossy(&ids);
            let differing = to_hash.iter().zip(ids.lines()).filter(|((_, then), now)| then != now);
            changes.extend(differing.map(|((file, _), _)| change(file, "changed")));
        }
        Ok(changes)
    }
}

/// Whether some file that `glob` protected at the base is outside the PROTECT of `new`.
fn uncovers(glob: &str, new: &Ledger, protected: &[&String]) -> bool {
    let (Ok(glob), Ok(now)) = (Glob::new(glob), Globs::new(new.protect())) else { return true };
    let mut files = protected.iter().filter(|file| glob.matches(file)).peekable();
    match files.peek() {
        Some(_) => files.any(|file| !now.matches(file)),
        None => !now.matches(&format!("{}/_", glob.base())),
    }
}

/// One entry of `git ls-tree`.
fn listed(entry: &str) -> Option<(String, (String, String))> {
    let (about, path) = entry.split_once('\t')?;
    let mut about = about.split(' ');
    Some((path.to_owned(), (about.next()?.to_owned(), about.nth(1)?.to_owned())))
}

/// The ledgers at `paths` in `commit`, through one process.
fn read_blobs(
    git: &Git,
    commit: &str,
    paths: Vec<&str>,
) -> Result<BTreeMap<String, Ledger>, Error> {
    let folder = git.text(&["rev-parse", "--show-prefix"])?;
    let paths: Vec<&str> = paths.into_iter().filter(|path| !path.contains('\n')).collect();
    let request = paths.iter().map(|path| format!("{commit}:{folder}{path}\n")).collect();
    let output = git.feed(&["cat-file", "--batch", "--follow-symlinks"], Some(request))?;
    let mut rest = output.as_slice();
    let ledgers = paths.into_iter().map(|path| {
        let (header, body) = rest.split_at(memchr::memchr(b'\n', rest)?);
        let size: usize = str::from_utf8(header).ok()?.rsplit(' ').next()?.parse().ok()?;
        let ledger = Ledger::from_bytes(body.get(1..=size).unwrap_or_default());
        rest = body.get(size + 2..)?;
        Some((path.to_owned(), ledger))
    });
    let unreadable = || Error::Git {
        command: "cat-file".into(),
        cause: "a ledger at the base is missing".into(),
    };
    ledgers.collect::<Option<_>>().ok_or_else(unreadable)
}
