//! The timetable that all ranks share, in microseconds since the first session began.
//!
//! Ranks are written one after another, so whatever they do together must
//! follow from the plan alone.

pub const RANKS_PER_HOST: i64 = 4;

/// When `MPI_Init` returns, on every rank.
pub const INIT_END_US: i64 = 30_000;

pub const LAYERS: i64 = 3;

/// From the start of a step to its first kernel.
pub const UPLOAD_US: i64 = 900;

/// The idle time between two kernels on a stream.
pub const KERNEL_GAP_US: i64 = 4;

/// The kernels of one layer: name, library call, and time on a healthy GPU.
pub const FORWARD: [(&str, &str, i64); 2] =
    [("conv2d_forward", "cudnnConvolutionForward", 620), ("gemm_forward", "cublasGemmEx", 410)];
pub const BACKWARD: [(&str, &str, i64); 2] = [
    ("gemm_backward", "cublasGemmEx", 780),
    ("conv2d_backward", "cudnnConvolutionBackwardData", 1_150),
];

const SLOW_PERCENT: i64 = 118;
const JITTER_PERCENT: i64 = 3;

#[derive(Clone, Copy)]
pub struct Plan {
    pub ranks: i64,
    pub steps: i64,
}

/// The moments of one step that all ranks agree on.
#[derive(Clone, Copy)]
pub struct Step {
    pub index: i64,
    pub start: i64,
    /// The all-reduce of the gradients ends.
    pub reduced: i64,
    /// No rank has a message left to send.
    pub exchanged: i64,
    pub end: i64,
}

impl Plan {
    pub fn steps(self) -> impl Iterator<Item = Step> {
        (0..self.steps).scan(INIT_END_US + 3_000, move |clock, index| {
            let start = *clock;
            let slowest = self.compute_us(self.slow_rank(), index);
            let reduced = start + UPLOAD_US + slowest + 1_400 + noise(index, 0, 200);
            let exchanged = reduced + 1_700;
            *clock = exchanged + 400;
            Some(Step { index, start, reduced, exchanged, end: *clock - 20 })
        })
    }

    pub fn last_step_end(self) -> i64 {
        self.steps().last().map_or(INIT_END_US + 3_000, |step| step.end)
    }

    /// How long a kernel takes on this rank's GPU in this step.
    pub fn kernel_us(self, healthy_us: i64, rank: i64, step: i64) -> i64 {
        let percent = if rank == self.slow_rank() { SLOW_PERCENT } else { 100 };
        healthy_us * (percent + noise(rank, step, JITTER_PERCENT + 1)) / 100
    }

    /// The forward and backward passes together.
    fn compute_us(self, rank: i64, step: i64) -> i64 {
        let kernels = FORWARD.iter().chain(&BACKWARD);
        let layer = kernels.map(|&(_, _, us)| self.kernel_us(us, rank, step) + KERNEL_GAP_US);
        LAYERS * layer.sum::<i64>()
    }

    fn slow_rank(self) -> i64 {
        self.ranks * 2 / 3
    }
}

/// A number in `0..limit` that looks random and depends only on the arguments.
pub fn noise(a: i64, b: i64, limit: i64) -> i64 {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    let mixed = ((a as u64).wrapping_mul(ODD) ^ b as u64).wrapping_mul(ODD);
    ((mixed ^ (mixed >> 29)).wrapping_mul(ODD) >> 33) as i64 % limit
}
