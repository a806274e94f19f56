//! What `stats` and `analyze` share: they differ only in their catalogue.

mod args;
mod help;
mod printer;
mod target;

use std::path::PathBuf;

use wakeline_analysis::{Definition, Layout, REPORTS, RULES, Request, tabulate};
use wakeline_engine::Run;
use wakeline_engine::inputs::Inputs;
use wakeline_model::{Error, Loss, Result};

use crate::{console, summary, words};
pub use args::Args;
pub use printer::FLUSH_BYTES;
use printer::Printer;
pub use printer::lack;
pub use target::Target;

#[derive(Clone, Copy)]
pub struct Catalogue {
    pub noun: &'static str,
    pub known: &'static [&'static Definition],
    pub lacking: &'static [&'static str],
    pub defaults: fn(&Inputs) -> Vec<&'static str>,
}

impl Catalogue {
    pub fn requests<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Result<Vec<Request>> {
        let parse = |text| {
            Request::parse(text, self.noun, self.known, self.lacking)
                .map_err(|error| misplaced(text, self.noun).unwrap_or(error))
        };
        names.into_iter().map(parse).collect()
    }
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
    let context = args.running.context()?;
    let mut requests = catalogue.requests(asked.iter().map(String::as_str))?;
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
        requests = catalogue.requests((catalogue.defaults)(&inputs))?;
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
    let mut printer = Printer::new(
        words::path(first) + &more,
        args.running.quiet,
        args.scope(),
        context.stop.clone(),
    );
    let mut absent = Vec::new();
    let run =
        tabulate(&context, inputs, (&requests, &args.scope(), args.layout()), |index, table| {
            let (format, target) = &mut targets[index];
            // Most of the defaults are nsys's, and would bury the few tables of another source.
            let is_for_eyes = matches!(target.medium(), wakeline_render::Medium::Terminal { .. });
            if asked.is_empty()
                && is_for_eyes
                && !table.is_of_nsys()
                && table.missing_data().is_some()
            {
                absent.push(table.request.text.clone());
                return Ok(());
            }
            printer.print(table, format, target)
        })?;
    target::commit(targets, args.force_overwrite, &context.stop)?;
    drop(context);
    if !absent.is_empty() {
        console::say(&console::paragraph(&format!("No data for {}.", absent.join(", ")), ""));
    }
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

fn has_nccl(requests: &[Request]) -> bool {
    requests.iter().any(|request| request.definition.name.starts_with("nccl"))
}

pub fn keep_relevant_losses(run: &mut Run, requests: &[Request]) {
    run.tally
        .retain(|loss| !matches!(loss, Loss::NcclPayloads | Loss::Payloads) || has_nccl(requests));
}

/// Why tables may lack what was asked for.
pub fn hints(
    run: &Run,
    requests: &[Request],
    layout: Layout,
) -> impl Iterator<Item = &'static str> {
    let hints = [
        (
            has_nccl(requests) && run.job.sources.iter().all(|about| about.lacks_payloads),
            "NCCL's sizes were not exported; to get them, use \
            `nsys export --type=sqlite --include-blobs=true --include-json=true REPORT`",
        ),
        (
            layout.spread && !requests.iter().any(|request| request.definition.has_spread()),
            "--spread adds nothing to traces and to tables that list each process",
        ),
    ];
    hints.into_iter().filter_map(|(applies, hint)| applies.then_some(hint))
}

fn notes(mut run: Run, requests: &[Request], args: &Args, lacked_data: bool) -> String {
    keep_relevant_losses(&mut run, requests);
    // Without its graphs, a kernel table is misleading enough to say so even under `-q`.
    run.tally.retain(|loss| matches!(loss, Loss::WholeGraphs) || !args.running.quiet);
    let mut text = summary::warnings(&run) + &summary::notes(&run);
    if args.running.quiet {
        return text;
    }
    text += &summary::exports(&run);
    text.extend(hints(&run, requests, args.layout()).map(|hint| format!("note: {hint}\n")));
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
