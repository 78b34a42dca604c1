//! The JSON form as Python's typed dictionaries.

use crate::{Definition, Kind, Member, Schema, Type, type_name};

const OPENING: &str = r#"# Generated from wit/ by `cargo run -p memwit-schema`.
# ruff: noqa: E501
# fmt: off
"""The JSON form of the WIT's types. A report is the object that `memwit --json` prints."""

from datetime import date
from typing import Any, Literal, NotRequired, TypedDict
"#;

const REPORT: &str = r#"

class Report(Notices):
    """What every report has."""

    #: Only if a job ended in failure but has results to tell of.
    error: NotRequired[Failure]
"#;

/// Python's keywords that could name a field, which a class statement cannot declare.
const KEYWORDS: [&str; 8] = [
    "as", "async", "class", "from", "global", "import", "in", "pass",
];

pub fn types(schema: &Schema) -> String {
    let mut text = OPENING.to_owned();
    for definition in schema.public() {
        let name = type_name(&definition.name);
        if definition.kind == Kind::Enum {
            let cases = definition
                .members
                .iter()
                .map(|case| format!("{:?}", case.json));
            text += &format!("\n{}", comment(&definition.docs, ""));
            text += &format!("{name} = Literal[{}]\n", Vec::from_iter(cases).join(", "));
            continue;
        }
        // Python's methods take these as keyword arguments.
        if definition.name.ends_with("-request") {
            continue;
        }
        let is_answer = schema.is_answer(&definition.name);
        if !is_answer {
            text += &class(schema, definition, &name, "TypedDict");
        } else if schema.users_of(&definition.name).next().is_some() {
            text += &class(schema, definition, &format!("{name}Fields"), "TypedDict");
        }
        if is_answer {
            text += &class(schema, definition, &name, "Report");
        }
        if definition.name == "notices" {
            text += REPORT;
        }
    }
    text
}

fn class(schema: &Schema, record: &Definition, name: &str, base: &str) -> String {
    let is_input = schema.is_input(&record.name);
    let annotation = |field: &Member| {
        if field.omit || (is_input && field.ty.has_default()) {
            format!("NotRequired[{}]", spelt(schema, field.ty.given()))
        } else {
            spelt(schema, &field.ty)
        }
    };
    let is_inherited = |field: &&Member| base == "Report" && field.json == "error";
    let own = record.members.iter().filter(|field| !is_inherited(field));
    let (reserved, plain): (Vec<_>, Vec<_>) =
        own.partition(|field| KEYWORDS.contains(&&*field.json));
    let mut text = format!("\n\nclass {name}({base}):\n");
    if !reserved.is_empty() {
        let pairs = reserved
            .iter()
            .map(|field| format!("{:?}: {}", field.json, annotation(field)));
        let pairs = Vec::from_iter(pairs).join(", ");
        text = format!(
            "\n_{name} = TypedDict(\"_{name}\", {{{pairs}}})\n\n\nclass {name}(_{name}, {base}):\n"
        );
    }
    if !record.docs.is_empty() {
        text += &format!("    \"\"\"{}\"\"\"\n\n", record.docs.join(" "));
    }
    for field in plain {
        text += &format!(
            "{}    {}: {}\n",
            comment(&field.docs, "    "),
            field.json,
            annotation(field)
        );
    }
    text
}

fn spelt(schema: &Schema, ty: &Type) -> String {
    match ty {
        Type::Bool => "bool".into(),
        Type::U8 | Type::U32 | Type::U64 | Type::S64 => "int".into(),
        Type::F64 => "float".into(),
        Type::String => "str".into(),
        Type::Time => "str | date".into(),
        Type::Json | Type::Unit | Type::Bytes => "Any".into(),
        Type::Option(ty) => format!("{} | None", spelt(schema, ty)),
        Type::List(ty) => format!("list[{}]", spelt(schema, ty)),
        Type::Map(ty) => format!("dict[str, {}]", spelt(schema, ty)),
        Type::Named(name) if schema.is_answer(name) => format!("{}Fields", type_name(name)),
        Type::Named(name) => type_name(name),
    }
}

fn comment(docs: &[String], indent: &str) -> String {
    match docs {
        [] => String::new(),
        _ => format!("{indent}#: {}\n", docs.join(" ")),
    }
}
