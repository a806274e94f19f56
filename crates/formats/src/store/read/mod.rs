//! Opens a store as the sources that it was made of, so that ranks, hosts and clocks are worked
//! out as they were for those.

mod bits;
mod columns;
mod file;
mod pages;
mod rows;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use wakeline_model::{
    Collector, Description, Family, Kind, KindSet, Partition, Result, Source, TrackKey, UnreadTable,
};

use super::manifest::damaged;
use super::{MANIFEST, MAX_GROUP_ROWS, Manifest, Origin};
use crate::tables::{Spot, Table};
use file::TableReader;

/// As in every reader. Sums of a few such times cannot overflow.
const MAX_TIME: i64 = 1 << 52;
/// What an event takes in an export, by which the engine judges the size of a job.
const ROW_BYTES: u64 = 64;

/// A fuzzer would never get past the checksums.
pub(super) fn is_intact(bytes: &[u8], crc32: u32) -> bool {
    cfg!(fuzzing) || crc32fast::hash(bytes) == crc32
}

/// Its partitions are one for its tracks, one for each group, and one for each note.
struct Stored {
    origin: Origin,
    /// For each group.
    files: Vec<Arc<TableReader>>,
    partitions: Vec<Partition>,
}

type Sources = Vec<Box<dyn Source>>;

/// Also gives the warnings about them.
pub fn open(folder: &Path) -> Result<(Sources, Vec<String>)> {
    let Manifest { warnings, tables, sources, .. } = Manifest::read(folder)?;
    let refuse = |how| damaged(&folder.join(MANIFEST), how);
    let mut files = BTreeMap::new();
    for table in Table::all() {
        let Some(&about) = tables.get(table.name) else { continue };
        files.insert(table.name, Arc::new(TableReader::open(folder, table, about)?));
    }
    let is_merged = |origin: &Origin| origin.description.placement.is_some();
    if sources.is_empty() || (sources.len() > 1 && sources.iter().any(is_merged)) {
        return Err(refuse("it has no source, or a whole job among others"));
    }
    let mut opened = Sources::new();
    for mut origin in sources {
        if !is_sound(&origin) {
            return Err(refuse("a source's times, sizes or hosts are impossible"));
        }
        origin.description.path = folder.into();
        // A later version may have added tables.
        for group in origin.groups.extract_if(.., |group| !files.contains_key(&*group.table)) {
            *origin.unread.entry(group.table).or_default() += group.rows as u64;
        }
        let files: Vec<_> =
            origin.groups.iter().map(|group| files[&*group.table].clone()).collect();
        let empty = |kinds| Partition { family: Family::Unplaced, kinds, bytes: 0 };
        let groups = origin.groups.iter().zip(&files).map(|(group, file)| Partition {
            family: file.table.kind.family(),
            kinds: if group.has_mpi { file.table.kinds.with(Kind::Mpi) } else { file.table.kinds },
            bytes: group.rows as u64 * ROW_BYTES,
        });
        let notes = origin.notes.iter().map(|note| empty(note.kinds()));
        let partitions = [empty(KindSet::NONE)].into_iter().chain(groups).chain(notes).collect();
        opened.push(Box::new(Stored { origin, files, partitions }));
    }
    Ok((opened, warnings))
}

/// Whether it keeps what the other readers promise, and the rest of the program relies on.
fn is_sound(origin: &Origin) -> bool {
    let about = &origin.description;
    let times = [origin.offset_ns / 2, about.capture_start_ns, about.duration_ns.unwrap_or(0)];
    let is_placed = about.placement.as_ref().is_none_or(|placement| {
        let gpus = placement.gpus.values().map(|(host, _)| host);
        placement.host_of_rank.values().chain(gpus).all(|&host| host < placement.hosts.len())
            && about.mpi_ranks.keys().all(|pid| placement.host_of_rank.contains_key(pid))
            && !placement.hosts.is_empty()
    });
    is_placed
        && times.iter().all(|time| (-MAX_TIME..=MAX_TIME).contains(time))
        && origin.groups.iter().all(|group| group.rows <= MAX_GROUP_ROWS)
        && origin.unread.values().all(|&rows| rows < 1 << 44)
}

impl Stored {
    fn introduce(&self, out: &Collector<'_>) {
        let mut catalog = out.catalog();
        for (pid, spot) in &self.origin.tracks {
            let process = out.process(*pid);
            if let Spot::Thread { tid, name, priority } = spot {
                let name = catalog.names.intern(name.as_deref().unwrap_or_default());
                catalog.name_thread(process, *tid, *priority, name);
            }
            // As their readers do, so that ranks do not depend on which kinds are read.
            if self.origin.is_mixed && self.origin.description.placement.is_some() {
                let place = spot.place(&mut catalog);
                catalog.track(TrackKey { process, place });
            }
        }
    }
}

impl Source for Stored {
    fn description(&self) -> &Description {
        &self.origin.description
    }

    fn partitions(&self) -> &[Partition] {
        &self.partitions
    }

    fn read(&self, partition: usize, out: &mut Collector<'_>) -> Result<()> {
        let Origin { groups, notes, .. } = &self.origin;
        match partition.checked_sub(1) {
            None => self.introduce(out),
            Some(at) if at >= groups.len() => notes[at - groups.len()].add_to(&mut out.tally),
            Some(at) => {
                let (file, kinds) = (&self.files[at], self.partitions[partition].kinds);
                let group = file.group(&groups[at])?;
                let read = rows::read((file.table, kinds), &group, &self.origin, out);
                read.map_err(|how| damaged(&file.path, how))?;
            }
        }
        Ok(())
    }

    fn unread(&self, kinds: KindSet) -> Result<Vec<UnreadTable>> {
        let mut unread = self.origin.unread.clone();
        for (group, file) in self.origin.groups.iter().zip(&self.files) {
            if !file.table.kinds.meets(kinds) {
                *unread.entry(group.table.clone()).or_default() += group.rows as u64;
            }
        }
        Ok(unread.into_iter().map(|(name, rows)| UnreadTable { name, rows }).collect())
    }

    /// No file stays open, and each row group is checked when it is read.
    fn close(&self) -> Result<()> {
        Ok(())
    }
}
