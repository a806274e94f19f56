//! SQLite's values as the cells of a printed table.

use rusqlite::types::ValueRef;
use wakeline_formats::tables::Value;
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

pub fn value(value: ValueRef<'_>) -> Value<'_> {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => Value::Integer(number),
        ValueRef::Real(number) => Value::Real(number),
        ValueRef::Text(text) => Value::Text(String::from_utf8_lossy(text)),
        ValueRef::Blob(bytes) => {
            Value::Text(bytes.iter().map(|byte| format!("{byte:02X}")).collect())
        }
    }
}

pub fn cell<'a>(value: &'a Value<'_>, is_id: bool) -> Cell<'a> {
    match *value {
        Value::Null => Cell::Unknown,
        Value::Integer(number) if is_id => Cell::Id(number),
        Value::Integer(number) => Cell::whole(number),
        Value::Real(number) => real_cell(number),
        Value::Text(ref text) => Cell::text(&**text),
    }
}

/// With the fewest digits that tell it from all others, and at least one after the point.
pub fn real_cell(number: f64) -> Cell<'static> {
    let text = number.to_string();
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, "0"));
    match (format!("{whole}{fraction}").parse(), fraction.len().try_into()) {
        (Ok(scaled), Ok(places)) => Cell::Number { scaled, places },
        _ => Cell::text(format!("{number:e}")),
    }
}
