//! MPI calls: their time, their sizes and each of them.

use wakeline_engine::sorting::Spool;
use wakeline_model::detail::{Maybe, Mpi, MpiClass};
use wakeline_model::{Cell, Kind, NameId, Record, Result};

use crate::analysis::{Analysis, BatchId, MpiRow, Needs, duration, merge_fields};
use crate::keep::{Samples, Sorted, Summary, write_by_total};
use crate::out::Out;
use crate::view::View;
use crate::{Data, Definition};

pub const EVENT_SUM: Definition = Definition {
    name: "mpi_event_sum",
    title: "MPI Event Summary",
    columns: "H,Instances,S,Source,Name",
    spread_unit: Some("ns"),
    data: &[Data::MPI],
    make: |request| Ok(Box::new(Sum { of_sizes: false, values: Summary::new(request.is_split()) })),
    ..Definition::BLANK
};

pub const SIZE_SUM: Definition = Definition {
    name: "mpi_msg_size_sum",
    title: "MPI Message Size Summary",
    columns: "Total Message Volume,Instances,Avg,Med,Min,Max,StdDev,Source,Name",
    spread_unit: Some("B"),
    data: &[SIZES],
    make: |request| Ok(Box::new(Sum { of_sizes: true, values: Summary::new(request.is_split()) })),
    ..Definition::BLANK
};

pub const EVENT_TRACE: Definition = Definition {
    name: "mpi_event_trace",
    title: "MPI Event Trace",
    columns: "Start (ns),End (ns),Duration (ns),Event,Pid,Tid,Tag,Rank,PeerRank,RootRank,Size,CollSendSize,CollRecvSize",
    data: &[Data::MPI],
    make: |_| Ok(Box::new(Trace::default())),
    ..Definition::BLANK
};

pub const SIZES: Data = Data::new(&[Kind::Mpi], "MPI message size", "--trace=mpi");

/// `None` for a range, which is all that old exports have.
pub fn arguments<'a>(row: Record<'a>) -> Option<&'a Mpi> {
    (row.event.kind() == Kind::Mpi).then(|| row.detail())
}

fn is_collective(row: Record<'_>) -> bool {
    row.event.tag == MpiClass::Collective as u32
}

#[derive(Clone)]
struct Sum {
    of_sizes: bool,
    /// By name and source.
    values: Summary<(NameId, &'static str), Samples>,
}

merge_fields!(Sum: values);

impl Analysis for Sum {
    fn needs(&self) -> Needs {
        Needs { mpi: true, ..Needs::default() }
    }

    fn mpi(&mut self, row: Record<'_>, role: MpiRow) {
        let event = row.event;
        let mut add = |source, value: Option<u64>| {
            value
                .into_iter()
                .for_each(|value| self.values.at(event.track, (event.name, source)).push(value));
        };
        let time = (!role.continues).then(|| duration(event));
        match (self.of_sizes, arguments(row)) {
            (false, None) => add("nvtx", time),
            (false, Some(_)) => {
                add(["p2p", "start_wait", "collective", "other"][event.tag as usize], time)
            }
            (true, Some(call)) if is_collective(row) => {
                add("coll_send", call.bytes.unsigned());
                add("coll_recv", call.received_bytes.unsigned());
            }
            (true, call) => add("p2p", call.and_then(|call| call.bytes.unsigned())),
        }
    }

    fn settle(&mut self, _: BatchId, spool: &Spool<'_>) -> Result<()> {
        self.values.settle(spool)
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        let mut rows =
            self.values.rows(view, |(name, source)| vec![view.name(name), Cell::text(source)])?;
        rows.iter_mut().for_each(|row| row.labels.reverse());
        if !self.of_sizes {
            return write_by_total(rows, out, true, |times| (times, Vec::new()));
        }
        rows.sort_by_key(|row| (row.part, -row.result.sum));
        rows.into_iter().try_for_each(|row| {
            let head = [Cell::whole(row.result.sum), Cell::whole(row.result.count)];
            out.full_row(
                (row.part, None),
                head.into_iter().chain(row.result.cells()).chain(row.labels),
                row.spread,
            )
        })
    }
}

#[derive(Clone, Default)]
struct Trace(Sorted);

merge_fields!(Trace: 0);

impl Analysis for Trace {
    fn needs(&self) -> Needs {
        Needs { mpi: true, ..Needs::default() }
    }

    fn mpi(&mut self, row: Record<'_>, role: MpiRow) {
        if !role.continues || role.is_exchange {
            let mut event = *row.event;
            // A range's tag depends on which thread met its domain first, and tags break ties.
            event.tag *= u32::from(event.kind() == Kind::Mpi);
            self.0.push(event, row.words);
        }
    }

    fn settle(&mut self, batch: BatchId, spool: &Spool<'_>) -> Result<()> {
        self.0.settle(batch, spool)
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        let id = |value: Maybe| value.get().map_or(Cell::Empty, Cell::Id);
        let size = |value: Maybe| value.get().map_or(Cell::Empty, Cell::whole);
        self.0.write(view, out, |row, site, out| {
            let (event, none) = (row.event, || Cell::Empty);
            let (tag, rest) = match arguments(row) {
                Some(call) if is_collective(row) => (
                    none(),
                    [none(), id(call.peer), none(), size(call.bytes), size(call.received_bytes)],
                ),
                Some(call) => {
                    (id(call.tag), [id(call.peer), none(), size(call.bytes), none(), none()])
                }
                None => Default::default(),
            };
            let times =
                [site.time(event.start), site.time(event.end), Cell::whole(duration(event))];
            let call = [view.name(event.name), site.pid(), site.tid(), tag, Cell::id(site.rank)];
            out.row(site, times.into_iter().chain(call).chain(rest))
        })
    }
}
