//! The exports of `wit/` as a [`Schema`], and the code that each language gets from it.
//!
//! The build scripts call [`rust`]. The files in [`checked_in`] are kept in the repository, since their
//! packages are built without cargo; `cargo run -p memwit-schema` writes them.
//!
//! ```
//! let schema = memwit_schema::Schema::read("../wit")?;
//! let recall = schema.exports.iter().find(|export| export.name == "recall");
//! assert_eq!(recall.map(|export| &*export.answer), Some("found"));
//! # anyhow::Ok(())
//! ```

mod python;
mod read;
pub mod rust;
mod typescript;

use heck::{ToSnakeCase, ToUpperCamelCase};
use serde::Serialize;

#[derive(Serialize)]
pub struct Schema {
    /// Each comes after those that it uses.
    pub types: Vec<Definition>,
    pub exports: Vec<Export>,
}

#[derive(Serialize)]
pub struct Definition {
    pub name: String,
    pub kind: Kind,
    /// A record's fields, or the cases of an enum or a variant.
    pub members: Vec<Member>,
    /// Whether an unknown field in its JSON form is ignored.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub open: bool,
    #[serde(skip)]
    pub interface: String,
    #[serde(skip)]
    pub docs: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Record,
    Enum,
    Variant,
}

/// A field, a case or a parameter.
#[derive(Serialize)]
pub struct Member {
    pub name: String,
    /// Its name in the JSON form.
    pub json: String,
    #[serde(rename = "type", skip_serializing_if = "Type::is_unit")]
    pub ty: Type,
    /// Whether the JSON form leaves it out when it is none, false or empty.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub omit: bool,
    #[serde(skip)]
    pub docs: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    /// Of an enum's case.
    Unit,
    Bool,
    U8,
    U32,
    U64,
    S64,
    F64,
    String,
    /// A string that a caller may give as a date.
    Time,
    Json,
    Bytes,
    Option(Box<Type>),
    List(Box<Type>),
    /// A list of pairs of a string and this type.
    Map(Box<Type>),
    Named(String),
}

#[derive(Serialize)]
pub struct Export {
    /// Such as `memwit:memory/facts@2.0.0`.
    pub interface: String,
    pub name: String,
    /// All of them, with `options`, `feed` and `cursor`.
    pub parameters: Vec<Member>,
    /// The name of a record.
    pub answer: String,
    /// Whether the answer comes with a `step`, and not just `notices`.
    pub job: bool,
}

impl Type {
    fn is_unit(&self) -> bool {
        *self == Self::Unit
    }

    /// Whether a caller may leave it out of the JSON form.
    fn has_default(&self) -> bool {
        matches!(
            self,
            Self::Bool | Self::Option(_) | Self::List(_) | Self::Map(_)
        )
    }

    /// The type inside an option, or else itself.
    fn given(&self) -> &Self {
        match self {
            Self::Option(inner) => inner,
            other => other,
        }
    }

    /// The name of the definition that it is, or holds.
    fn name(&self) -> Option<&str> {
        match self {
            Self::Named(name) => Some(name),
            Self::Option(inner) | Self::List(inner) | Self::Map(inner) => inner.name(),
            _ => None,
        }
    }
}

impl Schema {
    fn definition(&self, name: &str) -> &Definition {
        let found = self.types.iter().find(|it| it.name == name);
        found.expect("the WIT parser has resolved every name")
    }

    fn users_of(&self, name: &str) -> impl Iterator<Item = &Definition> {
        let types = self.types.iter();
        types.filter(move |it| {
            it.members
                .iter()
                .any(|member| member.ty.name() == Some(name))
        })
    }

    /// Whether callers give it, as a parameter or inside one.
    fn is_input(&self, name: &str) -> bool {
        let mut parameters = self.exports.iter().flat_map(|export| &export.parameters);
        parameters.any(|parameter| parameter.ty.name() == Some(name))
            || self.users_of(name).any(|user| self.is_input(&user.name))
    }

    fn is_answer(&self, name: &str) -> bool {
        self.exports.iter().any(|export| export.answer == name)
    }

    /// The definitions that a library's user meets. The others only drive jobs, or choose a case.
    fn public(&self) -> impl Iterator<Item = &Definition> {
        let is_plumbing = |name: &str| matches!(name, "feed" | "source" | "span" | "step");
        let types = self.types.iter();
        types.filter(move |it| it.kind != Kind::Variant && !is_plumbing(&it.name))
    }
}

/// A WIT interface cannot have a type and a function of one name, so such a type ends in `-report`.
fn type_name(name: &str) -> String {
    name.trim_end_matches("-report").to_upper_camel_case()
}

fn snake(name: &str) -> String {
    name.to_snake_case()
}

/// The generated files that the repository holds, by their paths from its root.
pub fn checked_in(schema: &Schema) -> [(&'static str, String); 3] {
    [
        ("sdk/node/src/core/reports.ts", typescript::types(schema)),
        ("sdk/node/src/core/schema.json", typescript::data(schema)),
        ("sdk/python/src/memwit/reports.py", python::types(schema)),
    ]
}
