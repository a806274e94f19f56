//! Walks through the records of a file of chunks, a stretch at a time.

use std::cell::RefCell;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use wakeline_model::text::grouped;
use wakeline_model::{Error, Result};

use super::super::codes::{CHUNK_HEADER_BYTES, CHUNK_MARK, END_OF_CHUNK, END_OF_FILE, event};
use super::fields::Fields;

/// What is read beyond a stretch, for the record that crosses its end.
const SLACK: u64 = 4 << 10;

/// Continues "is damaged at byte N: ".
pub type Damage = &'static str;

pub struct Chunks {
    pub path: PathBuf,
    pub len: u64,
    pub chunk_bytes: u64,
}

#[derive(Default)]
pub struct Walk {
    position: u64,
    /// How many more events the header of the chunk at hand has promised.
    promised: u64,
    has_ended: bool,
}

enum Halt {
    /// The bytes end within a record.
    Short,
    Stretch,
    Chunk,
    File,
}

pub fn cut_short(path: &Path) -> Error {
    let remedy = "let the run or the copy finish, or pass --skip-bad to go on without that rank";
    Error::input(path, "is cut short: it lacks the mark of its end", remedy)
}

impl Chunks {
    /// Visits the records that begin before `until`. The file is open only meanwhile.
    #[inline(always)]
    pub fn walk<const EVENTS: bool>(
        &self,
        walk: &mut Walk,
        until: u64,
        mut visit: impl FnMut(u8, &mut Fields<'_>) -> Result<(), Damage>,
    ) -> Result<()> {
        thread_local!(static SPARE: RefCell<Vec<u8>> = RefCell::default());
        let unreadable = |error| Error::unreadable(&self.path, &error);
        let file = File::open(&self.path).map_err(unreadable)?;
        let (mut buffer, mut slack) = (SPARE.take(), SLACK);
        while !walk.has_ended && walk.position < until {
            let from = walk.position;
            let chunk_end = (from / self.chunk_bytes + 1) * self.chunk_bytes;
            let limit = chunk_end.min(self.len);
            let len = (limit.min(until + slack) - from) as usize;
            buffer.resize(buffer.len().max(len), 0);
            let bytes = &mut buffer[..len];
            file.read_exact_at(bytes, from).map_err(unreadable)?;

            let mut at = 0;
            if from.is_multiple_of(self.chunk_bytes) {
                at = CHUNK_HEADER_BYTES;
                let mut header = Fields::new(bytes, 0, len);
                let mark = [header.byte(), header.byte()];
                let [first, last] = [header.fixed(8), header.fixed(8)];
                if header.is_bad {
                    return Err(cut_short(&self.path));
                } else if mark != CHUNK_MARK {
                    return Err(self.damaged(from, "a chunk lacks its header"));
                }
                walk.promised =
                    if EVENTS { last.saturating_add(1).saturating_sub(first) } else { 0 };
            }
            let stop = (until.min(chunk_end) - from) as usize;
            let halt = records::<EVENTS>(bytes, (&mut at, stop), &mut walk.promised, &mut visit);
            walk.position += at as u64;
            match halt.map_err(|damage| self.damaged(walk.position, damage))? {
                Halt::Stretch => {}
                Halt::Short if from + (len as u64) < limit => slack = self.chunk_bytes,
                Halt::Short if limit == self.len => return Err(cut_short(&self.path)),
                Halt::Short => return Err(self.damaged(walk.position, "a record leaves its chunk")),
                // A hole of zeros, as a crashed file system leaves, reads as the end of a chunk.
                _ if walk.promised > 0 => {
                    return Err(self.damaged(walk.position, "a chunk ends before its last event"));
                }
                Halt::Chunk => walk.position = chunk_end,
                Halt::File => walk.has_ended = true,
            }
        }
        SPARE.set(buffer);
        if until == self.len && !walk.has_ended { Err(cut_short(&self.path)) } else { Ok(()) }
    }

    /// Visits all records of a file of definitions.
    pub fn each(&self, visit: impl FnMut(u8, &mut Fields<'_>) -> Result<(), Damage>) -> Result<()> {
        self.walk::<false>(&mut Walk::default(), self.len, visit)
    }

    fn damaged(&self, position: u64, damage: Damage) -> Error {
        let cause = format!("is damaged at byte {}: {damage}", grouped(position));
        Error::input(&self.path, cause, "copy the archive again, or record it again")
    }
}

/// Leaves `at` on the record that it halts at.
#[inline(always)]
fn records<const EVENTS: bool>(
    bytes: &[u8],
    (at, stop): (&mut usize, usize),
    promised: &mut u64,
    visit: &mut impl FnMut(u8, &mut Fields<'_>) -> Result<(), Damage>,
) -> Result<Halt, Damage> {
    let (mut next, mut events) = (*at, 0);
    let halt = loop {
        if next >= stop {
            break Ok(Halt::Stretch);
        }
        let Some(&id) = bytes.get(next) else { break Ok(Halt::Short) };
        let second = bytes.get(next + 1).copied().unwrap_or(0);
        let (from, len) = match id {
            event::TIME if EVENTS => (next + 1, 8),
            _ if EVENTS && event::is_bare(id) => {
                (next + 1, if second == u8::MAX { 1 } else { usize::from(second) + 1 })
            }
            END_OF_CHUNK => break Ok(Halt::Chunk),
            END_OF_FILE => break Ok(Halt::File),
            _ if second < u8::MAX => (next + 2, second.into()),
            _ => match bytes[next + 2..].first_chunk() {
                Some(&len) => (next + 10, u64::from_le_bytes(len).min(1 << 30) as usize),
                None => break Ok(Halt::Short),
            },
        };
        if from + len > bytes.len() {
            break Ok(Halt::Short);
        }
        let mut fields = Fields::new(bytes, from, from + len);
        let outcome = visit(id, &mut fields);
        if fields.is_bad {
            break Err("a field does not fit its record");
        } else if let Err(damage) = outcome {
            break Err(damage);
        }
        events += u64::from(id >= event::BUFFER_FLUSH);
        next = from + len;
    };
    (*at, *promised) = (next, promised.saturating_sub(events));
    halt
}
