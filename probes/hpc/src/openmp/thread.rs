//! The constructs that a thread is in, and the locks that it holds.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;
use wakeline_probe::{Call, Lane, Name, Ticks, is_on, name, now, span};

use super::{Construct, Mutex, places};

/// Past this, the oldest lock is forgotten: another thread has probably released it.
const MAX_HELD: usize = 64;

static LANE: LazyLock<Lane> = LazyLock::new(|| Lane::named(name!("OpenMP")));

pub struct Region {
    pub name: Name,
    /// 0 until the primary thread has left it.
    pub end: AtomicU64,
}

struct Frame {
    construct: Construct,
    call: Call,
    /// Of an implicit task.
    region: Option<Arc<Region>>,
}

#[derive(Default)]
pub struct Thread {
    frames: Vec<Frame>,
    held: Vec<(usize, Mutex, Ticks)>,
    names: FxHashMap<usize, Name>,
}

/// Runtimes report their last events after the destructors of a thread's variables have run.
pub fn with<T>(act: impl FnOnce(&mut Thread) -> T) -> Option<T> {
    struct Emptier;
    impl Drop for Emptier {
        fn drop(&mut self) {
            with(|thread| thread.frames.is_empty().then(|| std::mem::take(thread)));
        }
    }
    thread_local! {
        static THREAD: ManuallyDrop<RefCell<Thread>> = {
            _ = EMPTIER.try_with(|_| ());
            ManuallyDrop::default()
        };
        static EMPTIER: Emptier = const { Emptier };
    }
    THREAD.with(|thread| thread.try_borrow_mut().ok().map(|mut thread| act(&mut thread)))
}

pub fn begin(construct: Construct, name: Option<Name>) {
    with(|thread| thread.begin(construct, name, None));
}

pub fn end(construct: Construct) {
    with(|thread| thread.end(|open| open == construct));
}

impl Thread {
    pub fn name_of(&mut self, code: usize) -> Name {
        *self.names.entry(code).or_insert_with(|| places::name_of(code))
    }

    pub fn begin(&mut self, construct: Construct, name: Option<Name>, region: Option<Arc<Region>>) {
        self.drop_failed_try();
        // Code that GCC compiled does not tell LLVM's runtime where a `single` ends.
        if matches!(construct, Construct::Barrier | Construct::ImplicitBarrier) {
            self.end(|open| open == Construct::Single);
        }
        let call = construct.log(name, |event| LANE.push(event));
        self.frames.push(Frame { construct, call, region });
    }

    /// Some runtimes report a try for a lock as a wait, which then never ends.
    fn drop_failed_try(&mut self) {
        let tried = self.frames.pop_if(|frame| matches!(frame.construct, Construct::Waiting(_)));
        tried.into_iter().for_each(|frame| frame.call.leave_at(0));
    }

    /// Ends the innermost such construct of the current task, and what is still open in it. Gives
    /// the region, if that is an implicit task.
    pub fn end(&mut self, is_it: impl Fn(Construct) -> bool) -> Option<Arc<Region>> {
        let is_task = |construct| matches!(construct, Construct::ImplicitTask | Construct::Task);
        let at = self
            .frames
            .iter()
            .rposition(|frame| is_it(frame.construct) || is_task(frame.construct));
        let at = at.filter(|&at| is_it(self.frames[at].construct))?;
        if at + 1 < self.frames.len() {
            self.drop_failed_try();
        }
        // LLVM's workers report the end of a region only when they are woken for the next.
        let region = self.frames[at.saturating_sub(1)..=at]
            .iter()
            .rev()
            .find_map(|frame| frame.region.as_ref());
        let end = region.map(|region| region.end.load(Relaxed)).filter(|&end| end != 0);
        let leave = |frame: Frame| {
            match end {
                Some(end) => frame.call.leave_at(end),
                None => _ = frame.call.leave(&[]),
            }
            frame.region
        };
        self.frames.drain(at..).rev().map(leave).fold(None, |_, outer| outer)
    }

    pub fn acquire(&mut self, mutex: Mutex, id: usize) {
        self.end(|open| matches!(open, Construct::Waiting(_)));
        if self.held.len() == MAX_HELD {
            self.held.remove(0);
        }
        self.held.extend(is_on().then(|| (id, mutex, now())));
    }

    pub fn release(&mut self, id: usize) {
        self.drop_failed_try();
        if let Some(at) = self.held.iter().rposition(|&(own, ..)| own == id) {
            let (_, mutex, start) = self.held.remove(at);
            is_on()
                .then(|| Construct::Holding(mutex).log(None, |event| span(event, (start, now()))));
        }
    }
}
