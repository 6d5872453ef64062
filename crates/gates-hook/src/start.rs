//! Answers a session's start: notes what it found, hands it what it continues, and briefs it.

use std::path::PathBuf;
use std::time::Duration;

use gates_project::sessions::{self, Owners, Ownership};
use gates_project::{Git, Project, Records, Tracker};

use crate::deadline::Deadline;
use crate::edits::Files;
use crate::event::{Event, Reply, Start};
use crate::session::{self, Session};
use crate::survey::Concern;
use crate::visit::{Tour, Visit};
use crate::wording;

/// How long a start may be delayed in a repository that may never have a ledger.
const TIME_TO_LOOK: Duration = Duration::from_millis(500);

pub(crate) fn answer(tour: &mut Tour<'_>, event: &Event, start: Start) -> Option<Reply> {
    let first = tour.visits.iter_mut().find(|visit| visit.survey.is_live())?;
    let mut lasting = Records::lasting(first.survey.project);
    let is_known = Session::load(&lasting, &event.session).is_some();
    if !is_known {
        // What a resumed conversation changed before now is not known.
        let found = (start != Start::Resumed).then(|| Files::now(&mut first.tracker)).flatten();
        Session::update(&mut lasting, event, |session| session.found = found);
    }
    let owns_any = |visit: &Visit<'_>| visit.survey.paths(Concern::Own).next().is_some();
    let continues_another = match start {
        Start::Own => false,
        Start::Resumed => !is_known && !tour.visits.iter().any(owns_any),
        Start::Cleared => true,
    };
    if continues_another {
        let forerunner = session::take_forerunner(&mut lasting).filter(|_| start == Start::Cleared);
        tour.visits
            .iter_mut()
            .for_each(|visit| inherit(visit, &event.session, forerunner.as_deref()));
    }
    briefing(tour, event, &lasting)
}

/// The session's open gates, if it has any.
pub(crate) fn briefing(tour: &mut Tour<'_>, event: &Event, lasting: &Records) -> Option<Reply> {
    tour.note_edits(&event.session, &Session::load(lasting, &event.session).unwrap_or_default());
    let survey = &tour.first_unfinished()?.survey;
    Some(Reply::Context(wording::briefing(&survey.work(), &survey.commands())))
}

/// Notes a start in a repository with no ledger yet, in its git folder alone. Without that, a
/// ledger that another session writes later would hold this one too.
pub(crate) fn note_without_ledger(folder: PathBuf, event: &Event) -> Option<()> {
    let mut shared = Records::of_repository(&Git::containing(&folder)?);
    if Session::load(&shared, &event.session).is_none() {
        let found = Deadline::after(TIME_TO_LOOK).run(move || {
            Files::now(&mut Tracker::new(
                &Project::discover(&folder).or_else(|_| Project::open(&folder)).ok()?,
            ))
        })?;
        Session::update(&mut shared, event, |session| session.found = found);
    }
    Some(())
}

/// Gives `heir` the unfinished ledgers of the session that it continues. No client says which that
/// is, so without a `forerunner` it may be any owner.
fn inherit(Visit { tracker, survey }: &mut Visit<'_>, heir: &str, forerunner: Option<&str>) {
    let records = tracker.records();
    let owners = Owners::new(survey.project, records, &survey.selection);
    let passes_on = |path: &&str| match forerunner {
        Some(session) => owners.ownership(path, session) == Ownership::Own,
        None => owners.ownership(path, heir) == Ownership::Foreign,
    };
    let unfinished = survey.paths(Concern::Foreign).filter(|path| survey.is_unfinished(path));
    let inherited: Vec<String> = unfinished.filter(passes_on).map(str::to_owned).collect();
    if inherited.is_empty() {
        return;
    }
    records.update(|records| {
        for path in &inherited {
            sessions::add_owners(records, &survey.selection, path, &[heir]);
        }
    });
    sessions::keep_owners(survey.project, records);
    survey.concerns.extend(inherited.into_iter().map(|path| (path, Concern::Own)));
}
