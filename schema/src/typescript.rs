//! The JSON form as TypeScript types, and the schema as data for the Node host's conversions.

use serde::Serialize;

use crate::{Definition, Kind, Schema, Type, type_name};

const OPENING: &str = "\
// Generated from wit/ by `cargo run -p memwit-schema`.
// The JSON form of its types. A report is the object that `memwit --json` prints.

/** What every report has. */
export interface Report extends Notices {
  /** Only if a job ended in failure but has results to tell of. */
  error?: Failure;
}
";

pub fn types(schema: &Schema) -> String {
    let mut text = OPENING.to_owned();
    for definition in schema.public() {
        let name = type_name(&definition.name);
        text += "\n";
        text += &comment(&definition.docs, "");
        if definition.kind == Kind::Enum {
            let cases = definition
                .members
                .iter()
                .map(|case| format!("{:?}", case.json));
            text += &format!(
                "export type {name} = {};\n",
                Vec::from_iter(cases).join(" | ")
            );
        } else if !schema.is_answer(&definition.name) {
            text += &interface(schema, definition, &name);
        } else if schema.users_of(&definition.name).next().is_none() {
            text += &interface(schema, definition, &format!("{name} extends Report"));
        } else {
            text += &interface(schema, definition, &format!("{name}Fields"));
            text += &format!("\nexport interface {name} extends Report, {name}Fields {{}}\n");
        }
    }
    text += "\n/** Each export's report, by its name. */\nexport interface Reports {\n";
    for export in &schema.exports {
        text += &format!("  {:?}: {};\n", export.name, type_name(&export.answer));
    }
    text + "}\n"
}

fn interface(schema: &Schema, record: &Definition, head: &str) -> String {
    let is_input = schema.is_input(&record.name);
    let mut text = format!("export interface {head} {{\n");
    for field in &record.members {
        let (mark, ty) = if field.omit || (is_input && field.ty.has_default()) {
            ("?", field.ty.given())
        } else {
            ("", &field.ty)
        };
        text += &comment(&field.docs, "  ");
        text += &format!("  {}{mark}: {};\n", field.json, spelt(schema, ty, is_input));
    }
    text + "}\n"
}

fn spelt(schema: &Schema, ty: &Type, is_input: bool) -> String {
    let inner = |ty| spelt(schema, ty, is_input);
    match ty {
        Type::Bool => "boolean".into(),
        Type::U8 | Type::U32 | Type::U64 | Type::S64 | Type::F64 => "number".into(),
        Type::String => "string".into(),
        Type::Time => "string | Date".into(),
        Type::Json | Type::Unit | Type::Bytes => "unknown".into(),
        Type::Option(ty) => format!("{} | null", inner(ty)),
        Type::List(ty) if is_input => format!("readonly {}[]", inner(ty)),
        Type::List(ty) if ty.given() != &**ty => format!("({})[]", inner(ty)),
        Type::List(ty) => format!("{}[]", inner(ty)),
        Type::Map(ty) => format!("Record<string, {}>", inner(ty)),
        Type::Named(name) if schema.is_answer(name) => format!("{}Fields", type_name(name)),
        Type::Named(name) => type_name(name),
    }
}

fn comment(docs: &[String], indent: &str) -> String {
    match docs {
        [] => String::new(),
        _ => format!("{indent}/** {} */\n", docs.join(" ")),
    }
}

/// One line for each type and export, so that a change shows in a diff.
pub fn data(schema: &Schema) -> String {
    fn lines<T: Serialize>(items: &[T]) -> String {
        let line = |item| serde_json::to_string(item).expect("the schema has no map");
        Vec::from_iter(items.iter().map(line)).join(",\n")
    }
    let (types, exports) = (lines(&schema.types), lines(&schema.exports));
    format!("{{\"types\": [\n{types}\n],\n\"exports\": [\n{exports}\n]}}\n")
}
