//! Turns a job into rows of spans that never cross, cut into windows of time.
//!
//! 1. `gather` sorts each partition's events into runs, one stream per process and family.
//! 2. `sweep` goes through each stream in time order and hands its events to their windows.
//! 3. `launches` and `messages` pair what the sweeps set aside.
//! 4. A writer asks for each window's edges, in any order and from any thread.

mod communicators;
mod edges;
mod gather;
mod launches;
mod memory;
mod messages;
mod placer;
mod plan;
mod rows;
mod selection;
mod spread;
mod sweep;
mod windows;

use std::collections::BTreeMap;

use parking_lot::Mutex;
use rayon::iter::{ParallelBridge, ParallelIterator};
use wakeline_model::detail::Wait;
use wakeline_model::{Census, Error, Family, Names, ProcessId, Result, Timeline};

use crate::inputs::Inputs;
use crate::sorting::{SortedRun, Spool};
use crate::{Context, Depth, Reading, Run};
pub use edges::{Sorter, Windows};
use gather::Gatherer;
use placer::Placer;
use plan::Plan;
pub use plan::{Axis, axes};
pub use rows::{owners, row};
pub use selection::{CallFilter, DomainFilter, Selection, TimeFilter};
use spread::LeadersIds;
use windows::Buckets;

pub struct Built<C> {
    pub run: Run,
    pub timeline: Timeline,
    /// Of what this process has placed.
    pub census: C,
    /// By kind, of what is shown.
    pub counts: [u64; wakeline_model::Kind::COUNT],
    pub windows: Windows,
    /// In a follower: those of the leader, whose ids the events have.
    pub names: Option<Names>,
}

/// A sorted sequence that one thread goes through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stream {
    Events(ProcessId, Family),
    /// Some of a process's calls and their work, by correlation id.
    Launches(ProcessId, usize),
    /// The sends to some ranks and those ranks' receives.
    Messages(usize),
    /// Waits and CUDA events that have found their thread.
    Waits(ProcessId),
}

type Streams = Vec<(Stream, SortedRun)>;

pub fn build<C: Census>(
    context: &Context,
    mut inputs: Inputs,
    selection: &Selection,
) -> Result<Built<C>> {
    let spool = Spool::new(context);
    let mut kinds = selection.needed_kinds();
    if selection.range.is_some() {
        kinds = kinds.union(wakeline_model::KindSet::NVTX);
    }
    let reading =
        Reading { kinds, alignment: selection.alignment, depth: Depth::Everything, shapes: true };
    let stride = gather::sampling_stride(&inputs);
    let (mut run, gatherers) = Run::read(context, &mut inputs, reading, |catalog| {
        Gatherer::new(&spool, selection, stride, catalog)
    })?;
    let wait_names = Wait::LABELS.map(|label| run.catalog.names.intern(label));
    let gathered = gather::Gathered::join(gatherers);
    drop(spool);

    let team = context.team();
    let ids = LeadersIds::share(team, &mut run.catalog)?;
    let plan = Plan::new((&run, team, ids.as_ref()), selection, &gathered.ranges, wait_names)?;
    let buckets = Buckets::new(context, &plan, &gathered, stride)?;
    let mut streams = gathered.streams;
    streams.retain(|(stream, _)| plan.needs(*stream));
    context.progress.begin("sorting", streams.iter().map(|(_, run)| run.bytes()).sum());
    let idle = Mutex::new(Vec::<Placer<C>>::new());
    let round = |streams| round(context, streams, &plan, (&buckets, &idle));
    // Most families are done after their sweep, so the others' later rounds need not wait for them.
    let (paired, single) = streams.into_iter().partition(|(stream, _)| {
        matches!(
            stream,
            Stream::Events(_, Family::CudaApi | Family::Gpu | Family::Waits | Family::Mpi)
        )
    });
    let pair = |aside| spread::deal_messages(context, &plan, aside).and_then(round).and_then(round);
    let (single, paired) = context.pool.join(|| round(single), || round(paired).and_then(pair));
    single.and(paired)?;
    let placed = context.map(idle.into_inner(), Placer::finish)?;
    let mut placed = placed.into_iter().reduce(placer::Placed::merge).unwrap_or_default();
    spread::add_others(team, &plan, &mut placed)?;
    if placed.extent.is_empty() {
        return Err(nothing_to_show(&run, selection));
    }

    let mut timeline = rows::arrange(plan, &placed);
    ids.iter().for_each(|ids| ids.apply_to_rows(&mut timeline));
    let windows = Windows::new(buckets.finish(), &timeline);
    run.tally.merge(&placed.tally);
    let (census, counts, names) = (placed.census, placed.extent.counts, ids.map(|ids| ids.names));
    Ok(Built { run, timeline, census, counts, windows, names })
}

/// Goes through each stream, and gives the streams that this made for the next round.
fn round<'a, C: Census>(
    context: &Context,
    runs: Streams,
    plan: &'a Plan,
    (buckets, idle): (&'a Buckets, &Mutex<Vec<Placer<'a, C>>>),
) -> Result<Streams> {
    let mut streams = BTreeMap::<_, Vec<_>>::new();
    runs.into_iter().for_each(|(stream, run)| streams.entry(stream).or_default().push(run));
    let sized = |(stream, runs): (_, Vec<SortedRun>)| {
        (runs.iter().map(SortedRun::bytes).sum(), stream, runs)
    };
    let mut tasks: Vec<(u64, _, _)> = streams.into_iter().map(sized).collect();
    // The longest first, so that no thread is left with one at the end.
    tasks.sort_by_key(|&(bytes, ..)| std::cmp::Reverse(bytes));

    let spool = Spool::new(context);
    let made = tasks.into_iter().par_bridge().map(|(bytes, stream, runs)| {
        let mut placer = idle.lock().pop().unwrap_or_else(|| Placer::new(plan, buckets));
        let made = match stream {
            Stream::Events(process, family) => {
                sweep::sweep(process, family, runs, &spool, &mut placer)
            }
            Stream::Launches(process, shard) => {
                launches::pair(process, shard, runs, &spool, &mut placer)
            }
            Stream::Messages(_) => messages::pair(runs, &spool, &mut placer).map(|()| Vec::new()),
            Stream::Waits(_) => {
                launches::place_waits(runs, &spool, &mut placer).map(|()| Vec::new())
            }
        };
        placer.end_stream();
        idle.lock().push(placer);
        context.progress.advance(if let Stream::Events(..) = stream { bytes } else { 0 });
        made
    });
    Ok(made.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// Paraver refuses a trace without records, and an empty picture would pass for an idle job.
fn nothing_to_show(run: &Run, selection: &Selection) -> Error {
    let mut cause = String::from("the inputs hold no events");
    let mut remedy = "profile again, with the program's APIs named in `nsys profile --trace`";
    if *selection != Selection::default() && !run.extent().is_empty() {
        cause = "the selection leaves no events".into();
        remedy = "widen it; `wakeline info` shows the kinds of events, the ranks and the time span";
    }
    let mut said: Vec<_> = run.job.sources.iter().flat_map(|about| &about.diagnostics).collect();
    said.sort();
    said.dedup_by_key(|diagnostic| &diagnostic.text);
    for diagnostic in said.into_iter().take(5) {
        cause +=
            &format!("\n  the profiler said: {}", wakeline_model::text::one_line(&diagnostic.text));
    }
    Error::request(cause, remedy)
}
