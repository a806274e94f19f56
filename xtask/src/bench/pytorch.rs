//! Reading PyTorch's traces: against Holistic Trace Analysis, and at 5 GB.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::measure::{self, Usage};
use super::runner::Runner;
use super::table::Target::{AtLeast, AtMost};
use super::table::{usage, verdict};
use crate::peers;

const LARGE_BYTES: u64 = 5_000_000_000;

fn best(runner: &Runner, repeats: u32, command: &mut Command) -> Result<Usage> {
    let folder = TempDir::new_in(&runner.work)?;
    command.current_dir(folder.path());
    let once = |_| measure::run(command, &runner.cores, &folder.path().join("log"));
    let all = (0..repeats).map(once).collect::<Result<Vec<_>>>()?;
    all.into_iter().reduce(Usage::best).context("there was no run")
}

fn ours(runner: &Runner, repeats: u32, line: &str, input: &Path) -> Result<Usage> {
    let mut command = Command::new(&runner.wakeline);
    let measured = best(runner, repeats, command.args(line.split(' ')).arg(input))?;
    usage(&format!("wakeline {line}"), measured);
    Ok(measured)
}

pub fn against_hta(runner: &Runner) -> Result<bool> {
    let corpus = runner.corpus.as_ref().context("this case needs the corpus")?;
    let mut met = true;
    for name in ["rccl-4-ranks", "nccl-2-of-128"] {
        println!("  {name}");
        let job = corpus.path("kineto").join(name);
        let theirs = best(runner, runner.repeats, &mut peers::hta(&job)?)?;
        usage("HTA", theirs);
        let ours = ours(runner, runner.repeats, "efficiency", &job)?;
        met &= verdict("times its speed", theirs.wall_s / ours.wall_s, AtLeast(30.0));
        met &= verdict("share of its memory", ours.peak_mib / theirs.peak_mib, AtMost(0.1));
    }
    Ok(met)
}

pub fn large(runner: &Runner) -> Result<bool> {
    let folder = TempDir::new_in(&runner.work)?;
    let trace = folder.path().join("large.json");
    let events = write_trace(&trace)?;
    println!("  {} MB, {} M events", fs::metadata(&trace)?.len() / 1_000_000, events / 1_000_000);
    let mut met = true;
    for line in ["info", "stats", "analyze", "convert -o out.prv.gz", "efficiency"] {
        let measured = ours(runner, 1, line, &trace)?;
        met &= verdict("peak memory, MiB", measured.peak_mib, AtMost(256.0));
    }
    Ok(met)
}

/// As the profiler writes it: first the operators, then each launch with its kernel and its flow.
fn write_trace(path: &Path) -> Result<u64> {
    const STEP_BYTES: u64 = 2130;
    const FLOW: &str = r#""cat": "ac2g", "name": "ac2g""#;
    let mut out = BufWriter::with_capacity(1 << 20, File::create(path)?);
    write!(out, "{{\n  \"schemaVersion\": 1,\n  \"traceEvents\": [")?;
    let launches = LARGE_BYTES.div_ceil(STEP_BYTES);
    let time =
        |id: u64, after: u64| format!("{}.{:03}", 4_458_676_423_209 + id * 20 + after, id % 1000);
    let mut span = |(cat, name): (&str, &str), (pid, tid), (ts, dur): (String, u64), args: &str| {
        write!(
            out,
            "\n  {{\n    \"ph\": \"X\", \"cat\": \"{cat}\", \"name\": \"{name}\", \"pid\": {pid}, \
            \"tid\": {tid},\n    \"ts\": {ts}, \"dur\": {dur}.125,\n    \"args\": {{\n      {args}\n  }},"
        )
    };
    for (id, depth) in (1..=launches).flat_map(|id| (0..3).map(move |depth| (id, depth))) {
        let args = format!(
            r#""External id": {id}, "Record function id": 0, "Input type": ["float", "float", "Scalar"], "Input Dims": [[32, {0}, 14, 14], [32, {0}, 14, 14], []], "Ev Idx": {id}}}"#,
            id % 64
        );
        let name = format!("aten::operator_{}", (id * 3 + depth) % 200);
        span(("cpu_op", &name), (2910249, 2910249), (time(id, depth), 16 - 2 * depth), &args)?;
    }
    for id in 1..=launches {
        let flow = |phase: &str, place: &str, ts: String| {
            format!(
                "}}\n  }},\n  {{\n    \"ph\": \"{phase}\", \"id\": {id}, {place}, \"ts\": {ts},\n    {FLOW}"
            )
        };
        let kernel = format!(
            "void at::native::vectorized_elementwise_kernel_{}<4, at::native::CUDAFunctor_add<float>, \
            at::detail::Array<char*, 3> >(int, at::native::CUDAFunctor_add<float>, at::detail::Array<char*, 3>)",
            id % 90
        );
        let args = format!(
            r#""External id": {id}, "queued": 0, "device": 0, "context": 1, "stream": 7, "correlation": {id}, "registers per thread": 16, "shared memory": 0, "blocks per SM": 4.740741, "warps per SM": 18.962963, "grid": [512, 1, 1], "block": [128, 1, 1], "est. achieved occupancy %": 30{}"#,
            flow("f", r#""pid": 0, "tid": 7"#, time(id, 12))
        );
        span(("kernel", &kernel), (0, 7), (time(id, 12), 5 + id % 11), &args)?;
        let args = format!(
            r#""External id": {id}, "cbid": 211, "correlation": {id}{}"#,
            flow("s", r#""pid": 2910249, "tid": 2910249"#, time(id, 4))
        );
        span(("cuda_runtime", "cudaLaunchKernel"), (2910249, 2910249), (time(id, 4), 6), &args)?;
    }
    write!(out, "\n  {{}}\n  ],\n  \"baseTimeNanoseconds\": 1711964646000000000\n}}\n")?;
    out.flush()?;
    Ok(launches * 7)
}
