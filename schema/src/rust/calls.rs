//! The exports as one trait, and what joins it to the JSON form and to each end of the component.

use super::{joined, spelt};
use crate::{Export, Kind, Member, Schema, Type, snake, type_name};

const MODULE: &str = "memwit_types::";

fn parameters(export: &Export, module: &str) -> String {
    joined(&export.parameters, |it| {
        format!("{}: {}, ", it.json, spelt(&it.ty, module))
    })
}

fn arguments(export: &Export) -> String {
    joined(&export.parameters, |it| format!("{}, ", it.json))
}

fn answer(export: &Export, module: &str) -> String {
    let beside = if export.job { "Step" } else { "Notices" };
    format!("({module}{}, {module}{beside})", type_name(&export.answer))
}

/// The trait `Exports`, with the dispatch and the table of arguments that `json` uses.
pub fn calls(schema: &Schema) -> String {
    let methods = joined(&schema.exports, |export| {
        let (name, parameters) = (snake(&export.name), parameters(export, ""));
        format!(
            "fn {name}(&self, {parameters}) -> Result<{}, Self::Error>;\n",
            answer(export, "")
        )
    });
    let arms = joined(&schema.exports, |export| {
        let reads = joined(&export.parameters, |parameter| {
            let name = &parameter.json;
            match (&**name, &parameter.ty) {
                ("options" | "feed" | "cursor", _) => String::new(),
                ("request", _) => "let request = given.request()?;\n".into(),
                (_, Type::Json) => format!("let {name} = json::text(given.required({name:?})?);\n"),
                (_, Type::Option(ty)) if **ty == Type::Json => {
                    format!(
                        "let {name} = given.optional::<Option<_>>({name:?})?.map(json::text);\n"
                    )
                }
                (_, ty) if ty.has_default() => format!("let {name} = given.optional({name:?})?;\n"),
                _ => format!("let {name} = given.required({name:?})?;\n"),
            }
        });
        let (name, method, arguments) = (&export.name, snake(&export.name), arguments(export));
        format!(
            "{name:?} => {{\n{reads}given.finish(export)?;\nexports.{method}({arguments}).map(json::step)\n}}\n"
        )
    });
    let table = joined(&schema.exports, |export| {
        let is_fed = export.parameters.iter().any(|it| it.name == "feed");
        let flat = export
            .parameters
            .iter()
            .flat_map(|it| match (&*it.name, &it.ty) {
                ("request", Type::Named(name)) => Vec::from_iter(&schema.definition(name).members),
                ("options" | "feed" | "cursor", _) => Vec::new(),
                _ => vec![it],
            });
        let arguments = joined(flat, |it| {
            format!("({:?}, json::Shape::{}), ", it.json, shape(schema, it))
        });
        format!(
            "json::Signature {{ name: {:?}, is_fed: {is_fed}, arguments: &[{arguments}] }},\n",
            export.name
        )
    });
    format!(
        "/// Every export, as `wit/` describes it.
         pub trait Exports {{\ntype Error: From<Failure>;\n{methods}}}

         #[allow(clippy::too_many_lines)]
         pub(crate) fn dispatch<E: Exports>(
             exports: &E, export: &str, mut given: json::Arguments, options: Options, feed: Feed, cursor: Option<String>,
         ) -> Result<(serde_json::Value, Step), E::Error> {{
             match export {{\n{arms}_ => Err(json::no_export(export).into()),\n}}
         }}

         pub(crate) const SIGNATURES: &[json::Signature] = &[\n{table}];\n"
    )
}

fn shape(schema: &Schema, member: &Member) -> &'static str {
    match member.ty.given() {
        Type::String if !member.ty.has_default() => "RequiredText",
        Type::String | Type::Time => "Text",
        Type::Named(name) if schema.definition(name).kind == Kind::Enum => "Text",
        Type::List(item) if **item == Type::String => "Texts",
        Type::U32 | Type::U64 | Type::S64 => "Count",
        Type::Bool => "Flag",
        _ => "Other",
    }
}

/// Runs wit-bindgen on the types of `memwit-types`, and passes each export on to `EXPORTS`.
pub fn guest_bindings(schema: &Schema) -> String {
    let with = joined(&schema.types, |it| {
        format!(
            "\"{}/{}\": {MODULE}{},\n",
            it.interface,
            it.name,
            type_name(&it.name)
        )
    });
    let interfaces = schema.exports.chunk_by(|a, b| a.interface == b.interface);
    let impls = joined(interfaces, |exports| {
        let module = exports[0]
            .interface
            .split(['/', '@'])
            .nth(1)
            .map(snake)
            .unwrap_or_default();
        let functions = joined(exports, |export| {
            let (name, parameters) = (snake(&export.name), parameters(export, MODULE));
            let (answer, arguments) = (answer(export, MODULE), arguments(export));
            format!(
                "fn {name}({parameters}) -> Result<{answer}, {MODULE}Failure> {{
                     {MODULE}Exports::{name}(&EXPORTS, {arguments}).map_err(Into::into)
                 }}\n"
            )
        });
        format!(
            "impl wit::exports::memwit::memory::{module}::Guest for Component {{\n{functions}}}\n"
        )
    });
    format!(
        "mod wit {{ wit_bindgen::generate!({{ path: \"../wit\", world: \"memwit\", with: {{\n{with}}} }}); }}\n{impls}"
    )
}

/// Implements `Exports` for the host's `Call`.
pub fn host_bindings(schema: &Schema) -> String {
    let methods = joined(&schema.exports, |export| {
        let (name, parameters) = (snake(&export.name), parameters(export, MODULE));
        format!(
            "fn {name}(&self, {parameters}) -> Result<{}> {{ self.invoke(({:?}, {:?}), ({})) }}\n",
            answer(export, MODULE),
            export.interface,
            export.name,
            arguments(export),
        )
    });
    format!("impl {MODULE}Exports for Call<'_> {{\ntype Error = Error;\n{methods}}}\n")
}
