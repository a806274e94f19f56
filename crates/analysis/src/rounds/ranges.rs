//! Follows one process's ranges and launches in time order, to find what lies inside what.

use bytemuck::Zeroable;
use rustc_hash::FxHashMap;
use wakeline_engine::sorting::{Key, SortedRun, by_time, merge};
use wakeline_model::{Error, Event, Family, Flags, Kind, Loss, ProcessId, Record, Result, TrackId};

use super::Rounds;
use super::filter::Window;
use super::nccl::MessageSizes;
use super::worker::Worker;
use crate::analysis::{BatchId, Knowledge, Launch, Operation, Range, RangeId, RangeName};
use crate::view::View;

/// Of the ranges that are open on one thread. Real programs stay below a hundred.
const MAX_OPEN: usize = 10_000;

const LAUNCH_WORDS: usize = size_of::<Launch>() / 8;

/// Work stands at its launch, after the ranges that open then.
#[inline]
pub fn by_launch(record: Record<'_>) -> Key {
    match record.event.kind().family() {
        Family::Gpu => (record.words[0] as i64, i64::MAX),
        _ => by_time(record),
    }
}

/// For each process, the id of its first range. Ids are unique in a job.
pub fn first_ids(view: &View<'_>) -> Vec<u64> {
    let mut processes: Vec<_> = view.run.processes.iter().collect();
    let owners = view.run.owners();
    processes.sort_by_key(|process| {
        // The ranks of a merged trace stand for the reports that it was made of.
        let is_merged = view.run.job.sources[process.source()].is_merged();
        (process.source(), is_merged.then(|| owners[process.id.0 as usize]), process.key.pid)
    });
    let (mut firsts, mut next) = (vec![0; processes.len()], 1);
    for process in processes {
        firsts[process.id.0 as usize] = next;
        next += process.extent.count(Kind::PushPop) + process.extent.count(Kind::StartEnd);
    }
    firsts
}

#[derive(Default)]
struct Thread {
    /// In the order in which they opened. One that has ended stays until all later ones have.
    open: Vec<Range>,
    sizes: MessageSizes,
}

#[inline]
fn holds(range: &Range, end: i64) -> bool {
    end <= range.event.end && !range.event.has(Flags::CHANGES_THREAD)
}

struct Follower<'a> {
    rounds: Rounds<'a>,
    worker: &'a mut Worker,
    window: Window,
    next_id: u64,
    around: Vec<RangeId>,
}

pub(super) fn follow(
    rounds: Rounds<'_>,
    worker: &mut Worker,
    (process, first_id): (ProcessId, u64),
    runs: Vec<SortedRun>,
) -> Result<()> {
    let (view, key) = (rounds.view, rounds.view.run.process(process).key);
    let mut batch = BatchId { process: key, round: 2, number: 0 };
    let mut follower = Follower {
        rounds,
        worker,
        window: rounds.filter.window(key),
        next_id: first_id,
        around: Vec::new(),
    };
    let (mut threads, mut indexes) = (Vec::<Thread>::new(), FxHashMap::default());
    let mut current = (TrackId(u32::MAX), 0);
    merge(runs, by_launch, &view.spool, |record| {
        let launch: Option<&Launch> = (record.event.kind().family() == Family::Gpu)
            .then(|| &bytemuck::cast_slice(&record.words[..LAUNCH_WORDS])[0]);
        let track = launch.map_or(record.event.track, |launch| launch.thread);
        if track != current.0 {
            current = (track, *indexes.entry(track).or_insert(threads.len()));
            threads.resize_with(indexes.len(), Thread::default);
        }
        let thread = &mut threads[current.1];
        match launch {
            Some(launch) => follower.launch(
                thread,
                launch,
                Record { words: &record.words[LAUNCH_WORDS..], ..record },
            ),
            None if record.event.kind() == Kind::Mark => {}
            None => follower.open(thread, record),
        }
        if thread.open.len() > MAX_OPEN {
            follower.close_all_ended(thread, by_launch(record).0);
            if thread.open.len() > MAX_OPEN * 9 / 10 {
                let cause = "has more than 9,000 NVTX ranges open at once on one thread";
                let path = &view.run.job.sources[key.source as usize].path;
                return Err(Error::input(path, cause, "use nvtx_sum, which does not nest them"));
            }
        }
        follower.worker.tick(&mut batch, &view.spool)
    })?;
    threads.iter_mut().for_each(|thread| follower.close(thread, i64::MAX));
    worker.settle(BatchId { number: u64::MAX, ..batch }, &view.spool)
}

impl Follower<'_> {
    #[inline]
    fn report(&mut self, range: &Range, open: &[Range]) {
        if self.window.keeps(range.event.start) {
            self.worker.each(&self.rounds.plan.ranges, |analysis| analysis.range(range, open));
        }
    }

    #[inline]
    fn close(&mut self, thread: &mut Thread, time: i64) {
        while let Some((last, open)) = thread.open.split_last()
            && last.event.end < time
        {
            self.report(last, open);
            thread.open.truncate(open.len());
        }
    }

    /// Ranges that cross or touch keep ended ones below them, which would slow every search.
    #[cold]
    fn close_all_ended(&mut self, thread: &mut Thread, time: i64) {
        for index in
            (0..thread.open.len()).rev().filter(|&index| thread.open[index].event.end < time)
        {
            self.report(&thread.open[index], &thread.open[..index]);
        }
        thread.open.retain(|range| range.event.end >= time);
    }

    #[inline]
    fn open(&mut self, thread: &mut Thread, record: Record<'_>) {
        let event: Event = *record.event;
        self.close(thread, event.start);
        if thread.open.len() >= 16 && self.next_id.is_multiple_of(16) {
            self.close_all_ended(thread, event.start);
        }
        if event.tag != 0 {
            thread.sizes.add(record, self.rounds.view);
        }
        if event.has(Flags::CHANGES_THREAD) && self.rounds.plan.ranged != Default::default() {
            self.worker.tally.add(Loss::ChangesThread, u64::from(self.window.keeps(event.start)));
        }
        let mut range = Range { event, id: self.next_id, ..Range::zeroed() };
        self.next_id += 1;
        let is_parent = |other: &&mut Range| {
            other.event.kind() == Kind::PushPop
                && other.event.tag == event.tag
                && event.end <= other.event.end
        };
        if event.kind() == Kind::PushPop
            && let Some(parent) = thread.open.iter_mut().rev().find(is_parent)
        {
            (range.parent, range.level) = (parent.id, parent.level + 1);
            parent.children += 1;
            parent.child_time = parent.child_time.saturating_add(event.end - event.start);
        }
        thread.open.push(range);
    }

    #[inline]
    fn launch(&mut self, thread: &mut Thread, launch: &Launch, record: Record<'_>) {
        let work = record.event;
        self.close(thread, launch.start);
        self.around.clear();
        for range in thread.open.iter_mut().filter(|range| holds(range, launch.end)) {
            let is_first = range.operations == 0;
            if is_first || (work.start, work.tag) < (range.projected[0], range.first_correlation) {
                (range.projected[0], range.first_track, range.first_correlation) =
                    (work.start, work.track, work.tag);
            }
            range.projected[1] = if is_first { work.end } else { range.projected[1].max(work.end) };
            range.operations += 1;
            self.around.push(RangeId {
                id: range.id,
                end: range.event.end,
                name: RangeName::of(&range.event),
            });
        }
        let message_bytes = work.has(Flags::COMMUNICATION).then(|| thread.sizes.take()).flatten();
        let operation = Operation {
            record,
            launch: Some(launch),
            ranges: &self.around,
            device: self.rounds.view.devices[work.track.0 as usize],
            message_bytes,
        };
        self.worker.show(self.rounds.plan, Knowledge::Ranges, &operation);
    }
}
