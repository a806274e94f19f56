//! Appends to a recording.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::chunk::{self, GPU_SAMPLES};
use crate::sample::{self, MAX_CONTAINERS, MAX_SAMPLE_LEN, Origin};
use crate::{Error, PART_EXTENSION};

/// A chunk is closed once it holds this much, which bounds what one damaged byte can cost.
const CHUNK_LEN: usize = 1 << 20;

/// There is no finishing step: what [`Writer::append`] has returned from can be read.
pub struct Writer {
    folder: PathBuf,
    /// By host. Files are opened for each chunk: closing is what makes it visible to other nodes
    /// on NFS, and a thousand hosts need no descriptors.
    parts: BTreeMap<String, PathBuf>,
}

impl Writer {
    /// Starts a recording, and fails if there is anything at `folder`.
    pub fn create(folder: &Path) -> Result<Self, Error> {
        match fs::create_dir(folder) {
            Ok(()) => Self::join(folder),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                Err(Error::new(folder, "exists already", "choose another name, or remove it"))
            }
            Err(error) => Err(Error::unwritable(folder, &error)),
        }
    }

    /// Starts a recording, or adds to one. Any number of writers on any nodes may do so at once.
    pub fn join(folder: &Path) -> Result<Self, Error> {
        if let Err(error) = fs::create_dir(folder)
            && !folder.is_dir()
        {
            return Err(Error::unwritable(folder, &error));
        }
        Ok(Self { folder: folder.into(), parts: BTreeMap::new() })
    }

    /// Each sample must become a JSON object with `host` and `time_unix_ns`. They may be of several
    /// hosts. Samples that are appended together pack much better.
    pub fn append<T: Serialize>(
        &mut self,
        samples: impl IntoIterator<Item = T>,
    ) -> Result<(), Error> {
        let mut pending = BTreeMap::<String, (Vec<i64>, Vec<u8>)>::new();
        for sample in samples {
            let (Origin { host, time_unix_ns }, line) = self.encode(&sample)?;
            let (times, lines) = pending.entry(host.clone()).or_default();
            times.push(time_unix_ns);
            lines.extend(line);
            if lines.len() >= CHUNK_LEN {
                self.write(&host, times, lines)?;
                pending.remove(&host);
            }
        }
        pending.iter().try_for_each(|(host, (times, lines))| self.write(host, times, lines))
    }

    fn encode(&self, sample: &impl Serialize) -> Result<(Origin, Vec<u8>), Error> {
        let mut line = serde_json::to_vec(sample).unwrap_or_default();
        line.push(b'\n');
        let origin = sample::parse(&line).ok_or_else(|| {
            let cause = format!(
                "cannot take a sample that lacks its host or time, or has more than \
                 {MAX_SAMPLE_LEN} bytes or {MAX_CONTAINERS} objects"
            );
            Error::new(&self.folder, cause, "record fewer processes")
        })?;
        Ok((origin, line))
    }

    fn write(&mut self, host: &str, times: &[i64], lines: &[u8]) -> Result<(), Error> {
        let path = match self.parts.get(host) {
            Some(path) => path.clone(),
            None => claim(&self.folder, host)
                .map_err(|error| Error::unwritable(&self.folder, &error))?,
        };
        let written =
            chunk::pack(GPU_SAMPLES, times, lines).and_then(|chunk| append_whole(&path, &chunk));
        match &written {
            Ok(()) => _ = self.parts.insert(host.into(), path.clone()),
            Err(_) if !self.parts.contains_key(host) => _ = fs::remove_file(&path),
            Err(_) => {}
        }
        written.map_err(|error| Error::unwritable(&path, &error))
    }
}

/// Makes a new, empty file in a recording.
///
/// Exclusive creation is atomic on shared file systems, where locks and appends are not.
pub fn claim(folder: &Path, host: &str) -> io::Result<PathBuf> {
    let safe = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    let (host, pid) = (host.chars().take(64).map(safe).collect::<String>(), std::process::id());
    let mut attempt = 0u64;
    loop {
        let path = folder.join(format!("{host}-{pid}-{attempt}.{PART_EXTENSION}"));
        match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => attempt += 1,
            other => return other.map(|_| path),
        }
    }
}

fn append_whole(path: &Path, chunk: &[u8]) -> io::Result<()> {
    let mut file = File::options().append(true).open(path)?;
    let len = file.metadata()?.len();
    // After a full disk, half a chunk would otherwise stay in the middle of the file.
    file.write_all(chunk).inspect_err(|_| _ = file.set_len(len))
}
