//! Every module of the guest imports only earlier layers, and no folder has an import cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

const LAYERS: [&str; 10] = [
    "base",
    "storage",
    "memory",
    "legacy",
    "summarise",
    "recall",
    "clients",
    "jobs",
    "api",
    "bindings",
];

type Module = Vec<String>;

/// Reads every source file below `folder`, by its module's path.
fn read_sources(folder: &Path, module: &[String], sources: &mut BTreeMap<Module, String>) {
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let mut inner = module.to_vec();
        inner.extend((name != "mod" && name != "lib").then_some(name));
        if path.is_dir() {
            read_sources(&path, &inner, sources);
        } else if !inner.is_empty() && path.extension().is_some_and(|extension| extension == "rs") {
            sources.insert(inner, std::fs::read_to_string(path).unwrap());
        }
    }
}

/// Expands the path that `tokens` start with, which may end in a `{a, b::c}` tree.
fn expand(tokens: &[TokenTree], mut path: Module, paths: &mut Vec<Module>) {
    for token in tokens {
        match token {
            TokenTree::Ident(name) if name != "as" => path.push(name.to_string()),
            TokenTree::Punct(mark) if mark.as_char() == ':' => {}
            TokenTree::Group(tree) if tree.delimiter() == Delimiter::Brace => {
                let inner: Vec<TokenTree> = tree.stream().into_iter().collect();
                for branch in inner.split(|token| token.to_string() == ",") {
                    expand(branch, path.clone(), paths);
                }
                return;
            }
            _ => break,
        }
    }
    paths.push(path);
}

/// Finds each path that starts with `crate` or `super`, also inside macros, with its line.
fn find_paths(code: TokenStream, found: &mut Vec<(usize, Module)>) {
    let tokens: Vec<TokenTree> = code.into_iter().collect();
    for (place, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(group) => find_paths(group.stream(), found),
            TokenTree::Ident(name) if name == "crate" || name == "super" => {
                let mut paths = Vec::new();
                expand(&tokens[place..], Vec::new(), &mut paths);
                found.extend(
                    paths
                        .into_iter()
                        .map(|path| (name.span().start().line, path)),
                );
            }
            _ => {}
        }
    }
}

fn reaches(edges: &BTreeSet<(Module, Module)>, from: &Module, to: &Module) -> bool {
    let mut seen = BTreeSet::from([from]);
    let mut waiting = vec![from];
    while let Some(module) = waiting.pop() {
        let next = edges.iter().filter(|(source, _)| source == module);
        waiting.extend(
            next.map(|(_, target)| target)
                .filter(|target| seen.insert(target)),
        );
    }
    seen.contains(to)
}

/// Finds the faults in `sources`. With no `layers`, it looks only for cycles.
fn faults(sources: &BTreeMap<Module, String>, layers: &[&str]) -> Vec<String> {
    let rank = |module: &Module| {
        layers
            .iter()
            .position(|layer| *layer == module[0])
            .or(layers.is_empty().then_some(0))
    };
    let mut faults = Vec::new();
    let mut edges = BTreeSet::new();
    for (module, source) in sources {
        if rank(module).is_none() {
            faults.push(format!("{} is in no layer", module.join("/")));
        }
        let code = source.split("\n#[cfg(test)]").next().unwrap();
        let mut paths = Vec::new();
        find_paths(code.parse().unwrap(), &mut paths);
        for (line, path) in paths.into_iter().filter(|(_, path)| path.len() > 1) {
            let place = format!("{}:{line}", module.join("/"));
            let start = if path[0] == "super" {
                &module[..module.len() - 1]
            } else {
                &[]
            };
            let target = [start, &path[1..]].concat();
            if path[1] == "super" {
                faults.push(format!("{place} uses super::super"));
            } else if rank(&target).is_none() || rank(&target) > rank(module) {
                faults.push(format!(
                    "{place} imports {}, which is not below it",
                    target[0]
                ));
            }
            // The two modules, or their ancestors, that lie side by side in one folder.
            let shared = module
                .iter()
                .zip(&target)
                .take_while(|(a, b)| a == b)
                .count();
            if let Some((from, to)) = module.get(..=shared).zip(target.get(..=shared))
                && sources.contains_key(to)
            {
                edges.insert((from.to_vec(), to.to_vec()));
            }
        }
    }
    for (from, to) in edges.iter().filter(|(from, to)| reaches(&edges, to, from)) {
        faults.push(format!(
            "{} imports {} in a cycle",
            from.join("/"),
            to.join("/")
        ));
    }
    faults
}

#[test]
fn the_guest_keeps_its_layers() {
    let mut sources = BTreeMap::new();
    read_sources(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("src"),
        &[],
        &mut sources,
    );
    assert!(
        LAYERS
            .iter()
            .all(|layer| sources.contains_key(&vec![layer.to_string()]))
    );
    assert_eq!(faults(&sources, &LAYERS), [""; 0]);
}

#[test]
fn the_host_has_no_import_cycle() {
    let mut sources = BTreeMap::new();
    read_sources(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("../host/src"),
        &[],
        &mut sources,
    );
    assert!(sources.len() > 20);
    assert_eq!(faults(&sources, &[]), [""; 0]);
}

#[test]
fn each_kind_of_bad_import_is_found() {
    let sources = [
        ("base/id", "\nuse crate::{base::text, jobs::record};"),
        (
            "memory/item",
            "fn f() { format!(\"{}\", crate::api::status()); }",
        ),
        ("memory/log", "use super::session::Session;"),
        ("memory/log/line", "use super::super::item;"),
        ("memory/session", "use crate::memory::log::{self, Log};"),
        ("misc", "use crate::base::id;"),
    ];
    let sources =
        sources.map(|(path, code)| (path.split('/').map(String::from).collect(), code.to_owned()));
    let found = faults(&sources.into(), &LAYERS);
    for expected in [
        "base/id:2 imports jobs, which is not below it",
        "memory/item:1 imports api, which is not below it",
        "memory/log/line:1 uses super::super",
        "misc is in no layer",
        "memory/log imports memory/session in a cycle",
    ] {
        assert!(
            found.iter().any(|fault| fault == expected),
            "{expected} is not in {found:?}"
        );
    }
}
