//! `wakeline score`.

use std::path::PathBuf;

use clap::ValueHint;
use serde_json::{Value, json};
use wakeline_engine::output::{self, Output};
use wakeline_model::text::{grouped, one_line};
use wakeline_model::{Result, Stop, words};
use wakeline_record::Filter;
use wakeline_record::score::{Function, Score, Weight, filter_file};

use crate::console;
use crate::options::{Format, values};

const EXAMPLES: &str = "\
Example:
  wakeline record --mode profile -o first -- ./solver
  wakeline score -o solver.filter first.wakeline
  wakeline record --function-filter solver.filter -o second -- ./solver";
const MAX_ROWS: usize = 20;

/// Estimate from a profile how large the trace would be, and propose a filter file
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A recording of `record --mode profile`
    #[arg(value_hint = ValueHint::AnyPath)]
    profile: PathBuf,
    /// Write the proposed filter to this file
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// Replace an existing output
    #[arg(long, alias = "force-overwrite")]
    force: bool,
    /// Propose functions whose calls are shorter than this on average
    #[arg(long, value_name = "TIME", default_value = "10us", value_parser = values::time)]
    shorter_than: i64,
    /// Propose only those that are called this often
    #[arg(long, value_name = "COUNT", default_value_t = 1000)]
    min_visits: u64,
    /// Estimate the effect of this filter file instead
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, conflicts_with = "output")]
    function_filter: Option<PathBuf>,
    /// For people or for programs
    #[arg(short, long, value_enum, default_value_t)]
    format: Format,
}

fn text(score: &Score, excluded: &[Function<'_>], left_bytes: u64) -> String {
    let row = |weight: Weight, last: &str| {
        format!("{:>12}{:>16}  {last}\n", words::size(weight.bytes), grouped(weight.visits))
    };
    let mut text = format!(
        "A trace would take about {}, without samples and scheduling; its largest file {}.\n\n{:>12}{:>16}  Kind\n",
        words::size(score.total().bytes),
        words::size(score.largest_file_bytes),
        "Size",
        "Events",
    );
    text.extend(score.kinds.iter().map(|(kind, &weight)| row(weight, kind)));
    if score.throttled_calls > 0 {
        let calls = words::counted(score.throttled_calls, "call");
        text += &format!("\nNot in it: {calls} that throttling left out.\n");
    }
    if excluded.is_empty() {
        return text + "\nThe filter would leave out no function.\n";
    }
    let (functions, left) = (words::counted(excluded.len(), "function"), words::size(left_bytes));
    text += &format!(
        "\nWithout {functions}, about {left}:\n\n{:>12}{:>16}  Mean (ns)  Function\n",
        "Size", "Visits"
    );
    for Function { name, weight, .. } in excluded.iter().take(MAX_ROWS) {
        text += &row(*weight, &format!("{:>9}  {}", grouped(weight.mean_ns()), one_line(name)));
    }
    text + if excluded.len() > MAX_ROWS { "... --format json lists all\n" } else { "" }
}

fn json(score: &Score, excluded: &[Function<'_>], left_bytes: u64, warnings: &[&str]) -> Value {
    let kind = |(kind, weight): (_, &Weight)| json!({ "kind": kind, "events": weight.visits, "bytes": weight.bytes });
    let function = |Function { symbol, name, weight }: &Function<'_>| json!({ "name": name, "symbol": symbol, "visits": weight.visits, "mean_ns": weight.mean_ns(), "bytes": weight.bytes });
    json!({
        "trace_bytes": score.total().bytes,
        "largest_file_bytes": score.largest_file_bytes,
        "filtered_trace_bytes": left_bytes,
        "throttled_calls": score.throttled_calls,
        "kinds": score.kinds.iter().map(kind).collect::<Vec<_>>(),
        "excluded": excluded.iter().map(function).collect::<Vec<_>>(),
        "warnings": warnings,
    })
}

pub fn run(args: &Args) -> Result<()> {
    let filter = args.function_filter.as_deref().map(Filter::read).transpose()?;
    let score = Score::read(&args.profile)?;
    let unused = filter.as_ref().filter(|filter| filter.has_file_rules());
    let unused =
        unused.map(|_| "the filter's file rules are not applied: a profile knows no source files");
    let warnings: Vec<_> = score.warnings.iter().map(String::as_str).chain(unused).collect();
    warnings.iter().for_each(|text| console::say(&format!("warning: {}\n", one_line(text))));
    let excluded = match &filter {
        Some(filter) => score.excluded_by(filter),
        None => score.short_and_frequent(args.shorter_than.max(0) as u64, args.min_visits),
    };
    let left_bytes = score.total().bytes - Weight::of(excluded.iter().map(|one| &one.weight)).bytes;
    if let Some(path) = &args.output {
        let mut file = Output::create(path, args.force)?;
        file.check_is_not(score.files.iter().map(PathBuf::as_path))?;
        file.write(filter_file(&excluded).as_bytes())?;
        output::commit(vec![file], &Stop::default())?;
    }
    match args.format {
        Format::Text => console::print(&text(&score, &excluded, left_bytes)),
        Format::Json => console::print_json(&json(&score, &excluded, left_bytes, &warnings)),
    }
}
