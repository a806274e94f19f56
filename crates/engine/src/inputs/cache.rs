//! Keeps exports, because `nsys export` takes far longer than all that follows it.

use std::fs::{self, DirBuilder, File, FileTimes};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use wakeline_model::{Error, Result};

/// Past this, the exports that were used longest ago are removed.
const MAX_BYTES: u64 = 20 << 30;
/// Another command may still be reading an export that was used this recently.
const GRACE: Duration = Duration::from_secs(6 * 3600);
const PREFIX: &str = "export-";

pub struct Cache(PathBuf);

/// Named after the report's path and then its state, so that a changed report has another entry.
pub struct Entry {
    folder: PathBuf,
    family: String,
    path: PathBuf,
}

impl Cache {
    /// The error is a warning: a command works without a cache.
    pub fn open(chosen: Option<&Path>) -> Result<Self, String> {
        let variable =
            |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let base = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
        let folder = chosen.map(Path::to_path_buf).or_else(|| Some(base?.join("wakeline")));
        let advice = "name a folder with --cache-dir";
        let folder = folder.ok_or(format!("exports are not kept, as HOME is not set; {advice}"))?;
        // Exports hold the job's environment, so only their owner may read them.
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
        let usable =
            made.and_then(|()| tempfile::tempfile_in(&folder)).and_then(|_| folder.canonicalize());
        let refused = |error| format!("exports cannot be kept in {folder:?}: {error}; {advice}");
        usable.map(Self).map_err(refused)
    }

    pub fn within(folder: &Path) -> Self {
        Self(folder.into())
    }

    pub fn entry(&self, report: &Path) -> Result<Entry> {
        let examine = || {
            let file = File::open(report)?;
            let about = file.metadata()?;
            let facts = [about.len() as i64, about.mtime(), about.mtime_nsec()];
            let mut state: Vec<_> = facts.iter().flat_map(|fact| fact.to_le_bytes()).collect();
            file.take(1 << 16).read_to_end(&mut state)?;
            Ok((std::path::absolute(report)?, state))
        };
        let (place, state) = examine().map_err(|error| Error::unreadable(report, &error))?;
        let family = format!("{PREFIX}{:016x}-", fnv(place.as_os_str().as_bytes()));
        let path = self.0.join(format!("{family}{:016x}.sqlite", fnv(&state)));
        Ok(Entry { folder: self.0.clone(), family, path })
    }

    pub fn trim(&self) {
        let used = |path: PathBuf| {
            let about = path.metadata().ok()?;
            Some((about.accessed().ok()?, about.len(), path))
        };
        let mut files: Vec<_> = named(&self.0, PREFIX).filter_map(used).collect();
        files.sort();
        let mut total: u64 = files.iter().map(|(_, bytes, _)| bytes).sum();
        for (used, bytes, path) in files {
            if total > MAX_BYTES && used.elapsed().is_ok_and(|age| age > GRACE) {
                total -= fs::remove_file(path).map_or(0, |()| bytes);
            }
        }
    }
}

impl Entry {
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether it exists.
    pub fn mark_used(&self) -> bool {
        let now = FileTimes::new().set_accessed(SystemTime::now());
        File::open(&self.path).map(|file| _ = file.set_times(now)).is_ok()
    }

    /// Has `write` make the export at another path, and then replaces the report's older ones.
    pub fn fill(&self, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let failed = |source| {
            let remedy = "free some space there, or name another folder with --cache-dir";
            Error::Io { action: "keep an export in", path: self.folder.clone(), source, remedy }
        };
        let mut builder = tempfile::Builder::new();
        builder.prefix(".part-").permissions(PermissionsExt::from_mode(0o700));
        let work = builder.tempdir_in(&self.folder).map_err(failed)?;
        let fresh = work.path().join("export.sqlite");
        write(&fresh)?;
        fs::set_permissions(&fresh, PermissionsExt::from_mode(0o600)).map_err(failed)?;
        named(&self.folder, &self.family).for_each(|old| _ = fs::remove_file(old));
        fs::rename(fresh, &self.path).map_err(failed)
    }

    pub fn discard(&self) {
        _ = fs::remove_file(&self.path);
    }
}

/// Only files with a name that we would give, as the folder may hold the user's own.
fn named(folder: &Path, prefix: &str) -> impl Iterator<Item = PathBuf> {
    let is_ours = move |name: &str| {
        let hashes = name.strip_prefix(PREFIX).and_then(|rest| rest.strip_suffix(".sqlite"));
        let are_hashes = |text: &str| {
            text.len() == 33 && text.split('-').all(|hash| u64::from_str_radix(hash, 16).is_ok())
        };
        name.starts_with(prefix) && hashes.is_some_and(are_hashes)
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(move |entry| entry.file_name().to_str().is_some_and(is_ours))
        .map(|entry| entry.path())
}

/// FNV-1a. The standard hashers may change between releases, which would orphan every entry.
fn fnv(bytes: &[u8]) -> u64 {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, step)
}
