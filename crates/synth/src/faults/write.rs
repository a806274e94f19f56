//! Writes each rank's events as a profiler on its host would have seen them.

use std::path::Path;

use rayon::prelude::*;

use super::layout::Peers;
use super::program::{Collective, Operation};
use super::random::{Purpose, Random};
use super::simulation::{self, Timeline};
use super::timeline::{Event, NEVER, STREAMS, What, Work};
use super::{Clock, Layout, NcclRanges, Scenario, StepRanges, Truth};
use crate::{Cell, DEFAULT_EPOCH_NS, Export, Span};

const NCCL_DOMAIN: i64 = 1;
const DATA_COMMUNICATOR: i64 = 0x5000_2000;
const GPU_CLOCK_MHZ: f64 = 1_980.0;
const METRIC_SAMPLES: i64 = 50;

/// Every recording has begun this long before the job.
const LEAD_NS: f64 = 2e6;

impl Scenario {
    /// Writes `rank-0000.sqlite` and so on into `folder`, which exists and does not hold them yet.
    pub fn write(&self, folder: &Path) -> rusqlite::Result<Truth> {
        let outcome = simulation::record(self);
        let truth = Truth::new(self, &outcome);
        outcome.ranks.par_iter().enumerate().try_for_each(|(rank, timeline)| {
            let export = Export::create(&folder.join(format!("rank-{rank:04}.sqlite")))?;
            Writer::new(self, rank, export).write(timeline, truth.duration_ns as f64)
        })?;
        Ok(truth)
    }
}

struct Writer<'a> {
    scenario: &'a Scenario,
    rank: usize,
    export: Export,
    random: Random,
    gpu: i64,
    streams: [i64; STREAMS],
    clock: Clock,
    /// What the host's clock showed when the recording began.
    session_start: i64,
    /// The first member of each group, which tells it from the others of its kind.
    group_heads: [usize; 4],
}

impl<'a> Writer<'a> {
    fn new(scenario: &'a Scenario, rank: usize, export: Export) -> Self {
        let Scenario { layout, style, .. } = scenario;
        let mut random = Random::new(scenario.seed, Purpose::Export, rank);
        let mut streams = [7, 16, 20, 24, 28];
        if style.stream_numbers_differ {
            streams[1..].copy_from_slice(&random.sample(13..48, STREAMS - 1));
        }
        let clock = scenario.clock(layout.host(rank));
        let began = -LEAD_NS - random.real(0.0..style.session_spread_ns);
        let session_start = (began + clock.error_ns(began)).round() as i64;
        let gpu = layout.gpu(rank) as i64;
        let group_heads = Peers::ALL.map(|peers| layout.members(rank, peers)[0]);
        Self { scenario, rank, export, random, gpu, streams, clock, session_start, group_heads }
    }

    fn write(mut self, timeline: &Timeline, duration_ns: f64) -> rusqlite::Result<()> {
        self.describe();
        timeline.events.iter().for_each(|event| self.event(event));
        if self.scenario.style.gpu_metrics {
            self.export.gpu_metric_name(self.gpu, 0, "GPC Clock Frequency [MHz]");
            for sample in 0..METRIC_SAMPLES {
                let time = self.at(duration_ns * sample as f64 / METRIC_SAMPLES as f64);
                let mhz = GPU_CLOCK_MHZ / timeline.slowness * self.random.factor(0.002);
                self.export.gpu_metric(time, self.gpu, 0, mhz as i64);
            }
        }
        self.export.session_length(self.at(duration_ns + LEAD_NS));
        self.export.finish()
    }

    fn at(&self, time: f64) -> i64 {
        (time + self.clock.error_ns(time)).round() as i64 - self.session_start
    }

    fn describe(&mut self) {
        let Scenario { layout, style, .. } = self.scenario;
        let initialised = -self.random.real(0.0..100e3);
        let start_up = self.at(-LEAD_NS / 2.0)..self.at(initialised);
        let (export, rank, pid) = (&mut self.export, self.rank as i64, 4_100 + 20 * self.gpu);
        export.session_start(DEFAULT_EPOCH_NS + self.session_start);
        export.host(&Layout::host_name(layout.host(self.rank)));
        let [rank_name, size_name] = match style.mpi_gradients {
            true => ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"],
            false => ["RANK", "WORLD_SIZE"],
        };
        let size = layout.ranks().to_string();
        export.environment(&[(rank_name, &rank.to_string()), (size_name, &size)]);
        export.on_thread(pid, pid).thread_name("train").process_name("train");
        for gpu in 0..layout.gpus_per_host as i64 {
            export.gpu(gpu).cuda_device(gpu, gpu);
        }
        export.on_stream(self.gpu, self.streams[0]).cuda_context();
        export.diagnostic(1, "This report is synthetic: no program was profiled.");
        if style.nccl_ranges != NcclRanges::None {
            export.domain(NCCL_DOMAIN, "NCCL");
        }
        if style.mpi_gradients {
            export.mpi_rank(rank, layout.ranks() as i64).mpi_call(start_up, "MPI_Init");
            if layout.data < layout.ranks() {
                let members = layout.members(self.rank, Peers::Data);
                let members: Vec<_> = members.into_iter().map(|member| member as i64).collect();
                export.communicator(rank, DATA_COMMUNICATOR, &members);
            }
        }
    }

    fn event(&mut self, event: &Event) {
        let Scenario { layout, style, .. } = self.scenario;
        let start = self.at(event.span.start);
        let end = (event.span.end < NEVER).then(|| self.at(event.span.end));
        let (span, end_cell) = (start..end.unwrap_or(start), end.map_or(Cell::Null, Cell::Int));
        match (event.what, style.step_ranges) {
            (What::Step(_) | What::Range(_), StepRanges::None) => {}
            (What::Step(step), StepRanges::NumberedFrom(first)) => {
                self.export.range(span, &format!("step {}", first + step)).with("end", end_cell);
            }
            (What::Step(_), _) => _ = self.export.range(span, "step").with("end", end_cell),
            (What::Range(name), _) => _ = self.export.range(span, name).with("end", end_cell),
            (What::Mpi(call), _) => {
                self.export.mpi_collective(span, "MPI_Allreduce", call.bytes());
                self.export.with("end", end_cell);
                if layout.data < layout.ranks() {
                    self.export.with("commHandle", DATA_COMMUNICATOR);
                }
            }
            // CUDA's calls and kernels are recorded when they end.
            _ if end.is_none() => {}
            (what, _) => self.cuda_event(span, what),
        }
    }

    fn cuda_event(&mut self, span: Span, what: What) {
        match what {
            What::NcclRange(name, call) => self.nccl_range(span, name, call),
            What::Call { name, correlation } => _ = self.export.cuda_call(span, name, correlation),
            What::Synchronize { correlation } => {
                self.export.cuda_call(span.clone(), "cudaStreamSynchronize_v3020", correlation);
                self.export.on_stream(self.gpu, self.streams[0]).sync(span, 3, correlation);
            }
            What::Kernel(name, work) => {
                self.kernel(span, name, work).with("gridX", 1_024).with("blockX", 256);
            }
            What::NcclKernel(call, work) => {
                let name = match call.operation {
                    Operation::AllReduce => "ncclDevKernel_AllReduce_Sum_bf16_RING_LL",
                    _ => "ncclDevKernel_SendRecv",
                };
                self.kernel(span, name, work).with("gridX", 16).with("blockX", 544);
            }
            What::Copy { to_device, bytes, work } => {
                let (kind, from, to) = if to_device { (1, 1, 2) } else { (2, 2, 1) };
                self.export.on_stream(self.gpu, self.streams[work.stream as usize]);
                self.export.memcpy(span, kind, bytes, work.correlation);
                self.export.with("srcKind", from).with("dstKind", to);
            }
            What::Step(_) | What::Range(_) | What::Mpi(_) => unreachable!("written by `event`"),
        }
    }

    fn kernel(&mut self, span: Span, name: &str, work: Work) -> &mut Export {
        self.export.on_stream(self.gpu, self.streams[work.stream as usize]);
        self.export.kernel(span, name, work.correlation);
        match work.graph_node {
            Some(node) => {
                self.export.with("graphId", 2).with("graphNodeId", (2 << 32) + i64::from(node))
            }
            None => &mut self.export,
        }
    }

    fn nccl_range(&mut self, span: Span, name: &str, call: Option<Collective>) {
        let ranges = self.scenario.style.nccl_ranges;
        if ranges != NcclRanges::None {
            self.export.registered_range(span, name).with("domainId", NCCL_DOMAIN);
        }
        if let Some(call) = call.filter(|_| ranges == NcclRanges::WithPayloads) {
            let payload = self.payload(call);
            self.export.with("jsonText", payload.as_str());
        }
    }

    /// A stream belongs to a communicator: neighbours that have a stream of their own are a
    /// communicator of two, and otherwise the whole pipeline is one.
    fn payload(&self, call: Collective) -> String {
        let Scenario { layout, style, seed, .. } = self.scenario;
        let (head, is_next) =
            (self.group_heads[call.peers as usize], call.peers == Peers::NextStage);
        let (kind, head, peer) = match call.peers {
            Peers::Tensor => (0, head, None),
            Peers::Data => (1, head, None),
            _ if style.stream_per_neighbour => (2, head, Some(usize::from(is_next))),
            _ => {
                let peer = layout.stage(head) + usize::from(is_next);
                (2, layout.pipeline_head(self.rank), Some(peer))
            }
        };
        let id = Random::new(*seed, Purpose::Group, 3 * head + kind).bits();
        let peer = peer.map(|peer| format!(r#", "Peer rank": {peer}"#)).unwrap_or_default();
        format!(
            r#"{{"NCCL communicator ID": {id}, "Message size [bytes]": {}{peer}}}"#,
            call.bytes()
        )
    }
}
