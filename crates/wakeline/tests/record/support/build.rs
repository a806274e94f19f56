//! Compiles the programs in `programs/` and fetches packages, once for all tests and runs.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

const NVTX_HEADERS: &str = "nvidia-nvtx==13.5.76";

pub fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/record/programs").join(name)
}

#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output =
        command.output().unwrap_or_else(|error| panic!("{command:?}: {error}; see .ci/run"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into()
}

/// The file or folder `name`, which `make` writes unless it is there for this key.
pub fn cached(name: &str, key: impl Hash, make: impl FnOnce(&Path)) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    (name, key).hash(&mut hasher);
    let folder =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("record/{:x}", hasher.finish()));
    fs::create_dir_all(&folder).unwrap();
    let (path, done, lock) =
        (folder.join(name), folder.join(".done"), File::create(folder.join(".lock")).unwrap());
    lock.lock().unwrap();
    if !done.exists() {
        make(&path);
        File::create(done).unwrap();
    }
    path
}

/// A folder with these packages from PyPI, without their dependencies.
pub fn packages(wanted: &[&str]) -> PathBuf {
    let venv = cached("venv", python(), |path| {
        _ = run(Command::new(python()).args(["-m", "venv", "--clear"]).arg(path))
    });
    cached("packages", (wanted, python()), |path| {
        let mut pip = Command::new(venv.join("bin/python"));
        run(pip
            .args(["-m", "pip", "install", "--upgrade", "--no-deps", "--target"])
            .arg(path)
            .args(wanted));
    })
}

/// The interpreter itself, where `python3` may be a script that starts it.
pub fn python() -> &'static str {
    static PATH: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
        run(Command::new("python3").args(["-c", "import sys; print(sys.executable, end='')"]))
    });
    &PATH
}

/// Compiles one source. The result is named after it, unless it is to be `output`.
pub fn with(compiler: &str, name: &str, output: Option<&str>, flags: &[&str]) -> String {
    let (path, stem) = (source(name), Path::new(name).file_stem().unwrap().to_str().unwrap());
    let beside = fs::read_dir(path.parent().unwrap()).unwrap().map(|entry| entry.unwrap().path());
    let mut headers: Vec<_> = beside
        .filter(|path| path.extension().is_some_and(|end| end == "h"))
        .map(|path| fs::read(path).unwrap())
        .collect();
    headers.sort();
    let key = (compiler, fs::read(&path).expect(name), headers, flags);
    let built = cached(output.unwrap_or(stem), key, |to| {
        let mut compile = Command::new(compiler);
        run(compile
            .current_dir(to.parent().unwrap())
            .args(["-O1", "-Wall", "-o"])
            .arg(to)
            .arg(&path)
            .args(flags));
    });
    built.to_str().unwrap().into()
}

/// The flag that finds NVTX's headers.
pub fn nvtx() -> String {
    format!("-isystem{}", packages(&[NVTX_HEADERS]).join("nvidia/cu13/include").display())
}

/// A program in C or C++, which may use NVTX and threads.
pub fn program(name: &str) -> String {
    with(
        if name.ends_with(".c") { "cc" } else { "c++" },
        name,
        None,
        &[&nvtx(), "-pthread", "-ldl"],
    )
}
