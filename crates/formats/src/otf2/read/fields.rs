//! The fields of one record.

use super::super::codes::value;

/// Versions only append fields, so one that is missing reads as undefined: all ones.
pub struct Fields<'a> {
    /// Goes on beyond the record, so that most numbers are one load.
    bytes: &'a [u8],
    at: usize,
    end: usize,
    /// A field was malformed, or crossed the record's end.
    pub is_bad: bool,
}

impl<'a> Fields<'a> {
    #[inline(always)]
    pub fn new(bytes: &'a [u8], at: usize, end: usize) -> Self {
        Self { bytes, at, end, is_bad: false }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.at >= self.end
    }

    #[cold]
    fn fail(&mut self) -> u64 {
        (self.at, self.is_bad) = (self.end, true);
        u64::MAX
    }

    #[inline(always)]
    pub fn byte(&mut self) -> u8 {
        if self.is_empty() {
            return u8::MAX;
        }
        self.at += 1;
        self.bytes[self.at - 1]
    }

    /// A little-endian number of `count` bytes.
    #[inline(always)]
    pub fn fixed(&mut self, count: usize) -> u64 {
        if count > 8 || self.at + count > self.end {
            return self.fail();
        }
        let rest = &self.bytes[self.at..];
        self.at += count;
        match rest.first_chunk() {
            Some(&word) => u64::from_le_bytes(word) & !u64::MAX.unbounded_shl(8 * count as u32),
            None => rest[..count].iter().rev().fold(0, |high, &low| high << 8 | u64::from(low)),
        }
    }

    /// A count of bytes, then that many.
    #[inline(always)]
    pub fn number(&mut self) -> u64 {
        match self.byte() {
            u8::MAX => u64::MAX,
            count => self.fixed(count.into()),
        }
    }

    #[inline(always)]
    pub fn id(&mut self) -> u32 {
        self.number() as u32
    }

    /// `count`, unless the record is too short for so many more fields.
    pub fn count(&mut self, count: u64) -> usize {
        if count > (self.end - self.at) as u64 {
            self.fail();
            return 0;
        }
        count as usize
    }

    pub fn text(&mut self) -> &'a [u8] {
        let rest = &self.bytes[self.at..self.end];
        let Some(len) = memchr::memchr(0, rest) else {
            self.fail();
            return &[];
        };
        self.at += len + 1;
        &rest[..len]
    }

    /// A type and its value, widened to 64 bits: signed ones to `I64`, and a float to `F64`.
    #[inline]
    pub fn typed(&mut self) -> (u8, u64) {
        match self.byte() {
            value::U8 => (value::U64, self.fixed(1)),
            value::U16 => (value::U64, self.fixed(2)),
            value::U32 => (value::U64, self.id().into()),
            value::I8 => (value::I64, self.fixed(1) as i8 as u64),
            value::I16 => (value::I64, self.fixed(2) as i16 as u64),
            value::I32 => (value::I64, self.id() as i32 as u64),
            value::F32 => (value::F64, f64::from(f32::from_bits(self.fixed(4) as u32)).to_bits()),
            value::F64 => (value::F64, self.fixed(8)),
            other => (other, self.number()),
        }
    }
}
