//! Finds the fields of many lines at once, and parses only those that are asked for.
//!
//! One pass compares 64 bytes at a time and marks where each field ends. It also shows whether
//! the text is nothing but numbers and separators; only if not are lines looked at one by one.

use std::io::Write;

use multiversion::multiversion;
use wakeline_model::text::one_line;
use wide::u8x16;

use super::file::Damage;

const BLOCK: usize = 64;
/// Before the text, so that the 16 bytes before any field's end can be loaded.
const LEAD: usize = 16;

/// Stands in for a line that is sound but is no record. Paraver itself ignores this type.
const OTHER_LINE: &[u8] = b"4\n";

#[derive(Default)]
pub struct Splitter {
    /// The position of the separator before the first field, and of that after each field.
    ends: Vec<u32>,
    /// For each line, the index in `ends` of its line break.
    breaks: Vec<u32>,
    masks: Vec<[u64; 2]>,
    tidied: Vec<u8>,
}

#[derive(Clone, Copy)]
pub struct Chunk<'a> {
    text: &'a [u8],
    ends: &'a [u32],
    breaks: &'a [u32],
}

/// Numbers below 2^64. A negative one is given in two's complement.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    text: &'a [u8],
    /// One more than it has fields.
    ends: &'a [u32],
}

impl Splitter {
    /// Where `len` bytes of text go in `buffer`.
    pub fn room(buffer: &mut Vec<u8>, len: usize) -> &mut [u8] {
        buffer.resize(buffer.len().max(LEAD + len + BLOCK), 0);
        &mut buffer[LEAD..LEAD + len]
    }

    /// `len` bytes of whole lines. If one is damaged, the chunk holds those before it.
    pub fn split<'a>(
        &'a mut self,
        buffer: &'a mut [u8],
        len: usize,
    ) -> (Chunk<'a>, Option<Damage>) {
        let (mut text, mut damage) = (buffer, None);
        if !mark(text, len, &mut self.masks) {
            self.tidied.clear();
            self.tidied.resize(LEAD, 0);
            let mut each = text[LEAD..LEAD + len].split_inclusive(|&byte| byte == b'\n');
            damage = each.try_for_each(|line| tidy(line, &mut self.tidied)).err();
            let len = self.tidied.len() - LEAD;
            Self::room(&mut self.tidied, len);
            text = &mut self.tidied;
            mark(text, len, &mut self.masks);
        }
        let lines = list(&self.masks, &mut self.ends, &mut self.breaks);
        (Chunk { text, ends: &self.ends, breaks: &self.breaks[..lines] }, damage)
    }
}

/// Marks the separators and the line breaks of each block. Tells whether every field is 1 to 19
/// digits.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
fn mark(text: &mut [u8], len: usize, masks: &mut Vec<[u64; 2]>) -> bool {
    // Filler that ends no line and raises no doubt.
    for (byte, filler) in text[LEAD + len..][..BLOCK].iter_mut().zip(b"0:".iter().cycle()) {
        *byte = *filler;
    }
    let blocks = text[LEAD..][..len.next_multiple_of(BLOCK)].as_chunks::<BLOCK>().0;
    masks.resize(blocks.len(), [0; 2]);
    let (mut doubts, mut before, mut is_sound) = (0, u64::MAX, u8x16::splat(0xFF));
    for (block, masks) in blocks.iter().zip(masks) {
        let (mut separators, mut newlines) = (0, 0);
        for (part, shift) in block.as_chunks::<16>().0.iter().zip([0, 16, 32, 48]) {
            let bytes = u8x16::from_array(*part);
            let is_newline = bytes.simd_eq(u8x16::splat(b'\n'));
            let is_separator = is_newline | bytes.simd_eq(u8x16::splat(b':'));
            let digits = bytes - u8x16::splat(b'0');
            is_sound &= is_separator | digits.min(u8x16::splat(9)).simd_eq(digits);
            separators |= u64::from(is_separator.to_bitmask()) << shift;
            newlines |= u64::from(is_newline.to_bitmask()) << shift;
        }
        doubts |= separators & (separators << 1 | before >> 63);
        doubts |= u64::from(before.leading_zeros() + separators.trailing_zeros() >= 20);
        doubts |= [1, 2, 4, 8, 4].iter().fold(!separators, |run, shift| run & run >> shift);
        (before, *masks) = (separators, [separators, newlines]);
    }
    doubts == 0 && is_sound.to_bitmask() == 0xFFFF
}

/// Turns marks into positions, and gives the number of lines.
///
/// It fills a fixed number of slots and keeps some, as a branch on their count would often be
/// mispredicted.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
fn list(masks: &[[u64; 2]], ends: &mut Vec<u32>, breaks: &mut Vec<u32>) -> usize {
    for list in [&mut *ends, &mut *breaks] {
        list.resize(list.len().max((masks.len() + 1) * BLOCK), 0);
    }
    let (ends, breaks, mut count, mut lines) = (&mut ends[..], &mut breaks[..], 1, 0);
    ends[0] = LEAD as u32 - 1;
    for (&[mut separators, mut newlines], base) in masks.iter().zip((LEAD as u32..).step_by(BLOCK))
    {
        let (found, ended) = (separators.count_ones() as usize, newlines.count_ones() as usize);
        let slots: &mut [u32; BLOCK] = breaks[lines..].first_chunk_mut().expect("there is room");
        let mut fill = |slots: &mut [u32]| {
            for slot in slots {
                let below = newlines.wrapping_sub(1);
                *slot = count as u32 + (separators & below & !newlines).count_ones();
                newlines &= below;
            }
        };
        fill(&mut slots[..3]);
        if ended > 3 {
            fill(&mut slots[3..ended]);
        }

        let slots: &mut [u32; BLOCK] = ends[count..].first_chunk_mut().expect("there is room");
        let mut fill = |slots: &mut [u32]| {
            for slot in slots {
                *slot = base + separators.trailing_zeros();
                separators &= separators.wrapping_sub(1);
            }
        };
        fill(&mut slots[..20]);
        if found > 20 {
            fill(&mut slots[20..found]);
        }
        (count, lines) = (count + found, lines + ended);
    }
    lines
}

/// Appends a line as plain numbers. A comment becomes an empty line.
fn tidy(line: &[u8], out: &mut Vec<u8>) -> Result<(), Damage> {
    let (line, start) = (line.trim_ascii(), out.len());
    match line {
        [] | [b'#', ..] => out.push(b'\n'),
        [b'c' | b'i' | b'd' | b'4', b':', ..] => out.extend(OTHER_LINE),
        _ => {
            for field in line.split(|&byte| byte == b':') {
                if (1..20).contains(&field.len()) && field.iter().all(u8::is_ascii_digit) {
                    out.extend(field);
                } else {
                    let number = odd_number(field).inspect_err(|_| out.truncate(start))?;
                    _ = write!(out, "{number}");
                }
                out.push(b':');
            }
            out.pop();
            out.push(b'\n');
        }
    }
    Ok(())
}

#[cold]
fn odd_number(field: &[u8]) -> Result<u64, Damage> {
    let text = String::from_utf8_lossy(field);
    let negative = || text.parse::<i64>().map(|number| number as u64);
    text.parse().or_else(|_| negative()).map_err(|_| {
        let shown: String = text.chars().take(24).collect();
        Damage::Line(match field {
            [] => "has an empty field".into(),
            _ => format!("has \"{}\" where a whole number of 64 bits belongs", one_line(&shown)),
        })
    })
}

impl<'a> Chunk<'a> {
    pub fn len(&self) -> usize {
        self.breaks.len()
    }

    #[inline(always)]
    pub fn lines(&self) -> impl Iterator<Item = Line<'a>> {
        let (Self { text, ends, breaks }, mut first) = (*self, 0);
        breaks.iter().map(move |&last| {
            let first = std::mem::replace(&mut first, last);
            Line { text, ends: &ends[first as usize..=last as usize] }
        })
    }
}

impl<'a> Line<'a> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.ends.len() - 1
    }

    pub fn is_blank(&self) -> bool {
        self.ends[1] == self.ends[0] + 1
    }

    #[inline(always)]
    pub fn number(&self, field: usize) -> u64 {
        let end = self.ends[field + 1] as usize;
        let len = end - self.ends[field] as usize - 1;
        if len <= 8 {
            value(last_bytes(self.text, end, len))
        } else if len <= 16 {
            value(last_bytes(self.text, end - 8, len - 8)) * 100_000_000
                + value(last_bytes(self.text, end, 8))
        } else {
            let digits = self.text[end - len..end].iter();
            digits.fold(0, |number, digit| number * 10 + u64::from(digit - b'0'))
        }
    }

    /// Whether a field is the one digit 0. That is known long before its value would be.
    #[inline(always)]
    pub fn is_plain_zero(&self, field: usize) -> bool {
        self.text[..self.ends[field + 1] as usize].ends_with(b":0")
    }

    /// The text of the first `fields` fields, if it has more and they are at most 16 bytes.
    #[inline(always)]
    pub fn head(&self, fields: usize) -> Option<u128> {
        let end = *self.ends.get(..fields + 2)?.get(fields)?;
        let spare = 16u32.checked_sub(end - self.ends[0] - 1)?;
        Some(u128::from_le_bytes(*self.text[..end as usize].last_chunk()?) >> (8 * spare % 128))
    }

    /// The text of every other field from `first` on, as [`key`] gives it. A field of more than
    /// eight digits gives a key that no number has.
    #[inline(always)]
    pub fn keys(&self, first: usize) -> impl Iterator<Item = (usize, u64)> + use<'a> {
        let text = self.text;
        let pairs = self.ends[first..].as_chunks::<2>().0.iter().enumerate();
        pairs.map(move |(index, &[before, end])| {
            let len = (end - before - 1) as usize;
            let key = if len <= 8 { last_bytes(text, end as usize, len) } else { 1 };
            (first + 2 * index, key)
        })
    }
}

/// A number's digits in one word, so that a type is looked up without being parsed.
pub fn key(number: u32) -> Option<u64> {
    let text = format!("{number:\0>8}");
    Some(u64::from_le_bytes(text.as_bytes().try_into().ok()?))
}

/// The `len` bytes before `end` in the high end of a word, with zeros below them.
#[inline(always)]
fn last_bytes(text: &[u8], end: usize, len: usize) -> u64 {
    let word = u64::from_le_bytes(*text[..end].last_chunk().expect("text follows its lead"));
    word & u64::MAX.wrapping_shl(64 - 8 * len as u32)
}

/// Each step joins neighbouring groups of digits, all at once.
#[inline(always)]
fn value(word: u64) -> u64 {
    let pairs = (word & 0x0F0F_0F0F_0F0F_0F0F).wrapping_mul(10 << 8 | 1) >> 8;
    let fours = (pairs & 0x00FF_00FF_00FF_00FF).wrapping_mul(100 << 16 | 1) >> 16;
    (fours & 0x0000_FFFF_0000_FFFF).wrapping_mul(10_000 << 32 | 1) >> 32
}
