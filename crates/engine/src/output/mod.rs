//! Files that appear whole and together, or not at all.

mod folder;

use std::fs::{self, File, Permissions};
use std::io::{self, BufReader, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use wakeline_model::{Error, Result, Stop};

pub use folder::Folder;

/// Written under a hidden name beside its own, and removed if it is dropped.
pub struct Output {
    path: PathBuf,
    file: NamedTempFile,
    replace: bool,
    pub bytes: u64,
}

impl Output {
    pub fn create(path: &Path, replace: bool) -> Result<Self> {
        match fs::symlink_metadata(path) {
            Ok(found) if found.is_dir() => {
                return Err(Error::request(format!("{path:?} is a folder"), "choose another name"));
            }
            Ok(_) if !replace => return Err(exists(path)),
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                return Err(failed(path, error));
            }
            _ => {}
        }
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let file = tempfile::Builder::new()
            .prefix(".wakeline-")
            .suffix(".part")
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder.unwrap_or(Path::new(".")))
            .map_err(|error| not_created(path, &error))?;
        wakeline_team::janitor::remove_later(file.path());
        Ok(Self { path: path.into(), file, replace, bytes: 0 })
    }

    /// A symbolic link to another output in the same folder.
    pub fn link(path: &Path, target: &Path, replace: bool) -> Result<Self> {
        let output = Self::create(path, replace)?;
        let (hidden, target) = (output.file.path(), target.file_name().unwrap_or_default());
        let linked =
            fs::remove_file(hidden).and_then(|()| std::os::unix::fs::symlink(target, hidden));
        linked.map_err(|error| failed(path, error))?;
        Ok(output)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where it is written, for a writer that opens its file itself.
    pub fn hidden(&self) -> &Path {
        self.file.path()
    }

    pub fn check_is_not<'a>(&self, mut inputs: impl Iterator<Item = &'a Path>) -> Result<()> {
        let identity = |path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
        let own = fs::metadata(&self.path).ok().map(|file| (file.dev(), file.ino()));
        if own.is_some() && inputs.any(|input| identity(input) == own) {
            let cause = format!("{:?} is an input, and is never replaced", self.path);
            return Err(Error::request(cause, "choose another name for the output"));
        }
        Ok(())
    }

    /// Whether a file of its name exists and holds other bytes.
    pub fn would_change_a_file(&self) -> bool {
        let chunks = |path: &Path| {
            let mut reader = BufReader::new(File::open(path)?);
            io::Result::Ok(std::iter::from_fn(move || {
                let mut chunk = Vec::new();
                let read = reader.by_ref().take(1 << 16).read_to_end(&mut chunk);
                read.is_ok_and(|len| len > 0).then_some(chunk)
            }))
        };
        let is_same = || {
            let is_alike = fs::symlink_metadata(&self.path)
                .is_ok_and(|old| old.is_file() && old.len() == self.bytes);
            io::Result::Ok(is_alike && chunks(&self.path)?.eq(chunks(self.file.path())?))
        };
        self.path.symlink_metadata().is_ok() && !is_same().unwrap_or(false)
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.bytes += bytes.len() as u64;
        self.file.as_file_mut().write_all(bytes).map_err(|error| failed(&self.path, error))
    }
}

/// A network file system may report a full disk only when it is flushed. Local ones reserve the
/// space on each write, so they are spared the wait.
pub(crate) fn settle(file: &File) -> io::Result<()> {
    const EXT4_XFS_BTRFS_TMPFS_OVERLAY: [u32; 5] =
        [0xEF53, 0x5846_5342, 0x9123_683E, 0x0102_1994, 0x794C_7630];
    let kind = rustix::fs::fstatfs(file).map_or(0, |fs| fs.f_type as u32);
    if EXT4_XFS_BTRFS_TMPFS_OVERLAY.contains(&kind) { Ok(()) } else { file.sync_data() }
}

/// Gives the files their names, in order. Put the one that readers look for last.
pub fn commit(outputs: Vec<Output>, stop: &Stop) -> Result<()> {
    for Output { path, file, .. } in &outputs {
        settle(file.as_file()).map_err(|error| failed(path, error))?;
    }
    stop.check()?;
    let mut named = Vec::new();
    for Output { path, file, replace, .. } in outputs {
        let done = if replace { file.persist(&path) } else { file.persist_noclobber(&path) };
        if let Err(refused) = done {
            named.iter().for_each(|path| _ = fs::remove_file(path));
            return Err(match refused.error.kind() {
                io::ErrorKind::AlreadyExists => exists(&path),
                _ => failed(&path, refused.error),
            });
        }
        named.push(path);
    }
    Ok(())
}

/// The error's own text would name the hidden file.
fn not_created(path: &Path, error: &io::Error) -> Error {
    let is_missing = error.kind() == io::ErrorKind::NotFound;
    failed(path, if is_missing { rustix::io::Errno::NOENT.into() } else { error.kind().into() })
}

fn exists(path: &Path) -> Error {
    let remedy = "pass --force to replace it, or choose another name";
    Error::request(format!("{path:?} already exists"), remedy)
}

pub(crate) fn failed(path: &Path, source: io::Error) -> Error {
    let remedy = match source.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
            "free some space, write to another disk, or make the output smaller"
        }
        _ => "check that its folder exists and that you may write there",
    };
    Error::Io { action: "write", path: path.into(), source, remedy }
}
