//! The GPU runtimes beside CUDA.

mod hip;
mod nccl;
mod openacc;
mod opencl;

use serde_json::Value;

use crate::support::{Kind, Recorded, build};

/// The line that includes a header of `programs/`.
fn including(header: &str) -> String {
    format!("#include {:?}", build::source(header))
}

/// Each event's values, with the name of its call in place of the correlation id.
fn work(run: &Recorded, kind: Kind) -> Value {
    let calls = run.of(Kind::CudaCall);
    let described = run.of(kind).into_iter().map(|span| {
        let mut values = span.values.clone();
        let call = calls.iter().find(|call| call.values[0] == values[3]).unwrap();
        assert!(call.start <= span.start + 20_000, "{span:?} lies before {call:?}");
        values[3] = call.name.as_str().into();
        values
    });
    described.collect()
}
