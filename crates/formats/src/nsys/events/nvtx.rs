//! NVTX ranges and marks, and the rows that name their domains, categories and threads.

use rustc_hash::FxHashSet;
use wakeline_model::detail::{Attribute, Value};
use wakeline_model::{DomainKey, Event, Flags, Kind, Loss, NameId, ProcessKey};
use wakeline_sqlite_scan::{Error, Row, Value as Cell};

use super::super::{columns, pid_of, tid_of};
use super::{Scan, payload, word};

/// Calls that NCCL always gives a payload.
const NCCL_CALLS: [&str; 7] = [
    "ncclAllReduce",
    "ncclAllGather",
    "ncclReduceScatter",
    "ncclBroadcast",
    "ncclReduce",
    "ncclSend",
    "ncclRecv",
];

pub fn events(scan: Scan<'_, '_>) -> Result<(), Error> {
    #[rustfmt::skip]
    let (names, c) = columns!(
        start, end, eventType, category, text, globalTid, endGlobalTid, textId, domainId,
        uint64Value, int64Value, doubleValue, uint32Value, int32Value, floatValue,
        jsonTextId, jsonText, binaryData,
    );
    let (category_key, payload_key) = (scan.out.name(b"category"), scan.out.name(b"payload"));
    let nccl_calls = NCCL_CALLS.map(|name| scan.out.name(name.as_bytes()));
    let (mut attributes, mut categories) = (Vec::new(), FxHashSet::default());
    scan.rows(names, |scan, row| {
        let name = match row.bytes(c.text) {
            Some(text) if !text.is_empty() => scan.out.name(text),
            _ => scan.name(row.int(c.textId)),
        };
        let (thread, id) = (row.int(c.globalTid), word(row, c.domainId));
        let process = scan.out.process(thread.map_or(ProcessKey::NO_PID, pid_of));
        let (domain, category) = (DomainKey { process, id }, word(row, c.category));
        // The higher numbers are the same things, imported from an NVTXT file.
        let (kind, span) = match row.int(c.eventType) {
            Some(59 | 70) => (Kind::PushPop, scan.span(row.int(c.start), row.int(c.end))?),
            Some(60 | 71) => (Kind::StartEnd, scan.span(row.int(c.start), row.int(c.end))?),
            Some(34 | 65) => (Kind::Mark, scan.instant(row.int(c.start))?),
            other => {
                let time = row.int(c.start).unwrap_or(0);
                return give_name(scan, other, (domain, category, thread), time, name);
            }
        };

        attributes.clear();
        if category != 0 {
            if categories.insert((domain, category)) {
                scan.out.catalog().use_category(domain, category);
            }
            attributes.push(Attribute::new(category_key, Value::Category(category)));
        }
        if row.any_value(c.uint64Value..=c.binaryData) {
            let mut fields = payload::Fields { list: &mut attributes, out: scan.out };
            if let Some(number) = row.int(c.uint64Value) {
                fields.integer(payload_key, (number as u64).into());
            } else {
                let others =
                    [c.int64Value, c.uint32Value, c.int32Value, c.doubleValue, c.floatValue];
                simple_payload(row, others, payload_key, &mut fields);
            }
            let registered = || scan.lookups.strings.text(row.int(c.jsonTextId)?);
            if let Some(json) = row.bytes(c.jsonText).or_else(registered) {
                fields.json(json);
            } else if let Some(blob) = row.bytes(c.binaryData) {
                scan.lookups.schemas.decode(id, blob, &mut fields);
            }
        } else if nccl_calls.contains(&name) {
            scan.out.lose(Loss::NcclPayloads);
        }

        let (tag, track) = (scan.out.domain_tag(process.pid, id), scan.thread(thread));
        let moves = row.int(c.endGlobalTid).is_some_and(|end| Some(end) != thread);
        let event = Event::new(kind, track, name, span, tag).flagged(Flags::CHANGES_THREAD, moves);
        scan.out.push(event, bytemuck::cast_slice(&attributes));
        Some(())
    })
}

fn simple_payload(row: &Row<'_>, columns: [usize; 5], key: NameId, out: &mut payload::Fields) {
    match columns.into_iter().map(|column| row.value(column)).find(|cell| *cell != Cell::Null) {
        Some(Cell::Integer(number)) => out.integer(key, number.into()),
        Some(Cell::Real(number)) => out.real(key, number),
        _ => {}
    }
}

#[cold]
fn give_name(
    scan: &mut Scan<'_, '_>,
    event_type: Option<i64>,
    (domain, category, thread): (DomainKey, u32, Option<i64>),
    time: i64,
    name: NameId,
) -> Option<()> {
    match event_type {
        Some(75) => scan.out.catalog().name_domain(domain, time, name),
        Some(33 | 64) => scan.out.catalog().name_category(domain, category, time, name),
        Some(39 | 72) => {
            let tid = tid_of(thread?);
            scan.out.catalog().name_thread(domain.process, tid, None, name);
        }
        // The end of a domain, and the names of processes, files, devices, contexts and streams.
        Some(73 | 74 | 76 | 97..=99) => {}
        _ => scan.out.lose(Loss::OtherNvtx),
    }
    None
}
