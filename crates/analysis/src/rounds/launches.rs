//! Joins one bucket's GPU work with the calls that launched it.

use rustc_hash::FxHashMap;
use wakeline_engine::sorting::{Block, by_time, load};
use wakeline_model::detail::words;
use wakeline_model::{Event, Flags, Kind, Loss, NameId, Place, ProcessId, Records, Result};

use super::worker::{Stream, Worker};
use super::{Rounds, ranges};
use crate::analysis::{BatchId, Device, Knowledge, Launch, Merge, Operation, StepDetail, Traits};
use crate::keep::IDS_PER_BUCKET;

/// One thread's buffers.
#[derive(Default)]
pub struct Joiner {
    records: Records,
    calls: Vec<(u32, Launch)>,
    /// For each id of the bucket, the index of its first call, or any index if it has none.
    firsts: Vec<u32>,
    traits: FxHashMap<NameId, Traits>,
    for_ranges: Records,
    for_sweep: Records,
    detail: Vec<u64>,
}

fn traits_of(name: &str) -> Traits {
    const DRAINS: [&str; 5] = [
        "cudaDeviceSynchronize",
        "cudaStreamSynchronize",
        "cudaThreadSynchronize",
        "cuCtxSynchronize",
        "cuStreamSynchronize",
    ];
    const ALLOCATES: [&str; 12] = [
        "cudaMalloc",
        "cudaHostMalloc",
        "cudaHostFree",
        "cudaFree",
        "cudaHostAlloc",
        "cudaHostRegister",
        "cudaHostUnregister",
        "cuMemAlloc",
        "cuMemFree",
        "cuMemHostAlloc",
        "cuMemHostRegister",
        "cuMemHostUnregister",
    ];
    // HIP's calls are CUDA's by another name.
    let name = name.strip_prefix("hip").map_or(name.into(), |rest| format!("cuda{rest}"));
    let begins = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    let all = [
        (name.contains("Memcpy"), Traits::COPIES),
        (name.contains("Memset"), Traits::SETS),
        (name.contains("Async"), Traits::IS_ASYNC),
        (name.contains("Graph"), Traits::STARTS_GRAPH),
        (begins(&DRAINS), Traits::DRAINS),
        (
            begins(&ALLOCATES) && !name.contains("Async") && !name.contains("Pool"),
            Traits::ALLOCATES,
        ),
    ];
    Traits(all.iter().filter(|(holds, _)| *holds).map(|(_, traits)| traits.0).sum())
}

/// Sorts the calls by id and start, less those inside another call with their id.
fn index(calls: &mut Vec<(u32, Launch)>, firsts: &mut Vec<u32>) {
    calls.sort_by_key(|(id, call)| (*id, call.start, !call.end));
    calls.dedup_by(|(id, call), (outer_id, outer)| {
        id == outer_id && call.thread == outer.thread && call.end <= outer.end
    });
    firsts.resize(IDS_PER_BUCKET as usize, 0);
    calls
        .iter()
        .enumerate()
        .rev()
        .for_each(|(at, (id, _))| firsts[(id % IDS_PER_BUCKET) as usize] = at as u32);
}

/// Ids are not unique: of several calls, the last that began in time, or else the first.
#[inline]
fn find<'a>(calls: &'a [(u32, Launch)], firsts: &[u32], work: &Event) -> Option<&'a Launch> {
    let own = calls.get(firsts[(work.tag % IDS_PER_BUCKET) as usize] as usize..)?;
    let is_own = |&(id, _): &(u32, Launch)| id == work.tag;
    own.first().filter(|call| is_own(call))?;
    let began = match own.get(1).is_some_and(is_own) {
        true => own.partition_point(|call| is_own(call) && call.1.start <= work.start),
        false => 0,
    };
    Some(&own[began.saturating_sub(1)].1)
}

pub(super) fn join(
    rounds: Rounds<'_>,
    worker: &mut Worker,
    (process, bucket): (ProcessId, u32),
    blocks: Vec<Block>,
) -> Result<()> {
    let Rounds { plan, view, filter } = rounds;
    let key = view.run.process(process).key;
    let (window, mut joiner) = (filter.window(key), std::mem::take(&mut worker.joiner));
    let Joiner { records, calls, firsts, traits, for_ranges, for_sweep, detail } = &mut joiner;
    load(blocks, records)?;
    calls.clear();
    for_ranges.clear();
    for_sweep.clear();

    for event in
        records.iter().map(|record| record.event).filter(|event| event.kind() == Kind::CudaApi)
    {
        let traits = *traits.entry(event.name).or_insert_with(|| traits_of(view.text(event.name)));
        if event.tag != 0 {
            calls.push((
                event.tag,
                Launch {
                    start: event.start,
                    end: event.end,
                    name: event.name,
                    thread: event.track,
                    traits,
                },
            ));
        }
        if traits.has(Traits(Traits::DRAINS.0 | Traits::ALLOCATES.0)) && window.keeps(event.start) {
            worker.each(&plan.calls, |analysis| analysis.call(event, traits));
            if traits.has(Traits::ALLOCATES) && plan.swept.contains(Kind::CudaApi) {
                for_sweep.push(*event, &[]);
            }
        }
    }
    index(calls, firsts);

    let mut stream: Option<Device> = None;
    for record in records.iter().filter(|record| record.event.kind() != Kind::CudaApi) {
        let (event, launch) = (record.event, find(calls, firsts, record.event));
        if !window.keeps_launched(event.start, launch.map_or(event.start, |launch| launch.start)) {
            continue;
        }
        let operation = Operation::bare(record, launch);
        worker.show(plan, Knowledge::Launch, &operation);
        match launch {
            Some(launch) if plan.ranged.contains(event.kind()) => {
                detail.clear();
                detail.extend_from_slice(words(launch));
                detail.extend_from_slice(record.words);
                for_ranges.push(*event, detail);
            }
            Some(_) => {}
            None => {
                let is_migration = matches!(view.site(event.track).place, Place::Migrations { .. });
                worker.tally.add(Loss::Unattributed, u64::from(!is_migration));
                worker.show(plan, Knowledge::Ranges, &operation);
            }
        }
        if !plan.sweeps.is_empty() {
            for_sweep.push(*event, words(&step_detail(&operation)));
            let has_compute = matches!(event.kind(), Kind::Kernel | Kind::Graph)
                && !event.has(Flags::COMMUNICATION);
            let used =
                Device { track: event.track, first: event.start, last: event.end, has_compute };
            match &mut stream {
                Some(stream) if stream.track == used.track => stream.merge(used),
                _ => stream
                    .replace(used)
                    .into_iter()
                    .for_each(|stream| worker.aside.note_use(stream)),
            }
        }
    }
    stream.into_iter().for_each(|stream| worker.aside.note_use(stream));

    let sequence = 1 << 40 | u64::from(bucket);
    worker.aside.put(
        (Stream::Ranges, process),
        (for_ranges, ranges::by_launch),
        sequence,
        &view.spool,
    )?;
    worker.aside.put((Stream::Sweep, process), (for_sweep, by_time), sequence, &view.spool)?;
    worker.joiner = joiner;
    worker.settle(BatchId { process: key, round: 1, number: bucket.into() }, &view.spool)
}

fn step_detail(operation: &Operation<'_>) -> StepDetail {
    let own_launch = operation.launch.filter(|launch| !launch.traits.has(Traits::STARTS_GRAPH));
    let copy = (operation.record.event.kind() == Kind::Memcpy).then(|| operation.transfer());
    let crossing = copy.filter(|copy| matches!(copy.copy_kind, 1..=4 | 10..=13));
    StepDetail {
        launch_end: own_launch.map_or(i64::MIN, |launch| launch.end),
        moved_bytes: crossing.map_or(StepDetail::NO_COPY, |copy| copy.bytes),
    }
}
