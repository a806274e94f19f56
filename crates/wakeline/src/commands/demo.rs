//! `wakeline demo`.

use std::fs;
use std::path::{Path, PathBuf};

use clap::{ValueHint, value_parser};
use wakeline_model::text::shell_word;
use wakeline_model::{Error, Result};
use wakeline_synth::{Job, write_job};

use super::{convert, verdict};
use crate::options::study::Studying;
use crate::options::{Running, stop_on_signals};
use crate::{console, words};

/// Marks a folder as ours, so that a second run may replace its files.
const NOTICE: (&str, &str) =
    ("SYNTHETIC.txt", "`wakeline demo` made up this job. Nothing in it was measured.\n");

/// Generate a synthetic job with a slow GPU, convert it, and show the verdict
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  wakeline demo\n  wakeline demo --output big --ranks 64 --steps 500"
)]
pub struct Args {
    /// The folder for the exports and the trace: a new or empty one, or that of an earlier demo
    #[arg(short, long = "output", alias = "out", default_value = "wakeline-demo", value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    out: PathBuf,
    /// How many ranks, four to a host
    #[arg(long, default_value_t = 8, value_parser = value_parser!(u32).range(1..=9999))]
    ranks: u32,
    /// How many training steps, of about 100 events on each rank
    #[arg(long, default_value_t = 50, value_parser = value_parser!(u32).range(1..=1_000_000))]
    steps: u32,
    /// Only write the exports
    #[arg(long)]
    no_convert: bool,
    #[command(flatten)]
    running: Running,
}

pub fn run(args: &Args) -> Result<()> {
    let failed = |source| {
        let remedy = "check the folder's permissions and free space, or name another with --output";
        Error::Io { action: "write the demo job to", path: args.out.clone(), source, remedy }
    };
    fs::create_dir_all(&args.out).map_err(failed)?;
    let old = fs::read_dir(&args.out)
        .and_then(Iterator::collect::<std::io::Result<Vec<_>>>)
        .map_err(failed)?;
    if !old.is_empty() && !args.out.join(NOTICE.0).exists() {
        let cause = format!("{:?} already holds other files", args.out);
        return Err(Error::request(cause, "name a new folder with --output"));
    }
    let (ranks, steps) = (words::counted(args.ranks, "rank"), words::counted(args.steps, "step"));
    let folder = words::path(&args.out);
    console::say(&format!(
        "generating a synthetic job in {folder}: {ranks}, {steps}; nothing in it was measured\n"
    ));

    let stop = stop_on_signals();
    fs::write(args.out.join(NOTICE.0), NOTICE.1).map_err(failed)?;
    let work = tempfile::Builder::new().prefix(".part-").tempdir_in(&args.out).map_err(failed)?;
    let job = Job { ranks: args.ranks as usize, steps: args.steps as usize };
    let folder = work.path().to_owned();
    let writer =
        std::thread::spawn(move || write_job(&folder, &job).map_err(std::io::Error::other));
    while !writer.is_finished() {
        stop.check()?;
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    let made = writer.join().expect("the generator does not panic").map_err(failed)?;
    old.iter()
        .map(fs::DirEntry::path)
        .filter(|path| is_export(path))
        .try_for_each(fs::remove_file)
        .map_err(failed)?;
    let mut inputs = Vec::new();
    for path in made {
        inputs.push(args.out.join(path.file_name().unwrap_or_default()));
        fs::rename(path, &inputs[inputs.len() - 1]).map_err(failed)?;
    }
    drop(work);
    if args.no_convert {
        return Ok(());
    }
    let (output, running) = (args.out.join("demo.prv"), args.running.clone());
    let studying = Studying::with(running.clone());
    let explained = verdict::Args { inputs: inputs.clone(), studying, ..verdict::Args::default() };
    convert::run(&convert::Args {
        inputs,
        output,
        force: true,
        running,
        ..convert::Args::default()
    })?;
    let folder = words::path(&args.out);
    let folder = shell_word(&folder);
    console::say(&format!("\nOne of its GPUs was made slow. `wakeline {folder}` says:\n\n"));
    verdict::run(&explained)?;
    if !args.running.quiet {
        console::say(&format!("\nNext: `wakeline view {folder}` shows its timeline.\n"));
    }
    Ok(())
}

fn is_export(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str());
    let number = name.and_then(|name| name.strip_prefix("rank-")?.strip_suffix(".sqlite"));
    number.is_some_and(|number| number.len() == 4 && number.parse::<u16>().is_ok())
}
