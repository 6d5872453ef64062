//! What has been done to the tests, as an assessment.

use gates_core::{Assessment, Reason};
use gates_core::{TestChange, TestLevel};

/// `tests` in the shape that [`sarif`](crate::sarif) and the annotations take: an entry for each
/// weakening, and a caveat for each of the rest.
pub fn test_assessment(tests: &[TestChange]) -> Assessment {
    let mut assessment = Assessment::default();
    for test in tests {
        match test.level {
            TestLevel::Weakened => assessment
                .gates
                .push(test.change_in("").status(Reason::TestsWeakened, &test.summary())),
            _ => assessment.caveats.push(test.caveat_in("")),
        }
    }
    assessment
}
