//! One project as one session finds it.

use gates_project::{Error, Tracker, sessions};

use crate::edits::Files;
use crate::event::{Event, Moment};
use crate::places::Place;
use crate::session::Session;
use crate::survey::Survey;

pub(crate) struct Visit<'a> {
    pub tracker: Tracker<'a>,
    pub survey: Survey<'a>,
}

/// The projects that have a ledger, or had one.
#[derive(Default)]
pub(crate) struct Tour<'a> {
    pub visits: Vec<Visit<'a>>,
    /// Why a project could not be looked at.
    pub failure: Option<Error>,
}

impl<'a> Tour<'a> {
    pub(crate) fn of(places: &'a [Place], event: &Event, scope: Option<&str>) -> Self {
        let mut tour = Self::default();
        for place in places {
            let mut tracker = Tracker::new(&place.project);
            sessions::keep_owners(&place.project, tracker.records());
            let is_unnamed = event.client.profile().shell.session.is_empty();
            if is_unnamed && matches!(event.moment, Moment::Stop(_)) {
                sessions::adopt_unnamed(tracker.records(), &event.session);
            }
            match Survey::take(place, &mut tracker, &event.session, scope) {
                Ok(survey) => tour.visits.extend(survey.map(|survey| Visit { tracker, survey })),
                Err(error) => tour.failure = tour.failure.or(Some(error)),
            }
        }
        tour
    }

    /// The first visit to a project that is being worked on.
    pub(crate) fn first_live(&self) -> Option<&Visit<'a>> {
        self.visits.iter().find(|visit| visit.survey.is_live())
    }

    /// The first visit at which the session has work left.
    pub(crate) fn first_unfinished(&self) -> Option<&Visit<'a>> {
        self.visits.iter().find(|visit| visit.survey.work().is_unfinished())
    }

    /// Compares the project in which the session began with how it found it.
    pub(crate) fn note_edits(&mut self, id: &str, session: &Session) {
        let Some(found) = &session.found else { return };
        for Visit { tracker, survey } in &mut self.visits {
            if found.root == survey.project.root()
                && let Some(now) = Files::now(tracker)
            {
                survey.note_edits(tracker.records(), id, now.edits_since(found));
            }
        }
    }
}
