//! Finds where values begin and end, without decoding them.

use wide::u8x16;

use super::Value;

/// Of arrays and objects within one event or other item.
pub const MAX_DEPTH: u32 = 64;
/// How far a string with raw quotes in it is followed.
const MAX_REPAIRED_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The text ends first.
    Incomplete,
    Syntax,
    TooDeep,
}

pub type Parsed<T = ()> = Result<T, Fault>;

/// It lets pass what loses nothing: any byte in a string, words such as `nan`, a comma too many.
#[derive(Clone)]
pub struct Cursor<'a> {
    text: &'a [u8],
    pub at: usize,
    depth: u32,
    repairs: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8], at: usize) -> Self {
        Self { text, at, depth: 0, repairs: false }
    }

    /// Takes a quote in a member's string as text, unless another member or the end follows it.
    pub fn repairing(self) -> Self {
        Self { repairs: true, ..self }
    }

    /// The next byte that is not white space.
    #[inline(always)]
    pub fn peek(&mut self) -> Parsed<u8> {
        loop {
            match *self.text.get(self.at).ok_or(Fault::Incomplete)? {
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Ok(byte),
            }
        }
    }

    /// As [`Self::peek`], past commas too.
    #[inline(always)]
    pub fn peek_item(&mut self) -> Parsed<u8> {
        loop {
            match self.peek()? {
                b',' => self.at += 1,
                byte => return Ok(byte),
            }
        }
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Parsed {
        if self.peek()? != byte {
            return Err(Fault::Syntax);
        }
        self.at += 1;
        Ok(())
    }

    /// From within a string to just after it.
    #[inline(always)]
    fn leave_string(&mut self) -> Parsed {
        loop {
            let rest = self.text.get(self.at..).ok_or(Fault::Incomplete)?;
            let found = match rest.first_chunk::<16>() {
                Some(&chunk) => {
                    let is = |byte| u8x16::from_array(chunk).simd_eq(u8x16::splat(byte));
                    let mask = (is(b'"') | is(b'\\')).to_bitmask();
                    if mask == 0 {
                        self.at += 16;
                        continue;
                    }
                    mask.trailing_zeros() as usize
                }
                None => memchr::memchr2(b'"', b'\\', rest).ok_or(Fault::Incomplete)?,
            };
            self.at += found + 1;
            if rest[found] == b'"' {
                return Ok(());
            }
            self.at += 1;
        }
    }

    /// A member's name as it is written, with the colon after it.
    #[inline(always)]
    pub fn key(&mut self) -> Parsed<&'a [u8]> {
        self.expect(b'"')?;
        let from = self.at;
        self.leave_string()?;
        let key = &self.text[from..self.at - 1];
        self.expect(b':').map(|()| key)
    }

    #[inline(always)]
    pub fn value(&mut self) -> Parsed<Value<'a>> {
        let (first, from) = (self.peek()?, self.at);
        match first {
            b'"' if self.repairs => self.repaired_string()?,
            b'"' => {
                self.at += 1;
                self.leave_string()?;
            }
            b'{' | b'[' => self.container(first)?,
            _ => {
                let len = self.text[from..].iter().position(|&byte| !IS_WORD[usize::from(byte)]);
                self.at += len.ok_or(Fault::Incomplete)?;
                if self.at == from && !(self.repairs && matches!(first, b',' | b'}')) {
                    return Err(Fault::Syntax);
                }
            }
        }
        Ok(self.since(from))
    }

    #[inline(always)]
    pub fn since(&self, from: usize) -> Value<'a> {
        Value(&self.text[from..self.at])
    }

    #[inline(never)]
    fn container(&mut self, first: u8) -> Parsed {
        if first == b'{' {
            return self.members(|cursor, _| cursor.value().map(drop));
        }
        // In an array, nothing tells a raw quote from the end of its string.
        let repairs = std::mem::take(&mut self.repairs);
        let outcome = self.items(|cursor| cursor.value().map(drop));
        self.repairs = repairs;
        outcome
    }

    /// `visit` must take the member's value.
    #[inline(always)]
    pub fn members(&mut self, mut visit: impl FnMut(&mut Self, &'a [u8]) -> Parsed) -> Parsed {
        self.list((b'{', b'}'), |cursor| {
            let key = cursor.key()?;
            visit(cursor, key)
        })
    }

    #[inline(always)]
    pub fn items(&mut self, visit: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        self.list((b'[', b']'), visit)
    }

    #[inline(always)]
    fn list(&mut self, ends: (u8, u8), mut visit: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        self.expect(ends.0)?;
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Fault::TooDeep);
        }
        while self.peek_item()? != ends.1 {
            visit(self)?;
            match self.peek()? {
                b',' => self.at += 1,
                byte if byte == ends.1 => break,
                _ => return Err(Fault::Syntax),
            }
        }
        (self.at, self.depth) = (self.at + 1, self.depth - 1);
        Ok(())
    }

    #[cold]
    fn repaired_string(&mut self) -> Parsed {
        let from = self.at + 1;
        let reach = &self.text[from..self.text.len().min(from + MAX_REPAIRED_BYTES)];
        for quote in memchr::memchr_iter(b'"', reach) {
            // A line that was cut in a string must not swallow the event on the next.
            if reach[..=quote].ends_with(b"\"ph\"") {
                return Err(Fault::Syntax);
            }
            let mut next = Cursor::new(self.text, from + quote + 1);
            match next.after_member() {
                Ok(()) => {
                    self.at = from + quote + 1;
                    return Ok(());
                }
                Err(Fault::Syntax) => {}
                Err(fault) => return Err(fault),
            }
        }
        Err(if reach.len() < MAX_REPAIRED_BYTES { Fault::Incomplete } else { Fault::Syntax })
    }

    fn after_member(&mut self) -> Parsed {
        let (first, is_plain) = (self.peek()?, |key: &[u8]| !key.contains(&b','));
        self.at += 1;
        let fits = match first {
            b',' => is_plain(self.key()?),
            b'}' => true,
            _ => false,
        };
        if fits { Ok(()) } else { Err(Fault::Syntax) }
    }
}

const IS_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.');
        byte += 1;
    }
    table
};
