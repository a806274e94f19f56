//! Goes through lines. This is the hottest code of a reading.

use std::collections::BTreeMap;
use std::mem::take;

use multiversion::multiversion;
use wakeline_model::detail::{Link, Reading, words};
use wakeline_model::{Event, Kind, KindSet, Loss, NameId, TrackId};

use super::fields::Fields;
use super::file::Damage;
use super::launches::is_launch;
use super::lines::{Chunk, Line};
use super::meanings::{CYCLES, INSTRUCTIONS, NO_FIELD};
use super::output::Output;
use super::stitch::{Draft, Edge, Step};
use super::table::{Found, MIXER, Types};
use super::vocabulary::Role;

/// Of one event that is copied as it is; a longer line becomes several.
const MAX_COPIED_PAIRS: usize = 256;

const HEADS: usize = 1 << 10;

#[derive(Default)]
pub struct Counts {
    /// By type.
    pub pairs: Vec<u64>,
    /// By number, of the types that the `.pcf` lacks.
    pub unlisted: BTreeMap<u64, u64>,
    pub states: u64,
    pub messages: u64,
    pub latest: i64,
}

pub struct Decoder<'a, 'c> {
    pub output: Output<'a, 'c>,
    pub counts: Counts,
    pub draft: Draft,
    wanted: KindSet,
    pub fields: Fields,
    /// The types on this line, and then some of earlier lines.
    found: Vec<Found>,
    copied: Vec<u64>,
    heads: Box<[Head; HEADS]>,
}

/// What lines that begin with this text are, so that their first five fields are parsed once.
#[derive(Clone, Copy, Default)]
struct Head {
    text: u128,
    record: u8,
    row: u32,
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
fn decode(decoder: &mut Decoder<'_, '_>, chunk: &Chunk<'_>) -> Result<(), (usize, Damage)> {
    for (index, line) in chunk.lines().enumerate() {
        decoder.line(&line).map_err(|damage| (index, damage))?;
    }
    Ok(())
}

/// An event whose track is still to be found.
#[inline(always)]
pub fn event(kind: Kind, name: NameId, span: (i64, i64), tag: u32) -> Event {
    Event::new(kind, TrackId(0), name, span, tag)
}

impl<'a, 'c> Decoder<'a, 'c> {
    pub fn new(output: Output<'a, 'c>, mut draft: Draft) -> Self {
        draft.spans.clear();
        draft.words.clear();
        draft.edges.clear();
        let counts = Counts { pairs: vec![0; output.trace.types.all.len()], ..Counts::default() };
        let heads = Box::new([Head::default(); HEADS]);
        let (wanted, fields) = (output.session.wanted, Fields::default());
        Self { output, counts, draft, wanted, fields, found: Vec::new(), copied: Vec::new(), heads }
    }

    pub fn chunk(&mut self, chunk: &Chunk<'_>) -> Result<(), (usize, Damage)> {
        decode(self, chunk)
    }

    #[inline(always)]
    fn line(&mut self, line: &Line<'_>) -> Result<(), Damage> {
        let text = line.head(5).unwrap_or(0);
        let mixed = (text as u64 ^ ((text >> 64) as u64).rotate_left(21)).wrapping_mul(MIXER);
        let head = &mut self.heads[(mixed >> (64 - HEADS.ilog2())) as usize];
        if head.text != text || text == 0 {
            let record = line.number(0);
            if !(1..=3).contains(&record) || line.len() < 8 {
                return self.other(line);
            }
            let row = self.output.trace.layout.objects.row(line, 2)?;
            *head = Head { text, record: record as u8, row };
        }
        match (head.record, head.row, line.len()) {
            (2, row, len @ 8..) if len % 2 == 0 => self.events(line, row),
            (1, row, 8) => self.state(line, row),
            (3, row, 15) => self.message(line, row),
            _ => self.other(line),
        }
    }

    #[cold]
    fn other(&mut self, line: &Line<'_>) -> Result<(), Damage> {
        let problem = match (line.number(0), line.len()) {
            _ if line.is_blank() => return Ok(()),
            (4, _) => {
                self.output.out.lose(Loss::OtherLines);
                return Ok(());
            }
            (1, len) => format!("is a state with {len} fields instead of 8"),
            (2, len) => {
                format!("has {len} fields, but events have 6 and then pairs of type and value")
            }
            (3, len) => format!("is a message with {len} fields instead of 15"),
            (other, _) => format!("begins with {}, which is no kind of record", other as i64),
        };
        Err(Damage::Line(problem))
    }

    #[inline(always)]
    fn state(&mut self, line: &Line<'_>, row: u32) -> Result<(), Damage> {
        let objects = &self.output.trace.layout.objects;
        let (start, end) = (objects.time(line, 5)?, objects.time(line, 6)?);
        self.counts.states += 1;
        self.counts.latest = self.counts.latest.max(end);
        let Ok(state) = u32::try_from(line.number(7)) else {
            return Err(Damage::Line("has a state that is not from 0 to 4294967295".into()));
        };
        if self.wanted.contains(Kind::State) {
            self.output.out.tally.add(Loss::Backwards, u64::from(end < start));
            let name = self.output.session.vocabulary.state(state, self.output.out);
            self.output.push(row, event(Kind::State, name, (start, end.max(start)), state), &[]);
        }
        Ok(())
    }

    #[inline(always)]
    fn message(&mut self, line: &Line<'_>, row: u32) -> Result<(), Damage> {
        let layout = &self.output.trace.layout;
        let time = |field| layout.objects.time(line, field);
        let rows = [row, layout.objects.row(line, 8)?];
        let (sent, left, requested, arrived) = (time(5)?, time(6)?, time(11)?, time(12)?);
        self.counts.latest = self.counts.latest.max(left).max(arrived);
        let tag = line.number(14);
        if is_launch(layout, rows, tag) {
            return Ok(());
        }
        self.counts.messages += 1;
        if self.wanted.contains(Kind::Link) {
            self.output.out.tally.add(Loss::LinksBackwards, u64::from(arrived < sent));
            let (receiver, bytes) = (self.output.seat(rows[1], Kind::Link).track, line.number(13));
            let link = Link { requested, bytes: (bytes as i64).max(0) as u64, receiver, launch: 0 };
            let event = event(Kind::Link, NameId::EMPTY, (sent, arrived.max(sent)), tag as u32);
            self.output.push(rows[0], event, words(&link));
        }
        Ok(())
    }

    #[inline(always)]
    fn events(&mut self, line: &Line<'_>, row: u32) -> Result<(), Damage> {
        let (trace, vocabulary) = (self.output.trace, &self.output.session.vocabulary);
        let time = trace.layout.objects.time(line, 5)?;
        self.counts.latest = self.counts.latest.max(time);
        let count = line.len() / 2 - 3;
        if self.found.len() < count {
            self.found.resize(count, Found::UNLISTED);
        }
        // The look-ups have a loop of their own, so that none waits for the counting of another.
        let (mut last_acting, mut details) = (0, NO_FIELD);
        for ((field, key), slot) in line.keys(6).zip(&mut self.found) {
            *slot = trace.types.find(key, || line.number(field));
            last_acting = if slot.acts { field } else { last_acting };
            details = details.min(slot.field);
        }
        let pairs = &mut self.counts.pairs[..];
        self.found[..count].iter().for_each(|found| pairs[found.index()] += 1);
        self.fields.begin_line(line);
        // Most lines that end a span need none of their fields.
        let mut unnoted = if details == NO_FIELD { 0 } else { count };

        for field in (7..last_acting + 2).step_by(2) {
            let found = self.found[field / 2 - 3];
            if !found.acts {
                continue;
            }
            let index = found.index() as u16;
            let value = if line.is_plain_zero(field) { 0 } else { line.number(field) };
            match *vocabulary.role(index) {
                Role::Unwanted => {}
                Role::Unlisted => {
                    let number = line.number(field - 1);
                    if number >= 1 << 31 {
                        return Err(Damage::Line(
                            "has a type that is not from 0 to 2147483647".into(),
                        ));
                    }
                    *self.counts.unlisted.entry(number).or_default() += 1;
                }
                Role::Span { may_repeat: true, .. } if self.has_mpi_twice(row) => {}
                Role::Span { stack, .. } if value == 0 => {
                    self.draft.edges.push(Edge { time, stack: (row, stack), step: Step::End });
                }
                Role::Span { stack, step, .. } => {
                    self.fields.note(&self.found[..take(&mut unnoted)]);
                    self.draft.edges.push(Edge { time, stack: (row, stack), step });
                    self.begin(line, (row, time), (index, value));
                }
                Role::Other => {
                    self.fields.note(&self.found[..take(&mut unnoted)]);
                    self.instant(line, (row, time), (index, value));
                }
            }
        }
        if self.wanted.contains(Kind::Reading) {
            self.fields.note(&self.found[..unnoted]);
            let counter = |field| self.fields.maybe(line, field);
            let reading = Reading { instructions: counter(INSTRUCTIONS), cycles: counter(CYCLES) };
            if self.fields.has(INSTRUCTIONS) || self.fields.has(CYCLES) {
                let event = event(Kind::Reading, NameId::EMPTY, (time, time), 0);
                self.output.push(row, event, words(&reading));
            }
        }
        if self.wanted.contains(Kind::Foreign) {
            self.copy(line, row, time);
        }
        Ok(())
    }

    fn has_mpi_twice(&self, row: u32) -> bool {
        let layout = &self.output.trace.layout;
        layout.tasks[layout.rows[row as usize].task as usize].mpi_twice
    }

    fn copy(&mut self, line: &Line<'_>, row: u32, time: i64) {
        let types = &self.output.trace.types;
        self.copied.clear();
        for (field, key) in line.keys(6) {
            let index = types.find(key, || line.number(field)).index();
            if index == Types::UNLISTED || types.all[index].is_copied_for(self.wanted) {
                self.copied.extend([line.number(field), line.number(field + 1)]);
            }
        }
        for pairs in self.copied.chunks(2 * MAX_COPIED_PAIRS) {
            self.output.push(row, event(Kind::Foreign, NameId::EMPTY, (time, time), 0), pairs);
        }
    }
}
