//! The example that the README runs.

use crate::sandbox::Sandbox;

#[test]
fn the_example_passes_and_is_left_as_it_was() {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("cp '{}'/../../fixtures/example/* .", env!("CARGO_MANIFEST_DIR")));
    let committed = sandbox.read("GATES.md");
    sandbox.gates("check --approve").exits(0).says("PASS GATES:G3").says("ALL MET (3 met)");
    assert_eq!(sandbox.read("GATES.md"), committed);
    sandbox.gates("lint --strict").exits(0);
}
