//! Joins the parts: a payload in, a project found and surveyed, a reply out.

use std::path::{Path, PathBuf};

use gates_core::Mask;
use gates_project::{Project, Records, Scope, Tracker, sessions};

use crate::event::{Event, Moment, Start};
use crate::reply::Reply;
use crate::survey::{Survey, Viewpoint};
use crate::{Client, payload, session, stop, wording};

/// The hook, as one entry in a client's settings runs it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hook {
    /// The folder that it was started in, for payloads that name none.
    pub folder: PathBuf,
    /// The folder that the session began in. What the session owns there holds it even after
    /// the agent has moved elsewhere.
    pub session_folder: Option<PathBuf>,
    /// The client, if it is not to be recognised from the payload.
    pub client: Option<Client>,
    /// The only scope to look at.
    pub scope: Option<String>,
    /// The command line that started it. Two that differ are taken for two entries that fire at
    /// each stop, which is then counted once; so are two alike, if the transcript has not grown.
    pub command_line: String,
    /// What to hide in a measured value.
    pub mask: Mask,
}

impl Hook {
    /// The size past which a payload is not read.
    pub const MAX_PAYLOAD_BYTES: usize = 16 << 20;

    /// A hook for any client and every scope, started in `folder`.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            session_folder: None,
            client: None,
            scope: None,
            command_line: String::new(),
            mask: Mask::default(),
        }
    }

    /// The line to print, if any, in answer to `payload`. The exit status must always be 0.
    pub fn respond(&self, payload: &[u8]) -> Option<String> {
        if payload.len() > Self::MAX_PAYLOAD_BYTES {
            return self.excuse("the payload is over 16 MiB");
        }
        let event = payload::read(payload, self.client)?;
        if event.moment == Moment::Other {
            return None;
        }
        if let Some(id) = self.scope.as_ref().filter(|id| !Scope::is_valid_id(id)) {
            return self.excuse(&gates_project::Error::BadScope(id.clone()).to_string());
        }
        let mut first = None;
        for (root, viewpoint) in self.projects(&event) {
            match self.answer(root, &event, &viewpoint) {
                Some(block @ Reply::Block(_)) => {
                    return block.render(event.client, event.is_borrowed);
                }
                reply => first = first.or(reply),
            }
        }
        first?.render(event.client, event.is_borrowed)
    }

    /// The line that allows a stop, and tells the user that `trouble` kept the hook from judging it.
    pub fn excuse(&self, trouble: &str) -> Option<String> {
        Reply::Notice(wording::excuse(trouble)).render(self.client.unwrap_or(Client::Claude), false)
    }

    fn projects<'a>(&'a self, event: &'a Event) -> Vec<(PathBuf, Viewpoint<'a>)> {
        let own = event.folders.is_empty().then(|| self.folder.clone());
        let folders: Vec<PathBuf> =
            event.folders.iter().map(|folder| self.folder.join(folder)).chain(own).collect();
        let first = self.session_folder.iter().filter(|first| !folders.contains(first));
        let mut projects: Vec<(PathBuf, Viewpoint<'a>)> = Vec::new();
        for (index, folder) in folders.iter().chain(first).enumerate() {
            let Some(root) = find_root(folder) else { continue };
            if projects.iter().all(|(earlier, _)| *earlier != root) {
                let viewpoint = Viewpoint {
                    session: &event.session,
                    scope: self.scope.as_deref(),
                    is_inside: index == 0,
                    owned_only: index >= folders.len(),
                };
                projects.push((root, viewpoint));
            }
        }
        // The agent may have stepped into a project that is nested in the one that it owns.
        while let Some(outer) = projects
            .last()
            .and_then(|(root, _)| enclosing_root(root))
            .filter(|outer| projects.iter().all(|(root, _)| root != outer))
        {
            let (session, scope) = (&event.session, self.scope.as_deref());
            projects
                .push((outer, Viewpoint { session, scope, is_inside: false, owned_only: true }));
        }
        projects
    }

    fn answer(&self, root: PathBuf, event: &Event, viewpoint: &Viewpoint<'_>) -> Option<Reply> {
        let (project, bad_config) = match Project::open(&root) {
            Ok(project) => (project, None),
            Err(error) => (Project::with_default_config(root), Some(error)),
        };
        match event.moment {
            Moment::Checking => sessions::announce(&mut Records::open(&project), &event.session),
            Moment::Clearing => session::note_clearing(&mut Records::open(&project), event),
            _ => return self.judge(&project, bad_config, event, viewpoint),
        }
        None
    }

    fn judge(
        &self,
        project: &Project,
        bad_config: Option<gates_project::Error>,
        event: &Event,
        viewpoint: &Viewpoint<'_>,
    ) -> Option<Reply> {
        let mut tracker = Tracker::new(project);
        if event.client == Client::Gemini && matches!(event.moment, Moment::Stop(_)) {
            sessions::adopt_unnamed(tracker.records(), &event.session);
        }
        let mut survey = match Survey::take(project, &mut tracker, viewpoint, bad_config) {
            Ok(survey) => survey?,
            Err(error) => return Some(Reply::Notice(wording::excuse(&error.to_string()))),
        };
        match event.moment {
            Moment::Stop(ref stop) => {
                survey.has_edited =
                    session::edits(&mut tracker, event).unwrap_or(survey.has_edited);
                stop::answer(&self.command_line, &self.mask, &mut tracker, &survey, event, stop)
            }
            Moment::Start(start) if survey.is_live() => {
                if start != Start::Own {
                    session::inherit(tracker.records(), &mut survey, event, start);
                }
                session::note_start(&mut tracker, event);
                survey.has_edited =
                    session::edits(&mut tracker, event).unwrap_or(survey.has_edited);
                wording::briefing(&survey.work(), &survey.commands()).map(Reply::Context)
            }
            _ => None,
        }
    }
}

fn enclosing_root(root: &Path) -> Option<PathBuf> {
    let mut above = root
        .ancestors()
        .take_while(|folder| !folder.join(".git").exists())
        .filter_map(Path::parent);
    // Only a project with records can have an owner.
    above.find(|folder| folder.join(".gates/.local").is_dir()).map(Path::to_owned)
}

/// The agent may have deleted the folder that it stands in.
fn find_root(folder: &Path) -> Option<PathBuf> {
    Project::find_root(folder.ancestors().find(|folder| folder.exists())?)
}
