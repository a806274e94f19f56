//! The table of NVTX events, which also names their domains and categories.

use rusqlite::Result;
use wakeline_model::detail::{Attribute, Value};
use wakeline_model::{Domain, Flags, Kind, Record};

use super::database::cells;
use super::events::end;
use super::{Report, Writer};
use crate::tables::{Seat, payload};

#[derive(Default)]
struct Row<'a> {
    start: i64,
    end: Option<i64>,
    event_type: u8,
    category: Option<u32>,
    text: &'a str,
    thread: Option<i64>,
    end_thread: Option<i64>,
    domain: u32,
    payload: &'a [Attribute],
}

impl Writer<'_> {
    /// First, so that a reader learns early whether MPI calls are among the ranges.
    pub(super) fn name_domains(&mut self, report: &Report<'_>) -> Result<()> {
        for own in report.seats.chunk_by(|a, b| a.process == b.process) {
            let (process, thread) = (own[0].process, self.thread(own[0]));
            let domains = self.legend.domains_of(process);
            let mut free = (1..).filter(|&id| !domains.contains(&Domain::Unnamed(id)));
            for (named, domain) in domains.iter().filter(|it| !it.name().is_empty()).zip(&mut free)
            {
                self.domains.insert((process.pid, named), domain);
                self.nvtx(Row {
                    event_type: 75,
                    text: named.name(),
                    thread,
                    domain,
                    ..Row::default()
                })?;
            }
        }
        Ok(())
    }

    pub(super) fn range(&mut self, record: Record<'_>, seat: &Seat) -> Result<()> {
        let (event, names, thread) = (record.event, &self.catalog.names, self.thread(seat));
        let domain = match self.legend.domain(event) {
            Domain::Default => 0,
            Domain::Unnamed(id) => *id,
            named => self.domains.get(&(seat.process.pid, named)).copied().unwrap_or(0),
        };
        let (category, payload) = self.legend.attributes(self.catalog, record);
        let shared = Row { category: category.map(|(id, _)| id), thread, domain, ..Row::default() };
        if let Some((id, name)) = category
            && self.categories.insert((seat.process.pid, domain, id))
            && names.text(name) != id.to_string()
        {
            self.nvtx(Row { event_type: 33, text: names.text(name), ..shared })?;
        }
        let (event_type, end) = match event.kind() {
            Kind::PushPop => (59, end(event)),
            Kind::StartEnd => (60, end(event)),
            _ => (34, None),
        };
        // Which other thread it was is not kept, so its process stands for that.
        let end_thread = self.process(seat).filter(|_| event.has(Flags::CHANGES_THREAD));
        let (start, text) = (event.start, names.text(event.name));
        self.nvtx(Row { start, end, event_type, text, end_thread, payload, ..shared })
    }

    #[rustfmt::skip]
    fn nvtx(&mut self, row: Row<'_>) -> Result<()> {
        let names = &self.catalog.names;
        let simple = match row.payload {
            [only] if names.text(only.key) == "payload" => Some(only.value()),
            _ => None,
        };
        let (integer, real, json) = match simple {
            Some(Value::Integer(integer)) => (Some(integer), None, None),
            Some(Value::Real(real)) => (None, Some(real), None),
            _ => (None, None, (!row.payload.is_empty()).then(|| payload::text(row.payload, names))),
        };
        self.database.insert("NVTX_EVENTS", &[cells![
            start = row.start, end = row.end, eventType = row.event_type, rangeId, category = row.category, color,
            text: TEXT = row.text, globalTid = row.thread, endGlobalTid = row.end_thread, textId, domainId = row.domain,
            uint64Value, int64Value = integer, doubleValue: REAL = real, uint32Value, int32Value, floatValue: REAL,
            jsonTextId, jsonText: TEXT = json, binaryData: TEXT,
        ]])
    }
}
