//! Small pieces of input whose statistics are known.

use wakeline_synth::{Export, Span};

pub const US: i64 = 1_000;
pub const MS: i64 = 1_000_000;

/// Share, total, count, mean, median, least, most and deviation of 60, 10 and 20 ns out of 100.
pub const THREE: &str = "90.0,90,3,30.0,20.0,10,60,26.5";

/// The same for the other 10 ns.
pub const ONE: &str = "10.0,10,1,10.0,10.0,10,10,0.0";

/// Adds spans that sum to [`THREE`] for the first key and to [`ONE`] for the second.
pub fn three_and_one<K: Copy>([often, once]: [K; 2], mut add: impl FnMut(Span, K)) {
    for (span, key) in [(200..210, once), (100..160, often), (400..420, often), (300..310, often)] {
        add(span, key);
    }
}

/// A launch and its kernel, which is the latest row. No two launches of a process start together.
pub fn launched<'a>(export: &'a mut Export, call: Span, run: Span, name: &str) -> &'a mut Export {
    let correlation = call.start + 1;
    export.cuda_call(call, "cudaLaunchKernel_v7000", correlation).kernel(run, name, correlation)
}
