//! What is under the pointer.

use serde::{Deserialize, Serialize};
use wakeline_model::Result;

use super::scope::{Time, TraceEvent, listed};
use super::tiles::check_column;
use crate::app::App;
use crate::index::{EventRef, no_such, shares};

#[derive(Deserialize)]
pub struct ColumnRequest {
    run: usize,
    lane: u32,
    level: u8,
    column: i64,
}

#[derive(Default, Serialize)]
pub struct Column<'a> {
    count: u32,
    busy_ns: i64,
    gap_ns: i64,
    name: Option<&'a str>,
    longest: Option<TraceEvent<'a>>,
}

pub fn column(
    app: &App,
    ColumnRequest { run, lane, level, column }: ColumnRequest,
) -> Result<Column<'_>> {
    check_column(level, column)?;
    let (index, mut crowds) = (&app.run(run)?.index, Vec::new());
    let earlier = shares::busy(
        index.events_of(lane)?,
        &index.store,
        (level, column..column + 1),
        &mut crowds,
    )?;
    let Some(&(_, busy_ns, crowd)) = crowds.first() else {
        let busy_ns =
            earlier.map_or(0, |(_, entry)| (entry.end - (column << level)).clamp(0, 1 << level));
        return Ok(Column { busy_ns, ..Column::default() });
    };
    Ok(Column {
        count: crowd.head.count,
        busy_ns,
        gap_ns: crowd.gap_ns,
        name: Some(listed(index.name(crowd.name))),
        longest: Some(TraceEvent::at(index, EventRef { lane, index: crowd.longest })?),
    })
}

#[derive(Deserialize)]
pub struct NearestRequest {
    run: usize,
    lane: u32,
    time: Time,
}

pub fn nearest(
    app: &App,
    NearestRequest { run, lane, time }: NearestRequest,
) -> Result<TraceEvent<'_>> {
    let (index, time) = (&app.run(run)?.index, time.ns());
    let mut entries = index.events_of(lane)?.items.reader(&index.store);
    let later = entries.seek(time)?;
    let mut around = Vec::new();
    // Of two that touch, the later holds the time.
    for at in [later, later.wrapping_sub(1)] {
        around.extend(entries.get(at)?.map(|entry| (EventRef { lane, index: at as u32 }, entry)));
    }
    let best =
        around.iter().min_by_key(|(_, entry)| (entry.start - time).max(time - entry.end).max(0));
    best.map(|(at, entry)| TraceEvent::new(index, *at, entry)).ok_or_else(|| no_such("event"))
}
