//! GitHub Actions' workflow commands.

use gates_core::Assessment;
use gates_core::text::one_line;

use gates_core::internal::{defused, problems};

/// An `::error` or `::warning` line for each gate that is not met, diagnostic, finding and caveat.
///
/// `prefix` is the project's folder within the repository, with its final `/`, or empty.
pub fn github_annotations(assessment: &Assessment, prefix: &str) -> String {
    let data = |text: &str| defused(text).replace('%', "%25").replace('\n', "%0A");
    let property = |text: &str| data(&one_line(text)).replace(':', "%3A").replace(',', "%2C");
    let lines = problems(assessment).into_iter().map(|problem| {
        let command = if problem.is_error() { "error" } else { "warning" };
        let place = match problem.file {
            "" => String::new(),
            file => format!(
                "file={},line={},",
                property(&format!("{prefix}{file}")),
                problem.line.max(1)
            ),
        };
        format!(
            "::{command} {place}title={}::{}\n",
            property(&problem.title),
            data(&problem.message)
        )
    });
    lines.collect()
}
