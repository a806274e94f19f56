//! Fetches pages from a file or from memory.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use crate::Error;
use crate::header::{Geometry, HEADER_LEN};
use crate::page::Page;

/// Spare bytes after every buffer of records, so that a wide load at any offset is in bounds.
pub(crate) const PADDING: usize = 48;

/// The most bytes in one read: few enough to be still in the cache when they are decoded.
const MAX_READ_LEN: usize = 128 << 10;

/// Copying up to this many unwanted bytes costs about as much as another system call.
const MAX_GAP_LEN: usize = 8 << 10;

pub(crate) enum Source {
    File(File),
    Memory(Vec<u8>),
}

impl Source {
    fn len(&self) -> io::Result<u64> {
        match self {
            Self::File(file) => Ok(file.metadata()?.len()),
            Self::Memory(bytes) => Ok(bytes.len() as u64),
        }
    }

    fn read_exact_at(&self, out: &mut [u8], offset: u64) -> io::Result<()> {
        match self {
            // Not mmap: if another node shortens the file, a mapped read ends the process with
            // SIGBUS, while this one returns an error that we can explain.
            Self::File(file) => file.read_exact_at(out, offset),
            Self::Memory(bytes) => {
                let mut rest = bytes.get(offset as usize..).unwrap_or_default();
                io::Read::read_exact(&mut rest, out)
            }
        }
    }

    /// Like `read_exact_at`, but reports an early end as a file shorter than `expected`.
    fn read(&self, out: &mut [u8], offset: u64, expected: u64) -> Result<(), Error> {
        match self.read_exact_at(out, offset) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                // A network file system may still report the old length.
                let found = self.len()?.min(offset + out.len() as u64 - 1);
                Err(Error::Truncated { found, expected })
            }
            result => Ok(result?),
        }
    }
}

pub(crate) struct Pager {
    source: Source,
    pub geometry: Geometry,
}

impl Pager {
    pub fn new(source: Source) -> Result<Self, Error> {
        let len = source.len()?;
        let mut header = [0; HEADER_LEN];
        let header = &mut header[..len.min(HEADER_LEN as u64) as usize];
        source.read(header, 0, len)?;
        Ok(Self { geometry: Geometry::parse(header, len)?, source })
    }

    pub fn check_number(&self, number: u32) -> Result<(), Error> {
        if number == 0 || number > self.geometry.page_count {
            return Err(Error::in_page(number, "is referred to, but is not in the file"));
        }
        Ok(())
    }

    /// Fills `out` from the start of page `number` onwards.
    pub fn read(&self, number: u32, out: &mut [u8]) -> Result<(), Error> {
        self.check_number(number)?;
        let offset = u64::from(number - 1) * self.geometry.page_size as u64;
        self.source.read(out, offset, self.geometry.file_len())
    }

    /// Visits B-tree pages in the order given, fetching near neighbours in one read.
    #[inline]
    pub fn for_each_page<E: From<Error>>(
        &self,
        mut numbers: &[u32],
        buffer: &mut Vec<u8>,
        mut visit: impl FnMut(Page<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let Geometry { page_size, usable_size, .. } = self.geometry;
        while !numbers.is_empty() {
            let run;
            (run, numbers) = numbers.split_at(self.run_len(numbers));
            self.read_run(run, buffer)?;
            for &number in run {
                let start = (number - run[0]) as usize * page_size;
                visit(Page::parse(number, &buffer[start..][..usable_size + PADDING])?)?;
            }
        }
        Ok(())
    }

    /// How many of the leading pages to fetch together. They ascend, and there is at least one.
    fn run_len(&self, numbers: &[u32]) -> usize {
        let max_step = (MAX_GAP_LEN / self.geometry.page_size) as u32 + 1;
        let max_span = (MAX_READ_LEN / self.geometry.page_size) as u32;
        let joins = |pair: &&[u32]| {
            pair[0] < pair[1]
                && pair[1] - pair[0] <= max_step
                && pair[1] - numbers[0] < max_span
                && pair[1] <= self.geometry.page_count
        };
        1 + numbers.windows(2).take_while(joins).count()
    }

    fn read_run(&self, run: &[u32], buffer: &mut Vec<u8>) -> Result<(), Error> {
        let len = (run[run.len() - 1] - run[0] + 1) as usize * self.geometry.page_size;
        grow(buffer, len + PADDING);
        self.read(run[0], &mut buffer[..len])
    }
}

/// Makes a buffer at least `len` long. It never shrinks, so its bytes are zeroed only once.
pub(crate) fn grow(buffer: &mut Vec<u8>, len: usize) {
    if buffer.len() < len {
        buffer.reserve_exact(len - buffer.len());
        buffer.resize(len, 0);
    }
}
