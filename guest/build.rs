//! Generates the component's bindings from `wit/`.

use std::path::PathBuf;
use std::{env, fs};

use memwit_schema::{Schema, rust};

fn main() -> anyhow::Result<()> {
    println!("cargo::rerun-if-changed=../wit");
    let bindings = rust::guest_bindings(&Schema::read("../wit")?);
    fs::write(
        PathBuf::from(env::var("OUT_DIR")?).join("bindings.rs"),
        bindings,
    )?;
    Ok(())
}
