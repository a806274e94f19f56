//! A job that has been read once, and whose ranks can be loaded one at a time, any number of times.

mod events;
mod gather;
mod load;

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wakeline_engine::inputs::Inputs;
use wakeline_engine::sorting::{Block, Spool};
use wakeline_engine::{Context, Depth, Reading, Run, Team};
use wakeline_model::{
    Alignment, Domain, Error, Gpu, Kind, KindSet, NameId, Place, Result, Track, TrackId,
};

use crate::{KernelPattern, Span};
pub use events::{Call, Class, Construct, Events, MpiRow, Range, Shape, State, Work};
pub use gather::Shelf;
use gather::{Gatherer, Samples};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Options {
    /// `None` picks the best method. With `Alignment::None`, matches correct no clock either.
    pub alignment: Option<Alignment>,
    /// Communication kernels besides NCCL's.
    pub comm_kernels: Vec<KernelPattern>,
    /// Whether kernels come with their launch shapes.
    pub shapes: bool,
    /// Whether GPU metrics are read.
    pub gauges: bool,
}

/// A physical GPU that did work.
#[derive(Clone, Debug)]
pub struct Device {
    pub host: usize,
    pub number: u32,
    pub gpu: Gpu,
    /// Indexes into the job's ranks.
    pub ranks: Vec<usize>,
    /// The mean of each metric that was sampled on it.
    pub gauges: BTreeMap<String, f64>,
}

pub struct Capture<'a> {
    pub context: &'a Context,
    pub run: Run,
    pub options: Options,
    /// By host, then number.
    pub devices: Vec<Device>,
    /// By rank index: from its first event to its last, on the run's axis. Counters do not count.
    pub activity: Vec<Option<Span>>,
    /// Of all ranks.
    pub extent: Span,
    /// By track id: an index into `devices`.
    device_of_track: Vec<Option<u32>>,
    /// By a range's tag.
    domains: Vec<Domain>,
    /// By rank index.
    blocks: Vec<Vec<(Shelf, Block)>>,
    /// By source: the process of the team that has read it.
    homes: Vec<usize>,
}

pub const EXPLAINED_KINDS: KindSet = KindSet::GPU_WORK.union(KindSet::of(&[
    Kind::CudaApi,
    Kind::PushPop,
    Kind::StartEnd,
    Kind::Mpi,
    Kind::Link,
    Kind::State,
    Kind::Reading,
    Kind::OpenMp,
]));

impl<'a> Capture<'a> {
    pub fn read(context: &'a Context, mut inputs: Inputs, options: Options) -> Result<Self> {
        let spool = Spool::new(context);
        let kinds =
            if options.gauges { EXPLAINED_KINDS.with(Kind::GpuMetric) } else { EXPLAINED_KINDS };
        let Options { alignment, shapes, .. } = options;
        let reading = Reading { kinds, alignment, depth: Depth::Ranks, shapes };
        let details = shapes || !options.comm_kernels.is_empty();
        let (run, gatherers) =
            Run::read(context, &mut inputs, reading, |_| Gatherer::new(&spool, details))?;
        let all = context.map(gatherers, Gatherer::finish)?;

        let (ranks, owners) = (&run.job.ranks, run.owners());
        let rank_of = |process: wakeline_model::ProcessId| {
            let rank = owners[process.0 as usize];
            (ranks[rank].process == Some(process)).then_some(rank)
        };
        let mut blocks = vec![Vec::new(); ranks.len()];
        let mut activity = vec![None::<Span>; ranks.len()];
        let mut gauges = Vec::new();
        for kept in all {
            for (process, shelf, block) in kept.blocks {
                rank_of(process).into_iter().for_each(|at| blocks[at].push((shelf, block.clone())));
            }
            for (rank, own) in
                kept.activity.iter().filter_map(|(&id, own)| Some((rank_of(id)?, own)))
            {
                let offset = run.job.clocks[ranks[rank].source].offset_ns;
                let span = Span::new(own.start + offset, own.end + offset);
                activity[rank] = Some(activity[rank].map_or(span, |known| known.hull(span)));
            }
            gauges.extend(kept.gauges);
        }
        let team = context.team().knowing(&run.catalog);
        let homes = inputs.homes().map(|home| home.unwrap_or(team.me())).collect();
        let active = activity.iter().enumerate().filter_map(|(rank, &own)| Some((rank, own?)));
        team.pool(active.collect())?.into_iter().for_each(|(rank, own)| activity[rank] = Some(own));
        let gauges = team.gather(gauges)?;
        let Some(extent) = activity.iter().flatten().copied().reduce(Span::hull) else {
            let path = &run.job.sources[0].path;
            return Err(Error::request(
                format!("{path:?} holds no GPU work, CUDA or MPI calls, NVTX ranges or states"),
                "`wakeline stats -r cpu_sample_sum,osrt_sum,flat_profile` lists its busiest functions and calls, \
                 and `view` shows all; to judge or compare runs, trace CUDA or MPI, or mark the steps with ranges",
            ));
        };
        let (mut devices, device_of_track) = devices(&run, rank_of);
        add_gauges(&run, &mut devices, &gauges);
        let domains = run.catalog.domains().map(|(domain, _)| domain).collect();
        Ok(Self {
            context,
            run,
            options,
            devices,
            activity,
            extent,
            device_of_track,
            domains,
            blocks,
            homes,
        })
    }

    /// From the start of the capture to the first event.
    pub fn lead_ns(&self) -> i64 {
        (self.extent.start - self.run.job.capture_start_ns().max(0)).max(0)
    }

    pub fn rank_count(&self) -> usize {
        self.run.job.ranks.len()
    }

    /// The number that users know the rank with this index by.
    pub fn number(&self, rank: usize) -> u32 {
        self.run.job.ranks[rank].number
    }

    pub fn host(&self, rank: usize) -> usize {
        self.run.job.ranks[rank].host
    }

    pub fn text(&self, name: NameId) -> &str {
        self.run.catalog.names.text(name)
    }

    pub fn domain(&self, range: &Range) -> &Domain {
        &self.domains[range.domain as usize]
    }

    /// Orders a rank's threads and streams, the main thread first. Track ids would not do, as
    /// they depend on which thread read what.
    pub fn track_order(&self, track: TrackId) -> impl Ord + use<> {
        let key = self.run.catalog.tracks()[track.0 as usize].key;
        match key.place {
            Place::Thread { tid } => (u32::from(tid != key.process.pid), tid, 0, 0),
            Place::Stream { ordinal, context, stream } => (2, ordinal, stream, context),
            _ => (3, 0, 0, 0),
        }
    }

    pub(crate) fn team(&self) -> Team<'_> {
        self.context.team().knowing(&self.run.catalog)
    }

    /// The process of the team that can load a rank.
    pub(crate) fn home(&self, rank: usize) -> usize {
        self.homes[self.run.job.ranks[rank].source]
    }

    /// Loads each wanted rank that this process has on some thread. Gives them in order.
    pub(crate) fn each_own_rank<R: Send>(
        &self,
        shelves: &[Shelf],
        is_wanted: impl Fn(usize) -> bool,
        work: impl Fn(usize, &Events) -> R + Sync,
    ) -> Result<Vec<(usize, R)>> {
        let is_own = |&rank: &usize| self.home(rank) == self.team().me() && is_wanted(rank);
        let ranks: Vec<_> = (0..self.rank_count()).filter(is_own).collect();
        self.context.progress.begin("ranks", ranks.len() as u64);
        self.context.map(ranks, |rank| {
            let result = work(rank, &self.load(rank, shelves)?);
            self.context.progress.advance(1);
            Ok((rank, result))
        })
    }

    /// Gives the leader what all processes have found for their ranks.
    pub(crate) fn in_rank_order<R: Serialize + DeserializeOwned>(
        &self,
        own: Vec<(usize, R)>,
    ) -> Result<Vec<R>> {
        let mut all = self.team().gather(own)?;
        all.sort_by_key(|&(rank, _)| rank);
        Ok(all.into_iter().map(|(_, result)| result).collect())
    }
}

/// The host and the number of the GPU that a track is on.
fn site<'a>(
    run: &'a Run,
    rank: usize,
    track: &Track,
) -> Option<(usize, &'a wakeline_model::Device)> {
    let rank = &run.job.ranks[rank];
    let gpu = match track.key.place {
        Place::Stream { ordinal, .. } | Place::Migrations { ordinal } => {
            run.job.sources[rank.source].gpu_of(track.key.process.pid, ordinal)
        }
        _ => return None,
    };
    Some((rank.host, run.job.device(rank.source, gpu)?))
}

fn devices(
    run: &Run,
    rank_of: impl Fn(wakeline_model::ProcessId) -> Option<usize>,
) -> (Vec<Device>, Vec<Option<u32>>) {
    let mut found = BTreeMap::new();
    let mut key_of = |track: &Track| {
        let rank = rank_of(track.process)?;
        let (host, &wakeline_model::Device { number, ref gpu, .. }) = site(run, rank, track)?;
        let (ranks, gauges) = Default::default();
        let new = || Device { host, number, gpu: gpu.clone(), ranks, gauges };
        found.entry((host, number)).or_insert_with(new).ranks.push(rank);
        Some((host, number))
    };
    let keys: Vec<_> = run.catalog.tracks().iter().map(&mut key_of).collect();
    let mut devices: Vec<_> = found.into_values().collect();
    for device in &mut devices {
        device.ranks.sort_unstable();
        device.ranks.dedup();
    }
    let index = |key| devices.partition_point(|device| (device.host, device.number) < key) as u32;
    let of_track = keys.into_iter().map(|key| key.map(index)).collect();
    (devices, of_track)
}

fn add_gauges(run: &Run, devices: &mut [Device], gauges: &[((TrackId, NameId), Samples)]) {
    let mut sums = BTreeMap::<_, Samples>::new();
    for &((track, name), samples) in gauges {
        let key = run.catalog.tracks()[track.0 as usize].key;
        if let Place::GpuMetrics { gpu } = key.place {
            let sum = sums.entry((key.process.source as usize, gpu, name.0)).or_default();
            (sum.count, sum.sum) = (sum.count + samples.count, sum.sum + samples.sum);
        }
    }
    for device in devices {
        let source = run.job.ranks[device.ranks[0]].source;
        let own = sums.range((source, 0, 0)..(source + 1, 0, 0));
        for (&(_, gpu, name), samples) in own {
            let is_it = |found: &wakeline_model::Device| {
                found.number == device.number && found.gpu == device.gpu
            };
            if run.job.device(source, gpu).is_some_and(is_it) {
                let mean = samples.sum as f64 / 1000.0 / samples.count as f64;
                device.gauges.insert(run.catalog.names.text(NameId(name)).into(), mean);
            }
        }
    }
}
