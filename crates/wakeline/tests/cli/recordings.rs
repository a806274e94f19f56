//! Recordings as inputs, against `docs/reference/recordings.md`.

use std::fs;

use serde_json::{Value, json};
use wakeline_model::Loss;
use wakeline_wire::events::{self, Encoder, Event};
use wakeline_wire::{DEFINITIONS, EVENTS, Kind, Writer, pack};

use crate::support::*;

/// Written by the first version, and never to be written again. Host `node1` has two GPUs and three
/// samples, a second apart, in the last of which GPU 1 is lost. Host `node2` has one sample.
const VERSION_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/version-1.wakeline");
const START: i64 = 1_790_000_000_000_000_000;

fn sample(host: &str, ms: i64, percent: u32) -> Value {
    let device = json!({"index": 0, "name": "A100", "utilization_percent": percent, "processes_unknown": true});
    json!({"host": host, "time_unix_ns": START + ms * 1_000_000, "devices": [device]})
}

/// One chunk for each sample.
fn recorded(samples: &[Value]) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut writer = Writer::create(&sandbox.path("run.wakeline")).unwrap();
    samples.iter().for_each(|sample| writer.append([sample]).unwrap());
    sandbox
}

#[test]
fn a_recording_of_format_1_opens() {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink(VERSION_1, sandbox.path("old.wakeline")).unwrap();
    let table = sandbox.run("stats -q -f csv -o - --by device old.wakeline").exits(0).stdout;
    for row in [
        "node1,0,3,60.0,10,90,GPU Utilization [%]",
        "node1,0,3,201.5,100.500,302.500,Power [W]",
        "node1,0,3,33.3,0,100,Throttled [%]",
        "node1,1,2,2048.0,2048,2048,MIG 3 Memory Used [B]",
        "node1,1,3,0.3,0,1,Xid Errors",
        "node2,0,1,7.0,7,7,GPU Utilization [%]",
    ] {
        assert!(table.lines().any(|line| line == row), "{row} is not in:\n{table}");
    }
    let trace = sandbox.convert("old.wakeline");
    assert_eq!((trace.noted(Loss::SilentGpus), trace.noted(Loss::ProcessReadings)), (1, 3));
    assert_eq!(trace.type_with(&["Power [W]"]), trace.type_with(&["Power [W] (millionths)"]));

    let replayed = wakeline_wire::Recording::open(VERSION_1.as_ref()).unwrap().samples();
    let samples: Vec<wakeline_gpu::Sample> = replayed.map(Result::unwrap).collect();
    assert_eq!(
        samples.iter().map(|sample| &sample.host).collect::<Vec<_>>(),
        ["node1", "node2", "node1", "node1"]
    );
    assert_eq!(samples[0].devices[0].processes[0].command.as_deref(), Some("python train.py"));
    assert_eq!(samples[3].devices[1].status, wakeline_gpu::Status::Failed);
}

#[test]
fn hosts_are_aligned_by_their_clocks_and_readings_become_counters() {
    let sandbox = recorded(&[sample("b", 5, 30), sample("a", 0, 10), sample("a", 9, 0)]);
    let trace = sandbox.convert("run.wakeline");
    assert_eq!(trace.samples(GPU_METRIC), [(0, 10), (5_000_000, 30), (9_000_000, 0)]);
    assert_eq!(trace.type_with(&["GPU Utilization [%]"]), GPU_METRIC);
    assert_eq!(trace.row_with(GPU_METRIC), "Metrics GPU0");
    sandbox.run("info run.wakeline").exits(0).prints(&[
        "2 hosts",
        "A100",
        "gpu_metrics",
        "2026-09-21",
    ]);
}

#[test]
fn stats_shows_the_metrics_by_default_and_a_reading_that_is_unknown_is_not_zero() {
    let mut samples = [sample("a", 0, 10), sample("a", 1, 0), sample("a", 2, 31)];
    samples[1]["devices"][0]["utilization_percent"] = Value::Null;
    let outcome = recorded(&samples).run("stats -q -f csv -o - .").exits(0);
    assert_eq!(
        outcome.stdout.trim(),
        "Samples,Avg,Min,Max,Metric\n2,20.5,10,31,GPU Utilization [%]"
    );
}

#[test]
fn a_time_filter_selects_samples() {
    let sandbox =
        recorded(&[sample("a", 0, 10), sample("b", 1, 20), sample("a", 2, 40), sample("b", 3, 80)]);
    sandbox
        .run("stats -f csv -o - --filter-time 1ms/3ms run.wakeline")
        .exits(0)
        .prints(&["2,30.0,20,40,GPU"]);
}

#[test]
fn a_damaged_chunk_and_a_cut_tail_are_reported_and_the_rest_is_read() {
    let sandbox = recorded(&[0, 1, 2, 3].map(|ms| sample("a", ms, 10 + ms as u32)));
    let name = format!("run.wakeline/{}", sandbox.files("run.wakeline")[0]);
    let mut bytes = sandbox.read(&name);
    bytes[0] ^= 1;
    bytes.pop();
    let trace = sandbox.write(&name, &bytes).convert("run.wakeline");
    assert_eq!(trace.samples(GPU_METRIC), [(0, 11), (1_000_000, 12)]);
    trace.outcome.says(&[&name, "damaged in 1 place", "cut short"]);
    assert_eq!(sandbox.read(&name), bytes);
}

#[test]
fn a_file_without_samples_is_named_and_can_be_skipped() {
    let sandbox = recorded(&[sample("a", 0, 10)]);
    sandbox.write("run.wakeline/b-1-0.chunks", "").write("run.wakeline/notes.txt", "passed over");
    sandbox.refuses("run.wakeline", 1, &["b-1-0.chunks", "no intact GPU samples", "--skip-bad"]);
    assert_eq!(sandbox.convert("--skip-bad run.wakeline").samples(GPU_METRIC), [(0, 10)]);
}

#[test]
fn a_file_is_known_by_its_content_and_what_is_left_out_is_told() {
    let mut samples = [sample("a", 0, 10), sample("a", 1, 20), sample("a", 2, 30)];
    samples[0]["simulated"] = true.into();
    samples[1]["devices"] = "none".into();
    samples[2]["a_later_field"] = 1.into();
    let sandbox = recorded(&samples);
    let mut bytes =
        fs::read(sandbox.path("run.wakeline").join(&sandbox.files("run.wakeline")[0])).unwrap();
    bytes.extend(wakeline_wire::pack(900, &[0, 0], b"from a later version").unwrap());
    let trace = sandbox.write("copy", bytes).convert("copy");
    assert_eq!(trace.samples(GPU_METRIC), [(0, 10), (2_000_000, 30)]);
    assert_eq!(trace.noted(Loss::UnreadableSamples), 1);
    trace.outcome.says(&["simulated", "chunks of kind 900"]);
}

/// The pids of the ranks, if these processes start in turn and each logs one event.
fn pids_of_ranks(processes: &[(u32, Option<i64>)], kind: Kind) -> Vec<u64> {
    let chunks = [(DEFINITIONS, Kind::Process), (EVENTS, kind)].map(|(chunk, kind)| {
        let mut encoder = Encoder::default();
        for (&(pid, rank), start) in processes.iter().zip(START..) {
            let launched = rank.filter(|_| chunk == DEFINITIONS).map(|rank| {
                use events::Value::{Integer, Text, Unknown};
                vec![Unknown, Text(&b"RANK"[..]), Integer(rank)]
            });
            let (kind, values) = (kind as u8, &launched.unwrap_or_default()[..]);
            let (name, end) = (&b"work"[..], start + 10);
            encoder.add(&Event { kind, pid, tid: pid, name, start, end, flags: 0, values });
        }
        let times: Vec<_> = (START..).take(processes.len()).collect();
        pack(chunk, &times, &encoder.take().0).unwrap()
    });
    let info = Sandbox::new().write("run.chunks", chunks.concat()).info("run.chunks");
    info["ranks"].as_array().unwrap().iter().map(|rank| rank["pid"].as_u64().unwrap()).collect()
}

#[test]
fn pids_that_wrap_around_neither_make_a_worker_a_rank_nor_reorder_ranks() {
    let launched = [(32760, Some(0)), (32766, Some(1)), (300, Some(0)), (301, Some(1))];
    assert_eq!(pids_of_ranks(&launched, Kind::Mark), [32760, 32766]);
    let unnumbered = [32760, 32766, 32765, 300].map(|pid| (pid, None));
    assert_eq!(pids_of_ranks(&unnumbered, Kind::Mark), [32760, 32765, 32766, 300]);
}
