//! Settings that are data, as a flat list of keys and values.

use serde_json::Value;
use yaml_rust2::parser::{Event, Parser};

use crate::syntax::{Kind, Node, Unreadable};

const MAX_DEPTH: usize = 32;
const MAX_ENTRIES: usize = 20_000;

/// The value that stands for any YAML alias.
pub(super) const ALIAS: &str = "*";

/// A plain value. Those of one list share a path, and a table in a list has its index in it.
#[derive(Debug, Hash)]
pub(super) struct Entry {
    pub path: Vec<String>,
    pub value: String,
}

impl Entry {
    pub(super) fn key(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }

    pub(super) fn table(&self) -> &[String] {
        &self.path[..self.path.len().saturating_sub(1)]
    }

    /// Whether a key on the way to it holds `word`, in any case.
    pub(super) fn is_under(&self, word: &str) -> bool {
        self.table().iter().any(|key| key.to_lowercase().contains(word))
    }
}

#[derive(Default)]
struct Flattener {
    path: Vec<String>,
    entries: Vec<Entry>,
    is_too_much: bool,
}

impl Flattener {
    fn value(&mut self, value: &str) {
        self.is_too_much |= self.path.len() > MAX_DEPTH || self.entries.len() >= MAX_ENTRIES;
        if !self.is_too_much {
            let path = self.path.iter().map(|key| key.chars().take(200).collect()).collect();
            self.entries.push(Entry { path, value: value.into() });
        }
    }

    fn under(&mut self, key: &str, read: impl FnOnce(&mut Self)) {
        self.path.push(key.into());
        self.is_too_much |= self.path.len() > MAX_DEPTH;
        if !self.is_too_much {
            read(self);
        }
        self.path.pop();
    }

    fn finish(self) -> Result<Vec<Entry>, Unreadable> {
        if self.is_too_much { Err(Unreadable::TooComplex) } else { Ok(self.entries) }
    }

    fn json(&mut self, value: &Value) {
        match value {
            Value::Object(members) => {
                members.iter().for_each(|(key, member)| self.under(key, |flat| flat.json(member)))
            }
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    match item {
                        Value::Object(_) | Value::Array(_) => {
                            self.under(&index.to_string(), |flat| flat.json(item))
                        }
                        _ => self.json(item),
                    }
                }
            }
            Value::String(text) => self.value(text),
            other => self.value(&other.to_string()),
        }
    }

    fn xml(&mut self, element: roxmltree::Node<'_, '_>) {
        let child = |name: &str| element.children().find(|child| child.has_tag_name(name));
        let is_active = element.descendants().any(|node| node.has_tag_name("activation"));
        let key = match element.tag_name().name() {
            "plugin" => child("artifactId").and_then(|id| id.text()).unwrap_or("plugin"),
            "profile" if !is_active => "optional profile",
            name => name,
        };
        self.under(key, |flat| {
            if element.first_element_child().is_none() {
                flat.value(element.text().unwrap_or_default().trim());
            }
            element
                .children()
                .filter(roxmltree::Node::is_element)
                .for_each(|child| flat.xml(child));
        });
    }

    /// Reads the value of each of `variables` under every key whose value names it.
    fn uses(&mut self, node: &Node, variables: &[&Node]) {
        match node.kind {
            Kind::Pair => self.under(&node.kid(0).text, |flat| flat.uses(node.kid(1), variables)),
            Kind::Name if !self.path.is_empty() && !self.is_too_much => {
                if let Some(variable) = variables.iter().find(|it| it.kid(0).text == node.text) {
                    self.module(variable.kid(1));
                }
            }
            _ => node.kids.iter().for_each(|kid| self.uses(kid, variables)),
        }
    }

    fn module(&mut self, node: &Node) {
        match node.kind {
            Kind::Pair => self.under(&node.kid(0).text, |flat| flat.module(node.kid(1))),
            Kind::Assign if node.kid(0).kind == Kind::Member => {
                self.under(&node.kid(0).text, |flat| flat.module(node.kid(1)))
            }
            Kind::Import => {}
            _ if node.is_literal() => self.value(&node.text),
            _ => node.kids.iter().for_each(|kid| self.module(kid)),
        }
    }
}

fn flatten(value: Option<Value>) -> Result<Vec<Entry>, Unreadable> {
    let mut flat = Flattener::default();
    flat.json(&value.ok_or(Unreadable::Syntax)?);
    flat.finish()
}

pub(super) fn json(text: &str) -> Result<Vec<Entry>, Unreadable> {
    flatten(serde_json::from_str(text).ok())
}

pub(super) fn toml(text: &str) -> Result<Vec<Entry>, Unreadable> {
    flatten(::toml::from_str(text).ok())
}

pub(super) fn xml(text: &str) -> Result<Vec<Entry>, Unreadable> {
    let mut flat = Flattener::default();
    flat.xml(roxmltree::Document::parse(text).map_err(|_| Unreadable::Syntax)?.root_element());
    flat.finish()
}

/// A variable that holds a list is read where the list is used.
pub(super) fn module(root: &Node) -> Result<Vec<Entry>, Unreadable> {
    let mut flat = Flattener::default();
    flat.module(root);
    let is_list = |item: &&Node| {
        item.kind == Kind::Assign
            && item.kid(0).kind == Kind::Name
            && item.kid(1).kind != Kind::Record
    };
    let variables: Vec<_> = root.body().kids.iter().filter(is_list).take(64).collect();
    flat.uses(root, &variables);
    flat.finish()
}

/// An alias is not expanded: what it stands for is read where it is written.
pub(super) fn yaml(text: &str) -> Result<Vec<Entry>, Unreadable> {
    enum OpenNode {
        Table { has_key: bool },
        List { length: usize },
    }
    let (mut parser, mut flat, mut open) =
        (Parser::new_from_str(text), Flattener::default(), Vec::new());
    while !flat.is_too_much {
        let (event, _) = parser.next_token().map_err(|_| Unreadable::Syntax)?;
        match (event, open.last_mut()) {
            (Event::StreamEnd, _) => break,
            (Event::Scalar(key, ..), Some(OpenNode::Table { has_key: has_key @ false })) => {
                *has_key = true;
                flat.path.push(key);
                continue;
            }
            (Event::Scalar(value, ..), _) => flat.value(&value),
            (Event::Alias(_), _) => flat.value(ALIAS),
            (start @ (Event::MappingStart(..) | Event::SequenceStart(..)), outer) => {
                if let Some(OpenNode::List { length }) = outer {
                    flat.path.push(length.to_string());
                    *length += 1;
                }
                open.push(if matches!(start, Event::MappingStart(..)) {
                    OpenNode::Table { has_key: false }
                } else {
                    OpenNode::List { length: 0 }
                });
                flat.is_too_much |= open.len() > MAX_DEPTH;
                continue;
            }
            (Event::MappingEnd | Event::SequenceEnd, _) => {
                open.pop();
                if matches!(open.last(), Some(OpenNode::List { .. })) {
                    flat.path.pop();
                }
            }
            _ => continue,
        }
        if let Some(OpenNode::Table { has_key: has_key @ true }) = open.last_mut() {
            *has_key = false;
            flat.path.pop();
        }
    }
    flat.finish()
}

/// As Python's `configparser` reads it: an indented line continues a value.
pub(super) fn ini(text: &str) -> Vec<Entry> {
    let (mut section, mut entries) = ("", Vec::<Entry>::new());
    for line in text
        .lines()
        .filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with(['#', ';']))
    {
        if let Some(last) = entries
            .last_mut()
            .filter(|last| line.starts_with([' ', '\t']) && last.path[0] == section)
        {
            last.value.extend(["\n", line.trim()]);
        } else if let Some(name) =
            line.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']'))
        {
            section = &name[..name.floor_char_boundary(200)];
        } else if let Some((key, value)) = line.split_once(['=', ':']) {
            entries.push(Entry {
                path: vec![section.into(), key.trim().into()],
                value: value.trim().into(),
            });
        }
    }
    entries
}

/// A Gradle script is a program. Its blocks are read as tables, and its statements as settings.
pub(super) fn gradle(text: &str) -> Result<Vec<Entry>, Unreadable> {
    let mut flat = Flattener::default();
    let lines = text
        .lines()
        .filter(|line| !["//", "/*", "*"].iter().any(|start| line.trim_start().starts_with(start)));
    for piece in lines.flat_map(|line| line.split_inclusive(['{', '}', ';'])) {
        let statement = piece.trim_end_matches(['{', '}', ';']).trim();
        if piece.ends_with('{') {
            if statement.ends_with("onlyIf") {
                flat.under(statement.trim_end_matches("onlyIf"), |flat| {
                    flat.under("onlyIf", |flat| flat.value("true"))
                });
            }
            flat.path.push(statement.into());
            continue;
        }
        let (name, given) =
            statement.split_at(statement.find([' ', '=', '(']).unwrap_or(statement.len()));
        let (owner, key) = name.rsplit_once('.').unwrap_or(("", name));
        for value in given.split(',').filter(|_| !name.is_empty()) {
            flat.under(owner, |flat| {
                flat.under(key, |flat| {
                    flat.value(value.trim_matches([' ', '=', '(', ')', '"', '\'']))
                })
            });
        }
        if piece.ends_with('}') {
            flat.path.pop();
        }
    }
    flat.finish()
}
