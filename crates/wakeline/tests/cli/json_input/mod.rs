//! JSON traces of PyTorch and Chrome, against `docs/reference/pytorch.md`.

mod chrome;
mod collectives;
mod damaged;
mod files;
mod pytorch;

use serde_json::{Value, json};

use crate::support::*;

const PID: i64 = 4000;

/// Times are microseconds.
fn span(cat: &str, name: &str, (start, end): (i64, i64), args: Value) -> Value {
    let (pid, tid) = match args.get("stream") {
        Some(stream) => (args["device"].clone(), stream.clone()),
        None => (json!(PID), json!(PID)),
    };
    json!({"ph": "X", "cat": cat, "name": name, "pid": pid, "tid": tid, "ts": start,
        "dur": end - start, "args": args})
}

/// A call of 1 µs, and its kernel on GPU 0.
fn launched(name: &str, (id, at): (i64, i64), run: (i64, i64)) -> [Value; 2] {
    let args = json!({"correlation": id, "device": 0, "stream": 7});
    let call = span("cuda_runtime", "cudaLaunchKernel", (at, at + 1), json!({"correlation": id}));
    [call, span("kernel", name, run, args)]
}

fn trace(events: impl IntoIterator<Item = Value>) -> String {
    format!("{:#}", json!({"traceEvents": Value::from_iter(events)}))
}

fn rank_trace((rank, size): (i64, i64), events: Vec<Value>) -> String {
    let about = json!({"backend": "nccl", "rank": rank, "world_size": size});
    json!({"distributedInfo": about, "traceEvents": events, "host_name": "node"}).to_string()
}

fn with_trace(text: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", text);
    sandbox
}
