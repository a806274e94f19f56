//! The licences of all that is compiled into the programs, the probes and the Python module.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::text;
use crate::viewer::list;
use crate::workspace;

pub const FILE: &str = "THIRD-PARTY.txt";
const HEAD: &str = "\
Wakeline contains the libraries below. SQLite is in the public domain. The notices of Rust's
standard library are in THIRD-PARTY-RUST.html. The probes contain parts of GCC's runtime library,
under the GCC Runtime Library Exception 3.1.\n\n";

pub fn write(target: &str, folder: &Path) -> Result<()> {
    let metadata = text(workspace::cargo().args(["metadata", "--locked", "--format-version=1"]))?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let (used, mut all, mut texts) = (used(target)?, HEAD.to_owned(), BTreeMap::<_, Vec<_>>::new());
    for package in list(&metadata["packages"]).iter().filter(|it| !it["source"].is_null()) {
        let field = |key: &str| package[key].as_str().unwrap_or_default();
        let name = format!("{} v{}", field("name"), field("version"));
        if !used.contains(&name) {
            continue;
        }
        ensure!(!field("license").is_empty(), "{name} names no licence");
        all += &format!("{name}: {}, {}\n", field("license"), field("repository"));
        let files = licence_files(Path::new(field("manifest_path")).with_file_name(""), 1)?;
        if files.is_empty() {
            let authors: Vec<_> =
                list(&package["authors"]).iter().filter_map(Value::as_str).collect();
            all += &format!("    It comes without a licence file. By: {}\n", authors.join(", "));
        }
        for file in files {
            let text = String::from_utf8_lossy(&fs::read(file)?).trim().replace('\r', "");
            texts.entry(text).or_default().push(name.clone());
        }
    }
    ensure!(!texts.is_empty(), "no library's licence was found");
    for (text, names) in texts {
        all += &format!("\n{}\n{}\n\n{text}\n", "=".repeat(80), names.join("\n"));
    }
    fs::write(folder.join(FILE), all)?;

    let rust = text(Command::new("rustc").args(["--print", "sysroot"]))?;
    let rust = Path::new(rust.trim_end()).join("share/doc/rust/COPYRIGHT-library.html");
    let copied = fs::copy(&rust, folder.join("THIRD-PARTY-RUST.html"));
    copied.map(drop).with_context(|| format!("cannot read {rust:?}, which rustup installs"))
}

/// Each as `NAME vVERSION`.
fn used(target: &str) -> Result<BTreeSet<String>> {
    let mut tree = workspace::cargo();
    tree.args([
        "tree",
        "--locked",
        "--edges=normal,no-proc-macro",
        "--prefix=none",
        "--target",
        target,
    ]);
    tree.args(["--package=wakeline", "--package=wakeline-python", "--package=wakeline-probe*"]);
    let name = |line: &str| line.split(' ').take(2).collect::<Vec<_>>().join(" ");
    Ok(text(&mut tree)?.lines().map(name).collect())
}

/// A bundled C library has its own, one folder down.
fn licence_files(folder: PathBuf, depth: u32) -> Result<BTreeSet<PathBuf>> {
    let mut found = BTreeSet::new();
    for entry in fs::read_dir(&folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
        if path.is_dir() {
            // Its source is in SQLite's crate, but is not compiled.
            if depth > 0 && name != "SQLCIPHER" {
                found.extend(licence_files(path, depth - 1)?);
            }
        } else if ["LICEN", "UNLICENSE", "NOTICE", "COPYRIGHT"]
            .iter()
            .any(|it| name.starts_with(it))
        {
            found.insert(path);
        }
    }
    Ok(found)
}
