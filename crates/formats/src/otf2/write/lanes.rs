//! A location holds spans that nest. It ends each when its time has passed the span's end.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io;

use super::super::codes::{event as id, value};
use super::Writer;
use super::encode::Field::{Byte, Id, Number};
use super::messages::Ending;
use super::stream::Stream;

/// A task, the first of the rows that differ only in their lane, and a lane.
pub type Key = (u32, u32, u32);

pub struct Open {
    pub end: i64,
    pub region: u32,
    /// The MPI records that go before its leave.
    pub endings: Vec<Ending>,
}

/// A record that is due at a later time.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Due {
    Receive { sender: u32, tag: u32, bytes: u64 },
    FileDone { handle: u32, bytes: u64, number: u64 },
}

pub struct Lane {
    pub key: Key,
    pub id: u64,
    pub stream: Stream,
    pub open: Vec<Open>,
    pub due: BinaryHeap<Reverse<(i64, Due)>>,
    /// When the state that it is in ends, and the metric that shows it.
    pub state: Option<(i64, u32)>,
}

impl Writer<'_> {
    /// Makes it if it is new. Gives an index into the lanes.
    pub(super) fn lane(&mut self, key: Key) -> usize {
        *self.lane_of.entry(key).or_insert_with(|| {
            // As Score-P numbers them: a task's first location has the task's number.
            let count = &mut self.lane_counts[key.0 as usize];
            let id = std::mem::replace(count, *count + 1) << 32 | u64::from(key.0);
            let stream = Stream::new(self.folder.join(format!("{id}.evt")));
            let (open, due) = Default::default();
            self.lanes.push(Lane { key, id, stream, open, due, state: None });
            self.lanes.len() - 1
        })
    }

    /// The first lane from `key` on that a span fits, with its time at the span's start.
    pub(super) fn lane_for(&mut self, mut key: Key, (start, end): (i64, i64)) -> io::Result<usize> {
        loop {
            let index = self.lane(key);
            self.advance(index, start, start)?;
            if self.lanes[index].open.last().is_none_or(|outer| end <= outer.end) {
                return Ok(index);
            }
            key.2 += 1;
        }
    }

    /// Writes what is due up to `time`, and the ends of spans up to `ends`. A state that ends at
    /// `time` is left, as the next may begin then.
    pub(super) fn advance(&mut self, index: usize, time: i64, ends: i64) -> io::Result<()> {
        loop {
            let lane = &mut self.lanes[index];
            let due = lane.due.peek().map(|Reverse((at, _))| *at).filter(|&at| at <= time);
            let leave = lane.open.last().map(|top| top.end).filter(|&at| at <= ends);
            let state = lane.state.map(|(at, _)| at).filter(|&at| at < time);
            let Some(at) = [due, leave, state].into_iter().flatten().min() else { return Ok(()) };
            if due == Some(at) {
                match lane.due.pop().expect("it was seen").0.1 {
                    Due::Receive { sender, tag, bytes } => lane.stream.add(
                        at,
                        &[],
                        id::RECV,
                        &[Id(sender), Id(0), Id(tag), Number(bytes)],
                    ),
                    Due::FileDone { handle, bytes, number } => lane.stream.add(
                        at,
                        &[],
                        id::IO_COMPLETE,
                        &[Id(handle), Number(bytes), Number(number)],
                    ),
                }?;
            } else if leave == Some(at) {
                let Open { region, endings, .. } = lane.open.pop().expect("it was seen");
                for ending in endings {
                    self.messages.end(ending, (lane.key.0, at), &mut lane.stream)?;
                }
                lane.stream.add(at, &[], id::LEAVE, &[Id(region)])?;
            } else if let Some((_, metric)) = lane.state.take() {
                lane.stream.add(
                    at,
                    &[],
                    id::METRIC,
                    &[Id(metric), Byte(1), Byte(value::U64), Number(0)],
                )?;
            }
        }
    }
}
