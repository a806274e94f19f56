//! A temporary folder to run the program in, cut off from the user's home, cache and `PATH`.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;
use wakeline_synth::{Export, Job, write_job};

use super::{Converted, Outcome};

const PROGRAM: &str = env!("CARGO_BIN_EXE_wakeline");

/// Converts one export.
#[track_caller]
pub fn convert(build: impl FnOnce(&mut Export)) -> Converted {
    convert_with("", build)
}

#[track_caller]
pub fn convert_with(options: &str, build: impl FnOnce(&mut Export)) -> Converted {
    Sandbox::new().export("a.sqlite", build).convert(&format!("a.sqlite {options}"))
}

/// File names are relative to the working folder, `work`. Its siblings are `../bin` (all of
/// `PATH`), `../cache`, `../home` and `../tmp`. Command lines are split at spaces.
pub struct Sandbox {
    root: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        let root = TempDir::new().unwrap();
        for folder in ["work", "bin", "cache", "home", "tmp"] {
            fs::create_dir(root.path().join(folder)).unwrap();
        }
        Self { root }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        match name.strip_prefix("../") {
            Some(sibling) => self.root.path().join(sibling),
            None => self.root.path().join("work").join(name),
        }
    }

    /// The path of a file that is about to be written, with its folder made.
    pub fn place(&self, name: &str) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::write(self.place(name), bytes).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).expect(name)
    }

    /// Reads a file and removes it.
    pub fn take(&self, name: &str) -> Vec<u8> {
        let bytes = self.read(name);
        fs::remove_file(self.path(name)).unwrap();
        bytes
    }

    /// The `.prv`, `.pcf` and `.row` of a trace.
    #[track_caller]
    pub fn trace_files(&self, stem: &str) -> [Vec<u8>; 3] {
        ["prv", "pcf", "row"].map(|extension| self.read(&format!("{stem}.{extension}")))
    }

    /// Every file below a folder, hidden ones too, in order.
    pub fn files(&self, folder: &str) -> Vec<String> {
        let mut names = Vec::new();
        list(&self.path(folder), "", &mut names);
        names.sort();
        names
    }

    pub fn export(&self, name: &str, build: impl FnOnce(&mut Export)) -> &Self {
        let mut export = Export::create(&self.place(name)).unwrap();
        build(&mut export);
        export.finish().unwrap();
        self
    }

    /// Writes the demo's job, which has every kind of event, into the folder `job`.
    pub fn job(&self, ranks: usize, steps: usize) -> &Self {
        fs::create_dir(self.path("job")).unwrap();
        write_job(&self.path("job"), &Job { ranks, steps }).unwrap();
        self
    }

    pub fn command(&self, line: &str) -> Command {
        self.command_of(PROGRAM, line)
    }

    /// As `command`, through a link to the program that is called `name`.
    pub fn command_named(&self, name: &str, line: &str) -> Command {
        let link = self.path("../bin").join(name);
        std::os::unix::fs::symlink(PROGRAM, &link).unwrap();
        self.command_of(link, line)
    }

    pub fn run(&self, line: &str) -> Outcome {
        Outcome::new(self.command(line).output().unwrap())
    }

    /// Runs the program from a shell that has first run `setup`, such as a `ulimit`.
    pub fn run_after(&self, setup: &str, line: &str) -> Outcome {
        let mut shell = self.command_of("/bin/sh", "-c");
        shell.arg(format!("{setup} && exec \"$0\" \"$@\"")).arg(PROGRAM);
        Outcome::new(shell.args(line.split_whitespace()).output().unwrap())
    }

    /// Converts to `out.prv`, which must succeed and be valid.
    #[track_caller]
    pub fn convert(&self, arguments: &str) -> Converted {
        self.checked("out.prv", self.run(&format!("convert --force -o out.prv {arguments}")))
    }

    #[track_caller]
    pub fn checked(&self, name: &str, outcome: Outcome) -> Converted {
        Converted::read(&self.path(name), outcome)
    }

    /// Tries to convert, which must end with `code`, say `words`, and leave no file behind.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, code: i32, words: &[&str]) -> Outcome {
        let before = self.files(".");
        let outcome = self.run(&format!("convert -o refused.prv {arguments}")).exits(code);
        outcome.says(words);
        assert_eq!(self.files("."), before);
        assert_eq!(self.files("../tmp"), [""; 0]);
        outcome
    }

    #[track_caller]
    pub fn info(&self, arguments: &str) -> Value {
        let outcome = self.run(&format!("info --format json {arguments}")).exits(0);
        serde_json::from_str(&outcome.stdout).expect("stdout is one JSON value")
    }

    pub fn command_of(&self, program: impl AsRef<OsStr>, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(line.split_whitespace()).current_dir(self.path(".")).stdin(Stdio::null());
        command.env_clear().env("PATH", self.path("../bin")).env("HOME", self.path("../home"));
        command.env("XDG_CACHE_HOME", self.path("../cache")).env("TMPDIR", self.path("../tmp"));
        command.env("STAND_IN_PATH", std::env::var_os("PATH").unwrap_or_default());
        command.env("STAND_IN_LOG", self.path("../nsys.log"));
        command
    }
}

fn list(folder: &Path, prefix: &str, names: &mut Vec<String>) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
        if entry.file_type().unwrap().is_dir() {
            list(&entry.path(), &format!("{name}/"), names);
        } else {
            names.push(name);
        }
    }
}
