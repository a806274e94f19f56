//! `cargo xtask conformance`: checks the traces and tables of real exports from outside.
//!
//! What is expected comes from `docs/`, SQL, published outputs and other people's tools.
//! Nothing here links to the code under test.

mod browser;
mod clpeak;
mod cluster;
mod converter;
mod diff;
mod efficiency;
mod extrae;
mod faults;
mod gpu;
mod info;
mod job;
mod nsys2prv;
mod otf2;
mod perfetto;
mod pertalde;
mod programs;
mod python;
mod pytorch;
mod read_back;
mod rocm;
mod same_bytes;
mod secrets;
mod sql;
mod stats;
mod store;
mod torch;
mod totals;
mod trace;
mod view;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::corpus::Corpus;
use crate::{peers, workspace};
use converter::Converter;
use job::{Job, Source};
use nsys2prv::Peer;

#[derive(clap::Args)]
pub struct Options {
    /// Folder of published traces [default: ../shared/traces]
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// Also compare with nsys2prv 0.6, and check a scaled and a synthetic job
    #[arg(long)]
    full: bool,
    /// Check only the jobs whose name contains one of these
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    only: Vec<String>,
    /// Check only this part
    #[arg(long)]
    part: Option<Part>,
    /// Check this binary instead of building one
    #[arg(long, value_name = "FILE")]
    wakeline: Option<PathBuf>,
    /// Check this wheel instead of building one
    #[arg(long, value_name = "FILE")]
    wheel: Option<PathBuf>,
    #[command(flatten)]
    faults: faults::Options,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// convert, info, nsys2prv, and reading Paraver traces
    Traces,
    /// stats and analyze
    Tables,
    /// efficiency against published values and SQL, and stragglers on a scaled capture
    Efficiency,
    /// stragglers, on simulated jobs with a planted fault
    Faults,
    /// diff, on real pairs and on repeated simulated jobs
    Diff,
    /// PyTorch's traces, against Python's json; with --full, against Holistic Trace Analysis
    Pytorch,
    /// The viewer's index, against SQL and the tables
    View,
    /// rocprofv3's files, against Python's csv and json
    Rocm,
    /// The outputs for Perfetto, in its trace processor
    Perfetto,
    /// Stores and exports of every format; with --full, in pandas, Polars, DuckDB and nsys-ai
    Store,
    /// wakeline-mpi against wakeline; with --full, with 1, 2, 3 and 8 processes under both MPIs
    Cluster,
    /// record of a real torchrun job; only when named, or with --full
    Torch,
    /// record of clpeak on an OpenCL device; only when named, or with --full
    Opencl,
    /// record of LAMMPS, HPC Challenge, GROMACS and Clang's OpenMP; only when named, or with --full
    Programs,
    /// report and view, in Chromium
    Browser,
    /// The wheel: its results against the command's, its types, and a notebook in Chromium
    Python,
    /// OTF2, against the official library
    Otf2,
    /// top, on published readings, against nvidia-smi, nvitop and gpustat
    Gpu,
}

struct Tools {
    converter: Converter,
    pertalde: PathBuf,
    peers: Vec<Peer>,
}

/// Returns whether every check passed.
pub fn run(options: &Options) -> Result<bool> {
    if options.part == Some(Part::Python) {
        // The wheel has its own program.
        return python::run(&open_corpus(options)?, options.wheel.as_deref());
    }
    let has_exports = matches!(options.part, None | Some(Part::Traces | Part::Tables));
    let is_chosen = |&&part: &&Part| match options.part {
        Some(named) => named == part,
        None => options.only.is_empty() && (options.full || !HEAVY.contains(&part)),
    };
    let wakeline = &workspace::wakeline(options.wakeline.as_deref())?;
    // Each keeps about one core busy, and they install different peers.
    std::thread::scope(|threads| {
        let exports = threads.spawn(|| Ok(!has_exports || check_exports(options, wakeline)?));
        let mut parts = <Part as clap::ValueEnum>::value_variants().iter().filter(is_chosen);
        let others: Result<bool> =
            parts.try_fold(true, |passed, &part| Ok(passed & check_part(part, options, wakeline)?));
        let exports: Result<bool> = exports.join().expect("a check does not panic");
        Ok(exports? & others?)
    })
}

/// These need very large installs.
const HEAVY: [Part; 3] = [Part::Torch, Part::Opencl, Part::Programs];

fn open_corpus(options: &Options) -> Result<Corpus> {
    Corpus::open(&options.corpus.clone().unwrap_or_else(Corpus::default_folder))
}

fn check_part(part: Part, options: &Options, wakeline: &Path) -> Result<bool> {
    let (corpus, full) = (|| open_corpus(options), options.full);
    match part {
        // `check_exports` does both on one unpacked copy.
        Part::Traces | Part::Tables => Ok(true),
        Part::Efficiency => efficiency::run(&corpus()?, wakeline),
        Part::Faults => faults::run(&options.faults, full, wakeline),
        Part::Diff => diff::run(&corpus()?, full, wakeline),
        Part::Pytorch => pytorch::run(&corpus()?, full, wakeline),
        Part::View => view::run(&corpus()?, &options.only, wakeline),
        Part::Rocm => rocm::run(&corpus()?, wakeline),
        Part::Perfetto => perfetto::run(&corpus()?, wakeline),
        Part::Store => store::run(&corpus()?, (full, &options.only), wakeline),
        Part::Cluster => cluster::run(&corpus()?, full, wakeline),
        Part::Torch => torch::run(wakeline),
        Part::Opencl => clpeak::run(wakeline),
        Part::Programs => programs::run(wakeline),
        Part::Browser => browser::run(&corpus()?, wakeline),
        Part::Python => python::run(&corpus()?, options.wheel.as_deref()),
        Part::Otf2 => otf2::run(&corpus()?, wakeline),
        Part::Gpu => gpu::run(&corpus()?, wakeline),
    }
}

fn check_exports(options: &Options, wakeline: &Path) -> Result<bool> {
    let corpus = open_corpus(options)?;
    let mut sources = Source::all(&corpus, options.full)?;
    let whole = options.only.is_empty();
    sources.retain(|(name, _)| whole || options.only.iter().any(|part| name.contains(part)));
    let (traces, tables) = (options.part != Some(Part::Tables), options.part != Some(Part::Traces));
    sources.retain(|(_, source)| tables || !source.is_for_tables());

    let mut tools = Tools {
        converter: Converter(wakeline.into()),
        pertalde: peers::pertalde()?,
        peers: Peer::install(&corpus, options.full)?,
    };
    let mut checker = stats::Checker::new(tools.converter.0.clone(), &corpus)?;
    let work = workspace::target_folder("conformance")?;
    let mut failed = 0;
    for (name, source) in &sources {
        let job = source.prepare(&corpus, &work)?;
        let mut report = Report::default();
        let before = job.snapshot()?;
        if traces && !source.is_for_tables() {
            check(&job, &mut tools, &mut report)?;
        }
        if tables {
            checker.check(name, &job, &mut report)?;
        }
        if job.snapshot()? != before {
            report.failures.push("input: the folder of exports was changed".into());
        }
        report.print(name);
        failed += usize::from(!report.failures.is_empty());
    }

    let mut jobs = sources.len();
    if traces {
        let programs = (&tools.converter, tools.pertalde.as_path());
        let (checked, bad) = extrae::run(&corpus, programs, &options.only, &work)?;
        (jobs, failed) = (jobs + checked, failed + bad);
    }
    ensure!(jobs > 0, "no job matches --only");

    println!("\n{} of {jobs} jobs passed", jobs - failed);
    let mut passed = failed == 0;
    for peer in tools.peers.iter().filter(|_| whole && traces) {
        let (name, runs, least) = (peer.name(), peer.exports_converted, peer.least_exports());
        println!("{name} converted {runs} exports, and must convert at least {least}");
        passed &= runs >= least;
    }
    Ok(passed & (!tables || checker.finish(whole)))
}

fn check(job: &Job, tools: &mut Tools, report: &mut Report) -> Result<()> {
    let converter = &tools.converter;
    let expected = sql::totals(&job.exports)?;
    report.notes.push(format!("{} events", expected.events()));

    let converted = converter.convert(&job.exports, &[], &job.folder("trace")?.join("out.prv"));
    if let Some(converted) = report.record("convert", converted) {
        let prv: &Path = &converted.prv;
        if let Some(trace) = report.record("format", converter::read_checked(prv)) {
            report.record("SQL", trace::compare(&trace, &expected, job, converter));
            report.record("pertalde", pertalde::check(&tools.pertalde, prv, &trace));
        }
        report.record("same bytes", same_bytes::check(job, converter, prv));
        if let Some(rows) = report.record("read back", read_back::ours(job, converter, prv)) {
            report.notes.push(format!("{rows} rows read back"));
        }
    }
    report.record("info", info::check(job, converter));
    report.record("secrets", secrets::check(job, converter, &expected));
    for peer in &mut tools.peers {
        let compared = peer.compare(job, converter);
        if report.record(&peer.name(), compared) == Some(true) {
            report.notes.push(format!("equals {}", peer.name()));
        }
    }
    Ok(())
}

#[derive(Default)]
struct Report {
    notes: Vec<String>,
    failures: Vec<String>,
}

impl Report {
    fn record<T>(&mut self, check: &str, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.failures.push(format!("{check}: {error:#}"))).ok()
    }

    fn print(&self, name: &str) {
        let verdict = if self.failures.is_empty() { "ok" } else { "FAILED" };
        println!("{verdict:6} {name:32} {}", self.notes.join(", "));
        for failure in &self.failures {
            println!("         {}", failure.replace('\n', "\n           "));
        }
    }
}

/// An error that lists the first few `faults`, if there are any.
fn require_none(faults: &[String]) -> Result<()> {
    const SHOWN: usize = 12;
    let shown = faults[..faults.len().min(SHOWN)].join("\n");
    ensure!(faults.is_empty(), "{} found\n{shown}", faults.len());
    Ok(())
}
