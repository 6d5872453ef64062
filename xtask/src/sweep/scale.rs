//! How time and memory grow with the number of changed test files.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use gates_integrity::{Change, Options, Runs, examine};

const TESTS_PER_FILE: usize = 30;

/// Each file has one test loosened and one deleted. Every other file also moves.
fn changes(count: usize) -> Vec<Change> {
    let mut changes = Vec::new();
    for file in 0..count {
        let test = |at: usize, claim: &str| {
            format!(
                "def test_{file}_{at}():\n    cart = Cart({file})\n    cart.add('item {at}')\n    assert cart.count() == 1\n    assert cart.total({at}) {claim}\n\n"
            )
        };
        let before: String = (0..TESTS_PER_FILE).map(|at| test(at, "== 12")).collect();
        let after: String =
            (1..TESTS_PER_FILE).map(|at| test(at, if at == 1 { "> 0" } else { "== 12" })).collect();
        let path = format!("tests/test_{file}.py");
        if file % 2 == 0 {
            changes.push(Change::new(path, Some(before.into()), Some(after.into())));
        } else {
            changes.push(Change::new(format!("moved/{path}"), None, Some(after.into())));
            changes.push(Change::new(path, Some(before.into()), None));
        }
    }
    changes
}

fn time(count: usize) -> Result<Duration> {
    let (changes, started) = (changes(count), Instant::now());
    let findings = examine(&changes, &BTreeMap::new(), &Options::default(), Runs::Unknown);
    ensure!(
        findings.len() == 2 * count,
        "{count} files drew {} findings, not two each",
        findings.len()
    );
    Ok(started.elapsed())
}

pub(super) fn run() -> Result<()> {
    super::limits::run()?;
    let mut rounds =
        [(); 3].map(|()| Ok((time(500)?, time(5_000)?))).into_iter().collect::<Result<Vec<_>>>()?;
    let ratio = |(small, large): &(Duration, Duration)| large.as_secs_f64() / small.as_secs_f64();
    rounds.sort_by(|a, b| ratio(a).total_cmp(&ratio(b)));
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| {
        line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<u64>().ok()
    });
    let (small, large) = rounds[1];
    println!("5,000 files against 500: {:.1}× ({large:.2?} / {small:.2?})", ratio(&rounds[1]));
    println!(
        "peak memory: {}",
        peak.map_or("not known on this system".into(), |peak| format!("{} MiB", peak >> 10))
    );
    ensure!(
        ratio(&rounds[1]) <= 12.0 && peak.is_none_or(|peak| peak < 1 << 20),
        "the goal is 12× in under 1 GiB"
    );
    Ok(())
}
