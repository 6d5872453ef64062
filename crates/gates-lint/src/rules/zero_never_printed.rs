use gates_core::{Class, Field};

use crate::model::Origin;
use crate::parsed_gate::ParsedGate;
use crate::rule::{Check, Hit, Rule};
use crate::wording::quote;

pub(super) const RULE: Rule = Rule {
    name: "zero-never-printed",
    class: Class::CannotPass,
    summary: "EXPECT wants a count of zero that the tool leaves out.",
    why: "Many tools mention failures only when there are some: pytest, Jest and Mocha never \
          print `0 failed`.",
    bad: "CHECK: npx vitest run\nEXPECT: 0 failed",
    good: "CHECK: npx vitest run\nEXPECT: /\\d+ passed/",
    check: Check::Gate(check),
};

fn check(parsed: &ParsedGate<'_>) -> Option<Hit> {
    const ZEROES: &str = "0 failed, 0 failures, 0 failing, 0 errors, failures=0, failed: 0, failures: 0, errors: 0, 0 warnings\nFound 0 errors";
    let expect = parsed.unexplained().filter(|expect| expect.contains('0'))?;
    let behaviour = parsed.behaviour()?;
    let tool = behaviour.tools().last().filter(|_| behaviour.origin() == Origin::Tool)?;
    let wants_zero = ZEROES.lines().any(|line| behaviour.accepts(line))
        || behaviour.accepts(&tool.failure.replace("{n}", "0"))
        || expect.contains(", 0 fail");
    let omitted = behaviour.tools().all(|tool| tool.omits_zero || tool.success.is_empty());
    (omitted && wants_zero).then(|| {
        let usual = tool.success.lines().last().unwrap_or_default().trim();
        let help =
            format!("delete the EXPECT line, or match a success line such as {}", quote(usual));
        Hit::new(Field::Expect, "the tool leaves this count out when it is zero", help)
    })
}
