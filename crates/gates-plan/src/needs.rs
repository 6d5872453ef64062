//! The order that Needs put leaves in. A leaf is its place in the plan.

use std::cell::OnceCell;
use std::collections::VecDeque;

pub(crate) struct Needs {
    direct: Vec<Vec<usize>>,
    /// For each leaf, whether it needs each other one, however far off. Few are ever asked about.
    all: Vec<OnceCell<Vec<bool>>>,
}

impl Needs {
    /// `direct` lists what each leaf needs.
    pub(crate) fn new(direct: Vec<Vec<usize>>) -> Self {
        Self { all: vec![OnceCell::new(); direct.len()], direct }
    }

    /// Whether one of the two cannot start until the other is done.
    pub(crate) fn orders(&self, a: usize, b: usize) -> bool {
        let needs = |from: usize, to: usize| {
            self.all[from].get_or_init(|| self.ways(from).iter().map(Option::is_some).collect())[to]
        };
        self.direct[b].contains(&a) || self.direct[a].contains(&b) || needs(b, a) || needs(a, b)
    }

    /// Enough cycles to pass through every leaf that is in one. In each, a leaf needs the next.
    pub(crate) fn cycles(&self) -> Vec<Vec<usize>> {
        let (mut cycles, mut is_suspect) = (Vec::new(), self.never_ready());
        for start in 0..self.direct.len() {
            if !is_suspect[start] {
                continue;
            }
            let before = self.ways(start);
            if before[start].is_some() {
                let back = std::iter::successors(before[start], |&at| before[at]);
                let mut cycle: Vec<_> = back.take_while(|&at| at != start).chain([start]).collect();
                cycle.reverse();
                cycle.iter().for_each(|&at| is_suspect[at] = false);
                cycles.push(cycle);
            }
        }
        cycles
    }

    /// For each leaf, whether it is in a cycle or needs one that is.
    fn never_ready(&self) -> Vec<bool> {
        let mut lacking: Vec<usize> = self.direct.iter().map(Vec::len).collect();
        let mut needed_by = vec![Vec::new(); lacking.len()];
        for (leaf, needs) in self.direct.iter().enumerate() {
            needs.iter().for_each(|&need| needed_by[need].push(leaf));
        }
        let mut ready: Vec<usize> = (0..lacking.len()).filter(|&at| lacking[at] == 0).collect();
        while let Some(done) = ready.pop() {
            for &leaf in &needed_by[done] {
                lacking[leaf] -= 1;
                ready.extend((lacking[leaf] == 0).then_some(leaf));
            }
        }
        lacking.into_iter().map(|count| count > 0).collect()
    }

    /// For each leaf that `from` needs, the one before it on a shortest way there.
    fn ways(&self, from: usize) -> Vec<Option<usize>> {
        let (mut before, mut queue) = (vec![None; self.direct.len()], VecDeque::from([from]));
        while let Some(at) = queue.pop_front() {
            for &next in &self.direct[at] {
                if before[next].is_none() {
                    before[next] = Some(at);
                    queue.push_back(next);
                }
            }
        }
        before
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cycle_is_found_once_and_what_only_needs_one_is_not_in_it() {
        let needs =
            Needs::new(vec![vec![1], vec![2], vec![3], vec![1], vec![4], vec![], vec![5, 5]]);
        assert_eq!(needs.cycles(), [vec![1, 2, 3], vec![4]]);
        assert!(needs.orders(0, 3) && needs.orders(3, 0) && !needs.orders(0, 6));
    }
}
