//! MPI calls.

use wakeline_model::detail::{Mpi, MpiClass, words};
use wakeline_model::{Event, Kind};
use wakeline_sqlite_scan::Error;

use super::super::columns;
use super::Scan;

pub fn calls(scan: Scan<'_, '_>, class: MpiClass) -> Result<(), Error> {
    #[rustfmt::skip]
    let (names, c) = columns!(
        start, end, globalTid, textId, commHandle, requestHandle, tag, remoteRank, rootRank, size,
        recvSize,
    );
    scan.rows(names, |scan, row| {
        let span = scan.span(row.int(c.start), row.int(c.end))?;
        // The exporter may have widened a C `int` without its sign.
        let int = |column| row.int(column).map(|number| i64::from(number as i32));
        let detail = Mpi {
            communicator: row.int(c.commHandle).into(),
            request: row.int(c.requestHandle).into(),
            peer: int(c.remoteRank).or(int(c.rootRank)).into(),
            tag: int(c.tag).into(),
            bytes: row.int(c.size).into(),
            received_bytes: row.int(c.recvSize).into(),
        };
        let (name, track) = (scan.name(row.int(c.textId)), scan.thread(row.int(c.globalTid)));
        scan.out.push(Event::new(Kind::Mpi, track, name, span, class as u32), words(&detail));
        Some(())
    })
}
