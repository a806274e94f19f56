//! What can go wrong.

use std::fmt;
use std::path::Path;

use wakeline_model::Error as Inner;

/// The result of any call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. It displays as the command's message: the cause, then a line of help.
///
/// ```
/// let error = wakeline::open(["no-such-run.sqlite"]).unwrap_err();
/// assert_eq!(error.kind(), wakeline::ErrorKind::Input);
/// assert_eq!(error.paths(), ["no-such-run.sqlite"]);
/// ```
#[derive(Debug)]
pub struct Error(Inner);

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An input is missing, damaged or no trace.
    Input,
    /// The scratch folder or the cache cannot be used.
    Storage,
    /// The inputs are sound, but cannot give what was asked for.
    Request,
    /// An argument is wrong whatever the inputs hold.
    Usage,
    /// A [`Cancel`](crate::Cancel) ended the call.
    Cancelled,
}

impl Error {
    pub(super) fn usage(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self(Inner::usage(cause, remedy))
    }

    fn causes(&self) -> &[Inner] {
        if let Inner::Several(all) = &self.0 { all } else { std::slice::from_ref(&self.0) }
    }

    /// Of its first cause, if it has several.
    pub fn kind(&self) -> ErrorKind {
        match self.causes().first() {
            Some(Inner::Input { .. }) => ErrorKind::Input,
            Some(Inner::Io { .. }) => ErrorKind::Storage,
            Some(Inner::Usage { .. }) => ErrorKind::Usage,
            Some(Inner::Interrupted) => ErrorKind::Cancelled,
            _ => ErrorKind::Request,
        }
    }

    /// The files or folders at fault.
    pub fn paths(&self) -> Vec<&Path> {
        let paths = self.causes().iter().filter_map(|cause| match cause {
            Inner::Input { path, .. } | Inner::Io { path, .. } => Some(path.as_path()),
            _ => None,
        });
        paths.collect()
    }
}

#[doc(hidden)]
impl From<Inner> for Error {
    fn from(inner: Inner) -> Self {
        Self(inner)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Inner::Interrupted => out.write_str("the call was cancelled"),
            other => other.fmt(out),
        }
    }
}

impl std::error::Error for Error {}
