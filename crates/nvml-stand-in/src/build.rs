//! Fetches NVIDIA's header and compiles the library, once for all tests.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::Driver;

const PACKAGE: &str = "nvidia-nvml-dev==13.5.79";
const SOURCES: [&str; 5] = ["state.h", "state.c", "device.c", "processes.c", "instances.c"];

/// The library, and the folder that it is kept in. Unlike `/tmp`, that one is sure to allow
/// loading code.
pub fn library(driver: Driver) -> Result<(PathBuf, PathBuf)> {
    let own = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder = own.join("../../target/nvml-stand-in");
    fs::create_dir_all(&folder)?;
    let folder = folder.canonicalize()?;
    let lock = File::create(folder.join("lock"))?;
    lock.lock()?;

    let (sources, mut hasher) =
        (SOURCES.map(|name| own.join("c").join(name)), DefaultHasher::new());
    PACKAGE.hash(&mut hasher);
    sources.iter().try_for_each(|path| fs::read(path).map(|text| text.hash(&mut hasher)))?;
    let library = folder.join(format!("{driver:?}-{:x}.so", hasher.finish()));
    if !library.exists() {
        let (mut compile, unfinished) = (Command::new("cc"), folder.join("unfinished.so"));
        compile.args([
            "-shared",
            "-fPIC",
            "-O1",
            "-Wall",
            "-Werror",
            "-Wno-deprecated-declarations",
        ]);
        compile
            .args((driver == Driver::Old).then_some("-DOLD_DRIVER"))
            .arg("-isystem")
            .arg(header(&folder)?);
        run(compile
            .args(&sources[1..])
            .args(["-Wl,-Bsymbolic", "-pthread", "-ldl", "-o"])
            .arg(&unfinished))?;
        fs::rename(unfinished, &library)?;
    }
    Ok((library, folder))
}

/// The folder of `nvml.h`.
fn header(folder: &Path) -> Result<PathBuf> {
    let (package, venv) = (folder.join(PACKAGE), folder.join("venv"));
    let include = package.join("nvidia/cu13/include");
    if !include.join("nvml.h").exists() {
        run(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&venv))?;
        let mut pip = Command::new(venv.join("bin/python"));
        run(pip
            .args(["-m", "pip", "install", "--upgrade", "--no-deps", PACKAGE, "--target"])
            .arg(package))?;
        fs::remove_dir_all(venv)?;
    }
    Ok(include)
}

fn run(command: &mut Command) -> Result<()> {
    let help = "the stand-in for NVML needs a C compiler, Python's venv and PyPI";
    let output =
        command.output().with_context(|| format!("cannot run {command:?}\nhelp: {help}"))?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed:\n{said}help: {help}");
    Ok(())
}
