//! `wakeline-mpi` gives the bytes of `wakeline` on published traces.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::Report;
use crate::corpus::{self, Corpus};
use crate::mpi::{LAUNCHERS, Program};
use crate::process;

const JOBS: [&str; 6] = [
    "nsys/saxpy-mpi-2ranks",
    "nsys/pexsi-2procs",
    "kineto/nccl-2-of-128",
    "kineto/rccl-4-ranks",
    "otf2/stencil-32",
    "paraver/epoch/epoch_4proc.prv.gz",
];

/// The status, standard output and the files of a run.
type Outcome = (Option<i32>, Vec<u8>, Vec<Vec<u8>>);

fn outcome(mut command: Command, line: &str, input: &Path) -> Result<Outcome> {
    let folder = TempDir::new()?;
    let words =
        line.split(' ').map(|word| if word == "JOB" { input.as_os_str() } else { word.as_ref() });
    let output = process::attempt(command.args(words).current_dir(&folder))?;
    let files = corpus::list(folder.path())?.into_iter().map(fs::read).collect::<Result<_, _>>()?;
    Ok((output.status.code(), output.stdout, files))
}

/// The names that `--help-reports` lists.
fn all_reports(wakeline: &Path) -> Result<String> {
    let listed = process::run(Command::new(wakeline).args(["stats", "--help-reports"]))?.stdout;
    let listed = String::from_utf8(listed)?;
    let names =
        listed.lines().filter_map(|line| line.split([' ', '[']).find(|word| !word.is_empty()));
    let is_name = |word: &&str| {
        word.contains('_') && word.chars().all(|c| c == '_' || c.is_ascii_lowercase())
    };
    let names: Vec<_> = names.filter(is_name).collect();
    ensure!(names.len() > 30, "--help-reports lists only {names:?}");
    Ok(names.join(","))
}

pub fn run(corpus: &Corpus, full: bool, wakeline: &Path) -> Result<bool> {
    let (program, work) = (Program::of(wakeline)?, TempDir::new()?);
    let mut jobs = Vec::from(JOBS.map(|name| (name, corpus.path(name), "auto")));
    let mut teams = vec![(LAUNCHERS[0], 3)];
    if full {
        // No real job, but one whose ranks have nothing in common, not even the year.
        let (store, exports) = (work.path().join("all.parquet"), corpus.export_names()?);
        let exports = exports.iter().map(|name| corpus.export(name));
        let mut convert = Command::new(wakeline);
        process::run(convert.args(["convert", "--align=none", "-o"]).arg(&store).args(exports))?;
        jobs.push(("all exports as one job", store, "none"));
        teams = LAUNCHERS.iter().flat_map(|&mpi| [1, 2, 3, 8].map(|size| (mpi, size))).collect();
    }
    let stats = format!("stats -f csv --spread -r {} JOB", all_reports(wakeline)?);
    let lines = [
        &*stats,
        "analyze JOB",
        "efficiency -f json JOB",
        "stragglers -f json JOB",
        "diff -f json --ranks 0,1 JOB",
        "report -o run.html JOB",
        "convert -o run.prv.gz JOB",
    ];
    let mut passed = true;
    for (name, input, align) in jobs {
        let mut report = Report::default();
        for line in lines {
            let line = &format!("{line} --align={align}");
            let expected = outcome(Command::new(wakeline), line, &input)?;
            let command = line.split(' ').next().unwrap_or_default();
            if expected.0 != Some(0) {
                report.failures.push(format!("{command}: one process ends with {:?}", expected.0));
            }
            for &(launcher, size) in &teams {
                if outcome(program.command(launcher, size), line, &input)? != expected {
                    report.failures.push(format!("{command}: {launcher} -n {size} differs"));
                }
            }
        }
        report.print(&format!("wakeline-mpi on {name}"));
        passed &= report.failures.is_empty();
    }
    Ok(passed)
}
