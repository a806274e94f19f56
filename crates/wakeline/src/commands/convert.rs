//! `wakeline convert`.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Instant;

use clap::ValueHint;
use wakeline_engine::inputs::Inputs;
use wakeline_engine::output::{self, Output};
use wakeline_engine::paraver::{self, Converted, Files};
use wakeline_engine::tabular::Tabular;
use wakeline_engine::timeline::{Selection, TimeFilter};
use wakeline_engine::{Context, export, folded, otf2, perfetto, store};
use wakeline_formats::paraver::Style;
use wakeline_model::{Error, KindSet, Result};

use crate::options::{Reading, Running, kinds, values};
use crate::{console, summary, words};

const EXAMPLES: &str = "\
Examples:
  wakeline convert -o run.prv reports/
  wakeline convert -o run.prv.gz 'reports/rank*.nsys-rep'
  wakeline convert -o run.otf2 reports/
  wakeline convert -o run.pftrace reports/
  wakeline convert -o run.parquet reports/
  wakeline convert -o step.prv --filter-nvtx step/3 --ranks 0-3 reports/
  wakeline convert -o gpu.prv --types gpu,cuda_api,nvtx --filter-time 1.5s/2s run.sqlite.xz";

/// Write a job, or a part of it, for Paraver, Vampir, Perfetto or pandas
#[derive(clap::Args, Default)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Recordings, Nsight Systems reports or their exports, or other traces: files, folders or globs
    #[arg(required = true, value_name = "INPUT", value_hint = ValueHint::AnyPath)]
    pub inputs: Vec<PathBuf>,
    /// The trace to write, NAME.prv or NAME.prv.gz, with NAME.pcf and NAME.row beside it; or
    /// NAME.otf2, with NAME.def and the folder NAME; or NAME.pftrace, NAME.json or NAME.folded; or
    /// the folder of tables NAME.parquet; or the export NAME.sqlite, a folder for several reports
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub output: PathBuf,
    /// Replace an existing output
    #[arg(short, long, alias = "force-overwrite")]
    pub force: bool,
    #[command(flatten)]
    pub filters: Filters,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub running: Running,
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Selection")]
pub struct Filters {
    /// Kinds of events, separated by commas [default: all]
    #[arg(short, long, value_delimiter = ',', value_parser = kinds::parser())]
    types: Vec<KindSet>,
    /// Keep this stretch of the merged trace, in ns or with units: 1.5s/2s, /40ms
    #[arg(long, value_name = "[START]/[END]", value_parser = values::time_filter, allow_hyphen_values = true)]
    filter_time: Option<TimeFilter>,
    /// Keep the stretch of one instance of an NVTX range, by default its first (index 0)
    #[arg(long, value_name = "NAME[@DOMAIN][/INDEX]")]
    filter_nvtx: Option<String>,
    /// Keep these ranks: 0,4-7
    #[arg(long, value_delimiter = ',', value_parser = values::rank_range)]
    ranks: Vec<RangeInclusive<u32>>,
}

pub fn run(args: &Args) -> Result<()> {
    let began = Instant::now();
    let selection = Selection {
        kinds: kinds::union(&args.filters.types),
        alignment: args.reading.alignment(),
        time: args.filters.filter_time.unwrap_or_default(),
        range: args.filters.filter_nvtx.clone(),
        ranks: args.filters.ranks.clone(),
        ..Selection::default()
    };
    let is_paraver = args.output.extension().is_some_and(|end| end == "prv" || end == "gz");
    let context = if is_paraver { args.running.context() } else { args.running.own_context() }?;
    if !is_paraver && crate::cluster::post().is_some_and(|post| post.size > 1) {
        context.progress.remark("one process does all, as only a .prv is written in parallel");
    }
    let open = || Inputs::open(&context, &args.inputs, &args.reading.input_options());
    if args.output.extension().is_some_and(|extension| extension == "otf2") {
        let mut files = otf2::Files::create(&args.output, args.force)?;
        let converted = otf2::convert(&context, open()?, &selection, &mut files)?;
        let written = files.written();
        files.commit(&context.stop)?;
        tell(context, &converted, &written, (began, args.running.quiet));
        return Ok(());
    }
    if let Some(format) = perfetto::Format::of(&args.output) {
        let mut file = Output::create(&args.output, args.force)?;
        let converted = perfetto::convert(&context, open()?, &selection, (&mut file, format))?;
        return finish(context, &converted, vec![file], (began, args.running.quiet));
    } else if args.output.extension().is_some_and(|extension| extension == "folded") {
        return fold(args, &context, &selection);
    }
    if args.output.extension().is_some_and(|extension| extension == "parquet") {
        check_is_whole(&selection, "a store takes", CUT_FIRST)?;
        let mut folder = store::create(&args.output, args.force)?;
        let job = store::convert(&context, open()?, selection.alignment, &mut folder)?;
        let written = (args.output.clone(), folder.bytes);
        folder.commit(|| context.stop.check())?;
        let told = summary::tables(&job, &[], written, began.elapsed());
        return tell_of_tables(context, &job, &told, args.running.quiet);
    }
    if args.output.extension().is_some_and(|extension| extension == "sqlite") {
        check_is_whole(&selection, "an export takes", CUT_FIRST)?;
        let to = (args.output.as_path(), args.force);
        let export::Exported { job, left_out, bytes, files } =
            export::convert(&context, open()?, selection.alignment, to)?;
        let mut told =
            summary::tables(&job, &left_out, (args.output.clone(), bytes), began.elapsed());
        if args.output.is_dir() {
            told += &format!(
                "it is a folder of {}, each named after its first rank\n",
                words::counted(files, "export")
            );
        }
        return tell_of_tables(context, &job, &told, args.running.quiet);
    }
    let mut files = Files::create(&args.output, args.force)?;
    let inputs = open()?;
    let converted =
        paraver::convert(&context, inputs, (&selection, &Style::default()), Some(&mut files))?;
    finish(context, &converted, files.into_outputs(), (began, args.running.quiet))
}

const CUT_FIRST: &str = "name the reports that you want, or cut the job into a .otf2 first";

fn tell_of_tables(context: Context, job: &Tabular, summary: &str, quiet: bool) -> Result<()> {
    drop(context);
    console::say(&(summary::warnings(&job.run) + if quiet { "" } else { summary }));
    Ok(())
}

fn check_is_whole(selection: &Selection, subject: &str, remedy: &str) -> Result<()> {
    let whole = Selection {
        kinds: kinds::union(&[]),
        alignment: selection.alignment,
        ..Selection::default()
    };
    if *selection != whole {
        return Err(Error::usage(format!("{subject} no selection"), remedy));
    }
    Ok(())
}

fn fold(args: &Args, context: &Context, selection: &Selection) -> Result<()> {
    let remedy = "name the reports that you want, or use `wakeline stats -r cpu_sample_sum`";
    check_is_whole(selection, "folded stacks take", remedy)?;
    let mut file = Output::create(&args.output, args.force)?;
    let inputs = Inputs::open(context, &args.inputs, &args.reading.input_options())?;
    let (run, samples) = folded::convert(context, inputs, &mut file)?;
    output::commit(vec![file], &context.stop)?;
    context.progress.begin("", 0);
    console::say(&summary::warnings(&run));
    if !args.running.quiet {
        let (samples, path) = (words::counted(samples, "CPU sample"), words::path(&args.output));
        console::say(&format!("{}wrote {samples} to {path}\n", summary::notes(&run)));
    }
    Ok(())
}

/// Gives the outputs their names, and tells the user about them.
pub fn finish(
    context: Context,
    converted: &Converted,
    outputs: Vec<Output>,
    (began, quiet): (Instant, bool),
) -> Result<()> {
    let written: Vec<_> = outputs
        .iter()
        .rev()
        .filter(|file| file.bytes > 0)
        .map(|file| (file.path().into(), file.bytes))
        .collect();
    output::commit(outputs, &context.stop)?;
    tell(context, converted, &written, (began, quiet));
    Ok(())
}

fn tell(
    context: Context,
    converted: &Converted,
    written: &[(PathBuf, u64)],
    (began, quiet): (Instant, bool),
) {
    drop(context);
    console::say(&summary::warnings(&converted.run));
    if !quiet {
        console::say(&summary::conversion(converted, written, began.elapsed()));
    }
}
