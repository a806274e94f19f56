//! Finds the intact chunks of one file.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::Error;
use crate::chunk::{HEADER_LEN, Header, MAGIC, VERSION};

#[derive(Clone, Copy, Debug)]
pub struct Chunk {
    pub header: Header,
    payload_offset: u64,
}

/// What could not be read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Damage {
    /// Stretches between intact chunks, or after the last.
    pub places: u64,
    pub damaged_bytes: u64,
    /// Of a last chunk that is not whole.
    pub cut_off_bytes: u64,
    /// In chunks whose checksums are right.
    pub unreadable_samples: u64,
}

impl Damage {
    pub(crate) fn add(&mut self, other: Self) {
        self.places += other.places;
        self.damaged_bytes += other.damaged_bytes;
        self.cut_off_bytes += other.cut_off_bytes;
        self.unreadable_samples += other.unreadable_samples;
    }

    /// Each continues a sentence that begins with the path. Empty if all is well.
    pub fn warnings(&self) -> Vec<String> {
        let Self { places, damaged_bytes, cut_off_bytes, unreadable_samples } = *self;
        let plural = if places == 1 { "" } else { "s" };
        let all = [
            (
                places,
                format!(
                    "is damaged in {places} place{plural}: {damaged_bytes} bytes were left out"
                ),
            ),
            (
                cut_off_bytes,
                format!(
                    "is cut short or still being written: its last {cut_off_bytes} bytes were left out"
                ),
            ),
            (
                unreadable_samples,
                format!("has samples that cannot be decoded: {unreadable_samples} were left out"),
            ),
        ];
        all.into_iter().filter(|(count, _)| *count > 0).map(|(_, text)| text).collect()
    }
}

/// One writer's file, as far as it went when it was opened. It holds no descriptor.
#[derive(Debug)]
pub struct Part {
    path: PathBuf,
    pub chunks: Vec<Chunk>,
    pub damage: Damage,
}

impl Part {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let mut part = Self { path: path.into(), chunks: Vec::new(), damage: Damage::default() };
        let other_version = part.index().map_err(|error| Error::unreadable(path, &error))?;
        let Some(version) = other_version else { return Ok(part) };
        let cause =
            format!("is a recording of format {version}, and this program reads format {VERSION}");
        Err(Error::new(path, cause, "install a newer wakeline"))
    }

    /// `None` if the payload does not unpack as its header says.
    pub fn payload(&self, chunk: &Chunk) -> Result<Option<Vec<u8>>, Error> {
        let mut packed = vec![0; chunk.header.packed_len as usize];
        File::open(&self.path)
            .and_then(|file| file.read_exact_at(&mut packed, chunk.payload_offset))
            .map_err(|error| Error::unreadable(&self.path, &error))?;
        Ok(chunk.header.unpack(&packed))
    }

    /// Stops at a chunk of another version, and gives that version.
    fn index(&mut self) -> io::Result<Option<u16>> {
        // Opening a pipe would wait for ever.
        if !self.path.metadata()?.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        let file = File::open(&self.path)?;
        let len = file.metadata()?.len();
        let mut reader = BufReader::with_capacity(1 << 16, file);
        let (mut at, mut intact_end, mut payload) = (0, 0, Vec::new());
        while at < len {
            let (mut bytes, left) = ([0; HEADER_LEN], len - at);
            let found = &mut bytes[..left.min(HEADER_LEN as u64) as usize];
            reader.read_exact(found)?;
            let found_len = found.len();
            if found_len < HEADER_LEN && found.iter().zip(MAGIC).all(|(a, b)| a == b) {
                break;
            }
            let header = match Header::from_bytes(&bytes) {
                Some(header) if header.version != VERSION => return Ok(Some(header.version)),
                Some(header) if header.is_within_limits() => header,
                _ => {
                    reader.seek_relative(1 - found_len as i64)?;
                    at = len.min(at + 1 + skip_to(&mut reader, MAGIC[0])?);
                    continue;
                }
            };
            let payload_offset = at + HEADER_LEN as u64;
            let end = payload_offset + u64::from(header.packed_len);
            if end > len {
                break;
            }
            payload.resize(header.packed_len as usize, 0);
            reader.read_exact(&mut payload)?;
            if crc32fast::hash(&payload) == header.payload_crc {
                self.note_damage(at - intact_end);
                self.chunks.push(Chunk { header, payload_offset });
                intact_end = end;
            }
            at = end;
        }
        self.note_damage(at - intact_end);
        self.damage.cut_off_bytes = len - at;
        Ok(None)
    }

    fn note_damage(&mut self, bytes: u64) {
        self.damage.places += u64::from(bytes > 0);
        self.damage.damaged_bytes += bytes;
    }
}

/// Gives the number of bytes that it passed over.
fn skip_to(reader: &mut impl BufRead, byte: u8) -> io::Result<u64> {
    let mut skipped = 0;
    loop {
        let buffer = reader.fill_buf()?;
        let found = memchr::memchr(byte, buffer);
        let len = found.unwrap_or(buffer.len());
        reader.consume(len);
        skipped += len as u64;
        if found.is_some() || len == 0 {
            return Ok(skipped);
        }
    }
}
