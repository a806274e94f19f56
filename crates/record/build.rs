//! Builds the libraries in `probes/`, and lists them for `src/libraries.rs` to embed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() {
    let variable = |name| env::var(name).expect("cargo sets it");
    let root = Path::new(&variable("CARGO_MANIFEST_DIR")).join("../..");
    for path in ["probes", "crates/pool/src", "crates/wire/src/kind.rs"] {
        println!("cargo::rerun-if-changed=../../{path}");
    }
    let (out, target) = (PathBuf::from(variable("OUT_DIR")), variable("TARGET"));
    // Beside `debug` and `release`, so that all profiles and clippy share one build.
    let scratch = out.ancestors().nth(4).expect("it lies in a target folder").join("probes");
    let built = scratch.join(&target).join("probe");

    let folders = fs::read_dir(root.join("probes")).expect("it is part of the source").flatten();
    let mut parts: Vec<_> = (folders.filter(|entry| entry.path().join("Cargo.toml").exists()))
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| name != "api" && name != "core")
        .collect();
    parts.sort();
    let core = ["core".to_owned()];
    // The parts are linked to the core.
    for names in [&core[..], &parts].into_iter().filter(|names| !names.is_empty()) {
        let mut cargo = Command::new(variable("CARGO"));
        cargo.current_dir(&root).args([
            "build",
            "--quiet",
            "--profile",
            "probe",
            "--target",
            &target,
        ]);
        cargo.arg("--target-dir").arg(&scratch).env("WAKELINE_CORE_FOLDER", &built);
        cargo.args(names.iter().map(|name| format!("--package=wakeline-probe-{name}")));
        // What instruments or lints the outer build must not get into other people's programs.
        for name in
            ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CLIPPY_ARGS"]
        {
            cargo.env_remove(name);
        }
        assert!(cargo.status().expect("cargo runs").success(), "the probes do not build");
    }

    let (mut list, mut hasher) = (String::new(), DefaultHasher::new());
    let libraries =
        core.iter().chain(&parts).map(|name| ("", built.join(format!("libwakeline_{name}.so"))));
    let site =
        fs::read_dir(root.join("probes/python/site")).expect("it is part of the source").flatten();
    let mut site: Vec<_> = site
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|end| end == "py"))
        .collect();
    site.sort();
    for (folder, path) in libraries.chain(site.into_iter().map(|path| ("site/", path))) {
        let file = path.file_name().and_then(|name| name.to_str()).expect("it is one of ours");
        let bytes = fs::read(&path).expect("it was built");
        (file, &bytes).hash(&mut hasher);
        fs::write(out.join(file), bytes).expect("OUT_DIR is writable");
        list += &format!("(\"{folder}{file}\", include_bytes!({file:?})),");
    }
    let text = format!(
        "const LIBRARIES: &[(&str, &[u8])] = &[{list}];\nconst FINGERPRINT: &str = \"{:016x}\";\n",
        hasher.finish()
    );
    fs::write(out.join("libraries.rs"), text).expect("OUT_DIR is writable");
}
