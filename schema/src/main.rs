//! Writes the generated files that the repository holds.

use std::path::Path;

fn main() -> anyhow::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let schema = memwit_schema::Schema::read(root.join("wit"))?;
    for (path, text) in memwit_schema::checked_in(&schema) {
        std::fs::write(root.join(path), text)?;
    }
    Ok(())
}
