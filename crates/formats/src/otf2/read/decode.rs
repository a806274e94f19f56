//! Follows one location's events, a piece at a time.

use rustc_hash::FxHashMap;
use wakeline_model::detail::Mpi;
use wakeline_model::{Collector, Event, Kind, KindSet, Loss, NameId, Place, Result};

use super::super::codes::{Mapping, event as id};
use super::Archive;
use super::chunks::{Chunks, Damage, Walk};
use super::fields::Fields;
use super::layout::Seat;
use super::local::Local;
use super::output::Output;
use super::session::{Session, Track};
use super::stack::Stack;
use super::states::States;

/// Of the receives, or the copies and file operations, of one location.
const MAX_PENDING: usize = 1 << 20;
const STATES: KindSet = KindSet::of(&[Kind::State, Kind::Reading]);
const TOO_FAR: Damage = "a time lies more than 52 days from the start";

/// What a piece leaves for the next.
#[derive(Default)]
pub struct Progress {
    walk: Walk,
    pub local: Local,
    pub now: i64,
    pub stack: Stack,
    /// Of the next event: the global id, the type and the value.
    pub attributes: Vec<(u32, u8, u64)>,
    /// By index into the session's domains: the tag.
    pub domains: Vec<Option<u32>>,
    pub correlations: std::vec::IntoIter<u32>,
    /// By request: the calls that began a receive, whose message only its completion names.
    pub receives: FxHashMap<u64, (Event, Mpi)>,
    /// By window or handle, and id: the copies and the file operations, with their bytes.
    pub operations: FxHashMap<(u32, u64), (Event, u64, u16)>,
    /// By metric.
    pub counters: FxHashMap<u32, Track>,
    pub states: Option<States>,
    off_since: Option<i64>,
}

impl Progress {
    pub fn new(
        archive: &Archive,
        seat: &Seat,
        wanted: KindSet,
        correlations: Vec<u32>,
    ) -> Result<Self> {
        let states = match seat.place {
            Some(Place::Thread { tid }) if wanted.meets(STATES) && !archive.definitions.is_ours => {
                Some(States::new(tid == seat.pid))
            }
            _ => None,
        };
        Ok(Self {
            local: Local::read(archive.files.definitions(seat.location))?,
            now: i64::MIN,
            correlations: correlations.into_iter(),
            states,
            ..Self::default()
        })
    }
}

pub struct Decoder<'a, 'c> {
    pub archive: &'a Archive,
    pub session: &'a Session,
    pub seat: &'a Seat,
    pub progress: &'a mut Progress,
    pub output: Output<'a, 'c>,
    /// By the id of the record.
    pub unread: [u32; 256],
}

impl<'a, 'c> Decoder<'a, 'c> {
    pub fn new(
        (archive, session): (&'a Archive, &'a Session),
        seat: usize,
        progress: &'a mut Progress,
        out: &'a mut Collector<'c>,
    ) -> Self {
        let mut output =
            Output::new(out, session.tracks[seat], archive.layout.seats[seat].has_mpi_ranges);
        progress.stack.frames_mut().iter_mut().for_each(|frame| frame.slot = output.reserve());
        let seat = &archive.layout.seats[seat];
        Self { archive, session, seat, progress, output, unread: [0; 256] }
    }

    pub fn decode(&mut self, file: &Chunks, until: u64) -> Result<()> {
        let mut walk = std::mem::take(&mut self.progress.walk);
        file.walk::<true>(&mut walk, until, |record, fields| self.record(record, fields))?;
        self.progress.walk = walk;
        Ok(())
    }

    /// Gives the counts of the records that were passed over.
    pub fn finish(mut self, is_last: bool) -> [u32; 256] {
        if is_last {
            self.end_states();
            self.leave_all();
            self.end_receives();
            self.end_operations();
        }
        self.output.finish();
        self.unread
    }

    #[inline(always)]
    fn record(&mut self, record: u8, fields: &mut Fields<'_>) -> Result<(), Damage> {
        if record == id::TIME {
            let time = self.time_ns(fields.fixed(8))?;
            if time > self.progress.now {
                if self.progress.now == i64::MIN {
                    self.begin_states(time);
                }
                self.progress.now = time;
            } else if time < self.progress.now {
                self.output.out.lose(Loss::TimeBackwards);
            }
            return Ok(());
        }
        if self.progress.now == i64::MIN {
            return Err("an event has no time");
        }
        match record {
            id::ENTER => self.enter(self.global(Mapping::Region, fields))?,
            id::LEAVE => self.leave(self.global(Mapping::Region, fields)),
            id::METRIC => self.metric(fields),
            id::ATTRIBUTES => {
                let count = fields.number();
                self.progress.attributes.clear();
                for _ in 0..fields.count(count) {
                    let (key, (class, bits)) =
                        (self.global(Mapping::Attribute, fields), fields.typed());
                    self.progress.attributes.push((key, class, bits));
                }
                return Ok(());
            }
            _ => self.other(record, fields)?,
        }
        if !self.progress.attributes.is_empty() {
            self.progress.attributes.clear();
            self.unread[usize::from(id::ATTRIBUTES)] += u32::from(record != id::PROGRAM_BEGIN);
        }
        Ok(())
    }

    #[inline(never)]
    fn other(&mut self, record: u8, fields: &mut Fields<'_>) -> Result<(), Damage> {
        let (is_stream, is_ours) = (self.seat.gpu.is_some(), self.archive.definitions.is_ours);
        match record {
            id::COLLECTIVE_BEGIN | id::REQUEST_TEST | id::PROGRAM_BEGIN | id::PROGRAM_END => {}
            id::SEND if is_ours => self.own_line(fields)?,
            id::PARAMETER_UNSIGNED if is_ours => self.further_row()?,
            id::SEND..=id::COLLECTIVE_END | id::COLLECTIVE_REQUEST | id::COLLECTIVE_COMPLETE
                if is_ours => {}
            id::SEND..=id::COLLECTIVE_END | id::COLLECTIVE_REQUEST | id::COLLECTIVE_COMPLETE
                if !is_stream =>
            {
                self.mpi(record, fields)
            }
            id::PARAMETER_STRING..=id::PARAMETER_UNSIGNED => self.parameter(record, fields),
            id::CONTEXT_ENTER | id::CONTEXT_LEAVE => {
                let context = self.global(Mapping::Context, fields);
                let region = self.archive.definitions.contexts.get(context).copied();
                match (record, region.unwrap_or(u32::MAX)) {
                    (id::CONTEXT_ENTER, region) => self.enter(region)?,
                    (_, region) => self.leave(region),
                }
            }
            id::RMA_PUT | id::RMA_GET | id::RMA_COMPLETE_BLOCKING | id::RMA_COMPLETE
                if is_stream =>
            {
                self.copy(record, fields)
            }
            id::IO_CREATE | id::IO_DESTROY | id::IO_SEEK | id::IO_DELETE if !is_stream => {
                self.file_change(record, fields)
            }
            id::IO_BEGIN | id::IO_COMPLETE | id::IO_CANCELLED if !is_stream => {
                self.file_operation(record, fields)
            }
            id::BUFFER_FLUSH => {
                let (start, end) = (self.progress.now, self.time_ns(fields.fixed(8))?);
                self.overhead("TRACE BUFFER FLUSH", (start, end.max(start)));
            }
            id::MEASUREMENT if fields.byte() == 1 => {
                if let Some(start) = self.progress.off_since.take() {
                    self.overhead("MEASUREMENT OFF", (start, self.progress.now));
                }
            }
            id::MEASUREMENT => {
                self.output.out.lose(Loss::MeasurementOff);
                self.progress.off_since.get_or_insert(self.progress.now);
            }
            _ => self.unread[usize::from(record)] += 1,
        }
        if self.progress.receives.len().max(self.progress.operations.len()) > MAX_PENDING {
            return Err("more than 1,048,576 requests are open at once");
        }
        Ok(())
    }

    #[inline(always)]
    fn time_ns(&mut self, tick: u64) -> Result<i64, Damage> {
        self.archive.scale.time_ns(self.progress.local.offsets.correct(tick)).ok_or(TOO_FAR)
    }

    /// Reads an id.
    #[inline(always)]
    pub fn global(&self, mapping: Mapping, fields: &mut Fields<'_>) -> u32 {
        self.progress.local.global(mapping, fields.id())
    }

    /// An event of this location that has no length yet.
    #[inline(always)]
    pub fn event(&self, kind: Kind, name: NameId, tag: u32) -> Event {
        Event::new(kind, self.output.track.id, name, (self.progress.now, self.progress.now), tag)
    }

    fn overhead(&mut self, name: &str, span: (i64, i64)) {
        if let Some(Place::Thread { .. }) = self.seat.place {
            let name = self.output.out.name(name.as_bytes());
            self.output
                .append(Event::new(Kind::Overhead, self.output.track.id, name, span, 0), &[]);
        }
    }
}
