//! Keeps blocks of events until they are dropped: in memory while there is room, then on disk.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use wakeline_model::{Error, Records, Result};

use crate::Context;

/// Descriptors are scarce.
const MAX_FILES: usize = 8;

/// Blocks are gathered into writes of about this many words.
const WRITE_WORDS: usize = 1 << 15;

pub struct Spool<'a> {
    pub context: &'a Context,
    files: [Mutex<Option<Arc<SpillFile>>>; MAX_FILES],
}

/// It has no name, so its space is freed with its last block, also after a crash.
pub struct SpillFile {
    file: File,
    end: AtomicU64,
    folder: PathBuf,
}

pub struct Cached {
    words: Box<[u64]>,
    room: Arc<AtomicI64>,
}

/// A clone shares the words.
#[derive(Clone)]
pub enum Block {
    Memory(Arc<Cached>),
    Disk { file: Arc<SpillFile>, offset: u64, words: usize },
}

impl<'a> Spool<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, files: Default::default() }
    }

    /// Gives one block for each piece. Writes to one file take turns, so threads use their own.
    pub fn put(&self, pieces: &[&[u64]]) -> Result<Vec<Block>> {
        self.put_in(rayon::current_thread_index().unwrap_or(0) % MAX_FILES, pieces)
    }

    /// Which file to use for one of `count` things that will be read in order, so that the space
    /// of the first is free again before the last is reached.
    pub fn file_for(index: usize, count: usize) -> usize {
        index * MAX_FILES / count
    }

    pub fn put_in(&self, file: usize, pieces: &[&[u64]]) -> Result<Vec<Block>> {
        let bytes = pieces.iter().map(|piece| size_of_val(*piece) as i64).sum::<i64>();
        let room = &self.context.cache_room;
        if room.fetch_sub(bytes, Relaxed) >= bytes {
            return Ok(pieces
                .iter()
                .map(|&piece| {
                    Block::Memory(Arc::new(Cached { words: piece.into(), room: room.clone() }))
                })
                .collect());
        }
        room.fetch_add(bytes, Relaxed);

        let file = self.file(file)?;
        let mut offset = file.end.fetch_add(bytes as u64, Relaxed);
        let (mut blocks, mut pending) = (Vec::with_capacity(pieces.len()), Vec::new());
        for (index, piece) in pieces.iter().enumerate() {
            let at = offset + size_of_val(&pending[..]) as u64;
            blocks.push(Block::Disk { file: file.clone(), offset: at, words: piece.len() });
            pending.extend_from_slice(piece);
            if pending.len() >= WRITE_WORDS || index + 1 == pieces.len() {
                let written = file.file.write_all_at(bytemuck::cast_slice(&pending), offset);
                written.map_err(|error| Error::scratch(&file.folder, error))?;
                offset += size_of_val(&pending[..]) as u64;
                pending.clear();
            }
        }
        Ok(blocks)
    }

    fn file(&self, index: usize) -> Result<Arc<SpillFile>> {
        let mut slot = self.files[index].lock();
        if let Some(file) = &*slot {
            return Ok(file.clone());
        }
        let folder = self.context.scratch.clone();
        let file =
            tempfile::tempfile_in(&folder).map_err(|error| Error::scratch(&folder, error))?;
        Ok(slot.insert(Arc::new(SpillFile { file, end: 0.into(), folder })).clone())
    }
}

impl Block {
    pub fn bytes(&self) -> u64 {
        match self {
            Block::Memory(cached) => cached.words.len() as u64 * 8,
            Block::Disk { words, .. } => *words as u64 * 8,
        }
    }

    /// As words or as bytes.
    pub fn append_to<T: bytemuck::Pod>(&self, out: &mut Vec<T>) -> Result<()> {
        match self {
            Block::Memory(cached) => out.extend_from_slice(bytemuck::cast_slice(&cached.words)),
            Block::Disk { file, offset, words } => {
                let start = out.len();
                out.resize(start + words * 8 / size_of::<T>(), T::zeroed());
                let read =
                    file.file.read_exact_at(bytemuck::cast_slice_mut(&mut out[start..]), *offset);
                read.map_err(|error| Error::scratch(&file.folder, error))?;
            }
        }
        Ok(())
    }
}

impl Drop for Cached {
    fn drop(&mut self) {
        self.room.fetch_add(self.words.len() as i64 * 8, Relaxed);
    }
}

/// Replaces `records` with the events of the blocks.
pub fn load(blocks: impl IntoIterator<Item = Block>, records: &mut Records) -> Result<()> {
    let mut words = std::mem::take(records).into_words();
    words.clear();
    blocks.into_iter().try_for_each(|block| block.append_to(&mut words))?;
    *records = Records::from_words(words);
    Ok(())
}
