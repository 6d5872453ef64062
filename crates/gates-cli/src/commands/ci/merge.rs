//! `--merge`: one verdict from the results of all partitions.

use std::path::{Path, PathBuf};

use gates_core::text::{decode, list, sha256_hex};
use gates_core::{Assessment, Diagnostic, Verdict};
use gates_project::{BaselineSource, Error, Project, Query, Tracker, files};
use gates_report::Commands;
use serde::{Deserialize, Serialize};

use super::Verified;
use crate::context::{Context, repository_prefix};
use crate::exit::Fault;

const MAX_FILE_BYTES: usize = 256 << 20;

/// Which share of which run a result is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub(crate) struct Share {
    part: usize,
    parts: usize,
    /// HEAD, if there is one.
    commit: Option<String>,
    /// The merge base that was compared with.
    base: Option<String>,
    /// A digest of the ledgers and of the flags that choose among their gates.
    selection: String,
}

/// A result, with its share if it is a partition's.
#[derive(Serialize, Deserialize)]
pub(super) struct Shared<T> {
    #[serde(flatten)]
    pub result: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub share: Option<Share>,
}

#[derive(Deserialize)]
struct Stored {
    schema: u32,
    verdict: Verdict,
    #[serde(flatten)]
    assessment: Assessment,
}

impl Share {
    pub(super) fn of(
        project: &Project,
        query: &Query,
        (part, parts): (usize, usize),
        base: Option<&str>,
        asked: &str,
    ) -> Self {
        let git = project.git();
        let selection = BaselineSource::for_review(project, base)
            .and_then(|source| Tracker::with_source(project, source).select(query))
            .ok();
        let files = selection.iter().flat_map(|selection| selection.files());
        let gates = files.flat_map(|file| {
            file.ledger
                .gates()
                .iter()
                .map(|gate| format!("{}:{} {}", file.path, gate.id, gate.digest()))
        });
        let all = [repository_prefix(project), asked.to_owned()].into_iter().chain(gates);
        Self {
            part,
            parts,
            commit: head(project),
            base: git.zip(base).and_then(|(git, base)| git.merge_base(base).ok()),
            selection: sha256_hex(all.collect::<Vec<_>>().join("\n")),
        }
    }

    /// How `other` is of another run, if it is.
    fn mismatch(&self, other: &Self) -> Option<&'static str> {
        let differences = [
            (self.commit != other.commit, "another commit"),
            (self.base != other.base, "another base"),
            (self.parts != other.parts, "another number of partitions"),
            (self.selection != other.selection, "other ledgers, or other flags"),
        ];
        differences.into_iter().find_map(|(differs, how)| differs.then_some(how))
    }
}

fn head(project: &Project) -> Option<String> {
    project.git()?.commit("HEAD").ok()
}

pub(super) fn merge(context: &Context, paths: &[PathBuf]) -> Result<Verified, Fault> {
    let (project, _) = context.open(&[])?;
    let results = paths.iter().map(|path| read(path)).collect::<Result<Vec<_>, _>>()?;
    let (shares, parts): (Vec<Share>, Vec<Assessment>) = results.into_iter().unzip();
    require_one_whole_run(paths, &shares, head(&project)).map_err(Fault::new)?;

    let mut assessment = Assessment::join(parts);
    if assessment.verdict() == Verdict::Invalid && assessment.diagnostics.is_empty() {
        assessment.diagnostics.push(Diagnostic::error("no partition holds a gate"));
    }
    let has_base = shares.iter().any(|share| share.base.is_some());
    let mut commands = Commands::default();
    commands.ci = true;
    let bases = shares.iter().take(1).flat_map(|share| &share.base);
    commands.check_args.extend(bases.flat_map(|base| ["--base".to_owned(), base.clone()]));
    let console = &context.console;
    let text = console.findings(&project, &assessment.findings)
        + &console.text(commands).status(&assessment);
    Ok(Verified { assessment, project: Some(project), has_base, text })
}

fn read(path: &Path) -> Result<(Share, Assessment), Fault> {
    let refused = |why: String| {
        let help = "each file is what `gates ci --json --partition K/N` printed";
        Diagnostic::error(format!("{} {why}", path.display())).with_help(help)
    };
    let bytes = files::read_up_to(path, MAX_FILE_BYTES).map_err(Error::io("read", path))?;
    let Shared { result, share } = serde_json::from_str::<Shared<Stored>>(&decode(bytes))
        .map_err(|error| refused(format!("cannot be read as a result: {error}")))?;
    let Stored { schema, verdict, assessment } = result;
    if schema != gates_report::SCHEMA || verdict != assessment.verdict() {
        return Err(refused("was edited, or is from another version of gates".to_owned()).into());
    }
    let first_error = assessment.diagnostics.iter().find(|found| found.is_error());
    let why = first_error.map_or("is no partition's result".to_owned(), |error| {
        format!("is of a run that could not start: {}", error.message)
    });
    Ok((share.ok_or_else(|| refused(why))?, assessment))
}

fn require_one_whole_run(
    paths: &[PathBuf],
    shares: &[Share],
    head: Option<String>,
) -> Result<(), String> {
    let Some(first) = shares.first() else { return Ok(()) };
    for (at, (path, share)) in paths.iter().zip(shares).enumerate() {
        let name = path.display();
        if let Some(how) = first.mismatch(share) {
            return Err(format!("{name} is of {how} than {}", paths[0].display()));
        }
        if shares[..at].iter().any(|earlier| earlier.part == share.part) {
            return Err(format!("{name} repeats partition {}/{}", share.part, share.parts));
        }
    }
    if let Some((theirs, ours)) = first.commit.as_ref().zip(head).filter(|(a, b)| *a != b) {
        return Err(format!("the partitions are of commit {theirs}, but {ours} is checked out"));
    }
    let missing = (1..=first.parts).filter(|part| shares.iter().all(|share| share.part != *part));
    let missing: Vec<String> =
        missing.take(1000).map(|part| format!("{part}/{}", first.parts)).collect();
    match missing.is_empty() {
        true => Ok(()),
        false => Err(format!("the result of partition {} is missing", list(&missing, 5))),
    }
}
