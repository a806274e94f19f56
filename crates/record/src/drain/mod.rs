//! Empties the pool into the journal.

mod processes;

use std::sync::atomic::Ordering::Relaxed;

pub use processes::Processes;
use wakeline_model::Loss;
use wakeline_model::words::counted;
use wakeline_pool::{Owner, Pool, Seen};
use wakeline_wire::events::Event;

use crate::clock::Clock;
use crate::counters::Readings;
use crate::functions::Functions;
use crate::journal::Journal;
use crate::pairing::{Emitter, Pairing};

pub struct Drain {
    pool: Pool,
    pub clock: Clock,
    began: i64,
    pub journal: Journal,
    pub processes: Processes,
    pub functions: Functions,
    pub readings: Readings,
    pairing: Pairing,
    /// By block: its ticket, and how many of its words have been read.
    progress: Vec<(u64, usize)>,
    seen: Vec<Seen>,
    words: Vec<u64>,
}

/// An [`Emitter`] that borrows all of a drain but its pairing and its buffers.
macro_rules! emitter {
    ($drain:ident) => {
        emitter!(
            $drain,
            &mut $drain.journal,
            |journal: &mut Journal, owner: Owner, event: &Event<'_, &[u8]>| {
                $drain.processes.define(journal, owner, event)
            }
        )
    };
    ($drain:ident, $journal:expr, $define:expr) => {
        &mut Emitter {
            pool: $drain.pool,
            clock: &$drain.clock,
            began: $drain.began,
            journal: $journal,
            functions: &mut $drain.functions,
            readings: &mut $drain.readings,
            define: $define,
            values: Vec::new(),
        }
    };
}

fn ignore(_: &mut Journal, _: Owner, _: &Event<'_, &[u8]>) {}

impl Drain {
    pub fn new(pool: Pool, clock: Clock, journal: Journal, processes: Processes) -> Self {
        let (functions, readings, pairing, progress, seen, words) = Default::default();
        Self {
            pool,
            clock,
            began: journal.now,
            journal,
            processes,
            functions,
            readings,
            pairing,
            progress,
            seen,
            words,
        }
    }

    /// Reads all that was logged before this call.
    pub fn pass(&mut self) {
        // A process that is gone by now has logged all that it ever will.
        let gone = self.processes.take_gone();
        let mut seen = std::mem::take(&mut self.seen);
        self.pool.survey(&mut seen);
        self.journal.now = self.clock.read();
        for block in &seen {
            self.read(block);
            if block.is_sealed || gone.contains(&block.owner.image) {
                self.pool.release(block.index);
            }
            if self.journal.is_full() {
                self.flush();
            }
        }
        self.seen = seen;
        self.pairing.settle(emitter!(self));

        let now = self.journal.now;
        if !gone.is_empty() {
            self.pairing.cut(now, |owner| gone.contains(&owner.image), emitter!(self));
        }
        for stop in std::mem::take(&mut self.processes.windows.stops) {
            let is_off = |owner: Owner| !self.processes.windows.is_on(Some(owner.pid), stop);
            self.pairing.cut(stop, is_off, emitter!(self, &mut self.journal, ignore));
        }
        let header = self.pool.header();
        header.ns_per_tick.store(self.clock.ns_per_tick().to_bits(), Relaxed);
        for (loss, counter) in [
            (Loss::BufferFull, &header.dropped),
            (Loss::Interrupted, &header.interrupted),
            (Loss::NamesFull, &header.unnamed),
        ] {
            self.journal.lose(loss, counter.swap(0, Relaxed));
        }
    }

    fn read(&mut self, block: &Seen) {
        if self.progress.len() <= block.index {
            self.progress.resize(block.index + 1, (0, 0));
        }
        let (ticket, read) =
            std::mem::replace(&mut self.progress[block.index], (block.ticket, block.filled));
        self.pool.copy(block, if ticket == block.ticket { read } else { 0 }, &mut self.words);
        let is_wanted = |&(_, start): &(_, u64)| {
            self.processes.windows.is_on_since(block.owner.pid, self.clock.of_ticks(start))
        };
        let wait = block.wait.filter(|_| !block.is_sealed).filter(is_wanted);
        self.pairing.add(block.owner, &self.words, wait, emitter!(self));
    }

    pub fn flush(&mut self) {
        let now = self.journal.now;
        self.journal.flush(|journal| self.pairing.list_open(now, emitter!(self, journal, ignore)));
    }

    /// What is still open stays unfinished.
    pub fn finish(&mut self) {
        self.pass();
        self.pairing.settle(emitter!(self));
        self.pairing.cut(self.journal.now, |_| true, emitter!(self));
        self.functions.finish(self.pool, &mut self.journal);
        if self.readings.missed > 0 {
            let regions = counted(self.readings.missed, "region");
            self.journal.warn(format!(
                "{regions} got no counters: they could not be opened or read; try fewer"
            ));
        }
        self.flush();
    }
}
