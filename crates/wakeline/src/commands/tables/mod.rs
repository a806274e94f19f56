//! What `stats` and `analyze` share: they differ only in their catalogue.

mod args;
mod help;
mod printer;
mod target;

use std::path::{Path, PathBuf};

use wakeline_analysis::{DEFAULT_OTF2_REPORTS, Definition, REPORTS, RULES, Request, tabulate};
use wakeline_engine::Run;
use wakeline_engine::inputs::Inputs;
use wakeline_formats::store::{Manifest, Origin};
use wakeline_model::{Error, Loss, Result};

use crate::{console, summary, words};
pub use args::Args;
pub use printer::FLUSH_BYTES;
use printer::Printer;
pub use target::Target;

#[derive(Clone, Copy)]
pub struct Catalogue<'a> {
    pub noun: &'static str,
    pub known: &'static [&'static Definition],
    pub lacking: &'static [&'static str],
    pub defaults: &'a [&'a str],
}

pub fn run(
    catalogue: &Catalogue<'_>,
    asked: &[String],
    topic: Option<&str>,
    args: &Args,
) -> Result<()> {
    if let Some(topic) = topic {
        return console::print(&help::definitions(catalogue, topic)?);
    }
    if let Some(topic) = &args.help_formats {
        return console::print(&help::formats(topic)?);
    }
    let Catalogue { noun, known, lacking, defaults } = *catalogue;
    let context = args.running.context()?;
    let has_call_paths = |input: &PathBuf| {
        let files = Inputs::list(&context, input, &args.reading.input_options());
        files.iter().any(|(file, _)| {
            file.extension().is_some_and(|end| end == "otf2") || is_store_of_otf2(file)
        }) || files.first().is_some_and(|(file, _)| wakeline_record::score::is_profile(file))
    };
    let profiles =
        asked.is_empty() && noun == "report" && args.inputs.first().is_some_and(has_call_paths);
    let defaults = if profiles { DEFAULT_OTF2_REPORTS } else { defaults };
    let names = asked
        .iter()
        .map(String::as_str)
        .chain(defaults.iter().copied().filter(|_| asked.is_empty()));
    let parse = |text| {
        Request::parse(text, noun, known, lacking)
            .map_err(|error| misplaced(text, noun).unwrap_or(error))
    };
    let requests: Vec<_> = names.map(parse).collect::<Result<_>>()?;
    let Some(first) = args.inputs.first() else {
        return Err(Error::usage(
            "no INPUT was given",
            "name reports, exports or their folder; --help has examples",
        ));
    };

    let mut targets = target::open_all(&requests, args)?;
    let inputs = Inputs::open(&context, &args.inputs, &args.reading.input_options())?;
    for (_, target) in &targets {
        if let Target::File(file) = target {
            file.check_is_not(inputs.paths.iter().map(PathBuf::as_path))?;
        }
    }
    let more = if args.inputs.len() > 1 {
        format!(" and {} more", args.inputs.len() - 1)
    } else {
        String::new()
    };
    let is_filtered = args.scope().range.is_some() || args.scope().time != Default::default();
    let mut printer = Printer::new(
        words::path(first) + &more,
        args.running.quiet,
        is_filtered,
        context.stop.clone(),
    );
    let run =
        tabulate(&context, inputs, (&requests, &args.scope(), args.layout()), |index, table| {
            let (format, target) = &mut targets[index];
            printer.print(table, format, target)
        })?;
    target::commit(targets, args.force_overwrite, &context.stop)?;
    drop(context);
    console::say(&notes(run, &requests, args, printer.lacked_data));
    Ok(())
}

fn is_store_of_otf2(path: &Path) -> bool {
    let is_otf2 = |source: &Origin| source.description.profiler == Some("OTF2");
    path.is_dir() && Manifest::read(path).is_ok_and(|found| found.sources.iter().any(is_otf2))
}

/// For a rule that is given to `stats`, or a report that is given to `analyze`.
fn misplaced(text: &str, noun: &str) -> Option<Error> {
    let (others, command) = if noun == "rule" { (REPORTS, "stats") } else { (RULES, "analyze") };
    let name = others.iter().find(|other| text.split(':').next() == Some(other.name))?.name;
    Some(Error::usage(
        format!("{name} is not a {noun}"),
        format!("use `wakeline {command} -r {name}`"),
    ))
}

fn notes(mut run: Run, requests: &[Request], args: &Args, lacked_data: bool) -> String {
    let is_nccl = requests.iter().any(|request| request.definition.name.starts_with("nccl"));
    // Without its graphs, a kernel table is misleading enough to say so even under `-q`.
    run.tally.retain(|loss| match loss {
        Loss::WholeGraphs => true,
        Loss::NcclPayloads | Loss::Payloads => is_nccl && !args.running.quiet,
        _ => !args.running.quiet,
    });
    let mut text = summary::warnings(&run) + &summary::notes(&run);
    if args.running.quiet {
        return text;
    }
    text += &summary::exports(&run);
    if is_nccl && run.job.sources.iter().all(|about| about.lacks_payloads) {
        text += "note: NCCL's sizes were not exported; to get them, use \
            `nsys export --type=sqlite --include-blobs=true --include-json=true REPORT`\n";
    }
    if args.layout().spread && !requests.iter().any(|request| request.definition.has_spread()) {
        text += "note: --spread adds nothing to traces and to tables that list each process\n";
    }
    let errors = summary::diagnostics(&run.job)
        .into_iter()
        .filter(|((severity, _), _)| *severity == wakeline_model::Severity::Error);
    text.extend(
        errors
            .filter(|_| lacked_data)
            .take(5)
            .map(|(said, ranks)| summary::diagnostic_line(&said, &ranks)),
    );
    text
}
