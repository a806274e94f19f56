//! What tables sum up but a timeline does not show: page faults, samples and file accesses.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use wakeline_model::detail::{Fault, Frame, words};
use wakeline_model::{Event, Kind, NameId, Place, ProcessKey};
use wakeline_sqlite_scan::Error;

use super::super::{columns, each_row, tid_of};
use super::{Scan, amount, word};

pub fn faults(scan: Scan<'_, '_>, kind: Kind) -> Result<(), Error> {
    let (names, c) =
        columns!(start, globalPid, deviceId, address, CpuInstruction, numberOfPageFaults);
    scan.rows(names, |scan, row| {
        let span = scan.instant(row.int(c.start))?;
        let (place, count) = match kind {
            Kind::CpuFault => (Place::UnknownThread, 1),
            _ => (
                Place::Migrations { ordinal: word(row, c.deviceId) },
                amount(row, c.numberOfPageFaults),
            ),
        };
        let (name, pid) = (scan.name(row.int(c.CpuInstruction)), scan.pid(row.int(c.globalPid)));
        let track = scan.out.track(pid, place);
        let fault = Fault { address: row.int(c.address).into(), count };
        scan.out.push(Event::new(kind, track, name, span, 0), words(&fault));
        Some(())
    })
}

pub fn samples(scan: Scan<'_, '_>) -> Result<(), Error> {
    let (names, c) = columns!(id, start, globalTid, cpuCycles);
    scan.rows(names, |scan, row| {
        // A row without cycles is the stack of a thread that is being switched out.
        if row.int(c.cpuCycles) == Some(0) {
            return None;
        }
        let span = scan.instant(row.int(c.start))?;
        let track = scan.thread(row.int(c.globalTid));
        scan.out.push(Event::new(Kind::Sample, track, NameId::EMPTY, span, word(row, c.id)), &[]);
        Some(())
    })
}

pub fn frames(scan: Scan<'_, '_>) -> Result<(), Error> {
    let (names, c) = columns!(id, symbol, module, stackDepth);
    scan.rows(names, |scan, row| {
        let frame = Frame { module: scan.name(row.int(c.module)), depth: word(row, c.stackDepth) };
        let name = scan.name(row.int(c.symbol));
        let track = scan.out.track(ProcessKey::NO_PID, Place::UnknownThread);
        scan.out.push_untimed(
            Event::new(Kind::Frame, track, name, (0, 0), word(row, c.id)),
            words(&frame),
        );
        Some(())
    })
}

/// The process and the path of each opened file, by its id.
pub type Files = FxHashMap<i64, (u32, NameId)>;

fn files(scan: &mut Scan<'_, '_>) -> Result<Arc<Files>, Error> {
    let mut slot = scan.lookups.files.lock();
    if let Some(files) = &*slot {
        return Ok(files.clone());
    }
    let mut files = Files::default();
    let (names, c) = columns!(fileAccessId, processId, filePath);
    each_row(scan.database, "OSRT_FILE_ACCESS_DESCRIPTORS", names, |row| {
        let path = scan.out.name(row.bytes(c.filePath).unwrap_or_default());
        files.extend(row.int(c.fileAccessId).map(|id| (id, (word(row, c.processId), path))));
    })?;
    Ok(slot.insert(Arc::new(files)).clone())
}

pub fn file_accesses(mut scan: Scan<'_, '_>) -> Result<(), Error> {
    let (names, c) =
        columns!(fileAccessId, threadId, startedAt, endedAt, eventType, bytesProcessed);
    let files = files(&mut scan)?;
    scan.rows(names, |scan, row| {
        let span = scan.span(row.int(c.startedAt), row.int(c.endedAt))?;
        let file = row.int(c.fileAccessId).and_then(|id| files.get(&id)).copied();
        let (pid, path) = file.unwrap_or_else(|| (scan.pid(None), NameId::EMPTY));
        let operation = match word(row, c.eventType) {
            known @ 1..=4 => known,
            6 => 5,
            _ => 0,
        };
        let track =
            scan.out.track(pid, Place::Thread { tid: tid_of(row.int(c.threadId).unwrap_or(0)) });
        let event = Event::new(Kind::FileAccess, track, path, span, operation);
        scan.out.push(event, &[amount(row, c.bytesProcessed)]);
        Some(())
    })
}
