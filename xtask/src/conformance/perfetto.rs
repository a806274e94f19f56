//! Perfetto's trace processor loads both our encodings without an error, and finds in them what
//! `info` and `stats` find in the input.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use super::Report;
use super::pytorch::Ours;
use crate::corpus::Corpus;
use crate::{peers, process, workspace};

const QUERIES: [&str; 5] = [
    "select 'error ' || name, value from stats where severity in ('error', 'data_loss') and value > 0",
    "select category, count(*) from slice where category is not null group by category",
    "select 'all', count(*) from slice union all select 'open', count(*) from slice where dur < 0",
    "select 'kernel ns', coalesce(sum(dur), 0) from slice where category = 'kernel'",
    "select 'flows', count(*) from flow union all select 'values', count(*) from counter",
];
const COUNTERS: [&str; 3] = ["gpu_metrics", "nic_metrics", "cpu_counters"];

/// Returns whether every check passed.
pub fn run(corpus: &Corpus, wakeline: &Path) -> Result<bool> {
    let folder = TempDir::new_in(workspace::target_folder("conformance")?)?;
    let (ours, demo) =
        (Ours { program: wakeline, folder: folder.path() }, folder.path().join("demo"));
    ours.run("demo --ranks 4 --steps 6 --no-convert -o", &demo)?;
    let real = ["kineto/nccl-2-of-128", "kineto/bert-h100.json.gz", "kineto/mi250-toy.json.gz"];
    let real = real.map(|name| corpus.path(name)).into_iter();
    let mut passed = true;
    for input in real.chain([corpus.export("torch-2gpu-nccl/before"), demo]) {
        let mut report = Report::default();
        for name in ["out.pftrace", "out.json"] {
            let slices = report.record(name, check(corpus, &ours, &input, name));
            report.notes.extend(slices.map(|count| format!("{count} slices in {name}")));
        }
        report.print(&format!("perfetto/{}", input.file_name().unwrap_or_default().display()));
        passed &= report.failures.is_empty();
    }
    Ok(passed)
}

fn check(corpus: &Corpus, ours: &Ours<'_>, input: &Path, name: &str) -> Result<u64> {
    let (trace, mut convert) = (ours.folder.join(name), Command::new(ours.program));
    let said = process::run(convert.args(["convert", "-f", "-o"]).arg(&trace).arg(input))?.stderr;
    let said = String::from_utf8(said)?.replace(',', "");
    let words: Vec<_> = said.split_whitespace().collect();
    let told = |noun: &str| -> Result<u64> {
        let pair = words.windows(2).find(|pair| pair[1].starts_with(noun));
        Ok(pair.with_context(|| format!("the summary counts no {noun}"))?[0].parse()?)
    };
    let printed = process::run(peers::perfetto_query(corpus)?.arg(&trace).args(QUERIES))?.stdout;
    let mut found = BTreeMap::new();
    for (key, value) in str::from_utf8(&printed)?.lines().filter_map(|line| line.split_once('\t')) {
        ensure!(!key.starts_with("error "), "{key}: {value}");
        found.insert(key, value.parse::<u64>()?);
    }
    let found = |key: &str| found.get(key).copied().unwrap_or(0);

    let info: Value = serde_json::from_slice(&ours.run("info -f json", input)?)?;
    let count = |kind: &str| info["events"][kind].as_u64().unwrap_or(0);
    let counters: u64 = COUNTERS.map(count).iter().sum();
    let kernels = ours.table("cuda_gpu_kern_sum", input)?.rows;
    let kernel_ns = kernels.iter().map(|row| row[1].parse::<u64>()).sum::<Result<u64, _>>()?;
    let mut pairs = vec![
        ("kernel", count("kernel") + count("graph")),
        ("gpu_memcpy", count("memcpy")),
        ("gpu_memset", count("memset")),
        ("cuda_runtime", count("cuda_api")),
        ("open", 0),
        ("all", told("event")? - counters + found("message")),
        // Each allocation also gives a value of the memory in use.
        ("values", counters + count("memory_usage")),
        ("flows", told("communication")?),
    ];
    pairs.extend((count("graph") == 0).then_some(("kernel ns", kernel_ns)));
    let differing = pairs.into_iter().filter(|&(key, expected)| found(key) != expected);
    let faults = differing.map(|(key, expected)| format!("{key}: {}, not {expected}", found(key)));
    super::require_none(&faults.collect::<Vec<_>>())?;
    Ok(found("all"))
}
