//! Loops, which are unrolled where their tables are written out.

use super::{Binding, ExitScope, Reader};
use crate::model::{Blocker, Reason, RowId, Term, tables};
use crate::syntax::{Kind, Node, Span};
use crate::words::among;

impl<'a> Reader<'a> {
    pub(super) fn repeat(&mut self, node: &'a Node) {
        if self.count_through(node).is_some() {
            return;
        }
        let table = self.value(node.kid(1));
        self.each(&table, node.span, |reader, item| {
            reader.bind(node.kid(0), item);
            reader.statement(node.kid(2));
        });
    }

    /// Reads `for i = 0; i < len(table); i++`, in which `table[i]` stands for each row in turn.
    fn count_through(&mut self, node: &'a Node) -> Option<()> {
        let start = node.kid(0).statements().first().filter(|it| it.kind == Kind::Assign)?;
        let (counter, bound) = (start.kid(0), node.kid(1).kid(1));
        let (name, table) = bound.walk().find_map(|part| Some((part, self.list_named(part)?)))?;
        let is_whole = &*start.kid(1).text == "0" && bound.kind != Kind::Operator;
        let partial =
            (!is_whole).then(|| Blocker::sometimes(Reason::Branch, node.span.first_line()));
        self.blocked(partial, |reader| {
            reader.each(&table, node.span, |reader, row| {
                reader.bind(counter, &Term::from(0.0));
                reader.bind(name, &Term::list(vec![row.clone()]).as_row());
                reader.statement(node.kid(2));
            });
        });
        self.bind(name, &table);
        Some(())
    }

    /// After `table.pop()` and the like, only a part of the table is left.
    pub(super) fn note_shortening(&mut self, call: &'a Node) {
        let name = call.kid(0).kid(0);
        if among(call.last_name(), "pop shift splice remove truncate")
            && let Some(table) = self.list_named(name)
        {
            self.bind(name, &Term::call(Term::new(Kind::Member, "slice", vec![table]), []));
        }
    }

    fn list_named(&self, name: &Node) -> Option<Term> {
        match self.lookup(&name.text).filter(|_| name.kind == Kind::Name)? {
            Binding::Value(list) if list.kind() == Kind::List && !list.kids().is_empty() => {
                Some(list)
            }
            _ => None,
        }
    }

    /// Reads the body of a loop once for each item of `table`.
    pub(super) fn each(
        &mut self,
        table: &Term,
        span: Span,
        mut read: impl FnMut(&mut Self, &Term),
    ) {
        let (exits, outer) = (self.exits.len(), self.position);
        let rows = tables::listed(table).filter(|rows| !rows.is_empty());
        self.blocked(loop_blocker(table, span.first_line()), |reader| {
            reader.position.loop_conditions = reader.conditions.len();
            let Some(rows) = rows else {
                return read(reader, &Term::operator("each", vec![table.clone()]));
            };
            reader.spend(rows.len());
            for row in rows {
                let row_exits = reader.exits.len();
                reader.position.row =
                    outer.row.or(Some(RowId { span: row.span, values: row.id() }));
                reader.open.prior_calls ^= row.id();
                read(reader, &row.as_row());
                reader.end(row_exits, ExitScope::Row);
            }
        });
        self.end(exits, ExitScope::Loop);
        self.position = outer;
    }
}

/// A loop over nothing never runs, and one over a filtered table may pass over any row.
fn loop_blocker(table: &Term, span: Span) -> Option<Blocker> {
    let is_empty = match table.kind() {
        Kind::List | Kind::Record => table.kids().is_empty(),
        Kind::Constant => table.truth() == Some(false),
        Kind::Call if table.last_name() == "range" => {
            table.arguments().last().and_then(Term::number) == Some(0.0)
        }
        _ if tables::whole_of(table).is_some() => return tables::partial(table, span),
        Kind::Call => tables::listed(table).is_some_and(|rows| rows.is_empty()),
        _ => false,
    };
    is_empty.then(|| Blocker::always(Reason::Branch, span))
}
