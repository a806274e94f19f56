//! The scratch file of one source.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use wakeline_model::{Error, Records, Result};

#[derive(Clone, Copy, Debug)]
pub struct Block {
    offset: u64,
    pub bytes: usize,
}

pub struct Store {
    path: PathBuf,
    file: File,
    len: u64,
    /// Kept for [`Store::check`], so that adding an event cannot fail.
    error: Option<io::Error>,
}

fn failure(path: &Path, error: io::Error) -> Error {
    Error::scratch(path.parent().unwrap_or(path), error)
}

impl Store {
    pub fn create(path: &Path) -> Result<Self> {
        Self::of(
            path,
            File::options().read(true).write(true).create(true).truncate(true).open(path),
        )
    }

    pub fn open(path: &Path) -> Result<Self> {
        Self::of(path, File::open(path))
    }

    fn of(path: &Path, file: io::Result<File>) -> Result<Self> {
        let file = file.map_err(|error| failure(path, error))?;
        Ok(Self { path: path.into(), file, len: 0, error: None })
    }

    pub fn put(&mut self, bytes: &[u8]) -> Block {
        let block = Block { offset: self.len, bytes: bytes.len() };
        self.len += bytes.len() as u64;
        self.error = self.error.take().or_else(|| self.file.write_all(bytes).err());
        block
    }

    pub fn check(&mut self) -> Result<()> {
        self.error.take().map_or(Ok(()), |error| Err(failure(&self.path, error)))
    }

    pub fn get<T: bytemuck::Pod>(&self, block: Block) -> Result<Vec<T>> {
        let mut items = bytemuck::zeroed_vec(block.bytes / size_of::<T>());
        let read = self.file.read_exact_at(bytemuck::cast_slice_mut(&mut items), block.offset);
        read.map(|()| items).map_err(|error| failure(&self.path, error))
    }

    pub fn records(&self, block: Block) -> Result<Records> {
        self.get(block).map(Records::from_words)
    }

    pub fn into_path(self) -> PathBuf {
        self.path
    }
}

/// Records on their way to the store, and the blocks that are there already.
#[derive(Default)]
pub struct Shelf {
    pending: Records,
    pub blocks: Vec<Block>,
}

impl Shelf {
    const BLOCK_BYTES: usize = 192 << 10;

    #[inline]
    pub fn push(&mut self, event: wakeline_model::Event, detail: &[u64], store: &mut Store) {
        self.pending.push(event, detail);
        if self.pending.byte_len() >= Self::BLOCK_BYTES {
            self.flush(store);
        }
    }

    pub fn flush(&mut self, store: &mut Store) {
        if !self.pending.is_empty() {
            self.blocks.push(store.put(bytemuck::cast_slice(self.pending.words())));
            self.pending.clear();
        }
    }
}
