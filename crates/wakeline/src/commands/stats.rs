//! `wakeline stats`.

use wakeline_analysis::{LACKING_REPORTS, REPORTS, default_reports};
use wakeline_model::Result;

use super::tables::{self, Catalogue};

const EXAMPLES: &str = "\
Examples:
  wakeline stats run.sqlite
  wakeline stats -r cuda_gpu_kern_sum:base --spread reports/
  wakeline stats -r nvtx_gpu_proj_sum --by rank --timeunit ms reports/
  wakeline stats -q -r nvtx_sum -f json reports/ | jq length
  wakeline stats -r cuda_api_trace,cuda_gpu_trace -f csv -o out --filter-nvtx step/3 run.nsys-rep";

/// Print the tables of `nsys stats`, for one report or a whole job
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Reports, separated by commas; may be repeated [default: the summaries that nsys shows]
    #[arg(short, long, value_name = "NAME[:ARG...]", value_delimiter = ',', display_order = 0)]
    report: Vec<String>,
    /// List the reports, or describe one or ALL
    #[arg(long, value_name = "NAME", num_args = 0..=1, default_missing_value = "", display_order = 1)]
    help_reports: Option<String>,
    #[command(flatten)]
    common: tables::Args,
}

pub const CATALOGUE: Catalogue = Catalogue {
    noun: "report",
    known: REPORTS,
    lacking: LACKING_REPORTS,
    defaults: default_reports,
};

pub fn run(args: &Args) -> Result<()> {
    tables::run(&CATALOGUE, &args.report, args.help_reports.as_deref(), &args.common)
}
