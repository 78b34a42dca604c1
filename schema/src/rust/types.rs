//! The types of `memwit-types`: plain data with the JSON form, which both ends of the component use.

use super::{comment, joined, spelt};
use crate::{Definition, Kind, Member, Schema, Type, snake, type_name};

const ACROSS: &str = "cfg_attr(feature = \"wasmtime\", derive(ComponentType, Lift, Lower)";

pub fn types(schema: &Schema) -> String {
    joined(&schema.types, |definition| {
        let code = match definition.kind {
            Kind::Record => record(schema, definition),
            Kind::Enum => enumeration(definition),
            Kind::Variant => variant(definition),
        };
        comment(&definition.docs) + &code
    })
}

fn head(member: &Member) -> String {
    let (docs, name) = (comment(&member.docs), &member.name);
    format!("{docs}#[cfg_attr(feature = \"wasmtime\", component(name = {name:?}))]\n")
}

fn record(schema: &Schema, record: &Definition) -> String {
    let name = type_name(&record.name);
    let fields = joined(&record.members, |field| {
        let mut serde = format!("rename = {:?}", field.json);
        if field.ty.has_default() {
            serde += ", default";
        }
        if field.omit {
            serde += ", skip_serializing_if = \"crate::json::is_default\"";
        }
        match &field.ty {
            Type::Json => serde += ", with = \"crate::json::embedded\"",
            Type::Map(_) => {
                serde += &format!(", with = \"serde_with::As::<{}>\"", pairs(&field.ty))
            }
            _ => {}
        }
        let (ident, ty) = (snake(&field.name), spelt(&field.ty, ""));
        format!("{}#[serde({serde})]\npub {ident}: {ty},\n", head(field))
    });
    let mut text = format!(
        "#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]\n#[{ACROSS}, component(record))]\n"
    );
    if schema.is_input(&record.name) && !record.open {
        text += "#[serde(deny_unknown_fields)]\n";
    }
    if record
        .members
        .iter()
        .all(|field| is_plain(schema, field.ty.given()))
    {
        // wit-bindgen passes a list of numbers as it lies in memory.
        text += "#[derive(Copy)]\n#[repr(C)]\n";
    }
    text + &format!("pub struct {name} {{\n{fields}}}\n")
}

fn is_plain(schema: &Schema, ty: &Type) -> bool {
    match ty {
        Type::Bool | Type::U8 | Type::U32 | Type::U64 | Type::S64 | Type::F64 | Type::Unit => true,
        Type::Named(name) => {
            let mut members = schema.definition(name).members.iter();
            members.all(|member| is_plain(schema, member.ty.given()))
        }
        _ => false,
    }
}

fn pairs(ty: &Type) -> String {
    match ty {
        Type::Map(value) => format!("serde_with::Map<serde_with::Same, {}>", pairs(value)),
        _ => "serde_with::Same".into(),
    }
}

fn enumeration(definition: &Definition) -> String {
    let (name, noun) = (type_name(&definition.name), &definition.name);
    let cases = joined(&definition.members, |case| {
        format!("{}{},\n", head(case), type_name(&case.name))
    });
    let names = joined(&definition.members, |case| {
        format!("{} = {:?},", type_name(&case.name), case.json)
    });
    format!(
        "#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
         #[{ACROSS}, component(enum))]
         #[repr(u8)]
         pub enum {name} {{\n{cases}}}
         named_cases!({name}, {noun:?}, {names});\n"
    )
}

fn variant(definition: &Definition) -> String {
    let name = type_name(&definition.name);
    let is_json = definition.members.iter().any(|case| case.name == "json");
    let cases = joined(&definition.members, |case| {
        let alias = format!(
            "#[serde(rename = {:?}, alias = {:?})]",
            case.json,
            snake(&case.json)
        );
        let serde = if is_json { "" } else { &alias };
        format!(
            "{}{serde}{}({}),\n",
            head(case),
            type_name(&case.name),
            spelt(&case.ty, "")
        )
    });
    let (derive, by_hand) = if is_json {
        ("", format!("always_json!({name});"))
    } else {
        (", Deserialize", String::new())
    };
    format!(
        "#[derive(Clone, Debug, PartialEq{derive})]
         #[{ACROSS}, component(variant))]
         pub enum {name} {{\n{cases}}}\n{by_hand}\n"
    )
}
