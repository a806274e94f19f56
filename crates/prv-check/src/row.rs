//! The `.row` file (rule 21).

use crate::breach::Breaches;
use crate::decimal;
use crate::header::count_at;
use crate::trace::Trace;

const LEVELS: [&str; 5] = ["APPL", "TASK", "THREAD", "NODE", "CPU"];

/// Call it after the header is in `trace`.
pub(crate) fn parse(text: &str, trace: &mut Trace, breaches: &mut Breaches) {
    let mut lines = (1..).zip(text.split_terminator('\n')).peekable();
    while let Some((number, line)) = lines.next() {
        if line.is_empty() {
            continue;
        }
        let mut breach = |text: String| breaches.add(21, number, format_args!(".row: {text}"));
        let Some((level, size)) = heading(line) else {
            breach(format!("expected `LEVEL x SIZE n`: {line:.120}"));
            continue;
        };
        let mut labels = Vec::new();
        while let Some((_, label)) =
            lines.next_if(|(_, line)| !line.is_empty() && heading(line).is_none())
        {
            labels.push(label.to_owned());
        }

        if !LEVELS.contains(&level) {
            breach(format!("{level} is not a level"));
        }
        if labels.len() as u64 != size {
            breach(format!("{level} has size {size}, but {} labels", labels.len()));
        }
        if let Some(count) = count_at(trace, level).filter(|&count| count != size) {
            breach(format!("{level} has size {size}, but the header declares {count}"));
        }
        if let Some(label) = labels.iter().find(|l| l.trim().is_empty() || l.contains('\r')) {
            breach(format!("{label:?} is not a label"));
        }
        if trace.rows.insert(level.to_owned(), labels).is_some() {
            breach(format!("{level} is listed twice"));
        }
    }
}

fn heading(line: &str) -> Option<(&str, u64)> {
    let (level, size) = line.strip_prefix("LEVEL ")?.split_once(" SIZE ")?;
    Some((level, decimal(size)?))
}
