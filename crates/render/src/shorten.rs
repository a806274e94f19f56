//! Makes text fit a width.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Ends in `…` if it was cut.
pub fn cut(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let mut used = 1;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used <= width
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// What a C++ name can best do without goes first: its parameters, its return type, the inner and
/// then all template arguments, and its outer namespaces.
pub fn shorten(text: &str, width: usize) -> String {
    let fits = |text: &String| text.width() <= width;
    if text.width() <= width || !(text.ends_with([')', '>']) || text.contains("::")) {
        return cut(text, width);
    }
    let plain = text.replace("<unnamed>::", "").replace("(anonymous namespace)::", "");
    let plain = plain.strip_prefix("void ").unwrap_or(&plain);
    let shallower = (0..4).rev().map(|depth| collapse(plain, depth));
    let bare = collapse(plain, 0);
    let inner = bare.match_indices("::").map(|(at, _)| format!("…{}", &bare[at + 2..]));
    let tries = shallower.chain(inner);
    tries.clone().find(fits).unwrap_or_else(|| cut(&tries.last().unwrap_or_default(), width))
}

/// Replaces the parameters, and what lies within more than `depth` brackets, with `…`.
fn collapse(text: &str, depth: usize) -> String {
    let (mut out, mut level, mut limit) = (String::new(), 0usize, depth);
    for c in text.chars() {
        if level == 0 {
            limit = if c == '(' { 0 } else { depth };
        }
        level = level.saturating_sub(matches!(c, '>' | ')').into());
        if level <= limit {
            out.push(c);
        } else if !out.ends_with('…') {
            out.push('…');
        }
        level += usize::from(matches!(c, '<' | '('));
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cpp_name_loses_its_least_telling_parts_first() {
        let name = "void at::<unnamed>::gemm<Tile<(int)128, float>, Relu>(Params<float>, int)";
        let expected = [
            (80, name),
            (45, "at::gemm<Tile<(int)128, float>, Relu>(…)"),
            (30, "at::gemm<Tile<…>, Relu>(…)"),
            (14, "at::gemm<…>(…)"),
            (11, "…gemm<…>(…)"),
            (4, "…ge…"),
        ];
        expected.into_iter().for_each(|(width, short)| assert_eq!(shorten(name, width), short));
    }

    #[test]
    fn wide_characters_count_twice() {
        assert_eq!(shorten("日本語の名前", 6), "日本…");
    }
}
