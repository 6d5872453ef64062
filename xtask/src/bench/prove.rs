//! The goals for `prove`, against copying the tree and running the checks by hand.

use anyhow::Result;

use super::{Run, ledger};

const COPY: &str = "cp -a . ../copy && rm -rf ../copy";
const BREAKS: usize = 10;
const CHECK: &str = "sleep 0.3 && ! grep -q file src/d0/p0/f?.txt";

impl Run {
    pub(super) fn prove(&mut self) -> Result<()> {
        let root = self.tree("prove", 20_000, ledger(20))?;
        for n in 0..BREAKS {
            std::fs::write(root.join(format!("src/d0/p0/f{n}.txt")), "changed\n")?;
        }
        // Nothing that these gates look at is the work, so none is proven.
        let ours = self.lab.ours(&root, "gates", &["prove", "--approve"]).exits(1);
        let copy = self.lab.trial(&root, "/bin/sh", &["-c", COPY]);
        let name = "`prove`, 20 gates on 20,000 files, against a copy and its removal";
        self.ratio(name, Some(3.0), 5, [&ours, &copy])?;

        std::fs::write(root.join("GATES.md"), format!("- [ ] G1: it holds\n  CHECK: {CHECK}\n"))?;
        let args = ["prove", "--changes", "--approve", "--base", "HEAD"];
        let by_hand = format!("{}{COPY}", format!("{CHECK} && ").repeat(BREAKS + 1));
        let by_hand = self.lab.trial(&root, "/bin/sh", &["-c", &by_hand]);
        let name = "`prove --changes`, 10 breaks on 20,000 files, against its checks and one copy";
        self.ratio(name, Some(1.3), 5, [&self.lab.ours(&root, "gates", &args), &by_hand])
    }
}
