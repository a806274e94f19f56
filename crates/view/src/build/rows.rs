//! A process's rows, and the lanes that their events are dealt to.

use rustc_hash::FxHashMap;
use wakeline_model::{Event, Result, TrackId};

use super::details::Details;
use crate::index::heat_map::HeatMap;
use crate::index::items::{Entry, Sample, Spot, Stretch};
use crate::index::pyramid::{Pyramid, PyramidWriter};
use crate::index::store::{List, Pen};
use crate::index::{Content, RowKind};

/// Python's deepest stacks come to a few hundred.
pub const MAX_DEPTH: usize = 1024;

/// What tells a row from the others of its track: a domain's tag, a counter's name or a kind.
pub type RowKey = (TrackId, RowKind, u32);

enum Writer {
    Spans(PyramidWriter<Entry>),
    Instants(PyramidWriter<Entry>),
    Counter(PyramidWriter<Sample>, [f64; 2]),
    Done(Content),
}

/// A lane, before the tree is known. Without a kind of row, it is the heat of that track's owner.
pub struct LooseLane<C> {
    pub key: (TrackId, Option<RowKind>, u32),
    pub depth: u32,
    /// A counter's number in its source, which lists the most telling first.
    pub order: u32,
    pub content: C,
}

/// The lanes of spans of one row.
#[derive(Default)]
struct Stack {
    /// When the latest span at each depth ends. Beyond these, all have ended.
    ends: Vec<i64>,
}

impl Stack {
    /// The least depth that is free; if spans nest, also below every span that holds this one.
    #[inline]
    fn place(&mut self, start: i64, end: i64, nests: bool) -> Option<usize> {
        while self.ends.pop_if(|open| *open <= start).is_some() {}
        let holder = nests.then(|| self.ends.iter().rposition(|&open| open >= end)).flatten();
        let from = holder.map_or(0, |depth| depth + 1);
        let free = self.ends[from..].iter().position(|&open| open <= start);
        let depth = free.map_or(self.ends.len(), |free| from + free);
        match self.ends.get_mut(depth) {
            Some(open) => *open = end,
            None if depth < MAX_DEPTH => self.ends.push(end),
            None => return None,
        }
        Some(depth)
    }
}

#[derive(Default)]
struct Row {
    stack: Stack,
    /// By depth.
    spans: Vec<u32>,
    /// Or its counter.
    instants: Option<u32>,
}

pub struct Rows<'a> {
    pub pen: Pen<'a>,
    rows: FxHashMap<RowKey, Row>,
    lanes: Vec<LooseLane<Writer>>,
    details: Details,
    pub too_deep: u64,
}

fn add_lane(lanes: &mut Vec<LooseLane<Writer>>, key: RowKey, depth: usize, content: Writer) -> u32 {
    lanes.push(LooseLane {
        key: (key.0, Some(key.1), key.2),
        depth: depth as u32,
        order: 0,
        content,
    });
    lanes.len() as u32 - 1
}

impl<'a> Rows<'a> {
    pub fn new(pen: Pen<'a>) -> Self {
        Self {
            pen,
            rows: FxHashMap::default(),
            lanes: Vec::new(),
            details: Details::new(),
            too_deep: 0,
        }
    }

    /// A row's events come by start, and the longer one first.
    #[inline]
    pub fn place(&mut self, key: RowKey, event: &Event, detail: &[u64]) -> Result<Option<Spot>> {
        let Event { start, end, name, tag, flags, .. } = *event;
        let (row, lanes) = (self.rows.entry(key).or_default(), &mut self.lanes);
        let lane = if start == end {
            let new = || add_lane(lanes, key, 0, Writer::Instants(PyramidWriter::default()));
            *row.instants.get_or_insert_with(new)
        } else if let Some(depth) = row.stack.place(start, end, key.1 != RowKind::Stream) {
            if depth == row.spans.len() {
                row.spans.push(add_lane(
                    lanes,
                    key,
                    depth,
                    Writer::Spans(PyramidWriter::default()),
                ));
            }
            row.spans[depth]
        } else {
            self.too_deep += 1;
            return Ok(None);
        };
        let (Writer::Spans(writer) | Writer::Instants(writer)) = &mut lanes[lane as usize].content
        else {
            unreachable!("counters have rows of their own")
        };
        let (detail, detail_words) = self
            .details
            .keep(detail, &mut self.pen)?
            .map_or((0, 0), |at| (at, detail.len() as u16));
        let (kind, index) = (event.kind() as u8, writer.len() as u32);
        writer.push(
            Entry { start, end, name, tag, detail, detail_words, kind, flags },
            &mut self.pen,
        )?;
        Ok(Some(Spot { lane, index }))
    }

    pub fn sample(
        &mut self,
        track: TrackId,
        (name, order): (u32, u32),
        sample: Sample,
    ) -> Result<()> {
        let (key, lanes) = ((track, RowKind::Counter, name), &mut self.lanes);
        let new = || {
            add_lane(lanes, key, 0, Writer::Counter(PyramidWriter::default(), [sample.value; 2]))
        };
        let lane = *self.rows.entry(key).or_default().instants.get_or_insert_with(new);
        lanes[lane as usize].order = order;
        let Writer::Counter(writer, [min, max]) = &mut lanes[lane as usize].content else {
            unreachable!("counters have rows of their own")
        };
        (*min, *max) = (min.min(sample.value), max.max(sample.value));
        writer.push(sample, &mut self.pen)
    }

    pub fn add_heat(&mut self, track: TrackId, heat: Pyramid<Stretch>) {
        let content = Writer::Done(Content::Heat(HeatMap::new(heat)));
        self.lanes.push(LooseLane { key: (track, None, 0), depth: 0, order: 0, content });
    }

    pub fn finish(self) -> Result<(Vec<LooseLane<Content>>, List<u64>, Pen<'a>)> {
        let Self { mut pen, lanes, details, .. } = self;
        let finish = |LooseLane { key, depth, order, content }| {
            let content = match content {
                Writer::Spans(writer) => Content::Spans(writer.finish(&mut pen)?),
                Writer::Instants(writer) => Content::Instants(writer.finish(&mut pen)?),
                Writer::Counter(writer, range) => Content::Counter(writer.finish(&mut pen)?, range),
                Writer::Done(content) => content,
            };
            Ok(LooseLane { key, depth, order, content })
        };
        let lanes = lanes.into_iter().map(finish).collect::<Result<_>>()?;
        Ok((lanes, details.finish(&mut pen)?, pen))
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn depths_equal_trying_each(raw in vec((0..40i64, 1..15i64), 0..40), nests: bool) {
            let mut spans: Vec<_> = raw.iter().map(|&(start, ns)| (start, start + ns)).collect();
            spans.sort_by_key(|&(start, end)| (start, -end));
            let (mut stack, mut placed) = (super::Stack::default(), Vec::<(i64, usize)>::new());
            for (start, end) in spans {
                let fits = |&depth: &usize| {
                    placed.iter().all(|&(to, other)| (other != depth || to <= start) && !(nests && to >= end && other >= depth))
                };
                let expected = (0..).find(fits).unwrap();
                prop_assert_eq!(stack.place(start, end, nests), Some(expected));
                placed.push((end, expected));
            }
        }
    }
}
