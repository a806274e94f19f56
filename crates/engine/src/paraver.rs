//! Writes a job as a Paraver trace.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use wakeline_formats::gzip::{Deflater, Member, Piece};
use wakeline_formats::paraver::{Style, Text, Usage, Writer};
use wakeline_model::{Error, Kind, Result, Timeline};

use crate::inputs::Inputs;
use crate::ordered::in_order;
use crate::output::Output;
use crate::timeline::{self, Built, Selection, Sorter, Windows};
use crate::{Context, Run};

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
    let Built { mut run, timeline, census, counts, windows } =
        timeline::build::<Usage>(context, inputs, selection)?;
    let writer = Writer::new(&run.job, &timeline, &run.catalog.names, census, style);
    run.account.warnings.extend(writer.warning());
    if let Some(files) = files {
        let Files { prv, pcf, row, is_compressed } = files;
        let mut labels = || {
            writer
                .pcf(|text| pcf.write(text.as_bytes()))
                .and_then(|()| row.write(writer.row().as_bytes()))
        };
        let mut written = Ok(());
        context.pool.in_place_scope(|scope| {
            scope.spawn(|_| written = labels());
            write_records(context, &writer, &windows, (prv, *is_compressed))
        })?;
        written?;
    }
    drop(writer);
    Ok(Converted { run, timeline, counts, left_out: Vec::new() })
}

fn write_records(
    context: &Context,
    writer: &Writer,
    windows: &Windows,
    (prv, is_compressed): (&mut Output, bool),
) -> Result<()> {
    // Events, their edges and a few pieces of text per thread.
    let per_worker = windows.bytes.iter().max().unwrap_or(&0) * 12 + 1;
    let workers = context.jobs().min((context.memory / per_worker) as usize).max(1);
    context.progress.begin("writing", windows.bytes.iter().sum());
    let mut member = is_compressed.then(Member::default);
    if member.is_some() {
        prv.write(&Member::HEADER)?;
    }
    let start = || (Sorter::default(), is_compressed.then(Deflater::default));
    let make = |(sorter, deflater): &mut (Sorter, Option<Deflater>), window, piece: &mut Piece| {
        let header = if window == 0 { writer.header() } else { String::new() };
        let mut text = Text::new(&mut piece.bytes, &header);
        windows.visit(window, sorter, |edge| writer.record(edge, &mut text))?;
        drop(text);
        deflater.iter_mut().for_each(|deflater| deflater.compress(piece));
        context.progress.advance(windows.bytes[window]);
        Ok(())
    };
    in_order(context, (workers, windows.bytes.len()), start, make, |piece| {
        member.iter_mut().for_each(|member| member.add(piece));
        prv.write(&piece.bytes)
    })?;
    member.map_or(Ok(()), |member| prv.write(&member.trailer()))
}
