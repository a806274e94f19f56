//! Cells that are not text.

use wakeline_model::Cell;

/// Appends any cell but text, which each format escapes in its own way.
pub fn append(cell: &Cell<'_>, is_grouped: bool, out: &mut String) {
    let (scaled, places) = match *cell {
        Cell::Id(id) => return out.push_str(itoa::Buffer::new().format(id)),
        Cell::Unknown => return out.push_str("n/a"),
        Cell::Number { scaled, places } => (scaled, usize::from(places)),
        Cell::Empty | Cell::Text(_) => return,
    };
    let mut buffer = itoa::Buffer::new();
    let digits = match u64::try_from(scaled.unsigned_abs()) {
        Ok(short) => buffer.format(short),
        Err(_) => buffer.format(scaled.unsigned_abs()),
    };
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
    out.extend((scaled < 0).then_some('-'));
    match whole.len() {
        0 => out.push('0'),
        4.. if is_grouped => {
            let (first, rest) = whole.split_at((whole.len() - 1) % 3 + 1);
            out.push_str(first);
            (0..rest.len()).step_by(3).for_each(|at| out.extend([",", &rest[at..at + 3]]));
        }
        _ => out.push_str(whole),
    }
    if places > 0 {
        out.push('.');
        out.extend(std::iter::repeat_n('0', places - fraction.len()));
        out.push_str(fraction);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_point_and_the_separators_are_in_place() {
        let cases = [
            (0, 0, "0"),
            (5, 3, "0.005"),
            (-15, 1, "-1.5"),
            (999_999, 3, "999.999"),
            (-12_345_678, 1, "-1,234,567.8"),
        ];
        for (scaled, places, expected) in
            cases.into_iter().chain([(1 << 70, 0, "1,180,591,620,717,411,303,424")])
        {
            for is_grouped in [true, false] {
                let mut text = String::new();
                append(&Cell::Number { scaled, places }, is_grouped, &mut text);
                assert_eq!(text, expected.replace(',', if is_grouped { "," } else { "" }));
            }
        }
    }
}
