//! Finds the files of each location, and names those that are missing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use wakeline_model::text::one_line;
use wakeline_model::{Error, Result, Stop};

use super::super::codes::END_OF_FILE;
use super::super::parts;
use super::anchor::Anchor;
use super::chunks::{Chunks, cut_short};
use super::definitions::Definitions;
use super::layout::process_of;
use crate::stamp::Stamp;

/// Of the files that are bad, this many are named.
const SHOWN: usize = 10;
const MAX_LOCAL_BYTES: u64 = 64 << 20;

pub struct Files {
    folder: PathBuf,
    /// Of events and of definitions.
    chunk_bytes: [u64; 2],
    /// By location: the lengths of its events and its definitions.
    lengths: BTreeMap<u64, [Option<u64>; 2]>,
    /// The location groups of the processes that are left out.
    pub skipped: BTreeSet<u32>,
}

impl Files {
    /// With `skip_bad`, a process that lacks a file is left out, and gets a warning.
    pub fn find(
        (path, anchor): (&Path, &Anchor),
        definitions: &Definitions,
        (skip_bad, warnings): (bool, &mut Vec<String>),
        stop: &Stop,
    ) -> Result<Self> {
        let mut files = Self {
            folder: parts(path)[1].clone(),
            chunk_bytes: [anchor.event_chunk_bytes, anchor.definition_chunk_bytes],
            lengths: BTreeMap::new(),
            skipped: BTreeSet::new(),
        };
        if !files.folder.is_dir() {
            let cause = format!("has no folder {:?} of events beside it", files.folder);
            return Err(Error::input(path, cause, "copy the whole archive, and keep its names"));
        }
        for &id in definitions.locations.keys() {
            stop.check()?;
            let len = |part| files.path(id, part).metadata().ok().filter(|file| file.is_file());
            files.lengths.insert(id, [0, 1].map(|part| len(part).map(|file| file.len())));
        }
        // Some writers make no local definitions at all. Where others have them, ids need them.
        let has_locals = files.lengths.values().any(|[_, local]| local.is_some());
        let mut errors = Vec::new();
        for (&id, location) in &definitions.locations {
            let process = process_of(definitions, location.group);
            let missing = |part| {
                let owner = definitions.location_groups.get(process);
                let owner = one_line(owner.map_or("", |group| definitions.text(group.name)));
                let remedy =
                    "copy the whole archive, or pass --skip-bad to go on without that rank";
                Error::input(&files.path(id, part), format!("of \"{owner}\" is missing"), remedy)
            };
            errors.push(match files.lengths[&id] {
                [None, _] if location.events == 0 => continue,
                [None, _] => missing(0),
                [_, None] if has_locals => missing(1),
                [_, Some(len)] if len > MAX_LOCAL_BYTES => {
                    let cause = "holds more than 64 MiB of definitions";
                    Error::input(&files.path(id, 1), cause, "check that it is of this archive")
                }
                [Some(len), _] if (skip_bad || len == 0) && !has_end(&files.path(id, 0), len) => {
                    cut_short(&files.path(id, 0))
                }
                _ => continue,
            });
            files.skipped.insert(process);
        }
        let is_left = |group| !files.skipped.contains(&process_of(definitions, group));
        if errors.len() > SHOWN {
            let cause = format!("has {} more files that cannot be used", errors.len() - SHOWN);
            errors.truncate(SHOWN);
            errors.push(Error::input(path, cause, "start with those"));
        }
        if errors.is_empty() || skip_bad && definitions.locations.values().any(|l| is_left(l.group))
        {
            warnings.extend(errors.iter().map(|error| format!("skipped: {error}")));
            return Ok(files);
        }
        Err(Error::Several(errors))
    }

    fn path(&self, location: u64, part: usize) -> PathBuf {
        self.folder.join(format!("{location}.{}", ["evt", "def"][part]))
    }

    fn part(&self, location: u64, part: usize) -> Option<Chunks> {
        let len = self.lengths[&location][part]?;
        Some(Chunks { path: self.path(location, part), len, chunk_bytes: self.chunk_bytes[part] })
    }

    pub fn events(&self, location: u64) -> Option<Chunks> {
        self.part(location, 0)
    }

    pub fn definitions(&self, location: u64) -> Option<Chunks> {
        self.part(location, 1)
    }
}

fn has_end(path: &Path, len: u64) -> bool {
    let mut last = [0; 2];
    let read = File::open(path).and_then(|file| file.read_exact_at(&mut last, len.max(2) - 2));
    read.is_ok() && last[0] == END_OF_FILE
}

/// The global definitions, which a run writes last.
pub fn global(path: &Path, anchor: &Anchor) -> Result<(Chunks, Stamp)> {
    let [file, _] = parts(path);
    if !file.is_file() {
        let cause = format!("has no definitions {file:?} beside it");
        return Err(Error::input(path, cause, "copy the whole archive, and keep its names"));
    }
    let stamp = Stamp::of(&file, &file)?;
    Ok((Chunks { path: file, len: stamp.len, chunk_bytes: anchor.definition_chunk_bytes }, stamp))
}
