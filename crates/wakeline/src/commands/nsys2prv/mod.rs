//! `wakeline nsys2prv`: the same conversion as `convert`, under another command line.

mod args;
mod config;
mod metadata;
mod timings;

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Instant;

use wakeline_engine::inputs::Inputs;
use wakeline_engine::output::Output;
use wakeline_engine::paraver::{self, Files};
use wakeline_engine::timeline::{CallFilter, Selection, TimeFilter};
use wakeline_formats::paraver::Style;
use wakeline_model::{Error, KindSet, Result};

use super::convert;
use crate::options::kinds;
pub use args::Args;

/// Of a configuration or a description; real ones are a few hundred bytes.
const MAX_TEXT_BYTES: u64 = 1 << 20;

pub fn run(args: &Args) -> Result<()> {
    let began = Instant::now();
    let mut warnings = Vec::new();
    let (mut selection, mut style) = (selection(args)?, Style::default());
    style.hide_thread_names = !args.thread_name;
    if let Some(path) = &args.config {
        config::apply(path, (&mut selection.domains, &mut style), &mut warnings)?;
    }
    let described = args.description_file.as_deref().map(read_text).transpose()?;
    let description =
        args.description_text.iter().chain(&described).cloned().reduce(|a, b| a + "\n" + &b);
    if args
        .output
        .extension()
        .is_some_and(|end| end == "nsys-rep" || end == "qdrep" || end == "sqlite")
    {
        let cause = format!(
            "the last argument, {:?}, is a report and not a name for the trace",
            args.output
        );
        return Err(Error::usage(cause, "add the trace's name after the reports"));
    }

    let context = args.running.context()?;
    let prv = if args.compress { ".prv.gz" } else { ".prv" };
    let name = |suffix: &str| Files::name(&args.output, suffix);
    let create =
        || Ok((Files::create(&name(prv), args.force)?, Output::create(&name(".pmf"), args.force)?));
    let mut files = (!args.dry_run).then(create).transpose()?;
    let links =
        [prv, ".pcf", ".row"].map(|suffix| (name(suffix), name(&format!(".sorted{suffix}"))));
    let links = if args.sort && !args.dry_run { &links[..] } else { &[] };
    let links: Vec<_> =
        links.iter().map(|(to, at)| Output::link(at, to, args.force)).collect::<Result<_>>()?;

    let mut options = args.reading.input_options();
    options.force_export |= args.force_sqlite;
    options.no_cache = args.clean;
    let reports = if options.force_export {
        args.reports.clone()
    } else {
        with_local_exports(&args.reports, &mut warnings)
    };
    let inputs = Inputs::open(&context, &reports, &options)?;
    let opened = began.elapsed();
    let mut converted = paraver::convert(
        &context,
        inputs,
        (&selection, &style),
        files.as_mut().map(|both| &mut both.0),
    )?;
    converted.run.account.warnings.extend(warnings);

    let (mut outputs, mut bytes) = (links, 0);
    if let Some((files, mut pmf)) = files {
        pmf.write(metadata::render(args, description, &converted, &style, &files).as_bytes())?;
        bytes = files.prv.bytes;
        outputs.push(pmf);
        outputs.extend(files.into_outputs());
    }
    convert::finish(context, &converted, outputs, (began, args.running.quiet))?;
    if args.timing {
        timings::append(&converted, bytes, opened, began.elapsed())?;
    }
    Ok(())
}

fn selection(args: &Args) -> Result<Selection> {
    let mut kinds = kinds::union(&args.trace).union(KindSet::GPU_WORK);
    // In 0.6, either name for ranges means all of NVTX.
    if kinds.meets(KindSet::NVTX) {
        kinds = kinds.union(KindSet::NVTX);
    }
    let (start, end) = (args.time_limit_start, args.time_limit_end);
    if start.zip(end).is_some_and(|(start, end)| start >= end) {
        return Err(Error::usage("--time-limit-start is not before --time-limit-end", "swap them"));
    }
    Ok(Selection {
        kinds: if args.exclude_kernels { kinds.without(KindSet::GPU_WORK) } else { kinds },
        alignment: args.reading.alignment(),
        time: TimeFilter { start, end, is_local: true },
        range: args.filter_nvtx.clone(),
        calls: CallFilter {
            longer_than: args.filter_cuda_calls_duration,
            include: args.filter_cuda_calls_include_name.clone(),
            exclude: args.filter_cuda_calls_exclude_name.clone(),
        },
        ..Selection::default()
    })
}

/// nsys2prv takes `./x.sqlite` for the export of `dir/x.nsys-rep`. So do we, unless two reports
/// have that name.
fn with_local_exports(reports: &[PathBuf], warnings: &mut Vec<String>) -> Vec<PathBuf> {
    let local = |report: &Path| {
        let is_report = report.extension().is_some_and(|end| end == "nsys-rep" || end == "qdrep");
        Some(Path::new(report.file_name()?).with_extension("sqlite")).filter(|_| is_report)
    };
    let mut claims = BTreeMap::<_, usize>::new();
    reports.iter().for_each(|report| *claims.entry(local(report)).or_default() += 1);
    let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
    let choose = |report: &PathBuf| match local(report) {
        Some(export) if claims[&local(report)] == 1 && export.is_file() => {
            if modified(&export) < modified(report) {
                warnings.push(format!(
                    "{export:?} is older than {report:?}; --force-sqlite exports it again"
                ));
            }
            export
        }
        _ => report.clone(),
    };
    reports.iter().map(choose).collect()
}

fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read =
        fs::File::open(path).and_then(|file| file.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| Error::unreadable(path, &error))? as u64 > MAX_TEXT_BYTES {
        return Err(Error::input(path, "is larger than 1 MiB", "check that it is the right file"));
    }
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or_else(|| Error::input(path, "is not UTF-8 text", "save it as UTF-8"))?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(&text).into())
}
