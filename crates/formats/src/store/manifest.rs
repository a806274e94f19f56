//! The file that says what a store holds, and all that its tables do not.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use wakeline_model::{Description, Error, Kind, KindSet, Loss, Result, Tally};

use crate::tables::Spot;

pub const MANIFEST: &str = "wakeline.json";
/// How a manifest of any version begins. Its first line ends after the version and the checksum.
const SIGNATURE: &str = r#"{"format":"wakeline-store","#;
/// It rises only if an older reader would get wrong numbers. New tables, columns and fields
/// leave it as it is.
const VERSION: u32 = 1;
const MAX_BYTES: u64 = 1 << 30;

#[derive(Deserialize)]
struct Head {
    version: u32,
    /// Of all that follows the first line.
    crc32: Option<u32>,
}

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub written_by: String,
    /// What was said about the inputs when they were opened.
    pub warnings: Vec<String>,
    pub tables: BTreeMap<String, TableFile>,
    pub sources: Vec<Origin>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct TableFile {
    pub rows: u64,
    pub bytes: u64,
    /// Where the footer begins, and its checksum up to the end of the file.
    pub footer: u64,
    pub footer_crc32: u32,
}

/// One of the inputs that the store was made of.
#[derive(Default, Serialize, Deserialize)]
pub struct Origin {
    pub description: Description,
    /// What was added to its times.
    pub offset_ns: i64,
    /// Its reader mixed kinds, and such a one knows which MPI rows are one call.
    pub is_mixed: bool,
    /// The number of the first of its `tracks`, each of which has a pid.
    pub first_track: u32,
    pub tracks: Vec<(u32, Spot)>,
    /// In the order that breaks ties in time.
    pub groups: Vec<Group>,
    pub notes: Vec<Note>,
    /// The rows that it had and that no table holds.
    pub unread: BTreeMap<String, u64>,
}

/// A row group. None holds rows of two sources.
#[derive(Serialize, Deserialize)]
pub struct Group {
    pub table: String,
    pub index: usize,
    pub rows: usize,
    pub crc32: u32,
    /// Its ranges may stand for MPI calls.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_mpi: bool,
}

/// What was dropped or repaired where an input held these kinds.
#[derive(Serialize, Deserialize)]
pub struct Note {
    kinds: Vec<String>,
    losses: BTreeMap<String, u64>,
}

impl Note {
    pub fn new(kinds: KindSet, tally: &Tally) -> Self {
        Self {
            kinds: kinds.iter().map(|kind| kind.key().into()).collect(),
            losses: tally.iter().map(|(loss, count)| (loss.key().into(), count)).collect(),
        }
    }

    pub(super) fn kinds(&self) -> KindSet {
        let is_named = |kind: &&Kind| self.kinds.iter().any(|key| key == kind.key());
        Kind::ALL.iter().filter(is_named).fold(KindSet::NONE, |all, &kind| all.with(kind))
    }

    pub(super) fn add_to(&self, tally: &mut Tally) {
        for &loss in Loss::ALL {
            // Bounded, so that the sum over all notes cannot overflow.
            tally.add(loss, self.losses.get(loss.key()).map_or(0, |&count| count.min(1 << 44)));
        }
    }
}

pub(super) fn damaged(path: &Path, how: impl std::fmt::Display) -> Error {
    let remedy = "copy the whole store again, or convert the original once more";
    Error::input(path, format!("is damaged or was changed: {how}"), remedy)
}

impl Manifest {
    pub fn to_bytes(&self) -> Vec<u8> {
        let whole = serde_json::to_string(self).expect("it is plain data") + "\n";
        let rest = &whole["{".len()..];
        let crc32 = crc32fast::hash(rest.as_bytes());
        format!("{SIGNATURE}\"version\":{VERSION},\"crc32\":{crc32},\n{rest}").into_bytes()
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let (path, mut bytes) = (folder.join(MANIFEST), Vec::new());
        let read = File::open(&path).and_then(|file| match file.metadata()?.len() {
            ..=MAX_BYTES => file.take(MAX_BYTES).read_to_end(&mut bytes),
            _ => Err(std::io::Error::other("it is larger than 1 GiB")),
        });
        read.map_err(|error| Error::unreadable(&path, &error))?;
        let (line, rest) = bytes.split_at(memchr::memchr(b'\n', &bytes).map_or(0, |at| at + 1));
        let head = line.strip_suffix(b",\n").filter(|line| line.starts_with(SIGNATURE.as_bytes()));
        let head = head.and_then(|line| serde_json::from_slice(&[line, b"}"].concat()).ok());
        let Head { version, crc32 } =
            head.ok_or_else(|| damaged(&path, "its first line is not that of a store"))?;
        if version > VERSION {
            let cause =
                format!("is a store of version {version}, and this program reads {VERSION}");
            return Err(Error::input(folder, cause, "use a newer Wakeline"));
        }
        if !crc32.is_some_and(|crc32| super::read::is_intact(rest, crc32)) {
            return Err(damaged(&path, "its checksum is wrong"));
        }
        serde_json::from_slice(&bytes).map_err(|error| damaged(&path, error))
    }
}

/// Whether a file that begins with `prefix` is one, however damaged.
pub fn is_manifest(path: &Path, prefix: &[u8]) -> bool {
    let is_beside_tables = || path.with_file_name("ranks.parquet").exists();
    path.ends_with(MANIFEST) && (prefix.starts_with(SIGNATURE.as_bytes()) || is_beside_tables())
}

/// Whether a store may have a file of this name.
pub fn is_part(path: &Path) -> bool {
    path.ends_with(MANIFEST) || path.extension().is_some_and(|end| end == "parquet")
}

/// The files of a store, in order.
pub fn parts(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).filter(|it| is_part(it)).collect();
    paths.sort();
    paths
}
