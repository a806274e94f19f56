//! SQLite's values as the cells of a printed table.

use rusqlite::types::ValueRef;
use wakeline_model::Cell;

/// Whether a column of this name holds numbers that name things, and count nothing.
pub fn holds_ids(name: &str) -> bool {
    const IDS: [&str; 12] = [
        "rank",
        "pid",
        "tid",
        "stream",
        "context",
        "track",
        "address",
        "communicator",
        "request",
        "tag",
        "type",
        "peer",
    ];
    name.ends_with("_id") || IDS.contains(&name.trim_start_matches("to_"))
}

pub fn cell(value: ValueRef<'_>, is_id: bool) -> Cell<'_> {
    match value {
        ValueRef::Null => Cell::Unknown,
        ValueRef::Integer(number) if is_id => Cell::Id(number),
        ValueRef::Integer(number) => Cell::whole(number),
        ValueRef::Real(number) => real(number),
        ValueRef::Text(text) => Cell::Text(String::from_utf8_lossy(text)),
        ValueRef::Blob(bytes) => {
            Cell::text(bytes.iter().map(|byte| format!("{byte:02X}")).collect::<String>())
        }
    }
}

/// With the fewest digits that tell it from all others, and at least one after the point.
fn real(number: f64) -> Cell<'static> {
    let text = number.to_string();
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, "0"));
    match (format!("{whole}{fraction}").parse(), fraction.len().try_into()) {
        (Ok(scaled), Ok(places)) => Cell::Number { scaled, places },
        _ => Cell::text(format!("{number:e}")),
    }
}
