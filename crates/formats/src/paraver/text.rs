//! Appends numbers and short texts as fast as possible.

use std::fmt;
use std::io::Write;

/// More than the lines of any one event: 256 fields of 30 bytes, twice.
const ROOM: usize = 1 << 15;
const WIDEST_WRITE: usize = 32;

/// Text that grows at its end. The bytes after that end are spare.
pub struct Text<'a> {
    bytes: &'a mut Vec<u8>,
    len: usize,
}

impl<'a> Text<'a> {
    /// Overwrites `bytes`, which hold the text once this is dropped.
    pub fn new(bytes: &'a mut Vec<u8>, start: &str) -> Self {
        bytes.splice(..start.len().min(bytes.len()), start.bytes());
        Self { bytes, len: start.len() }
    }

    #[inline(always)]
    pub(super) fn append(&mut self, write: impl FnOnce(&mut Cursor<'_>)) {
        if self.bytes.len() < self.len + ROOM + WIDEST_WRITE {
            self.bytes.resize(self.len + 2 * ROOM, 0);
        }
        let room = self.bytes[self.len..].first_chunk_mut().expect("there is room");
        let mut cursor = Cursor { room, len: 0 };
        write(&mut cursor);
        assert!(cursor.len <= ROOM, "readers bound an event's fields");
        self.len += cursor.len;
    }
}

impl Drop for Text<'_> {
    fn drop(&mut self) {
        self.bytes.truncate(self.len);
    }
}

/// Every write has a fixed length, of which only a part counts. With a fixed room too, none needs
/// a check of bounds or a call to `memcpy`, and `len` stays in a register.
pub struct Cursor<'a> {
    room: &'a mut [u8; ROOM + WIDEST_WRITE],
    pub len: usize,
}

impl Cursor<'_> {
    #[inline(always)]
    fn put<const N: usize>(&mut self, bytes: &[u8; N], used: usize) {
        self.room[self.len % ROOM..][..N].copy_from_slice(bytes);
        self.len += used;
    }

    #[inline(always)]
    pub fn byte(&mut self, byte: u8) {
        self.put(&[byte], 1);
    }

    #[inline(always)]
    pub fn snippet(&mut self, snippet: &Snippet) {
        self.put(&snippet.bytes, snippet.len.into());
    }

    #[inline(always)]
    fn leading_digits(&mut self, number: u64) {
        let digits = eight_digits(number);
        let skipped = (digits | 1 << 56).trailing_zeros() / 8;
        self.put(&((digits | ZEROS) >> (8 * skipped)).to_le_bytes(), 8 - skipped as usize);
    }

    #[inline(always)]
    pub fn number(&mut self, number: u64) {
        const LIMIT: u64 = 100_000_000;
        if number < 10 {
            return self.byte(b'0' + number as u8);
        } else if number < LIMIT {
            return self.leading_digits(number);
        } else if number < LIMIT * LIMIT {
            self.leading_digits(number / LIMIT);
        } else {
            self.leading_digits(number / (LIMIT * LIMIT));
            self.put(&(eight_digits(number / LIMIT % LIMIT) | ZEROS).to_le_bytes(), 8);
        }
        self.put(&(eight_digits(number % LIMIT) | ZEROS).to_le_bytes(), 8);
    }
}

/// Short text that is made once and written often.
#[derive(Clone, Copy, Default)]
pub struct Snippet {
    bytes: [u8; WIDEST_WRITE],
    len: u8,
}

impl Snippet {
    pub fn new(text: fmt::Arguments<'_>) -> Self {
        let mut bytes = [0; WIDEST_WRITE];
        let mut rest = &mut bytes[..];
        rest.write_fmt(text).expect("two 32-bit numbers and their separators fit");
        let len = (WIDEST_WRITE - rest.len()) as u8;
        Self { bytes, len }
    }
}

const ZEROS: u64 = 0x3030_3030_3030_3030;

/// Eight digits of a number below 10^8, the first in the lowest byte, without the ASCII offset.
/// Each step halves every group of digits at once, dividing by a multiplication and a shift.
#[inline(always)]
fn eight_digits(number: u64) -> u64 {
    let fours = (number / 10_000) | (number % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x7F_0000_007F;
    let twos = hundreds | (fours - 100 * hundreds) << 16;
    let tens = (twos * 103) >> 10 & 0x000F_000F_000F_000F;
    tens | (twos - 10 * tens) << 8
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn text(number: u64) -> String {
        let mut out = b"older text".to_vec();
        Text::new(&mut out, "x").append(|cursor| cursor.number(number));
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn every_group_of_four_digits_and_every_length_is_right() {
        let groups = (0..10_000).flat_map(|group| [group, group * 10_001]);
        let edges = (0..20).map(|power| 10u64.pow(power)).flat_map(|ten| [ten - 1, ten]);
        for number in groups.chain(edges).chain([u64::MAX]) {
            assert_eq!(text(number), format!("x{number}"));
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 4096, ..Config::default() })]

        #[test]
        fn numbers_equal_the_standard_formatter(bits: u64, shift in 0..64u32) {
            prop_assert_eq!(text(bits >> shift), format!("x{}", bits >> shift));
        }
    }
}
