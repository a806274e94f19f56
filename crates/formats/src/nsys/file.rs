//! Opens an export, and makes sure that it is whole and that nobody is writing it.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::process::{Flock, FlockType, fcntl_getlk};
use wakeline_model::{Error, Result};
use wakeline_sqlite_scan::{Database, Error as ScanError, declared_len};

use super::{plain_copy, tables};
use crate::stamp::Stamp;

const WAIT: &str = "let the export or copy finish, or export the report again";

pub struct ExportFile {
    path: PathBuf,
    name: PathBuf,
    stamp: Stamp,
}

impl ExportFile {
    pub fn examine(
        path: &Path,
        name: &Path,
        spare: impl FnOnce() -> Result<PathBuf>,
    ) -> Result<(Self, Database)> {
        let mut file = Self::at(path, name)?;
        file.check_idle()?;
        let has_log = fs::metadata(beside(path, "-wal")).is_ok_and(|log| log.len() > 0);
        let database = match Database::open(path) {
            Ok(database) if !has_log && tables::are_scannable(&database) => database,
            Err(error) if !has_log && !matches!(error, ScanError::Unsupported(_)) => {
                return Err(file.explain(error));
            }
            _ => {
                let spare = &spare()?;
                plain_copy::copy(path, name, spare)?;
                file.check_unchanged()?;
                file = Self::at(spare, name)?;
                file.reopen()?
            }
        };
        if database.table("StringIds").is_none() {
            return Err(foreign(&database, name));
        }
        Ok((file, database))
    }

    fn at(path: &Path, name: &Path) -> Result<Self> {
        Ok(Self { path: path.into(), name: name.into(), stamp: Stamp::of(path, name)? })
    }

    pub fn reopen(&self) -> Result<Database> {
        self.check_unchanged()?;
        Database::open(&self.path).map_err(|error| self.explain(error))
    }

    pub fn check_unchanged(&self) -> Result<()> {
        if Stamp::of(&self.path, &self.name)? == self.stamp {
            return Ok(());
        }
        Err(self.growing("it changed while we read it"))
    }

    /// Looks for the traces of a writer in mid-transaction.
    fn check_idle(&self) -> Result<()> {
        let file = File::open(&self.path).map_err(|error| Error::unreadable(&self.name, &error))?;
        // SQLite's PENDING and RESERVED bytes. File systems without locks give an error.
        let probe = Flock { start: 0x4000_0000, length: 2, ..Flock::from(FlockType::ReadLock) };
        if fcntl_getlk(&file, &probe).is_ok_and(|holder| holder.is_some()) {
            return Err(self.growing("another process holds its write lock"));
        }
        // A journal that is kept between transactions is empty, or starts with zeros.
        let journal = File::open(beside(&self.path, "-journal"));
        if journal.is_ok_and(|journal| has_data_at(&journal, 0, 28)) {
            return Err(self.growing("it has an unfinished -journal file"));
        }
        // The header counts new pages only once they are committed.
        let mut header = [0; 100];
        let end = file.read_exact_at(&mut header, 0).ok().and_then(|()| declared_len(&header));
        if end.is_some_and(|end| has_data_at(&file, end, 1 << 12)) {
            return Err(self.growing("it is longer than its header says"));
        }
        Ok(())
    }

    fn growing(&self, sign: &str) -> Error {
        let cause = format!("is still being written, or was left unfinished: {sign}");
        Error::input(&self.name, cause, WAIT)
    }

    pub fn explain(&self, error: ScanError) -> Error {
        // A writer makes a sound file look damaged.
        if let Err(changed) = self.check_unchanged() {
            return changed;
        }
        let again = "export the report again with `nsys export --type=sqlite`";
        match error {
            ScanError::Io(error) => Error::unreadable(&self.name, &error),
            ScanError::Truncated { found, expected } => {
                let cause = format!("is cut short: it has {found} of {expected} bytes");
                Error::input(&self.name, cause, WAIT)
            }
            ScanError::Corrupt(problem) => {
                Error::input(&self.name, format!("is damaged: {problem}"), again)
            }
            other => Error::input(&self.name, format!("cannot be read: {other}"), again),
        }
    }
}

pub fn beside(path: &Path, suffix: &str) -> PathBuf {
    // SQLite keeps its side files beside the target of a link.
    let mut name = fs::canonicalize(path).unwrap_or_else(|_| path.into()).into_os_string();
    name.push(suffix);
    name.into()
}

fn has_data_at(file: &File, offset: u64, len: usize) -> bool {
    let mut bytes = vec![0; len];
    file.read_at(&mut bytes, offset).is_ok_and(|_| bytes.iter().any(|&byte| byte != 0))
}

fn foreign(database: &Database, name: &Path) -> Error {
    if database.table("StringTable").is_some() {
        let cause = "is an nvprof profile, not an Nsight Systems export";
        return Error::input(name, cause, "profile the program with `nsys profile`");
    }
    let cause = "is a SQLite database, but not an Nsight Systems export: it has no StringIds table";
    Error::input(name, cause, "give a file made by `nsys export --type=sqlite`")
}
