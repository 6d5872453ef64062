//! The scope's ledgers as a tree.

use std::collections::{HashMap, HashSet};

use gates_core::State;
use gates_core::internal::stem;
use gates_project::LedgerFile;
use serde::Serialize;

use crate::{LeafState, PlanStatus};
use gates_project::plan::names;

/// One ledger's place in the tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Node {
    /// The stem of its ledger.
    pub name: String,
    /// How many nodes are above it.
    pub depth: usize,
    /// Its ledger's heading.
    pub title: String,
    /// Where it stands.
    pub state: LeafState,
    /// The particulars.
    pub detail: String,
    /// How many of its gates are met.
    pub met: usize,
    /// How many gates it has.
    pub gates: usize,
}

impl PlanStatus<'_> {
    /// Every ledger and planned leaf once, each followed by what is beneath it. A ledger hangs
    /// from the one whose CHILDREN name it, else from the branch whose number starts its own, else
    /// from the root.
    pub fn tree(&self) -> Vec<Node> {
        let (ledgers, leaves) = (self.ledgers(), self.leaves());
        let files = self.selection.files().iter();
        let files: Vec<_> =
            files.filter(|file| names::is_in(&self.plan_scope.scope, file)).collect();
        let leaf_names: HashSet<&str> = leaves.iter().map(|leaf| leaf.name.as_str()).collect();
        let branches = files.iter().filter(|file| !leaf_names.contains(stem(&file.path)));
        let branches =
            branches.map(|file| self.node(stem(&file.path), Some(file), self.by_gates(file)));
        let leaves = leaves.iter().map(|leaf| {
            self.node(&leaf.name, ledgers.leaf(&leaf.name), (leaf.state, leaf.detail.clone()))
        });
        let nodes: Vec<Node> = branches.chain(leaves).collect();

        let mut parents = HashMap::new();
        for file in &files {
            let children = file.children.values().flatten();
            parents.extend(children.map(|child| (stem(child), stem(&file.path))));
        }
        let mut beneath: HashMap<&str, Vec<&Node>> = HashMap::new();
        for node in &nodes {
            let number = node.name.split_once('-').map_or("", |(_, number)| number);
            let by_number =
                number.rmatch_indices('.').find_map(|(at, _)| ledgers.any(&number[..at]));
            let parent = parents.get(node.name.as_str()).copied();
            let parent = parent.or(by_number.map(|file| stem(&file.path))).unwrap_or("GATES");
            beneath.entry(parent).or_default().push(node);
        }

        // Starting from every node in turn also shows those in a cycle, or under no root.
        let mut pending: Vec<(&Node, usize)> = nodes.iter().rev().map(|node| (node, 0)).collect();
        let (mut drawn, mut seen) = (Vec::new(), HashSet::new());
        while let Some((node, depth)) = pending.pop() {
            if seen.insert(&node.name) {
                drawn.push(Node { depth, ..node.clone() });
                let children = beneath.get(node.name.as_str()).into_iter().flatten();
                pending.extend(children.rev().map(|&child| (child, depth + 1)));
            }
        }
        drawn
    }

    fn node(&self, name: &str, file: Option<&LedgerFile>, state: (LeafState, String)) -> Node {
        let heading = file.and_then(|file| file.ledger.heading()).unwrap_or_default();
        let gates = file.into_iter().flat_map(|file| self.gates(file));
        Node {
            name: name.to_owned(),
            depth: 0,
            title: heading.strip_prefix("Gates:").unwrap_or(heading).trim().to_owned(),
            state: state.0,
            detail: state.1,
            met: gates.clone().filter(|gate| gate.state == State::Met).count(),
            gates: gates.count(),
        }
    }
}
