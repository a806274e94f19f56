//! A lane of the heat map. A screen shows hundreds of them, so their dense tiles are stored as
//! they are sent, and only those with few stretches are summed on request.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};
use wakeline_model::Result;

use super::items::{ACTIVITIES, Stretch};
use super::pyramid::{MAX_LEVEL, Pyramid};
use super::shares::{self, COLUMNS, HeatColumn, coarse, share};
use super::store::{Keyed, List, ListWriter, Pen, Store};

/// A tile in which so many stretches start is stored.
const DENSE: usize = if cfg!(test) { 5 } else { 192 };

/// For each column: the share of each activity, the longest stretch and the longest gap.
pub type Planes = [[u8; COLUMNS]; ACTIVITIES + 2];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Tile {
    key: i64,
    planes: Planes,
}

impl Keyed for Tile {
    const PER_PAGE: usize = 2;

    fn key(&self) -> i64 {
        self.key
    }
}

/// From coarse to fine, then by time. A tile's number has fewer than 56 bits.
fn key(level: u8, tile: i64) -> i64 {
    (i64::from(MAX_LEVEL - level) << 56) + tile
}

#[derive(Serialize, Deserialize)]
pub struct HeatMap {
    pub stretches: Pyramid<Stretch>,
    dense: List<Tile>,
}

impl HeatMap {
    pub fn new(stretches: Pyramid<Stretch>) -> Self {
        Self { stretches, dense: List::default() }
    }

    pub fn summed(&self, store: &Store, level: u8, tile: i64) -> Result<Planes> {
        let (mut columns, mut planes) = ([HeatColumn::default(); COLUMNS], Planes::zeroed());
        shares::heat(&self.stretches, store, (level, tile * COLUMNS as i64), &mut columns)?;
        for (at, column) in
            columns.iter().enumerate().filter(|(_, it)| it.busy_ns != [0; ACTIVITIES])
        {
            (0..ACTIVITIES).for_each(|it| planes[it][at] = share(column.busy_ns[it], level));
            planes[ACTIVITIES][at] = coarse(column.longest_ns);
            planes[ACTIVITIES + 1][at] = coarse(column.gap_ns);
        }
        Ok(planes)
    }

    pub fn tile(&self, store: &Store, level: u8, tile: i64) -> Result<Planes> {
        let (mut dense, key) = (self.dense.reader(store), key(level, tile));
        let later = dense.seek(key + 1)?;
        let stored = dense.get(later.wrapping_sub(1))?.filter(|it| it.key == key);
        stored.map_or_else(|| self.summed(store, level, tile), |it| Ok(it.planes))
    }

    /// The stretches must have reached the store.
    pub fn store_dense(&mut self, store: &Store, pen: &mut Pen) -> Result<()> {
        let (mut stretches, mut dense) =
            (self.stretches.items.reader(store), ListWriter::default());
        let ends =
            stretches.get(0)?.zip(stretches.get(self.stretches.items.len().wrapping_sub(1))?);
        let Some((first, last)) = ends.map(|(first, last)| (first.start, last.start)) else {
            return Ok(());
        };
        let shift = |level: u8| u32::from(level) + COLUMNS.ilog2();
        // Above this, few columns have anything to sum.
        let top = (0..MAX_LEVEL).find(|&level| (last - first) >> level < 16).unwrap_or(MAX_LEVEL);
        let mut tiles: Vec<_> = (first >> shift(top)..=last >> shift(top)).collect();
        for level in (0..=top).rev() {
            for tile in std::mem::take(&mut tiles) {
                let from = stretches.seek(tile << shift(level))?;
                if stretches.seek((tile + 1) << shift(level))? - from >= DENSE {
                    dense.push(
                        Tile { key: key(level, tile), planes: self.summed(store, level, tile)? },
                        pen,
                    )?;
                    tiles.extend([2 * tile, 2 * tile + 1]);
                }
            }
        }
        self.dense = dense.finish(pen)?;
        Ok(())
    }
}
