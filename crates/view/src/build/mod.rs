//! Makes a run's index.
//!
//! 1. `gather` sorts each partition's events into runs, and `preview` sketches them.
//! 2. `stacks` gives CPU samples their frames.
//! 3. `sweep` goes through each process in time order and deals its events to the lanes of `rows`,
//!    while `heat` follows what it is doing.
//! 4. `launches` pairs its calls with their work, and `projection` puts its ranges on the GPU.
//! 5. `tree` orders the rows.

mod details;
mod gather;
mod heat;
mod labels;
mod launches;
pub mod preview;
mod projection;
mod rows;
mod stacks;
mod sweep;
mod tree;

use std::collections::BTreeMap;

use parking_lot::Mutex;
use wakeline_engine::inputs::Inputs;
use wakeline_engine::sorting::{SortedRun, Spool};
use wakeline_engine::timeline::{Axis, Selection, axes, owners, row};
use wakeline_engine::{Context, Depth, Reading, Run};
use wakeline_model::text::grouped;
use wakeline_model::{
    Alignment, Domain, Error, Kind, KindSet, ProcessId, Result, Row, RowKind, TrackId,
};

use crate::index::store::{Pen, Store};
use crate::index::{About, Content, Directory, Index, MAX_TIME};
use gather::{Gatherer, Stream};
use labels::Labels;
use preview::Preview;
pub use projection::Projected;
pub use stacks::Function;

/// Waits and CUDA events show as the calls that made them; messages come from the matching.
const KINDS: KindSet = KindSet::ALL.without(KindSet::of(&[
    Kind::Sync,
    Kind::CudaEvent,
    Kind::Link,
    Kind::Reading,
    Kind::CallPath,
]));

/// What every process's sweep needs.
pub struct Plan<'a> {
    run: &'a Run,
    /// By source.
    axes: Vec<Axis>,
    /// By track: an index into the job's ranks, and its place there.
    places: Vec<(usize, Row)>,
    /// By process.
    tracks: Vec<Vec<TrackId>>,
    /// By a range's tag.
    domains: Vec<Domain>,
    labels: Labels,
}

pub struct Recipe<'a> {
    pub alignment: Option<Alignment>,
    pub describe: fn(&Run) -> About,
    pub preview: &'a Mutex<Preview>,
}

pub fn build(
    context: &Context,
    mut inputs: Inputs,
    store: Store,
    recipe: &Recipe,
) -> Result<Index> {
    let spool = Spool::new(context);
    recipe.preview.lock().begin(inputs.descriptions().map(|about| &*about.path));
    let reading = Reading {
        // With readings, Extrae's OpenMP and pthread records come as spans.
        kinds: KINDS.with(Kind::Reading),
        alignment: recipe.alignment,
        depth: Depth::Everything,
        shapes: true,
    };
    let gatherer = |_: &mut _| Gatherer::new(&spool, recipe.preview);
    let (mut run, gatherers) = Run::read(context, &mut inputs, reading, gatherer)?;
    let (mut streams, mut samples) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for (stream, sorted) in gatherers.into_iter().flat_map(|gatherer| gatherer.runs) {
        match stream {
            Stream::Events(process) => streams.entry(process).or_default().push(sorted),
            Stream::Stacks(source) => samples.entry(source).or_default().push(sorted),
        }
    }
    let stacked =
        context.map(samples.into_values().collect(), |runs| stacks::join(&run, runs, &spool))?;
    for (process, sorted) in stacked.into_iter().flatten() {
        streams.entry(process).or_default().push(sorted);
    }
    drop(spool);

    let mut directory = frame(&run)?;
    let labels = Labels::new(&mut run);
    let plan = Plan::new(&run, directory.origin, labels);
    let swept = sweep_all(context, &plan, streams, &store)?;
    let (mut tally, mut too_deep) = (run.tally.clone(), 0);
    for one in &swept {
        tally.merge(&one.tally);
        (directory.events, too_deep) = (directory.events + one.events, too_deep + one.too_deep);
        directory.has_talk |= one.has_talk;
    }
    tree::arrange(&plan, swept, &mut directory);
    directory.name_bounds.push(0);
    for name in run.catalog.names.iter() {
        directory.text += name;
        directory.name_bounds.push(directory.text.len());
    }
    run.tally = tally;
    directory.about = (recipe.describe)(&run);
    directory.about.warnings.extend((too_deep > 0).then(|| {
        let (count, most) = (grouped(too_deep), grouped(rows::MAX_DEPTH as u64));
        format!("{count} spans are not drawn: {most} others were open on their row")
    }));
    directory.about.notes.extend((directory.origin != 0).then(|| {
        format!("events lie before time 0, as in `stats`; `info`, `convert` and `efficiency` add {} ns to all times", grouped(directory.origin))
    }));
    Index::seal(store, directory)
}

/// A directory with the run's times.
fn frame(run: &Run) -> Result<Directory> {
    let (extent, path) = (run.extent(), &run.job.sources[0].path);
    if extent.is_empty() {
        let remedy = "`wakeline info` shows what it holds, and what the profiler said";
        return Err(Error::request(format!("{path:?} holds no events"), remedy));
    }
    let origin = if let [only] = run.job.clocks[..] { only.offset_ns } else { 0 };
    let (first, last) = (extent.first - origin, extent.last - origin);
    if last >= MAX_TIME {
        let cause = format!("the events of {path:?} and the other inputs span more than 52 days");
        return Err(Error::request(cause, "name the files of one run, or pass `--align none`"));
    }
    Ok(Directory { origin, first, last, ..Directory::default() })
}

impl<'a> Plan<'a> {
    fn new(run: &'a Run, origin: i64, labels: Labels) -> Self {
        let moved =
            |axis: Axis| Axis { offset: axis.offset - origin, last: axis.last - origin, ..axis };
        let place = |(owner, track)| (owner, row(run, owner, TrackId(track), 0));
        let mut tracks = vec![Vec::new(); run.processes.len()];
        for (track, id) in run.catalog.tracks().iter().zip(0..) {
            tracks[track.process.0 as usize].push(TrackId(id));
        }
        Self {
            run,
            tracks,
            axes: axes(run, &Selection::default()).into_iter().map(moved).collect(),
            places: owners(run).into_iter().zip(0..).map(place).collect(),
            domains: run.catalog.domains().map(|(domain, _)| domain).collect(),
            labels,
        }
    }

    /// The number of the GPU that a track of work is on.
    #[inline]
    fn device(&self, track: TrackId) -> Option<u32> {
        match self.places[track.0 as usize].1.kind {
            RowKind::Stream { device, .. } | RowKind::Migrations { device, .. } => Some(device),
            _ => None,
        }
    }
}

/// In an order that does not depend on the threads, as a link to a view names lanes by number.
fn sweep_all(
    context: &Context,
    plan: &Plan,
    streams: BTreeMap<ProcessId, Vec<SortedRun>>,
    store: &Store,
) -> Result<Vec<sweep::Swept>> {
    let bytes = |runs: &[SortedRun]| runs.iter().map(SortedRun::bytes).sum::<u64>();
    let mut tasks: Vec<_> = streams.into_iter().collect();
    tasks.sort_by_cached_key(|(_, runs)| std::cmp::Reverse(bytes(runs)));
    context.progress.begin("indexing", tasks.iter().map(|(_, runs)| bytes(runs)).sum());
    let (spool, pens) = (Spool::new(context), Mutex::new(Vec::new()));
    let mut swept = context.map(tasks, |(process, runs)| {
        let pen = pens.lock().pop().unwrap_or_else(|| Pen::new(store));
        let (swept, pen) = sweep::sweep(plan, process, runs, &spool, pen)?;
        pens.lock().push(pen);
        Ok(swept)
    })?;
    pens.into_inner().iter_mut().try_for_each(Pen::flush)?;
    let lanes = swept.iter_mut().flat_map(|one| &mut one.lanes);
    let maps = lanes.filter_map(|lane| {
        if let Content::Heat(map) = &mut lane.content { Some(Mutex::new(map)) } else { None }
    });
    let maps: Vec<_> = maps.collect();
    let store_dense = |pen: &mut _, at: usize| maps[at].lock().store_dense(store, pen);
    let mut pens = context.for_each(context.jobs(), maps.len(), || Pen::new(store), store_dense)?;
    pens.iter_mut().try_for_each(Pen::flush)?;
    swept.sort_by_key(|one| plan.run.process(one.process).key);
    Ok(swept)
}
