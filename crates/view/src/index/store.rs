//! Lists of fixed records, kept in pages of one file. Only the list of pages is in memory.

use std::fs::File;
use std::io;
use std::marker::PhantomData;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use bytemuck::Pod;
use serde::{Deserialize, Serialize};
use wakeline_model::{Error, Result};

const PAGE_BYTES: usize = if cfg!(test) { 400 } else { 8 << 10 };
/// A thread gathers pages into writes of this size.
const REGION_BYTES: usize = 1 << 20;

/// A record of whole words. Lists are in order of their keys.
pub trait Keyed: Pod {
    const PER_PAGE: usize = PAGE_BYTES / size_of::<Self>();

    fn key(&self) -> i64;
}

/// For lists that are only read by index.
impl Keyed for u64 {
    fn key(&self) -> i64 {
        0
    }
}

pub struct Store {
    file: File,
    /// For errors.
    path: PathBuf,
    end: AtomicU64,
    is_damaged: AtomicBool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Page {
    offset: u64,
    first_key: i64,
    checksum: u32,
}

/// Tells a page from the zeros or the old bytes that a crash may leave in its place.
fn checksum(words: &[u64]) -> u32 {
    let step = |(sum, sums): (u64, u64), &word| (sum.wrapping_add(word), sums.wrapping_add(sum));
    let (sum, sums) = words.iter().fold((1, 0), step);
    let mix = |word: u64| (word ^ word >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mix(mix(sum) ^ sums) >> 32) as u32
}

impl Store {
    pub fn new(file: File, path: PathBuf) -> Self {
        Self { file, path, end: 0.into(), is_damaged: false.into() }
    }

    pub fn is_damaged(&self) -> bool {
        self.is_damaged.load(Relaxed)
    }

    fn failed(&self, action: &'static str, source: io::Error) -> Error {
        let remedy = "free some space there, or name another folder with --cache-dir or --scratch";
        Error::Io { action, path: self.path.clone(), source, remedy }
    }

    fn damaged(&self) -> Error {
        self.is_damaged.store(true, Relaxed);
        Error::input(&self.path, "is a damaged index", "start `wakeline view` again to rebuild it")
    }

    fn write(&self, words: &[u64], offset: u64) -> Result<()> {
        let written = self.file.write_all_at(bytemuck::cast_slice(words), offset);
        written.map_err(|error| self.failed("write an index to", error))
    }

    fn read(&self, words: &mut [u64], offset: u64, expected: Option<u32>) -> Result<()> {
        match self.file.read_exact_at(bytemuck::cast_slice_mut(words), offset) {
            Ok(()) if expected.is_none_or(|sum| sum == checksum(words)) => Ok(()),
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => {
                Err(Error::unreadable(&self.path, &error))
            }
            _ => Err(self.damaged()),
        }
    }

    /// Ends the file with these bytes, their length and their checksum.
    pub fn seal(&self, bytes: &[u8]) -> Result<()> {
        let mut words = vec![0u64; bytes.len().div_ceil(8)];
        bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
        words.extend([bytes.len() as u64, checksum(&words).into()]);
        self.write(&words, self.end.load(Relaxed))
    }

    /// What [`Self::seal`] was given, and up to seven zeros.
    pub fn unseal(&self) -> Result<Vec<u64>> {
        let end = self.file.metadata().map_or(0, |about| about.len());
        let (mut footer, at) = ([0; 2], end.checked_sub(16).ok_or_else(|| self.damaged())?);
        self.read(&mut footer, at, None)?;
        let length = footer[0].div_ceil(8);
        let from = (at / 8).checked_sub(length).ok_or_else(|| self.damaged())?;
        let mut words = vec![0; length as usize];
        self.read(&mut words, from * 8, Some(footer[1] as u32)).map(|()| words)
    }
}

/// One thread's way into a store.
pub struct Pen<'a> {
    store: &'a Store,
    offset: u64,
    words: Vec<u64>,
}

impl<'a> Pen<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, offset: 0, words: Vec::new() }
    }

    fn put(&mut self, words: &[u64], first_key: i64) -> Result<Page> {
        if (self.words.len() + words.len()) * 8 > REGION_BYTES {
            self.flush()?;
        }
        if self.words.is_empty() {
            self.offset = self.store.end.fetch_add(REGION_BYTES as u64, Relaxed);
        }
        let offset = self.offset + self.words.len() as u64 * 8;
        self.words.extend_from_slice(words);
        Ok(Page { offset, first_key, checksum: checksum(words) })
    }

    pub fn flush(&mut self) -> Result<()> {
        self.store.write(&self.words, self.offset).map(|()| self.words.clear())
    }
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct List<T> {
    pages: Vec<Page>,
    len: usize,
    of: PhantomData<fn() -> T>,
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { pages: Vec::new(), len: 0, of: PhantomData }
    }
}

impl<T: Keyed> List<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn reader<'a>(&'a self, store: &'a Store) -> Reader<'a, T> {
        Reader { list: self, store, from: 0, page: Vec::new() }
    }
}

pub struct ListWriter<T> {
    list: List<T>,
    pending: Vec<T>,
}

impl<T> Default for ListWriter<T> {
    fn default() -> Self {
        Self { list: List::default(), pending: Vec::new() }
    }
}

impl<T: Keyed> ListWriter<T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.list.len
    }

    #[inline]
    pub fn push(&mut self, record: T, pen: &mut Pen) -> Result<()> {
        self.pending.push(record);
        self.list.len += 1;
        if self.pending.len() == T::PER_PAGE { self.flush(pen) } else { Ok(()) }
    }

    fn flush(&mut self, pen: &mut Pen) -> Result<()> {
        if let Some(first) = self.pending.first() {
            self.list.pages.push(pen.put(bytemuck::cast_slice(&self.pending), first.key())?);
            self.pending.clear();
        }
        Ok(())
    }

    pub fn finish(mut self, pen: &mut Pen) -> Result<List<T>> {
        self.flush(pen).map(|()| self.list)
    }
}

/// Holds the page that it read last.
pub struct Reader<'a, T> {
    list: &'a List<T>,
    store: &'a Store,
    from: usize,
    page: Vec<T>,
}

impl<T: Keyed> Reader<'_, T> {
    #[cold]
    fn load(&mut self, number: usize) -> Result<()> {
        let Page { offset, checksum, .. } = self.list.pages[number];
        self.from = number * T::PER_PAGE;
        self.page.resize((self.list.len - self.from).min(T::PER_PAGE), T::zeroed());
        // Not mmap: a file that is shortened meanwhile must give an error, not SIGBUS.
        let read =
            self.store.read(bytemuck::cast_slice_mut(&mut self.page), offset, Some(checksum));
        read.inspect_err(|_| self.page.clear())
    }

    /// The records from an index to the end of its page; none at the end of the list.
    #[inline]
    pub fn rest(&mut self, index: usize) -> Result<&[T]> {
        if index.wrapping_sub(self.from) >= self.page.len() {
            if index >= self.list.len {
                return Ok(&[]);
            }
            self.load(index / T::PER_PAGE)?;
        }
        Ok(&self.page[index - self.from..])
    }

    #[inline]
    pub fn get(&mut self, index: usize) -> Result<Option<T>> {
        Ok(self.rest(index)?.first().copied())
    }

    /// The index of the first record whose key is at least this.
    pub fn seek(&mut self, key: i64) -> Result<usize> {
        let later = self.list.pages.partition_point(|page| page.first_key < key);
        let Some(from) = later.checked_sub(1).map(|page| page * T::PER_PAGE) else { return Ok(0) };
        Ok(from + self.rest(from)?.partition_point(|record| record.key() < key))
    }
}
