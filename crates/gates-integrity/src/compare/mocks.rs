//! Whether a test now checks a mock of what it used to check.

use std::collections::HashSet;

use super::{LocatedTest, Loss, LossKind};
use crate::model::{Check, NamedSpan, Test};
use crate::words::{among, hash};

const MAX_CHECKS: usize = 64;
const MOCK_MAKERS: &str = "Mock MagicMock AsyncMock create_autospec mock";

/// `declared_before` holds the hashes of the functions that the test files declared themselves.
pub(super) fn mocked_subject(
    old: &LocatedTest,
    new: &LocatedTest,
    declared_before: &HashSet<u64>,
) -> Option<Loss> {
    let (called, called_now) = (old.test.subjects(), new.test.subjects());
    let roots: HashSet<_> = checks(&old.test).map(root).collect();
    let known: HashSet<_> = old.test.mocks.iter().map(|mock| &mock.name).collect();
    let patched = new.test.mocks.iter().find(|NamedSpan { name, .. }| {
        !known.contains(name) && (called.contains(&**name) || roots.contains(&**name))
    });
    let shadowed = new.test.helpers.iter().find(|NamedSpan { name, .. }| {
        let is_wrapper = called_now.contains(&**name) && !roots.contains(&**name);
        called.contains(&**name) && !is_wrapper && !declared_before.contains(&hash(name))
    });
    let mock = patched.or(shadowed).cloned().or_else(|| made_up(&old.test, &new.test))?;
    Some(Loss {
        kind: LossKind::Mocked(mock.name),
        test: new.test.name.clone(),
        old: None,
        new: Some(new.location(mock.span)),
        excuse: None,
    })
}

/// Every check is now about a mock object, and none was.
fn made_up(old: &Test, new: &Test) -> Option<NamedSpan> {
    let is_on_a_mock =
        |check: &Check| check.claim.subject.callees().iter().any(|name| among(name, MOCK_MAKERS));
    let name = *checks(old).next()?.claim.subject.callees().last()?;
    let span = checks(new).next()?.span;
    (checks(new).all(is_on_a_mock) && !checks(old).any(is_on_a_mock))
        .then(|| NamedSpan { name: name.into(), span })
}

fn checks(test: &Test) -> impl Iterator<Item = &Check> {
    test.live_checks().take(MAX_CHECKS)
}

/// The first name of a check's subject: `a` in `a.b(c).d`.
fn root(check: &Check) -> &str {
    check.claim.subject.links().first().map_or("", |link| link.name)
}
