//! On the published traces of PyTorch, the tables equal a plain count in Python, the breakdown of
//! a GPU's time equals that and Holistic Trace Analysis's, and every command works.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::Report;
use crate::corpus::{self, Corpus};
use crate::tables::Table;
use crate::{peers, process, workspace};

/// Returns whether every check passed.
pub fn run(corpus: &Corpus, full: bool, wakeline: &Path) -> Result<bool> {
    let (work, mut passed) = (workspace::target_folder("conformance")?, true);
    let jobs = corpus::list(&corpus.path("kineto"))?;
    ensure!(jobs.iter().any(|job| job.is_dir()), "the corpus has no job of several ranks");
    for job in jobs {
        let (folder, mut report) = (TempDir::new_in(&work)?, Report::default());
        let ours = Ours { program: wakeline, folder: folder.path() };
        let ranks = if job.is_dir() { corpus::list(&job)? } else { vec![job.clone()] };
        let plain = |rank: &PathBuf| python("pytorch_plain.py", rank);
        let counted = ranks.iter().map(plain).collect::<Result<Vec<_>>>()?;
        let mut rows = 0;
        for (rank, plain) in ranks.iter().zip(&counted) {
            rows += report.record("tables", ours.tables(rank, &plain["tables"])).unwrap_or(0);
            report.record("NCCL", ours.volume(rank, plain));
            report.record("breakdown", ours.against_plain(rank, plain));
        }
        report.notes.push(format!("{rows} rows"));
        report.record("commands", ours.every_command(&job));
        if full && job.is_dir() {
            let off = report.record("HTA", ours.against_hta(&job, &ranks, &counted));
            report.notes.extend(off.map(|us| format!("within {us:.0} us of HTA")));
        }
        report.print(&format!("kineto/{}", job.file_name().unwrap_or_default().display()));
        passed &= report.failures.is_empty();
    }
    Ok(passed)
}

/// What a script of `xtask/python` prints.
pub fn python(script: &str, input: &Path) -> Result<Value> {
    let script = workspace::root().join("xtask/python").join(script);
    Ok(serde_json::from_slice(
        &process::run(Command::new("python3").arg(script).arg(input))?.stdout,
    )?)
}

pub struct Ours<'a> {
    pub program: &'a Path,
    pub folder: &'a Path,
}

impl Ours<'_> {
    pub fn run(&self, line: &str, input: &Path) -> Result<Vec<u8>> {
        let mut command = Command::new(self.program);
        command.current_dir(self.folder).args(line.split_whitespace()).arg(input);
        Ok(process::run(&mut command)?.stdout)
    }

    pub fn table(&self, report: &str, input: &Path) -> Result<Table> {
        self.run(&format!("stats -f csv --force-overwrite=true -o t -r {report}"), input)?;
        Table::read_csv(&self.folder.join(format!("t_{report}.csv")))
    }

    /// `expected` has, by report and name, a count and a total time. Gives the number of rows.
    pub fn tables(&self, input: &Path, expected: &Value) -> Result<usize> {
        let mut rows = 0;
        for (report, expected) in expected.as_object().context("no tables")? {
            let (mut found, mut faults) = (BTreeMap::new(), Vec::new());
            for row in self.table(report, input)?.rows {
                let sums = json!([row[2].parse::<u64>()?, row[1].parse::<u64>()?]);
                found.insert(row[row.len() - 1].clone(), sums);
            }
            // PyTorch's are made from operators, and `volume` checks them.
            found.retain(|name, _| !name.starts_with("NCCL:") || !expected[name].is_null());
            for (name, sums) in expected.as_object().context("no rows")? {
                let ours = found.remove(name);
                faults.extend(
                    (ours.as_ref() != Some(sums)).then(|| format!("{name}: {ours:?}, not {sums}")),
                );
                rows += 1;
            }
            faults.extend(found.into_keys().map(|name| format!("{name} is a row too many")));
            super::require_none(&faults).with_context(|| report.clone())?;
        }
        ensure!(rows > 0, "nothing was compared");
        Ok(rows)
    }

    /// We take sizes from the operators, and the script from the kernels.
    fn volume(&self, input: &Path, plain: &Value) -> Result<()> {
        let expected = number(&plain["nccl_bytes"])? / 1e6;
        if expected == 0.0 {
            return Ok(());
        }
        let table = self.table("nccl_op_sum", input)?;
        let column = table.column("Volume (MB)").context("no volume")?;
        let found =
            table.rows.iter().map(|row| row[column].parse::<f64>()).sum::<Result<f64, _>>()?;
        ensure!((found - expected).abs() < 0.002, "{found} MB, not {expected}");
        Ok(())
    }

    /// Nanoseconds of compute, of communication and copies that it does not hide, and of idling.
    fn breakdown(&self, input: &Path, from: f64, length: f64) -> Result<[f64; 3]> {
        let line = format!("efficiency -f json --filter-time {from}/{}", from + length);
        let all: Value = serde_json::from_slice(&self.run(&line, input)?)?;
        let share = |name: &str| number(&all["runs"][0]["metrics"][name]);
        let (compute, busy) =
            (share("device_parallel_efficiency")?, share("device_orchestration_efficiency")?);
        Ok([compute, busy - compute, 1.0 - busy].map(|share| share * length))
    }

    fn against_plain(&self, input: &Path, plain: &Value) -> Result<()> {
        let [from, to, compute, busy] =
            ["from_ns", "to_ns", "compute_ns", "busy_ns"].map(|key| number(&plain[key]));
        let (from, to, compute, busy) = (from?, to?, compute?, busy?);
        if from < to {
            let found = self.breakdown(input, from, to - from)?;
            let expected = [compute, busy - compute, to - from - busy];
            ensure!(farthest(found, expected) < 0.5, "{found:?}, not {expected:?}");
        }
        Ok(())
    }

    /// HTA leaves out the last step, and shrinks each span to whole microseconds: by up to 2.
    /// Gives the largest difference.
    fn against_hta(&self, job: &Path, ranks: &[PathBuf], counted: &[Value]) -> Result<f64> {
        let printed = process::run(&mut peers::hta(job)?)?.stdout;
        let theirs: Vec<Value> = serde_json::from_str(&process::last_lines(&printed, 1))?;
        ensure!(theirs.len() == ranks.len(), "HTA has {} ranks", theirs.len());
        let mut largest = 0f64;
        for row in &theirs {
            let rank = number(&row["rank"])? as usize;
            let ns = |part: &str| anyhow::Ok(number(&row[format!("{part}_time(us)")])? * 1e3);
            let (expected, plain) =
                ([ns("compute")?, ns("non_compute")?, ns("idle")?], &counted[rank]);
            let from = number(&plain["from_ns"])?;
            let found = self.breakdown(&ranks[rank], from, ns("kernel")?)?;
            let is_whole = number(&plain["busy_ns"])? % 1e3 == 0.0;
            let allowed = if is_whole { 0.5 } else { 2e3 * number(&plain["work"])? };
            ensure!(
                farthest(found, expected) <= allowed,
                "rank {rank}: {found:?}, not {expected:?}"
            );
            largest = largest.max(farthest(found, expected));
        }
        Ok(largest / 1e3)
    }

    pub fn every_command(&self, input: &Path) -> Result<()> {
        for line in ["", "info", "analyze", "stragglers", "report -o a.html", "convert -o a.prv"] {
            self.run(line, input)?;
        }
        super::converter::read_checked(&self.folder.join("a.prv"))?;
        // Also fails unless both sides hold the same.
        let mut diff = Command::new(self.program);
        process::run(diff.args(["diff", "--fail-above", "0.1%"]).args([input; 2]))?;
        let report = "cuda_gpu_kern_sum";
        let (before, after) = (self.table(report, input)?, self.table(report, Path::new("a.prv"))?);
        ensure!(before.rows == after.rows, "{report} differs after the conversion");
        Ok(())
    }
}

fn number(value: &Value) -> Result<f64> {
    value.as_f64().with_context(|| format!("{value} is no number"))
}

fn farthest(a: [f64; 3], b: [f64; 3]) -> f64 {
    a.into_iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}
