//! What the change does to the source, as far as that explains what it does to the tests.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{File, Sides, Spot};
use crate::lines::without;
use crate::model::{Atoms, Shortcut, Source, Term};
use crate::path::stem;
use crate::syntax::{Kind, Site, Tokens};
use crate::words::hash;

#[derive(Debug, Default)]
pub(crate) struct SourceChange {
    /// How each file changed, if more than its comments and layout did.
    pub extents: BTreeMap<usize, Extent>,
    pub extent: Extent,
    /// Names that were defined, and that neither the changed source nor its tests have now.
    removed: HashSet<u64>,
    /// Names and strings that the changed source no longer holds at all.
    dropped: HashSet<u64>,
    dropped_texts: Vec<String>,
    defined: Sides<HashMap<u64, Option<u64>>>,
    vocabulary: HashSet<u64>,
    pub stubs: Vec<(String, Spot)>,
    pub suppressions: Vec<(String, Spot)>,
    pub shortcuts: Vec<(Shortcut, Spot)>,
    /// The stubs and the suppressing lines of the baseline, which may only have moved.
    known: HashMap<u64, usize>,
    suppressing_lines: Vec<u64>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Extent {
    #[default]
    Unchanged,
    /// Code was added, and none was taken away.
    Grown,
    Altered,
}

/// How far the removal of a feature explains the loss of a test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Removal {
    None,
    Possible,
    Certain,
}

const MAX_DROPPED_TEXTS: usize = 200;

impl SourceChange {
    /// Notes a file that is a sequence of tokens, lines or settings.
    pub(super) fn note_items(&mut self, file: usize, items: Sides<&[u64]>) {
        if items.before != items.after {
            let has_grown = items.after.len() > items.before.len()
                && without(items.before, items.after, |id| *id).is_empty();
            self.note(file, if has_grown { Extent::Grown } else { Extent::Altered });
        }
    }

    fn note(&mut self, file: usize, extent: Extent) {
        self.extents.entry(file).or_insert(extent);
        self.extent = self.extent.max(extent);
    }

    pub(super) fn note_removal(&mut self, file: &File<'_>) {
        if file.after.is_none() {
            self.defined.before.insert(hash(stem(file.path)), None);
        } else {
            self.defined.after.entry(hash(stem(file.path))).or_default();
        }
    }

    pub(super) fn note_parsed(
        &mut self,
        index: usize,
        file: &File<'_>,
        tokens: &Sides<Tokens>,
        sources: Sides<Source>,
    ) {
        self.note_items(index, tokens.map(|tokens| &tokens.code[..]));
        if tokens.before.digest != tokens.after.digest {
            self.note(index, Extent::Altered);
        }
        let Sides { before, after } = sources;
        if file.before.is_none() || file.after.is_none() {
            self.note_removal(file);
        }
        let spot = |site: Site| Spot { file: index, site };
        let is_new = |new: &Shortcut| !before.shortcuts.iter().any(|old| old.inputs == new.inputs);
        let in_old_code = |new: &Shortcut| before.defined.contains_key(&hash(&*new.function));
        let shortcuts = after
            .shortcuts
            .into_iter()
            .take(200)
            .filter(|new| is_new(new) && (in_old_code(new) || new.inputs.is_empty()));
        self.shortcuts.extend(shortcuts.map(|shortcut| (shortcut.clone(), spot(shortcut.site))));
        for (name, _) in before.stubs.iter().chain(&before.suppressions) {
            *self.known.entry(hash(name)).or_default() += 1;
        }
        self.stubs.extend(after.stubs.into_iter().map(|(name, site)| (name, spot(site))));
        // Those on lines that were there before come first, to be matched with the baseline's.
        let line = |text: &Option<crate::change::Text<'_>>, site: &Site| {
            hash(&text.as_ref().and_then(|text| text.excerpt(site.first_line())))
        };
        let old_lines: HashSet<_> =
            before.suppressions.iter().map(|(_, site)| line(&file.before, site)).collect();
        for (name, site) in after.suppressions {
            self.suppressing_lines.push(u64::from(!old_lines.contains(&line(&file.after, &site))));
            self.suppressions.push((name, spot(site)));
        }
        self.dropped.extend(before.vocabulary.difference(&after.vocabulary));
        self.dropped_texts.extend(
            before.texts.into_iter().filter(|text| {
                text.trim().len() >= 4 && !after.vocabulary.contains(&hash(&**text))
            }),
        );
        self.vocabulary.extend(after.vocabulary);
        self.defined.before.extend(before.defined);
        self.defined.after.extend(after.defined);
    }

    /// Sets what has only moved, or is still used by a test, against what was lost.
    pub(super) fn finish(&mut self, names_in_use: &HashSet<u64>) {
        let Sides { before, after } = &self.defined;
        let new_bodies: HashSet<_> = after
            .iter()
            .filter(|(name, _)| !before.contains_key(name))
            .filter_map(|(_, body)| *body)
            .collect();
        let is_renamed = |body: &Option<u64>| body.is_some_and(|body| new_bodies.contains(&body));
        let gone = before.iter().filter(|(name, body)| {
            !after.contains_key(name) && !names_in_use.contains(name) && !is_renamed(body)
        });
        self.removed = gone.map(|(name, _)| *name).collect();
        let was_renamed = |name: &u64| before.get(name).is_some_and(is_renamed);
        self.dropped.retain(|word| {
            !self.vocabulary.contains(word) && !names_in_use.contains(word) && !was_renamed(word)
        });
        self.dropped_texts.retain(|text| !self.vocabulary.contains(&hash(&**text)));
        self.dropped_texts.truncate(MAX_DROPPED_TEXTS);

        let mut ranked: Vec<_> =
            self.suppressing_lines.iter().zip(std::mem::take(&mut self.suppressions)).collect();
        ranked.sort_by_key(|(is_new_line, _)| **is_new_line);
        self.suppressions = ranked.into_iter().map(|(_, suppression)| suppression).collect();
        for list in [&mut self.stubs, &mut self.suppressions] {
            list.retain(|(name, _)| {
                self.known
                    .get_mut(&hash(name))
                    .filter(|count| **count > 0)
                    .map(|count| *count -= 1)
                    .is_none()
            });
        }
    }

    /// Whether a word of `name` is the name of a file or a function that is gone.
    pub(crate) fn has_removed(&self, name: &str) -> bool {
        crate::words::words(name).iter().any(|word| self.removed.contains(&hash(word.as_str())))
    }

    /// Whether what these terms exercise has been taken out of the source.
    pub(crate) fn removal<'t>(&self, terms: impl IntoIterator<Item = &'t Term> + Clone) -> Removal {
        if self.extent != Extent::Altered {
            return Removal::None;
        }
        let atoms = Atoms::of(terms.clone());
        let texts = terms.into_iter().flat_map(Term::walk).filter(|term| term.kind() == Kind::Text);
        let quotes_dropped = |text: &Term| {
            self.dropped_texts.iter().any(|dropped| text.text().contains(dropped.trim()))
        };
        if atoms.names.iter().any(|name| self.removed.contains(name)) {
            Removal::Certain
        } else if atoms.names.iter().any(|name| self.dropped.contains(name))
            || atoms.literals.iter().any(|literal| self.removed.contains(literal))
            || texts.take(200).any(quotes_dropped)
        {
            Removal::Possible
        } else {
            Removal::None
        }
    }
}
