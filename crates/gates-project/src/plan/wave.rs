//! A wave: leaves that are all launched before any is waited for. It goes from open to sealed to
//! complete, or is abandoned on the way.

use std::collections::{BTreeMap, HashSet};

use crate::Scope;
use gates_core::text::list;
use serde::{Deserialize, Serialize};

use super::time;

/// Fields that another tool wrote, which are kept as they are.
pub(crate) type UnknownFields = serde_json::Map<String, serde_json::Value>;

/// How far a wave has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WaveState {
    /// Its leaves are being launched.
    Open,
    /// Every leaf was launched, and some have yet to return.
    Sealed,
    /// Every leaf has returned.
    Complete,
    /// It was given up.
    Abandoned,
}

/// One step in a wave's life.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WaveStep {
    /// Opens a wave of these leaves.
    Open(Vec<String>),
    /// Records that a leaf was launched.
    Start {
        /// The leaf.
        leaf: String,
        /// What the host calls the agent that works on it.
        handle: String,
    },
    /// Records that every leaf was launched.
    Seal,
    /// Records that this leaf came back, whatever it achieved.
    Return(String),
    /// Gives the wave up, for this reason.
    Abandon(String),
}

/// A wave and its history. It serializes as it is stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Wave {
    leaves: Vec<String>,
    state: WaveState,
    opened_at: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    sealed_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    completed_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    abandoned_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    started: BTreeMap<String, Launch>,
    returned: BTreeMap<String, Timed>,
    #[serde(flatten)]
    unknown: UnknownFields,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Launch {
    handle: String,
    #[serde(flatten)]
    moment: Timed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Timed {
    at: String,
    #[serde(flatten)]
    unknown: UnknownFields,
}

impl Wave {
    /// Its leaves.
    pub fn leaves(&self) -> &[String] {
        &self.leaves
    }

    /// How far it has come.
    pub fn state(&self) -> WaveState {
        self.state
    }

    /// Why it was abandoned.
    pub fn reason(&self) -> Option<&str> {
        self.reason.as_deref()
    }

    /// The leaves that have not been launched.
    pub fn unstarted(&self) -> Vec<&str> {
        self.leaves.iter().filter(|leaf| self.handle(leaf).is_none()).map(String::as_str).collect()
    }

    /// The leaves that have not come back.
    pub fn unreturned(&self) -> Vec<&str> {
        let out = self.leaves.iter().filter(|leaf| !self.returned.contains_key(*leaf));
        out.map(String::as_str).collect()
    }

    /// `2/2 started, 1/2 returned`.
    pub fn progress(&self) -> String {
        let (all, started, returned) = (self.leaves.len(), self.started.len(), self.returned.len());
        format!("{started}/{all} started, {returned}/{all} returned")
    }

    pub fn handle(&self, leaf: &str) -> Option<&str> {
        self.started.get(leaf).map(|launch| launch.handle.as_str())
    }

    pub fn is_unfinished(&self) -> bool {
        matches!(self.state, WaveState::Open | WaveState::Sealed)
    }

    /// The wave that `steps` make of `before`, or why that cannot be.
    pub fn after(before: Option<&Self>, steps: &[WaveStep], now: i64) -> Result<Self, String> {
        match (before, steps) {
            (Some(wave), steps) => wave.clone().advance(steps, now),
            (None, [WaveStep::Open(leaves)]) => Self::open(leaves, time::format(now)),
            (None, _) => Err("there is no such wave".to_owned()),
        }
    }

    fn open(leaves: &[String], opened_at: String) -> Result<Self, String> {
        let mut seen = HashSet::new();
        for leaf in leaves {
            check_id("leaf", leaf)?;
            require(seen.insert(leaf), || format!("{leaf} is named twice"))?;
        }
        require(!leaves.is_empty(), || "a wave needs a leaf".to_owned())?;
        Ok(Self {
            leaves: leaves.to_vec(),
            state: WaveState::Open,
            opened_at,
            sealed_at: None,
            completed_at: None,
            abandoned_at: None,
            reason: None,
            started: BTreeMap::new(),
            returned: BTreeMap::new(),
            unknown: UnknownFields::new(),
        })
    }

    fn advance(mut self, steps: &[WaveStep], now: i64) -> Result<Self, String> {
        // A clock that was set back must not make the history impossible.
        let at = time::format(self.times().filter_map(time::parse).fold(now, i64::max));
        let leaves: HashSet<String> = self.leaves.iter().cloned().collect();
        for step in steps {
            if let WaveStep::Start { leaf, .. } | WaveStep::Return(leaf) = step {
                require(leaves.contains(leaf), || stranger(leaf))?;
            }
            self.apply(step, at.clone())?;
        }
        self.check_handles().map(|()| self)
    }

    fn check_handles(&self) -> Result<(), String> {
        let mut seen = HashSet::new();
        self.started.values().try_for_each(|Launch { handle, .. }| {
            require(seen.insert(handle), || format!("another leaf has the handle {handle}"))
        })
    }

    /// What takes a search of the whole wave is left to the caller, so that a replay is linear.
    fn apply(&mut self, step: &WaveStep, at: String) -> Result<(), String> {
        let moment = Timed { at: at.clone(), unknown: UnknownFields::new() };
        match (self.state, step) {
            (_, WaveStep::Open(_)) => return Err("it exists already".to_owned()),
            (WaveState::Complete, _) => return Err("it is complete".to_owned()),
            (WaveState::Abandoned, _) => return Err("it was abandoned".to_owned()),
            (WaveState::Open, WaveStep::Start { leaf, handle }) => {
                let handle = printable("handle", handle, 256)?;
                require(self.handle(leaf).is_none(), || format!("{leaf} has already started"))?;
                self.started.insert(leaf.clone(), Launch { handle, moment });
            }
            (WaveState::Open, WaveStep::Seal) => {
                let missing = self.unstarted();
                require(missing.is_empty(), || format!("{} must start first", list(&missing, 8)))?;
                (self.state, self.sealed_at) = (WaveState::Sealed, Some(at));
            }
            (WaveState::Open, WaveStep::Return(_)) => {
                return Err("it must be sealed before a leaf returns".to_owned());
            }
            (WaveState::Sealed, WaveStep::Start { .. } | WaveStep::Seal) => {
                return Err("it is already sealed".to_owned());
            }
            (WaveState::Sealed, WaveStep::Return(leaf)) => {
                let is_first = self.returned.insert(leaf.clone(), moment).is_none();
                require(is_first, || format!("{leaf} has already returned"))?;
                if self.returned.len() == self.leaves.len() {
                    (self.state, self.completed_at) = (WaveState::Complete, Some(at));
                }
            }
            (_, WaveStep::Abandon(reason)) => {
                self.reason = Some(printable("reason", reason, 500)?);
                (self.state, self.abandoned_at) = (WaveState::Abandoned, Some(at));
            }
        }
        Ok(())
    }

    fn times(&self) -> impl Iterator<Item = &str> {
        let moments = self.started.values().map(|l| &l.moment).chain(self.returned.values());
        let ends = [&self.sealed_at, &self.completed_at, &self.abandoned_at].into_iter().flatten();
        moments.map(|moment| &moment.at).chain(ends).chain([&self.opened_at]).map(String::as_str)
    }

    /// Replays the stored steps in order of time: a history is possible if they lead here.
    pub fn validate(&self) -> Result<(), String> {
        let leaves: HashSet<&String> = self.leaves.iter().collect();
        for leaf in self.started.keys().chain(self.returned.keys()) {
            require(leaves.contains(leaf), || stranger(leaf))?;
        }
        let when = |at: &str| time::parse(at).ok_or_else(|| format!("`{at}` is no ISO time"));
        let starts = self.started.iter().map(|(leaf, Launch { handle, moment })| {
            (&moment.at, WaveStep::Start { leaf: leaf.clone(), handle: handle.clone() })
        });
        let seal = self.sealed_at.iter().map(|at| (at, WaveStep::Seal));
        let returns = self.returned.iter().map(|(leaf, m)| (&m.at, WaveStep::Return(leaf.clone())));
        let reason = self.reason.clone().unwrap_or_default();
        let abandon = self.abandoned_at.iter().map(|at| (at, WaveStep::Abandon(reason.clone())));
        let steps = starts.chain(seal).chain(returns).chain(abandon);
        let steps = steps.map(|(at, step)| Ok((when(at)?, step)));
        let mut steps = steps.collect::<Result<Vec<_>, String>>()?;
        steps.sort_by_key(|(at, _)| *at);

        let (mut replayed, mut latest) =
            (Self::open(&self.leaves, String::new())?, when(&self.opened_at)?);
        for (at, step) in steps {
            require(at >= latest, || "a step precedes its opening".to_owned())?;
            replayed.apply(&step, String::new())?;
            latest = at;
        }
        replayed.check_handles()?;
        let completed = self.completed_at.as_deref().map(when).transpose()?;
        let agrees = replayed.state == self.state
            && replayed.reason.is_some() == self.reason.is_some()
            && replayed.completed_at.is_some() == completed.is_some()
            && completed.is_none_or(|at| at >= latest);
        require(agrees, || {
            format!("its state does not follow from its steps ({})", self.progress())
        })
    }
}

pub fn check_id(what: &str, id: &str) -> Result<(), String> {
    require(Scope::is_valid_id(id), || {
        format!("`{id}` is not a {what} id: use up to 64 letters, digits, `.`, `_` or `-`")
    })
}

/// `text` trimmed, if it is one line of at most `most` characters.
pub fn printable(what: &str, text: &str, most: usize) -> Result<String, String> {
    let text = text.trim();
    let has_control = text.contains(|c: char| c.is_ascii_control());
    let is_fit = (1..=most).contains(&text.encode_utf16().count()) && !has_control;
    require(is_fit, || format!("a {what} is one printable line of 1 to {most} characters"))?;
    Ok(text.to_owned())
}

fn stranger(leaf: &str) -> String {
    format!("{leaf} is not one of its leaves")
}

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise()) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn step() -> impl Strategy<Value = WaveStep> {
        let leaf = || prop::sample::select(vec!["a", "b", "stranger"]).prop_map(str::to_owned);
        prop_oneof![
            8 => (leaf(), 0..3).prop_map(|(leaf, n)| WaveStep::Start { leaf, handle: format!("h{n}") }),
            4 => Just(WaveStep::Seal),
            8 => leaf().prop_map(WaveStep::Return),
            1 => Just(WaveStep::Abandon("no time".into())),
            1 => Just(WaveStep::Open(vec!["a".into()])),
        ]
    }

    /// The rules, stated over the steps taken so far.
    fn is_possible(taken: &[WaveStep], step: &WaveStep) -> bool {
        let count =
            |wanted: fn(&WaveStep) -> bool| taken.iter().filter(|step| wanted(step)).count();
        let is_over = count(|s| matches!(s, WaveStep::Abandon(_))) > 0
            || count(|s| matches!(s, WaveStep::Return(_))) == 2;
        let clashes = |leaf: &String, handle: &String| {
            taken.iter().any(
                |s| matches!(s, WaveStep::Start { leaf: l, handle: h } if l == leaf || h == handle),
            )
        };
        !is_over
            && !taken.contains(step)
            && match step {
                WaveStep::Open(_) => false,
                WaveStep::Start { leaf, handle } => leaf != "stranger" && !clashes(leaf, handle),
                WaveStep::Seal => count(|s| matches!(s, WaveStep::Start { .. })) == 2,
                WaveStep::Return(leaf) => leaf != "stranger" && taken.contains(&WaveStep::Seal),
                WaveStep::Abandon(_) => true,
            }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn only_possible_histories_are_accepted(
            steps in prop::collection::vec((step(), 0..2000_i64), 0..40),
        ) {
            let opening = WaveStep::Open(vec!["a".into(), "b".into()]);
            let (mut wave, mut taken) = (Wave::after(None, &[opening], 1000).unwrap(), Vec::new());
            for (step, now) in steps {
                let next = Wave::after(Some(&wave), std::slice::from_ref(&step), now);
                prop_assert_eq!(next.is_ok(), is_possible(&taken, &step), "{:?}", step);
                if let Ok(next) = next {
                    wave = serde_json::from_value(json!(next)).unwrap();
                    prop_assert_eq!(wave.validate(), Ok(()));
                    taken.push(step);
                }
            }
            for state in [WaveState::Open, WaveState::Sealed, WaveState::Complete, WaveState::Abandoned] {
                let forged = Wave { state, ..wave.clone() };
                prop_assert_eq!(forged.validate().is_ok(), state == wave.state);
            }
        }
    }

    #[test]
    fn a_complete_wave_with_any_part_altered_is_impossible() {
        let at = |second: u8| json!(format!("2026-01-01T00:00:0{second}.000Z"));
        let complete = json!({
            "leaves": ["a"], "state": "complete", "openedAt": at(1), "sealedAt": at(3),
            "completedAt": at(5), "started": {"a": {"handle": "h", "at": at(2)}},
            "returned": {"a": {"at": at(4)}},
        });
        let validate = |value| serde_json::from_value::<Wave>(value).unwrap().validate();
        assert_eq!(validate(complete.clone()), Ok(()));
        for (field, value) in [
            ("leaves", json!(["a", "b"])),
            ("leaves", json!([])),
            ("openedAt", at(3)),
            ("openedAt", json!("soon")),
            ("sealedAt", at(1)),
            ("sealedAt", at(5)),
            ("sealedAt", json!(null)),
            ("completedAt", at(3)),
            ("completedAt", json!(null)),
            ("abandonedAt", at(6)),
            ("reason", json!("why")),
            ("started", json!({})),
            ("returned", json!({})),
            ("returned", json!({"b": {"at": at(4)}})),
        ] {
            let mut forged = complete.clone();
            forged[field] = value;
            assert!(validate(forged.clone()).is_err(), "{forged}");
        }
    }
}
