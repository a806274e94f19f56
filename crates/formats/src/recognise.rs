//! Tells what a file is from its first bytes.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};
use wakeline_model::{Error, Result};

use crate::streamed::Streamed;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Compression {
    Gzip,
    Xz,
    Zstd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Content {
    Empty,
    Sqlite,
    /// A `.nsys-rep` or `.qdrep`, which only `nsys` can read.
    Report,
    /// A `.qdstrm`: what the profiler leaves when it could not finish a report.
    UnfinishedCapture,
    Paraver,
    /// A `.pcf` or `.row`.
    ParaverLabels,
    /// The anchor of an archive.
    Otf2,
    /// Its definitions or its events.
    Otf2Part,
    Streamed(Streamed),
    Compressed(Compression),
    /// One writer's file of a recording.
    Recording,
    /// The manifest of a store.
    Store,
    Parquet,
    Unknown,
}

/// How much of a file [`Content::of_bytes`] looks at.
pub const PREFIX_LEN: u64 = 64;

impl Content {
    /// Whether it holds a whole job, with its own ranks and its own clock.
    pub fn is_whole_run(self) -> bool {
        matches!(self, Self::Paraver | Self::Otf2 | Self::Store)
    }

    pub fn of_file(path: &Path) -> Result<Self> {
        let content = File::open(path).and_then(|file| Self::of_reader(file, path));
        content.map_err(|error| Error::unreadable(path, &error))
    }

    pub fn of_reader(reader: impl Read, name: &Path) -> io::Result<Self> {
        let (mut prefix, mut reader) = (Vec::new(), reader.take(PREFIX_LEN));
        reader.read_to_end(&mut prefix)?;
        if matches!(Self::of_bytes(&prefix, name), Self::Streamed(_) | Self::Unknown) {
            reader.set_limit(Streamed::prefix_len(&prefix));
            // Such a file is read as far as it goes, and its reader tells of the damage.
            _ = reader.read_to_end(&mut prefix);
        }
        Ok(Self::of_bytes(&prefix, name))
    }

    /// The name counts only for the profiler's own formats, which have no documented signature.
    pub fn of_bytes(prefix: &[u8], name: &Path) -> Self {
        match (prefix, inner_extension(name)) {
            (_, "qdstrm") => Self::UnfinishedCapture,
            // Its reader finds the chunks after a damaged one, and tells if there are none.
            _ if prefix.starts_with(wakeline_wire::MAGIC) => Self::Recording,
            _ if name.extension().is_some_and(|end| end == wakeline_wire::PART_EXTENSION) => {
                Self::Recording
            }
            _ if crate::store::is_manifest(name, prefix) => Self::Store,
            ([b'P', b'A', b'R', b'1', ..], _) => Self::Parquet,
            ([], _) => Self::Empty,
            ([0x1f, 0x8b, ..], _) => Self::Compressed(Compression::Gzip),
            ([0xfd, b'7', b'z', b'X', b'Z', 0, ..], _) => Self::Compressed(Compression::Xz),
            // pzstd starts with a skippable frame.
            ([0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..], _) => {
                Self::Compressed(Compression::Zstd)
            }
            ([3, b'B' | b'#', rest @ ..], _) if rest.starts_with(crate::otf2::MAGIC) => Self::Otf2,
            ([3, b'B', _, _, _, _, _, _, 0, 0, ..], _) => Self::Otf2Part,
            _ if prefix.starts_with(wakeline_sqlite_scan::MAGIC) => Self::Sqlite,
            _ if prefix.starts_with(b"NVIDIA Tegra Profiler Report") => Self::Report,
            (_, "nsys-rep" | "qdrep") => Self::Report,
            _ if without_bom(prefix).starts_with(b"#Paraver") => Self::Paraver,
            _ if name.extension().is_some_and(|end| end == "pcf" || end == "row") => {
                Self::ParaverLabels
            }
            _ => Streamed::of(prefix).map_or(Self::Unknown, Self::Streamed),
        }
    }
}

/// Less the mark that some editors put before a text.
pub fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// `run.sqlite.xz` as `run.sqlite`.
pub fn without_compression(path: &Path) -> std::path::PathBuf {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("gz" | "xz" | "zst" | "zstd") => path.with_extension(""),
        _ => path.into(),
    }
}

/// Whether the name alone claims that this is a trace, so that it must not be passed over.
pub fn is_named_as_trace(path: &Path) -> bool {
    let is_pytorch = without_compression(path).to_string_lossy().ends_with(".pt.trace.json");
    is_pytorch || !inner_extension(path).is_empty()
}

fn inner_extension(path: &Path) -> &'static str {
    let inner = without_compression(path);
    let extension = inner.extension().unwrap_or_default();
    let known = ["sqlite", "sqlite3", "nsys-rep", "qdrep", "qdstrm", "prv", "otf2"];
    known.into_iter().find(|known| extension.eq_ignore_ascii_case(known)).unwrap_or("")
}
