//! GitHub and GitLab workflows.

use std::collections::{BTreeMap, BTreeSet};

use super::data::{ALIAS, Entry};
use super::jobs::{JobDefinition, Resolver, Script};
use super::shell::Mode;
use super::{Effect, Job, Limit};
use crate::words::among;

const AUTOMATIC_EVENTS: &str = "push pull_request pull_request_target merge_group workflow_call";
const MAX_LIMITS: usize = 32;

pub(super) fn jobs(entries: &[Entry]) -> Vec<Job> {
    let limits = limits_by_table(entries);
    let pipefail = entries.iter().any(|entry| {
        entry.key() == "script" || entry.key() == "shell" && entry.value.starts_with("bash")
    });
    let has_templates =
        entries.iter().any(|entry| entry.key() == "extends" || entry.value == ALIAS);
    let mut written: BTreeMap<String, JobDefinition> = BTreeMap::new();
    for entry in entries.iter().filter(|entry| is_script(entry)) {
        let Some(job) = entry.path.iter().find(|key| *key != "jobs") else { continue };
        // GitLab runs a job whose name starts with a dot only as a part of another.
        if job.starts_with('.') && !has_templates {
            continue;
        }
        let around = (0..entry.path.len()).filter_map(|length| limits.get(&entry.path[..length]));
        let limits = around.flatten().take(MAX_LIMITS).cloned().collect();
        let script =
            Script { limits, ..Script::new(&entry.value, Mode { errexit: true, pipefail }) };
        written.entry(job.clone()).or_default().scripts.push(script);
    }
    Resolver::jobs(&written, false)
}

/// An action counts as a script if it may run tests.
fn is_script(entry: &Entry) -> bool {
    let value = &entry.value;
    match entry.key() {
        "run" | "script" | "command" => true,
        "uses" => {
            value.contains("test") || value.contains("/workflows/") || value.starts_with("./")
        }
        _ => false,
    }
}

/// What the workflow, each job and each step imposes on the scripts within it.
fn limits_by_table(entries: &[Entry]) -> BTreeMap<&[String], Vec<Limit>> {
    let mut rules: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for entry in entries {
        if let Some(job) = job_of_rule(entry) {
            rules.entry(job).or_default().insert(entry.table());
        }
    }
    let mut limits: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for entry in entries {
        // One of GitLab's rules speaks for its job only if it is the only one.
        let table = match job_of_rule(entry) {
            Some(job) if rules[job].len() == 1 && entry.key() != "if" => job,
            Some(_) => continue,
            None => entry.table(),
        };
        limits.entry(table).or_default().extend(limit(entry));
    }
    let triggers = entries.iter().filter(|entry| entry.path.first().is_some_and(|key| key == "on"));
    let events: Vec<_> = triggers.map(|entry| entry.path.get(1).unwrap_or(&entry.value)).collect();
    let ignores_all =
        |entry: &Entry| entry.key() == "paths-ignore" && among(&entry.value, "** **/*");
    let is_manual =
        !events.is_empty() && !events.iter().any(|event| among(event, AUTOMATIC_EVENTS));
    if is_manual || entries.iter().any(ignores_all) {
        limits.entry(&[]).or_default().push(Limit::new(Effect::Filters, "on:", ""));
    }
    limits
}

fn job_of_rule(entry: &Entry) -> Option<&[String]> {
    entry.table().iter().position(|key| key == "rules").map(|at| &entry.path[..at])
}

fn limit(entry: &Entry) -> Option<Limit> {
    let value = entry.value.trim().trim_start_matches("${{").trim_end_matches("}}").trim();
    let is_never = value == "false" || value.starts_with("false &&") || value.ends_with("&& false");
    let effect = match entry.key() {
        "continue-on-error" | "allow_failure" if value == "true" => Effect::AllowsFailure,
        "when" if among(value, "manual never") => Effect::Filters,
        "if" if is_never => Effect::Filters,
        "if" if !among(value, "always() true !cancelled() success()") => Effect::Conditional,
        _ => return None,
    };
    Some(Limit::new(effect, &format!("{}:", entry.key()), value))
}
