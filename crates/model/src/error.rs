//! Errors that name the file, the cause and the remedy.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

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

/// An error on its way to another process. Those that have no variant here keep their text.
#[derive(Serialize, Deserialize)]
enum Sent {
    Input(#[serde(with = "crate::portable::path")] PathBuf, String, String),
    Request(String, String),
    Several(Vec<Sent>),
    Interrupted,
}

impl From<&Error> for Sent {
    fn from(error: &Error) -> Self {
        match error {
            Error::Input { path, cause, remedy } => {
                Self::Input(path.clone(), cause.clone(), remedy.clone())
            }
            Error::Several(errors) => Self::Several(errors.iter().map(Self::from).collect()),
            Error::Interrupted => Self::Interrupted,
            other => {
                let text = other.to_string();
                let (cause, remedy) = text.rsplit_once("\nhelp: ").unwrap_or((&text, "try again"));
                Self::Request(cause.into(), remedy.into())
            }
        }
    }
}

impl Sent {
    fn into_error(self) -> Error {
        match self {
            Self::Input(path, cause, remedy) => Error::Input { path, cause, remedy },
            Self::Request(cause, remedy) => Error::Request { cause, remedy },
            Self::Several(all) => Error::Several(all.into_iter().map(Self::into_error).collect()),
            Self::Interrupted => Error::Interrupted,
        }
    }
}

impl Serialize for Error {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Sent::from(self).serialize(to)
    }
}

impl<'de> Deserialize<'de> for Error {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Sent::deserialize(from).map(Sent::into_error)
    }
}
