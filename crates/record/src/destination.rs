//! Claims this recorder's file in a recording.
//!
//! The ranks of a job cannot agree on anything, so each names its file after its rank and the job's
//! size. A name that is taken, or a file of another size of job, is an earlier run's.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use wakeline_model::{Error, Result};
use wakeline_wire::PART_EXTENSION;

use crate::Job;

pub fn unwritable(path: &Path, source: io::Error) -> Error {
    let remedy = "check the folder, its permissions and its free space";
    Error::Io { action: "write", path: path.into(), source, remedy }
}

pub fn taken(folder: &Path) -> Error {
    Error::input(
        folder,
        "already exists",
        "pass --force to replace it, or choose another name with -o",
    )
}

pub fn claim(folder: &Path, job: Option<Job>, host: &str, replaces: bool) -> Result<PathBuf> {
    let failed = |error| unwritable(folder, error);
    let is_new = match fs::create_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => false,
        made => made.map(|()| true).map_err(failed)?,
    };
    let suffix = job.map(|job| match job.size {
        Some(size) => format!("-of-{size}.{PART_EXTENSION}"),
        None => format!("-of-all.{PART_EXTENSION}"),
    });
    let is_foreign = |path: &PathBuf| {
        suffix
            .as_ref()
            .is_none_or(|suffix| !path.as_os_str().as_encoded_bytes().ends_with(suffix.as_bytes()))
    };
    let entries =
        || fs::read_dir(folder).map(|entries| entries.flatten().map(|entry| entry.path()));
    // One entry tells, which spares a shared file system the whole list from each of many ranks.
    let is_part = |path: &PathBuf| path.extension().is_some_and(|end| end == PART_EXTENSION);
    let is_visible = |path: &PathBuf| {
        path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
    };
    if !is_new
        && (!folder.is_dir()
            || entries().map_err(failed)?.find(is_visible).is_some_and(|path| is_foreign(&path)))
    {
        let earlier: Vec<_> =
            entries().into_iter().flatten().filter(is_visible).filter(is_foreign).collect();
        if !folder.is_dir() || !earlier.iter().all(is_part) {
            return Err(Error::input(
                folder,
                "exists, and is no recording",
                "choose another name with -o",
            ));
        } else if !replaces {
            return Err(taken(folder));
        }
        earlier.iter().try_for_each(|path| remove(path)).map_err(failed)?;
    }
    let Some((job, suffix)) = job.zip(suffix) else {
        return wakeline_wire::claim(folder, host).map_err(failed);
    };
    let path = folder.join(format!("rank-{}{suffix}", job.rank));
    if replaces {
        remove(&path).map_err(failed)?;
    }
    match File::create_new(&path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(taken(folder)),
        made => made.map(|_| path).map_err(failed),
    }
}

/// Another rank may have been faster.
fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
