//! Places a stop among a session's earlier ones: is it the same stop again, or a new turn's?

use serde::{Deserialize, Serialize};

use crate::decision::{Tally, TurnTally};
use crate::event::{Stop, Turn};
use crate::mark::mark;
use crate::wording;

/// How long after one entry has fired another can still be firing for the same stop.
const ECHO_SECONDS: u64 = 30;
/// How many more times an entry can fire for one stop. The limit keeps a transcript that has
/// stopped growing from trapping an agent that repeats itself.
const MOST_COPIES: u32 = 2;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Stops {
    pub latest_at: Option<u64>,
    /// The settings entries that have fired for the latest stop.
    entries: Vec<String>,
    /// How far the conversation had come at the latest stop, and how many copies have fired there.
    point: Option<String>,
    copies: u32,
    /// The tally as the latest stop found it, and as it left it.
    before: Tally,
    after: Tally,
    turn: String,
    followed_block: bool,
    /// The length and mark of the latest message, where the next will start with it.
    said: (usize, String),
}

impl Stops {
    /// Takes in `stop`, fired by `entry`, and gives the tally to decide it on. A second entry gets
    /// the tally that the first did, and so gives the same answer and spends nothing more.
    ///
    /// A copy of an entry differs from the next stop only in that nothing has been said since, which
    /// `logged`, the size of the transcript, shows.
    pub(crate) fn enter(
        &mut self,
        stop: &Stop,
        entry: &str,
        logged: Option<u64>,
        now: u64,
    ) -> &mut Tally {
        let entry = mark(entry);
        let is_new_turn = self.is_new_turn(stop);
        let point = logged.filter(|&size| size > 0).map(|size| {
            format!("{size} {}", mark(stop.last_message.as_deref().unwrap_or_default()))
        });
        let has_fired = self.entries.contains(&entry);
        let is_same_point = point.is_some() && point == self.point;
        self.copies = if is_same_point { self.copies.saturating_add(has_fired.into()) } else { 0 };
        self.point = point;
        let is_echo = !is_new_turn
            && (!has_fired || (is_same_point && self.copies <= MOST_COPIES))
            && stop.follows_block == self.followed_block
            && self.latest_at.is_some_and(|at| now.abs_diff(at) < ECHO_SECONDS);
        if !is_echo {
            self.entries.clear();
            self.before = self.after.clone();
        }
        if is_new_turn {
            self.before.turn = TurnTally::default();
        }
        if let Some(turn) = turn_mark(&stop.turn) {
            self.turn = turn;
        }
        if let (Turn::Prompt(_), Some(message)) = (&stop.turn, &stop.last_message) {
            self.said = (message.len(), mark(message));
        }
        self.entries.push(entry);
        (self.latest_at, self.followed_block) = (Some(now), stop.follows_block);
        self.after = self.before.clone();
        &mut self.after
    }

    /// What the agent has said since its last stop.
    pub(crate) fn news<'a>(&self, stop: &'a Stop) -> Option<&'a str> {
        let message = stop.last_message.as_deref()?;
        Some(self.continuation(message).filter(|rest| !rest.is_empty()).unwrap_or(message))
    }

    fn continuation<'a>(&self, message: &'a str) -> Option<&'a str> {
        let (earlier, rest) = message.split_at_checked(self.said.0)?;
        (mark(earlier) == self.said.1).then_some(rest)
    }

    fn is_new_turn(&self, stop: &Stop) -> bool {
        let is_changed = turn_mark(&stop.turn).is_some_and(|turn| turn != self.turn);
        match &stop.turn {
            _ if stop.follows_block => false,
            Turn::Id(_) => is_changed,
            Turn::Unmarked => self.followed_block,
            // A release ends the turn, so a fresh reply after it answers the same words sent again.
            Turn::Prompt(_) => {
                let message = stop.last_message.as_deref();
                let is_fresh = message.is_some_and(|text| self.continuation(text).is_none());
                is_changed || (self.after.turn.released && is_fresh)
            }
        }
    }
}

/// Our own reason, handed back as the prompt, is no message from the user.
fn turn_mark(turn: &Turn) -> Option<String> {
    match turn {
        Turn::Id(id) => Some(mark(id)),
        Turn::Prompt(text) if !text.is_empty() && !text.contains(wording::BLOCKED) => {
            Some(mark(text))
        }
        _ => None,
    }
}
