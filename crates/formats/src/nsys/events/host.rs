//! What host threads do, apart from CUDA, NVTX and MPI.

use wakeline_model::detail::{AccClass, OpenAcc, words};
use wakeline_model::{Event, Kind, NameId};
use wakeline_sqlite_scan::Error;

use super::super::{columns, pid_of, tid_of};
use super::{Scan, amount, word};

pub fn calls(scan: Scan<'_, '_>, kind: Kind) -> Result<(), Error> {
    let (names, c) = columns!(start, end, globalTid, nameId);
    scan.rows(names, |scan, row| {
        let span = scan.span(row.int(c.start), row.int(c.end))?;
        let (name, track) = (scan.name(row.int(c.nameId)), scan.thread(row.int(c.globalTid)));
        scan.out.push(Event::new(kind, track, name, span, 0), &[]);
        Some(())
    })
}

pub fn os_calls(scan: Scan<'_, '_>) -> Result<(), Error> {
    let (names, c) = columns!(start, end, globalTid, nameId, nestingLevel);
    let unmarked = if scan.table.has_column("nestingLevel") { u32::MAX } else { 0 };
    scan.rows(names, |scan, row| {
        let span = scan.span(row.int(c.start), row.int(c.end))?;
        let (name, track) = (scan.named(row.int(c.nameId)), scan.thread(row.int(c.globalTid)));
        let kind = if name.is_pthread() { Kind::Pthread } else { Kind::OsRuntime };
        let level = row.int(c.nestingLevel).map_or(unmarked, |level| level as u32);
        scan.out.push(Event::new(kind, track, name.id(), span, level), &[]);
        Some(())
    })
}

pub fn switches(scan: Scan<'_, '_>) -> Result<(), Error> {
    let (names, c) = columns!(start, cpu, isSchedIn, globalTid);
    scan.rows(names, |scan, row| {
        let span = scan.instant(row.int(c.start))?;
        let kind = if word(row, c.isSchedIn) == 0 { Kind::SchedOut } else { Kind::Sched };
        let track = scan.thread(row.int(c.globalTid));
        scan.out.push(Event::new(kind, track, NameId::EMPTY, span, word(row, c.cpu)), &[]);
        Some(())
    })
}

pub fn openacc(scan: Scan<'_, '_>, class: AccClass) -> Result<(), Error> {
    let (names, c) =
        columns!(start, end, nameId, globalTid, eventKind, lineNo, srcFile, funcName, bytes);
    let mut label = Vec::new();
    scan.rows(names, |scan, row| {
        let span = scan.span(row.int(c.start), row.int(c.end))?;
        let text = |column| row.int(column).and_then(|id| scan.lookups.strings.text(id));
        let line = word(row, c.lineNo);
        label.clear();
        label.extend_from_slice(text(c.nameId).unwrap_or_default());
        if let Some(file) = text(c.srcFile) {
            label.extend([b"@", file, format!(":{line}").as_bytes()].concat());
        }
        let detail = OpenAcc {
            bytes: row.int(c.bytes).into(),
            event_kind: word(row, c.eventKind) & 0xFFFF,
            source: scan.out.name(&label),
            function: scan.name(row.int(c.funcName)),
            line,
        };
        let (name, track) = (scan.name(row.int(c.nameId)), scan.thread(row.int(c.globalTid)));
        scan.out.push(Event::new(Kind::OpenAcc, track, name, span, class as u32), words(&detail));
        Some(())
    })
}

pub fn openmp(scan: Scan<'_, '_>, construct: u32) -> Result<(), Error> {
    let (names, c) = columns!(start, end, globalTid, nameId, eventKind, kind);
    let own_kind = if scan.table.has_column("kind") { c.kind } else { c.eventKind };
    scan.rows(names, |scan, row| {
        let span = scan.span(row.int(c.start), row.int(c.end))?;
        let (name, track) = (scan.name(row.int(c.nameId)), scan.thread(row.int(c.globalTid)));
        let event = Event::new(Kind::OpenMp, track, name, span, construct);
        scan.out.push(event, &[amount(row, own_kind)]);
        Some(())
    })
}

pub fn thread_names(scan: Scan<'_, '_>) -> Result<(), Error> {
    let (names, c) = columns!(nameId, priority, globalTid);
    scan.rows(names, |scan, row| {
        let thread = row.int(c.globalTid)?;
        let name = scan.out.name(scan.lookups.strings.text(row.int(c.nameId)?)?);
        let (process, priority) = (scan.out.process(pid_of(thread)), row.int(c.priority));
        scan.out.catalog().name_thread(process, tid_of(thread), priority, name);
        Some(())
    })
}
