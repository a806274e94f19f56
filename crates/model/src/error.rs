//! Errors that name the file, the cause and the remedy.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

// `{path:?}` escapes control characters, so a file name cannot drive the terminal.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// One input is at fault; a run can go on without it.
    #[error("{path:?} {cause}\nhelp: {remedy}")]
    Input { path: PathBuf, cause: String, remedy: String },
    /// An output or scratch file is at fault.
    #[error("cannot {action} {path:?}: {source}\nhelp: {remedy}")]
    Io { action: &'static str, path: PathBuf, source: io::Error, remedy: &'static str },
    /// The inputs are sound, but cannot give what was asked for.
    #[error("{cause}\nhelp: {remedy}")]
    Request { cause: String, remedy: String },
    /// The command line is wrong whatever the inputs hold.
    #[error("{cause}\nhelp: {remedy}")]
    Usage { cause: String, remedy: String },
    /// All went well, and the result is worse than the user allows.
    #[error("{0}")]
    Regression(String),
    #[error("{}", join(.0))]
    Several(Vec<Error>),
    /// Whoever read an output has left, as `head` does. It ends that output, not the command.
    #[error("the reader of the output has left")]
    ReaderLeft,
    #[error("interrupted; no output was written")]
    Interrupted,
}

impl Error {
    /// `cause` continues a sentence that begins with the path.
    pub fn input(path: &Path, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::Input { path: path.into(), cause: cause.into(), remedy: remedy.into() }
    }

    pub fn unreadable(path: &Path, error: &io::Error) -> Self {
        Self::input(path, format!("cannot be read: {error}"), "check the path and its permissions")
    }

    pub fn scratch(folder: &Path, source: io::Error) -> Self {
        let remedy = "free some space there, or name another folder with --scratch";
        Self::Io { action: "use the scratch folder", path: folder.into(), source, remedy }
    }

    pub fn request(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::Request { cause: cause.into(), remedy: remedy.into() }
    }

    pub fn usage(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::Usage { cause: cause.into(), remedy: remedy.into() }
    }
}

fn join(errors: &[Error]) -> String {
    errors.iter().map(Error::to_string).collect::<Vec<_>>().join("\nerror: ")
}
