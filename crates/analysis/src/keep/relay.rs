//! Brings the sorted rows of the followers to the leader, a few at a time, and merges them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use wakeline_engine::Team;
use wakeline_model::{Cell, Error, Result};

use crate::out::Out;
use crate::view::Part;

/// The leader holds two chunks of each follower, and about this many rows in one of each.
const ROWS_OF_ALL: usize = 1 << 14;

/// A row's part, start, tag and source.
type Place = (Part, i64, u32, u32);

/// An empty one is the last. The leader answers each other one with whether it wants more.
type Chunk = Vec<(Place, Vec<Cell<'static>>)>;

/// A follower's end.
pub struct Relay<'a> {
    team: Team<'a>,
    chunk: Chunk,
    awaits_answer: bool,
}

impl<'a> Relay<'a> {
    pub fn new(team: Team<'a>) -> Self {
        Self { team, chunk: Chunk::new(), awaits_answer: false }
    }

    pub fn push(&mut self, place: Place, row: &[Cell<'_>]) -> Result<()> {
        self.chunk.push((place, row.iter().cloned().map(Cell::into_owned).collect()));
        let is_full = self.chunk.len() >= (ROWS_OF_ALL / self.team.size()).clamp(16, 1024);
        if is_full { self.send() } else { Ok(()) }
    }

    fn send(&mut self) -> Result<()> {
        if self.awaits_answer && !self.team.receive::<bool>(0)? {
            return Err(Error::ReaderLeft);
        }
        self.awaits_answer = !self.chunk.is_empty();
        self.team.send(0, &std::mem::take(&mut self.chunk))
    }

    /// `pushed` is how the pushing went.
    pub fn finish(mut self, pushed: Result<()>) -> Result<()> {
        let rest = pushed.and_then(|()| if self.chunk.is_empty() { Ok(()) } else { self.send() });
        match rest.and_then(|()| self.send()) {
            Err(Error::ReaderLeft) => Ok(()),
            other => other,
        }
    }
}

/// The leader's end.
pub struct Relayed<'a> {
    team: Team<'a>,
    /// By process: what is left of its chunk, the next row last.
    chunks: Vec<Chunk>,
    /// The next row of each that has any.
    heads: BinaryHeap<Reverse<(Place, usize)>>,
}

impl<'a> Relayed<'a> {
    pub fn new(team: Team<'a>) -> Result<Self> {
        let mut all =
            Self { team, chunks: vec![Chunk::new(); team.size()], heads: BinaryHeap::new() };
        team.others().try_for_each(|other| all.advance(other))?;
        Ok(all)
    }

    fn fetch(&self, from: usize, wants_more: bool) -> Result<Chunk> {
        let chunk: Chunk = self.team.receive(from)?;
        if chunk.is_empty() { Ok(chunk) } else { self.team.send(from, &wants_more).map(|()| chunk) }
    }

    fn advance(&mut self, process: usize) -> Result<()> {
        if self.chunks[process].is_empty() {
            self.chunks[process] = self.fetch(process, true)?;
            self.chunks[process].reverse();
        }
        self.heads.extend(self.chunks[process].last().map(|&(place, _)| Reverse((place, process))));
        Ok(())
    }

    /// With `None`, writes all.
    #[inline]
    pub fn write_before(&mut self, bound: Option<Place>, out: &mut Out<'_>) -> Result<()> {
        while let Some(&Reverse((place, process))) = self.heads.peek()
            && bound.is_none_or(|bound| place < bound)
        {
            self.heads.pop();
            let (_, row) = self.chunks[process].pop().expect("it has a head");
            self.advance(process)?;
            out.finished_row(&row)?;
        }
        Ok(())
    }

    /// `written` is how the leader's own rows went.
    pub fn finish(mut self, written: Result<()>, out: &mut Out<'_>) -> Result<()> {
        let outcome = written.and_then(|()| self.write_before(None, out));
        // The command goes on with its next table.
        if let Err(Error::ReaderLeft) = outcome {
            self.heads.iter().try_for_each(|head| self.fetch(head.0.1, false).map(drop))?;
        }
        outcome
    }
}
