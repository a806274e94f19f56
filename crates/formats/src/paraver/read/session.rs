//! One reading of a trace, from its first partition to its last.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use parking_lot::{Condvar, Mutex};
use wakeline_model::text::grouped;
use wakeline_model::{Collector, Error, Kind, KindSet, Loss, Result, UnreadTable};

use super::Trace;
use super::decode::{Counts, Decoder};
use super::file::Failure;
use super::launches::Launches;
use super::meanings::{CYCLES, INSTRUCTIONS, Meaning};
use super::output::{Output, Tracks};
use super::stitch::{Draft, MAX_OPEN, Stitcher};
use super::vocabulary::Vocabulary;

/// Types that the `.pcf` lacks are named up to this many.
const MAX_UNLISTED: usize = 100;

pub struct Session {
    pub wanted: KindSet,
    pub tracks: Tracks,
    pub vocabulary: Vocabulary,
    pub launches: Option<Arc<Launches>>,
    state: Mutex<State>,
    turned: Condvar,
}

/// What the partitions so far add up to.
#[derive(Default)]
struct State {
    next: usize,
    has_failed: bool,
    /// Of the preparations, until the first partition reports it.
    error: Option<Error>,
    lines: u64,
    counts: Counts,
    stitcher: Stitcher,
}

/// Lets the later partitions go on if this one fails, also by a panic.
struct Alarm<'a>(&'a Session);

impl Drop for Alarm<'_> {
    fn drop(&mut self) {
        self.0.state.lock().has_failed = true;
        self.0.turned.notify_all();
    }
}

impl Session {
    pub fn new(trace: &Trace, out: &mut Collector<'_>) -> Self {
        let (launches, error) = match launches(trace, out.wanted) {
            Ok(launches) => (launches, None),
            Err(error) => (None, Some(error)),
        };
        Self {
            wanted: out.wanted,
            tracks: Tracks::new(&trace.layout, out),
            vocabulary: Vocabulary::new(trace, out),
            launches,
            state: Mutex::new(State { error, ..State::default() }),
            turned: Condvar::new(),
        }
    }

    pub fn read(&self, trace: &Trace, partition: usize, out: &mut Collector<'_>) -> Result<()> {
        thread_local!(static DRAFT: RefCell<Draft> = RefCell::default());
        if self.state.lock().has_failed {
            return Ok(());
        }
        DRAFT.with_borrow_mut(|spare| {
            let alarm = Alarm(self);
            let from = trace.file.body().start + partition as u64 * trace.partition_bytes;
            let mut decoder = Decoder::new(Output::new(trace, self, out), std::mem::take(spare));
            let lines =
                trace.file.chunks(from..from + trace.partitions[partition].bytes, |chunk| {
                    decoder.chunk(chunk).map(ControlFlow::Continue)
                });
            let Decoder { mut output, counts, mut draft, .. } = decoder;

            let mut state = self.state.lock();
            self.turned.wait_while(&mut state, |state| state.next < partition && !state.has_failed);
            if state.has_failed {
                return Ok(());
            }
            state.error.take().map_or(Ok(()), Err)?;
            state.lines += lines.map_err(|failure| match failure {
                Failure::Damaged(index, damage) => {
                    trace.file.damaged(trace.file.preamble.1 + state.lines + index + 1, damage)
                }
                Failure::Other(error) => error,
            })?;
            state.counts.merge(counts);
            let is_last = partition + 1 == trace.partitions.len();
            let tally = &mut output.out.tally;
            let earlier = state.stitcher.add(&mut draft, is_last, tally);
            if state.stitcher.open_count() > MAX_OPEN {
                let cause =
                    format!("has more than {} spans open at once", grouped(MAX_OPEN as u64));
                return Err(Error::input(&trace.file.name, cause, "check that its spans end"));
            }
            if is_last {
                let stated = trace.description.duration_ns.unwrap_or(0);
                tally.add(Loss::EndsEarly, (stated - state.counts.latest).max(0) as u64);
            }
            state.next += 1;
            drop(state);
            self.turned.notify_all();
            std::mem::forget(alarm);

            earlier.iter().for_each(|(_, span, detail)| output.span(span, detail));
            draft.spans.iter().for_each(|span| output.span(span, draft.detail(span)));
            output.out.sort_batches();
            *spare = draft;
            Ok(())
        })
    }

    /// Counts records, so a span counts twice.
    pub fn unread(&self, trace: &Trace, kinds: KindSet) -> Vec<UnreadTable> {
        let Counts { pairs, unlisted, states, messages, .. } = &self.state.lock().counts;
        let mut unread = BTreeMap::new();
        for (about, &count) in trace.types.all.iter().zip(pairs).skip(1) {
            let is_read = match &about.meaning {
                _ if about.is_copied_for(kinds) => true,
                Meaning::Foreign => false,
                Meaning::Field(INSTRUCTIONS | CYCLES) => kinds.contains(Kind::Reading),
                Meaning::Derived | Meaning::Field(_) | Meaning::Payload { .. } => true,
                meaning => meaning.kinds().meets(kinds),
            };
            if !is_read {
                let name = format!("type {} {}", about.number, about.label);
                unread.insert(name.trim_end().to_owned(), count);
            }
        }
        let mut others =
            pairs.first().copied().filter(|_| !kinds.contains(Kind::Foreign)).unwrap_or(0);
        for (number, &count) in unlisted.iter().filter(|_| !kinds.contains(Kind::Foreign)) {
            unread.insert(format!("type {number}"), count);
            others -= count;
        }
        unread.insert("types without a label".into(), others);
        let lines = [("states", Kind::State, *states), ("messages", Kind::Link, *messages)];
        for (name, _, count) in lines.into_iter().filter(|line| !kinds.contains(line.1)) {
            unread.insert(name.into(), count);
        }
        let table = |(name, rows)| UnreadTable { name, rows };
        unread.into_iter().filter(|&(_, rows)| rows > 0).map(table).collect()
    }
}

impl Counts {
    fn merge(&mut self, other: Self) {
        self.pairs.resize(other.pairs.len(), 0);
        self.pairs.iter_mut().zip(other.pairs).for_each(|(count, more)| *count += more);
        for (number, more) in other.unlisted {
            *self.unlisted.entry(number).or_default() += more;
        }
        while self.unlisted.len() > MAX_UNLISTED {
            self.unlisted.pop_last();
        }
        self.states += other.states;
        self.messages += other.messages;
        self.latest = self.latest.max(other.latest);
    }
}

/// Of a trace without correlation ids, if this reading joins calls with their work.
fn launches(trace: &Trace, wanted: KindSet) -> Result<Option<Arc<Launches>>> {
    if !trace.lacks_ids || !wanted.meets(KindSet::GPU_WORK.with(Kind::CudaApi)) {
        return Ok(None);
    }
    let mut known = trace.launches.lock();
    if known.is_none() {
        *known = Some(Arc::new(Launches::find(trace)?));
    }
    Ok(known.clone())
}
