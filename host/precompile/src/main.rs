//! `memwit-precompile TARGET COMPONENT OUTPUT`, which `host/build.rs` runs in a release build.
//!
//! As a dependency of that script, wasmtime would be compiled twice in every debug build too.

use std::{env, fs};

use wasmtime::{Config, Engine, Result, bail};

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [target, component, output] = arguments.as_slice() else {
        bail!("usage: memwit-precompile TARGET COMPONENT OUTPUT");
    };
    // The host loads only code that was made with the settings of its own `engine()`. The part
    // `cold-start` of release/check fails if the two differ.
    let mut config = Config::new();
    config
        .epoch_interruption(true)
        .wasm_backtrace_max_frames(None)
        .generate_address_map(false)
        .native_unwind_info(target.contains("windows"));
    // With a named target, the code does not depend on the builder's own processor.
    config.target(target)?;
    if target.starts_with("x86_64") {
        // SAFETY: wasmtime refuses to load the code on a processor without these instructions.
        unsafe { config.cranelift_flag_enable("x86-64-v3") };
    }
    let code = Engine::new(&config)?.precompile_component(&fs::read(component)?)?;
    Ok(fs::write(output, code)?)
}
