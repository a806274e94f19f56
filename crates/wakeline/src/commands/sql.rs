//! `wakeline sql`.

use std::path::{Path, PathBuf};

use clap::ValueHint;
use wakeline_engine::inputs::Inputs;
use wakeline_engine::output::{self, Output};
use wakeline_model::{Cell, Error, Result, Stop};
use wakeline_render::Format;
use wakeline_sql::{Query, schema};

use super::tables::{FLUSH_BYTES, Target};
use crate::options::{Reading, Running};
use crate::{console, summary};

const EXAMPLES: &str = "\
Examples:
  wakeline sql --schema
  wakeline sql 'SELECT name, count(*), median(duration_ns) FROM kernel GROUP BY name' reports/
  wakeline sql -o copies.csv 'SELECT * FROM memcpy WHERE rank = 3' run.parquet";

/// Query the events of all ranks with SQL
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// One SELECT statement, in SQLite's dialect
    #[arg(required_unless_present = "schema")]
    query: Option<String>,
    /// Recordings, Nsight Systems reports or their exports, or other traces: files, folders or globs
    #[arg(required_unless_present = "schema", value_name = "INPUT", value_hint = ValueHint::AnyPath)]
    inputs: Vec<PathBuf>,
    /// Describe the tables, which are the same for every input
    #[arg(long)]
    schema: bool,
    /// column, table, csv, tsv, json, hdoc or htable, as in `stats` [default: column on standard
    /// output, else csv]
    #[arg(short, long, value_name = "NAME[:ARG...]")]
    format: Option<String>,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// Replace an existing output
    #[arg(long, alias = "force-overwrite")]
    force: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    running: Running,
}

type Visit<'a> = &'a mut dyn FnMut(&[Cell<'_>]) -> Result<()>;

pub fn run(args: &Args) -> Result<()> {
    let path = args.output.as_ref().filter(|path| path.as_os_str() != "-");
    let default = if path.is_some() { "csv" } else { "column" };
    let mut format = Format::parse(args.format.as_deref().unwrap_or(default))?;
    format.title.get_or_insert_with(|| args.query.clone().unwrap_or("Tables".into()));
    let context = args.running.context()?;
    let target = || match path {
        Some(path) => Output::create(path, args.force).map(Target::File),
        None => Ok(Target::Console),
    };
    let text = match &args.query {
        Some(text) if !args.schema => text,
        _ if path.is_none() && args.format.is_none() => return console::print(&definitions()),
        _ => {
            let columns = ["table", "column", "type", "meaning"].map(String::from);
            return print((&format, target()?), &columns, list_columns, &context.stop);
        }
    };
    let is_query = |word: &PathBuf| {
        let word = word.to_string_lossy().to_ascii_lowercase();
        matches!(word.split_whitespace().collect::<Vec<_>>()[..], ["select" | "with", _, ..])
    };
    if Path::new(text).exists() && args.inputs.iter().any(is_query) {
        let cause = format!("{text:?} is an input, not a query");
        return Err(Error::usage(cause, "write the query first: `wakeline sql QUERY INPUT...`"));
    }
    let (query, target) = (Query::new(&context, text)?, target()?);
    let inputs = Inputs::open(&context, &args.inputs, &args.reading.input_options())?;
    if let Target::File(file) = &target {
        file.check_is_not(inputs.paths.iter().map(PathBuf::as_path))?;
    }
    let run = query.read(inputs, args.reading.alignment())?;
    print((&format, target), &query.columns, |visit| query.rows(visit), &context.stop)?;
    console::say(&summary::warnings(run));
    if !args.running.quiet {
        console::say(&(summary::notes(run) + &summary::exports(run)));
    }
    Ok(())
}

fn print(
    (format, mut target): (&Format, Target),
    columns: &[String],
    rows: impl FnOnce(Visit<'_>) -> Result<()>,
    stop: &Stop,
) -> Result<()> {
    let mut text = String::new();
    let mut writer = format.begin(columns, target.medium(), &mut text);
    let written = rows(&mut |cells| {
        writer.row(cells, &mut text);
        if text.len() >= FLUSH_BYTES { target.write(&std::mem::take(&mut text)) } else { Ok(()) }
    });
    let written = written.and_then(|()| {
        writer.finish(&mut text);
        target.write(&text)
    });
    match (written, target) {
        (Ok(()), Target::File(file)) => output::commit(vec![file], stop),
        (Err(Error::ReaderLeft), _) => Ok(()),
        (other, _) => other,
    }
}

fn list_columns(visit: Visit<'_>) -> Result<()> {
    for (table, _, headings) in schema() {
        for (column, class, about) in headings {
            visit(&[table, column, class.sql(), about].map(Cell::text))?;
        }
    }
    Ok(())
}

fn definitions() -> String {
    let mut text = String::new();
    for (table, about, headings) in schema() {
        text += &format!("-- {about}\nCREATE TABLE {table} (\n");
        for (count, (column, class, about)) in (1..).zip(&headings) {
            let class = class.sql().to_owned() + if count < headings.len() { "," } else { "" };
            text += &format!("  {column:20} {class:8} -- {about}\n");
        }
        text += ");\n\n";
    }
    text
}
