//! A rough picture of what has been read so far, for the page to draw while it waits.

use std::collections::BTreeMap;
use std::path::Path;

use parking_lot::Mutex;
use serde::Serialize;
use wakeline_model::{Batch, Event, Family, Flags, ProcessKey};

const COLUMNS: usize = 256;
const MAX_ROWS: usize = 512;

/// Columns of `2^level` ns. It grows coarser to hold all that comes.
#[derive(Clone, Copy, PartialEq)]
struct Grid {
    level: u8,
    first: i64,
}

impl Grid {
    fn around(first: i64, last: i64) -> Self {
        let level = (0..63).find(|level| (last >> level).abs_diff(first >> level) < COLUMNS as u64);
        level.map_or(Self { level: 62, first: -2 }, |level| Self { level, first: first >> level })
    }

    /// Adds the columns of a grid that it covers and that is no coarser.
    fn add(self, into: &mut [f32], (other, busy): (Grid, &[f32])) {
        for (column, ns) in (other.first..).zip(busy).filter(|(_, ns)| **ns > 0.0) {
            let at = (column >> (self.level - other.level)) - self.first;
            into[at.clamp(0, COLUMNS as i64 - 1) as usize] += ns;
        }
    }
}

/// Busy nanoseconds.
struct Row {
    extent: (i64, i64),
    busy: Vec<f32>,
}

impl Row {
    fn grid(&self) -> Grid {
        Grid::around(self.extent.0, self.extent.1)
    }

    fn add(&mut self, other: &Row) {
        let extent = (self.extent.0.min(other.extent.0), self.extent.1.max(other.extent.1));
        let mut sum = Row { extent, busy: vec![0.0; COLUMNS] };
        let grid = sum.grid();
        [&*self, other].iter().for_each(|part| grid.add(&mut sum.busy, (part.grid(), &part.busy)));
        *self = sum;
    }
}

#[derive(Default)]
pub struct Preview {
    files: Vec<String>,
    /// Of a process's families, the one that says most about it.
    rows: BTreeMap<ProcessKey, (usize, Row)>,
}

#[derive(Serialize)]
pub struct Picture {
    from: i64,
    to: i64,
    rows: Vec<PictureRow>,
}

#[derive(Serialize)]
struct PictureRow {
    label: String,
    busy: Vec<u8>,
}

impl Preview {
    pub fn begin<'a>(&mut self, files: impl Iterator<Item = &'a Path>) {
        let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into();
        *self = Self { files: files.map(name).collect(), rows: BTreeMap::new() };
    }

    pub fn add(shared: &Mutex<Self>, batch: &Batch) {
        const TELLING: [Family; 5] =
            [Family::Gpu, Family::States, Family::Mpi, Family::CudaApi, Family::Ranges];
        let family = batch.records.iter().next().map(|record| record.event.kind().family());
        let Some(rank) = TELLING.iter().position(|&known| Some(known) == family) else { return };
        if shared.lock().rows.get(&batch.key).is_some_and(|(best, _)| *best < rank) {
            return;
        }
        let mut row =
            Row { extent: (batch.extent.first, batch.extent.last), busy: vec![0.0; COLUMNS] };
        let Grid { level, first } = row.grid();
        let is_work = |event: &&Event| {
            let waits =
                family == Some(Family::States) && event.tag != wakeline_model::detail::RUNNING;
            let talks = family == Some(Family::Gpu) && event.has(Flags::COMMUNICATION);
            event.end != Event::NO_END && !waits && !talks
        };
        for event in batch.records.iter().map(|record| record.event).filter(is_work) {
            for column in event.start >> level..=event.end >> level {
                let to = (column << level).saturating_add(1 << level);
                let ns = event.end.min(to).abs_diff(event.start.max(column << level));
                row.busy
                    .get_mut((column - first) as usize)
                    .into_iter()
                    .for_each(|busy| *busy += ns as f32);
            }
        }
        let mut preview = shared.lock();
        match preview.rows.get_mut(&batch.key) {
            Some((best, known)) if *best == rank => known.add(&row),
            Some((best, _)) if *best < rank => {}
            _ => _ = preview.rows.insert(batch.key, (rank, row)),
        }
    }

    /// Files that have not been reached are empty rows.
    pub fn picture(&self) -> Option<Picture> {
        let extents = self.rows.values().map(|(_, row)| row.extent);
        let (first, last) = extents.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        let grid = Grid::around(first, last);
        let columns = ((last >> grid.level) - grid.first + 1).min(COLUMNS as i64);
        let mut all = Vec::new();
        for (source, file) in (0..).zip(&self.files) {
            let own = ProcessKey { source, pid: 0 }..=ProcessKey { source, pid: u32::MAX };
            let before = all.len();
            all.extend(self.rows.range(own).map(|(_, (_, row))| (file, Some(row))));
            all.extend((all.len() == before).then_some((file, None)));
        }
        let row = |group: &[(&String, Option<&Row>)]| {
            let mut busy = vec![0.0; COLUMNS];
            group
                .iter()
                .filter_map(|one| one.1)
                .for_each(|row| grid.add(&mut busy, (row.grid(), &row.busy)));
            let whole = (1u64 << grid.level) as f32 * group.len() as f32;
            let busy = busy[..columns as usize].iter().map(|ns| (ns / whole * 255.0).ceil() as u8);
            PictureRow { label: group[0].0.clone(), busy: busy.collect() }
        };
        let rows = all.chunks(all.len().div_ceil(MAX_ROWS).max(1)).map(row).collect();
        let to = (grid.first + columns).saturating_mul(1 << grid.level);
        Some(Picture { from: grid.first << grid.level, to, rows })
    }
}
