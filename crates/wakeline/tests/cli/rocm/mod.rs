//! rocprofv3's files, against `docs/reference/rocm.md`.
//! The same small run is written in each format.

mod csv;
mod database;
mod json;

use serde_json::Value;

use crate::support::*;

const KERNEL: &str = "void scale<float>(float*, int)";

/// A range `step` of 900 ns holds a launch and a copy, each with its work on agent 4, and the life of
/// a buffer there.
#[track_caller]
fn is_the_run(sandbox: &Sandbox, input: &str) -> Value {
    let work = sandbox.stats(&format!("-r cuda_gpu_trace {input}"));
    assert_eq!(
        work.pick("Start,Duration,CorrId,GrdX,BlkX,Reg/Trd,Strm,Name"),
        [
            format!("200,300,2,16,64,12,3,{KERNEL}"),
            "600,100,3,,,,3,[CUDA memcpy Host-to-Device]".into()
        ]
    );
    let projected = sandbox.stats(&format!("-r nvtx_gpu_proj_sum {input}"));
    assert_eq!(projected.pick("Range,Total Proj Time,Total Range Time"), [":step,500,900"]);
    sandbox.convert(input);
    let info = sandbox.info(input);
    assert_eq!(info["ranks"].as_array().unwrap().len(), 1);
    assert_eq!([&info["ranks"][0]["pid"], &info["ranks"][0]["devices"][0]], [70, 4]);
    assert_eq!([&info["events"]["cuda_api"], &info["events"]["nvtx_mark"]], [2, 1]);
    assert_eq!(info["hosts"][0]["devices"][0]["name"], "MI300X");
    assert_eq!(info["origin_utc_ns"], Value::Null);
    let memory = sandbox.sql("SELECT start_ns, device, bytes, is_release FROM memory_usage", input);
    assert_eq!(memory, ["20,4,4000,0", "750,4,0,1"]);
    info
}

/// The kernel's waves, summed over two units of its GPU.
#[track_caller]
fn has_the_counter(sandbox: &Sandbox, input: &str) {
    let query = "SELECT k.name, m.name, value FROM gpu_metrics m JOIN kernel k USING (rank, device, start_ns)";
    assert_eq!(sandbox.sql(query, input), ["scale,SQ_WAVES,16.5"]);
}
