//! Follows one process's MPI rows in time order, to tell which of them are one call.

use rustc_hash::FxHashMap;
use wakeline_engine::is_mpi_domain;
use wakeline_engine::mpi_calls::{MpiCalls, Operation};
use wakeline_engine::sorting::{Key, SortedRun, by_time, merge};
use wakeline_model::detail::{Link, Mpi, words};
use wakeline_model::{Event, Kind, Place, ProcessId, Record, Result, TrackId};

use super::Rounds;
use super::worker::Worker;
use crate::analysis::{BatchId, MpiRow};

/// By time, and a message after the call that it leaves with.
#[inline]
pub fn calls_first(record: Record<'_>) -> Key {
    if record.event.kind() == Kind::Link { (record.event.start, i64::MAX) } else { by_time(record) }
}

pub(super) fn follow(
    rounds: Rounds<'_>,
    worker: &mut Worker,
    process: ProcessId,
    runs: Vec<SortedRun>,
) -> Result<()> {
    let Rounds { plan, view, .. } = rounds;
    let mut batch = BatchId { process: view.run.process(process).key, round: 3, number: 0 };
    let mut calls = MpiCalls::new(&view.run.catalog.names);
    let show = |worker: &mut Worker, row: Record<'_>, role| {
        worker.each(&plan.mpi, |analysis| analysis.mpi(row, role));
    };
    // Extrae gives a send's size, peer and tag only on its communication line. So each thread's
    // latest send that lacks them waits here for that line.
    let mut sends = FxHashMap::<TrackId, (Event, MpiRow)>::default();
    merge(runs, calls_first, &view.spool, |row| {
        let event = row.event;
        let (operation, continues) = match event.kind() {
            Kind::Mpi => calls.classify(event),
            Kind::PushPop if is_mpi_domain(&view.domains[event.tag as usize]) => {
                (Operation::Other, false)
            }
            Kind::Link if row.detail::<Link>().launch == 0 => {
                if sends.get(&event.track).is_some_and(|(send, _)| event.start <= send.end)
                    && let Some((send, role)) = sends.remove(&event.track)
                {
                    let link = row.detail::<Link>();
                    let [peer, tag, bytes] =
                        [view.site(link.receiver).rank.into(), event.tag.into(), link.bytes as i64]
                            .map(|number| Some(number).into());
                    let call = Mpi { peer, tag, bytes, ..Mpi::UNKNOWN };
                    show(worker, Record { event: &send, words: words(&call) }, role);
                }
                return Ok(());
            }
            _ => return Ok(()),
        };
        let role = MpiRow { continues, is_exchange: operation == Operation::SendReceive };
        let waits = matches!(operation, Operation::Send | Operation::SendReceive)
            && row.words == words(&Mpi::UNKNOWN);
        if !waits {
            show(worker, row, role);
        } else if let Some((send, role)) = sends.insert(event.track, (*event, role)) {
            show(worker, Record { event: &send, words: row.words }, role);
        }
        worker.tick(&mut batch, &view.spool)
    })?;
    let mut left: Vec<_> = sends.into_values().collect();
    left.sort_by_key(|(send, _)| match view.site(send.track).place {
        Place::Thread { tid } => tid,
        _ => 0,
    });
    for (send, role) in left {
        show(worker, Record { event: &send, words: words(&Mpi::UNKNOWN) }, role);
    }
    worker.settle(BatchId { number: u64::MAX, ..batch }, &view.spool)
}
