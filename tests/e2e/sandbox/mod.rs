//! Neither a component, nor a workspace, nor the compile cache is trusted.

mod cache;
mod confinement;
mod hostile;
#[cfg(unix)]
mod workspace;

use std::fs;
use std::process::Command;

use wit_component::{ComponentEncoder, StringEncoding, embed_component_metadata};
use wit_parser::{Resolve, SizeAlign, Type, WorldId, WorldItem};

use crate::support::{Project, repository};

/// A test component: `guest.wat` around these instructions and this text.
fn guest(body: &str, text: &str) -> Vec<u8> {
    let mut resolve = Resolve::default();
    let (package, _) = resolve.push_dir(repository("wit")).unwrap();
    let world = resolve.select_world(&[package], None).unwrap();
    let escaped: String = text.bytes().map(|byte| format!("\\{byte:02x}")).collect();
    let wat = include_str!("guest.wat")
        .replace("STUBS", &stubs(&resolve, world))
        .replace("CURSOR", &cursor_offset(&resolve).to_string())
        .replace("BODY", body)
        .replace("LENGTH", &text.len().to_string())
        .replace("TEXT", &escaped);
    let mut module = wat::parse_str(wat).unwrap();
    embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8).unwrap();
    let encoder = ComponentEncoder::default().module(&module);
    encoder.unwrap().encode().unwrap()
}

/// The exports that `guest.wat` lacks, each of which traps.
fn stubs(resolve: &Resolve, world: WorldId) -> String {
    let mut stubs = String::new();
    for (key, item) in &resolve.worlds[world].exports {
        let WorldItem::Interface { id, .. } = item else {
            panic!("the world exports only interfaces")
        };
        for name in resolve.interfaces[*id].functions.keys() {
            let export = format!("{}#{name}", resolve.name_world_key(key));
            if !include_str!("guest.wat").contains(&format!("{export:?}")) {
                // `options` is too large to be passed flat, so the arguments are behind one pointer.
                stubs +=
                    &format!("(func (export {export:?}) (param i32) (result i32) unreachable)");
            }
        }
    }
    stubs
}

/// Where the step's cursor lies in the result of `maintain`: after its tag and its answer.
fn cursor_offset(resolve: &Resolve) -> usize {
    let mut types = resolve.types.iter();
    let (maintained, _) = types
        .find(|(_, it)| it.name.as_deref() == Some("maintained"))
        .unwrap();
    let mut sizes = SizeAlign::default();
    sizes.fill(resolve);
    8 + sizes.size(&Type::Id(maintained)).size_wasm32()
}

/// The binary running `wasm`, with a compile cache of the project's own.
fn running(project: &Project, wasm: &[u8]) -> Command {
    let file = project.outside("guest.wasm");
    fs::write(&file, wasm).unwrap();
    let mut command = project.command();
    command
        .env("MEMWIT_CACHE_DIR", project.outside("cache"))
        .arg("--json")
        .arg("--component")
        .arg(file);
    command
}
