//! Writes a timeline as an archive. `docs/reference/otf2.md` says what becomes of each event.

mod dictionary;
mod encode;
mod events;
mod lanes;
mod messages;
mod objects;
mod stream;

use std::hash::BuildHasher;
use std::io;
use std::path::Path;

use rustc_hash::{FxBuildHasher, FxHashMap};
use wakeline_model::mpi::Operation;
use wakeline_model::{Description, Job, Kind, Loss, NameId, Names, Row, RowKind, Tally, Timeline};

use super::MAGIC;
use super::codes::{CHUNK_BYTES, CHUNK_MARK, definition as id, paradigm};
use super::own::{self, MARK, TraceNote};
use dictionary::Dictionary;
use encode::Field::{Byte, Id, Number};
use encode::{Attribute, FILE_END, Section};
use lanes::{Key, Lane};
use messages::Messages;
use objects::Tree;

/// The row of the thread that stands for a rank that has none.
const NO_ROW: u32 = u32::MAX;

pub struct Writer<'a> {
    job: &'a Job,
    timeline: &'a Timeline,
    names: &'a Names,
    folder: &'a Path,
    has_lines: bool,
    dictionary: Dictionary<'a>,
    tree: Tree<'a>,
    messages: Messages,
    /// By track.
    keys: Vec<Key>,
    lanes: Vec<Lane>,
    lane_of: FxHashMap<Key, usize>,
    /// By task.
    lane_counts: Vec<u64>,
    /// Of the event at hand.
    attributes: Vec<Attribute>,
    /// By kind.
    blanks: Vec<Vec<u64>>,
    /// What has been worked out before: the strings of domains, what calls do, and metrics.
    domains: Vec<Option<u32>>,
    calls: FxHashMap<NameId, (Operation, Option<usize>)>,
    counters: FxHashMap<(usize, Kind, NameId, u32, u8), u32>,
    left_out: [u64; Kind::COUNT],
    other_lines: [u64; 2],
}

/// All but the files of the locations, which are in their folder.
pub struct Written {
    pub anchor: Vec<u8>,
    pub definitions: Vec<u8>,
    pub folder_bytes: u64,
    /// By kind.
    pub left_out: [u64; Kind::COUNT],
    /// The lines that are no messages: launches, and others.
    pub other_lines: [u64; 2],
    pub tally: Tally,
}

impl<'a> Writer<'a> {
    /// `folder` exists and is empty.
    pub fn new(job: &'a Job, timeline: &'a Timeline, names: &'a Names, folder: &'a Path) -> Self {
        let firsts = |task: &wakeline_model::Task| {
            let alike = task.rows.chunk_by(|a, b| (a.helper, &a.kind) == (b.helper, &b.kind));
            let mut firsts = Vec::new();
            alike.for_each(|rows| firsts.resize(firsts.len() + rows.len(), firsts.len() as u32));
            firsts
        };
        let firsts: Vec<_> = timeline.tasks.iter().map(firsts).collect();
        let key = |at: &wakeline_model::RowPosition| {
            let (task, row) = (at.task as usize, at.row as usize);
            (at.task, firsts[task][row], timeline.tasks[task].rows[row].lane)
        };
        let blank = |&kind| {
            let mut detail = Vec::new();
            own::add_blank(kind, &mut detail);
            detail
        };
        let note = TraceNote {
            capture_start_ns: job.capture_start_ns(),
            has_lines: job.sources.iter().any(Description::has_lines),
            lacks_payloads: job.sources.iter().all(|about| about.lacks_payloads),
        };
        let mut dictionary = Dictionary::new(names);
        let mut writer = Self {
            job,
            timeline,
            names,
            folder,
            has_lines: note.has_lines,
            tree: Tree::new(job, &note, &mut dictionary),
            dictionary,
            messages: Messages::new(job, timeline),
            keys: timeline.positions.iter().map(key).collect(),
            lanes: Vec::new(),
            lane_of: FxHashMap::default(),
            lane_counts: vec![0; timeline.tasks.len()],
            attributes: Vec::new(),
            blanks: Kind::ALL.iter().map(blank).collect(),
            domains: vec![None; timeline.domains.len()],
            calls: FxHashMap::default(),
            counters: FxHashMap::default(),
            left_out: [0; Kind::COUNT],
            other_lines: [0; 2],
        };
        for (task, index) in timeline.tasks.iter().zip(0..) {
            let has_thread =
                matches!(task.rows[0], Row { helper: None, kind: RowKind::Thread { .. }, .. });
            writer.lane((index, if has_thread { 0 } else { NO_ROW }, 0));
        }
        writer
    }

    fn row(&self, (task, row, _): Key) -> Row {
        let rows = &self.timeline.tasks[task as usize].rows;
        rows.get(row as usize).cloned().unwrap_or(Row {
            helper: None,
            kind: RowKind::UnknownThread,
            lane: 0,
        })
    }

    fn host(&self, task: u32) -> usize {
        self.job.ranks[self.timeline.tasks[task as usize].rank].host
    }

    /// Writes the larger buffers out, if all together take more than `bytes`.
    pub fn keep_within(&mut self, bytes: usize) -> io::Result<()> {
        let held: usize = self.lanes.iter().map(|lane| lane.stream.buffered_bytes()).sum();
        let least = if held > bytes { held / self.lanes.len() / 2 } else { return Ok(()) };
        let streams = self.lanes.iter_mut().map(|lane| &mut lane.stream);
        streams.filter(|stream| stream.buffered_bytes() > least).try_for_each(stream::Stream::flush)
    }

    /// `end` is when the run ended, and `is_complete` whether each message has both its halves.
    pub fn finish(mut self, end: i64, is_complete: bool) -> io::Result<Written> {
        let mut folder_bytes = 0;
        for index in 0..self.lanes.len() {
            self.advance(index, i64::MAX, i64::MAX)?;
            self.lanes[index].stream.finish()?;
            folder_bytes += self.lanes[index].stream.written;
        }
        let ([groups, locations], communicators) = (self.locations(), self.communicators());
        let (mut clock, mut paradigms) = (Section::default(), Section::default());
        let start = self.job.start_utc_ns.and_then(|ns| ns.try_into().ok()).unwrap_or(u64::MAX);
        clock.add(id::CLOCK, [1_000_000_000, 0, end as u64, start].map(Number));
        for (own, name, class) in paradigm::CLASSES {
            if self.dictionary.paradigms.contains(&own) {
                paradigms
                    .add(id::PARADIGM, [Byte(own), Id(self.dictionary.string(name)), Byte(class)]);
            }
        }
        let Dictionary { strings, others, .. } = &self.dictionary;
        let sections = [
            &clock,
            strings,
            &paradigms,
            &self.tree.section,
            &groups,
            &locations,
            others,
            &communicators,
        ];
        let records = sections.into_iter().flat_map(Section::records);
        let least = *CHUNK_BYTES.start() as usize;
        let chunk_bytes = records
            .clone()
            .map(|record| (record.len() + 64).next_multiple_of(least))
            .fold(least, usize::max);
        let (count, definitions) = (records.clone().count(), encode::chunked(records, chunk_bytes));

        let mut tally = Tally::default();
        tally.add(Loss::UnwrittenMessages, self.messages.unwritten());
        tally.add(Loss::ChangedNames, self.dictionary.changed_names);
        let is_complete = is_complete && self.messages.unwritten() == 0;
        let text = format!(
            "\0{MARK} {}\0\0\x01\0\0\0OTF2::MPI_COMMUNICATION_COMPLETE\0{is_complete}\0",
            env!("CARGO_PKG_VERSION")
        );
        let full = |numbers: [u64; 2]| numbers.map(u64::to_le_bytes).concat();
        let anchor: [&[u8]; 10] = [
            &CHUNK_MARK,
            MAGIC,
            // The versions of the anchor, of the format and of the library that we write like.
            &[3, 2, 3, 0, 0],
            &full([stream::CHUNK_BYTES, chunk_bytes as u64]),
            // Plain files, not compressed.
            &[1, 1],
            &full([self.lanes.len() as u64, count as u64]),
            // The machine, the creator, the description, and one property.
            text.as_bytes(),
            // The trace's id, and no snapshots or thumbnails.
            &full([FxBuildHasher.hash_one(&definitions), 0]),
            &FILE_END,
            &[0],
        ];
        let Self { left_out, other_lines, .. } = self;
        Ok(Written {
            anchor: anchor.concat(),
            definitions,
            folder_bytes,
            left_out,
            other_lines,
            tally,
        })
    }
}
