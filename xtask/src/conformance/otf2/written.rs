//! The library reads what `convert -o NAME.otf2` writes, and no number changes on the way.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use super::facts::Facts;
use super::printed::Printed;
use super::{Report, same, table};
use crate::conformance::converter::{self, Converter};
use crate::corpus::{self, Corpus};
use crate::process;

const REPORTS: &str = "call_tree:full cuda_api_sum cuda_gpu_kern_gb_sum cuda_gpu_mem_size_sum openacc_sum \
    cuda_kern_exec_sum mpi_event_sum mpi_msg_size_sum nvtx_gpu_proj_sum openmp_sum osrt_sum \
    nccl_op_sum file_io_sum";
/// Ranges of a domain without a name are written to the default one, and nest with its own.
const NESTING: [&str; 2] = ["Avg Range Lvl", "Avg Num Child"];
/// Published traces that differ in their kinds of events.
const JOBS: [&[&str]; 8] = [
    &["nsys/torch-2gpu-nccl/before.sqlite.xz"],
    &["nsys/saxpy-mpi-2ranks/rank0.sqlite.xz", "nsys/saxpy-mpi-2ranks/rank1.sqlite.xz"],
    &["nsys/miniweather-openacc/miniweather.sqlite.xz"],
    &["nsys/file-access/solver.sqlite.xz"],
    &["nsys/graph-small/graph.sqlite.xz"],
    &["nsys/unified-memory-small/add.sqlite.xz"],
    &["nsys/streams-2026/streams.sqlite.xz"],
    &["paraver/epoch/epoch_2proc.prv.gz"],
];

/// Returns whether all passed.
pub fn run(corpus: &Corpus, wakeline: &Path, work: &Path) -> Result<bool> {
    let mut passed = true;
    for names in JOBS {
        let (folder, mut report) = (TempDir::new_in(work)?, Report::default());
        let mut inputs: Vec<_> = names.iter().map(|name| corpus.path(name)).collect();
        for input in inputs.iter_mut().filter(|_| names[0].ends_with(".xz")) {
            corpus::unpack(input, folder.path())?;
            *input = folder.path().join(input.file_stem().unwrap_or_default());
        }
        let counts = report.record("written", check(wakeline, &inputs, folder.path()));
        report.notes.extend(
            counts.map(|[rows, lines]| format!("{rows} rows and {lines} messages come back")),
        );
        report.print(&format!("to OTF2: {}", names[0].split('/').nth(1).unwrap_or_default()));
        passed &= report.failures.is_empty();
    }
    Ok(passed)
}

/// Gives the number of rows, and of messages.
pub fn check(wakeline: &Path, inputs: &[PathBuf], folder: &Path) -> Result<[usize; 2]> {
    let (converter, copy) = (Converter(wakeline.into()), [folder.join("copy.otf2")]);
    converter.convert(inputs, &[], &copy[0])?;
    let printed = Printed::read(&copy[0])?;
    let original = converter::read_checked(
        &converter
            .convert(inputs, &["--types=mpi,kernel,cuda_api,osrt,nvtx"], &folder.join("first.prv"))?
            .prv,
    )?;
    let [expected, found] =
        [Facts::of_trace(&original), Facts::of_library(&printed)?].map(|facts| {
            // Without its row, which Paraver labels otherwise.
            let is_mpi = |fact: &&String| fact.contains(": MPI_") && !fact.ends_with("None");
            let calls = facts
                .all
                .iter()
                .filter(is_mpi)
                .filter_map(|fact| Some(fact.rsplit_once(": ")?.1.to_owned()));
            let lines = facts.all.iter().filter(|fact| fact.contains(" bytes, tag ")).cloned();
            (
                calls.collect::<std::collections::BTreeSet<_>>().into_iter().collect::<Vec<_>>(),
                lines.collect::<Vec<_>>(),
            )
        });
    same(&expected.0, &found.0)?;
    let messages = expected.1.len();
    if inputs[0].extension().is_some_and(|extension| extension == "otf2") {
        same(&expected.1, &found.1)?;
    } else {
        // A Paraver line does not tell which call posted its receive.
        let counts = ["MPI_SEND", "MPI_RECV"]
            .map(|record| printed.events.iter().filter(|event| event.record == record).count());
        ensure!(counts == [messages; 2], "{messages} lines, but {counts:?} sends and receives");
    }

    let mut rows = 0;
    for report in REPORTS.split_whitespace() {
        let whole = table(wakeline, inputs, report, folder)?;
        let mut columns = whole.header.clone();
        columns.retain(|column| !NESTING.contains(&column.as_str()));
        let before = whole.select(&columns)?;
        // A trace of several ranks adds the column `Rank` to tables of processes.
        let after = table(wakeline, &copy, report, folder)?.select(&columns)?;
        let [before, after] = [before.rows, after.rows]
            .map(|rows| rows.iter().map(|row| row.join(",")).collect::<Vec<_>>());
        same(&before, &after).context(report)?;
        rows += before.len();
    }
    let [before, after] = [inputs, &copy].map(|inputs| {
        let printed = process::attempt(
            Command::new(wakeline).args(["efficiency", "-f", "json"]).args(inputs),
        )?;
        let mut run =
            serde_json::from_slice::<Value>(&printed.stdout).unwrap_or_default()["runs"][0].clone();
        run["name"] = Value::Null;
        anyhow::Ok(format!("{run:#}").lines().map(String::from).collect::<Vec<_>>())
    });
    same(&before?, &after?).context("efficiency")?;
    Ok([rows, messages])
}
