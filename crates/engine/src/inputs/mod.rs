//! From the paths that a user typed to sources that can be read.

mod dealing;
mod exporter;
mod find;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use wakeline_formats::recognise::Content;
use wakeline_formats::recording::Recording;
use wakeline_formats::{nsys, otf2, paraver, rocm, staged, unpack};
use wakeline_model::{Description, Error, KindSet, Result, Source};

use crate::{Context, Order};
use exporter::Exporter;
use find::Found;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct InputOptions {
    pub skip_bad: bool,
    #[serde(with = "wakeline_model::portable::optional_path")]
    pub nsys: Option<PathBuf>,
    pub force_export: bool,
    #[serde(with = "wakeline_model::portable::optional_path")]
    pub cache: Option<PathBuf>,
    /// Keep no export after the command.
    pub no_cache: bool,
}

/// What happened to the inputs, for the summary.
#[derive(Debug, Default)]
pub struct Account {
    /// Inputs that `--skip-bad` left out.
    pub skipped: Vec<Error>,
    pub warnings: Vec<String>,
    pub exported: usize,
    pub cached: usize,
    pub export_time: Duration,
}

pub struct Inputs {
    /// In natural order of their paths.
    pub(crate) sources: Vec<Arc<dyn Source>>,
    /// Every file that was named or found.
    pub paths: Vec<PathBuf>,
    pub(crate) account: Account,
    pub(crate) skip_bad: bool,
}

impl Inputs {
    pub fn open(context: &Context, typed: &[PathBuf], options: &InputOptions) -> Result<Self> {
        let exporter = Exporter::new(context, options);
        let mut account = Account::default();
        let (found, paths) = find::find(typed, &exporter, &mut account.warnings);
        let mut inputs = Self { sources: Vec::new(), paths, account, skip_bad: options.skip_bad };

        // A plainly bad input is reported before the slow exports of the others.
        let found = inputs.sift(found)?;
        find::check_is_one_run(&found)?;
        let sizes: Vec<_> = found.iter().map(Found::len).collect();
        context.order(Order::Open, &(&found, options, &sizes))?;
        inputs.add(context, (found, sizes), exporter)
    }

    /// A follower's side of [`Self::open`].
    pub fn follow(context: &Context) -> Result<Self> {
        let (found, options, sizes) = context.team().hear::<(_, InputOptions, _)>()?;
        let (sources, paths, account) = Default::default();
        let inputs = Self { sources, paths, account, skip_bad: options.skip_bad };
        inputs.add(context, (found, sizes), Exporter::new(context, &options))
    }

    /// The files that a typed path stands for, each with whether it is a whole run. None is
    /// opened, and those that cannot be used are left out.
    pub fn list(context: &Context, typed: &Path, options: &InputOptions) -> Vec<(PathBuf, bool)> {
        let exporter = Exporter::new(context, options);
        let (found, _) = find::find(&[typed.into()], &exporter, &mut Vec::new());
        found.into_iter().flatten().map(|file| (file.path, file.content.is_whole_run())).collect()
    }

    /// Every file that [`Self::open`] would consider. None is opened.
    pub fn files(
        context: &Context,
        typed: &[PathBuf],
        options: &InputOptions,
    ) -> Result<Vec<PathBuf>> {
        let (found, paths) = find::find(typed, &Exporter::new(context, options), &mut Vec::new());
        let (sources, account) = Default::default();
        let mut inputs = Self { sources, paths, account, skip_bad: options.skip_bad };
        inputs.sift(found).map(|_| inputs.paths)
    }

    /// The same sources for one more reading, which must not overlap another. What was said of
    /// them is handed over once.
    pub fn again(&mut self) -> Result<Self> {
        // A reading that was given up has left them open.
        self.sources.iter().try_for_each(|source| source.close())?;
        Ok(Self {
            sources: self.sources.clone(),
            paths: self.paths.clone(),
            account: std::mem::take(&mut self.account),
            skip_bad: self.skip_bad,
        })
    }

    pub fn descriptions(&self) -> impl Iterator<Item = &Description> {
        self.sources.iter().map(|source| source.description())
    }

    /// What recorded the first of them, unless Nsight Systems or Extrae did.
    pub fn profiler(&self) -> Option<&'static str> {
        self.descriptions().next()?.profiler
    }

    /// Whether all of them say that structured NVTX payloads were left out.
    pub fn lack_payloads(&self) -> bool {
        self.sources.iter().all(|source| source.description().lacks_payloads)
    }

    /// Whether they are several reports, or a trace that several were merged into.
    pub fn are_several(&self) -> bool {
        self.sources.len() > 1 || self.sources.iter().any(|source| source.description().is_merged())
    }

    /// Whether any of them may hold one of these kinds.
    pub fn may_hold(&self, kinds: KindSet) -> bool {
        self.sources
            .iter()
            .flat_map(|source| source.partitions())
            .any(|partition| partition.kinds.meets(kinds))
    }

    /// By source: the process of the team that reads it, unless this one does.
    pub fn homes(&self) -> impl Iterator<Item = Option<usize>> {
        self.sources.iter().map(|source| source.home())
    }

    pub fn source_count(&self) -> usize {
        self.sources.len()
    }

    /// Keeps the good ones. Fails with all the bad ones, unless they may be skipped.
    pub(crate) fn sift<T>(&mut self, outcomes: Vec<Result<T>>) -> Result<Vec<T>> {
        let (mut good, bad) = (Vec::new(), &mut self.account.skipped);
        for outcome in outcomes {
            outcome.map_or_else(|error| bad.push(error), |item| good.push(item));
        }
        if bad.is_empty() || (self.skip_bad && !good.is_empty()) {
            return Ok(good);
        }
        const SHOWN: usize = 10;
        let (count, all) = (bad.len(), bad.len() + good.len());
        let mut errors: Vec<_> = bad.drain(..).take(SHOWN).collect();
        if !good.is_empty() {
            let cause = format!("{count} of {all} inputs cannot be used");
            errors.push(Error::request(cause, "pass --skip-bad to go on with the others"));
        } else if count > SHOWN {
            let cause =
                format!("none of the {all} inputs can be used; the first {SHOWN} are shown");
            errors.push(Error::request(cause, "start with those"));
        }
        Err(Error::Several(errors))
    }
}

/// Gives the source, and the warnings about it.
fn open(
    context: &Context,
    exporter: &Exporter,
    (index, room): (usize, staged::Room),
    found: Found,
) -> Result<(Box<dyn Source>, Vec<String>)> {
    let spare = |suffix: &str| Ok(context.folder()?.join(format!("{index}.{suffix}")));
    let unpacked = |suffix| match found.compression {
        None => Ok(found.path.clone()),
        Some(compression) => {
            let to = spare(suffix)?;
            unpack::unpack(&found.path, compression, &to, &context.stop).map(|()| to)
        }
    };
    let describe = |path: &Path| nsys::Export::describe(path, &found.path, || spare("plain"));
    let export = match found.content {
        Content::Paraver => {
            let room = paraver::Room::new(context.memory, context.jobs());
            let text = unpacked("prv")?;
            let (trace, warnings) = paraver::Trace::open(&text, &found.path, room, &context.stop)?;
            return Ok((Box::new(trace), warnings));
        }
        Content::Otf2 => {
            let options =
                otf2::Options { skip_bad: exporter.options.skip_bad, ..Default::default() };
            let (archive, warnings) = otf2::Archive::open(&found.path, options, &context.stop)?;
            return Ok((Box::new(archive), warnings));
        }
        Content::Streamed(format) => {
            let (stop, advance) = (&context.stop, &|bytes| context.progress.advance(bytes));
            let files = [&found].into_iter().chain(&found.parts);
            let inputs = files.map(|file| staged::Input {
                path: &file.path,
                compression: file.compression,
                room,
                stop,
                advance,
            });
            let inputs: Vec<_> = inputs.collect();
            let (source, warnings) = format.open(&inputs, &spare("staged")?)?;
            return Ok((Box::new(source), warnings));
        }
        Content::Recording => {
            let (recording, warnings) = Recording::open(&unpacked("chunks")?, &found.path)?;
            return Ok((Box::new(recording), warnings));
        }
        Content::Report => exporter.export(&found.path, unpacked, describe)?,
        _ => {
            let path = unpacked("sqlite")?;
            match describe(&path) {
                Err(error @ Error::Input { .. }) => {
                    let (paths, scratch) = ((&*path, &*found.path), || spare("staged"));
                    let database = rocm::database::open(paths, (room, &context.stop), scratch)?;
                    return Ok((Box::new(database.ok_or(error)?), Vec::new()));
                }
                export => export?,
            }
        }
    };
    Ok((Box::new(export), Vec::new()))
}
