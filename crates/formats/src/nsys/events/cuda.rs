//! CUDA calls, the work that they start, and the waits for it.

use wakeline_model::detail::{self, COPY_KINDS, Maybe, Wait, words};
use wakeline_model::{Event, Flags, Kind, Loss, NameId, Place, TrackId};
use wakeline_sqlite_scan::{Error, Row};

use super::super::columns;
use super::{Scan, amount, word};

/// With CUDA backtraces on, a call has a second row of this class.
const BACKTRACE_CLASS: i64 = 67;

/// Copies of these kinds are unified-memory migrations.
const MIGRATIONS: std::ops::RangeInclusive<u16> = 11..=13;

pub fn calls(scan: Scan<'_, '_>) -> Result<(), Error> {
    let (names, c) =
        columns!(start, end, eventClass, globalTid, correlationId, nameId, returnValue);
    scan.rows(names, |scan, row| {
        if row.int(c.eventClass) == Some(BACKTRACE_CLASS) {
            scan.out.lose(Loss::Backtraces);
            return None;
        }
        let span = scan.span(row.int(c.start), row.int(c.end))?;
        let (name, track) = (scan.name(row.int(c.nameId)), scan.thread(row.int(c.globalTid)));
        let result = [u64::from(word(row, c.returnValue))];
        let event = Event::new(Kind::CudaApi, track, name, span, word(row, c.correlationId));
        scan.out.push(event, if result == [0] { &[] } else { &result });
        Some(())
    })
}

/// `columns` are the process, the device, the context and the stream.
#[inline(always)]
fn stream(scan: &mut Scan<'_, '_>, row: &Row<'_>, columns: [usize; 4]) -> TrackId {
    let pid = scan.pid(row.int(columns[0]));
    let (ordinal, context, stream) =
        (word(row, columns[1]), word(row, columns[2]), word(row, columns[3]));
    scan.out.track(pid, Place::Stream { ordinal, context, stream })
}

pub fn kernels(scan: Scan<'_, '_>) -> Result<(), Error> {
    let wants_shapes = scan.out.wants_shapes;
    #[rustfmt::skip]
    let (names, c) = columns!(
        start, end, deviceId, contextId, greenContextId, streamId, correlationId, globalPid,
        demangledName, shortName, mangledName, registersPerThread, gridX, gridY, gridZ,
        blockX, blockY, blockZ, staticSharedMemory, dynamicSharedMemory, localMemoryTotal,
        graphNodeId,
    );
    scan.rows(names, |scan, row| {
        let span = scan.span(row.int(c.start), row.int(c.end))?;
        let (short, full) = (row.int(c.shortName), row.int(c.demangledName));
        let name = scan.named(short.or(full));
        let names = detail::KernelNames {
            full: scan.name(full.or(short)),
            mangled: scan.name(row.int(c.mangledName)),
        };
        let track = stream(scan, row, [c.globalPid, c.deviceId, c.contextId, c.streamId]);
        let event = Event::new(Kind::Kernel, track, name.id(), span, word(row, c.correlationId));
        let event = event.flagged(Flags::COMMUNICATION, name.is_nccl());
        if !wants_shapes {
            scan.out.push(event, words(&names));
            return Some(());
        }
        let kernel = detail::Kernel {
            grid: [word(row, c.gridX), word(row, c.gridY), word(row, c.gridZ)],
            block: [word(row, c.blockX), word(row, c.blockY), word(row, c.blockZ)],
            static_shared_bytes: word(row, c.staticSharedMemory),
            dynamic_shared_bytes: word(row, c.dynamicSharedMemory),
            local_bytes: amount(row, c.localMemoryTotal),
            graph_node: amount(row, c.graphNodeId),
            registers: word(row, c.registersPerThread),
            full_name: names.full,
            mangled_name: names.mangled,
            green_context: word(row, c.greenContextId),
        };
        scan.out.push(event, words(&kernel));
        Some(())
    })
}

pub fn transfers(scan: Scan<'_, '_>, kind: Kind) -> Result<(), Error> {
    #[rustfmt::skip]
    let (names, c) = columns!(
        start, end, deviceId, contextId, greenContextId, streamId, correlationId, globalPid,
        bytes, copyKind, srcKind, dstKind, memKind, graphNodeId, virtualAddress,
    );
    let labels = COPY_KINDS.map(|copy| match kind {
        Kind::Memset => scan.out.name(b"CUDA memset"),
        _ => scan.out.name(format!("CUDA memcpy {copy}").as_bytes()),
    });
    scan.rows(names, |scan, row| {
        let span = scan.span(row.int(c.start), row.int(c.end))?;
        let known = |&copy: &u64| copy < COPY_KINDS.len() as u64;
        let copy_kind = Some(amount(row, c.copyKind)).filter(known).unwrap_or(0) as u16;
        let memory = |cell: Option<i64>| cell.and_then(|n| n.try_into().ok()).unwrap_or(u8::MAX);
        let transfer = detail::Transfer {
            bytes: row.int(c.bytes).map_or(detail::Transfer::NO_SIZE, |bytes| bytes.max(0) as u64),
            graph_node: amount(row, c.graphNodeId),
            address: row.int(c.virtualAddress).into(),
            green_context: word(row, c.greenContextId),
            copy_kind,
            source: memory(row.int(c.srcKind).or(row.int(c.memKind))),
            destination: memory(row.int(c.dstKind)),
        };
        let track = if MIGRATIONS.contains(&copy_kind) {
            let pid = scan.pid(row.int(c.globalPid));
            scan.out.track(pid, Place::Migrations { ordinal: word(row, c.deviceId) })
        } else {
            stream(scan, row, [c.globalPid, c.deviceId, c.contextId, c.streamId])
        };
        let name = labels[usize::from(copy_kind)];
        let event = Event::new(kind, track, name, span, word(row, c.correlationId));
        scan.out.push(event, words(&transfer));
        Some(())
    })
}

pub fn graphs(scan: Scan<'_, '_>) -> Result<(), Error> {
    #[rustfmt::skip]
    let (names, c) = columns!(
        start, end, deviceId, contextId, streamId, correlationId, globalPid, graphId, graphExecId,
    );
    scan.rows(names, |scan, row| {
        let span = scan.span(row.int(c.start), row.int(c.end))?;
        let graph =
            detail::Graph { graph: amount(row, c.graphId), exec: amount(row, c.graphExecId) };
        let name = scan.out.name(format!("Graph Exec {}", graph.exec).as_bytes());
        let track = stream(scan, row, [c.globalPid, c.deviceId, c.contextId, c.streamId]);
        let event = Event::new(Kind::Graph, track, name, span, word(row, c.correlationId));
        scan.out.push(event, words(&graph));
        Some(())
    })
}

/// `syncType` contradicts its own enum in most versions, so the call decides what a wait is.
pub fn waits(scan: Scan<'_, '_>) -> Result<(), Error> {
    let (names, c) = columns!(start, end, correlationId, globalPid);
    let name = scan.out.name(Wait::LABELS[Wait::Unknown as usize].as_bytes());
    scan.rows(names, |scan, row| {
        let span = scan.span(row.int(c.start), row.int(c.end))?;
        let pid = scan.pid(row.int(c.globalPid));
        let track = scan.out.track(pid, Place::UnknownThread);
        scan.out.push(Event::new(Kind::Sync, track, name, span, word(row, c.correlationId)), &[]);
        Some(())
    })
}

pub fn cuda_events(scan: Scan<'_, '_>) -> Result<(), Error> {
    let (names, c) =
        columns!(timestamp, deviceId, contextId, streamId, correlationId, globalPid, eventId);
    scan.rows(names, |scan, row| {
        let cuda_event = detail::CudaEvent {
            id: word(row, c.eventId),
            device: word(row, c.deviceId),
            context: word(row, c.contextId),
            stream: word(row, c.streamId),
            result: Maybe::UNKNOWN,
        };
        let pid = scan.pid(row.int(c.globalPid));
        let track = scan.out.track(pid, Place::UnknownThread);
        let tag = word(row, c.correlationId);
        let event = |time| Event::new(Kind::CudaEvent, track, NameId::EMPTY, (time, time), tag);
        match scan.time(row.int(c.timestamp)).filter(|&time| time != 0) {
            Some(time) => scan.out.push(event(time), words(&cuda_event)),
            None => scan.out.push_untimed(event(0), words(&cuda_event)),
        }
        Some(())
    })
}

pub fn allocations(scan: Scan<'_, '_>) -> Result<(), Error> {
    let (names, c) = columns!(start, globalPid, deviceId, address, bytes, memoryOperationType);
    scan.rows(names, |scan, row| {
        let span = scan.instant(row.int(c.start))?;
        let address = row.int(c.address).unwrap_or(0) as u64;
        let allocation = detail::Allocation { bytes: amount(row, c.bytes), address };
        let pid = scan.pid(row.int(c.globalPid));
        let track = scan.out.track(pid, Place::DeviceMemory { ordinal: word(row, c.deviceId) });
        let event = Event::new(Kind::Allocation, track, NameId::EMPTY, span, 0);
        let frees = row.int(c.memoryOperationType) == Some(1);
        scan.out.push(event.flagged(Flags::RELEASE, frees), words(&allocation));
        Some(())
    })
}
