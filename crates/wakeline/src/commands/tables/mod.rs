//! What `stats` and `analyze` share: they differ only in their catalogue.

mod args;
mod help;
mod printer;
mod target;

use std::path::PathBuf;

use wakeline_analysis::{Definition, REPORTS, RULES, Request, tabulate};
use wakeline_engine::Run;
use wakeline_engine::inputs::Inputs;
use wakeline_model::{Error, Loss, Result};

use crate::{console, summary, words};
pub use args::Args;
pub use printer::FLUSH_BYTES;
use printer::Printer;
pub use target::Target;

#[derive(Clone, Copy)]
pub struct Catalogue {
    pub noun: &'static str,
    pub known: &'static [&'static Definition],
    pub lacking: &'static [&'static str],
    pub defaults: fn(&Inputs) -> Vec<&'static str>,
}

pub fn run(
    catalogue: &Catalogue,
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
    let parse = |text| {
        Request::parse(text, noun, known, lacking)
            .map_err(|error| misplaced(text, noun).unwrap_or(error))
    };
    let mut requests: Vec<_> =
        asked.iter().map(String::as_str).map(parse).collect::<Result<_>>()?;
    let Some(first) = args.inputs.first() else {
        return Err(Error::usage(
            "no INPUT was given",
            "name reports, exports or their folder; --help has examples",
        ));
    };

    // What is wrong with the outputs is said before the slow exports, as far as it is known.
    let mut targets = target::open_all(&requests, args)?;
    let inputs = Inputs::open(&context, &args.inputs, &args.reading.input_options())?;
    if requests.is_empty() {
        requests = defaults(&inputs).into_iter().map(parse).collect::<Result<_>>()?;
        targets = target::open_all(&requests, args)?;
    }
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
