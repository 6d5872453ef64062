//! The goal for merged tasks: they cost no more than twice the reading of their ledgers.

use anyhow::Result;

use super::lab::{Trial, medians};
use super::{Run, ledger};

const ROUNDS: usize = 41;
const JOBS: [&str; 2] = ["`status`", "a stop"];
const ON_A_BRANCH: &str =
    "git branch -M main && git checkout -q -b work && cp ../task.md gates/task.md";

impl Run {
    pub(super) fn history(&mut self) -> Result<()> {
        let done = self.with_gates("finished", 3)?;
        self.lab.ours(&done, "gates", &["check", "--approve"]).once()?;
        let done = std::fs::read_to_string(done.join("GATES.md"))?;
        self.lab.file("task.md", &ledger(3))?;
        let ((few, _), (many, cat)) = (self.merged(10, &done)?, self.merged(1000, &done)?);
        for ((job, few), many) in JOBS.into_iter().zip(&few).zip(&many) {
            let [many, few, cat] = medians([many, few, &cat], ROUNDS)?;
            let name = format!("{job}, 1,000 ledgers in history, against 10 plus twice `cat`");
            self.report(&name, Some(1.0), [many, few + 2.0 * cat]);
        }
        Ok(())
    }

    /// The jobs on a branch with one task, off `count` merged ones; and `cat` on those.
    fn merged(&self, count: usize, done: &str) -> Result<([Trial; 2], Trial)> {
        let paths = Vec::from_iter((0..count).map(|n| format!("gates/task-{n}.md")));
        let ledgers = paths.iter().map(|path| (path.clone(), done.replace("bench", path)));
        let settings = ("gates.toml".to_owned(), "[policy]\nstanding = []\n".to_owned());
        let root = self.lab.project(&format!("history-{count}"), ledgers.chain([settings]))?;
        self.lab.trial(&root, "/bin/sh", &["-c", ON_A_BRANCH]).once()?;
        // Files that were written in the same instant as the index would be read again each time.
        std::thread::sleep(std::time::Duration::from_secs(2));
        self.lab.trial(&root, "git", &["status"]).once()?;
        self.lab.ours(&root, "gates", &["check", "--approve"]).once()?;
        let stop =
            serde_json::json!({"session_id": "bench", "cwd": root, "hook_event_name": "Stop"});
        let stop = self.lab.file(&format!("stop-{count}.json"), &stop.to_string())?;
        let jobs = [
            self.lab.ours(&root, "gates", &["status"]),
            self.lab.ours(&root, "gates-hook", &[]).reading(stop),
        ];
        Ok((jobs, self.lab.trial(&root, "cat", &Vec::from_iter(paths.iter().map(String::as_str)))))
    }
}
