//! Keeps what is slow to make from an input: its export, and its index for the viewer.

use std::fs::{self, DirBuilder, File, FileTimes};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use wakeline_model::{Error, Result};

/// Past this, the files of a shelf that were used longest ago are removed.
const MAX_BYTES: u64 = 20 << 30;
/// Another command may still be reading a file that was used this recently.
const GRACE: Duration = Duration::from_secs(6 * 3600);
/// Begins the name of a folder in which a file is being written.
const PART: &str = ".part-";

/// A kind of file in the cache.
#[derive(Clone, Copy)]
pub struct Shelf {
    plural: &'static str,
    prefix: &'static str,
    suffix: &'static str,
}

impl Shelf {
    pub const EXPORTS: Self = Self { plural: "exports", prefix: "export-", suffix: ".sqlite" };
    pub const INDEXES: Self = Self { plural: "indexes", prefix: "index-", suffix: ".bin" };

    fn part_name(self) -> String {
        [self.prefix.trim_end_matches('-'), self.suffix].concat()
    }
}

#[derive(Clone)]
pub struct Cache {
    folder: PathBuf,
    shelf: Shelf,
}

/// Named after the input's path and then its state, so that a changed input has another entry.
pub struct Entry {
    cache: Cache,
    family: String,
    path: PathBuf,
}

impl Cache {
    /// The error is a warning: a command works without a cache.
    pub fn open(chosen: Option<&Path>, shelf: Shelf) -> Result<Self, String> {
        let variable =
            |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let base = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
        let folder = chosen.map(Path::to_path_buf).or_else(|| Some(base?.join("wakeline")));
        let (advice, plural) = ("name a folder with --cache-dir", shelf.plural);
        let folder =
            folder.ok_or(format!("{plural} are not kept, as HOME is not set; {advice}"))?;
        // Exports hold the job's environment, so only their owner may read them.
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
        let usable =
            made.and_then(|()| tempfile::tempfile_in(&folder)).and_then(|_| folder.canonicalize());
        let refused = |error| format!("{plural} cannot be kept in {folder:?}: {error}; {advice}");
        usable.map(|folder| Self { folder, shelf }).map_err(refused)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn within(folder: &Path, shelf: Shelf) -> Self {
        Self { folder: folder.into(), shelf }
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
        Ok(self.entry_of(place.as_os_str().as_bytes(), &state))
    }

    /// Of the entries with one `place`, only the latest is kept.
    pub fn entry_of(&self, place: &[u8], state: &[u8]) -> Entry {
        let family = format!("{}{:016x}-", self.shelf.prefix, fnv(place));
        let path = self.folder.join(format!("{family}{:016x}{}", fnv(state), self.shelf.suffix));
        Entry { cache: self.clone(), family, path }
    }

    pub fn trim(&self) {
        // What a killed command had half written.
        for part in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let file = part.path().join(self.shelf.part_name());
            let age = || file.metadata().ok()?.modified().ok()?.elapsed().ok();
            if part.file_name().as_bytes().starts_with(PART.as_bytes()) && age() > Some(GRACE) {
                _ = fs::remove_file(&file).and_then(|()| fs::remove_dir(part.path()));
            }
        }
        let used = |path: PathBuf| {
            let about = path.metadata().ok()?;
            Some((about.accessed().ok()?, about.len(), path))
        };
        let mut files: Vec<_> = self.named(self.shelf.prefix).filter_map(used).collect();
        files.sort();
        let mut total: u64 = files.iter().map(|(_, bytes, _)| bytes).sum();
        for (used, bytes, path) in files {
            if total > MAX_BYTES && used.elapsed().is_ok_and(|age| age > GRACE) {
                total -= fs::remove_file(path).map_or(0, |()| bytes);
            }
        }
    }

    /// Only files with a name that we would give, as the folder may hold the user's own.
    fn named(&self, start: &str) -> impl Iterator<Item = PathBuf> {
        let Shelf { prefix, suffix, .. } = self.shelf;
        let is_ours = move |name: &str| {
            let hashes = name.strip_prefix(prefix).and_then(|rest| rest.strip_suffix(suffix));
            let are_hashes = |text: &str| {
                text.len() == 33
                    && text.split('-').all(|hash| u64::from_str_radix(hash, 16).is_ok())
            };
            name.starts_with(start) && hashes.is_some_and(are_hashes)
        };
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries
            .filter(move |entry| entry.file_name().to_str().is_some_and(is_ours))
            .map(|entry| entry.path())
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

    /// Has `write` make the file at another path, and then replaces the input's older ones.
    pub fn fill<T>(&self, write: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        let Cache { folder, shelf } = &self.cache;
        let failed = |source| {
            let remedy = "free some space there, or name another folder with --cache-dir";
            Error::Io { action: "keep a file in", path: folder.clone(), source, remedy }
        };
        let mut builder = tempfile::Builder::new();
        builder.prefix(PART).permissions(PermissionsExt::from_mode(0o700));
        let work = builder.tempdir_in(folder).map_err(failed)?;
        wakeline_team::janitor::remove_later(work.path());
        let fresh = work.path().join(shelf.part_name());
        let made = write(&fresh)?;
        fs::set_permissions(&fresh, PermissionsExt::from_mode(0o600)).map_err(failed)?;
        self.cache.named(&self.family).for_each(|old| _ = fs::remove_file(old));
        fs::rename(fresh, &self.path).map(|()| made).map_err(failed)
    }

    pub fn discard(&self) {
        _ = fs::remove_file(&self.path);
    }
}

/// FNV-1a. The standard hashers may change between releases, which would orphan every entry.
fn fnv(bytes: &[u8]) -> u64 {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, step)
}
