//! The file of one location's events. It is open only while its buffer is added to it.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use super::super::codes::event;
use super::encode::{self, Attribute, FILE_END, Field, chunk_header};

/// A reader that merges by time holds a chunk of each location, so this is the smallest.
pub const CHUNK_BYTES: u64 = 256 << 10;

pub struct Stream {
    path: PathBuf,
    buffer: Vec<u8>,
    /// Before the buffer.
    pub written: u64,
    pub events: u64,
    /// The place and the first event of the chunk at hand.
    chunk: (u64, u64),
    time: Option<i64>,
}

impl Stream {
    pub fn new(path: PathBuf) -> Self {
        let buffer = chunk_header(1, 0).into();
        Self { path, buffer, written: 0, events: 0, chunk: (0, 1), time: None }
    }

    /// Times never decrease, and are not negative.
    pub fn add(
        &mut self,
        time: i64,
        attributes: &[Attribute],
        id: u8,
        fields: &[Field<'_>],
    ) -> io::Result<()> {
        debug_assert!(time >= self.time.unwrap_or(0));
        let from = self.buffer.len();
        if self.time.replace(time) != Some(time) {
            self.buffer.push(event::TIME);
            self.buffer.extend_from_slice(&time.to_le_bytes());
        }
        encode::event(&mut self.buffer, attributes, id, fields);
        let chunk_end = self.chunk.0 + CHUNK_BYTES;
        if self.written + (self.buffer.len() + FILE_END.len()) as u64 <= chunk_end {
            self.events += 1;
            return Ok(());
        }
        self.buffer.truncate(from);
        self.buffer.resize((chunk_end - self.written) as usize, 0);
        self.flush()?;
        (self.chunk, self.time) = ((chunk_end, self.events + 1), None);
        self.buffer.extend(chunk_header(0, 0));
        self.add(time, attributes, id, fields)
    }

    pub fn buffered_bytes(&self) -> usize {
        self.buffer.capacity()
    }

    /// Also brings the header of the chunk at hand up to date.
    pub fn flush(&mut self) -> io::Result<()> {
        let (buffer, (start, first)) = (std::mem::take(&mut self.buffer), self.chunk);
        let file = File::options().write(true).create(true).truncate(false).open(&self.path)?;
        file.write_all_at(&buffer, self.written)?;
        self.written += buffer.len() as u64;
        file.write_all_at(&chunk_header(first, self.events), start)
    }

    /// Gives it the empty local definitions that the library asks for, too.
    pub fn finish(&mut self) -> io::Result<()> {
        self.buffer.extend(FILE_END);
        self.flush()?;
        let local = encode::chunked(std::iter::empty(), CHUNK_BYTES as usize);
        self.written += local.len() as u64;
        std::fs::write(self.path.with_extension("def"), local)
    }
}
