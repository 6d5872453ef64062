//! `cargo xtask types`: writes the Python and TypeScript types from `gates schema`.

use std::fs;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::{Map, Value};

use crate::workspace::{self, root};

const NOTICE: &str = "Generated from `gates schema` by `cargo xtask types`.";
const PYTHON_KEYWORDS: [&str; 7] = ["break", "class", "from", "global", "in", "is", "pass"];

#[derive(Args)]
pub(crate) struct Types {
    /// Fail if the files are out of date, and write nothing
    #[arg(long)]
    check: bool,
}

impl Types {
    pub(crate) fn run(self) -> Result<()> {
        let gates = workspace::build(false)?.join("gates");
        let mut schema: Value = serde_json::from_str(&duct::cmd!(gates, "schema").read()?)?;
        let mut types: Map<String, Value> = serde_json::from_value(schema["$defs"].take())?;
        types.insert("Result".to_owned(), schema);
        let files = [
            ("python/gates_cli/types.py", python(&types)),
            ("npm/src/types.ts", typescript(&types)),
        ];
        for (name, text) in files {
            let path = root().join("crates/gates-cli").join(name);
            match self.check {
                true => ensure!(
                    fs::read_to_string(path)? == text,
                    "run `cargo xtask types`: {name} is stale"
                ),
                false => fs::write(path, text)?,
            }
        }
        println!("the types match the schema");
        Ok(())
    }
}

/// How a language spells types.
struct Spelling {
    string: &'static str,
    integer: &'static str,
    boolean: &'static str,
    null: &'static str,
    unknown: &'static str,
    list: fn(&str) -> String,
    literals: fn(&[String]) -> String,
}

const PYTHON: Spelling = Spelling {
    string: "str",
    integer: "int",
    boolean: "bool",
    null: "None",
    unknown: "Any",
    list: |item| format!("list[{item}]"),
    literals: |values| format!("Literal[{}]", values.join(", ")),
};

const TYPESCRIPT: Spelling = Spelling {
    string: "string",
    integer: "number",
    boolean: "boolean",
    null: "null",
    unknown: "unknown",
    list: |item| format!("{item}[]"),
    literals: |values| values.join(" | "),
};

impl Spelling {
    fn of(&self, schema: &Value) -> String {
        let union = |parts: Vec<String>| parts.join(" | ");
        let kind = |kind: &Value| match kind.as_str().unwrap_or_default() {
            "string" => self.string.to_owned(),
            "integer" => self.integer.to_owned(),
            "boolean" => self.boolean.to_owned(),
            "null" => self.null.to_owned(),
            "array" => {
                (self.list)(&self.of(schema.get("items").unwrap_or(&schema["prefixItems"][0])))
            }
            _ => self.unknown.to_owned(),
        };
        match (reference(schema), constants(schema), &schema["anyOf"], &schema["type"]) {
            (Some(name), ..) => name.to_owned(),
            (_, Some(values), ..) => (self.literals)(&values),
            (_, _, Value::Array(parts), _) => {
                union(parts.iter().map(|part| self.of(part)).collect())
            }
            (_, _, _, Value::Array(kinds)) => union(kinds.iter().map(kind).collect()),
            (_, _, _, only) => kind(only),
        }
    }
}

fn reference(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.strip_prefix("#/$defs/")
}

/// The values of a type that is only a choice of strings.
fn constants(schema: &Value) -> Option<Vec<String>> {
    match (&schema["const"], &schema["enum"], &schema["oneOf"]) {
        (value @ Value::String(_), ..) => Some(vec![value.to_string()]),
        (_, Value::Array(values), _) => Some(values.iter().map(Value::to_string).collect()),
        (_, _, Value::Array(parts)) => {
            Some(parts.iter().map(constants).collect::<Option<Vec<_>>>()?.concat())
        }
        _ => None,
    }
}

/// The first paragraph of a description, with Rust's links made plain.
fn summary(schema: &Value) -> Option<String> {
    let text = schema["description"].as_str()?.split("\n\n").next()?.replace('\n', " ");
    Some(text.replace("[`", "`").replace("`]", "`").replace("*/", "* /").replace('\\', ""))
}

struct Property<'a> {
    name: &'a str,
    schema: &'a Value,
    is_required: bool,
}

fn properties(schema: &Value) -> Option<impl Iterator<Item = Property<'_>>> {
    let required =
        |name: &str| schema["required"].as_array().is_some_and(|all| all.contains(&name.into()));
    let all = schema["properties"].as_object()?.iter();
    Some(all.map(move |(name, schema)| Property { name, schema, is_required: required(name) }))
}

fn typescript(types: &Map<String, Value>) -> String {
    let comment = |indent: &str, schema| {
        summary(schema).map(|text| format!("{indent}/** {text} */\n")).unwrap_or_default()
    };
    let mut text = format!("// {NOTICE}\n");
    for (name, schema) in types {
        text += &format!("\n{}", comment("", schema));
        let Some(properties) = properties(schema) else {
            text += &format!("export type {name} = {};\n", TYPESCRIPT.of(schema));
            continue;
        };
        text += &format!("export interface {name} {{\n");
        for Property { name, schema, is_required } in properties {
            let mark = if is_required { "" } else { "?" };
            text +=
                &format!("{}  {name}{mark}: {};\n", comment("  ", schema), TYPESCRIPT.of(schema));
        }
        text += "}\n";
    }
    text
}

fn python(types: &Map<String, Value>) -> String {
    let docstring = |schema| {
        summary(schema).map(|text| format!("    \"\"\"{text}\"\"\"\n")).unwrap_or_default()
    };
    let is_record =
        |name: &&str| types.get(*name).is_some_and(|schema| properties(schema).is_some());
    let mut text = format!(
        "\"\"\"{NOTICE}\"\"\"\n\nfrom __future__ import annotations\n\n\
         from types import MappingProxyType\nfrom typing import Any, Literal, TypeAlias\n\n\
         from ._record import Record\n\n"
    );
    for (name, schema) in types.iter().filter(|(name, _)| !is_record(&name.as_str())) {
        text += &format!("{name}: TypeAlias = {}\n", PYTHON.of(schema));
    }
    for (name, schema) in types {
        let Some(properties) = properties(schema) else { continue };
        text += &format!("\n\nclass {name}(Record):\n{}\n", docstring(schema));
        let mut nested = Vec::new();
        for Property { name, schema, is_required } in properties {
            let mark = if PYTHON_KEYWORDS.contains(&name) { "_" } else { "" };
            let kind = match PYTHON.of(schema) {
                kind if is_required => kind,
                kind => format!("{} | None = None", kind.trim_end_matches(" | None")),
            };
            text += &format!("    {name}{mark}: {kind}\n{}", docstring(schema));
            let inner = [schema, &schema["items"], &schema["anyOf"][0]].into_iter();
            nested.extend(
                inner
                    .filter_map(reference)
                    .find(is_record)
                    .map(|kind| format!("{name:?}: {kind:?}")),
            );
        }
        if !nested.is_empty() {
            text += &format!("    _nested = MappingProxyType({{{}}})\n", nested.join(", "));
        }
    }
    text
}
