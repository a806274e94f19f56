use std::{fmt, io};

/// Why a file cannot be read. It names no path: the caller knows which file it opened.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("not a SQLite database")]
    NotSqlite,
    #[error("the file is cut short: it has {found} of {expected} bytes")]
    Truncated { found: u64, expected: u64 },
    #[error("the database is damaged: {0}")]
    Corrupt(String),
    /// The file is valid, but only SQLite itself can read this part of it.
    #[error("{0} is not supported")]
    Unsupported(String),
}

impl Error {
    #[cold]
    pub(crate) fn in_page(number: u32, problem: impl fmt::Display) -> Self {
        Self::Corrupt(format!("page {number} {problem}"))
    }
}
