//! The Rust library's builders and answers, as calls of its two macros.

use super::{comment, joined, spelt};
use crate::{Kind, Schema, Type, snake, type_name};

/// A builder for `options`, and for the record of each parameter called `request`.
pub fn requests(schema: &Schema) -> String {
    let parameters = schema.exports.iter().flat_map(|export| &export.parameters);
    let built = parameters.filter(|it| matches!(&*it.name, "options" | "request"));
    let mut names: Vec<&str> = built.filter_map(|it| it.ty.name()).collect();
    // The method takes its one field.
    names.retain(|name| *name != "statistics-request");
    let records = schema.types.iter().filter(|it| names.contains(&&*it.name));
    joined(records, |record| {
        let fields = joined(&record.members, |field| {
            let taken = match field.ty.given() {
                Type::Bool => "bool",
                Type::U32 | Type::U64 => "u64",
                Type::String | Type::Time => "&str",
                Type::Named(name) if schema.definition(name).kind == Kind::Enum => {
                    "impl AsRef<str> + Serialize"
                }
                Type::List(item)
                    if item
                        .name()
                        .is_none_or(|it| schema.definition(it).kind == Kind::Enum) =>
                {
                    "&[&str]"
                }
                _ => "impl Serialize",
            };
            format!(
                "{}{} = {:?}: {taken},\n",
                comment(&field.docs),
                snake(&field.name),
                field.json
            )
        });
        format!(
            "request! {{\n{}{} {{\n{fields}}}\n}}\n",
            comment(&record.docs),
            type_name(&record.name)
        )
    })
}

/// Each export's answer, with its report beside its fields.
pub fn answers(schema: &Schema) -> String {
    let records = schema.types.iter().filter(|it| schema.is_answer(&it.name));
    joined(records, |record| {
        let fields = joined(&record.members, |field| {
            format!(
                "{}{}: {},\n",
                comment(&field.docs),
                snake(&field.name),
                spelt(&field.ty, "types::")
            )
        });
        format!(
            "answer! {{\n{}{} {{\n{fields}}}\n}}\n",
            comment(&record.docs),
            type_name(&record.name)
        )
    })
}
