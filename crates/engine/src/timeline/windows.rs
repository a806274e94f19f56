//! Collects events by window of time, so that each window can be sorted on its own.

use parking_lot::Mutex;
use wakeline_model::{Event, Flags, Kind, Records, Result};

use super::gather::Gathered;
use super::plan::Plan;
use crate::Context;
use crate::sorting::{Block, Spool};

/// A window's events, their edges and their text then stay in a core's cache.
const EVENTS_PER_WINDOW: usize = 3072;

/// Each stream leaves about one block in each window, and all blocks are listed in memory.
const MAX_BLOCKS: usize = 1 << 20;

/// However many streams there are, a window must fit in memory.
const MAX_EVENTS_PER_WINDOW: usize = 1 << 20;

/// What one thread holds back, to put it away in large writes.
const HELD_BYTES: usize = 2 << 20;

pub struct Buckets<'a> {
    /// The time at which each window begins, and then one that is never reached.
    bounds: Vec<i64>,
    spool: Spool<'a>,
    blocks: Mutex<Vec<Vec<Block>>>,
}

impl<'a> Buckets<'a> {
    pub fn new(
        context: &'a Context,
        plan: &Plan,
        gathered: &Gathered,
        stride: usize,
    ) -> Result<Self> {
        let shown = gathered.samples.iter().filter(|(process, _)| plan.shows(*process));
        let place = |&(process, time): &(_, i64)| {
            let axis = plan.axis(process);
            Some(time + axis.offset).filter(|time| axis.cut.contains(time))
        };
        let mut times = plan.team.pool(shown.filter_map(place).collect())?;
        times.sort_unstable();
        let streams = gathered.streams.iter().map(|(stream, _)| stream);
        let streams = streams.collect::<std::collections::BTreeSet<_>>().len();
        let streams = plan.team.agree(streams, |all, more| *all += more)?.max(1);
        let most = (MAX_BLOCKS / streams).max(64).max(times.len() * stride / MAX_EVENTS_PER_WINDOW);
        let step = EVENTS_PER_WINDOW.div_ceil(stride).max(times.len().div_ceil(most));
        let inner = times.into_iter().step_by(step).skip(1);
        let mut bounds: Vec<_> = [i64::MIN].into_iter().chain(inner).chain([i64::MAX]).collect();
        bounds.dedup();
        let blocks = Mutex::new((1..bounds.len()).map(|_| Vec::new()).collect());
        Ok(Self { bounds, spool: Spool::new(context), blocks })
    }

    pub fn finish(self) -> Vec<Vec<Block>> {
        self.blocks.into_inner()
    }
}

/// One thread's way into the buckets. Its events keep their order within each window.
pub struct Distributor<'a> {
    buckets: &'a Buckets<'a>,
    held: Vec<Records>,
    held_bytes: usize,
    /// The windows that hold something.
    touched: Vec<usize>,
    spare: Vec<Records>,
    current: usize,
}

impl<'a> Distributor<'a> {
    pub fn new(buckets: &'a Buckets) -> Self {
        let held = vec![Records::default(); buckets.bounds.len() - 1];
        Self { buckets, held, held_bytes: 0, touched: Vec::new(), spare: Vec::new(), current: 0 }
    }

    #[inline]
    fn window(&self, time: i64) -> usize {
        let bounds = &self.buckets.bounds;
        if (bounds[self.current]..bounds[self.current + 1]).contains(&time) {
            return self.current;
        }
        bounds.partition_point(|&bound| bound <= time) - 1
    }

    /// A span that ends in another window than it begins in goes to both.
    #[inline]
    pub fn add(&mut self, event: Event, detail: &[u64]) -> Result<()> {
        self.current = self.window(event.start);
        let last = if event.kind() == Kind::Link { self.current } else { self.window(event.end) };
        self.hold(self.current, event.flagged(Flags::ENDS_LATER, last != self.current), detail);
        if last != self.current {
            self.hold(last, event.flagged(Flags::BEGAN_EARLIER, true), detail);
        }
        if self.held_bytes >= HELD_BYTES { self.flush() } else { Ok(()) }
    }

    #[inline]
    fn hold(&mut self, window: usize, event: Event, detail: &[u64]) {
        if self.held[window].is_empty() {
            self.touched.push(window);
            self.held[window] = self.spare.pop().unwrap_or_default();
        }
        self.held[window].push(event, detail);
        self.held_bytes += size_of::<Event>() + size_of_val(detail);
    }

    pub fn flush(&mut self) -> Result<()> {
        self.touched.sort_unstable();
        let file = |window: usize| Spool::file_for(window, self.held.len());
        for windows in self.touched.chunk_by(|&a, &b| file(a) == file(b)) {
            let pieces: Vec<_> = windows.iter().map(|&window| self.held[window].words()).collect();
            let made = self.buckets.spool.put_in(file(windows[0]), &pieces)?;
            let mut blocks = self.buckets.blocks.lock();
            windows.iter().zip(made).for_each(|(&window, block)| blocks[window].push(block));
        }
        // Buffers are reused, but only as many as this flush's worth of bytes.
        self.spare.clear();
        let mut room = 2 * HELD_BYTES;
        for window in self.touched.drain(..) {
            let mut words = std::mem::take(&mut self.held[window]).into_words();
            words.clear();
            room = room.saturating_sub(words.capacity() * 8);
            self.spare.extend((room > 0).then(|| Records::from_words(words)));
        }
        self.held_bytes = 0;
        Ok(())
    }
}
