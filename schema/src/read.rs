//! From WIT to a [`Schema`].

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use wit_parser::{Docs, Function, Resolve, TypeDef, TypeDefKind, WorldItem};

use crate::{Definition, Export, Kind, Member, Schema, Type, snake};

impl Schema {
    /// Reads the exports of the one world in a folder of WIT files.
    pub fn read(folder: impl AsRef<Path>) -> Result<Self> {
        let mut resolve = Resolve::new();
        let (package, _) = resolve.push_dir(folder)?;
        let world = resolve.select_world(&[package], None)?;
        let mut schema = Self {
            types: Vec::new(),
            exports: Vec::new(),
        };
        for item in resolve.worlds[world].exports.values() {
            let WorldItem::Interface { id, .. } = *item else {
                bail!("the world may export only interfaces");
            };
            let interface = resolve.id_of(id).context("an interface has no name")?;
            for (name, ty) in &resolve.interfaces[id].types {
                let read = definition(&resolve, &interface, name, &resolve.types[*ty]);
                if let Some(read) = read.with_context(|| format!("in the type {name}"))? {
                    let is_new = schema.types.iter().all(|it| it.name != *name);
                    ensure!(is_new, "two interfaces define {name}");
                    schema.types.push(read);
                }
            }
            for (name, function) in &resolve.interfaces[id].functions {
                let read = export(&resolve, &interface, function);
                schema
                    .exports
                    .push(read.with_context(|| format!("in the function {name}"))?);
            }
        }
        Ok(schema)
    }
}

/// None for an alias, which every `use` is too.
fn definition(
    resolve: &Resolve,
    interface: &str,
    name: &str,
    ty: &TypeDef,
) -> Result<Option<Definition>> {
    let mut members = Vec::new();
    let kind = match &ty.kind {
        TypeDefKind::Record(record) => {
            for field in &record.fields {
                let ty = type_of(resolve, field.ty)?;
                members.push(member(&field.name, snake(&field.name), ty, &field.docs));
            }
            Kind::Record
        }
        TypeDefKind::Enum(cases) => {
            for case in &cases.cases {
                members.push(member(
                    &case.name,
                    case.name.clone(),
                    Type::Unit,
                    &case.docs,
                ));
            }
            Kind::Enum
        }
        TypeDefKind::Variant(cases) => {
            for case in &cases.cases {
                let ty = type_of(resolve, case.ty.context("a variant's case needs a value")?)?;
                members.push(member(&case.name, case.name.clone(), ty, &case.docs));
            }
            Kind::Variant
        }
        _ => return Ok(None),
    };
    Ok(Some(Definition {
        name: name.to_owned(),
        kind,
        members,
        open: mark(&ty.docs, "@open").is_some(),
        interface: interface.to_owned(),
        docs: prose(&ty.docs),
    }))
}

fn member(name: &str, usual_json: String, ty: Type, docs: &Docs) -> Member {
    Member {
        name: name.to_owned(),
        json: mark(docs, "@json").map_or(usual_json, str::to_owned),
        ty,
        omit: mark(docs, "@omit").is_some(),
        docs: prose(docs),
    }
}

fn lines(docs: &Docs) -> impl Iterator<Item = &str> {
    docs.contents
        .iter()
        .flat_map(|text| text.lines())
        .map(str::trim)
}

fn mark<'d>(docs: &'d Docs, name: &str) -> Option<&'d str> {
    lines(docs)
        .find_map(|line| line.strip_prefix(name))
        .map(str::trim)
}

fn prose(docs: &Docs) -> Vec<String> {
    let lines = lines(docs).filter(|line| !line.starts_with('@'));
    lines.map(str::to_owned).collect()
}

fn export(resolve: &Resolve, interface: &str, function: &Function) -> Result<Export> {
    let mut parameters = Vec::new();
    for parameter in &function.params {
        let ty = type_of(resolve, parameter.ty)?;
        parameters.push(member(
            &parameter.name,
            snake(&parameter.name),
            ty,
            &Docs::default(),
        ));
    }
    let Some(TypeDefKind::Result(result)) = function.result.and_then(|ty| kind_of(resolve, ty))
    else {
        bail!("it must return a result");
    };
    let pair = result.ok.and_then(|ty| pair_in(resolve, ty));
    let (answer, beside) =
        pair.context("it must answer with a record, and `notices` or a `step`")?;
    Ok(Export {
        interface: interface.to_owned(),
        name: function.name.clone(),
        parameters,
        answer: type_of(resolve, answer)?
            .name()
            .context("the answer must be a record")?
            .to_owned(),
        job: type_of(resolve, beside)?.name() == Some("step"),
    })
}

fn kind_of(resolve: &Resolve, ty: wit_parser::Type) -> Option<&TypeDefKind> {
    match ty {
        wit_parser::Type::Id(id) => Some(&resolve.types[id].kind),
        _ => None,
    }
}

fn pair_in(
    resolve: &Resolve,
    ty: wit_parser::Type,
) -> Option<(wit_parser::Type, wit_parser::Type)> {
    match kind_of(resolve, ty)? {
        TypeDefKind::Tuple(tuple) if tuple.types.len() == 2 => {
            Some((tuple.types[0], tuple.types[1]))
        }
        _ => None,
    }
}

fn type_of(resolve: &Resolve, ty: wit_parser::Type) -> Result<Type> {
    use wit_parser::Type as Wit;
    let boxed = |ty| type_of(resolve, ty).map(Box::new);
    let defined = match ty {
        Wit::Bool => return Ok(Type::Bool),
        Wit::U8 => return Ok(Type::U8),
        Wit::U32 => return Ok(Type::U32),
        Wit::U64 => return Ok(Type::U64),
        Wit::S64 => return Ok(Type::S64),
        Wit::F64 => return Ok(Type::F64),
        Wit::String => return Ok(Type::String),
        Wit::Id(id) => &resolve.types[id],
        other => bail!("{other:?} has no JSON form"),
    };
    Ok(match (&defined.kind, defined.name.as_deref()) {
        (_, Some("json")) => Type::Json,
        (_, Some("time")) => Type::Time,
        (TypeDefKind::Type(aliased), _) => type_of(resolve, *aliased)?,
        (_, Some(name)) => Type::Named(name.to_owned()),
        (TypeDefKind::Option(inner), _) => Type::Option(boxed(*inner)?),
        (TypeDefKind::List(Wit::U8), _) => Type::Bytes,
        (TypeDefKind::List(item), _) => match pair_in(resolve, *item) {
            Some((Wit::String, value)) => Type::Map(boxed(value)?),
            _ => Type::List(boxed(*item)?),
        },
        (other, _) => bail!("a {} has no JSON form", other.as_str()),
    })
}
