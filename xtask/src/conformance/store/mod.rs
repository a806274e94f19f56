//! A store and an export of a published trace give that trace's numbers, also in other programs.

mod readers;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::Report;
use super::pytorch::Ours;
use crate::corpus::{self, Corpus};
use crate::workspace;
use readers::Readers;

/// Of the default run: each format, with samples, files, graphs, MPI and several ranks.
const SOME: [&str; 9] = [
    "nsys/saxpy-mpi-2ranks",
    "nsys/file-access/solver.sqlite.xz",
    "nsys/torch-2gpu-nccl/before.sqlite.xz",
    "nsys/graph-small/graph.sqlite.xz",
    "kineto/nccl-2-of-128",
    "kineto/mi250-toy.json.gz",
    "otf2/ping-pong-papi/traces.otf2",
    "paraver/lulesh-two-apps",
    "rocm/csv-llm-decode",
];

const TABLES: [&str; 2] = [
    "stats -q -f csv -r cuda_api_trace,cuda_gpu_trace,cuda_gpu_kern_sum:mangled,cuda_kern_exec_sum,\
    nvtx_gpu_proj_sum,nvtx_pushpop_trace,nvtx_startend_sum,mpi_event_trace,nccl_op_sum,osrt_sum,\
    openacc_sum,openmp_sum,um_sum,gpu_metric_sum,cpu_sample_sum,file_io_sum,flat_profile",
    "analyze -q -f csv",
];

/// Returns whether every check passed.
pub fn run(corpus: &Corpus, (full, only): (bool, &[String]), wakeline: &Path) -> Result<bool> {
    let (work, mut passed) = (workspace::target_folder("conformance")?, true);
    let readers = full.then(Readers::install).transpose()?;
    let mut inputs = inputs(corpus, full)?;
    inputs.retain(|it| {
        only.is_empty() || only.iter().any(|part| it.to_string_lossy().contains(part))
    });
    ensure!(!inputs.is_empty(), "no trace matches --only");
    for input in inputs {
        let (folder, mut report) = (TempDir::new_in(&work)?, Report::default());
        let ours = Ours { program: wakeline, folder: folder.path() };
        if let Some(original) = report.record("original", Numbers::of(&ours, &input)) {
            let share = report.record("store", store(&ours, &input, &original));
            report.notes.extend(share.flatten().map(|share| format!("{share:.3} of its size")));
            report.record("export", export(&ours, &input, &original));
        }
        if let Some(readers) = readers.as_ref().filter(|_| report.failures.is_empty()) {
            let columns = report.record("Parquet readers", readers.read_store(&ours, &input));
            report.notes.extend(columns.map(|count| format!("{count} columns in three readers")));
            let rows = report.record("nsys-ai", readers.analyse_export(&ours, &input));
            report.notes.extend(rows.map(|count| format!("{count} rows of nsys-ai")));
        }
        report.print(&format!("store/{}", input.strip_prefix(corpus.path(""))?.display()));
        passed &= report.failures.is_empty();
    }
    Ok(passed)
}

fn inputs(corpus: &Corpus, full: bool) -> Result<Vec<PathBuf>> {
    let mut all = SOME.map(|name| corpus.path(name)).to_vec();
    if full {
        all.extend(corpus.export_names()?.iter().map(|name| corpus.export(name)));
        all.extend(corpus::list(&corpus.path("kineto"))?);
        all.extend([corpus.otf2_archives()?, corpus.paraver_traces()?].concat());
        all.push(corpus.path("rocm/json-training"));
        all.sort();
        all.dedup();
    }
    Ok(all)
}

struct Numbers {
    tables: Vec<String>,
    /// Null if there is nothing to measure.
    efficiency: Value,
    info: Value,
}

impl Numbers {
    fn of(ours: &Ours<'_>, input: &Path) -> Result<Self> {
        let text = |line| anyhow::Ok(String::from_utf8(ours.run(line, input)?)?);
        let info: Value = serde_json::from_str(&text("info --format json")?)?;
        let measured = ["kernel", "memcpy", "cuda_api", "nvtx_pushpop", "mpi", "state"];
        let mut efficiency = Value::Null;
        if measured.iter().any(|kind| info["events"][kind] != 0) {
            efficiency =
                serde_json::from_str::<Value>(&text("efficiency -f json")?)?["runs"][0].take();
            efficiency["name"].take();
        }
        Ok(Self { tables: TABLES.map(text).into_iter().collect::<Result<_>>()?, efficiency, info })
    }

    fn same_tables(&self, original: &Self) -> Result<()> {
        for (found, expected) in self.tables.iter().zip(&original.tables) {
            let first = found.lines().zip(expected.lines()).find(|(a, b)| a != b);
            ensure!(found == expected, "the tables differ, first in {first:?}");
        }
        Ok(())
    }
}

fn same(what: &str, found: &Value, expected: &Value) -> Result<()> {
    ensure!(found == expected, "{what} is {found}, not {expected}");
    Ok(())
}

fn size(folder: &Path) -> Result<u64> {
    corpus::list(folder)?.iter().map(|file| Ok(file.metadata()?.len())).sum()
}

/// The exports that an input stands for, unpacked. Other formats have none.
fn unpacked(input: &Path, folder: &Path) -> Result<Vec<PathBuf>> {
    let (files, to) = (corpus::list(input).unwrap_or(vec![input.into()]), folder.join("unpacked"));
    fs::create_dir_all(&to)?;
    let mut exports = files.iter().filter(|file| file.to_string_lossy().ends_with(".sqlite.xz"));
    exports.try_for_each(|file| corpus::unpack(file, &to))?;
    corpus::list(&to)
}

/// Gives its share of the size of the input's exports, if that is some.
fn store(ours: &Ours<'_>, input: &Path, original: &Numbers) -> Result<Option<f64>> {
    ours.run("convert -o a.parquet", input)?;
    let stored = Numbers::of(ours, "a.parquet".as_ref())?;
    stored.same_tables(original)?;
    same("efficiency", &stored.efficiency, &original.efficiency)?;
    for field in
        ["events", "hosts", "start_ns", "end_ns", "origin_utc_ns", "diagnostics", "warnings"]
    {
        same(field, &stored.info[field], &original.info[field])?;
    }
    if unpacked(input, ours.folder)?.is_empty() {
        return Ok(None);
    }
    let [stored, plain] = ["a.parquet", "unpacked"].map(|name| size(&ours.folder.join(name)));
    let share = stored? as f64 / plain? as f64;
    ensure!(share <= 0.2, "it takes {share:.3} of the size of the exports");
    Ok(Some(share))
}

fn export(ours: &Ours<'_>, input: &Path, original: &Numbers) -> Result<()> {
    ours.run("convert -o a.sqlite", input)?;
    let exported = Numbers::of(ours, "a.sqlite".as_ref())?;
    if original.info["events"]["state"] == 0 {
        let metrics = |of: &Numbers| json!([of.efficiency["metrics"], of.efficiency["runtime_ns"]]);
        same("efficiency", &metrics(&exported), &metrics(original))?;
    }
    // Traces show ids, which may have been renumbered, and the messages of a Paraver trace, which
    // have no place in an export.
    if unpacked(input, ours.folder)?.is_empty() {
        let line = "stats -q -f csv -r cuda_api_gpu_sum,nvtx_sum,nvtx_gpu_proj_sum,openmp_sum,osrt_sum,flat_profile";
        let (found, expected) = (ours.run(line, "a.sqlite".as_ref())?, ours.run(line, input)?);
        return (found == expected).then_some(()).context("the summaries differ");
    }
    exported.same_tables(original)
}
