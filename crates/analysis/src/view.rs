//! What is known of a job once it has been read: the names and places behind the ids.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use wakeline_engine::sorting::Spool;
use wakeline_engine::{Context, Run, Team};
use wakeline_model::{Cell, Domain, Extent, NameId, Place, ProcessId, ProcessKey, Track, TrackId};

use crate::analysis::RangeName;
use crate::out::{Layout, Split};
use crate::rules::Finding;

/// One part of a table that `--by` splits.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Part {
    /// A rank's number or a host's index.
    pub major: u32,
    /// A device's number, or [`Part::NO_DEVICE`].
    pub minor: u32,
}

impl Part {
    pub const NO_DEVICE: u32 = u32::MAX;
}

/// Where a track is.
#[derive(Clone, Copy)]
pub struct Site {
    pub process: ProcessId,
    pub key: ProcessKey,
    pub place: Place,
    pub rank: u32,
    pub part: Part,
    /// From its source's clock to that of the tables.
    pub offset: i64,
    /// Its id in its source.
    pub gpu: Option<u32>,
}

impl Site {
    pub fn pid(&self) -> Cell<'static> {
        if self.key.pid == ProcessKey::NO_PID { Cell::Empty } else { Cell::id(self.key.pid) }
    }

    pub fn tid(&self) -> Cell<'static> {
        if let Place::Thread { tid } = self.place { Cell::id(tid) } else { Cell::Empty }
    }

    pub fn ordinal(&self) -> Option<u32> {
        match self.place {
            Place::Stream { ordinal, .. } | Place::Migrations { ordinal } => Some(ordinal),
            _ => None,
        }
    }

    pub fn device(&self) -> Cell<'static> {
        self.ordinal().map_or(Cell::Empty, Cell::id)
    }

    /// A migration has neither, and the export says 0.
    pub fn context_and_stream(&self) -> [Cell<'static>; 2] {
        match self.place {
            Place::Stream { context, stream, .. } => [Cell::id(context), Cell::id(stream)],
            _ => [Cell::Id(0), Cell::Id(0)],
        }
    }

    pub fn time(&self, local: i64) -> Cell<'static> {
        Cell::whole(local + self.offset)
    }
}

pub struct View<'a> {
    pub run: &'a Run,
    pub context: &'a Context,
    pub spool: Spool<'a>,
    pub layout: Layout,
    pub extent: Extent,
    /// By the reader's tag.
    pub domains: Vec<Domain>,
    /// By track id.
    pub sites: Vec<Site>,
    /// By track id: the first track of its process on its device.
    pub devices: Vec<TrackId>,
    pub ranks_of_part: BTreeMap<Part, BTreeSet<u32>>,
    /// Of all rules, once they have run.
    pub findings: Vec<Finding>,
}

/// One report keeps its own times.
pub fn offset(run: &Run, source: usize) -> i64 {
    if run.job.sources.len() > 1 { run.job.clocks[source].offset_ns } else { 0 }
}

impl<'a> View<'a> {
    pub fn new(run: &'a Run, context: &'a Context, layout: Layout) -> Self {
        let job = &run.job;
        let owners = run.owners();
        let part = |rank: &wakeline_model::Rank, gpu: Option<u32>| {
            let host = gpu.map_or(rank.host, |gpu| job.host_of_gpu(rank.source, gpu)) as u32;
            let own = gpu.and_then(|gpu| job.device(rank.source, gpu)).map(|device| device.number);
            let only = (rank.devices.len() == 1).then(|| rank.devices[0]);
            match layout.split {
                None => Part::default(),
                Some(Split::Rank) => Part { major: rank.number, minor: 0 },
                Some(Split::Host) => Part { major: host, minor: 0 },
                Some(Split::Device) => {
                    Part { major: host, minor: own.or(only).unwrap_or(Part::NO_DEVICE) }
                }
            }
        };
        let site = |&Track { key, process }: &Track| {
            let rank = &job.ranks[owners[process.0 as usize]];
            let gpu = match key.place {
                Place::Stream { ordinal, .. } | Place::Migrations { ordinal } => {
                    Some(job.sources[rank.source].gpu_of(key.process.pid, ordinal))
                }
                Place::GpuMetrics { gpu } => Some(gpu),
                _ => None,
            };
            let (part, offset) = (part(rank, gpu), offset(run, rank.source));
            Site {
                process,
                key: key.process,
                place: key.place,
                rank: rank.number,
                part,
                offset,
                gpu,
            }
        };
        let sites: Vec<_> = run.catalog.tracks().iter().map(site).collect();
        let mut firsts = BTreeMap::new();
        let first = |(id, site): (u32, &Site)| {
            *firsts.entry((site.process, site.ordinal())).or_insert(TrackId(id))
        };
        let devices = (0..).zip(&sites).map(first).collect();
        let mut ranks_of_part = BTreeMap::<_, BTreeSet<_>>::new();
        let members = job.ranks.iter().map(|rank| (part(rank, None), rank.number));
        for (part, rank) in members.chain(sites.iter().map(|site| (site.part, site.rank))) {
            ranks_of_part.entry(part).or_default().insert(rank);
        }
        let domains = run.catalog.domains().map(|(domain, _)| domain).collect();
        let (spool, extent) = (Spool::new(context), run.extent());
        Self {
            run,
            context,
            spool,
            layout,
            extent,
            domains,
            sites,
            devices,
            ranks_of_part,
            findings: Vec::new(),
        }
    }

    pub fn team(&self) -> Team<'a> {
        self.context.team().knowing(&self.run.catalog)
    }

    #[inline]
    pub fn site(&self, track: TrackId) -> &Site {
        &self.sites[track.0 as usize]
    }

    #[inline]
    pub fn text(&self, name: NameId) -> &'a str {
        self.run.catalog.names.text(name)
    }

    pub fn name(&self, name: NameId) -> Cell<'a> {
        Cell::text(self.text(name))
    }

    pub fn call_name(&self, name: NameId) -> Cell<'a> {
        Cell::text(wakeline_model::text::without_version(self.text(name)))
    }

    pub fn range_text(&self, name: RangeName) -> String {
        [self.domains[name.domain_tag()].name(), self.text(name.text())].join(":")
    }

    pub fn range_name(&self, name: RangeName) -> Cell<'a> {
        Cell::text(self.range_text(name))
    }
}
