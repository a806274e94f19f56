//! Decodes a value when it is needed.

use std::borrow::Cow;

use wakeline_model::text::scaled;

use super::Cursor;

/// As it is written; empty if it is absent. A number may be quoted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Value<'a>(pub &'a [u8]);

impl<'a> Value<'a> {
    #[inline]
    pub fn is_absent(self) -> bool {
        matches!(self.0, b"" | b"null")
    }

    #[inline]
    pub fn is_string(self) -> bool {
        self.0.first() == Some(&b'"')
    }

    /// Without the quotes of a string, but with its escapes.
    #[inline]
    pub fn bare(self) -> &'a [u8] {
        match self.0 {
            [b'"', inner @ .., b'"'] => inner,
            b"null" => b"",
            other => other,
        }
    }

    #[inline]
    pub fn text(self) -> Cow<'a, [u8]> {
        match self.bare() {
            bare if self.is_string() && bare.contains(&b'\\') => unescape(bare).into(),
            bare => bare.into(),
        }
    }

    /// A member's name, as [`Self::members`] gives it, without its escapes.
    pub fn key(written: &'a [u8]) -> Cow<'a, [u8]> {
        if written.contains(&b'\\') { unescape(written).into() } else { written.into() }
    }

    /// `None` if it is absent or empty.
    pub fn string(self) -> Option<String> {
        Some(String::from_utf8_lossy(&self.text()).into_owned()).filter(|text| !text.is_empty())
    }

    /// pandas writes a column of integers with gaps as `7.0`.
    #[inline]
    pub fn integer(self) -> Option<i64> {
        self.fixed::<0>()
    }

    #[inline]
    pub fn word(self) -> Option<u32> {
        self.integer()?.try_into().ok()
    }

    pub fn real(self) -> Option<f64> {
        str::from_utf8(self.bare()).ok()?.parse().ok().filter(|real: &f64| real.is_finite())
    }

    /// Times 10 to the power of `DIGITS`, rounded to the nearest.
    #[inline]
    pub fn fixed<const DIGITS: u32>(self) -> Option<i64> {
        let bare = self.bare();
        let (mut number, mut point) = (0u64, None);
        for (at, &byte) in bare.iter().enumerate() {
            match byte {
                b'0'..=b'9' => {
                    number = number.wrapping_mul(10).wrapping_add(u64::from(byte - b'0'))
                }
                b'.' if point.is_none() && at > 0 => point = Some(at),
                _ => return unusual(bare, DIGITS),
            }
        }
        let decimals = point.map_or(0, |at| bare.len() - at - 1);
        let digits = bare.len() - usize::from(point.is_some());
        if !(1..20).contains(&digits) || decimals > DIGITS as usize {
            return unusual(bare, DIGITS);
        }
        number.checked_mul(10u64.pow(DIGITS - decimals as u32))?.try_into().ok()
    }

    /// Of an object. Anything else has none.
    pub fn members(self, mut visit: impl FnMut(&'a [u8], Value<'a>)) {
        _ = Cursor::new(self.0, 0).members(|cursor, key| {
            let mut again = cursor.clone().repairing();
            let mut value = cursor.value()?;
            // It was parsed before, so this can only be a string that was repaired then.
            if !matches!(cursor.peek()?, b',' | b'}') {
                value = again.value()?;
                cursor.at = again.at;
            }
            visit(key, value);
            Ok(())
        });
    }

    pub fn items(self, mut visit: impl FnMut(Value<'a>)) {
        _ = Cursor::new(self.0, 0).items(|cursor| cursor.value().map(&mut visit));
    }

    /// The members of these names, in one pass.
    pub fn pick<const N: usize>(self, keys: [&str; N]) -> [Value<'a>; N] {
        let mut found = [Value::default(); N];
        self.members(|key, value| {
            let index = keys.iter().position(|wanted| wanted.as_bytes() == key);
            index.into_iter().for_each(|index| found[index] = value);
        });
        found
    }

    pub fn get(self, key: &str) -> Value<'a> {
        self.pick([key])[0]
    }

    pub fn list(self) -> Vec<Value<'a>> {
        let mut all = Vec::new();
        self.items(|item| all.push(item));
        all
    }
}

#[cold]
fn unusual(text: &[u8], digits: u32) -> Option<i64> {
    let text = str::from_utf8(text).ok().filter(|text| text.len() < 64)?;
    let (sign, size) = text.strip_prefix('-').map_or((1, text), |size| (-1, size));
    let tenths = scaled(size, 10i128.pow(digits + 1))?;
    (sign * (tenths.checked_add(5)? / 10)).try_into().ok()
}

/// A backslash that begins no escape stays, as in a Windows path.
#[cold]
fn unescape(mut rest: &[u8]) -> Vec<u8> {
    let unit = |text: &[u8]| {
        let digits = text.strip_prefix(b"\\u")?.get(..4)?;
        digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)?))
    };
    let mut text = Vec::with_capacity(rest.len());
    while let Some(&first) = rest.first() {
        let escape = b"\"\\/bfnrt".iter().position(|byte| rest.get(1) == Some(byte));
        let used = match (first, escape, unit(rest)) {
            (b'\\', Some(index), _) => {
                text.push(b"\"\\/\x08\x0c\n\r\t"[index]);
                2
            }
            (_, _, Some(high)) => {
                let units = [Some(high), unit(&rest[6..])].into_iter().flatten();
                let decoded = char::decode_utf16(units.map(|unit| unit as u16)).next();
                let letter = decoded.and_then(Result::ok).unwrap_or(char::REPLACEMENT_CHARACTER);
                text.extend(letter.encode_utf8(&mut [0; 4]).bytes());
                6 * letter.len_utf16()
            }
            _ => {
                text.push(first);
                1
            }
        };
        rest = &rest[used..];
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_exact_in_any_spelling() {
        let read = |text: &str| Value(text.as_bytes()).fixed::<3>();
        assert_eq!(read("1712195495519689.047"), Some(1_712_195_495_519_689_047));
        assert_eq!(read("\"1715000000000000.123\""), Some(1_715_000_000_000_000_123));
        assert_eq!(read("1.2339999999999998"), Some(1234));
        assert_eq!([read("1.5e+3"), read("-2.5"), read("4E-4")], [1_500_000, -2500, 0].map(Some));
        for bad in ["", "null", "nan", ".", "1.2.3", "1e400", "9223372036854775.808", "[1]"] {
            assert_eq!(read(bad), None, "{bad}");
        }
    }

    #[test]
    fn escapes_are_decoded_and_bad_ones_kept() {
        let text = Value(br#""a\n\u00e9\ud83d\ude00\ud83dx C:\dir\u12""#).string();
        assert_eq!(text.unwrap(), "a\né😀\u{fffd}x C:\\dir\\u12");
    }
}
