//! Builds the guest for WebAssembly and wraps it as the component that this crate embeds. A
//! release build also embeds it as native code, so that no first run has to compile it.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use memwit_schema::{Schema, rust};
use sha2::{Digest, Sha256};

const TARGET: &str = "wasm32-unknown-unknown";

fn main() -> ExitCode {
    let Err(error) = embed() else {
        return ExitCode::SUCCESS;
    };
    println!("cargo::error={}", format!("{error:#}").replace('\n', " "));
    // Only then does cargo show what the nested one printed.
    ExitCode::FAILURE
}

fn embed() -> Result<()> {
    let manifest_dir = path_var("CARGO_MANIFEST_DIR")?;
    let root = manifest_dir
        .parent()
        .context("the host crate has no parent folder")?;
    let out = path_var("OUT_DIR")?;
    for input in [
        "encoder/src",
        "encoder/Cargo.toml",
        "guest/src",
        "guest/prompts",
        "guest/Cargo.toml",
        "host/precompile",
        "guest/build.rs",
        "index/src",
        "schema/src",
        "text/src",
        "types/src",
        "wit",
        "Cargo.toml",
        "Cargo.lock",
    ]
    .map(|input| root.join(input))
    {
        // Cargo would rerun this script on every build for a path that is missing.
        if input.exists() {
            println!("cargo::rerun-if-changed={}", input.display());
        }
    }

    generate(root, &out)?;
    ensure_target()?;
    let module = build_guest(root, &out)?;
    let component = wit_component::ComponentEncoder::default()
        .validate(true)
        .module(&module)
        .and_then(|mut encoder| encoder.encode())
        .context("cannot wrap the guest as a component")?;
    println!(
        "cargo::rustc-env=MEMWIT_COMPONENT_SHA256={:x}",
        Sha256::digest(&component)
    );
    fs::write(out.join("memwit.wasm"), component).context("cannot save the component")?;
    precompile(root, &out)
}

/// Writes the library's builders, answers and calls from the WIT.
fn generate(root: &Path, out: &Path) -> Result<()> {
    let schema = Schema::read(root.join("wit"))?;
    fs::write(out.join("requests.rs"), rust::requests(&schema))?;
    fs::write(out.join("answers.rs"), rust::answers(&schema))?;
    fs::write(out.join("bindings.rs"), rust::host_bindings(&schema))?;
    Ok(())
}

fn is_release() -> bool {
    env::var("PROFILE").is_ok_and(|profile| profile == "release")
}

/// Build, test and clippy each have an OUT_DIR, `<profile>/build/<crate>/out`; they share this.
fn nested_target_dir(out: &Path) -> PathBuf {
    out.ancestors().nth(3).unwrap_or(out).join("guest")
}

/// Returns a cargo that builds in a folder of its own, since the outer one has locked the usual.
fn nested_cargo(root: &Path, out: &Path) -> Result<Command> {
    let target_dir = nested_target_dir(out);
    let mut cargo = Command::new(path_var("CARGO")?);
    cargo
        .current_dir(root)
        .env("CARGO_TARGET_DIR", &target_dir)
        .env("CARGO_BUILD_BUILD_DIR", &target_dir)
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("CLIPPY_ARGS");
    Ok(cargo)
}

/// Writes `memwit.cwasm`, which is empty if the host is to compile the component when it runs.
fn precompile(root: &Path, out: &Path) -> Result<()> {
    let code = out.join("memwit.cwasm");
    let (builder, target) = (env::var("HOST")?, env::var("TARGET")?);
    // Cranelift is built with the builder's instruction set alone.
    let is_native = ["x86_64-", "aarch64-"]
        .iter()
        .any(|cpu| builder.starts_with(cpu) && target.starts_with(cpu));
    if !is_release() || !is_native {
        return fs::write(code, []).context("cannot write to the build folder");
    }
    let status = nested_cargo(root, out)?
        .args(["run", "--quiet", "--package", "memwit-precompile"])
        .args(["--profile", "precompile", "--target", &builder])
        .args(["--", &target])
        .args([out.join("memwit.wasm"), code])
        // The outer flags are for the target, which may not be this machine.
        .env("CARGO_ENCODED_RUSTFLAGS", "")
        .status()
        .context("cannot run cargo to precompile the component")?;
    ensure!(
        status.success(),
        "cannot precompile the component; the errors follow"
    );
    Ok(())
}

fn build_guest(root: &Path, out: &Path) -> Result<Vec<u8>> {
    let profile = if is_release() { "guest" } else { "guest-dev" };
    let mut flags = remap_cargo_home();
    flags.push("-Ctarget-feature=+simd128".to_owned());
    let mut cargo = nested_cargo(root, out)?;
    cargo
        .args([
            "rustc",
            "--quiet",
            "--package",
            "memwit-guest",
            "--target",
            TARGET,
            "--profile",
            profile,
        ])
        // Cargo skips link-time optimisation for a crate that is also built as an rlib.
        .args([
            "--lib",
            "--crate-type",
            "cdylib",
            "--",
            "-C",
            "link-arg=--compress-relocations",
        ])
        // The host's flags do not suit WebAssembly. The encoder needs SIMD in any case.
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    let status = cargo.status().context("cannot run cargo for the guest")?;
    ensure!(
        status.success(),
        "the guest does not compile; its errors follow"
    );
    let module = nested_target_dir(out)
        .join(TARGET)
        .join(profile)
        .join("memwit_guest.wasm");
    fs::read(&module).with_context(|| format!("cannot read {}", module.display()))
}

/// Returns the flags that keep the builder's home out of the component.
fn remap_cargo_home() -> Vec<String> {
    let home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")));
    let Some(sources) = home.and_then(|home| fs::read_dir(home.join("registry").join("src")).ok())
    else {
        return Vec::new();
    };
    let mut flags: Vec<_> = sources
        .flatten()
        .map(|dir| format!("--remap-path-prefix={}=crates", dir.path().display()))
        .collect();
    flags.sort();
    flags
}

/// `cargo install --git` does not read `rust-toolchain.toml`, so the target may be missing.
fn ensure_target() -> Result<()> {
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
    let added = Command::new("rustup")
        .args(["target", "add", TARGET])
        .status()
        .is_ok_and(|s| s.success());
    if added && installed() {
        println!("cargo::warning=added the {TARGET} target with rustup");
        return Ok(());
    }
    bail!("Rust's WebAssembly target is missing; run `rustup target add {TARGET}` and try again")
}

fn path_var(name: &str) -> Result<PathBuf> {
    env::var_os(name)
        .map(PathBuf::from)
        .with_context(|| format!("cargo did not set {name}"))
}
