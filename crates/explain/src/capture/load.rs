//! Turns a rank's kept records into [`Events`].

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use wakeline_engine::is_mpi_domain;
use wakeline_engine::sorting::load;
use wakeline_model::detail::{
    Attribute, Link, Maybe, Mpi, MpiClass, RUNNING, Value, recorded_openmp,
};
use wakeline_model::{Event, Flags, Kind, NameId, Record, Records, Result};

use super::gather::kernel_detail;
use super::{Call, Capture, Class, Construct, Events, MpiRow, Range, Shape, Shelf, State, Work};
use crate::Span;

impl Shelf {
    pub const ALL: &[Shelf] =
        &[Shelf::Work, Shelf::Calls, Shelf::Mpi, Shelf::Ranges, Shelf::States];
}

struct Loader<'a> {
    capture: &'a Capture<'a>,
    offset: i64,
    has_mpi_ranges: bool,
    keeps_all_ranges: bool,
    has_recorded_openmp: bool,
    events: Events,
    /// Each with its place in the source.
    mpi: Vec<(MpiRow, u64)>,
    readings: Vec<((i64, wakeline_model::TrackId, wakeline_model::detail::Reading), u64)>,
    /// By thread and start.
    payloads: FxHashMap<(wakeline_model::TrackId, Span), (Option<u64>, Option<u64>)>,
    shape_numbers: FxHashMap<Shape, u64>,
    is_communication: FxHashMap<NameId, bool>,
}

impl Capture<'_> {
    /// Work knows its launch only if `Shelf::Calls` is loaded with it.
    pub(super) fn load(&self, rank: usize, shelves: &[Shelf]) -> Result<Events> {
        let about = &self.run.job.ranks[rank];
        let mut loader = Loader {
            capture: self,
            offset: self.run.job.clocks[about.source].offset_ns,
            has_mpi_ranges: about.process.is_some_and(|id| self.run.process(id).mpi_ranges > 0),
            keeps_all_ranges: shelves.contains(&Shelf::Ranges),
            has_recorded_openmp: false,
            events: Events::default(),
            mpi: Vec::new(),
            readings: Vec::new(),
            payloads: FxHashMap::default(),
            shape_numbers: FxHashMap::default(),
            is_communication: FxHashMap::default(),
        };
        let needs_ranges = shelves.contains(&Shelf::Talks)
            || (loader.has_mpi_ranges && shelves.contains(&Shelf::Mpi));
        let is_wanted =
            |shelf: &&Shelf| shelves.contains(shelf) || (needs_ranges && **shelf == Shelf::Ranges);
        let mut records = Records::default();
        for shelf in Shelf::ALL.iter().filter(is_wanted) {
            let blocks = self.blocks[rank].iter().filter(|(own, _)| own == shelf);
            // A list that grows leaves its earlier buffers in the heap. Room to spare is never touched.
            let most = blocks.clone().map(|(_, block)| block.bytes() as usize).sum::<usize>()
                / size_of::<Event>();
            match shelf {
                Shelf::Work => loader.events.work.reserve_exact(most),
                Shelf::Calls => loader.events.calls.reserve_exact(most),
                _ => {}
            }
            for (_, block) in blocks {
                self.context.stop.check()?;
                load([block.clone()], &mut records)?;
                records.iter().for_each(|record| loader.add(record));
            }
            // A sort needs room for half of its list, so it is done before the next is there.
            loader.sort(*shelf);
        }
        Ok(loader.finish())
    }
}

impl Loader<'_> {
    #[inline]
    fn add(&mut self, record: Record<'_>) {
        let mut event = *record.event;
        let is_unfinished = event.end == Event::NO_END;
        event.start += self.offset;
        event.end = if is_unfinished { self.capture.extent.end } else { event.end + self.offset };
        let Event { name, track: thread, tag, .. } = event;
        let span = Span::new(event.start, event.end);
        let ordered = || record.words.split_last().expect("its place follows its detail");
        match event.kind() {
            Kind::CudaApi => {
                let call = Call { span, name, thread, correlation: tag, launches: false };
                self.events.calls.push(call);
            }
            Kind::PushPop | Kind::StartEnd => {
                let range = Range { span, name, thread, domain: tag, is_unfinished };
                self.range(range, record);
            }
            Kind::State => {
                self.events.states.push(State { span, name, thread, is_useful: tag == RUNNING });
            }
            Kind::OpenMp => {
                self.has_recorded_openmp |= recorded_openmp(record.number()).is_some();
                self.events.constructs.push(Construct { span, thread, index: tag });
            }
            Kind::Mpi => {
                let (&place, detail) = ordered();
                let arguments = bytemuck::cast_slice(detail)[0];
                self.mpi.push((MpiRow { event, arguments, is_unfinished }, place));
            }
            Kind::Link => {
                let mut link: Link = bytemuck::cast_slice(ordered().1)[0];
                link.requested += self.offset;
                self.events.links.extend((link.launch == 0).then_some((event, link)));
            }
            Kind::Reading => {
                let (&place, detail) = ordered();
                self.readings.push(((span.start, thread, bytemuck::cast_slice(detail)[0]), place));
            }
            _ => self.work(record, span, is_unfinished),
        }
    }

    #[inline]
    fn work(&mut self, record: Record<'_>, span: Span, is_unfinished: bool) {
        let Event { name, track: stream, tag, .. } = *record.event;
        let Some(device) = self.capture.device_of_track[stream.0 as usize] else { return };
        let (class, detail) = match record.event.kind() {
            Kind::Memcpy | Kind::Memset => (Class::Copy, record.number()),
            _ => {
                let (full_name, kernel) = kernel_detail(record);
                let talks = record.event.has(Flags::COMMUNICATION)
                    || full_name.is_some_and(|full| self.is_named(name) || self.is_named(full));
                let shape = kernel.map(|kernel| Shape {
                    grid: kernel.grid,
                    block: kernel.block,
                    shared_bytes: (kernel.static_shared_bytes)
                        .saturating_add(kernel.dynamic_shared_bytes),
                    registers: kernel.registers,
                });
                let class = if talks { Class::Communication } else { Class::Compute };
                (class, shape.map_or(0, |shape| self.shape_number(shape)))
            }
        };
        // Until the calls are loaded too, this holds the correlation id.
        let launched = tag.into();
        let work = Work { span, launched, detail, name, stream, device, class, is_unfinished };
        self.events.work.push(work);
    }

    fn is_named(&mut self, name: NameId) -> bool {
        let capture = self.capture;
        let patterns = &capture.options.comm_kernels;
        let is_found = || patterns.iter().any(|pattern| pattern.finds(capture.text(name)));
        !patterns.is_empty() && *self.is_communication.entry(name).or_insert_with(is_found)
    }

    fn shape_number(&mut self, shape: Shape) -> u64 {
        *self.shape_numbers.entry(shape).or_insert_with(|| {
            self.events.shapes.push(shape);
            self.events.shapes.len() as u64
        })
    }

    #[inline]
    fn range(&mut self, range: Range, record: Record<'_>) {
        let capture = self.capture;
        if self.has_mpi_ranges && is_mpi_domain(capture.domain(&range)) {
            let (span, class) = ((range.span.start, range.span.end), MpiClass::Other as u32);
            let event = Event::new(Kind::Mpi, range.thread, range.name, span, class);
            let arguments: Mpi = bytemuck::cast([Maybe::UNKNOWN; 6]);
            let row = MpiRow { event, arguments, is_unfinished: range.is_unfinished };
            return self.mpi.push((row, 0));
        }
        // Python's stack is too fine to give steps or phases, but for PyTorch's layers in it.
        if range.domain != 0
            && capture.domain(&range).name() == "python_function"
            && !capture.text(range.name).starts_with("nn.Module")
        {
            return;
        }
        let is_nccl =
            range.domain != 0 && matches!(capture.domain(&range).name(), "NCCL" | "NCCL plug-in");
        let talks =
            || is_nccl || range.is_unfinished || capture.text(range.name).starts_with("nccl");
        if !self.keeps_all_ranges && !talks() {
            return;
        }
        if !record.words.is_empty() && is_nccl {
            let field = |part: &str| {
                let is_it = |field: &&Attribute| {
                    capture.text(field.key).to_ascii_lowercase().contains(part)
                };
                match record.details::<Attribute>().iter().find(is_it)?.value() {
                    Value::Integer(number) => Some(number as u64),
                    // An id that a format could not hold as a number.
                    Value::Text(name) => {
                        let text = capture.text(name);
                        Some(text.parse().unwrap_or_else(|_| FxBuildHasher.hash_one(text)))
                    }
                    _ => None,
                }
            };
            let fields = (field("communicator id"), field("message size"));
            self.payloads.insert((range.thread, range.span), fields);
        }
        self.events.ranges.push(range);
    }

    /// Blocks come in any order, so ties are broken by what the events hold.
    fn sort(&mut self, shelf: Shelf) {
        let (capture, events) = (self.capture, &mut self.events);
        let by_time = |a: Span, b: Span| (a.start, b.end).cmp(&(b.start, a.end));
        let by_name = |a, b| capture.text(a).cmp(capture.text(b));
        let by_track = |a, b| capture.track_order(a).cmp(&capture.track_order(b));
        match shelf {
            Shelf::Work => events.work.sort_by(|a, b| {
                let rest = || by_track(a.stream, b.stream).then_with(|| by_name(a.name, b.name));
                by_time(a.span, b.span).then_with(rest)
            }),
            Shelf::Calls => events
                .calls
                .sort_by(|a, b| by_time(a.span, b.span).then_with(|| by_name(a.name, b.name))),
            Shelf::Ranges | Shelf::Talks => events
                .ranges
                .sort_by(|a, b| by_time(a.span, b.span).then_with(|| by_name(a.name, b.name))),
            Shelf::States => {
                events.states.sort_by(|a, b| by_time(a.span, b.span));
                events.constructs.retain(|_| self.has_recorded_openmp);
                events
                    .constructs
                    .sort_by(|a, b| by_time(a.span, b.span).then(a.index.cmp(&b.index)));
            }
            // Ranges that are loaded later may add to these.
            Shelf::Mpi => {}
        }
    }

    fn finish(mut self) -> Events {
        let mut events = self.events;
        events.links.sort_by_key(|(event, link)| (event.start, event.end, link.bytes));
        // MPI calls do not nest, so one of length 0 comes before the next that starts then.
        self.mpi.sort_by_key(|(row, place)| (row.span(), *place));
        events.mpi = self.mpi.into_iter().map(|(row, _)| row).collect();
        self.readings.sort_by_key(|&((time, ..), place)| (time, place));
        events.readings = self.readings.into_iter().map(|(reading, _)| reading).collect();
        if !self.payloads.is_empty() {
            let payload = |(index, range): (usize, &Range)| {
                let &(communicator, bytes) = self.payloads.get(&(range.thread, range.span))?;
                Some((index, communicator, bytes))
            };
            events.payloads = events.ranges.iter().enumerate().filter_map(payload).collect();
        }
        join_launches(&mut events);
        events
    }
}

/// Of calls that share an id, such as a runtime call and the driver call in it, the first counts.
fn join_launches(Events { work, calls, .. }: &mut Events) {
    let mut by_id = FxHashMap::<u32, u32>::default();
    if !work.is_empty() {
        by_id
            .extend(calls.iter().enumerate().rev().map(|(at, call)| (call.correlation, at as u32)));
        by_id.remove(&0);
    }
    for work in work {
        work.launched = by_id.get(&(work.launched as u32)).map_or(work.span.start, |&at| {
            calls[at as usize].launches = true;
            calls[at as usize].span.start
        });
    }
}
