//! Gives each track that has events a row in its rank's task.

use rustc_hash::FxHashMap;
use wakeline_model::{
    Kind, Place, ProcessKey, Row, RowKind, RowPosition, Task, Timeline, Track, TrackId,
};

use super::placer::Placed;
use super::plan::Plan;
use crate::{Run, is_mpi_domain};

pub fn arrange<C>(plan: Plan, placed: &Placed<C>) -> Timeline {
    let extra = std::mem::take(&mut *plan.extra_tracks.lock());
    let origins: FxHashMap<_, _> =
        extra.into_iter().map(|(origin, track)| (track, origin)).collect();
    let mut by_rank = vec![Vec::new(); plan.shown_ranks.len()];
    for &track in &placed.tracks {
        let (base, lane) = origins.get(&track).copied().unwrap_or((track, 0));
        by_rank[plan.owners[base.0 as usize]]
            .push((row(plan.run, plan.owners[base.0 as usize], base, lane), track));
    }

    let count = origins.keys().map(|track| track.0 as usize + 1).max().unwrap_or(plan.owners.len());
    let mut positions = vec![RowPosition::default(); count];
    let (mut tasks, selection) = (Vec::new(), plan.selection);
    let shows_mpi_twice = [Kind::Mpi, Kind::PushPop].iter().all(|&k| selection.kinds.contains(k))
        && plan
            .domains
            .iter()
            .any(|domain| is_mpi_domain(domain) && selection.domains.passes(domain));
    for (rank, mut tracks) in
        by_rank.into_iter().enumerate().filter(|&(rank, _)| plan.shown_ranks[rank])
    {
        tracks.sort_by(|a, b| a.0.cmp(&b.0));
        let mut rows = Vec::new();
        for (row, track) in tracks {
            if rows.last() != Some(&row) {
                rows.push(row);
            }
            positions[track.0 as usize] =
                RowPosition { task: tasks.len() as u32, row: rows.len() as u32 - 1 };
        }
        if rows.is_empty() {
            let kind = RowKind::Thread { secondary: false, tid: 0, name: None };
            rows.push(Row { helper: None, kind, lane: 0 });
        }
        let process = plan.run.job.ranks[rank].process.map(|id| plan.run.process(id));
        let mpi_twice = shows_mpi_twice && process.is_some_and(|process| process.mpi_ranges > 0);
        tasks.push(Task { rank, rows, mpi_twice });
    }
    let (first, last) = (placed.extent.first, placed.extent.last);
    let is_cut = plan.axes.iter().any(|axis| axis.cut.start > 0);
    Timeline {
        tasks,
        positions,
        domains: plan.domains,
        communicators: plan.groups.all,
        first,
        last,
        is_cut,
    }
}

/// `owner` is the track's entry in [`owners`].
pub fn row(run: &Run, owner: usize, track: TrackId, lane: u32) -> Row {
    let (job, catalog) = (&run.job, &run.catalog);
    let track = catalog.tracks()[track.0 as usize];
    let process @ ProcessKey { source, pid } = track.key.process;
    let number = |gpu| job.device(source as usize, gpu).map_or(gpu, |device| device.number);
    let device = |ordinal| number(job.sources[source as usize].gpu_of(pid, ordinal));
    let kind = match track.key.place {
        Place::Thread { tid } => {
            let name = catalog.thread(process, tid).0.map(String::from);
            RowKind::Thread { secondary: tid != pid, tid, name }
        }
        Place::UnknownThread => RowKind::UnknownThread,
        Place::Stream { ordinal, context, stream } => {
            RowKind::Stream { device: device(ordinal), stream, context, ordinal }
        }
        Place::Migrations { ordinal } => RowKind::Migrations { device: device(ordinal), ordinal },
        Place::DeviceMemory { ordinal } => RowKind::Metrics { device: device(ordinal) },
        Place::GpuMetrics { gpu } => RowKind::Metrics { device: number(gpu) },
        Place::Counters { label } => RowKind::Counters { label: catalog.names.text(label).into() },
    };
    let is_hardware = matches!(track.key.place, Place::GpuMetrics { .. } | Place::Counters { .. });
    let is_helper = !is_hardware && job.ranks[owner].process != Some(track.process);
    Row { helper: is_helper.then_some(pid), kind, lane }
}

/// For each track, an index into the job's ranks. A GPU's metrics go with the first of their
/// report's ranks that uses that GPU.
pub fn owners(run: &Run) -> Vec<usize> {
    let (of_process, mut of_gpu) = (run.owners(), FxHashMap::default());
    for (index, rank) in run.job.ranks.iter().enumerate() {
        for &gpu in rank.process.iter().flat_map(|&id| &run.process(id).gpus) {
            of_gpu.entry((rank.source as u32, gpu)).or_insert(index);
        }
    }
    let owner = |track: &Track| {
        let user = match track.key.place {
            Place::GpuMetrics { gpu } => of_gpu.get(&(track.key.process.source, gpu)).copied(),
            _ => None,
        };
        user.unwrap_or(of_process[track.process.0 as usize])
    };
    run.catalog.tracks().iter().map(owner).collect()
}
