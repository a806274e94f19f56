//! Times wakeline and its rivals on one job, and checks that they give the same tables.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use super::script;
use crate::bench::inputs::Size;
use crate::bench::measure::{self, Usage};
use crate::bench::runner::Runner;
use crate::process;
use crate::rivals::Python;
use crate::tables::Table;
use crate::tables::catalog::Request;
use crate::tables::compare::{Decimals, Expected};
use crate::tables::queries::{self, Queries};

pub struct Job<'a> {
    runner: &'a Runner,
    exports: Vec<PathBuf>,
}

impl<'a> Job<'a> {
    pub fn new(runner: &'a Runner, size: Size) -> Result<Self> {
        ensure!(runner.corpus.is_some(), "the baseline's queries need the corpus's grown report");
        Ok(Self { runner, exports: runner.exports(size)? })
    }

    /// `arguments` start with `stats` or `analyze`. Tables go to CSV files.
    pub fn wakeline(&self, arguments: &[&str]) -> Result<Usage> {
        Ok(self.time(|folder| Ok(self.command(arguments, "out", folder)))?.0)
    }

    /// Also gives the bytes of the table, which goes to a pipe.
    pub fn trace(&self, report: &str) -> Result<(Usage, u64)> {
        let command = |folder: &Path| Ok(self.command(&["stats", "-r", report], "@wc -c", folder));
        let (usage, folder) = self.time(command)?;
        let log = fs::read_to_string(folder.path().join("log"))?;
        let bytes = log.lines().find_map(|line| line.trim().parse().ok());
        Ok((usage, bytes.context("wc printed no count")?))
    }

    /// Untimed, and with each export on its own clock, as in the rivals' tables.
    pub fn our_tables(&self, arguments: &[&str]) -> Result<TempDir> {
        let folder = TempDir::new_in(&self.runner.work)?;
        process::run(self.command(arguments, "out", folder.path()).args(["--align", "none"]))?;
        Ok(folder)
    }

    pub fn sqlite(&self, sqlite: &Path, requests: &[Request], ours: &Path) -> Result<Usage> {
        let script = script::for_sqlite(requests, &self.exports)?;
        let (usage, theirs) = self.time(|folder| {
            fs::write(folder.join("script.sql"), &script)?;
            let mut command = Command::new(sqlite);
            command.current_dir(folder).args([":memory:", ".read script.sql"]);
            Ok(command)
        })?;
        compare(requests, &script::SQLITE, ours, theirs.path()).context("against SQLite")?;
        Ok(usage)
    }

    pub fn duckdb(&self, python: &Python, requests: &[Request], ours: &Path) -> Result<Usage> {
        let script = script::for_duckdb(requests, &self.exports)?;
        let (usage, theirs) = self.time(|folder| python.duckdb(&script, folder))?;
        compare(requests, &script::DUCKDB, ours, theirs.path()).context("against DuckDB")?;
        Ok(usage)
    }

    /// Its tables of kernels and of copies: of the default reports, it has only these, and
    /// without medians. It takes one export and one table at a time.
    pub fn nsys_ai(&self, python: &Python, ours: &Path) -> Result<Usage> {
        let mut total = Usage { wall_s: 0.0, cpu_s: 0.0, peak_mib: 0.0 };
        let mut kernels = 0;
        for export in &self.exports {
            for skill in [&["top_kernels", "--param=limit=1000000"][..], &["memory_transfers"]] {
                let (usage, folder) = self.time(|folder| python.nsys_ai(skill, export, folder))?;
                total = total.then(usage);
                let rows: Vec<Value> =
                    serde_json::from_slice(&fs::read(folder.path().join("log"))?)
                        .context("nsys-ai printed more than JSON")?;
                ensure!(!rows.is_empty(), "nsys-ai's {} has no rows", skill[0]);
                kernels += rows.iter().filter_map(|row| row["invocations"].as_u64()).sum::<u64>();
            }
        }
        let table = Table::read_csv(&ours.join("out_cuda_gpu_kern_sum.csv"))?;
        let counts = table.select(&["Instances".into()])?.rows.concat();
        let due: u64 = counts.iter().map(|count| count.parse::<u64>()).sum::<Result<_, _>>()?;
        ensure!(kernels == due, "nsys-ai counts {kernels} kernels, and wakeline {due}");
        Ok(total)
    }

    fn command(&self, arguments: &[&str], output: &str, folder: &Path) -> Command {
        let mut command = Command::new(&self.runner.wakeline);
        command.current_dir(folder).args(arguments).args(["-q", "-f", "csv", "-o", output]);
        command.args(&self.exports);
        command
    }

    /// Each run has a fresh folder. Gives that of the last, with what was printed in `log`.
    fn time(&self, command: impl Fn(&Path) -> Result<Command>) -> Result<(Usage, TempDir)> {
        let once = || {
            let folder = TempDir::new_in(&self.runner.work)?;
            let log = folder.path().join("log");
            anyhow::Ok((
                measure::run(&mut command(folder.path())?, &self.runner.cores, &log)?,
                folder,
            ))
        };
        let mut best = once()?;
        for _ in 1..self.runner.repeats {
            let (usage, folder) = once()?;
            best = (best.0.best(usage), folder);
        }
        Ok(best)
    }
}

fn compare(requests: &[Request], queries: &Queries, ours: &Path, theirs: &Path) -> Result<()> {
    let mut cells = 0;
    for request in requests {
        let read = |folder: &Path| Table::read_csv(&folder.join(request.file_name("out")));
        let (mut ours, table) = (read(ours)?, read(theirs)?);
        // The shell prints no header for an empty table.
        if table.rows.is_empty() && ours.rows.is_empty() {
            continue;
        }
        // A job's tables gain this column, which the rivals are spared.
        if table.column("Rank").is_none() && ours.header.last().is_some_and(|name| name == "Rank") {
            ours = ours.select(&ours.header[..ours.header.len() - 1])?;
        }
        let expected = Expected {
            table,
            sorted_by: queries::sort_columns(&request.sql(queries)?)?,
            limit: request.limit(),
            decimals: Decimals::LossyDeviation,
        };
        cells += expected.compare(ours).with_context(|| format!("{} differs", request.0))?;
    }
    ensure!(cells > 0, "all tables are empty");
    Ok(())
}
