//! Neither a component, nor a workspace, nor the compile cache is trusted.

mod cache;
mod confinement;
mod hostile;
#[cfg(unix)]
mod workspace;

use std::fs;
use std::process::Command;

use crate::support::Project;

/// A test component: `guest.wat` around these instructions and this text.
fn guest(body: &str, text: &str) -> Vec<u8> {
    importing("", body, text)
}

fn importing(imports: &str, body: &str, text: &str) -> Vec<u8> {
    let escaped: String = text.bytes().map(|byte| format!("\\{byte:02x}")).collect();
    let wat = include_str!("guest.wat")
        .replace("IMPORTS", imports)
        .replace("BODY", body)
        .replace("LENGTH", &text.len().to_string())
        .replace("TEXT", &escaped);
    wat::parse_str(wat).unwrap()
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
