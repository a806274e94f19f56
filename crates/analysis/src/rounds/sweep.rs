//! Goes through one process's GPU work by start, with the host events that bear on it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wakeline_engine::sorting::{SortedRun, by_time, merge};
use wakeline_model::{Family, Place, ProcessId, Result, TrackId};

use super::Rounds;
use super::worker::{Stream, Worker};
use crate::analysis::{Device, Merge, Step};
use crate::view::View;

#[derive(Default)]
pub struct Devices {
    devices: Vec<Device>,
    /// For each stream, an index into `devices`.
    indexes: FxHashMap<TrackId, usize>,
}

/// Finds each process's devices, and gives it the file I/O of its report's processes without any.
pub fn prepare(
    view: &View<'_>,
    used: &FxHashMap<TrackId, Device>,
    streams: &mut BTreeMap<(Stream, ProcessId), Vec<SortedRun>>,
) -> FxHashMap<ProcessId, Devices> {
    let mut used: Vec<_> = used.values().map(|stream| (view.site(stream.track), *stream)).collect();
    used.sort_by_key(|(site, _)| match site.place {
        Place::Stream { context, stream, .. } => (site.ordinal(), false, context, stream),
        _ => (site.ordinal(), true, 0, 0),
    });
    let mut all = FxHashMap::<_, Devices>::default();
    for (site, stream) in used {
        let Devices { devices, indexes } = all.entry(site.process).or_default();
        match devices.last_mut() {
            Some(device) if view.site(device.track).ordinal() == site.ordinal() => {
                device.merge(stream)
            }
            _ => devices.push(stream),
        }
        indexes.insert(stream.track, devices.len() - 1);
    }

    let owners = view.run.owners();
    let source = |process: ProcessId| {
        // Of a merged trace, only a rank and its helpers are known to have shared a report.
        let source = view.run.process(process).source();
        (source, view.run.job.sources[source].is_merged().then(|| owners[process.0 as usize]))
    };
    let mut users = FxHashMap::<_, Vec<_>>::default();
    all.keys().for_each(|&process| users.entry(source(process)).or_default().push(process));
    let file_io: Vec<_> = streams.extract_if(.., |key, _| key.0 == Stream::FileIo).collect();
    streams.retain(|(stream, process), _| *stream != Stream::Sweep || all.contains_key(process));
    for ((_, owner), runs) in file_io {
        let is_waiting = |user: &&ProcessId| **user == owner || !all.contains_key(&owner);
        for &user in users.get(&source(owner)).into_iter().flatten().filter(is_waiting) {
            streams.entry((Stream::Sweep, user)).or_default().extend(runs.iter().cloned());
        }
    }
    all
}

pub(super) fn sweep(
    rounds: Rounds<'_>,
    worker: &mut Worker,
    own: &Devices,
    runs: Vec<SortedRun>,
) -> Result<()> {
    let Rounds { plan, view, .. } = rounds;
    worker.each(&plan.sweeps, |analysis| analysis.begin_sweep(&own.devices));
    let mut busy: Vec<_> = own.devices.iter().map(|device| device.first).collect();
    merge(runs, by_time, &view.spool, |record| {
        let event = record.event;
        if event.kind().family() != Family::Gpu {
            let wants = |index: &&usize| {
                plan.needs[**index].sweep.is_some_and(|kinds| kinds.contains(event.kind()))
            };
            plan.sweeps
                .iter()
                .filter(wants)
                .for_each(|&index| worker.analyses[index].host_step(event));
            return Ok(());
        }
        let device = if own.devices.len() == 1 { 0 } else { own.indexes[&event.track] };
        let step = Step { event, device, busy_until: busy[device], detail: record.detail() };
        worker.each(&plan.sweeps, |analysis| analysis.step(&step));
        busy[device] = busy[device].max(event.end);
        Ok(())
    })?;
    worker.each(&plan.sweeps, |analysis| analysis.end_sweep());
    Ok(())
}
