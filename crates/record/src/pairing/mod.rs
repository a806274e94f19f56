//! Pairs the beginnings of spans with their ends, and knows which are still open.

mod emitter;
mod free;
mod stack;
#[cfg(test)]
mod tests;

pub use emitter::{Emitter, Output};
use free::FreeRanges;
use rustc_hash::FxHashMap;
use stack::Stack;
use wakeline_model::Loss;
use wakeline_pool::{Name, Op, Owner, Place, Record};

#[derive(Default)]
struct Thread {
    stacks: Vec<(u16, Stack)>,
    /// The counter is not read in order with other instructions, so it can seem to go back.
    latest: u64,
    wait: Option<(Name, u64)>,
}

#[derive(Default)]
pub struct Pairing {
    threads: FxHashMap<Owner, Thread>,
    free: FreeRanges,
}

impl Pairing {
    /// Takes a thread's next records, and the call that it was last seen in.
    pub fn add(
        &mut self,
        owner: Owner,
        mut words: &[u64],
        wait: Option<(Name, u64)>,
        out: &mut impl Output,
    ) {
        let thread = self.threads.entry(owner).or_default();
        let (mut wait, mut ended) = (wait, None);
        while let Some(record) = Record::take(&mut words) {
            let (time, argument) = (record.time(), record.argument());
            match record.op {
                Op::Push | Op::Pop => {
                    let place = Place::of(argument);
                    let known = thread.stacks.iter().position(|(lane, _)| *lane == place.lane);
                    let index = known.unwrap_or_else(|| {
                        thread.stacks.push((place.lane, Stack::default()));
                        thread.stacks.len() - 1
                    });
                    thread.latest = thread.latest.max(time);
                    thread.stacks[index].1.add(owner, record, place, thread.latest, out);
                }
                Op::Start | Op::End => self.free.add(owner, record, out),
                Op::Span | Op::SpanNs => {
                    wait.take_if(|(_, start)| *start == argument);
                    out.span(owner, record, None, (argument.min(time), time), 0);
                }
                Op::ThreadEnd => ended = Some(time),
            }
        }
        out.lose(Loss::Overwritten, (!words.is_empty()).into());
        thread.wait = wait;
        if let Some(time) = ended.map(|ticks| out.time(ticks)) {
            self.threads
                .remove(&owner)
                .into_iter()
                .for_each(|mut thread| thread.cut(owner, time, out));
        }
    }

    /// To be called after each pass over the pool.
    pub fn settle(&mut self, out: &mut impl Output) {
        self.free.settle(out);
    }

    /// Ends as unfinished what the chosen owners had begun by that time.
    pub fn cut(&mut self, time: i64, is_chosen: impl Fn(Owner) -> bool, out: &mut impl Output) {
        let mut owners: Vec<_> =
            self.threads.keys().copied().filter(|&owner| is_chosen(owner)).collect();
        owners.sort_unstable();
        for owner in owners {
            let Some(mut thread) = self.threads.remove(&owner) else { continue };
            thread.cut(owner, time, out);
            if thread.stacks.iter().any(|(_, stack)| !stack.is_empty()) {
                self.threads.insert(owner, thread);
            }
        }
        self.free.cut(time, is_chosen, out);
    }

    /// Gives all that is open as unfinished, and keeps it.
    pub fn list_open(&self, now: i64, out: &mut impl Output) {
        for (&owner, thread) in &self.threads {
            thread.stacks.iter().for_each(|(_, stack)| stack.list_open(owner, now, out));
            thread.wait.into_iter().for_each(|wait| out.unfinished_wait(owner, wait, now));
        }
        self.free.list_open(now, out);
    }
}

impl Thread {
    fn cut(&mut self, owner: Owner, time: i64, out: &mut impl Output) {
        self.stacks.iter_mut().for_each(|(_, stack)| stack.cut(owner, time, out));
        self.wait.take().into_iter().for_each(|wait| out.unfinished_wait(owner, wait, time));
    }
}
