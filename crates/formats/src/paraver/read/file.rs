//! The `.prv` as chunks of whole lines, and what is said when one of them is damaged.

use std::cell::RefCell;
use std::fs::File;
use std::ops::{ControlFlow, Range};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use wakeline_model::{Error, Result};

use super::lines::{Chunk, Splitter};
use crate::stamp::Stamp;

/// A chunk and the positions of its fields stay in a core's cache.
const CHUNK_BYTES: usize = 1 << 16;
const MAX_LINE_BYTES: usize = 4 << 20;

pub struct TraceFile {
    file: File,
    path: PathBuf,
    pub name: PathBuf,
    stamp: Stamp,
    /// The bytes and the lines that come before the first record.
    pub preamble: (u64, u64),
}

/// What is wrong with a line.
#[derive(Debug)]
pub enum Damage {
    CutShort,
    /// Continues "it".
    Line(String),
}

/// Why a range of the file was not read to its end.
#[derive(Debug)]
pub enum Failure {
    /// With the number of lines of that range before it.
    Damaged(u64, Damage),
    Other(Error),
}

impl TraceFile {
    pub fn open(path: &Path, name: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|error| Error::unreadable(name, &error))?;
        let stamp = Stamp::of(path, name)?;
        Ok(Self { file, path: path.into(), name: name.into(), stamp, preamble: (0, 0) })
    }

    pub fn handle(&self) -> &File {
        &self.file
    }

    pub fn body(&self) -> Range<u64> {
        self.preamble.0..self.stamp.len
    }

    pub fn check_unchanged(&self) -> Result<()> {
        if Stamp::of(&self.path, &self.name)? == self.stamp {
            return Ok(());
        }
        let cause = "is still being written: it changed while we read it";
        Err(Error::input(&self.name, cause, "let the merge or the copy finish"))
    }

    /// `line` counts from 1.
    pub fn damaged(&self, line: u64, damage: Damage) -> Error {
        let (cause, remedy) = match damage {
            Damage::CutShort => (
                format!("is cut short: it ends in the middle of line {line}"),
                "let the merge or the copy finish; or delete that line, or end it if it is whole",
            ),
            Damage::Line(problem) => (
                format!("is damaged at line {line}: it {problem}"),
                "make or copy the trace again, or repair that line",
            ),
        };
        Error::input(&self.name, cause, remedy)
    }

    /// Visits the lines that begin in `range`, and gives their count. `visit` names a damaged line
    /// by its index in the chunk.
    pub fn chunks(
        &self,
        range: Range<u64>,
        mut visit: impl FnMut(&Chunk<'_>) -> Result<ControlFlow<()>, (usize, Damage)>,
    ) -> Result<u64, Failure> {
        thread_local!(static BUFFERS: RefCell<(Vec<u8>, Splitter)> = RefCell::default());
        BUFFERS.with_borrow_mut(|(buffer, splitter)| {
            let (mut lines, mut size) = (0, CHUNK_BYTES);
            let mut at = self.line_start(range.clone(), buffer)?;
            while at < range.end {
                // A little more than the range, for the rest of its last line.
                let left = (range.end - at) as usize;
                let wanted = if size == CHUNK_BYTES { size.min(left + 512) } else { size };
                let text = self.fill(buffer, at, wanted)?;
                let last = text.get(left - 1..).and_then(|rest| memchr::memchr(b'\n', rest));
                let Some(end) = last.map(|at| left - 1 + at).or(memchr::memrchr(b'\n', text))
                else {
                    if text.len() < wanted {
                        return Err(Failure::Damaged(lines, Damage::CutShort));
                    } else if size >= MAX_LINE_BYTES {
                        let problem = "is longer than 4 MiB".into();
                        return Err(Failure::Damaged(lines, Damage::Line(problem)));
                    }
                    size *= 2;
                    continue;
                };
                let (chunk, damage) = splitter.split(buffer, end + 1);
                let flow = visit(&chunk)
                    .map_err(|(index, damage)| Failure::Damaged(lines + index as u64, damage))?;
                lines += chunk.len() as u64;
                match (flow, damage) {
                    (ControlFlow::Break(()), _) => break,
                    (_, Some(damage)) => return Err(Failure::Damaged(lines, damage)),
                    _ => (at, size) = (at + end as u64 + 1, CHUNK_BYTES),
                }
            }
            Ok(lines)
        })
    }

    /// Of the first line that begins in `range`; else at or after its end.
    fn line_start(&self, range: Range<u64>, buffer: &mut Vec<u8>) -> Result<u64, Failure> {
        let mut at = range.start - 1;
        while at < range.end {
            let text = self.fill(buffer, at, 1 << 10)?;
            match memchr::memchr(b'\n', text) {
                Some(end) => return Ok(at + end as u64 + 1),
                None => at += 1 << 10,
            }
        }
        Ok(at)
    }

    /// Reads up to `len` bytes to where [`Splitter::split`] expects them.
    fn fill<'a>(&self, buffer: &'a mut Vec<u8>, at: u64, len: usize) -> Result<&'a [u8], Failure> {
        let text = Splitter::room(buffer, len.min(self.stamp.len.saturating_sub(at) as usize));
        match self.file.read_exact_at(text, at) {
            Ok(()) => Ok(text),
            Err(error) => Err(Failure::Other(Error::unreadable(&self.name, &error))),
        }
    }
}
