//! Goes through one process in time order, and finds each event its row.

use std::collections::BTreeMap;

use wakeline_engine::is_mpi_domain;
use wakeline_engine::mpi_calls::MpiCalls;
use wakeline_engine::sorting::{SortedRun, Spool, by_time, merge};
use wakeline_matching::{MemoryInUse, Switches};
use wakeline_model::detail::{Attribute, RUNNING, Value};
use wakeline_model::{
    Event, Family, Flags, Kind, KindSet, Loss, NameId, ProcessId, Record, Result, RowKind as Site,
    Tally, TrackId,
};

use super::Plan;
use super::heat::HeatWriter;
use super::launches::Launches;
use super::rows::{LooseLane, Rows};
use crate::index::items::{Activity, Launch, Sample};
use crate::index::store::{List, Pen};
use crate::index::{Content, RowKind};

/// Of the rows of one MPI call, so many are kept for its details.
const MAX_MPI_WORDS: usize = 32 * size_of::<wakeline_model::detail::Mpi>() / 8;
/// Progress is told after so many bytes.
const STRIDE_BYTES: u64 = 1 << 20;

pub struct Swept {
    pub process: ProcessId,
    pub lanes: Vec<LooseLane<Content>>,
    pub details: List<u64>,
    pub launches: List<Launch>,
    pub tally: Tally,
    pub events: u64,
    pub too_deep: u64,
    pub has_talk: bool,
}

struct Sweep<'a, 'p> {
    plan: &'a Plan<'a>,
    process: &'a wakeline_matching::Process,
    rows: Rows<'p>,
    launches: Launches<'a>,
    /// By device, or `None` for a process without any: one of its tracks, and what it does.
    heat: Vec<(Option<u32>, TrackId, HeatWriter)>,
    calls: MpiCalls<'a>,
    /// The calls that may get further rows. They all have the same times.
    latest_calls: Vec<(Event, Vec<u64>)>,
    switches: Switches,
    memory: BTreeMap<u32, MemoryInUse>,
    attributes: Vec<Attribute>,
    tally: Tally,
    events: u64,
    has_talk: bool,
}

pub fn sweep<'p>(
    plan: &Plan,
    id: ProcessId,
    runs: Vec<SortedRun>,
    spool: &Spool,
    pen: Pen<'p>,
) -> Result<(Swept, Pen<'p>)> {
    let process = plan.run.process(id);
    let axis = &plan.axes[process.id.0 as usize];
    let mut sweep = Sweep {
        plan,
        process,
        rows: Rows::new(pen),
        launches: Launches::new(spool, process),
        heat: heat_writers(plan, id),
        calls: MpiCalls::new(&plan.run.catalog.names),
        latest_calls: Vec::new(),
        switches: Switches::default(),
        memory: BTreeMap::new(),
        attributes: Vec::new(),
        tally: Tally::default(),
        events: 0,
        has_talk: false,
    };
    let mut unreported = 0;
    merge(runs, by_time, spool, |Record { event, words }| {
        unreported += (size_of::<Event>() + size_of_val(words)) as u64;
        if unreported >= STRIDE_BYTES {
            spool.context.progress.advance(std::mem::take(&mut unreported));
        }
        sweep.tally.add(Loss::Unfinished, u64::from(event.end == Event::NO_END));
        sweep.add(axis.place(*event), words)
    })?;
    spool.context.progress.advance(unreported);
    sweep.place_calls()?;
    for span in std::mem::take(&mut sweep.switches).finish(axis.last, &mut sweep.tally) {
        sweep.place_running(span)?;
    }

    let Sweep { mut rows, launches, heat, mut tally, events, has_talk, .. } = sweep;
    let launches = launches.finish(plan, &mut rows, &mut tally)?;
    for (_, track, writer) in heat {
        let stretches = writer.finish(&mut rows.pen)?;
        rows.add_heat(track, stretches);
    }
    let too_deep = rows.too_deep;
    let (lanes, details, pen) = rows.finish()?;
    Ok((Swept { process: id, lanes, details, launches, tally, events, too_deep, has_talk }, pen))
}

/// Without a GPU, MPI calls or states, nothing says whether a process works or waits.
fn heat_writers(plan: &Plan, id: ProcessId) -> Vec<(Option<u32>, TrackId, HeatWriter)> {
    let (process, tracks) = (plan.run.process(id), &plan.tracks[id.0 as usize]);
    let devices: BTreeMap<_, _> =
        tracks.iter().filter_map(|&at| Some((plan.device(at)?, at))).collect();
    if process.extent.has(KindSet::GPU_WORK) {
        let writer = |(device, track)| (Some(device), track, HeatWriter::new(None));
        return devices.into_iter().map(writer).collect();
    }
    let (offset, has_states) =
        (plan.axes[process.id.0 as usize].offset, process.extent.has(KindSet::of(&[Kind::State])));
    let is_known =
        has_states || process.extent.has(KindSet::of(&[Kind::Mpi])) || process.mpi_ranges > 0;
    let computes =
        || (!has_states).then(|| (process.extent.first + offset, process.extent.last + offset));
    Vec::from_iter(is_known.then(|| (None, tracks[0], HeatWriter::new(computes()))))
}

impl Sweep<'_, '_> {
    #[inline]
    fn add(&mut self, mut event: Event, detail: &[u64]) -> Result<()> {
        let (kind, labels) = (event.kind(), &self.plan.labels);
        self.events += 1;
        let (row, variant) = match (kind, kind.family()) {
            (_, Family::Gpu) => return self.add_work(&event, detail),
            (Kind::CudaApi, _) => {
                event.name = labels.call(event.name);
                let spot = self.rows.place((event.track, RowKind::CudaApi, 0), &event, detail)?;
                return spot.map_or(Ok(()), |spot| self.launches.add(&event, spot));
            }
            (_, Family::Ranges) => return self.add_range(event, detail),
            (Kind::Mpi, _) => return self.add_call(event, detail),
            (_, Family::Counters | Family::Memory) => return self.add_counter(&event, detail),
            (_, Family::Sched) => {
                let span = self.switches.add(event, &mut self.tally);
                return span.map_or(Ok(()), |span| self.place_running(span));
            }
            (Kind::Foreign, _) => {
                self.attributes.clear();
                event.name = labels.foreign(detail, &mut self.attributes);
                let (key, detail) = ((event.track, RowKind::Other, kind as u32), &self.attributes);
                return self.rows.place(key, &event, bytemuck::cast_slice(detail)).map(drop);
            }
            (Kind::State, _) => {
                if event.tag == RUNNING && matches!(self.heat[..], [(None, ..)]) {
                    self.warm(None, Activity::Compute, &event)?;
                }
                (RowKind::State, 0)
            }
            (Kind::Sample, _) => (RowKind::Samples, 0),
            (_, Family::Os) => (RowKind::Osrt, 0),
            (Kind::OpenMp | Kind::OpenAcc | Kind::Cublas | Kind::Cudnn, _) => {
                (RowKind::Library, kind as u32)
            }
            _ => (RowKind::Other, kind as u32),
        };
        event.name = match kind {
            _ if event.name != NameId::EMPTY => event.name,
            Kind::Sample => labels.no_stack,
            Kind::CpuFault | Kind::GpuFault => labels.fault,
            _ => event.name,
        };
        self.rows.place((event.track, row, variant), &event, detail).map(drop)
    }

    /// Without a device, it concerns all.
    #[inline]
    fn warm(&mut self, device: Option<u32>, activity: Activity, event: &Event) -> Result<()> {
        let mut own = self.heat.iter_mut().filter(|(own, ..)| device.is_none() || device == *own);
        own.try_for_each(|(.., heat)| {
            heat.add(activity, (event.start, event.end), &mut self.rows.pen)
        })
    }

    #[inline]
    fn add_work(&mut self, event: &Event, detail: &[u64]) -> Result<()> {
        let activity = match event.kind() {
            Kind::Memcpy | Kind::Memset => Activity::Copy,
            _ if event.has(Flags::COMMUNICATION) => Activity::Communication,
            _ => Activity::Compute,
        };
        self.has_talk |= activity == Activity::Communication;
        self.warm(self.plan.device(event.track), activity, event)?;
        let spot = self.rows.place((event.track, RowKind::Stream, 0), event, detail)?;
        let site = &self.plan.places[event.track.0 as usize].1.kind;
        let is_launched = event.tag != 0 || !matches!(site, Site::Migrations { .. });
        spot.filter(|_| is_launched).map_or(Ok(()), |spot| self.launches.add(event, spot))
    }

    fn add_range(&mut self, event: Event, detail: &[u64]) -> Result<()> {
        let is_mpi =
            self.process.mpi_ranges > 0 && is_mpi_domain(&self.plan.domains[event.tag as usize]);
        if is_mpi && event.kind() == Kind::PushPop {
            self.has_talk = true;
            self.warm(None, Activity::Communication, &event)?;
        }
        let (catalog, key) = (&self.plan.run.catalog, self.process.key);
        let named = |attribute: &Attribute| match attribute.value() {
            Value::Category(number) => Attribute::new(
                attribute.key,
                Value::Text(catalog.category_name(key, event.tag, number)),
            ),
            _ => *attribute,
        };
        self.attributes.clear();
        self.attributes.extend(bytemuck::cast_slice(detail).iter().map(named));
        let key = (event.track, if is_mpi { RowKind::Mpi } else { RowKind::Nvtx }, event.tag);
        let spot = self.rows.place(key, &event, bytemuck::cast_slice(&self.attributes))?;
        spot.map_or(Ok(()), |spot| self.launches.add_range(&event, spot))
    }

    /// One call can have a row for each of its requests.
    fn add_call(&mut self, event: Event, detail: &[u64]) -> Result<()> {
        let (_, continues) = self.calls.classify(&event);
        self.has_talk = true;
        self.warm(None, Activity::Communication, &event)?;
        if self
            .latest_calls
            .last()
            .is_some_and(|(it, _)| (it.start, it.end) != (event.start, event.end))
        {
            self.place_calls()?;
        }
        match self.latest_calls.iter_mut().rfind(|(call, _)| continues && call.track == event.track)
        {
            Some((call, rows)) => {
                (self.events, call.tag) = (self.events - 1, call.tag + 1);
                rows.extend_from_slice(if rows.len() < MAX_MPI_WORDS { detail } else { &[] });
            }
            // In the index, a call's tag is the number of its rows.
            None => self.latest_calls.push((event.tagged(1), detail.into())),
        }
        Ok(())
    }

    fn place_calls(&mut self) -> Result<()> {
        let place = |(call, rows): (Event, Vec<u64>)| {
            self.rows.place((call.track, RowKind::Mpi, 0), &call, &rows).map(drop)
        };
        self.latest_calls.drain(..).try_for_each(place)
    }

    fn place_running(&mut self, mut span: Event) -> Result<()> {
        span.name = self.plan.labels.running;
        self.rows.place((span.track, RowKind::Sched, 0), &span, &[]).map(drop)
    }

    fn add_counter(&mut self, event: &Event, detail: &[u64]) -> Result<()> {
        let memory = self.plan.labels.memory;
        let (name, value) = match event.kind() {
            Kind::Allocation => {
                let in_use = self.memory.entry(event.track.0).or_default();
                in_use.add(event, bytemuck::cast_slice(detail)[0], &mut self.tally);
                (memory, in_use.bytes() as f64)
            }
            Kind::MemoryInUse => (memory, detail.first().copied().unwrap_or(0) as f64),
            _ => match bytemuck::cast_slice::<_, Attribute>(detail).first().map(Attribute::value) {
                Some(Value::Integer(value)) => (event.name, value as f64),
                Some(Value::Real(value)) => (event.name, value),
                _ => (event.name, f64::NAN),
            },
        };
        self.tally.add(Loss::Unwritable, u64::from(!value.is_finite()));
        let order = if name == memory { 0 } else { event.tag };
        let sample = Sample { time: event.start, value };
        if value.is_finite() {
            self.rows.sample(event.track, (name.0, order), sample)
        } else {
            Ok(())
        }
    }
}
