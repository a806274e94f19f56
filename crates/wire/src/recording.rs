//! Gives back the samples of a whole recording.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::de::DeserializeOwned;

use crate::sample::{self, Origin};
use crate::{Chunk, Damage, Error, GPU_SAMPLES, PART_EXTENSION, Part};

pub struct Recording {
    parts: Vec<Part>,
}

impl Recording {
    /// `path` is the folder, or one of its files.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let paths = if path.is_dir() { list(path) } else { Ok(vec![path.into()]) };
        let paths = paths.map_err(|error| Error::unreadable(path, &error))?;
        let parts = paths.iter().map(|path| Part::open(path)).collect::<Result<_, _>>()?;
        let recording = Self { parts };
        if recording.chunks().next().is_none() {
            return Err(Error::no_samples(path));
        }
        Ok(recording)
    }

    /// Of the earliest and the latest sample.
    pub fn span_unix_ns(&self) -> (i64, i64) {
        self.chunks().fold((i64::MAX, i64::MIN), |(earliest, latest), Chunk { header, .. }| {
            (earliest.min(header.earliest_unix_ns), latest.max(header.latest_unix_ns))
        })
    }

    /// Each writer's samples in its own order, merged by time. One chunk of each is in memory.
    pub fn samples<T: DeserializeOwned>(self) -> Samples<T> {
        let mut damage = Damage::default();
        self.parts.iter().for_each(|part| damage.add(part.damage));
        let cursor = |part| Cursor { part, next_chunk: 0, payload: Vec::new(), at: 0 };
        let cursors: Vec<_> = self.parts.into_iter().map(cursor).collect();
        Samples { behind: (0..cursors.len()).collect(), cursors, next: BTreeMap::new(), damage }
    }

    fn chunks(&self) -> impl Iterator<Item = &Chunk> {
        let all = self.parts.iter().flat_map(|part| &part.chunks);
        all.filter(|chunk| chunk.header.kind == GPU_SAMPLES)
    }
}

fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    let mut paths: Vec<_> = (entries.iter())
        .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        .map(fs::DirEntry::path)
        .filter(|path| path.extension().is_some_and(|end| end == PART_EXTENSION))
        .collect();
    paths.sort();
    Ok(paths)
}

pub struct Samples<T> {
    cursors: Vec<Cursor>,
    /// The cursors that have no entry in `next` yet.
    behind: Vec<usize>,
    /// By time and cursor.
    next: BTreeMap<(i64, usize), T>,
    damage: Damage,
}

impl<T> Samples<T> {
    /// All but the unreadable samples is known from the start.
    pub fn damage(&self) -> Damage {
        self.damage
    }
}

impl<T: DeserializeOwned> Iterator for Samples<T> {
    type Item = Result<T, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        while let Some(index) = self.behind.pop() {
            match self.cursors[index].advance(&mut self.damage) {
                Ok(Some((time, sample))) => _ = self.next.insert((time, index), sample),
                Ok(None) => {}
                Err(error) => return Some(Err(error)),
            }
        }
        let ((_, index), sample) = self.next.pop_first()?;
        self.behind.push(index);
        Some(Ok(sample))
    }
}

struct Cursor {
    part: Part,
    next_chunk: usize,
    payload: Vec<u8>,
    at: usize,
}

impl Cursor {
    fn advance<T: DeserializeOwned>(
        &mut self,
        damage: &mut Damage,
    ) -> Result<Option<(i64, T)>, Error> {
        loop {
            if let Some(line) =
                self.payload[self.at..].split_inclusive(|&byte| byte == b'\n').next()
            {
                self.at += line.len();
                match sample::parse::<Origin>(line).zip(sample::parse(line)) {
                    Some((origin, sample)) => return Ok(Some((origin.time_unix_ns, sample))),
                    None => damage.unreadable_samples += 1,
                }
                continue;
            }
            let Some(chunk) = self.part.chunks.get(self.next_chunk) else { return Ok(None) };
            self.next_chunk += 1;
            if chunk.header.kind == GPU_SAMPLES {
                match self.part.payload(chunk)? {
                    Some(payload) => (self.payload, self.at) = (payload, 0),
                    None => damage.unreadable_samples += u64::from(chunk.header.records.max(1)),
                }
            }
        }
    }
}
