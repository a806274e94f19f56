//! Writes a job as a Paraver trace.

mod records;
mod together;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use wakeline_formats::paraver::{Style, Usage, Writer};
use wakeline_model::{Census, Error, Kind, Result, Timeline};

use crate::inputs::Inputs;
use crate::output::Output;
use crate::timeline::{self, Built, Selection};
use crate::{Context, Order, Run};
use records::Records;
use together::SharedFile;

/// The three files of a trace, not yet under their names.
pub struct Files {
    pub prv: Output,
    pub pcf: Output,
    pub row: Output,
    is_compressed: bool,
}

impl Files {
    /// `path` ends in `.prv` or `.prv.gz`.
    pub fn create(path: &Path, replace: bool) -> Result<Self> {
        let is_compressed = path.extension().is_some_and(|extension| extension == "gz");
        let plain = if is_compressed { path.with_extension("") } else { path.into() };
        if plain.extension().is_none_or(|extension| extension != "prv") {
            let cause = format!("cannot tell the output format from the name {path:?}");
            let remedy =
                "end it with .prv, .prv.gz, .otf2, .pftrace, .json, .folded, .parquet or .sqlite";
            return Err(Error::usage(cause, remedy));
        }
        let beside = |extension| Output::create(&plain.with_extension(extension), replace);
        let prv = Output::create(path, replace)?;
        Ok(Self { prv, pcf: beside("pcf")?, row: beside("row")?, is_compressed })
    }

    /// `base` with a suffix, whatever dots it holds.
    pub fn name(base: &Path, suffix: &str) -> PathBuf {
        OsString::from_iter([base.as_os_str(), suffix.as_ref()]).into()
    }

    /// In the order in which they should appear.
    pub fn into_outputs(self) -> Vec<Output> {
        vec![self.pcf, self.row, self.prv]
    }
}

pub struct Converted {
    pub run: Run,
    pub timeline: Timeline,
    /// By kind.
    pub counts: [u64; Kind::COUNT],
    /// What the format has no place for, and how much of it.
    pub left_out: Vec<(&'static str, u64)>,
}

/// Without `files`, does all but the writing.
pub fn convert(
    context: &Context,
    inputs: Inputs,
    (selection, style): (&Selection, &Style),
    files: Option<&mut Files>,
) -> Result<Converted> {
    for output in files.iter().flat_map(|files| [&files.prv, &files.pcf, &files.row]) {
        output.check_is_not(inputs.paths.iter().map(PathBuf::as_path))?;
    }
    let shared = |files: &&mut Files| SharedFile::of(&files.prv, files.is_compressed);
    let file = files.as_ref().map(shared).transpose()?;
    context.order(Order::Convert, &(selection, style, &file))?;
    write(context, inputs, (selection, style), file.as_ref(), files)
}

/// A follower's side of [`convert`].
pub fn follow(context: &Context, inputs: Inputs) -> Result<()> {
    let (selection, style, file) = context.team().hear::<(_, _, Option<SharedFile>)>()?;
    write(context, inputs, (&selection, &style), file.as_ref(), None).map(drop)
}

fn write(
    context: &Context,
    inputs: Inputs,
    (selection, style): (&Selection, &Style),
    shared: Option<&SharedFile>,
    files: Option<&mut Files>,
) -> Result<Converted> {
    let team = context.team();
    // Opened first, as the reading may take an hour.
    let shared = shared.filter(|_| !team.is_alone()).map(|file| file.open(team)).transpose()?;
    let Built { mut run, timeline, census, counts, windows, names } =
        timeline::build::<Usage>(context, inputs, selection)?;
    let census = team.with_common_ids().agree(census, Census::merge)?;
    let names = names.as_ref().unwrap_or(&run.catalog.names);
    let writer = Writer::new(&run.job, &timeline, names, census, style);
    run.account.warnings.extend(writer.warning());
    let records =
        |is_compressed| Records { context, writer: &writer, windows: &windows, is_compressed };
    if let Some(Files { prv, pcf, row, is_compressed }) = files {
        let mut labels = || {
            writer
                .pcf(|text| pcf.write(text.as_bytes()))
                .and_then(|()| row.write(writer.row().as_bytes()))
        };
        let mut written = Ok(());
        context.pool.in_place_scope(|scope| {
            scope.spawn(|_| written = labels());
            match &shared {
                Some(file) => file.write(records(*is_compressed)).map(|bytes| prv.bytes = bytes),
                None => records(*is_compressed).write_alone(prv),
            }
        })?;
        written?;
    } else if let Some(file) = &shared {
        file.write(records(file.is_compressed()))?;
    }
    drop(writer);
    Ok(Converted { run, timeline, counts, left_out: Vec::new() })
}
