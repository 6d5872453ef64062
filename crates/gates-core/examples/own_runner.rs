//! gates-core alone: a ledger held as text, and commands run in the embedder's own way.

#![expect(clippy::print_stdout, reason = "an example")]

use gates_core::{Ending, Ledger, Run, Setting, VerifyError};

const LEDGER: &str = r"# Gates: importer

- [ ] G1: the parser's tests pass
  CHECK: test parser
  EXPECT: /\d+ passed/

- [ ] G2: no row is rejected
  CHECK: import sample.csv
  EXPECT: 0 rejected
";

/// Stands for a sandbox, a container or a remote machine.
fn run_in_sandbox(argv: &[&str]) -> Run {
    match argv {
        [.., "test parser"] => Run::new(Ending::Exited(0), "12 passed\n", ""),
        _ => Run::new(Ending::Exited(0), "90 loaded\n10 rejected\n", ""),
    }
}

fn main() -> Result<(), VerifyError> {
    let ledger =
        Ledger::parse(LEDGER).verify(&Setting::default(), |_, argv| run_in_sandbox(argv))?;
    for gate in ledger.assess().gates {
        if let Some(failure) = gate.history.failure {
            println!("{} failed: {failure}\n", gate.id);
        }
    }
    println!("{}\nverdict: {}", ledger.text(), ledger.assess().verdict());
    Ok(())
}
