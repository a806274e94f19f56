//! Reads an archive as one source that holds a whole job.
//! `docs/reference/otf2.md` says what is kept.
//!
//! A partition is a piece of one location's events. A location's pieces take turns, as each needs
//! the regions that are open; those of different locations run at once.

mod anchor;
mod by_id;
mod chunks;
mod clock;
mod communicators;
mod decode;
mod definitions;
mod fields;
mod files;
mod launches;
mod layout;
mod local;
mod metrics;
mod mpi;
mod operations;
mod output;
mod own;
mod regions;
mod session;
mod stack;
mod states;

use std::collections::VecDeque;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use wakeline_model::{
    Collector, Description, Error, Family, Kind, KindSet, Partition, Result, Source, Stop,
    UnreadTable,
};

use super::own::MARK;
use crate::stamp::Stamp;
use anchor::Anchor;
use by_id::ById;
use clock::Scale;
use communicators::Peers;
use definitions::Definitions;
use files::Files;
use layout::Layout;
use session::Session;

/// How many locations are under way at once. Each holds its mapping tables and open regions.
const UNDER_WAY: usize = 64;
const MAX_LOCATIONS: usize = 1 << 20;
/// Of all files of events. A sparse file must not make us list its pieces for long.
const MAX_BYTES: u64 = 1 << 40;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Go on without the ranks whose files are missing or cut short.
    pub skip_bad: bool,
    /// It has no bearing on the events.
    pub partition_bytes: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { skip_bad: false, partition_bytes: 256 << 10 }
    }
}

/// The records of a seat that begin within these bytes.
struct Piece {
    seat: usize,
    bytes: Range<u64>,
}

pub struct Archive {
    description: Description,
    definitions: Definitions,
    stamp: Stamp,
    scale: Scale,
    files: Files,
    layout: Layout,
    peers: ById<Peers>,
    streams_of_groups: ById<Vec<bool>>,
    call_site: Option<u32>,
    pieces: Vec<Piece>,
    partitions: Vec<Partition>,
    stop: Stop,
    session: Mutex<Option<Arc<Session>>>,
}

impl Archive {
    /// `path` is the anchor. Also gives the warnings about it.
    pub fn open(path: &Path, options: Options, stop: &Stop) -> Result<(Self, Vec<String>)> {
        let (anchor, mut warnings) = (Anchor::read(path)?, Vec::new());
        let (file, stamp) = files::global(path, &anchor)?;
        let definitions = Definitions::read(&file, anchor.creator.split(' ').next() == Some(MARK))?;
        let refuse = |cause| Error::input(&file.path, cause, "check it with `otf2-print -G`");
        let scale = definitions.scale.ok_or_else(|| refuse("defines no usable clock"))?;
        if !(1..=MAX_LOCATIONS).contains(&definitions.locations.len()) {
            return Err(refuse("defines no locations, or more than 1,048,576"));
        }
        let files =
            Files::find((path, &anchor), &definitions, (options.skip_bad, &mut warnings), stop)?;
        let [major, minor, patch] = anchor.version;
        let mut description = Description {
            path: path.into(),
            profiler: Some("OTF2"),
            start_utc_ns: definitions.start_utc_ns,
            duration_ns: scale.length_ns(definitions.length_ticks),
            exporter_version: Some(anchor.creator).filter(|creator| !creator.is_empty()),
            schema_version: Some(format!("OTF2 {major}.{minor}.{patch}")),
            ..Description::default()
        };
        let layout = Layout::new(&definitions, &files.skipped, &mut description);
        let peers = communicators::describe(&definitions, &layout, &mut description)?;
        let pieces = pieces(&layout, &files, options.partition_bytes)
            .ok_or_else(|| Error::input(path, "has more than 1 TiB of events", "record less"))?;
        let partition = |piece: &Piece| Partition {
            family: Family::Foreign,
            kinds: match layout.seats[piece.seat].place {
                Some(_) => KindSet::ALL,
                None => KindSet::of(&[Kind::GpuMetric, Kind::NicMetric, Kind::CpuCounter]),
            },
            bytes: piece.bytes.end - piece.bytes.start,
        };
        let archive = Self {
            partitions: pieces.iter().map(partition).collect(),
            streams_of_groups: communicators::streams_of_groups(&definitions),
            call_site: launches::parameter(&definitions),
            description,
            definitions,
            stamp,
            scale,
            files,
            layout,
            peers,
            pieces,
            stop: stop.clone(),
            session: Mutex::new(None),
        };
        Ok((archive, warnings))
    }
}

/// Neighbours are of different locations, so that threads seldom wait for their turn.
fn pieces(layout: &Layout, files: &Files, piece_bytes: u64) -> Option<Vec<Piece>> {
    let whole = |(seat, about): (usize, &layout::Seat)| {
        Some(Piece { seat, bytes: 0..files.events(about.location)?.len })
    };
    let mut left: VecDeque<_> = layout.seats.iter().enumerate().filter_map(whole).collect();
    if left.iter().fold(0u64, |sum, piece| sum.saturating_add(piece.bytes.end)) > MAX_BYTES {
        return None;
    }
    let mut under_way: VecDeque<_> = left.drain(..left.len().min(UNDER_WAY)).collect();
    let mut pieces = Vec::new();
    while let Some(Piece { seat, bytes }) = under_way.pop_front() {
        let end = bytes.end.min(bytes.start + piece_bytes);
        pieces.push(Piece { seat, bytes: bytes.start..end });
        let rest = (end < bytes.end).then_some(Piece { seat, bytes: end..bytes.end });
        under_way.extend(rest.or_else(|| left.pop_front()));
    }
    Some(pieces)
}

impl Source for Archive {
    fn description(&self) -> &Description {
        &self.description
    }

    fn partitions(&self) -> &[Partition] {
        &self.partitions
    }

    fn read(&self, partition: usize, out: &mut Collector<'_>) -> Result<()> {
        let start = || Arc::new(Session::new(self, out));
        let session = self.session.lock().get_or_insert_with(start).clone();
        session.read(self, &self.pieces[partition], out)
    }

    fn unread(&self, _: KindSet) -> Result<Vec<UnreadTable>> {
        Ok(self.session.lock().as_ref().map_or(Vec::new(), |session| session.unread()))
    }

    fn close(&self) -> Result<()> {
        self.session.lock().take();
        let [path, _] = super::parts(&self.description.path);
        if Stamp::of(&path, &path)? != self.stamp {
            return Err(Error::input(&path, "changed while it was read", "let the run finish"));
        }
        Ok(())
    }
}
