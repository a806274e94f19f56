//! A file to be read from front to back.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use wakeline_model::{Error, Result, Stop};

use crate::recognise::Compression;
use crate::stamp::Stamp;
use crate::unpack;

/// Real traces unpack to 10 to 40 times their size. This much more is a decompression bomb.
const MAX_RATIO: u64 = 500;
const FREE_BYTES: u64 = 64 << 20;

/// How a reader may work. It has no bearing on the events.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    /// What one thread parses at a time.
    pub piece_bytes: usize,
    pub pieces: usize,
    /// For beginnings and ends that must be sorted before they can be paired.
    pub sort_bytes: u64,
}

impl Room {
    /// `files` are opened at the same time, and share the threads.
    pub fn new(memory: u64, jobs: usize, files: usize) -> Self {
        let at_once = files.clamp(1, jobs);
        let pieces = if at_once == jobs { 1 } else { 4 * jobs.div_ceil(at_once) };
        Self { piece_bytes: 128 << 10, pieces, sort_bytes: memory / 4 / at_once as u64 }
    }
}

pub struct Input<'a> {
    pub path: &'a Path,
    pub compression: Option<Compression>,
    pub room: Room,
    pub stop: &'a Stop,
    /// Is told of each further stretch of the file that was read.
    pub advance: &'a (dyn Fn(u64) + Sync),
}

/// The unpacked bytes. It ends at an error, which [`Text::check`] or [`Text::finish`] then tell.
pub struct Text<'a> {
    input: &'a Input<'a>,
    reader: Box<dyn Read + Send>,
    /// Shares its position with the reader's.
    file: File,
    stamp: Stamp,
    packed: u64,
    unpacked: u64,
    error: Option<io::Error>,
}

impl<'a> Input<'a> {
    pub(crate) fn text(&'a self) -> Result<Text<'a>> {
        let unreadable = |error| Error::unreadable(self.path, &error);
        let (stamp, file) = (Stamp::of(self.path, self.path)?, File::open(self.path));
        let file = file.map_err(unreadable)?;
        let twin = file.try_clone().map_err(unreadable)?;
        let reader = match self.compression {
            Some(compression) => unpack::decoder_of(twin, compression).map_err(unreadable)?,
            None => Box::new(twin),
        };
        Ok(Text { input: self, reader, file, stamp, packed: 0, unpacked: 0, error: None })
    }
}

impl Text<'_> {
    pub fn path(&self) -> &Path {
        self.input.path
    }

    /// To be called between stretches of work.
    pub fn check(&mut self) -> Result<()> {
        let Input { path, stop, advance, .. } = self.input;
        let position = self.file.stream_position().unwrap_or(self.packed).max(self.packed);
        advance(position - std::mem::replace(&mut self.packed, position));
        if self.unpacked > FREE_BYTES + MAX_RATIO * position {
            let cause = format!("unpacks to more than {MAX_RATIO} times its size");
            return Err(Error::input(path, cause, "if it is a real trace, unpack it first"));
        }
        match &self.error {
            Some(error) if error.raw_os_error().is_some() => Err(Error::unreadable(path, error)),
            _ => stop.check(),
        }
    }

    /// A warning if the file could not be unpacked to its end.
    pub fn finish(mut self) -> Result<Option<String>> {
        self.check()?;
        let path = self.input.path;
        if Stamp::of(path, path)? != self.stamp {
            let cause = "is still being written: it changed while we read it";
            return Err(Error::input(path, cause, "let the profiler or the copy finish"));
        }
        let warn = |error| {
            format!("{path:?} is cut short or damaged: after {} bytes, {error}", self.unpacked)
        };
        Ok(self.error.as_ref().map(warn))
    }
}

impl Read for Text<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.error.is_none() && !buffer.is_empty() {
            match self.reader.read(buffer) {
                Ok(len) => {
                    self.unpacked += len as u64;
                    return Ok(len);
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => self.error = Some(error),
            }
        }
        Ok(0)
    }
}
