//! Writes a job as SQLite exports of Nsight Systems.
//!
//! An export has one host and one clock, and its readers take correlation ids to be unique. So
//! each report of the job gives one, and a merged trace gives one for each rank.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use wakeline_formats::nsys::write::{self, Report, UNWRITTEN};
use wakeline_formats::tables::{Seat, Spot, Table};
use wakeline_model::{Alignment, Error, Job, KindSet, Records, Result};

use crate::Context;
use crate::inputs::Inputs;
use crate::output::{self, Folder, Output, failed};
use crate::sorting::load;
use crate::tabular::Tabular;

pub struct Exported {
    pub job: Tabular,
    pub left_out: Vec<(&'static str, u64)>,
    pub files: usize,
    pub bytes: u64,
}

/// One export is the file `path`. Several lie in a folder of that name.
pub fn convert(
    context: &Context,
    inputs: Inputs,
    alignment: Option<Alignment>,
    (path, replace): (&Path, bool),
) -> Result<Exported> {
    let read = |inputs| Tabular::read(context, inputs, alignment, KindSet::ALL);
    let (job, (files, bytes, replaced)) = if inputs.are_several() {
        let folder = Folder::create(path, replace, is_part)?;
        folder.check_holds_no(&inputs.paths)?;
        let job = read(inputs)?;
        let place = |rank| folder.hidden().join(format!("rank{rank}.sqlite"));
        let written = write_all(context, &job, place, path)?;
        folder.commit(|| context.stop.check())?;
        (job, written)
    } else {
        let file = Output::create(path, replace)?;
        file.check_is_not(inputs.paths.iter().map(PathBuf::as_path))?;
        let job = read(inputs)?;
        let written = write_all(context, &job, |_| file.hidden().into(), path)?;
        output::commit(vec![file], &context.stop)?;
        (job, written)
    };
    let unwritten = Table::all().iter().enumerate().filter(|(_, it)| it.kinds.meets(UNWRITTEN));
    let mut left_out: Vec<_> = unwritten.map(|(index, it)| (it.name, job.rows(index))).collect();
    let groups = job.run.job.sources.iter().map(|about| about.groups.len() as u64).sum();
    left_out.push(("process groups of the flight recorder", groups));
    left_out.push(("process and thread ids above 24 bits (renumbered)", replaced));
    left_out.retain(|&(_, count)| count > 0);
    Ok(Exported { job, left_out, files, bytes })
}

fn is_part(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str());
    let rank = name.and_then(|name| name.strip_prefix("rank")?.strip_suffix(".sqlite"));
    rank.is_some_and(|rank| rank.parse::<u32>().is_ok())
}

enum Failure {
    Output(io::Error),
    Other(Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

/// `place` gives a report's file from its first rank, and messages call it `name`. Gives the
/// number of files, their size, and the number of ids that were replaced.
fn write_all(
    context: &Context,
    job: &Tabular,
    place: impl Fn(u32) -> PathBuf + Sync,
    name: &Path,
) -> Result<(usize, u64, u64)> {
    context.progress.begin("writing", (0..job.chunks.len()).map(|table| job.rows(table)).sum());
    let written = context.map(reports(job), |report| {
        let (path, mut records) = (place(report.ranks[0].number), Records::default());
        let is_own =
            |seat: &Seat| report.seats.binary_search_by_key(&seat.number, |it| it.number).is_ok();
        let world = (&job.run.job, &job.run.catalog, &job.legend);
        let replaced = write::write(&path, world, &report, |add| {
            for chunks in &job.chunks {
                for seats in report.seats.chunk_by(|a, b| a.process == b.process) {
                    let own = &chunks[chunks.partition_point(|it| it.process < seats[0].process)..];
                    for chunk in own.iter().take_while(|it| it.process == seats[0].process) {
                        let loaded = load([chunk.block.clone()], &mut records);
                        loaded.and_then(|()| context.stop.check()).map_err(Failure::Other)?;
                        let rows =
                            records.iter().filter(|it| is_own(job.legend.seat(it.event.track)));
                        rows.into_iter().try_for_each(&mut *add)?;
                        context.progress.advance(chunk.rows as u64);
                    }
                }
            }
            Ok(())
        });
        match replaced.and_then(|replaced| Ok((path.metadata()?.len(), replaced))) {
            Ok(written) => Ok(written),
            Err(Failure::Output(error)) => Err(failed(name, error)),
            Err(Failure::Other(error)) => Err(error),
        }
    })?;
    Ok((written.len(), written.iter().map(|it| it.0).sum(), written.iter().map(|it| it.1).sum()))
}

fn reports(Tabular { run, legend, .. }: &Tabular) -> Vec<Report<'_>> {
    let job: &Job = &run.job;
    let is_merged = job.sources[0].is_merged();
    let key = |rank: usize| if is_merged { rank } else { job.ranks[rank].source };
    // Without a date, the exports still need starts that keep them aligned.
    let origin = job.start_utc_ns.or((is_merged || job.sources.len() > 1).then_some(1));
    let mut reports = BTreeMap::new();
    for (index, rank) in job.ranks.iter().enumerate() {
        let start_utc_ns = origin.map(|ns| ns.saturating_add(job.clocks[rank.source].offset_ns));
        let empty = || Report { ranks: Vec::new(), seats: Vec::new(), start_utc_ns };
        reports.entry(key(index)).or_insert_with(empty).ranks.push(rank);
    }
    for seat in legend.seats() {
        // A GPU's metrics belong to no process, and must stay on its host.
        let on_its_host = match seat.spot {
            Spot::GpuMetrics { gpu } if is_merged => {
                job.ranks.iter().position(|rank| rank.host == job.host_of_gpu(0, gpu))
            }
            _ => None,
        };
        let report = reports.get_mut(&key(on_its_host.unwrap_or(seat.owner)));
        report.expect("each rank has a report").seats.push(seat);
    }
    reports.into_values().collect()
}
