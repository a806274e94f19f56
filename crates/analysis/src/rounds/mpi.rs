//! Follows one process's MPI rows in time order, to tell which of them are one call.

use wakeline_engine::is_mpi_domain;
use wakeline_engine::mpi_calls::{MpiCalls, Operation};
use wakeline_engine::sorting::{SortedRun, by_time, merge};
use wakeline_model::{Kind, ProcessId, Result};

use super::Rounds;
use super::worker::Worker;
use crate::analysis::{BatchId, MpiRow};

pub(super) fn follow(
    rounds: Rounds<'_>,
    worker: &mut Worker,
    process: ProcessId,
    runs: Vec<SortedRun>,
) -> Result<()> {
    let Rounds { plan, view, .. } = rounds;
    let mut batch = BatchId { process: view.run.process(process).key, round: 3, number: 0 };
    let mut calls = MpiCalls::new(&view.run.catalog.names);
    merge(runs, by_time, &view.spool, |row| {
        let (operation, continues) = match row.event.kind() {
            Kind::Mpi => calls.classify(row.event),
            Kind::PushPop if is_mpi_domain(&view.domains[row.event.tag as usize]) => {
                (Operation::Other, false)
            }
            _ => return Ok(()),
        };
        let role = MpiRow { continues, is_exchange: operation == Operation::SendReceive };
        worker.each(&plan.mpi, |analysis| analysis.mpi(row, role));
        worker.tick(&mut batch, &view.spool)
    })?;
    worker.settle(BatchId { number: u64::MAX, ..batch }, &view.spool)
}
