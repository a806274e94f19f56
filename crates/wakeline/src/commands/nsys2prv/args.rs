//! The command line of nsys2prv 0.5 and 0.6.

use std::path::PathBuf;

use clap::{ArgAction, ValueHint};
use wakeline_model::KindSet;

use crate::options::{Reading, Running, kinds, values};

const EXAMPLES: &str = "\
Examples:
  wakeline nsys2prv -t cuda_api_trace,nvtx_pushpop_trace run.nsys-rep out
  wakeline nsys2prv -t cuda_api_trace,mpi_event_trace -m -z rank*.nsys-rep out

A link to wakeline that is named nsys2prv runs this command.";

/// Convert with the command line of nsys2prv 0.5 or 0.6
#[derive(clap::Parser)]
#[command(name = "nsys2prv", version, after_help = EXAMPLES, max_term_width = 100)]
#[command(disable_version_flag = true, infer_long_args = true, args_override_self = true)]
pub struct Args {
    /// Reports or their exports
    #[arg(required = true, value_name = "REPORT", value_hint = ValueHint::AnyPath)]
    pub reports: Vec<PathBuf>,
    /// The trace's name: OUT.prv, OUT.pcf, OUT.row and OUT.pmf are written
    #[arg(value_name = "OUT", value_hint = ValueHint::FilePath)]
    pub output: PathBuf,
    /// Types, separated by commas; GPU work needs none [default: all]
    #[arg(short, long, value_name = "TYPES", value_delimiter = ',', value_parser = kinds::parser())]
    pub trace: Vec<KindSet>,
    /// Accepted; several reports are always merged
    #[arg(short, long)]
    pub multi_report: bool,
    /// Export reports again
    #[arg(long)]
    pub force_sqlite: bool,
    /// The trace is always sorted; this also links it as OUT.sorted.*
    #[arg(short, long)]
    pub sort: bool,
    /// Write OUT.prv.gz
    #[arg(short = 'z', long)]
    pub compress: bool,
    /// Keep the stretch of one NVTX range
    #[arg(short, long, value_name = "NAME[@DOMAIN][/INDEX]")]
    pub filter_nvtx: Option<String>,
    /// Label threads with their names
    #[arg(short = 'N', long)]
    pub thread_name: bool,
    /// Leave out what comes before this time of each report
    #[arg(long, value_name = "NS", value_parser = values::time, allow_negative_numbers = true)]
    pub time_limit_start: Option<i64>,
    /// Leave out what comes after this time of each report
    #[arg(long, value_name = "NS", value_parser = values::time, allow_negative_numbers = true)]
    pub time_limit_end: Option<i64>,
    /// Keep only CUDA calls that take longer
    #[arg(long, value_name = "NS", value_parser = values::time)]
    pub filter_cuda_calls_duration: Option<i64>,
    /// Keep only these CUDA calls
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub filter_cuda_calls_include_name: Vec<String>,
    /// Leave out these CUDA calls
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub filter_cuda_calls_exclude_name: Vec<String>,
    /// Leave out all GPU work
    #[arg(long)]
    pub exclude_kernels: bool,
    /// A TOML file that selects NVTX domains and their types
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub config: Option<PathBuf>,
    /// Do not keep the exports that this run makes; inputs are never deleted
    #[arg(short, long)]
    pub clean: bool,
    /// Do all but write the trace
    #[arg(long)]
    pub dry_run: bool,
    /// Append the time of each phase to timings.csv
    #[arg(long)]
    pub timing: bool,
    /// A description for OUT.pmf, from a file
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub description_file: Option<PathBuf>,
    /// A description for OUT.pmf
    #[arg(long, value_name = "TEXT")]
    pub description_text: Option<String>,
    /// A label for OUT.pmf; may be repeated
    #[arg(short = 'L', long)]
    pub label: Vec<String>,
    /// Replace an existing output
    #[arg(long, alias = "force-overwrite")]
    pub force: bool,
    /// Print the version
    #[arg(short, long, action = ArgAction::Version)]
    version: (),
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub running: Running,
}
