//! Small pieces of input that many tests need.

use wakeline_synth::{Export, Message};

/// A call from `start` for 10 ns, and its kernel from `start + 20` for 30 ns.
pub fn launch(export: &mut Export, start: i64, kernel: &str, correlation: i64) {
    export.cuda_call(start..start + 10, "cudaLaunchKernel_v7000", correlation);
    export.kernel(start + 20..start + 50, kernel, correlation);
}

/// A report whose one kernel is called `name`, by which to find it in the output.
pub fn tagged(export: &mut Export, name: &str) {
    launch(export, 100, name, 1);
}

pub fn message(peer: i64, tag: i64, bytes: i64) -> Message {
    Message { peer, tag, bytes }
}
