//! Pairs the beginnings of spans with their ends, in the order of the file.

use rustc_hash::FxHashMap;
use wakeline_model::{Event, Loss, Tally};

/// On all rows together. A trace with more is refused.
pub const MAX_OPEN: usize = 1 << 20;
/// Where marks pile up as open spans, no range is taken to hold more than this many.
const MAX_MARKS: usize = 1 << 8;
const MAX_HELD: usize = 1 << 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Open,
    Ended,
    /// The file has no end for it.
    Abandoned,
    /// A later partition will have it.
    Carried,
}

#[derive(Clone, Debug)]
pub struct Span {
    pub event: Event,
    pub row: u32,
    /// Its type.
    pub index: u16,
    pub progress: Progress,
    /// Its words in the draft.
    pub detail: (u32, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    End,
    Begin,
    /// Also ends the span that is open.
    Replace,
    /// Begins a span, or is a mark.
    BeginOrMark,
}

/// Edges with one `stack` pair up. Each that is no end has the next of the draft's spans.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub time: i64,
    pub stack: (u32, u16),
    pub step: Step,
}

/// The spans that begin in one partition.
#[derive(Debug, Default)]
pub struct Draft {
    pub spans: Vec<Span>,
    pub words: Vec<u64>,
    pub edges: Vec<Edge>,
}

/// A span that has left its draft, with its place among all of the file's spans.
pub type Carried = (u64, Span, Box<[u64]>);

#[derive(Default)]
pub struct Stitcher {
    /// How many spans began in earlier partitions.
    first: u64,
    stacks: FxHashMap<(u32, u16), Vec<u64>>,
    open: FxHashMap<u64, (Span, Box<[u64]>)>,
    /// Spans that end at `latest` wait for those that may still do so. That way spans with equal
    /// times come in the order of their beginnings wherever the partitions end.
    held: Vec<Carried>,
    latest: i64,
}

impl Draft {
    pub fn detail(&self, span: &Span) -> &[u64] {
        &self.words[span.detail.0 as usize..span.detail.1 as usize]
    }
}

impl Stitcher {
    pub fn open_count(&self) -> usize {
        self.open.len()
    }

    /// Ends the draft's spans in place, and gives those of earlier drafts that come before them.
    pub fn add(&mut self, draft: &mut Draft, is_last: bool, tally: &mut Tally) -> Vec<Carried> {
        let Self { first, stacks, open, .. } = self;
        let (mut done, mut next) = (std::mem::take(&mut self.held), *first);
        for &Edge { time, stack, step } in &draft.edges {
            let mut end = |place: u64, progress, time: Option<i64>| {
                let span = match place.checked_sub(*first) {
                    Some(index) => &mut draft.spans[index as usize],
                    None => {
                        let (span, detail) = open.remove(&place).expect("it was carried");
                        &mut done.push_mut((place, span, detail)).1
                    }
                };
                let time = time.unwrap_or(span.event.start);
                tally.add(Loss::Backwards, u64::from(time < span.event.start));
                (span.event.end, span.progress) = (time.max(span.event.start), progress);
            };
            let stack = stacks.entry(stack).or_default();
            match step {
                Step::Begin => {}
                Step::BeginOrMark if stack.len() < 2 * MAX_MARKS => {}
                Step::BeginOrMark => {
                    stack.drain(..MAX_MARKS).for_each(|mark| end(mark, Progress::Abandoned, None));
                }
                Step::End | Step::Replace => match stack.pop() {
                    Some(place) => end(place, Progress::Ended, Some(time)),
                    None => tally.add(Loss::NoBegin, u64::from(step == Step::End)),
                },
            }
            if step != Step::End {
                stack.push(next);
                next += 1;
            }
        }
        self.latest = draft.edges.last().map_or(self.latest, |edge| edge.time);
        if is_last {
            let left = self.open.drain().map(|(place, (span, detail))| (place, span, detail));
            done.extend(left);
        } else {
            self.carry(draft, &mut done);
        }
        self.first = next;
        done.sort_unstable_by_key(|&(place, ..)| place);
        done
    }

    fn carry(&mut self, draft: &mut Draft, done: &mut Vec<Carried>) {
        let latest = self.latest;
        let is_late = |span: &Span| span.progress == Progress::Ended && span.event.end == latest;
        let late = done.iter().map(|(_, span, _)| span).chain(&draft.spans).filter(|s| is_late(s));
        let holds = late.count() <= MAX_HELD;
        self.held.extend(done.extract_if(.., |(_, span, _)| holds && is_late(span)));
        for (index, place) in (0..draft.spans.len()).zip(self.first..) {
            let span = &draft.spans[index];
            if span.progress == Progress::Open {
                self.open.insert(place, (span.clone(), draft.detail(span).into()));
            } else if holds && is_late(span) {
                self.held.push((place, span.clone(), draft.detail(span).into()));
            } else {
                continue;
            }
            draft.spans[index].progress = Progress::Carried;
        }
    }
}
