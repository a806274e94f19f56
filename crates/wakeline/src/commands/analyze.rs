//! `wakeline analyze`.

use wakeline_analysis::{LACKING_RULES, RULES};
use wakeline_model::Result;

use super::tables::{self, Catalogue};

const EXAMPLES: &str = "\
Examples:
  wakeline analyze reports/
  wakeline analyze -r findings --spread reports/
  wakeline analyze -r gpu_gaps:gap=5:rows=-1 -f csv run.sqlite";

/// Find the usual ways in which a GPU program loses time, and rank them
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Rules, separated by commas; may be repeated [default: all, and then their findings]
    #[arg(short, long, value_name = "NAME[:ARG...]", value_delimiter = ',', display_order = 0)]
    rule: Vec<String>,
    /// List the rules, or describe one or ALL
    #[arg(long, value_name = "NAME", num_args = 0..=1, default_missing_value = "", display_order = 1)]
    help_rules: Option<String>,
    #[command(flatten)]
    common: tables::Args,
}

pub const CATALOGUE: Catalogue = Catalogue {
    noun: "rule",
    known: RULES,
    lacking: LACKING_RULES,
    defaults: |_| RULES.iter().map(|rule| rule.name).collect(),
};

pub fn run(args: &Args) -> Result<()> {
    tables::run(&CATALOGUE, &args.rule, args.help_rules.as_deref(), &args.common)
}
