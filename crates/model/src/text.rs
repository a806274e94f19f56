//! Names from traces and file systems, as people read them.

use std::borrow::Cow;
use std::cmp::Ordering;

/// Whether a character could break a line, drive a terminal or reorder the text around it.
pub fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Escapes the unsafe characters.
pub fn one_line(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) || !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_unsafe(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    Cow::Owned(escaped)
}

/// JSON escapes only the first 32 control characters; the others can drive a terminal too.
pub fn harmless_json(json: String) -> String {
    if json.bytes().all(|byte| byte < 0x7f) {
        return json;
    }
    let mut text = String::with_capacity(json.len() + 1);
    for c in json.chars() {
        if c > ' ' && is_unsafe(c) { text += &format!("\\u{:04x}", c as u32) } else { text.push(c) }
    }
    text
}

/// A CUDA function's name less a four-digit version: `cudaMalloc_v3020` is `cudaMalloc`.
pub fn without_version(name: &str) -> &str {
    let is_version = |digits: &str| digits.len() == 4 && digits.bytes().all(|b| b.is_ascii_digit());
    name.rsplit_once("_v").filter(|(_, digits)| is_version(digits)).map_or(name, |(stem, _)| stem)
}

/// Whether a kernel of this name moves data between devices.
pub fn is_communication(name: &[u8]) -> bool {
    name.windows(4).any(|part| [b"nccl", b"rccl"].iter().any(|lib| part.eq_ignore_ascii_case(*lib)))
}

/// A demangled kernel's name less its type, scopes, templates and parameters.
pub fn short_kernel_name(full: &[u8]) -> &[u8] {
    let (mut depth, mut word, mut found) = (0u32, 0, full);
    for (at, &byte) in full.iter().chain(b" ").enumerate() {
        let begins_list = matches!(byte, b'<' | b'(' | b'[');
        if depth == 0 && word < at && (begins_list || at == full.len()) {
            found = &full[word..at];
        }
        match byte {
            b'(' if depth == 0 && (word < at || full[..at].ends_with(b">")) => break,
            _ if begins_list => depth += 1,
            b'>' | b')' | b']' => (depth, word) = (depth.saturating_sub(1), at + 1),
            b':' | b' ' => word = at + 1,
            _ => {}
        }
    }
    // Any other name with spaces in it is no C++.
    if full.iter().any(|byte| b"<(".contains(byte)) { found } else { full }
}

/// Compares runs of digits as numbers, so that `rank2` comes before `rank10`.
pub fn natural_order(left: &[u8], right: &[u8]) -> Ordering {
    fn pieces(text: &[u8]) -> impl Iterator<Item = (u8, usize, &[u8])> {
        text.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()).map(|piece| {
            if !piece[0].is_ascii_digit() {
                return (piece[0], 0, piece);
            }
            let digits = &piece[piece.iter().take_while(|&&digit| digit == b'0').count()..];
            (b'0', digits.len(), digits)
        })
    }
    pieces(left).cmp(pieces(right)).then_with(|| left.cmp(right))
}

/// `1234567` as `1,234,567`.
pub fn grouped(number: impl Into<i128>) -> String {
    let number = number.into();
    let digits = number.unsigned_abs().to_string();
    let mut text = String::from(if number < 0 { "-" } else { "" });
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// A decimal such as `1.5` or `2e9` times `unit`, rounded down.
pub fn scaled(number: &str, unit: i128) -> Option<i128> {
    let (number, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits = format!("{whole}{fraction}");
    let digits: i128 =
        digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| digits.parse().ok())??;
    let exponent = exponent.parse::<i32>().ok()?.checked_sub(fraction.len().try_into().ok()?)?;
    let (value, power) = (digits.checked_mul(unit)?, 10i128.checked_pow(exponent.unsigned_abs())?);
    if exponent < 0 { Some(value / power) } else { value.checked_mul(power) }
}

/// Advice for a mistyped name: the nearest known one.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let typed: String = typed.to_lowercase().chars().take(100).collect();
    let best = known.into_iter().min_by_key(|known| strsim::damerau_levenshtein(&typed, known))?;
    Some(format!("did you mean `{}`?", one_line(best)))
}

/// Quotes a word for a POSIX shell, so that a suggested command can be pasted.
pub fn shell_word(word: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-./=:,+@".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        return word.into();
    }
    format!("'{}'", one_line(word).replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_leave_one_harmless_line() {
        assert_eq!(one_line("a\nb\x1b[2J\u{202e}é\0"), r"a\nb\u{1b}[2J\u{202e}é\u{0}");
    }

    #[test]
    fn numbers_in_names_sort_by_value() {
        let mut names = ["r10", "r2", "r02x", "r", "r1.b", "r1.a", "r99999999999999999999999"];
        names.sort_by(|a, b| natural_order(a.as_bytes(), b.as_bytes()));
        assert_eq!(names, ["r", "r1.a", "r1.b", "r2", "r02x", "r10", "r99999999999999999999999"]);
    }

    #[test]
    fn kernel_names_lose_all_but_the_function() {
        for (full, short) in [
            ("void at::(anonymous namespace)::f<4, g<(b)1>::{lambda()#1}>(int, h<i>)", "f"),
            ("std::enable_if<!(a), void>::type ns::gemv<int>(p)", "gemv"),
            ("ncclKernel_AllReduce(ncclWork*) [clone .kd]", "ncclKernel_AllReduce"),
            ("void cut<short, at", "cut"),
            ("plain name", "plain name"),
        ] {
            assert_eq!(short_kernel_name(full.as_bytes()), short.as_bytes(), "{full}");
        }
    }

    #[test]
    fn digits_are_grouped_in_threes() {
        assert_eq!([0, 999, 1000, -1234567].map(grouped), ["0", "999", "1,000", "-1,234,567"]);
    }

    #[test]
    fn shell_words_are_quoted_only_when_needed() {
        assert_eq!(["a/b.c", "it's $x"].map(shell_word), ["a/b.c", r"'it'\''s $x'"]);
    }
}
