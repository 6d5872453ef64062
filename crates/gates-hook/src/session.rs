//! What is remembered of each agent session, and what a new one takes over from an old one.

use std::time::SystemTime;

use gates_project::sessions::{self, Owners, Ownership};
use gates_project::{Records, Tracker, Transaction};
use serde::{Deserialize, Serialize};

use crate::Client;
use crate::edits::{Edits, Files};
use crate::event::{Event, Start};
use crate::history::Stops;
use crate::survey::{Concern, Survey};

const SESSION: &str = "session:";
const CLEARING: &str = "clearing";
/// How soon after a session is cleared the next one starts.
const CLEARING_SECONDS: u64 = 60;
const MOST_SESSIONS: usize = 64;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Session {
    client: Option<Client>,
    /// When the hook last heard from it, in seconds since 1970.
    heard_at: u64,
    pub stops: Stops,
    /// The files as it found them, if it was seen to start.
    pub found: Option<Files>,
}

impl Session {
    pub(crate) fn load(records: &Records, id: &str) -> Option<Self> {
        records.get(&format!("{SESSION}{id}"))
    }

    pub(crate) fn store(mut self, records: &mut Transaction<'_>, event: &Event) {
        if self.client.is_none() {
            forget_oldest(records);
        }
        (self.client, self.heard_at) = (Some(event.client), now());
        records.put(&format!("{SESSION}{}", event.session), &self);
    }
}

fn all(records: &Records) -> impl Iterator<Item = (&str, Session)> {
    records.keys(SESSION).filter_map(|id| Some((id, Session::load(records, id)?)))
}

fn forget_oldest(records: &mut Transaction<'_>) {
    if records.keys(SESSION).count() >= MOST_SESSIONS
        && let Some((id, _)) = all(records).min_by_key(|(_, session)| session.heard_at)
    {
        let key = format!("{SESSION}{id}");
        records.remove(&key);
    }
}

/// When the hook last judged a stop of `client`'s here, in seconds since 1970.
pub(crate) fn last_stop(records: &Records, client: Client) -> Option<u64> {
    let own = all(records).filter(|(_, session)| session.client == Some(client));
    own.filter_map(|(_, session)| session.stops.latest_at).max()
}

pub(crate) fn note_start(tracker: &mut Tracker<'_>, event: &Event) {
    if Session::load(tracker.records(), &event.session).is_none() {
        let session = Session { found: Files::now(tracker), ..Session::default() };
        tracker.records().update(|records| session.store(records, event));
    }
}

/// Which files have changed since the session began, if that is known.
pub(crate) fn edits(tracker: &mut Tracker<'_>, event: &Event) -> Option<Edits> {
    let found = Session::load(tracker.records(), &event.session)?.found?;
    Some(Files::now(tracker)?.edits_since(&found))
}

pub(crate) fn note_clearing(records: &mut Records, event: &Event) {
    // With no records there is no owner, and perhaps no ledger.
    if records.keys("").next().is_some() {
        records.update(|records| records.put(CLEARING, &(&event.session, now())));
    }
}

/// Gives a resumed or cleared session the unfinished ledgers of the one that it continues.
///
/// No client says which that is. A session that has just said that it is being cleared is the
/// one; a known session that resumes continues itself; otherwise it may be any owner.
pub(crate) fn inherit(records: &mut Records, survey: &mut Survey<'_>, event: &Event, start: Start) {
    if start == Start::Resumed && Session::load(records, &event.session).is_some() {
        return;
    }
    let forerunner = records
        .get::<(String, u64)>(CLEARING)
        .filter(|(_, at)| start == Start::Cleared && now().abs_diff(*at) < CLEARING_SECONDS);
    let owners = Owners::new(survey.project, records, &survey.selection);
    let passes_on = |path: &&str| match &forerunner {
        Some((session, _)) => owners.ownership(path, session) == Ownership::Own,
        None => owners.ownership(path, &event.session) == Ownership::Foreign,
    };
    let unfinished = survey.paths(Concern::Foreign).filter(|path| survey.is_unfinished(path));
    let inherited: Vec<String> = unfinished.filter(passes_on).map(str::to_owned).collect();
    records.update(|records| {
        records.remove(CLEARING);
        for path in &inherited {
            sessions::add_owners(records, &survey.selection, path, &[&event.session]);
        }
    });
    survey.concerns.extend(inherited.into_iter().map(|path| (path, Concern::Own)));
}

pub(crate) fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
