//! `wakeline view`.

mod address;
mod directions;
mod launch;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use clap::ValueHint;
use wakeline_engine::Run;
use wakeline_engine::inputs::Inputs;
use wakeline_explain::{KernelPattern, Options};
use wakeline_model::text::{one_line, shell_word};
use wakeline_model::{Error, Result, Severity};
use wakeline_view::{About, Access, Notice, Settings, Subject};

use crate::options::runs::{self, Runs};
use crate::options::study::run_name;
use crate::options::{Reading, Running};
use crate::{console, summary, words};
use address::Address;

const EXAMPLES: &str = "\
Examples:
  wakeline view reports/
  wakeline view --diff before/ after/
  wakeline view --no-open --socket ~/wakeline.sock run.prv

The first line of standard output is the URL. Its token is new each time, or $WAKELINE_TOKEN.";

/// Home folders have quotas.
const LARGE_INDEX_BYTES: u64 = 500_000_000;

/// Show a job's timeline in the browser, from where the trace lies
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Recordings, Nsight Systems reports or their exports, or other traces: files, folders or globs
    #[arg(required_unless_present = "allow_launch", value_name = "INPUT", value_hint = ValueHint::AnyPath)]
    inputs: Vec<PathBuf>,
    /// Take two inputs as two runs, one above the other
    #[arg(long, group = "runs")]
    diff: bool,
    /// Take two inputs as one run, even if they seem to be two
    #[arg(long, group = "runs")]
    one_run: bool,
    /// Do not open a browser
    #[arg(long)]
    no_open: bool,
    /// Add a form that records a program and opens the result. Whoever has the URL can then run
    /// any command as you
    #[arg(long)]
    allow_launch: bool,
    /// For a notebook's cell: any page may frame this one, and it ends with its standard input
    #[arg(long, hide = true, conflicts_with = "allow_launch")]
    embedded: bool,
    /// Keep the index only while this runs, in the scratch folder
    #[arg(long)]
    no_cache: bool,
    /// Count kernels whose name holds this regular expression as communication, besides NCCL's
    #[arg(long, value_name = "PATTERN", value_parser = KernelPattern::new)]
    comm_kernels: Vec<KernelPattern>,
    #[command(flatten)]
    address: Address,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    running: Running,
}

pub fn run(args: &Args) -> Result<()> {
    if args.diff && args.inputs.len() != 2 {
        let cause = format!(
            "--diff takes two runs, and was given {}",
            words::counted(args.inputs.len(), "input")
        );
        return Err(Error::usage(cause, "give each run as one file, folder or quoted glob"));
    }
    let chosen = std::env::var_os("WAKELINE_TOKEN").filter(|token| !token.is_empty());
    let token = Access::token(chosen.map(|token| token.to_string_lossy().into()))?;
    let context = args.running.context()?;
    let (mut groups, why) = group(args, &context)?;
    groups.retain(|paths| !paths.is_empty());
    // What is plainly wrong is said before anyone is sent to a browser.
    let options = args.reading.input_options();
    groups.iter().try_for_each(|paths| Inputs::files(&context, paths, &options).map(drop))?;
    let stop = context.stop.clone();
    drop(context);
    if args.embedded {
        let stop = stop.clone();
        std::thread::spawn(move || {
            _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
            stop.0.store(true, Ordering::Relaxed);
        });
    }

    let (listener, place) = args.address.listen()?;
    let access = Access { is_embedded: args.embedded, ..args.address.access(token) };
    let url = place.url(&access);
    console::print(&format!("{url}\n"))?;
    let quiet = args.running.quiet;
    let say = |text: &str| console::say(if quiet { "" } else { text });
    why.into_iter().for_each(|why| {
        say(&format!(
            "note: the inputs are taken as two runs, because {why}; --one-run decides otherwise\n"
        ))
    });
    console::say(&place.warning().unwrap_or_default());
    say(&directions::tunnel(&place, &access).unwrap_or_default());
    let browser = (!args.no_open).then(|| directions::open_browser(&place, &url)).flatten();

    let launcher = args.allow_launch.then(|| Arc::new(launch::launcher()));
    let settings = |groups: Vec<Vec<PathBuf>>| Settings {
        runs: groups.into_iter().map(|paths| subject(args, paths)).collect(),
        inputs: options.clone(),
        study: Options {
            alignment: args.reading.alignment(),
            comm_kernels: args.comm_kernels.clone(),
            shapes: true,
            gauges: true,
        },
        resources: args.running.resources(),
        keeps_index: !args.no_cache,
        describe,
        launcher: launcher.clone(),
    };
    let warn = |text: &str| console::say(&format!("warning: {}\n", one_line(text)));
    let tell = |notice: Notice<'_>| match notice {
        Notice::Warning(text) => warn(text),
        Notice::Loaded { subject, about, events, was_cached, time, kept } => {
            about.warnings.iter().for_each(|text| warn(text));
            let large = kept.and_then(|path| Some((path, path.metadata().ok()?.len())));
            if let Some((path, bytes)) = large.filter(|&(_, bytes)| bytes > LARGE_INDEX_BYTES) {
                let (size, path) = (words::size(bytes), words::path(path));
                say(&format!(
                    "note: the index takes {size} in {path}; see --cache-dir and --no-cache\n"
                ));
            }
            let (name, how) = (
                one_line(&subject.name),
                if was_cached { "opened from the cache" } else { "indexed" },
            );
            let (events, time) =
                (words::counted(events, "event"), words::duration(time.as_nanos() as i64));
            say(&format!(
                "{name}: {}; {events} {how} in {time}. Ctrl-C ends the server.\n",
                about.shape
            ));
        }
    };
    let (mut expects_page, mut is_launched) = (browser.is_some(), false);
    loop {
        let shown = settings(std::mem::take(&mut groups));
        match wakeline_view::serve((&listener, access.clone()), shown, (&stop, expects_page), &tell)
        {
            // The form comes back.
            Err(error) if is_launched => console::say(&format!("error: {error}\n")),
            Ok(()) if launcher.is_some() && stop.check().is_ok() => {}
            outcome => return outcome,
        }
        groups.extend(
            launcher
                .as_ref()
                .and_then(|launcher| launcher.wanted.lock().take())
                .map(|path| vec![path]),
        );
        (expects_page, is_launched) = (true, !groups.is_empty());
    }
}

/// The paths of each run, and why they are two if the user did not say so.
fn group(
    args: &Args,
    context: &wakeline_engine::Context,
) -> Result<(Vec<Vec<PathBuf>>, Option<&'static str>)> {
    if args.diff {
        return Ok((args.inputs.chunks(1).map(Vec::from).collect(), None));
    }
    // Telling needs the inputs opened, which a cached index is there to avoid.
    let may_be_two = args.inputs.len() == 2 && !args.one_run;
    Ok(
        match may_be_two
            .then(|| runs::find(context, &args.reading.input_options(), &args.inputs))
            .transpose()?
        {
            Some(Runs::Several(groups, why)) if groups.len() == 2 => (groups, Some(why)),
            _ => (vec![args.inputs.clone()], None),
        },
    )
}

fn subject(args: &Args, paths: Vec<PathBuf>) -> Subject {
    let align = args.reading.alignment().map(|method| format!("--align {}", method.key()));
    let options = align.into_iter().chain(args.reading.skip_bad.then(|| "--skip-bad".into()));
    let words = options.chain(paths.iter().map(|path| shell_word(&path.to_string_lossy())));
    Subject { name: run_name(&paths), arguments: words.collect::<Vec<_>>().join(" "), paths }
}

fn describe(run: &Run) -> About {
    let skipped = run
        .account
        .skipped
        .iter()
        .map(|error| format!("skipped: {error}").replace("\nhelp: ", "; "));
    let said = summary::diagnostics(&run.job);
    let errors = said.iter().filter(|((severity, _), _)| *severity == Severity::Error);
    let errors =
        errors.map(|(said, ranks)| summary::diagnostic_line(said, ranks).trim_end().into());
    let losses = run.tally.sentences();
    let unread: Vec<_> = summary::unread(run).collect();
    let unread = (!unread.is_empty()).then(|| format!("not drawn: {}", unread.join(", ")));
    let aligned =
        (run.job.sources.len() > 1).then(|| format!("aligned by {}", summary::alignment(&run.job)));
    About {
        shape: summary::shape(&run.job),
        warnings: skipped.chain(run.account.warnings.iter().cloned()).collect(),
        notes: errors.chain(aligned).chain(losses).chain(unread).collect(),
    }
}
