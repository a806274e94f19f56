//! Joins a source's CPU samples with their frames.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use wakeline_engine::Run;
use wakeline_engine::sorting::{Key, Shards, SortedRun, Spool, by_time, merge};
use wakeline_model::detail::Frame;
use wakeline_model::{Event, Kind, NameId, ProcessId, Record, Result};

/// As many as a detail can hold.
const MAX_FRAMES: usize = u16::MAX as usize;

/// A sample's detail is these, from the function that was running outwards.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Function {
    pub name: NameId,
    pub module: NameId,
}

/// A sample comes after its frames.
pub fn by_sample(record: Record<'_>) -> Key {
    let is_frame = record.event.kind() == Kind::Frame;
    (
        record.event.tag.into(),
        if is_frame { record.detail::<Frame>().depth.into() } else { i64::MAX },
    )
}

/// Gives the samples by time, each named after the function that was running.
pub fn join(run: &Run, runs: Vec<SortedRun>, spool: &Spool) -> Result<Vec<(ProcessId, SortedRun)>> {
    let (mut joined, mut stack, mut id) = (BTreeMap::new(), Vec::new(), 0);
    merge(runs, by_sample, spool, |record| {
        let event = *record.event;
        if std::mem::replace(&mut id, event.tag) != event.tag {
            stack.clear();
        }
        if event.kind() == Kind::Frame {
            let function = Function { name: event.name, module: record.detail::<Frame>().module };
            stack.extend((stack.len() < MAX_FRAMES).then_some(function));
            return Ok(());
        }
        let process = run.catalog.tracks()[event.track.0 as usize].process;
        let own = joined.entry(process).or_insert_with(|| Shards::new(spool, by_time, 1, u32::MAX));
        let name = stack.first().map_or(NameId::EMPTY, |function| function.name);
        let sample = Event::new(Kind::Sample, event.track, name, (event.start, event.start), 0);
        own.push(0, sample, bytemuck::cast_slice(&stack))
    })?;
    let mut all = Vec::new();
    for (process, shards) in joined {
        all.extend(shards.finish()?.into_iter().map(|(_, run)| (process, run)));
    }
    Ok(all)
}
