//! Generates the types from `wit/`.

use std::path::PathBuf;
use std::{env, fs};

use memwit_schema::{Schema, rust};

fn main() -> anyhow::Result<()> {
    println!("cargo::rerun-if-changed=../wit");
    let schema = Schema::read("../wit")?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(
        out.join("types.rs"),
        rust::types(&schema) + &rust::calls(&schema),
    )?;
    Ok(())
}
