//! Hands events to the collector: each on its track, in the batch of its process and kind.

use rustc_hash::FxHashMap;
use wakeline_model::detail::Mpi;
use wakeline_model::{
    Catalog, Collector, DomainKey, Event, Family, Flags, Kind, KindSet, NameId, Place, ProcessId,
    ProcessKey, TrackId, TrackKey,
};

use super::Trace;
use super::layout::Layout;
use super::meanings::Meaning;
use super::session::Session;
use super::stitch::{Progress, Span};

#[derive(Clone, Copy, Debug)]
pub struct Seat {
    pub track: TrackId,
    process: ProcessId,
    pid: u32,
    task: u32,
    is_thread: bool,
    is_stream: bool,
}

/// For each row. All are known to the catalog from the start, so that ranks and devices do not
/// depend on which kinds are read.
pub struct Tracks(Vec<Seat>);

fn seat(catalog: &mut Catalog, process: ProcessKey, place: Place, task: u32) -> Seat {
    let track = catalog.track(TrackKey { process, place });
    Seat {
        track,
        process: catalog.tracks()[track.0 as usize].process,
        pid: process.pid,
        task,
        is_thread: matches!(place, Place::Thread { .. } | Place::UnknownThread),
        is_stream: matches!(place, Place::Stream { .. } | Place::Migrations { .. }),
    }
}

impl Tracks {
    pub fn new(layout: &Layout, out: &Collector<'_>) -> Self {
        let mut catalog = out.catalog();
        let (mut seats, mut has_track) = (Vec::new(), vec![false; layout.tasks.len()]);
        for row in &layout.rows {
            let name = row.name.as_ref().map(|name| catalog.names.intern(name));
            let (pid, place) = match row.place {
                Place::Counters { .. } => {
                    (row.pid, Place::Counters { label: name.unwrap_or_default() })
                }
                place @ Place::GpuMetrics { .. } => (ProcessKey::NO_PID, place),
                place => (row.pid, place),
            };
            if let (Place::Thread { tid }, Some(name)) = (place, name) {
                catalog.name_thread(out.process(pid), tid, None, name);
            }
            has_track[row.task as usize] |= pid == layout.tasks[row.task as usize].pid;
            seats.push(seat(&mut catalog, out.process(pid), place, row.task));
        }
        for (task, _) in layout.tasks.iter().zip(has_track).filter(|(_, has_track)| !has_track) {
            seat(&mut catalog, out.process(task.pid), Place::Thread { tid: task.pid }, 0);
        }
        Self(seats)
    }
}

pub struct Output<'a, 'c> {
    pub trace: &'a Trace,
    pub session: &'a Session,
    pub out: &'a mut Collector<'c>,
    /// By process and by the first kind of a group: an index from 1, or 0.
    batches: Vec<[u32; Kind::COUNT]>,
    /// By row and kind, for events whose row is not labelled as the place that they need.
    moved: FxHashMap<(u32, Kind), Seat>,
    /// By pid and name.
    domains: FxHashMap<(u32, NameId), u32>,
}

impl<'a, 'c> Output<'a, 'c> {
    pub fn new(trace: &'a Trace, session: &'a Session, out: &'a mut Collector<'c>) -> Self {
        let (moved, domains) = Default::default();
        Self { trace, session, out, batches: Vec::new(), moved, domains }
    }

    #[inline(always)]
    pub fn seat(&mut self, row: u32, kind: Kind) -> Seat {
        let seat = self.session.tracks.0[row as usize];
        let fits = match kind.family() {
            Family::Gpu => seat.is_stream,
            Family::Counters => !seat.is_stream && !seat.is_thread,
            Family::Memory => false,
            Family::Foreign | Family::Links | Family::States => true,
            _ => seat.is_thread || seat.is_stream,
        };
        if fits { seat } else { self.moved(row, kind) }
    }

    #[cold]
    fn moved(&mut self, index: u32, kind: Kind) -> Seat {
        *self.moved.entry((index, kind)).or_insert_with(|| {
            let row = &self.trace.layout.rows[index as usize];
            let (ordinal, gpu) = row.gpu;
            let (pid, place) = match kind.family() {
                Family::Gpu => (row.pid, Place::Stream { ordinal, context: 0, stream: index + 1 }),
                Family::Memory => (row.pid, Place::DeviceMemory { ordinal }),
                _ if kind == Kind::GpuMetric => (ProcessKey::NO_PID, Place::GpuMetrics { gpu }),
                Family::Counters => {
                    let label = self.out.name(format!("Counters of row {}", index + 1).as_bytes());
                    (row.pid, Place::Counters { label })
                }
                _ => (row.pid, Place::UnknownThread),
            };
            seat(&mut self.out.catalog(), self.out.process(pid), place, row.task)
        })
    }

    /// The tag of a range. A domain is known by its name; the default one has none.
    #[inline]
    pub fn domain_tag(&mut self, seat: Seat, name: NameId) -> u32 {
        if name == NameId::EMPTY {
            return Catalog::DEFAULT_DOMAIN;
        }
        *self.domains.entry((seat.pid, name)).or_insert_with(|| {
            let key = DomainKey { process: self.out.process(seat.pid), id: name.0 };
            let mut catalog = self.out.catalog();
            catalog.name_domain(key, 0, name);
            catalog.domain_tag(key)
        })
    }

    /// `event` gets its track here.
    #[inline(always)]
    pub fn push(&mut self, row: u32, mut event: Event, detail: &[u64]) {
        let kind = event.kind();
        let seat = self.seat(row, kind);
        event.track = seat.track;
        let known = self.batches.get(seat.process.0 as usize).map_or(0, |all| all[kind as usize]);
        let batch = if known == 0 { self.add_batch(seat, kind) } else { known as usize - 1 };
        self.out.push_to(batch, event, detail);
    }

    #[cold]
    fn add_batch(&mut self, seat: Seat, kind: Kind) -> usize {
        let mut kinds = KindSet::sharing_a_batch_with(kind);
        if kinds == KindSet::NVTX && self.session.vocabulary.ranges_are_mpi(self.trace, seat.task) {
            kinds = kinds.with(Kind::Mpi);
        }
        let (batch, process) =
            (self.out.add_batch(seat.process, seat.pid, Some(kinds)), seat.process.0 as usize);
        self.batches.resize(self.batches.len().max(process + 1), [0; Kind::COUNT]);
        KindSet::sharing_a_batch_with(kind)
            .iter()
            .for_each(|kind| self.batches[process][kind as usize] = batch as u32 + 1);
        batch
    }

    #[inline(always)]
    pub fn span(&mut self, span: &Span, detail: &[u64]) {
        let mut event = span.event;
        match span.progress {
            Progress::Carried => return,
            Progress::Ended if !event.has(Flags::UNFINISHED) => {}
            _ => event = self.without_end(span),
        }
        let kind = event.kind();
        if let Some(launches) = &self.session.launches
            && matches!(kind.family(), Family::Gpu | Family::CudaApi)
        {
            let is_exact = self.session.vocabulary.nests(span.index);
            event.tag = launches.id(span.row, &event, is_exact);
        }
        if kind == Kind::Mpi {
            for (index, row) in detail.chunks(size_of::<Mpi>() / 8).enumerate() {
                self.push(span.row, event.flagged(Flags::FURTHER_ROW, index > 0), row);
            }
        } else {
            self.push(span.row, event, detail);
        }
    }

    #[cold]
    fn without_end(&self, span: &Span) -> Event {
        let Event { start, name, track, tag, .. } = span.event;
        match &self.trace.types.all[usize::from(span.index)].meaning {
            Meaning::Span(about) if about.has_marks => {
                Event::new(Kind::Mark, track, name, (start, start), tag)
            }
            _ => {
                let mut event = span.event.without(Flags::UNFINISHED);
                event.end = Event::NO_END;
                event
            }
        }
    }
}
