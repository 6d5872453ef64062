//! Linear-time matching for patterns with no lookaround and no backreference.

use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::{Anchored, Input};
use regex_syntax::hir::{Class, Hir, Look, LookSet, Repetition};

use super::classes::FOLDED_LETTERS;
use super::syntax::Pattern;
use super::tree::{Anchor, Count, Flags, Node};

const MAX_AUTOMATON_BYTES: usize = 1 << 20;

/// The automaton cannot answer for this output; the backtracker must.
pub(super) struct GaveUp;

pub(super) struct Automaton {
    dfa: DFA,
    cache: Cache,
    flags: Flags,
    /// The anchors in it, of which some differ from JavaScript's on rare characters.
    looks: LookSet,
}

impl Automaton {
    pub(super) fn new(pattern: &Pattern) -> Option<Self> {
        let limits = thompson::Config::new()
            .nfa_size_limit(Some(MAX_AUTOMATON_BYTES))
            .which_captures(WhichCaptures::None);
        let hir = translate(&pattern.root)?;
        let nfa = thompson::Compiler::new().configure(limits).build_from_hir(&hir).ok()?;
        // Giving up when the cache keeps filling is what bounds the time.
        let patience = DFA::config().minimum_cache_clear_count(Some(3));
        let dfa = DFA::builder().configure(patience).build_from_nfa(nfa).ok()?;
        Some(Self {
            cache: dfa.create_cache(),
            dfa,
            flags: pattern.flags,
            looks: hir.properties().look_set(),
        })
    }

    pub(super) fn find_end(&mut self, text: &str) -> Result<Option<usize>, GaveUp> {
        // JavaScript ends lines at these, and between CR and LF; the automaton does not.
        let unusual_ends = ["\u{2028}", "\u{2029}", "\r\n"];
        let ends_differ =
            self.looks.contains_anchor_crlf() && unusual_ends.iter().any(|end| text.contains(end));
        let words_differ =
            self.looks.contains_word() && self.flags.unicode && text.contains(FOLDED_LETTERS);
        if ends_differ || words_differ {
            return Err(GaveUp);
        }
        let anchored = if self.flags.sticky { Anchored::Yes } else { Anchored::No };
        let found = self.dfa.try_search_fwd(&mut self.cache, &Input::new(text).anchored(anchored));
        Ok(found.map_err(|_| GaveUp)?.map(|found| found.offset()))
    }
}

fn translate(node: &Node) -> Option<Hir> {
    let all = |nodes: &[Node]| nodes.iter().map(translate).collect::<Option<_>>();
    Some(match node {
        Node::Set(set) => Hir::class(Class::Unicode(set.resolve())),
        Node::Anchor(anchor, flags) => Hir::look(match (anchor, flags.multiline) {
            (Anchor::Start, false) => Look::Start,
            (Anchor::Start, true) => Look::StartCRLF,
            (Anchor::End, false) => Look::End,
            (Anchor::End, true) => Look::EndCRLF,
            (Anchor::Boundary, _) => Look::WordAscii,
            // It would hold between the bytes of one character.
            (Anchor::NotBoundary, _) => return None,
        }),
        Node::Sequence(nodes) => Hir::concat(all(nodes)?),
        Node::Either(nodes) => Hir::alternation(all(nodes)?),
        Node::Group(_, body) => translate(body)?,
        &Node::Repeat(Count { min, max, greedy }, ref body, _) => {
            Hir::repetition(Repetition { min, max, greedy, sub: Box::new(translate(body)?) })
        }
        Node::Look { .. } | Node::Reference(..) => return None,
    })
}
