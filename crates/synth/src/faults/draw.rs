//! Draws a scenario from a seed.

use super::random::{Purpose, Random};
use super::scenario::{Clock, Model, NcclRanges, Noise, Scenario, Schedule, StepRanges, Style};
use super::{Fault, FaultKind, Layout, plant, simulation};

/// From this many GPUs on, the model is small and a slow GPU is only 3 % slower.
pub const LARGE: usize = 512;

const GPUS: std::ops::RangeInclusive<usize> = 2..=16_384;
const STEPS: std::ops::RangeInclusive<usize> = 6..=10_000;

/// All events are held in memory: a few kilobytes for each step of each GPU.
const MOST_GPU_STEPS: usize = 500_000;

const LAYOUTS_TRIED: usize = 60;

/// With fewer, the layouts that have the least slack would crowd out the others.
const ATTEMPTS_PER_LAYOUT: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    pub gpus: usize,
    /// With the warm-up.
    pub steps: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum NoSuchJob {
    #[error(
        "cannot simulate {} steps on {} GPUs\n\
         help: use {GPUS:?} GPUs and {STEPS:?} steps, with a product of at most {MOST_GPU_STEPS}",
        .0.steps, .0.gpus
    )]
    Size(Size),
    #[error(
        "found no job of {gpus} GPUs in which {} costs time and can be told from its traces\n\
         help: use a multiple of 4 GPUs, from 8 on",
        .kind.name()
    )]
    Fault { kind: FaultKind, gpus: usize },
}

impl Scenario {
    /// A job in which the fault costs time. Its clocks are right until
    /// [`with_wrong_clocks`](Self::with_wrong_clocks).
    pub fn from_seed(seed: u64, kind: FaultKind, size: Size) -> Result<Self, NoSuchJob> {
        let Size { gpus, steps } = size;
        if !GPUS.contains(&gpus) || !STEPS.contains(&steps) || gpus * steps > MOST_GPU_STEPS {
            return Err(NoSuchJob::Size(size));
        }
        let random = &mut Random::new(seed, Purpose::Scenario, kind as usize);
        // Slack hides many faults, such as a late host in a stage that waits for its input anyway.
        let try_a_layout = |_| {
            let layout = layout(gpus, random);
            (0..ATTEMPTS_PER_LAYOUT)
                .find_map(|_| plant::plant(healthy(seed, layout, steps, random), kind, random))
        };
        (0..LAYOUTS_TRIED).find_map(try_a_layout).ok_or(NoSuchJob::Fault { kind, gpus })
    }

    /// Puts each host's clock up to 50 ms and 50 ppm off.
    pub fn with_wrong_clocks(self) -> Self {
        let mut random = Random::new(self.seed, Purpose::Scenario, usize::MAX);
        let clock = |_| Clock {
            offset_ns: random.real(-50e6..50e6).round(),
            drift_ppm: random.real(-50.0..50.0),
        };
        Self { clocks: (0..self.layout.hosts()).map(clock).collect(), ..self }
    }
}

fn healthy(seed: u64, layout: Layout, steps: usize, random: &mut Random) -> Scenario {
    let mut scenario = Scenario {
        seed,
        layout,
        steps: 3,
        warm_up_ns: vec![],
        model: model(&layout, random),
        style: style(&layout, random),
        noise: Noise {
            kernel: random.real(0.005..0.02),
            gpu_speed: random.real(0.001..0.003),
            transfer: random.real(0.01..0.04),
            host: random.real(0.05..0.15),
            // A step has four host phases, and the whole job at most about one hiccup in it.
            hiccup_chance: random.real(0.05..0.3) / layout.ranks().max(32) as f64,
            longest_hiccup_ns: 0.0,
        },
        fault: Fault::None,
        clocks: vec![],
    };
    // The rest is in proportion to a step, whose length only a short trial can tell.
    let step_ns = simulation::times(&scenario).step_ns;
    scenario.steps = steps;
    scenario.noise.longest_hiccup_ns = (0.02 * step_ns).round();
    let warm_up = [random.real(1.0..3.0), random.real(0.4..0.8)];
    let warm_up = &warm_up[..random.whole(1..=2)];
    scenario.warm_up_ns = warm_up.iter().map(|share| (share * step_ns).round()).collect();
    scenario
}

fn layout(gpus: usize, random: &mut Random) -> Layout {
    let gpus_per_host = random.pick(&[4, 8]);
    let mut divisor = |of: usize, choices: &[usize]| {
        let fitting: Vec<_> = choices.iter().copied().filter(|&n| of.is_multiple_of(n)).collect();
        random.pick(&fitting)
    };
    let tensor = divisor(gpus, if gpus_per_host == 8 { &[1, 1, 2, 4, 8] } else { &[1, 2, 4] });
    let pipeline = divisor(gpus / tensor, &[1, 1, 1, 2, 2, 3, 4, 4, 8]);
    let data = gpus / tensor / pipeline;
    Layout { data, tensor, pipeline, gpus_per_host, stages_first: random.chance(0.3) }
}

fn model(layout: &Layout, random: &mut Random) -> Model {
    let (most_layers, most_batches) = if layout.ranks() >= LARGE { (2, 3) } else { (4, 6) };
    let layer_ns = random.real(1e6..6e6).round();
    let mut share = |range| (layer_ns * random.real(range)).round();
    Model {
        layer_ns,
        head_ns: share(0.1..0.6),
        tensor_ns: share(0.03..0.15),
        bucket_ns: share(0.15..0.7),
        activation_ns: share(0.03..0.15),
        loader_ns: share(0.03..0.2),
        layers: random.whole(2..=most_layers),
        micro_batches: random.whole(if layout.pipeline > 1 { 2..=most_batches } else { 1..=2 }),
        schedule: random.pick(&[Schedule::Gpipe, Schedule::OneForwardOneBackward]),
        network_factor: random.real(1.3..2.5),
        dispatch_ns: random.real(8e3..30e3).round(),
    }
}

fn style(layout: &Layout, random: &mut Random) -> Style {
    let numbered = StepRanges::NumberedFrom(random.pick(&[0, 1, 17, 995]));
    let step_ranges = random.pick(&[StepRanges::None, StepRanges::Plain, numbered]);
    let nccl_ranges = random.pick(&[NcclRanges::Bare, NcclRanges::WithPayloads]);
    // NCCL makes its ranges in a program that has none too, unless NVTX is not traced.
    let traces_nvtx = step_ranges != StepRanges::None || random.chance(0.25);
    Style {
        step_ranges,
        nccl_ranges: if traces_nvtx { nccl_ranges } else { NcclRanges::None },
        graphs: random.chance(0.25),
        mpi_gradients: layout.data > 1 && random.chance(0.25),
        syncs_twice: random.chance(0.3),
        tensor_on_compute_stream: random.chance(0.3),
        stream_per_neighbour: random.chance(0.5),
        overlaps_sends: random.chance(0.3),
        stream_numbers_differ: random.chance(0.5),
        gpu_metrics: random.chance(0.3),
        session_spread_ns: random.pick(&[0.0, 15e6, 300e6]),
    }
}
