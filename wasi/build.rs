fn main() {
    // The linker otherwise pads every index to five bytes, which is a tenth of the file.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "wasi") {
        println!("cargo::rustc-link-arg=--compress-relocations");
        println!("cargo::rustc-link-arg=--strip-debug");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
