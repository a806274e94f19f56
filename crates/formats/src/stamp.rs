//! Tells whether a file changed while it was read.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use wakeline_model::{Error, Result};

#[derive(PartialEq, Eq)]
pub struct Stamp {
    inode: u64,
    pub len: u64,
    modified: (i64, i64),
}

impl Stamp {
    pub fn of(path: &Path, name: &Path) -> Result<Self> {
        let found = fs::metadata(path).map_err(|error| Error::unreadable(name, &error))?;
        Ok(Self {
            inode: found.ino(),
            len: found.len(),
            modified: (found.mtime(), found.mtime_nsec()),
        })
    }
}
