//! JUnit XML: a suite for each ledger and a case for each gate.

use std::io;

use gates_core::internal::{Problem, explanation, gate_count, problems, stem};
use gates_core::text::one_line;
use gates_core::{Assessment, State};
use quick_xml::Writer;
use quick_xml::events::BytesText;

struct Case {
    name: String,
    millis: u64,
    /// The element that says how it did not pass, and its text.
    trouble: Option<(&'static str, String)>,
}

/// The assessment as JUnit XML. An open gate is a failure, a handoff is skipped, and a
/// diagnostic or lint error is a case of its own.
pub fn junit(assessment: &Assessment) -> String {
    let gates = assessment.gates.iter().map(|gate| {
        let element = if gate.state.is_open() { "failure" } else { "skipped" };
        let trouble = (gate.state != State::Met).then(|| (element, explanation(gate)));
        let name = one_line(&format!("{}: {}", gate.id, gate.title));
        (
            gate.ledger.as_str(),
            Case { name, millis: gate.history.millis.unwrap_or_default(), trouble },
        )
    });
    let errors =
        problems(assessment).into_iter().skip(gate_count(assessment)).filter(Problem::is_error);
    let errors = errors.map(|problem| {
        let name = format!("line {}: {}", problem.line, problem.title);
        (problem.file, Case { name, millis: 0, trouble: Some(("error", problem.message)) })
    });
    let mut cases: Vec<(&str, Case)> = gates.chain(errors).collect();
    cases.sort_by_key(|&(ledger, _)| ledger);

    let mut writer = Writer::new_with_indent(Vec::new(), b' ', 2);
    // Writing to memory cannot fail.
    _ = with_counts(&mut writer, ("testsuites", "gates"), &cases, |writer| {
        cases.chunk_by(|a, b| a.0 == b.0).try_for_each(|suite| {
            with_counts(writer, ("testsuite", suite[0].0), suite, |writer| {
                suite.iter().try_for_each(|(ledger, case)| write_case(writer, ledger, case))
            })
        })
    });
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n",
        String::from_utf8_lossy(&writer.into_inner())
    )
}

fn with_counts(
    writer: &mut Writer<Vec<u8>>,
    (element, name): (&str, &str),
    cases: &[(&str, Case)],
    content: impl FnOnce(&mut Writer<Vec<u8>>) -> io::Result<()>,
) -> io::Result<()> {
    let count = |kind: &str| {
        cases.iter().filter(|(_, case)| case.trouble.as_ref().is_some_and(|t| t.0 == kind)).count()
    };
    let attributes = [
        ("name", one_line(name)),
        ("tests", cases.len().to_string()),
        ("failures", count("failure").to_string()),
        ("errors", count("error").to_string()),
        ("skipped", count("skipped").to_string()),
        ("time", seconds(cases.iter().map(|(_, case)| case.millis).sum())),
    ];
    let attributes = attributes.iter().map(|(name, value)| (*name, value.as_str()));
    writer
        .create_element(element)
        .with_attributes(attributes)
        .write_inner_content(content)
        .map(drop)
}

fn write_case(writer: &mut Writer<Vec<u8>>, ledger: &str, case: &Case) -> io::Result<()> {
    let (file, time) = (one_line(ledger), seconds(case.millis));
    let attributes = [
        ("name", case.name.as_str()),
        ("classname", stem(&file)),
        ("file", &file),
        ("time", &time),
    ];
    let element = writer.create_element("testcase").with_attributes(attributes);
    let Some((kind, text)) = &case.trouble else { return element.write_empty().map(drop) };
    let message = ("message", text.lines().next().unwrap_or_default());
    let content = |writer: &mut Writer<Vec<u8>>| {
        writer
            .create_element(*kind)
            .with_attribute(message)
            .write_text_content(BytesText::new(text))
            .map(drop)
    };
    element.write_inner_content(content).map(drop)
}

fn seconds(millis: u64) -> String {
    format!("{}.{:03}", millis / 1000, millis % 1000)
}
