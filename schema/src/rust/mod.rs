//! The Rust code that the build scripts include.

mod calls;
mod library;
mod types;

pub use calls::{calls, guest_bindings, host_bindings};
pub use library::{answers, requests};
pub use types::types;

use crate::{Type, type_name};

/// Spells a type, with `module` before each of the schema's own names.
fn spelt(ty: &Type, module: &str) -> String {
    match ty {
        Type::Unit => "()".into(),
        Type::Bool => "bool".into(),
        Type::U8 => "u8".into(),
        Type::U32 => "u32".into(),
        Type::U64 => "u64".into(),
        Type::S64 => "i64".into(),
        Type::F64 => "f64".into(),
        Type::String | Type::Time | Type::Json => "String".into(),
        Type::Bytes => "Vec<u8>".into(),
        Type::Option(ty) => format!("Option<{}>", spelt(ty, module)),
        Type::List(ty) => format!("Vec<{}>", spelt(ty, module)),
        Type::Map(ty) => format!("Vec<(String, {})>", spelt(ty, module)),
        Type::Named(name) => format!("{module}{}", type_name(name)),
    }
}

fn comment(docs: &[String]) -> String {
    docs.iter().map(|line| format!("/// {line}\n")).collect()
}

fn joined<T>(items: impl IntoIterator<Item = T>, each: impl FnMut(T) -> String) -> String {
    items.into_iter().map(each).collect()
}
