//! The open spans of one lane of one thread.

use wakeline_model::Loss;
use wakeline_pool::{Op, Owner, Place, Record};

use super::Output;

/// Past this, the outer half is given up as unfinished: the program pushes without popping.
const MAX_DEPTH: usize = 1 << 16;

#[derive(Clone, Copy)]
struct Frame {
    depth: u32,
    start: u64,
    /// Where its record begins in the words.
    at: usize,
}

#[derive(Default)]
pub struct Stack {
    frames: Vec<Frame>,
    words: Vec<u64>,
}

impl Stack {
    #[inline]
    pub fn add(
        &mut self,
        owner: Owner,
        record: Record<'_>,
        place: Place,
        time: u64,
        out: &mut impl Output,
    ) {
        while self.frames.last().is_some_and(|frame| frame.depth >= place.floor) {
            out.lose(Loss::EndUnseen, 1);
            self.pop();
        }
        if record.op == Op::Push {
            if self.frames.len() >= MAX_DEPTH {
                self.give_up(MAX_DEPTH / 2, owner, out.time(time), out);
            }
            self.frames.push(Frame { depth: place.depth, start: time, at: self.words.len() });
            return self.words.extend_from_slice(record.words);
        }
        while let Some(&frame) = self.frames.last().filter(|frame| frame.depth >= place.depth) {
            let is_its_own = frame.depth == place.depth;
            let ending = (is_its_own && record.value_count() > 0).then_some(record);
            out.span(owner, self.record(frame), ending, (frame.start, time), 0);
            self.pop();
            if is_its_own {
                return;
            }
            out.lose(Loss::Unwound, 1);
        }
        out.lose(Loss::NoBegin, 1);
    }

    #[inline]
    fn record(&self, frame: Frame) -> Record<'_> {
        Record::take(&mut &self.words[frame.at..]).expect("it was whole when it was pushed")
    }

    #[inline]
    fn pop(&mut self) {
        self.frames.pop().into_iter().for_each(|frame| self.words.truncate(frame.at));
    }

    pub fn is_empty(&self) -> bool {
        self.frames.is_empty()
    }

    pub fn cut(&mut self, owner: Owner, time: i64, out: &mut impl Output) {
        let count = self.frames.partition_point(|frame| out.time(frame.start) <= time);
        self.give_up(count, owner, time, out);
    }

    fn give_up(&mut self, count: usize, owner: Owner, time: i64, out: &mut impl Output) {
        for &frame in &self.frames[..count] {
            out.unfinished(owner, self.record(frame), frame.start, time);
        }
        let kept = self.frames.get(count).map_or(self.words.len(), |frame| frame.at);
        self.frames.drain(..count);
        self.words.drain(..kept);
        self.frames.iter_mut().for_each(|frame| frame.at -= kept);
    }

    pub fn list_open(&self, owner: Owner, now: i64, out: &mut impl Output) {
        self.frames
            .iter()
            .for_each(|&frame| out.unfinished(owner, self.record(frame), frame.start, now));
    }
}
