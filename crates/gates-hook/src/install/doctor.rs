//! Tells a hook that is installed from one that is known to run.

use std::path::PathBuf;

use gates_project::Records;
use serde::Serialize;

use super::settings::Settings;
use super::{Installer, Place, edit, plugin, trust};
use crate::{Client, session};

/// How the hook stands with one client.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Checkup {
    /// The client.
    pub client: Client,
    /// The files in which the hook is installed.
    pub files: Vec<PathBuf>,
    /// How many seconds ago it last judged a stop in this project, if it has been seen to.
    pub fired_seconds_ago: Option<u64>,
    /// What is wrong with the installation.
    pub problems: Vec<String>,
    /// What the client may still want from the user before it runs the hook.
    pub steps: Vec<String>,
}

impl Installer<'_> {
    /// Examines the hook for `client` in every place. This writes nothing.
    pub fn examine(&self, client: Client) -> Checkup {
        let mut checkup = self.findings(client);
        let records = Records::open(self.project);
        let fired = session::last_stop(&records, client);
        checkup.fired_seconds_ago = fired.map(|at| session::now().saturating_sub(at));
        let trouble = records.trouble().filter(|_| !checkup.files.is_empty());
        checkup.problems.extend(trouble.map(|why| format!("every stop is allowed, since {why}")));
        checkup
    }

    /// What the client's own files say.
    pub(super) fn findings(&self, client: Client) -> Checkup {
        let (mut files, mut problems, mut steps) = (Vec::new(), Vec::new(), Vec::new());
        let places = [Place::Local, Place::Shared, Place::Global].into_iter();
        let mut places: Vec<_> = places.filter_map(|p| Some((p, self.file(client, p)?))).collect();
        places.dedup_by(|later, earlier| later.1 == earlier.1);
        for (place, path) in places {
            let shown = self.project.relative(&path);
            let text = edit::read(&path).unwrap_or_else(|error| {
                problems.push(error.to_string());
                None
            });
            let Some(text) = text else { continue };
            let program = match client {
                Client::OpenCode => plugin::program(&text),
                _ => match Settings::parse(client, &text) {
                    Ok(settings) => {
                        problems.extend(hindrances(&settings, &shown));
                        if settings.program().is_some() {
                            steps.extend(trust::steps(self, client, place, &path, &settings));
                        }
                        settings.program()
                    }
                    Err(cause) => {
                        problems.push(format!("{shown} cannot be read: {cause}"));
                        None
                    }
                },
            };
            let Some(program) = program else { continue };
            if !self.can_run(&program) {
                problems.push(format!(
                    "{shown} runs `{program}`, which is not found; put it on the PATH, or install again"
                ));
            }
            files.push(path);
        }
        steps.extend(trust::caveat(client).filter(|_| !files.is_empty()).map(str::to_owned));
        steps.dedup();
        Checkup { client, files, fired_seconds_ago: None, problems, steps }
    }
}

fn hindrances(settings: &Settings, shown: &str) -> Vec<String> {
    let value = settings.value();
    let found = [
        (settings.has_unlazy(), "still runs the unlazy stop hook; installing there replaces it"),
        (value["disableAllHooks"] == true, "switches hooks off with `disableAllHooks`"),
        (value["hooksConfig"]["enabled"] == false, "switches hooks off with `hooksConfig.enabled`"),
    ];
    found
        .iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, what)| format!("{shown} {what}"))
        .collect()
}
