//! gates-core alone: a ledger held as text, and commands run in the embedder's own way.

#![expect(clippy::print_stdout, reason = "an example")]

use gates_core::{EditError, Ending, Ledger, Outcome, Run, Setting};

const LEDGER: &str = r"# Gates: importer

- [ ] G1: the parser's tests pass
  CHECK: test parser
  EXPECT: /\d+ passed/

- [ ] G2: no row is rejected
  CHECK: import sample.csv
  EXPECT: 0 rejected
";

/// Stands for a sandbox, a container or a remote machine.
fn run_in_sandbox(command: &str) -> Run {
    match command {
        "test parser" => Run::new(Ending::Exited(0), "12 passed\n", ""),
        _ => Run::new(Ending::Exited(0), "90 loaded\n10 rejected\n", ""),
    }
}

fn main() -> Result<(), EditError> {
    let ledger = Ledger::parse(LEDGER);
    let mut edit = ledger.edit();
    for (gate, command) in ledger.commands() {
        let outcome = gate.judge(&run_in_sandbox(command), &Setting::default());
        if let Outcome::Fail(failure) = &outcome {
            println!("{} failed: {failure}\n", gate.id);
        }
        edit.record(&gate.id, &outcome)?;
    }
    let ledger = edit.finish()?;
    println!("{}\nverdict: {}", ledger.text(), ledger.assess().verdict());
    Ok(())
}
