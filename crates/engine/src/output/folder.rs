//! A folder of outputs that appears whole, or not at all.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use wakeline_model::{Error, Result};

use super::{exists, failed, not_created, settle};

/// Written inside a hidden folder beside its own name, and removed if it is dropped.
pub struct Folder {
    path: PathBuf,
    around: TempDir,
    hidden: PathBuf,
    replace: bool,
    is_part: fn(&Path) -> bool,
    pub bytes: u64,
}

impl Folder {
    /// Even with `replace`, an existing one must hold only files whose names pass `is_part`.
    pub fn create(path: &Path, replace: bool, is_part: fn(&Path) -> bool) -> Result<Self> {
        let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty());
        let around = tempfile::Builder::new()
            .prefix(".wakeline-")
            .suffix(".part")
            .tempdir_in(parent.unwrap_or(Path::new(".")));
        let around = around.map_err(|error| not_created(path, &error))?;
        wakeline_team::janitor::remove_later(around.path());
        let hidden = around.path().join("new");
        fs::create_dir(&hidden).map_err(|error| failed(path, error))?;
        let folder = Self { path: path.into(), around, hidden, replace, is_part, bytes: 0 };
        folder.is_taken().map(|_| folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where its files are written.
    pub fn hidden(&self) -> &Path {
        &self.hidden
    }

    pub fn check_holds_no(&self, inputs: &[PathBuf]) -> Result<()> {
        let Ok(own) = self.path.canonicalize() else { return Ok(()) };
        if inputs.iter().any(|input| input.canonicalize().is_ok_and(|it| it.starts_with(&own))) {
            let cause = format!("{:?} is an input, and is never replaced", self.path);
            return Err(Error::request(cause, "choose another name for the output"));
        }
        Ok(())
    }

    /// Fails if its name is taken by something that may not be replaced.
    fn is_taken(&self) -> Result<bool> {
        let Ok(found) = self.path.symlink_metadata() else { return Ok(false) };
        let is_part = |entry: io::Result<fs::DirEntry>| {
            entry.is_ok_and(|entry| {
                entry.file_type().is_ok_and(|it| it.is_file()) && (self.is_part)(&entry.path())
            })
        };
        if !found.is_dir()
            || !fs::read_dir(&self.path).is_ok_and(|mut entries| entries.all(is_part))
        {
            let cause = format!(
                "the output needs the folder {:?}, and that name holds something else",
                self.path
            );
            return Err(Error::request(cause, "choose another name for the output"));
        }
        if self.replace { Ok(true) } else { Err(exists(&self.path)) }
    }

    /// Gives it its name and then does `rest`. If that fails, what was there before is put back.
    pub fn commit(self, rest: impl FnOnce() -> Result<()>) -> Result<()> {
        let fail = |error| failed(&self.path, error);
        for entry in fs::read_dir(&self.hidden).map_err(fail)? {
            entry.and_then(|entry| settle(&File::open(entry.path())?)).map_err(fail)?;
        }
        let old = self.around.path().join("old");
        if self.is_taken()? {
            fs::rename(&self.path, &old).map_err(fail)?;
        }
        let done = fs::rename(&self.hidden, &self.path).map_err(fail);
        let done =
            done.and_then(|()| rest().inspect_err(|_| _ = fs::rename(&self.path, &self.hidden)));
        done.inspect_err(|_| _ = fs::rename(&old, &self.path))
    }
}
