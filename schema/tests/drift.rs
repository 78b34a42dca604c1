use std::fs;

use memwit_schema::{Schema, checked_in};

#[test]
fn the_generated_files_are_what_the_wit_gives() {
    for (path, text) in checked_in(&Schema::read("../wit").unwrap()) {
        let stored = fs::read_to_string(format!("../{path}")).unwrap();
        assert!(
            stored.replace("\r\n", "\n") == text,
            "{path} differs from the WIT; run `cargo run -p memwit-schema`"
        );
    }
}
