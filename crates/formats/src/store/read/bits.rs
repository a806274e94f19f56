//! Parquet's packed integers: runs, and differences.

use super::pages::Decoded;

const SHORT: &str = "a page ends too early";
const MALFORMED: &str = "a page's numbers are not packed as they should be";

/// The bytes that are still to be read.
pub struct Input<'a>(pub &'a [u8]);

impl<'a> Input<'a> {
    #[inline]
    pub fn take(&mut self, len: usize) -> Decoded<&'a [u8]> {
        self.0.split_off(..len).ok_or(SHORT)
    }

    /// Bytes that follow their length.
    #[inline]
    pub fn counted(&mut self) -> Decoded<&'a [u8]> {
        let len = self.take(4)?.try_into().expect("four were taken");
        self.take(u32::from_le_bytes(len) as usize)
    }

    #[inline]
    fn number(&mut self) -> Decoded<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.take(1)?[0];
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(MALFORMED)
    }

    /// In two's complement.
    fn signed(&mut self) -> Decoded<u64> {
        self.number().map(|zigzag| (zigzag >> 1) ^ (zigzag & 1).wrapping_neg())
    }

    /// Appends `wanted` numbers, and skips the bytes of `held`.
    #[inline]
    fn packed(
        &mut self,
        width: u8,
        (wanted, held): (usize, u64),
        out: &mut Vec<u64>,
    ) -> Decoded<()> {
        if width > 64 {
            return Err(MALFORMED);
        }
        let all = self.0;
        self.take((held.saturating_mul(width.into()) / 8) as usize)?;
        unpack(all, width.into(), wanted, out);
        Ok(())
    }
}

/// Appends `count` numbers of `width` bits. `bytes` holds them all, and may go on after them.
#[inline]
pub fn unpack(bytes: &[u8], width: usize, count: usize, out: &mut Vec<u64>) {
    let mask = ((1u128 << width) - 1) as u64;
    // One load has the whole number, if that is not too wide and not among the last bytes.
    if width <= 56 && count * width / 8 + 8 <= bytes.len() {
        return out.extend((0..count).map(|index| {
            let bit = index * width;
            let word = bytes[bit / 8..bit / 8 + 8].try_into().expect("these are eight");
            u64::from_le_bytes(word) >> (bit % 8) & mask
        }));
    }
    out.extend((0..count).map(|index| {
        let (bit, mut word) = (index * width, [0; 16]);
        let there = &bytes[bit / 8..bytes.len().min(bit / 8 + 9)];
        word[..there.len()].copy_from_slice(there);
        (u128::from_le_bytes(word) >> (bit % 8)) as u64 & mask
    }));
}

/// For each row, 1 if it has a value and else 0. `None` if all have one.
pub fn levels(input: Input<'_>, count: usize) -> Decoded<Option<Vec<u64>>> {
    let mut ahead = Input(input.0);
    if ahead.number() == Ok(count as u64 * 2) && ahead.0 == [1] {
        return Ok(None);
    }
    let mut levels = Vec::with_capacity(count);
    runs(input, (1, count), &[0, 1], &mut levels).map(|()| Some(levels))
}

/// Appends the entries of a dictionary whose indexes are repeated or packed.
pub fn runs(
    mut input: Input<'_>,
    (width, count): (u8, usize),
    dictionary: &[u64],
    out: &mut Vec<u64>,
) -> Decoded<()> {
    let entry = |index: u64| dictionary.get(index as usize).copied().ok_or(MALFORMED);
    let end = out.len() + count;
    while out.len() < end {
        let (head, from) = (input.number()?, out.len());
        let left = (end - from) as u64;
        if head & 1 == 0 {
            let bytes = input.take(usize::from(width).div_ceil(8))?;
            let index = bytes.iter().rev().fold(0, |index, &byte| index << 8 | u64::from(byte));
            out.resize(from + left.min(head >> 1) as usize, entry(index)?);
        } else {
            let held = (head >> 1).saturating_mul(8);
            input.packed(width, (left.min(held) as usize, held), out)?;
            for value in &mut out[from..] {
                *value = entry(*value)?;
            }
        }
    }
    Ok(())
}

/// Appends `count` numbers, at least one, that are packed as their differences.
pub fn deltas(mut input: Input<'_>, count: usize, out: &mut Vec<u64>) -> Decoded<()> {
    let (block, parts, total) = (input.number()?, input.number()?, input.number()?);
    let held = block.checked_div(parts).filter(|&held| held > 0 && held % 32 == 0);
    let held = held.filter(|_| total == count as u64).ok_or(MALFORMED)?;
    let (end, mut value) = (out.len() + count, input.signed()?);
    out.push(value);
    while out.len() < end {
        let (least, from) = (input.signed()?, out.len());
        for &width in input.take(parts as usize)? {
            let left = (end - out.len()) as u64;
            if left > 0 {
                input.packed(width, (left.min(held) as usize, held), out)?;
            }
        }
        for delta in &mut out[from..] {
            value = value.wrapping_add(least).wrapping_add(*delta);
            *delta = value;
        }
    }
    Ok(())
}
