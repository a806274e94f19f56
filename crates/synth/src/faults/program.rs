//! What the host thread of a pipeline stage does in a step, in order and without times.

use super::layout::Peers;
use super::{HostPhase, Scenario, Schedule, Style};

#[derive(Clone, Copy, Debug)]
pub enum Op {
    BeginStep(usize),
    EndStep,
    Push(&'static str),
    Pop,
    Host(HostPhase, f64),
    Allocate(f64),
    Copy {
        to_device: bool,
        bytes: i64,
    },
    Kernel(&'static str, f64),
    Collective(Collective),
    /// The compute stream waits for all others.
    Join,
    Synchronize,
    /// GPU work up to `EndGraph` needs no launch of its own.
    LaunchGraph,
    EndGraph,
}

#[derive(Clone, Copy, Debug)]
pub struct Collective {
    pub operation: Operation,
    pub peers: Peers,
    /// Within a host.
    pub transfer_ns: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    AllReduce,
    MpiAllreduce,
    Send,
    Receive,
    SendAndReceive,
}

impl Collective {
    pub fn bytes(&self) -> i64 {
        const BYTES_PER_NS: f64 = 50.0;
        (self.transfer_ns * BYTES_PER_NS) as i64 & !0xFFF
    }

    pub fn can_hang(&self, style: &Style) -> bool {
        let calls =
            if style.mpi_gradients { Operation::MpiAllreduce } else { Operation::AllReduce };
        self.operation == calls
    }
}

/// The two halves of a layer. Each kernel has a name and a share of `Model::layer_ns`.
type Layer = [[(&'static str, f64); 2]; 2];

const FORWARD: Layer = [
    [("gemm_qkv_tn", 0.22), ("flash_attention_forward", 0.26)],
    [("layer_norm_forward", 0.06), ("gemm_mlp_tn", 0.46)],
];
const BACKWARD: Layer = [
    [("gemm_mlp_nn", 0.92), ("layer_norm_backward", 0.1)],
    [("flash_attention_backward", 0.56), ("gemm_qkv_nn", 0.42)],
];

const BATCH_BYTES: i64 = 1 << 20;

pub fn step(scenario: &Scenario, stage: usize, index: usize) -> Vec<Op> {
    let warm_up_ns = scenario.warm_up_ns.get(index).copied();
    let graph = scenario.style.graphs && warm_up_ns.is_none();
    let mut step = Step { scenario, stage, graph, ops: vec![Op::BeginStep(index)] };
    step.load();
    step.ops.extend(warm_up_ns.map(Op::Allocate));
    if graph {
        step.ops.extend([Op::Push("forward_backward"), Op::LaunchGraph, Op::Pop]);
    }
    step.passes();
    step.ops.extend([Op::Join, Op::EndGraph]);
    step.update();
    step.ops
}

struct Step<'a> {
    scenario: &'a Scenario,
    stage: usize,
    graph: bool,
    ops: Vec<Op>,
}

impl Step<'_> {
    fn load(&mut self) {
        self.ops.extend([
            Op::Host(HostPhase::BeforeLoader, 20e3),
            Op::Push("data_loader"),
            Op::Host(HostPhase::Loader, self.scenario.model.loader_ns),
            Op::Pop,
            Op::Host(HostPhase::AfterLoader, 30e3),
            Op::Copy { to_device: true, bytes: BATCH_BYTES },
        ]);
    }

    /// In the steady part of the schedule, neighbours send and receive in one call: two sends
    /// that face each other would wait for ever.
    fn passes(&mut self) {
        use {Operation::*, Peers::*};
        let Scenario { model, layout, .. } = self.scenario;
        let batches = model.micro_batches;
        let ahead = match model.schedule {
            Schedule::Gpipe => batches,
            Schedule::OneForwardOneBackward => batches.min(layout.pipeline - 1 - self.stage),
        };
        for _ in 0..ahead {
            self.exchange(Receive, PreviousStage);
            self.forward();
            self.exchange(Send, NextStage);
        }
        if ahead < batches {
            self.exchange(Receive, PreviousStage);
        }
        for left in (0..batches - ahead).rev() {
            self.forward();
            self.exchange(SendAndReceive, NextStage);
            self.backward(left + ahead == 0);
            self.exchange(if left == 0 { Send } else { SendAndReceive }, PreviousStage);
        }
        for left in (0..ahead).rev() {
            self.exchange(Receive, NextStage);
            self.backward(left == 0);
            self.exchange(Send, PreviousStage);
        }
    }

    fn forward(&mut self) {
        let model = &self.scenario.model;
        self.range(Op::Push("forward"));
        if self.is_first() {
            self.ops.push(Op::Kernel("embedding_forward", 0.05 * model.layer_ns));
        }
        (0..model.layers).for_each(|_| self.layer(&FORWARD));
        if self.is_last() {
            self.ops.push(Op::Kernel("gemm_logits_tn", 0.8 * model.head_ns));
            self.ops.push(Op::Kernel("cross_entropy", 0.2 * model.head_ns));
        }
        self.range(Op::Pop);
    }

    /// Gradients are reduced as soon as the last micro-batch has added to them.
    fn backward(&mut self, is_last_batch: bool) {
        let Scenario { model, layout, style, .. } = self.scenario;
        self.range(Op::Push("backward"));
        if self.is_last() {
            self.ops.push(Op::Kernel("gemm_logits_nn", 1.6 * model.head_ns));
        }
        for layer in 0..model.layers {
            self.layer(&BACKWARD);
            if self.is_first() && layer + 1 == model.layers {
                self.ops.push(Op::Kernel("embedding_backward", 0.1 * model.layer_ns));
            }
            if is_last_batch && layout.data > 1 && !style.mpi_gradients {
                // The first bucket is small, so that communication starts early.
                let share = if layer == 0 { 0.6 } else { 1.0 };
                self.collective(Operation::AllReduce, Peers::Data, share * model.bucket_ns);
            }
        }
        self.range(Op::Pop);
    }

    fn layer(&mut self, halves: &Layer) {
        let Scenario { model, layout, .. } = self.scenario;
        for half in halves {
            self.ops.extend(half.map(|(name, share)| Op::Kernel(name, share * model.layer_ns)));
            if layout.tensor > 1 {
                self.collective(Operation::AllReduce, Peers::Tensor, model.tensor_ns);
            }
        }
    }

    fn update(&mut self) {
        let Scenario { model, style, .. } = self.scenario;
        let weights_ns = model.layer_ns * model.layers as f64;
        if style.mpi_gradients {
            let bytes = (model.bucket_ns * 10.0) as i64;
            self.ops.extend([Op::Copy { to_device: false, bytes }, Op::Synchronize]);
            for _ in 0..model.layers {
                self.collective(Operation::MpiAllreduce, Peers::Data, model.bucket_ns);
            }
            self.ops.push(Op::Copy { to_device: true, bytes });
        }
        self.ops.extend([Op::Push("optimizer"), Op::Kernel("gradient_norm", 0.02 * weights_ns)]);
        self.ops.extend(style.syncs_twice.then_some(Op::Synchronize));
        self.ops.extend([
            Op::Kernel("adam_update", 0.12 * weights_ns),
            Op::Pop,
            Op::Copy { to_device: false, bytes: 4 },
            Op::Synchronize,
            Op::Host(HostPhase::Logging, 60e3),
            Op::EndStep,
        ]);
    }

    fn exchange(&mut self, operation: Operation, peers: Peers) {
        let is_at_end = if peers == Peers::NextStage { self.is_last() } else { self.is_first() };
        if !is_at_end {
            self.collective(operation, peers, self.scenario.model.activation_ns);
        }
    }

    fn collective(&mut self, operation: Operation, peers: Peers, transfer_ns: f64) {
        self.ops.push(Op::Collective(Collective { operation, peers, transfer_ns }));
    }

    /// The code that a graph was captured from does not run again, nor do its ranges.
    fn range(&mut self, op: Op) {
        self.ops.extend((!self.graph).then_some(op));
    }

    fn is_first(&self) -> bool {
        self.stage == 0
    }

    fn is_last(&self) -> bool {
        self.stage + 1 == self.scenario.layout.pipeline
    }
}
