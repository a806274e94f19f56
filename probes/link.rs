//! The build script of every library that is loaded into traced programs.

fn main() {
    println!("cargo::rerun-if-env-changed=WAKELINE_CORE_FOLDER");
    // Only `crates/record/build.rs` makes libraries that are used.
    let Ok(folder) = std::env::var("WAKELINE_CORE_FOLDER") else { return };
    // Had we loaded the system's libgcc_s, a program could no longer load a newer one of its own.
    println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    if env!("CARGO_PKG_NAME") == "wakeline-probe-core" {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libwakeline_core.so");
    } else {
        println!("cargo::rustc-link-search=native={folder}");
        println!("cargo::rustc-link-lib=dylib=wakeline_core");
        println!("cargo::rustc-cdylib-link-arg=-Wl,-rpath,$ORIGIN");
    }
}
