//! Spans that may end on another thread than they start on.

use std::collections::BTreeMap;

use wakeline_model::Loss;
use wakeline_pool::{Op, Owner, Record};
use wakeline_wire::events::CHANGES_THREAD;

use super::Output;

/// Past this, the oldest is given up as unfinished.
const MAX_OPEN: usize = 1 << 16;

struct Held(Owner, Vec<u64>);

impl Held {
    fn record(&self) -> Record<'_> {
        Record::take(&mut &self.1[..]).expect("it was whole when it was copied")
    }

    fn give_as_unfinished(&self, time: i64, out: &mut impl Output) {
        out.unfinished(self.0, self.record(), self.record().time(), time);
    }
}

/// By id and by image, as a child inherits ids.
type ById = BTreeMap<(u64, u32), Held>;

#[derive(Default)]
pub struct FreeRanges {
    open: ById,
    /// Threads are read one after the other, so an end can come one pass before its start.
    early_ends: [ById; 2],
}

impl FreeRanges {
    pub fn add(&mut self, owner: Owner, record: Record<'_>, out: &mut impl Output) {
        let (key, own) = ((record.argument(), owner.image), Held(owner, record.words.into()));
        let (start, end) = if record.op == Op::End {
            let Some(start) = self.open.remove(&key) else {
                self.early_ends[0].insert(key, own);
                return;
            };
            (start, own)
        } else if let Some(end) = self.early_ends.iter_mut().find_map(|ends| ends.remove(&key)) {
            (own, end)
        } else {
            self.open.insert(key, own);
            let oldest = (self.open.len() > MAX_OPEN).then(|| self.open.pop_first()).flatten();
            return oldest
                .into_iter()
                .for_each(|(_, held)| held.give_as_unfinished(out.time(record.time()), out));
        };
        let flags = if start.0.tid == end.0.tid { 0 } else { CHANGES_THREAD };
        let (first, last) = (start.record(), end.record());
        let span = (first.time(), last.time().max(first.time()));
        out.span(start.0, first, (last.value_count() > 0).then_some(last), span, flags);
    }

    pub fn settle(&mut self, out: &mut impl Output) {
        out.lose(Loss::NoBegin, std::mem::take(&mut self.early_ends[1]).len() as u64);
        self.early_ends.swap(0, 1);
    }

    pub fn cut(&mut self, time: i64, is_chosen: impl Fn(Owner) -> bool, out: &mut impl Output) {
        self.open.retain(|_, held| {
            let is_cut = is_chosen(held.0) && out.time(held.record().time()) <= time;
            is_cut.then(|| held.give_as_unfinished(time, out)).is_none()
        });
    }

    pub fn list_open(&self, now: i64, out: &mut impl Output) {
        self.open.values().for_each(|held| held.give_as_unfinished(now, out));
    }
}
