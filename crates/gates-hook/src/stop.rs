//! Answers a stop: one decision for all the projects that concern the session, stored and worded.

use std::collections::{BTreeMap, BTreeSet};

use gates_core::Caveat;
use gates_project::{Records, sessions};

use crate::Hook;
use crate::edits::Files;
use crate::event::{Event, Reply, Stop};
use crate::history::{Arrival, Firing};
use crate::misreport::{self, Misreport};
use crate::session::{Session, now};
use crate::survey::Concern;
use crate::visit::{Tour, Visit};
use crate::wording::{self, Farewell};
use crate::work::Work;
use gates_core::decision::{Decision, Situation, decide};
use gates_core::text::short_hash;

const TOLD_CAVEATS: &str = "told-caveats";

/// A decision, and what has to be said with it.
struct Ruling {
    decision: Decision,
    question: Option<String>,
    wrong: Vec<Misreport>,
}

pub(crate) fn answer(
    hook: &Hook,
    tour: &mut Tour<'_>,
    event: &Event,
    stop: &Stop,
) -> Option<Reply> {
    let Some(first) = tour.first_live() else {
        return wording::dormant(&dormant(tour)).map(Reply::Notice);
    };
    let mut lasting = Records::lasting(first.survey.project);
    let ruling = rule(hook, tour, &mut lasting, event, stop);
    if let (Decision::Block { .. } | Decision::Correct, Some(trouble)) =
        (ruling.decision, lasting.trouble())
    {
        return Some(Reply::Notice(wording::uncounted(&all_work(tour), &ruling.wrong, trouble)));
    }
    match ruling.decision {
        Decision::Block { .. } => {
            tour.visits.iter_mut().for_each(|it| note_block(it, &event.session))
        }
        Decision::Release { blocks } => {
            tour.visits.iter_mut().for_each(|visit| note_release(visit, blocks));
            let released_at = mark_of_work(tour);
            Session::update(&mut lasting, event, |session| session.released_at = released_at);
        }
        _ => {}
    }
    reply(tour, &ruling)
}

/// Decides the stop, and counts it.
fn rule(
    hook: &Hook,
    tour: &mut Tour<'_>,
    lasting: &mut Records,
    event: &Event,
    stop: &Stop,
) -> Ruling {
    let known = Session::load(lasting, &event.session).unwrap_or_default();
    tour.note_edits(&event.session, &known);
    let question = take_question(tour, lasting, &event.session);
    let is_idle = known.released_at.is_some() && known.released_at == mark_of_work(tour);
    let wrong = match known.stops.news(stop) {
        Some(message) => misreport::find(message, &tour.visits, &hook.mask),
        None => known.misreports,
    };

    let work = all_work(tour);
    let mut situation = Situation::new(work.gates, !work.errors.is_empty());
    if let Some(visit) = tour.first_unfinished() {
        let config = &visit.survey.project.config().hook;
        situation.max_blocks = config.max_blocks.min(event.caps.in_a_row);
        situation.max_total_blocks = config.max_total_blocks.min(event.caps.in_a_turn);
    }
    (situation.is_planning, situation.is_idle) = (stop.is_planning, is_idle);
    (situation.misreports, situation.waits) = (!wrong.is_empty(), stop.waits.clone());

    // A client may name the event differently for each kind of settings file that it reads.
    let entry = format!("{:?} {}", event.name, hook.command_line);
    let logged = stop.transcript.as_ref().and_then(|path| Some(path.metadata().ok()?.len()));
    let firing = Firing::new(stop, &entry, logged, now());
    Session::update(lasting, event, |session| {
        let arrival = session.stops.classify(&firing);
        let repeated = session.stops.question.take().filter(|_| arrival == Arrival::Echo);
        session.stops.question = question.or(repeated);
        session.released_at.take_if(|_| !is_idle);
        situation.has_paused = session.stops.question.is_some();
        let decision = decide(&situation, session.stops.record(firing, arrival));
        Ruling { decision, question: session.stops.question.clone(), wrong }
    })
}

fn reply(tour: &mut Tour<'_>, Ruling { decision, question, wrong }: &Ruling) -> Option<Reply> {
    let caveats: Vec<Caveat> = match decision {
        Decision::Allow | Decision::Pause | Decision::Release { .. } => {
            tour.visits.iter_mut().flat_map(untold_caveats).collect()
        }
        _ => Vec::new(),
    };
    let work = all_work(tour);
    let survey = &tour.first_unfinished().or(tour.first_live())?.survey;
    Some(match *decision {
        Decision::Block { is_last } => {
            Reply::Block(wording::block(&survey.work(), wrong, &survey.commands(), is_last))
        }
        Decision::Correct => Reply::Block(wording::correction(wrong, &survey.commands())),
        Decision::Planning => return None,
        Decision::Pause => Reply::Notice(wording::pause(&work, question.as_deref()?, &caveats)),
        Decision::Wait => Reply::Notice(wording::wait(&work)),
        Decision::Release { blocks } => Reply::Notice(wording::release(&work, blocks, &caveats)),
        Decision::Allow => {
            let farewell =
                Farewell { work: &work, wrong, caveats: &caveats, dormant: &dormant(tour) };
            Reply::Notice(farewell.text()?)
        }
        _ => return None,
    })
}

fn all_work<'t>(tour: &'t Tour<'_>) -> Work<'t> {
    let mut all = Work::default();
    for work in tour.visits.iter().map(|visit| visit.survey.work()) {
        all.gates.extend(work.gates);
        all.errors.extend(work.errors);
    }
    all
}

fn dormant<'t>(tour: &'t Tour<'_>) -> Vec<&'t str> {
    let surveys = tour.visits.iter().map(|visit| &visit.survey);
    surveys
        .flat_map(|it| it.paths(Concern::Dormant).filter(|path| it.is_unfinished(path)))
        .collect()
}

/// An agent's sandbox may keep it out of the git folder, and then its pause is in a project's records.
fn take_question(tour: &mut Tour<'_>, lasting: &mut Records, session: &str) -> Option<String> {
    let local = tour.visits.iter_mut().map(|visit| visit.tracker.records());
    [lasting].into_iter().chain(local).find_map(|records| sessions::take_pause(records, session))
}

/// Changes with any file, and with what is open.
fn mark_of_work(tour: &mut Tour<'_>) -> Option<String> {
    let files = tour.visits.iter_mut().map(|visit| Some(Files::now(&mut visit.tracker)?.all));
    let mut marked = files.collect::<Option<String>>()?;
    let work = all_work(tour);
    marked.extend(
        work.open().map(|gate| format!("{} {} {:?}", gate.name(), gate.title, gate.definition)),
    );
    marked.extend(work.errors.iter().map(|error| error.message.as_str()));
    Some(short_hash(&marked))
}

fn note_block(Visit { tracker, survey }: &mut Visit<'_>, session: &str) {
    let unowned = survey.paths(Concern::Unowned).filter(|path| survey.is_unfinished(path));
    for file in unowned.filter_map(|path| survey.selection.file(path)) {
        sessions::note_involvement(tracker.records(), &file.path, &file.ledger, session);
    }
}

fn note_release(Visit { tracker, survey }: &mut Visit<'_>, blocks: u32) {
    let work = survey.work();
    let mut open: BTreeMap<&str, Vec<&str>> =
        work.errors.iter().map(|error| (error.file.as_str(), Vec::new())).collect();
    work.open().for_each(|gate| open.entry(&gate.ledger).or_default().push(&gate.id));
    for (path, ids) in open {
        tracker.records().update(|records| sessions::record_release(records, path, &ids, blocks));
    }
}

/// The caveats on the session's work that the user has not been told of, and now will be.
fn untold_caveats(Visit { tracker, survey }: &mut Visit<'_>) -> Vec<Caveat> {
    let mark_of = |caveat: &Caveat| {
        short_hash(&format!("{} {} {}", caveat.kind, caveat.name(), caveat.message))
    };
    let (records, all) = (tracker.records(), &survey.assessment.caveats);
    let mut told: BTreeSet<String> = records.get(TOLD_CAVEATS).unwrap_or_default();
    let before = told.clone();
    let present: BTreeSet<String> = all.iter().map(mark_of).collect();
    told.retain(|known| present.contains(known));
    let own = all
        .iter()
        .filter(|caveat| matches!(survey.concern(&caveat.ledger), Concern::Own | Concern::Unowned));
    let untold = own.filter(|caveat| told.insert(mark_of(caveat))).cloned().collect();
    if told != before {
        records.update(|records| records.put(TOLD_CAVEATS, &told));
    }
    untold
}
