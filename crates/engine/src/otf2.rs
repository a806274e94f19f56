//! Writes a job as an OTF2 archive.

use std::path::{Path, PathBuf};

use wakeline_formats::otf2::{self, Writer};
use wakeline_model::{Census, Kind, KindSet, Loss, Phase, Record, Records, Result, Stop, Tally};

use crate::Context;
use crate::inputs::Inputs;
use crate::ordered::in_order;
use crate::output::{self, Folder, Output};
use crate::paraver::Converted;
use crate::sorting::{Key, sort};
use crate::timeline::{self, Built, Selection, Sorter};

/// The parts of an archive, not yet under their names.
pub struct Files {
    anchor: Output,
    definitions: Output,
    folder: Folder,
}

impl Files {
    /// `path` ends in `.otf2`.
    pub fn create(path: &Path, replace: bool) -> Result<Self> {
        let [definitions, folder] = otf2::parts(path);
        let is_part = |name: &Path| {
            name.extension().is_some_and(|end| end == "evt" || end == "def" || end == "snap")
        };
        let anchor = Output::create(path, replace)?;
        let folder = Folder::create(&folder, replace, is_part)?;
        Ok(Self { anchor, definitions: Output::create(&definitions, replace)?, folder })
    }

    /// Each with its size.
    pub fn written(&self) -> Vec<(PathBuf, u64)> {
        let files = [&self.anchor, &self.definitions].map(|file| (file.path().into(), file.bytes));
        files.into_iter().chain([(self.folder.path().into(), self.folder.bytes)]).collect()
    }

    pub fn commit(self, stop: &Stop) -> Result<()> {
        self.folder.commit(|| output::commit(vec![self.definitions, self.anchor], stop))
    }
}

/// The writer defines what it needs as it goes.
#[derive(Default)]
struct NoCensus;

impl Census for NoCensus {
    fn note(&mut self, _: Record<'_>, _: &mut Tally) {}
    fn merge(&mut self, _: Self) {}
}

/// A timeline orders the spans that begin together by kind, but a location must nest them all.
fn outer_first(Record { event, .. }: Record<'_>) -> Key {
    match event.kind() {
        Kind::Link => (event.start, i64::MAX),
        _ if event.start == event.end => (event.start, i64::MIN),
        _ => (event.start, !event.end),
    }
}

pub fn convert(
    context: &Context,
    inputs: Inputs,
    selection: &Selection,
    files: &mut Files,
) -> Result<Converted> {
    for output in [&files.anchor, &files.definitions] {
        output.check_is_not(inputs.paths.iter().map(PathBuf::as_path))?;
    }
    let with = |kind, more| {
        if selection.kinds.contains(kind) { KindSet::of(&[more]) } else { KindSet::NONE }
    };
    let kinds = selection
        .kinds
        .union(with(Kind::State, Kind::Reading))
        .union(with(Kind::OsRuntime, Kind::FileAccess));
    let Built { mut run, timeline, mut counts, windows, .. } =
        timeline::build::<NoCensus>(context, inputs, &Selection { kinds, ..selection.clone() })?;

    let failed = |error| output::failed(files.folder.path(), error);
    let mut writer = Writer::new(&run.job, &timeline, &run.catalog.names, files.folder.hidden());
    let per_worker = windows.bytes.iter().max().unwrap_or(&0) * 12 + 1;
    let workers = context.jobs().min((context.memory / per_worker) as usize).max(1);
    context.progress.begin("writing", windows.bytes.iter().sum());
    let make = |(sorter, starts): &mut (Sorter, Records), window, piece: &mut Records| {
        starts.clear();
        windows.visit(window, sorter, |edge| {
            if edge.phase != Phase::End {
                starts.push(*edge.record.event, edge.record.words);
            }
        })?;
        *piece = sort(starts, outer_first);
        context.progress.advance(windows.bytes[window]);
        Ok(())
    };
    in_order(context, (workers, windows.bytes.len()), Default::default, make, |piece| {
        let added = piece.iter().try_for_each(|record| writer.add(record));
        added.and_then(|()| writer.keep_within(context.memory as usize / 4)).map_err(failed)
    })?;

    let is_cut = selection.time != Default::default() || selection.range.is_some();
    let stated = match &run.job.sources[..] {
        [about] if about.placement.is_some() && !is_cut => about.duration_ns,
        _ => None,
    };
    let lone = [Loss::UnmatchedSends, Loss::UnmatchedReceives, Loss::NoEnvelope, Loss::LinksCut];
    let is_complete = !is_cut && lone.into_iter().all(|loss| run.tally.get(loss) == 0);
    let written =
        writer.finish(timeline.last.max(stated.unwrap_or(0)), is_complete).map_err(failed)?;
    files.definitions.write(&written.definitions)?;
    files.anchor.write(&written.anchor)?;
    files.folder.bytes = written.folder_bytes;

    run.tally.merge(&written.tally);
    counts[Kind::Link as usize] -= written.other_lines.iter().sum::<u64>();
    let by_kind = Kind::ALL.iter().zip(written.left_out).map(|(&kind, count)| {
        counts[kind as usize] -= count;
        (kind.key(), count)
    });
    let left_out = by_kind
        .chain([("flows", written.other_lines[1])])
        .filter(|&(_, count)| count > 0)
        .collect();
    Ok(Converted { run, timeline, counts, left_out })
}
