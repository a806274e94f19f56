//! How long kernels take to be launched, to wait and to run.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};
use wakeline_engine::sorting::Spool;
use wakeline_model::detail::{Kernel, words};
use wakeline_model::{Cell, Event, Kind, NameId, Result, TrackId};

use super::naming::{ALL_FLAGS, Name, Naming, shape};
use crate::analysis::{
    Analysis, BatchId, Knowledge, Launch, Merge, Needs, Operation, merge_fields,
};
use crate::keep::{Measure, Samples, Sorted, Statistics, Summary};
use crate::out::Out;
use crate::view::View;
use crate::{Data, Definition};

pub const SUM: Definition = Definition {
    name: "cuda_kern_exec_sum",
    old_name: Some("kernexecsum"),
    title: "CUDA Kernel Launch & Exec Time Summary",
    columns: "PID,TID,DevId,Count,QCount,T*S,A*S,Q*S,K*S,API Name,Kernel Name",
    parameters: ALL_FLAGS,
    data: &[Data::KERNELS, Data::CALLS],
    make: |request| Ok(Box::new(Sum { naming: Naming::new(request)?, times: Summary::new(true) })),
    ..Definition::BLANK
};

pub const TRACE: Definition = Definition {
    name: "cuda_kern_exec_trace",
    old_name: Some("kernexectrace"),
    title: "CUDA Kernel Launch & Exec Time Trace",
    columns: "API Start (ns),API Dur (ns),Queue Start (ns),Queue Dur (ns),Kernel Start (ns),Kernel Dur (ns),\
        Total Dur (ns),PID,TID,DevId,API Function,GridXYZ,BlockXYZ,Kernel Name",
    make: |request| Ok(Box::new(Trace { naming: Naming::new(request)?, rows: Sorted::default() })),
    ..SUM
};

fn needs(naming: Naming) -> Needs {
    let knowledge = naming.knowledge().max(Knowledge::Launch);
    Needs { operations: Data::KERNELS.kinds, knowledge, kernels_only: true, ..Needs::default() }
}

/// The total, the call, the queue and the kernel. Only a positive time in the queue counts.
fn phases(launch: &Launch, (start, end): (i64, i64)) -> [Option<u64>; 4] {
    let queued = Some(start - launch.end).filter(|&time| time > 0);
    let all = [
        Some(end.max(launch.end) - launch.start),
        Some(launch.end - launch.start),
        queued,
        Some(end - start),
    ];
    all.map(|time| time.map(|time| time as u64))
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Phases([Samples; 4]);

impl Merge for Phases {
    fn merge(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, more)| own.merge(more));
    }
}

impl Measure for Phases {
    type Result = Vec<Statistics>;

    fn samples(&mut self) -> &mut [Samples] {
        &mut self.0
    }

    fn finish(self) -> Result<Self::Result> {
        self.0.into_iter().map(Samples::statistics).collect()
    }
}

#[derive(Clone)]
struct Sum {
    naming: Naming,
    /// By stream, thread, call and kernel.
    times: Summary<(TrackId, TrackId, NameId, Name), Phases>,
}

merge_fields!(Sum: times);

impl Analysis for Sum {
    fn needs(&self) -> Needs {
        needs(self.naming)
    }

    fn operation(&mut self, operation: &Operation<'_>) {
        let (kernel, Some(launch)) = (operation.record.event, operation.launch) else { return };
        let all = self.times.at(
            kernel.track,
            (kernel.track, launch.thread, launch.name, self.naming.name(operation)),
        );
        for (samples, time) in all.0.iter_mut().zip(phases(launch, (kernel.start, kernel.end))) {
            time.into_iter().for_each(|time| samples.push(time));
        }
    }

    fn settle(&mut self, _: BatchId, spool: &Spool<'_>) -> Result<()> {
        self.times.settle(spool)
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        let mut rows = self.times.rows(view, |(stream, thread, call, kernel)| {
            let (site, device) = (view.site(thread), view.site(stream).device());
            vec![
                kernel.cell(view),
                view.call_name(call),
                Cell::id(site.rank),
                site.pid(),
                site.tid(),
                device,
            ]
        })?;
        rows.sort_by_key(|row| (row.part, -row.result[0].sum));
        rows.into_iter().try_for_each(|row| {
            let [kernel, call, Cell::Id(rank), pid, tid, device] = &row.labels[..] else {
                unreachable!("as labelled")
            };
            let counts = [0, 2].map(|phase| Cell::whole(row.result[phase].count));
            let times = row.result.iter().flat_map(|phase| phase.cells());
            let cells = [pid, tid, device]
                .into_iter()
                .cloned()
                .chain(counts)
                .chain(times)
                .chain([call.clone(), kernel.clone()]);
            out.full_row((row.part, Some(*rank as u32)), cells, row.spread)
        })
    }
}

#[derive(Clone)]
struct Trace {
    naming: Naming,
    /// Each event is a call on its kernel's stream.
    rows: Sorted,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Execution {
    launch: Launch,
    start: i64,
    end: i64,
    name: Name,
    shapes: [[u32; 3]; 2],
}

merge_fields!(Trace: rows);

impl Analysis for Trace {
    fn needs(&self) -> Needs {
        Needs { shapes: true, ..needs(self.naming) }
    }

    fn operation(&mut self, operation: &Operation<'_>) {
        let (event, Some(&launch)) = (operation.record.event, operation.launch) else { return };
        let (kernel, name) = (operation.record.detail::<Kernel>(), self.naming.name(operation));
        let execution = Execution {
            launch,
            start: event.start,
            end: event.end,
            name,
            shapes: [kernel.grid, kernel.block],
        };
        let call = Event::new(
            Kind::CudaApi,
            event.track,
            launch.name,
            (launch.start, launch.end),
            event.tag,
        );
        self.rows.push(call, words(&execution));
    }

    fn settle(&mut self, batch: BatchId, spool: &Spool<'_>) -> Result<()> {
        self.rows.settle(batch, spool)
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        self.rows.write(view, out, |record, site, out| {
            let &Execution { launch, start, end, name, shapes: [grid, block] } = record.detail();
            let times = phases(&launch, (start, end));
            let queued_at = times[2].map_or(Cell::Empty, |_| site.time(launch.end));
            let [total, call, queued, kernel] =
                times.map(|time| time.map_or(Cell::Empty, Cell::whole));
            let times =
                [site.time(launch.start), call, queued_at, queued, site.time(start), kernel, total];
            let place = [site.pid(), view.site(launch.thread).tid(), site.device()];
            let names = [view.call_name(launch.name), shape(grid), shape(block), name.cell(view)];
            out.row(site, times.into_iter().chain(place).chain(names))
        })
    }
}
