//! Errors that name the file, the cause and the remedy.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
#[error("{path:?} {cause}\nhelp: {remedy}")]
pub struct Error {
    pub path: PathBuf,
    /// Continues a sentence that begins with the path.
    pub cause: String,
    pub remedy: &'static str,
}

impl Error {
    pub(crate) fn new(path: &Path, cause: impl Into<String>, remedy: &'static str) -> Self {
        Self { path: path.into(), cause: cause.into(), remedy }
    }

    pub(crate) fn unreadable(path: &Path, error: &io::Error) -> Self {
        Self::new(path, format!("cannot be read: {error}"), "check the path and its permissions")
    }

    pub(crate) fn unwritable(path: &Path, error: &io::Error) -> Self {
        let remedy = "check the folder, its permissions and its free space";
        Self::new(path, format!("cannot be written: {error}"), remedy)
    }

    pub fn no_samples(path: &Path) -> Self {
        let remedy = "give a recording that `wakeline top` wrote, or copy it again";
        Self::new(path, "holds no intact GPU samples", remedy)
    }
}
