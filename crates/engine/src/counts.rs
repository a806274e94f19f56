//! Counts a job's events without keeping them.

use std::collections::BTreeMap;

use wakeline_model::{Alignment, Batch, Extent, Family, Flags, Kind, KindSet, ProcessId, Result};

use crate::inputs::Inputs;
use crate::mpi_calls::MpiCalls;
use crate::scan::{Gather, Piece};
use crate::sorting::{SortedRun, Spool, by_time, merge};
use crate::{Context, Depth, Reading, Run};

pub const COUNTED: KindSet = KindSet::TIMELINE.with(Kind::State).with(Kind::Link);

/// An export's MPI rows are kept, because several can be one call. Other calls are just counted.
struct MpiRows<'a>(&'a Spool<'a>, Vec<(ProcessId, SortedRun)>, u64);

impl Gather for MpiRows<'_> {
    fn add(&mut self, piece: Piece, batch: &Batch) -> Result<()> {
        if piece.partition.family != Family::Mpi || batch.records.is_empty() {
            return Ok(());
        }
        if batch.kinds.is_some() {
            self.2 += batch.records.iter().filter(|row| !row.event.has(Flags::FURTHER_ROW)).count()
                as u64;
        } else {
            let run = SortedRun::new(&batch.records, by_time, piece.index as u64, self.0)?;
            self.1.push((batch.process, run));
        }
        Ok(())
    }
}

/// The run, and its events by kind with their span on its axis.
pub fn count(
    context: &Context,
    mut inputs: Inputs,
    alignment: Option<Alignment>,
) -> Result<(Run, Extent)> {
    let spool = Spool::new(context);
    let reading = Reading { kinds: COUNTED, alignment, depth: Depth::Everything, shapes: false };
    let (run, gathered) =
        Run::read(context, &mut inputs, reading, |_| MpiRows(&spool, Vec::new(), 0))?;
    let counted: u64 = gathered.iter().map(|rows| rows.2).sum();
    let mut streams = BTreeMap::<_, Vec<_>>::new();
    for (process, sorted) in gathered.into_iter().flat_map(|rows| rows.1) {
        streams.entry(process).or_default().push(sorted);
    }
    let calls = context.map(streams.into_values().collect(), |runs| {
        let (mut calls, mut count) = (MpiCalls::new(&run.catalog.names), 0);
        merge(runs, by_time, &spool, |row| {
            count += u64::from(!calls.classify(row.event).1);
            Ok(())
        })?;
        Ok(count)
    })?;
    let mut extent = run.extent();
    let ranges = run.processes.iter().map(|process| process.mpi_ranges);
    extent.counts[Kind::Mpi as usize] = calls.into_iter().chain(ranges).sum::<u64>() + counted;
    Ok((run, extent))
}
