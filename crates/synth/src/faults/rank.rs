//! One rank's host thread and streams, as they work through their program.

use super::layout::Peers;
use super::program::{Collective, Op, Operation};
use super::random::{Purpose, Random};
use super::timeline::{Event, Interval, NEVER, STREAMS, Stream, What, Work};
use super::{Fault, HostPhase, Scenario};

const COMPUTE: usize = Stream::Compute as usize;
const COPY_BYTES_PER_NS: f64 = 25.0;

/// Kernels are not tuned yet and caches are cold.
const WARM_UP_FACTOR: f64 = 1.15;

pub struct Rank<'a> {
    scenario: &'a Scenario,
    rank: usize,
    random: Random,
    /// The time of a kernel here, over that on a nominal GPU.
    pub slowness: f64,
    /// The host thread's time. It is ahead of the streams until it synchronises.
    host: f64,
    /// When each stream has done all that it was given.
    streams: [f64; STREAMS],
    correlation: i64,
    /// The latest node of the graph that is being launched.
    graph_node: Option<u32>,
    step: usize,
    /// Those of this step so far that [`Fault::Hang`] counts.
    calls: usize,
    open_ranges: Vec<(f64, What)>,
    pub step_ends: Vec<f64>,
    /// `None` if only the outcome is of interest.
    pub events: Option<Vec<Event>>,
}

/// A rank's part in a collective whose end is not known yet.
pub struct Arrival {
    pub call: Collective,
    pub start: f64,
    /// `None` for a call that blocks the host.
    work: Option<Work>,
}

impl<'a> Rank<'a> {
    pub fn new(scenario: &'a Scenario, rank: usize, records: bool) -> Self {
        let mut random = Random::new(scenario.seed, Purpose::Rank, rank);
        Self {
            scenario,
            rank,
            slowness: random.factor(scenario.noise.gpu_speed) * scenario.fault.compute_factor(rank),
            host: random.real(0.0..500e3),
            random,
            streams: [0.0; STREAMS],
            correlation: 0,
            graph_node: None,
            step: 0,
            calls: 0,
            open_ranges: vec![],
            step_ends: vec![],
            events: records.then(Vec::new),
        }
    }

    /// After an arrival, the next call must be [`leave`](Self::leave).
    pub fn perform(&mut self, op: Op) -> Option<Arrival> {
        match op {
            Op::BeginStep(step) => {
                (self.step, self.calls) = (step, 0);
                self.push(What::Step(step));
            }
            Op::EndStep => {
                self.pop();
                self.step_ends.push(self.host);
            }
            Op::Push(name) => self.push(What::Range(name)),
            Op::Pop => self.pop(),
            Op::Host(phase, ns) => self.compute_on_host(phase, ns),
            Op::Allocate(ns) => self.call("cudaMalloc_v3020", ns),
            Op::Copy { to_device, bytes } => {
                let (start, work) = self.launch("cudaMemcpyAsync_v3020", Stream::Compute);
                let ns = 2e3 + bytes as f64 / COPY_BYTES_PER_NS;
                self.run(start, ns, What::Copy { to_device, bytes, work });
            }
            Op::Kernel(name, ns) => {
                let (start, work) = self.launch("cudaLaunchKernel_v7000", Stream::Compute);
                let is_cold = self.step < self.scenario.warm_up_ns.len();
                let factor = self.slowness * if is_cold { WARM_UP_FACTOR } else { 1.0 };
                self.run(start, ns * factor, What::Kernel(name, work));
            }
            Op::Collective(call) => return Some(self.arrive(call)),
            Op::Join => self.streams[COMPUTE] = self.streams.into_iter().fold(0.0, f64::max),
            Op::Synchronize => {
                let start = self.spend(2e3).end;
                self.host = start.max(self.streams[COMPUTE]) + self.random.real(3e3..8e3);
                self.correlation += 1;
                self.record(start..self.host, What::Synchronize { correlation: self.correlation });
            }
            Op::LaunchGraph => {
                self.call("cudaGraphLaunch_v10000", 60e3);
                self.graph_node = Some(0);
            }
            Op::EndGraph => self.graph_node = None,
        }
        None
    }

    pub fn leave(&mut self, Arrival { call, start, work }: Arrival, end: f64) {
        let Some(work) = work else {
            self.host = end;
            return self.record(start..end, What::Mpi(call));
        };
        self.streams[work.stream as usize] = end;
        let overlaps = call.peers == Peers::Data
            || (call.operation == Operation::Send && self.scenario.style.overlaps_sends);
        if !overlaps {
            self.streams[COMPUTE] = end;
        }
        self.record(start..end, What::NcclKernel(call, work));
    }

    fn arrive(&mut self, call: Collective) -> Arrival {
        let style = &self.scenario.style;
        if call.can_hang(style) {
            let here = Fault::Hang { rank: self.rank, step: self.step, call: self.calls };
            if self.scenario.fault == here {
                self.host = NEVER;
            }
            self.calls += 1;
        }
        if call.operation == Operation::MpiAllreduce {
            return Arrival { call, start: self.spend(5e3).end, work: None };
        }
        let stream = match call.peers {
            Peers::Tensor if style.tensor_on_compute_stream => Stream::Compute,
            Peers::Tensor => Stream::Tensor,
            Peers::Data => Stream::Data,
            Peers::NextStage if style.stream_per_neighbour => Stream::NextStage,
            Peers::NextStage | Peers::PreviousStage => Stream::PreviousStage,
        };
        let is_eager = self.graph_node.is_none();
        if is_eager {
            self.enter_nccl(call);
        }
        let (start, work) = self.launch("cuLaunchKernelEx", stream);
        if is_eager {
            self.pop();
        }
        Arrival { call, start, work: Some(work) }
    }

    /// Opens the range in which the kernel is launched. For a group, that is its end.
    fn enter_nccl(&mut self, call: Collective) {
        let grouped: &[_] = match call.operation {
            Operation::Send => &["ncclSend"],
            Operation::Receive => &["ncclRecv"],
            Operation::SendAndReceive => &["ncclSend", "ncclRecv"],
            _ => return self.push(What::NcclRange("ncclAllReduce", Some(call))),
        };
        self.push(What::NcclRange("ncclGroupStart", None));
        self.pop();
        for name in grouped {
            self.push(What::NcclRange(name, Some(call)));
            self.pop();
        }
        self.push(What::NcclRange("ncclGroupEnd", None));
    }

    /// Gives the time at which the work starts. Every stream takes its input from the compute
    /// stream, and so waits for what that has been given so far.
    fn launch(&mut self, name: &'static str, stream: Stream) -> (f64, Work) {
        if let Some(node) = &mut self.graph_node {
            *node += 1;
        } else {
            self.spend(self.scenario.model.dispatch_ns);
            self.call(name, 6e3);
        }
        let submitted = self.host + self.random.real(2e3..6e3);
        let free = self.streams[stream as usize].max(self.streams[COMPUTE]);
        let start = submitted.max(free + self.random.real(1e3..3e3));
        (start, Work { stream, correlation: self.correlation, graph_node: self.graph_node })
    }

    fn run(&mut self, start: f64, ns: f64, what: What) {
        self.streams[COMPUTE] = start + ns * self.random.factor(self.scenario.noise.kernel);
        self.record(start..self.streams[COMPUTE], what);
    }

    fn compute_on_host(&mut self, phase: HostPhase, ns: f64) {
        let Scenario { noise, fault, .. } = self.scenario;
        self.spend(ns);
        if self.random.chance(noise.hiccup_chance) {
            self.host += self.random.real(0.0..noise.longest_hiccup_ns);
        }
        self.host += fault.host_delay_ns(self.rank, self.step, phase);
    }

    fn call(&mut self, name: &'static str, ns: f64) {
        let span = self.spend(ns);
        self.correlation += 1;
        self.record(span, What::Call { name, correlation: self.correlation });
    }

    fn push(&mut self, range: What) {
        let start = self.spend(600.0).start;
        self.open_ranges.push((start, range));
    }

    fn pop(&mut self) {
        let (start, range) = self.open_ranges.pop().expect("the program pairs its ranges");
        let end = self.spend(600.0).end;
        self.record(start..end, range);
        self.spend(300.0);
    }

    fn spend(&mut self, ns: f64) -> Interval {
        let start = self.host;
        self.host += ns * self.random.factor(self.scenario.noise.host).max(0.1);
        start..self.host
    }

    fn record(&mut self, span: Interval, what: What) {
        if let Some(events) = self.events.as_mut().filter(|_| span.start < NEVER) {
            events.push(Event { span, what });
        }
    }
}
