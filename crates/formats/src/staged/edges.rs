//! Pairs beginnings with ends that a source writes as events of their own, in any order.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wakeline_model::detail::{Link, words};
use wakeline_model::{Error, Event, Flags, Kind, Loss, NameId, Record, Records, Result};

use super::{Room, Stage};

const MAX_OPEN: usize = 1 << 20;
/// How far below the innermost span an end looks for one of its own name.
const SEARCH: usize = 16;
const IS_END: Flags = Flags::RELEASE;

impl Stage {
    /// An edge of a `PushPop`, a `StartEnd` or a `Link`. Those with one `key` nest.
    pub fn push_edge(&mut self, event: Event, key: u64, is_end: bool, detail: &[u64]) {
        let detail = [&[key], detail].concat();
        self.edges.push(event.flagged(IS_END, is_end), &detail, &mut self.store);
    }
}

/// With its detail.
type Begun = (Event, Box<[u64]>);

#[derive(Default)]
struct Open {
    by_key: BTreeMap<u64, Vec<Begun>>,
    count: usize,
}

pub fn pair(stage: &mut Stage, room: Room) -> Result<()> {
    stage.edges.flush(&mut stage.store);
    stage.check()?;
    let blocks = std::mem::take(&mut stage.edges.blocks);
    // A thread that is in order needs no memory. Its latest time, or `None` once it is not.
    let (mut threads, mut bytes) = (FxHashMap::<_, (Option<i64>, u64)>::default(), 0);
    for &block in &blocks {
        for edge in stage.store.records(block)?.iter() {
            let size = (size_of::<Event>() + size_of_val(edge.words) + 8) as u64;
            if edge.event.kind() != Kind::PushPop {
                bytes += size;
                continue;
            }
            let (latest, own) = threads.entry(edge.words[0]).or_insert((Some(i64::MIN), 0));
            *latest = latest.filter(|&time| time <= edge.event.start).map(|_| edge.event.start);
            *own += size;
        }
    }
    bytes += threads.values().filter(|(latest, _)| latest.is_none()).map(|own| own.1).sum::<u64>();
    let in_order = |edge: &Record<'_>| {
        edge.event.kind() == Kind::PushPop && threads[&edge.words[0]].0.is_some()
    };
    let passes = bytes.div_ceil(room.sort_bytes.max(2) / 2).max(1);
    for pass in 0..passes {
        let (mut open, mut held) = (Open::default(), Records::default());
        for &block in &blocks {
            for edge in stage.store.records(block)?.iter() {
                let spread = edge.words[0].wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
                match in_order(&edge) {
                    true if pass == 0 => open.add(edge, stage)?,
                    false if spread % passes == pass => held.push(*edge.event, edge.words),
                    _ => {}
                }
            }
            if held.byte_len() as u64 > 2 * room.sort_bytes.max(1 << 20) {
                let cause =
                    "has more unsorted beginnings and ends on one thread than fit in memory";
                return Err(Error::input(&stage.description.path, cause, "raise --memory"));
            }
        }
        let mut order: Vec<_> = held.indexed().map(|(offset, _)| offset).collect();
        order.sort_by_key(|&offset| {
            let Record { event, words } = held.at(offset).0;
            // A flow may arrive when it leaves, and be written first. Its tag is its step.
            (words[0], event.start, if event.kind() == Kind::Link { event.tag } else { 0 })
        });
        order.into_iter().try_for_each(|offset| open.add(held.at(offset).0, stage))?;
        open.finish(stage);
    }
    stage.check()
}

impl Open {
    fn add(&mut self, edge: Record<'_>, stage: &mut Stage) -> Result<()> {
        let (event, key) = (*edge.event, edge.words[0]);
        if !event.has(IS_END) {
            self.by_key.entry(key).or_default().push((event, edge.words[1..].into()));
            self.count += 1;
            let cause = "has more than 1,048,576 spans open at once";
            let refusal = || Error::input(&stage.description.path, cause, "cut the trace short");
            return if self.count > MAX_OPEN { Err(refusal()) } else { Ok(()) };
        }
        let Some(stack) = self.by_key.get_mut(&key) else {
            stage.lose(if event.kind() == Kind::Link { Loss::LoneFlows } else { Loss::NoBegin });
            return Ok(());
        };
        let mut inner = stack.iter().enumerate().rev().take(SEARCH);
        let named =
            inner.find(|(_, open)| event.name != NameId::EMPTY && open.0.name == event.name);
        let (mut span, detail) = stack.remove(named.map_or(stack.len() - 1, |(index, _)| index));
        if stack.is_empty() {
            self.by_key.remove(&key);
        }
        (self.count, span.end) = (self.count - 1, event.start);
        if span.kind() == Kind::Link {
            let (requested, receiver) = (event.start, event.track);
            let link = Link { requested, bytes: 0, receiver, launch: Link::FLOW };
            stage.push(span.tagged(0), words(&link));
        } else {
            let moves = stage.tracks[span.track.0 as usize] != stage.tracks[event.track.0 as usize];
            stage.push(span.flagged(Flags::CHANGES_THREAD, moves), &detail);
        }
        Ok(())
    }

    fn finish(self, stage: &mut Stage) {
        for (mut span, detail) in self.by_key.into_values().flatten() {
            span.end = Event::NO_END;
            match span.kind() {
                // A flow may end with a step.
                Kind::Link => stage.tally.add(Loss::LoneFlows, u64::from(span.tag == 0)),
                _ => stage.push(span, &detail),
            }
        }
    }
}
