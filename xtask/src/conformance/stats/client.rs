//! nsys2prv calls `nsys stats`. It must write the same trace with wakeline in that place.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rusqlite::Connection;

use crate::conformance::Report;
use crate::conformance::job::Job;
use crate::peers::Nsys2prv;
use crate::process;

const TYPES: &str = "cuda_api_trace,nvtx_pushpop_trace";

/// Jobs that nsys2prv converts, and a range in each that holds some of its calls.
pub const JOBS: [(&str, &str); 3] = [
    ("cupy-nvtx/power-iteration", "Step 10 to 20"),
    ("nvfuser-matmul/matmul", "KernelExecutor::runFusion"),
    ("torch-train-nvtx/nvtx", "scaled dot product attention"),
];

const KEEP_FIRST_INSTANCE: &str = "
    DELETE FROM CUPTI_ACTIVITY_KIND_RUNTIME AS c WHERE NOT EXISTS (
        SELECT 1 FROM (
            SELECT start, end FROM NVTX_EVENTS LEFT JOIN StringIds ON id = textId
            WHERE ifnull(text, value) = ? ORDER BY start LIMIT 1) r
        WHERE c.start >= r.start AND c.start < r.end)";

pub struct Client<'a> {
    pub nsys2prv: &'a Nsys2prv,
    pub wakeline: &'a Path,
    pub job: &'a Job,
}

impl Client<'_> {
    pub fn check(&self, range: &str, report: &mut Report) {
        let whole = report.record("nsys2prv as a client", self.twice());
        let cut = report.record("nsys2prv -f as a client", self.filtered(range));
        report.notes.extend(whole.and(cut).map(|()| "serves nsys2prv".into()));
    }

    fn twice(&self) -> Result<()> {
        let theirs = trace(&mut self.command(self.nsys2prv.standin(), "with-stand-in")?)?;
        let mut command = self.command(self.wakeline, "with-wakeline")?;
        ensure!(trace(&mut command)? == theirs, "the trace differs from that with the stand-in");
        let again = trace(&mut command).context("a second run in the folder fails")?;
        ensure!(again == theirs, "a second run in the folder gives another trace");
        // A table with other content is neither replaced unasked nor passed off as the new one.
        let folder = command.get_current_dir().unwrap_or(Path::new(".")).to_owned();
        let table = folder.join(table_name(&self.job.exports[0], ""));
        fs::write(&table, "stale\n")?;
        let third = process::attempt(&mut command)?;
        let said = [third.stdout, third.stderr].concat();
        ensure!(
            String::from_utf8_lossy(&said).contains("already exists"),
            "a stale table is not refused"
        );
        ensure!(fs::read_to_string(&table)? == "stale\n", "a table was replaced unasked");
        Ok(())
    }

    /// The stand-in has no filter, so it reads exports from which SQL has deleted the other calls.
    fn filtered(&self, range: &str) -> Result<()> {
        let tables = self.job.folder("filtered-tables")?;
        for export in &self.job.exports {
            let cut = tables.join("cut.sqlite");
            fs::copy(export, &cut)?;
            let db = Connection::open(&cut)?;
            db.execute_batch("PRAGMA foreign_keys = OFF")?;
            let deleted = db.execute(KEEP_FIRST_INSTANCE, [range])?;
            ensure!(deleted > 0, "the range {range:?} holds every call");
            let mut standin = Command::new(self.nsys2prv.standin());
            standin.args(["stats", "-r", "cuda_api_trace", "-f", "csv"]).arg(cut);
            let table = tables.join(table_name(export, &format!("_nvtx={range}")));
            fs::write(table, process::run(&mut standin)?.stdout)?;
        }
        let copier = tables.join("nsys");
        fs::write(&copier, "#!/bin/sh\nexec cp \"$FILTERED_TABLES\"/*.csv .\n")?;
        fs::set_permissions(&copier, fs::Permissions::from_mode(0o755))?;

        let mut theirs = self.command(&copier, "filtered-with-stand-in")?;
        let theirs = trace(theirs.env("FILTERED_TABLES", &tables).args(["-f", range]))?;
        let ours = trace(self.command(self.wakeline, "filtered")?.args(["-f", range]))?;
        ensure!(ours == theirs, "the trace differs from that with the stand-in");
        Ok(())
    }

    fn command(&self, nsys: &Path, folder: &str) -> Result<Command> {
        self.nsys2prv.command_with(nsys, TYPES, &self.job.exports, &self.job.folder(folder)?)
    }
}

fn table_name(export: &Path, filter: &str) -> PathBuf {
    format!("{}_cuda_api_trace{filter}.csv", export.file_stem().unwrap_or_default().display())
        .into()
}

/// Runs nsys2prv, and takes away its three files. The comment lines of a `.prv` hold a date.
fn trace(command: &mut Command) -> Result<Vec<String>> {
    process::run(command)?;
    let mut lines = Vec::new();
    for name in ["out.prv", "out.pcf", "out.row"] {
        let path = command.get_current_dir().unwrap_or(Path::new(".")).join(name);
        let text = fs::read_to_string(&path)?;
        lines.extend(text.lines().filter(|line| !line.starts_with('#')).map(str::to_owned));
        fs::remove_file(path)?;
    }
    Ok(lines)
}
