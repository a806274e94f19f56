//! Time, volume and bandwidth of NCCL kernels, MPI calls and file accesses.

use serde::{Deserialize, Serialize};
use wakeline_engine::sorting::Spool;
use wakeline_model::detail::FILE_OPERATIONS;
use wakeline_model::{Cell, Event, Flags, Kind, NameId, Record, Records, Result};

use super::mpi;
use crate::analysis::{
    Analysis, AnyAnalysis, BatchId, Knowledge, MpiRow, Needs, Operation, duration, merge_fields,
};
use crate::keep::{Measure, Samples, Statistics, Summary, write_by_total};
use crate::out::Out;
use crate::view::View;
use crate::{Data, Definition, Request};

pub const NCCL_SUM: Definition = Definition {
    name: "nccl_op_sum",
    title: "NCCL Operation Summary",
    columns: "H,Instances,S,Volume (MB),Bandwidth (MB/s),Operation",
    spread_unit: Some("ns"),
    data: &[Data::new(&[Kind::Kernel], "NCCL kernel", "--trace=cuda,nvtx")],
    make: |request| make(request, Subject::Nccl, false),
    ..Definition::BLANK
};

pub const NCCL_SIZE_SUM: Definition = Definition {
    name: "nccl_bandwidth_sum",
    title: "NCCL Bandwidth by Message Size",
    columns: "H,Instances,S,Volume (MB),Bandwidth (MB/s),Operation,Size From (B),Size To (B)",
    data: &[Data::new(&[Kind::Kernel], "NCCL message size", "--trace=cuda,nvtx")],
    make: |request| make(request, Subject::Nccl, true),
    ..NCCL_SUM
};

pub const MPI_SUM: Definition = Definition {
    name: "mpi_op_sum",
    title: "MPI Operation Summary",
    data: &[Data::MPI],
    make: |request| make(request, Subject::Mpi, false),
    ..NCCL_SUM
};

pub const MPI_SIZE_SUM: Definition = Definition {
    name: "mpi_bandwidth_sum",
    title: "MPI Bandwidth by Message Size",
    data: &[mpi::SIZES],
    make: |request| make(request, Subject::Mpi, true),
    ..NCCL_SIZE_SUM
};

pub const FILE_SUM: Definition = Definition {
    name: "file_io_sum",
    title: "File I/O Summary",
    columns: "H,Count,S,Volume (MB),Bandwidth (MB/s),Operation,File",
    data: &[Data::new(&[Kind::FileAccess], "file access", "--trace=osrt --osrt-file-access=true")],
    make: |request| make(request, Subject::Files, false),
    ..NCCL_SUM
};

fn make(request: &Request, subject: Subject, by_size: bool) -> Result<Box<dyn AnyAnalysis>> {
    // Sizes cost a reading of all calls and ranges.
    let knowledge = if request.lacks_payloads { Knowledge::Itself } else { Knowledge::Ranges };
    Ok(Box::new(Sum { subject, by_size, knowledge, transfers: Summary::new(request.is_split()) }))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    Nccl,
    Mpi,
    Files,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Transfers<T = Samples> {
    times: T,
    /// Of those with a known size.
    sized: u64,
    bytes: i128,
    sized_time: i128,
}

merge_fields!(Transfers: times, sized, bytes, sized_time);

impl Measure for Transfers {
    type Result = Transfers<Statistics>;

    fn total(&self) -> Result<i128> {
        self.times.total()
    }

    fn samples(&mut self) -> &mut [Samples] {
        self.times.samples()
    }

    fn finish(self) -> Result<Self::Result> {
        let Self { times, sized, bytes, sized_time } = self;
        Ok(Transfers { times: times.statistics()?, sized, bytes, sized_time })
    }
}

#[derive(Clone)]
struct Sum {
    subject: Subject,
    by_size: bool,
    knowledge: Knowledge,
    /// By name, and by a file's operation or the number of bits in a size.
    transfers: Summary<(NameId, u32), Transfers>,
}

merge_fields!(Sum: transfers);

impl Sum {
    fn add(&mut self, event: &Event, operation: u32, bytes: Option<u64>) {
        let class = match bytes {
            _ if !self.by_size => operation,
            Some(bytes) => u64::BITS - bytes.leading_zeros(),
            None => return,
        };
        let transfers = self.transfers.at(event.track, (event.name, class));
        transfers.times.push(duration(event));
        if let Some(bytes) = bytes {
            transfers.sized += 1;
            transfers.bytes += i128::from(bytes);
            transfers.sized_time += i128::from(duration(event));
        }
    }
}

impl Analysis for Sum {
    fn needs(&self) -> Needs {
        match self.subject {
            Subject::Nccl => Needs {
                operations: Data::KERNELS.kinds,
                knowledge: self.knowledge,
                kernels_only: true,
                ..Needs::default()
            },
            Subject::Mpi => Needs { mpi: true, ..Needs::default() },
            Subject::Files => Needs { events: FILE_SUM.data[0].kinds, ..Needs::default() },
        }
    }

    fn events(&mut self, accesses: &Records) {
        for access in accesses.iter() {
            let moves_data = matches!(FILE_OPERATIONS[access.event.tag as usize], "Read" | "Write");
            self.add(access.event, access.event.tag, moves_data.then(|| access.number()));
        }
    }

    fn operation(&mut self, operation: &Operation<'_>) {
        if operation.record.event.has(Flags::COMMUNICATION) {
            self.add(operation.record.event, 0, operation.message_bytes);
        }
    }

    fn mpi(&mut self, row: Record<'_>, role: MpiRow) {
        if !role.continues {
            self.add(row.event, 0, mpi::arguments(row).and_then(|call| call.bytes.unsigned()));
        }
    }

    fn settle(&mut self, _: BatchId, spool: &Spool<'_>) -> Result<()> {
        self.transfers.settle(spool)
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        let (subject, by_size) = (self.subject, self.by_size);
        let mut rows = self.transfers.rows(view, |(name, class)| {
            let name = view.text(name);
            let mut labels = match subject {
                Subject::Nccl => vec![Cell::text(name.split('_').nth(1).unwrap_or(name))],
                Subject::Mpi => vec![Cell::text(name)],
                Subject::Files => {
                    vec![Cell::text(FILE_OPERATIONS[class as usize]), Cell::text(name)]
                }
            };
            labels.extend(
                [(1i128 << class) / 2, (1 << class) - 1]
                    .map(Cell::whole)
                    .into_iter()
                    .filter(|_| by_size),
            );
            labels
        })?;
        for row in rows.iter_mut().filter(|_| subject == Subject::Mpi) {
            // Such a call returns before its data has moved.
            if matches!(&row.labels[0], Cell::Text(name) if name.starts_with("MPI_I") || name.ends_with("_init"))
            {
                row.result.sized_time = 0;
            }
        }
        write_by_total(rows, out, !by_size, |&Transfers { ref times, sized, bytes, sized_time }| {
            let volume = if sized > 0 { Cell::megabytes(bytes) } else { Cell::Unknown };
            (times, vec![volume, Cell::ratio(bytes * 1000, sized_time, 3)])
        })
    }
}
