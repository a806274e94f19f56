//! Finds the rank, GPU or link that the others wait for. `docs/stragglers.md` has the method.

mod bubbles;
mod causes;
mod critical_path;
mod dumps;
mod hangs;
mod iterations;
mod links;
mod outliers;
mod peers;
mod workers;

use std::collections::BTreeSet;

use serde::Serialize;
use wakeline_model::Result;

use crate::Study;
use crate::matches::{Communication, HostClock};
use crate::steps::Anchor;
pub use bubbles::Bubble;
pub(crate) use causes::Audit;
pub use critical_path::CriticalPath;
pub use hangs::Hang;
pub use iterations::Iterations;
pub(crate) use workers::TimeSteps;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The same kernels take longer.
    SlowGpu,
    /// It runs more or larger kernels, or more instructions.
    MoreWork,
    /// Without a GPU: it is longer outside MPI.
    SlowCpu,
    /// Its GPU is idle, waiting for the host.
    LateHost,
    /// The same, in a range that loads data.
    DataLoader,
    /// It comes late to its first collective.
    LateStart,
    /// Transfers that it takes part in take longer.
    SlowLink,
}

/// A kernel or a host phase in which a straggler loses time.
#[derive(Clone, Debug, Serialize)]
pub struct Place {
    pub kind: &'static str,
    pub name: String,
    pub own_ns: i64,
    pub peer_ns: i64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Counter {
    pub name: String,
    pub mean: f64,
    /// The median of the other GPUs' means.
    pub others: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Straggler {
    pub rank: u32,
    pub cause: Cause,
    /// How much longer than its peers it took, in the steps that were compared.
    pub lost_ns: i64,
    pub host: Option<String>,
    pub device: Option<u32>,
    pub gpu_uuid: Option<String>,
    /// Its time in what is slow, over its peers'.
    pub slowdown: Option<f64>,
    /// In most steps, or else only in `steps`.
    pub is_persistent: bool,
    /// Whether it is one of several ranks that stall in turn.
    pub moves: bool,
    pub steps: Vec<usize>,
    pub from_ns: i64,
    pub to_ns: i64,
    pub places: Vec<Place>,
    /// Ranks that the evidence fits as well; it is one of them.
    pub suspects: Vec<u32>,
    pub counters: Vec<Counter>,
    /// Whether another node would likely cure it.
    #[serde(skip)]
    pub is_of_its_node: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Stragglers {
    /// Worst first.
    pub stragglers: Vec<Straggler>,
    pub pattern: &'static str,
    /// Hosts for Slurm's `--exclude`.
    pub exclude: Vec<String>,
    pub hangs: Vec<Hang>,
    /// Whether any rank had a peer to be compared with.
    pub has_peers: bool,
    pub runtime_ns: i64,
    pub iterations: Option<Iterations>,
    pub bubbles: Vec<Bubble>,
    pub critical_path: Option<CriticalPath>,
    pub communication: Communication,
    pub clocks: Vec<HostClock>,
}

impl Straggler {
    fn new(
        study: &Study,
        (rank, device): (usize, Option<u32>),
        cause: Cause,
        lost_ns: i64,
    ) -> Self {
        let capture = &study.capture;
        let gpu = device.map(|index| &capture.devices[index as usize]);
        let with_prefix = |uuid: &String| match uuid.starts_with(['G', 'M']) {
            true => uuid.clone(),
            false => format!("GPU-{uuid}"),
        };
        Self {
            rank: capture.number(rank),
            cause,
            lost_ns,
            host: capture.run.job.hosts[capture.host(rank)].name.clone(),
            device: gpu.map(|gpu| gpu.number),
            gpu_uuid: gpu.and_then(|gpu| gpu.gpu.uuid.as_ref()).map(with_prefix),
            slowdown: None,
            is_persistent: true,
            moves: false,
            steps: Vec::new(),
            from_ns: study.window.span.start,
            to_ns: study.window.span.end,
            places: Vec::new(),
            suspects: Vec::new(),
            counters: device.map(|device| causes::counters(capture, device)).unwrap_or_default(),
            is_of_its_node: false,
        }
    }
}

impl Stragglers {
    /// `iteration` names the NVTX range that is one, if the user does.
    pub fn of(study: &Study, iteration: Option<&str>) -> Result<Self> {
        let Study { capture, matches, window } = study;
        let anchor = Anchor::find(study, iteration)?;
        let table = workers::Table::of(study, anchor.as_ref())?;
        let iterations =
            anchor.filter(|_| table.has_steps).map(|anchor| Iterations::of(study, &anchor, &table));
        let steady = iterations.as_ref().map_or(0, |found| found.warm_up)..table.step_count;
        let classes = peers::classes(&table);
        let outliers = outliers::find(study, &table, &classes, steady.clone());
        let mut stragglers = causes::explain(study, &table, outliers)?;
        let accused: BTreeSet<_> = stragglers.iter().map(|one| one.rank).collect();
        let late = outliers::late_start(study, &table, &classes);
        stragglers.extend(late.into_iter().filter(|one| !accused.contains(&one.rank)));
        stragglers.extend(links::find(study, &table, &classes));
        stragglers
            .sort_by_key(|one| (std::cmp::Reverse(one.lost_ns), one.rank, one.device, one.cause));
        let hosts =
            stragglers.iter().filter(|one| one.is_of_its_node).filter_map(|one| one.host.clone());
        let mut exclude: Vec<_> = hosts.collect();
        exclude.sort_by(|a, b| wakeline_model::text::natural_order(a.as_bytes(), b.as_bytes()));
        exclude.dedup();
        let lost = |moves: bool| {
            stragglers.iter().filter(|one| one.moves == moves).map(|one| one.lost_ns).sum::<i64>()
        };
        Ok(Self {
            pattern: match () {
                () if stragglers.is_empty() => "none",
                () if lost(true) > lost(false) => "moving",
                () => "fixed",
            },
            stragglers,
            exclude,
            hangs: [dumps::find(&capture.run.job), hangs::find(study)].concat(),
            has_peers: classes.iter().any(|class| class.len() > 1),
            runtime_ns: window.span.ns(),
            iterations,
            bubbles: bubbles::find(study, &table, &classes, steady),
            critical_path: CriticalPath::of(study),
            communication: matches.totals,
            clocks: matches.clocks.describe(capture),
        })
    }
}
