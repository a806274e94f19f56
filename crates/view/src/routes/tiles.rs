//! Pixels' worth of lanes.
//!
//! The answer is little-endian arrays, each padded to 8 bytes: two `u32` (the number of tiles and
//! the bytes of the next), a JSON list of names, and then for each tile four `u16` (its type, `n`,
//! `m`, 0) and:
//!
//! | Type | Arrays |
//! |---|---|
//! | 0, events | `n` starts and ends (`f64`), indexes, names and flags (`u32`); `m` columns, busy shares, longest events and longest gaps (`u8`), and names (`u32`) |
//! | 1, counter | `n` times, least, greatest and last values (`f64`) |
//! | 2, heat | for each column (`u8`): compute, copy, communication, longest stretch, longest gap |

use bytemuck::Pod;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use wakeline_model::{Error, Flags, Kind, NameId, Result};

use super::Reply;
use super::scope::short;
use crate::app::App;
use crate::index::heat_map::HeatMap;
use crate::index::items::{Crowd, Entry, Sample, Spread};
use crate::index::pyramid::{MAX_LEVEL, Pyramid};
use crate::index::shares::{self, coarse, share};
use crate::index::{Content, Index, no_such};

const COLUMNS: i64 = shares::COLUMNS as i64;
const MAX_TILES: usize = 4096;
const MAX_NAME_CHARS: usize = 200;

#[derive(Deserialize)]
pub struct Request {
    run: usize,
    level: u8,
    tiles: Vec<(u32, i64)>,
}

/// Refuses columns whose times would not fit.
pub fn check_column(level: u8, column: i64) -> Result<()> {
    let fits = level <= MAX_LEVEL && column.unsigned_abs() <= 1 << (61 - level);
    if fits { Ok(()) } else { Err(no_such("column")) }
}

struct Packer<'a> {
    index: &'a Index,
    level: u8,
    bytes: Vec<u8>,
    names: Vec<&'a str>,
    numbers: FxHashMap<NameId, u32>,
    crowds: Vec<(i64, i64, Crowd)>,
    events: Vec<(u32, Entry)>,
}

fn pack<T: Pod>(bytes: &mut Vec<u8>, values: impl IntoIterator<Item = T>) {
    values.into_iter().for_each(|value| bytes.extend_from_slice(bytemuck::bytes_of(&value)));
    bytes.resize(bytes.len().next_multiple_of(8), 0);
}

impl Packer<'_> {
    fn events(&mut self, lane: &Pyramid<Entry>, first: i64) -> Result<()> {
        let Self { index, level, bytes, names, numbers, crowds, events } = self;
        let (index, level) = (*index, *level);
        let earlier = shares::busy(lane, &index.store, (level, first..first + COLUMNS), crowds)?;
        events.clear();
        events.extend(earlier.filter(|(_, entry)| entry.end > first << level));
        crowds.retain(|(.., Crowd { head, last, .. })| {
            let is_drawn = head.count == 1 || last.ns() >= 1 << level || level == 0;
            events.extend(is_drawn.then_some((head.first + head.count - 1, *last)));
            head.count > 1
        });
        let mut number = |name: NameId| {
            *numbers.entry(name).or_insert_with(|| {
                names.push(short(index.name(name), MAX_NAME_CHARS));
                names.len() as u32 - 1
            })
        };
        let flags = |entry: &Entry| {
            let talks = entry.flags.has(Flags::COMMUNICATION) || entry.kind() == Kind::Mpi;
            let copies = matches!(entry.kind(), Kind::Memcpy | Kind::Memset);
            u32::from(entry.flags.has(Flags::UNFINISHED))
                | u32::from(talks) << 1
                | u32::from(copies) << 2
        };
        pack(bytes, [0, events.len() as u16, crowds.len() as u16, 0]);
        pack(bytes, events.iter().map(|(_, entry)| entry.start as f64));
        pack(bytes, events.iter().map(|(_, entry)| entry.end as f64));
        pack(bytes, events.iter().map(|&(at, _)| at));
        pack(bytes, events.iter().map(|(_, entry)| number(entry.name)));
        pack(bytes, events.iter().map(|(_, entry)| flags(entry)));
        pack(bytes, crowds.iter().map(|(column, ..)| (column - first) as u8));
        pack(bytes, crowds.iter().map(|&(_, busy, _)| share(busy, level)));
        pack(bytes, crowds.iter().map(|(.., crowd)| coarse(crowd.longest_ns)));
        pack(bytes, crowds.iter().map(|(.., crowd)| coarse(crowd.gap_ns)));
        pack(bytes, crowds.iter().map(|(.., crowd)| number(crowd.name)));
        Ok(())
    }

    fn counter(&mut self, lane: &Pyramid<Sample>, first: i64) -> Result<()> {
        let mut points = Vec::new();
        let keep =
            |_, it: &Spread| points.push([it.head.start as f64, it.min, it.max, it.last.value]);
        let earlier =
            lane.columns(&self.index.store, (self.level, first..first + COLUMNS), keep)?;
        points.splice(
            ..0,
            earlier.map(|(_, Sample { time, value })| [time as f64, value, value, value]),
        );
        pack(&mut self.bytes, [1, points.len() as u16, 0, 0]);
        (0..4).for_each(|field| pack(&mut self.bytes, points.iter().map(|point| point[field])));
        Ok(())
    }

    fn heat(&mut self, lane: &HeatMap, tile: i64) -> Result<()> {
        pack(&mut self.bytes, [2u16, 0, 0, 0]);
        self.bytes
            .extend_from_slice(lane.tile(&self.index.store, self.level, tile)?.as_flattened());
        Ok(())
    }
}

pub fn answer(app: &App, Request { run, level, tiles }: Request) -> Result<Reply> {
    if tiles.len() > MAX_TILES {
        return Err(Error::usage(
            format!("more than {MAX_TILES} tiles were asked for"),
            "ask for fewer",
        ));
    }
    let index = &app.run(run)?.index;
    let (bytes, names, numbers, crowds, events) = Default::default();
    let mut packer = Packer { index, level, bytes, names, numbers, crowds, events };
    for &(lane, tile) in &tiles {
        let first = tile.saturating_mul(COLUMNS);
        check_column(level, first)?;
        match &index.lane(lane)?.content {
            Content::Spans(lane) | Content::Instants(lane) => packer.events(lane, first),
            Content::Counter(lane, _) => packer.counter(lane, first),
            Content::Heat(lane) => packer.heat(lane, tile),
        }?;
    }
    let names = Reply::json(&packer.names);
    let mut body = Vec::with_capacity(16 + names.body.len() + packer.bytes.len());
    pack(&mut body, [tiles.len() as u32, names.body.len() as u32]);
    pack(&mut body, names.body.iter().copied());
    body.extend(packer.bytes);
    Ok(Reply { content_type: "application/octet-stream", body: body.into(), ..names })
}
