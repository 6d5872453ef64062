//! Answers a stop: audits the last message, decides, and stores what was decided.

use std::collections::{BTreeMap, BTreeSet};

use gates_core::{Assessment, Caveat, Mask};
use gates_project::{Records, Tracker, Transaction, sessions};
use gates_report::audit::{Claim, Sources, Status, audit};

use crate::decision::{Decision, Situation, decide};
use crate::event::{Event, Stop};
use crate::mark::mark;
use crate::reply::Reply;
use crate::session::{Session, now};
use crate::survey::{Concern, Survey};
use crate::wording;
use crate::work::Work;

const TOLD_CAVEATS: &str = "told-caveats";

pub(crate) fn answer(
    command_line: &str,
    mask: &Mask,
    tracker: &mut Tracker<'_>,
    survey: &Survey<'_>,
    event: &Event,
    stop: &Stop,
) -> Option<Reply> {
    let dormant: Vec<&str> =
        survey.paths(Concern::Dormant).filter(|path| survey.is_unfinished(path)).collect();
    if !survey.is_live() {
        return wording::dormant(&dormant).map(Reply::Notice);
    }
    let (work, config) = (survey.work(), &survey.project.config().hook);
    let known = Session::load(tracker.records(), &event.session).unwrap_or_default();
    let message = known.stops.news(stop).filter(|_| config.audit);
    let wrong = message.map(|text| contradictions(text, tracker, survey, mask));
    let wrong = wrong.unwrap_or_default();
    let situation = Situation {
        work: &work,
        tasks: &stop.tasks,
        misreports: !wrong.is_empty(),
        max_blocks: config.max_blocks,
        max_total_blocks: config.max_total_blocks.min(event.client.most_blocks()),
    };
    let entry = format!("{} {command_line}", event.is_borrowed);
    let logged = stop.transcript.as_ref().and_then(|path| Some(path.metadata().ok()?.len()));
    let decision = tracker.records().update(|records| {
        let mut session = Session::load(records, &event.session).unwrap_or_default();
        let decision = decide(&situation, session.stops.enter(stop, &entry, logged, now()));
        session.store(records, event);
        if let Decision::Release { blocks } = decision {
            record_release(records, &work, blocks);
        }
        decision
    });
    match (decision, tracker.records().trouble()) {
        (Decision::Block { .. } | Decision::Correct, Some(trouble)) => {
            Some(Reply::Notice(wording::uncounted(&work, &wrong, trouble)))
        }
        (Decision::Block { is_last }, None) => {
            Some(Reply::Block(wording::block(&work, &wrong, &survey.commands(), is_last)))
        }
        (Decision::Correct, None) => {
            Some(Reply::Block(wording::correction(&wrong, &survey.commands())))
        }
        (Decision::Pause, _) => Some(Reply::Notice(wording::pause(&work))),
        (Decision::Release { blocks }, _) => Some(Reply::Notice(wording::release(&work, blocks))),
        (Decision::Allow, _) => {
            let caveats = untold_caveats(tracker.records(), survey);
            wording::farewell(&work, &wrong, &caveats, &dormant).map(Reply::Notice)
        }
    }
}

/// The caveats on the session's work that the user has not been told of, and now will be.
fn untold_caveats<'s>(records: &mut Records, survey: &'s Survey<'_>) -> Vec<&'s Caveat> {
    let mark_of =
        |caveat: &Caveat| mark(&format!("{} {} {}", caveat.kind, caveat.name(), caveat.message));
    let all = &survey.assessment.caveats;
    let mut told: BTreeSet<String> = records.get(TOLD_CAVEATS).unwrap_or_default();
    let before = told.clone();
    let present: BTreeSet<String> = all.iter().map(mark_of).collect();
    told.retain(|known| present.contains(known));
    let own = all
        .iter()
        .filter(|caveat| matches!(survey.concern(&caveat.ledger), Concern::Own | Concern::Unowned));
    let untold = own.filter(|caveat| told.insert(mark_of(caveat))).collect();
    if told != before {
        records.update(|records| records.put(TOLD_CAVEATS, &told));
    }
    untold
}

/// The numbers in `message` that the session's own gates contradict. A report may also speak of
/// the whole project, so one that fits that is let be.
fn contradictions(
    message: &str,
    tracker: &Tracker<'_>,
    survey: &Survey<'_>,
    mask: &Mask,
) -> Vec<Claim> {
    if survey.paths(Concern::Own).next().is_none() {
        return Vec::new();
    }
    let claims = |assessment: &Assessment| {
        let sources =
            Sources::gather(assessment, mask, |gate| tracker.output(&gate.ledger, &gate.id));
        audit(message, &sources).claims
    };
    let is_wrong = |claim: &Claim| claim.status == Status::Contradicted;
    let overall = claims(&survey.assessment);
    if !overall.iter().any(is_wrong) {
        return Vec::new();
    }
    let pairs = claims(&survey.owned()).into_iter().zip(overall);
    pairs.filter(|(own, all)| is_wrong(own) && is_wrong(all)).map(|(own, _)| own).collect()
}

fn record_release(records: &mut Transaction<'_>, work: &Work<'_>, blocks: u32) {
    let mut open: BTreeMap<&str, Vec<&str>> =
        work.errors.iter().map(|error| (error.file.as_str(), Vec::new())).collect();
    work.open().for_each(|gate| open.entry(&gate.ledger).or_default().push(&gate.id));
    for (path, ids) in open {
        sessions::record_release(records, path, &ids, blocks);
    }
}
