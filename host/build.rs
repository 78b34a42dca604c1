//! Builds the guest for WebAssembly and wraps it as the component that this crate embeds.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use sha2::{Digest, Sha256};

const TARGET: &str = "wasm32-unknown-unknown";

fn main() -> ExitCode {
    match embed() {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            println!("cargo::error={}", message.replace('\n', " "));
            ExitCode::FAILURE
        }
    }
}

fn embed() -> Result<(), String> {
    let manifest_dir = path_var("CARGO_MANIFEST_DIR")?;
    let root = manifest_dir.parent().ok_or("the host crate has no parent folder")?;
    let out = path_var("OUT_DIR")?;
    for input in ["guest/src", "guest/prompts", "guest/Cargo.toml", "wit"].map(|input| root.join(input)) {
        // Cargo would rerun this script on every build for a path that is missing.
        if input.exists() {
            println!("cargo::rerun-if-changed={}", input.display());
        }
    }

    ensure_target()?;
    let module = build_guest(root, &out)?;
    let component = wit_component::ComponentEncoder::default()
        .validate(true)
        .module(&module)
        .and_then(|mut encoder| encoder.encode())
        .map_err(|error| format!("cannot wrap the guest as a component: {error:#}"))?;
    println!("cargo::rustc-env=MEMWIT_COMPONENT_SHA256={:x}", Sha256::digest(&component));
    fs::write(out.join("memwit.wasm"), component)
        .map_err(|error| format!("cannot save the component: {error}"))
}

fn build_guest(root: &Path, out: &Path) -> Result<Vec<u8>, String> {
    let profile = if env::var("PROFILE").is_ok_and(|p| p == "release") { "guest" } else { "guest-dev" };
    // Build, test and clippy each have an OUT_DIR, `<profile>/build/<crate>/out`; they share this.
    let target_dir = out.ancestors().nth(3).unwrap_or(out).join("guest");

    let mut cargo = Command::new(path_var("CARGO")?);
    cargo
        .current_dir(root)
        .args(["rustc", "--quiet", "--package", "memwit-guest", "--target", TARGET, "--profile", profile])
        // Cargo skips link-time optimisation for a crate that is also built as an rlib.
        .args(["--lib", "--crate-type", "cdylib", "--", "-C", "link-arg=--compress-relocations"])
        .env("CARGO_TARGET_DIR", &target_dir)
        .env("CARGO_BUILD_BUILD_DIR", &target_dir)
        // The host's flags do not suit WebAssembly. This one keeps the builder's home out of it.
        .env("CARGO_ENCODED_RUSTFLAGS", remap_cargo_home())
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("CLIPPY_ARGS");
    let status = cargo.status().map_err(|error| format!("cannot run cargo for the guest: {error}"))?;
    if !status.success() {
        return Err("the guest does not compile; its errors follow".into());
    }
    let module = target_dir.join(TARGET).join(profile).join("memwit_guest.wasm");
    fs::read(&module).map_err(|error| format!("cannot read {}: {error}", module.display()))
}

fn remap_cargo_home() -> String {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let Some(sources) = home.and_then(|home| fs::read_dir(home.join("registry").join("src")).ok()) else {
        return String::new();
    };
    let mut flags: Vec<_> =
        sources.flatten().map(|dir| format!("--remap-path-prefix={}=crates", dir.path().display())).collect();
    flags.sort();
    flags.join("\x1f")
}

/// `cargo install --git` does not read `rust-toolchain.toml`, so the target may be missing.
fn ensure_target() -> Result<(), String> {
    let rustc = path_var("RUSTC")?;
    let installed = || {
        Command::new(&rustc)
            .args(["--print", "target-libdir", "--target", TARGET])
            .output()
            .is_ok_and(|found| Path::new(String::from_utf8_lossy(&found.stdout).trim()).is_dir())
    };
    if installed() {
        return Ok(());
    }
    let added = Command::new("rustup").args(["target", "add", TARGET]).status().is_ok_and(|s| s.success());
    if added && installed() {
        println!("cargo::warning=added the {TARGET} target with rustup");
        return Ok(());
    }
    Err(format!("Rust's WebAssembly target is missing; run `rustup target add {TARGET}` and try again"))
}

fn path_var(name: &str) -> Result<PathBuf, String> {
    env::var_os(name).map(PathBuf::from).ok_or_else(|| format!("cargo did not set {name}"))
}
