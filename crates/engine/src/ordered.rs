//! Makes pieces of output in parallel, and writes them in order.

use std::collections::BTreeMap;

use parking_lot::{Condvar, Mutex, MutexGuard};
use wakeline_model::Result;

use crate::Context;

struct Queue<P> {
    /// The piece that is to be written next, or being written.
    next: usize,
    ready: BTreeMap<usize, P>,
    /// Written pieces, whose buffers can be filled again.
    spare: Vec<P>,
    failed: bool,
}

/// No thread waits for its turn to write: whoever finishes the oldest piece writes all that are
/// ready, and the others go on to the next, up to a bound.
pub fn in_order<S: Send, P: Default + Send>(
    context: &Context,
    (workers, count): (usize, usize),
    start: impl Fn() -> S + Sync,
    make: impl Fn(&mut S, usize, &mut P) -> Result<()> + Sync,
    write: impl FnMut(&P) -> Result<()> + Send,
) -> Result<()> {
    let queue = Mutex::new(Queue { next: 0, ready: BTreeMap::new(), spare: vec![], failed: false });
    let (moved, write) = (Condvar::new(), Mutex::new(write));
    let task = |state: &mut S, index: usize| {
        let mut queue = queue.lock();
        moved.wait_while(&mut queue, |queue| !queue.failed && index >= queue.next + 2 * workers);
        let mut piece = queue.spare.pop().unwrap_or_default();
        MutexGuard::unlocked(&mut queue, || make(state, index, &mut piece))?;
        queue.ready.insert(index, piece);
        while let (next, false) = (queue.next, queue.failed)
            && let Some(piece) = queue.ready.remove(&next)
        {
            MutexGuard::unlocked(&mut queue, || write.lock()(&piece))?;
            queue.next += 1;
            queue.spare.push(piece);
            moved.notify_all();
        }
        Ok(())
    };
    let outcome = context.for_each(workers, count, start, |state, index| {
        // A guard, so that a panic wakes the waiting threads too.
        let mut alarm = Alarm { queue: &queue, moved: &moved, armed: true };
        task(state, index).inspect(|()| alarm.armed = false)
    });
    outcome.map(drop)
}

struct Alarm<'a, P> {
    queue: &'a Mutex<Queue<P>>,
    moved: &'a Condvar,
    armed: bool,
}

impl<P> Drop for Alarm<'_, P> {
    fn drop(&mut self) {
        if self.armed {
            self.queue.lock().failed = true;
            self.moved.notify_all();
        }
    }
}
