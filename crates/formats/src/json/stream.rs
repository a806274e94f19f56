//! A window that moves over a file, which is unpacked as it goes.

use std::io::Read;

use wakeline_model::{Error, Result};

use super::{Cursor, Fault, MAX_DEPTH, Parsed};
use crate::recognise::without_bom;
use crate::staged::{Input, Text};

/// Of one event or other item that is parsed as a whole.
pub const MAX_ITEM_BYTES: usize = 16 << 20;
/// Room before fresh bytes for the rest of the old ones, so that the fresh ones are not copied.
const GAP: usize = 16 << 10;

pub struct Stream<'a> {
    source: Text<'a>,
    window_bytes: usize,
    bytes: Vec<u8>,
    start: usize,
    /// After its gap: what follows `bytes`, if that has been read.
    ahead: Vec<u8>,
    has_ahead: bool,
    /// Of `text`, in the unpacked file.
    pub offset: u64,
    /// Whether `text` reaches the end of the file.
    pub is_last: bool,
}

impl<'a> Stream<'a> {
    pub fn open(input: &'a Input<'a>, window_bytes: usize) -> Result<Self> {
        let (source, bytes, ahead) = (input.text()?, Vec::new(), Vec::new());
        let (start, has_ahead, offset, is_last) = Default::default();
        let mut stream =
            Self { source, window_bytes, bytes, start, ahead, has_ahead, offset, is_last };
        while stream.text().len() < 3 && stream.extend()? {}
        stream.consume(stream.text().len() - without_bom(stream.text()).len());
        Ok(stream)
    }

    pub fn text(&self) -> &[u8] {
        &self.bytes[self.start..]
    }

    pub fn consume(&mut self, len: usize) {
        self.start += len;
        self.offset += len as u64;
    }

    /// Works on the text, while another thread may read what follows it.
    pub fn reading_ahead<R: Send>(&mut self, work: impl FnOnce(&[u8]) -> R + Send) -> R {
        let text = &self.bytes[self.start..];
        if self.is_last || std::mem::replace(&mut self.has_ahead, true) {
            return work(text);
        }
        let read = || fill(&mut self.source, &mut self.ahead, self.window_bytes);
        rayon::join(|| work(text), read).0
    }

    /// Lengthens the text. `false` if that had reached the end before.
    pub fn extend(&mut self) -> Result<bool> {
        if self.is_last {
            return Ok(false);
        }
        if !std::mem::take(&mut self.has_ahead) {
            fill(&mut self.source, &mut self.ahead, self.window_bytes);
        }
        self.source.check()?;
        self.is_last = self.ahead.len() < GAP + self.window_bytes;
        let rest = &self.bytes[self.start..];
        if let Some(start) = GAP.checked_sub(rest.len()) {
            self.ahead[start..GAP].copy_from_slice(rest);
            std::mem::swap(&mut self.bytes, &mut self.ahead);
            self.start = start;
        } else {
            self.bytes.drain(..std::mem::take(&mut self.start));
            self.bytes.extend(&self.ahead[GAP..]);
        }
        Ok(true)
    }

    /// The next byte that is neither white space nor a comma.
    pub fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            let mut cursor = Cursor::new(self.text(), 0);
            let found = cursor.peek_item().ok();
            self.consume(cursor.at);
            if found.is_some() || !self.extend()? {
                return Ok(found);
            }
        }
    }

    /// Consumes what `parse` takes, if it succeeds. It is called again while it needs more text,
    /// so `Incomplete` means the end of the file, or an item past the limit.
    pub fn take<R>(
        &mut self,
        mut parse: impl FnMut(&mut Cursor<'_>) -> Parsed<R>,
    ) -> Result<Parsed<R>> {
        loop {
            let text = self.text();
            let mut cursor = Cursor::new(&text[..text.len().min(MAX_ITEM_BYTES)], 0);
            let (outcome, used) = (parse(&mut cursor), cursor.at);
            match outcome {
                Ok(_) => self.consume(used),
                Err(Fault::TooDeep) => return Err(self.refusal(Fault::TooDeep)),
                Err(Fault::Incomplete) if text.len() < MAX_ITEM_BYTES && self.extend()? => continue,
                Err(_) => {}
            }
            return Ok(outcome);
        }
    }

    /// Passes over a string, array or object of any size. Gives the number of its items.
    pub fn skip(&mut self) -> Result<u64> {
        let (mut depth, mut in_string, mut is_escaped) = (0u32, false, false);
        let (mut items, mut is_next) = (0, true);
        self.peek()?;
        while !self.text().is_empty() || self.extend()? {
            let mut used = 0;
            for &byte in self.text() {
                used += 1;
                if depth == 1 && !in_string && !b" \n\r\t,]}".contains(&byte) {
                    items += u64::from(std::mem::take(&mut is_next));
                }
                match byte {
                    _ if std::mem::take(&mut is_escaped) => {}
                    b'\\' if in_string => is_escaped = true,
                    b'"' => in_string = !in_string,
                    _ if in_string => {}
                    b'{' | b'[' => depth += 1,
                    b'}' | b']' => depth = depth.saturating_sub(1),
                    b',' => is_next |= depth == 1,
                    _ => {}
                }
                if depth > MAX_DEPTH || (depth == 0 && !in_string) {
                    break;
                }
            }
            self.consume(used);
            match depth {
                0 if !in_string && used > 0 => break,
                ..=MAX_DEPTH => {}
                _ => return Err(self.refusal(Fault::TooDeep)),
            }
        }
        Ok(items)
    }

    /// For what begins here and is nested too deeply, or else too long.
    pub fn refusal(&self, fault: Fault) -> Error {
        let what = match fault {
            Fault::TooDeep => format!("is nested more than {MAX_DEPTH} levels deep"),
            _ => format!("is longer than {} MiB", MAX_ITEM_BYTES >> 20),
        };
        let cause = format!("has an item at byte {} that {what}", self.offset);
        Error::input(self.source.path(), cause, "remove that item, or profile with less detail")
    }

    /// Why the file could not be unpacked to its end, if so.
    pub fn finish(self) -> Result<Option<String>> {
        self.source.finish()
    }
}

fn fill(source: &mut Text<'_>, buffer: &mut Vec<u8>, len: usize) {
    buffer.resize(GAP + len, 0);
    let mut filled = GAP;
    while let Ok(count @ 1..) = source.read(&mut buffer[filled..]) {
        filled += count;
    }
    buffer.truncate(filled);
}
