//! Library calls that are comparisons, lengths or lists in another spelling.

use crate::model::Term;
use crate::syntax::Kind;
use crate::words::among;

/// Packages and classes whose functions take their operands as arguments.
const LIBRARIES: &str = "strings bytes reflect slices maps cmp Objects Arrays errors";
const CONTAINMENT: &str = "contains Contains includes startswith endswith startsWith endsWith starts_with ends_with HasPrefix HasSuffix";

pub(crate) fn plain_form(call: &Term) -> Option<Term> {
    let (name, given, receiver) = (call.last_name(), call.arguments(), call.receiver());
    let is_from = |list| receiver.is_some_and(|owner| among(owner.last_name(), list));
    let is_library = is_from(LIBRARIES);
    let operands: Vec<_> = receiver.filter(|_| !is_library).into_iter().chain(given).collect();
    let length = |value: &Term| Term::operator("length", vec![value.clone()]);
    Some(match (name, &operands[..]) {
        ("len", [value]) => length(value),
        ("length" | "size", [value]) if receiver.is_some() => length(value),
        ("getattr", [object, name]) if name.kind() == Kind::Text => {
            Term::new(Kind::Member, name.text(), vec![Term::clone(object)])
        }
        ("isEmpty" | "is_empty", [value]) => Term::binary("==", &length(value), &Term::from(0.0)),
        ("equals", [a, b]) => Term::binary("==", a, b),
        ("Equal" | "DeepEqual" | "Is", [a, b]) if is_library => Term::binary("==", a, b),
        ("Diff", [a, b]) if is_library => Term::binary("difference", a, b),
        (_, [whole, part]) if among(name, CONTAINMENT) => Term::binary("contains", whole, part),
        ("isinstance", [value, class]) => Term::binary("instanceof", value, class),
        ("is_some", [value]) => Term::binary("!=", value, &Term::null()),
        ("is_none", [value]) => Term::binary("==", value, &Term::null()),
        ("to_string" | "to_owned" | "into" | "to_vec" | "from", [.., value]) if value.is_data() => {
            Term::clone(value)
        }
        ("iter" | "into_iter" | "copied" | "cloned" | "stream" | "as_str", [value]) => {
            Term::clone(value)
        }
        ("of" | "asList" | "arguments", _)
            if receiver.is_none() || is_from("List Stream Set Arrays Arguments") =>
        {
            Term::list(given.to_vec())
        }
        _ => return None,
    })
}
