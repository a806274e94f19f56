//! Every CUDA call, and every GPU operation.

use wakeline_engine::sorting::Spool;
use wakeline_model::detail::{Kernel, MEMORY_KINDS, Transfer, words};
use wakeline_model::{Cell, Kind, Place, Records, Result};

use super::naming::{ALL_FLAGS, Name, Naming};
use crate::analysis::{Analysis, BatchId, Needs, Operation, duration, merge_fields};
use crate::keep::Sorted;
use crate::out::Out;
use crate::view::{Site, View};
use crate::{Data, Definition};

pub const API_TRACE: Definition = Definition {
    name: "cuda_api_trace",
    old_name: Some("cudaapitrace"),
    title: "CUDA API Trace",
    columns: "Start (ns),Duration (ns),Name,Result,CorrID,Pid,Tid,T-Pri,Thread Name",
    data: &[Data::CALLS],
    make: |_| Ok(Box::new(CallTrace::default())),
    ..Definition::BLANK
};

pub const GPU_TRACE: Definition = Definition {
    name: "cuda_gpu_trace",
    old_name: Some("gputrace"),
    title: "CUDA GPU Trace",
    columns: "Start (ns),Duration (ns),CorrId,GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Reg/Trd,StcSMem (MB),DymSMem (MB),\
        Bytes (MB),Throughput (MB/s),SrcMemKd,DstMemKd,Device,Ctx,GreenCtx,Strm,Name",
    parameters: ALL_FLAGS,
    data: &[Data::GPU_WORK],
    make: |request| {
        Ok(Box::new(GpuTrace { naming: Naming::new(request)?, rows: Sorted::default() }))
    },
    ..Definition::BLANK
};

#[derive(Clone, Default)]
struct CallTrace(Sorted);

merge_fields!(CallTrace: 0);

impl Analysis for CallTrace {
    fn needs(&self) -> Needs {
        Needs { events: Data::CALLS.kinds, ..Needs::default() }
    }

    fn events(&mut self, calls: &Records) {
        calls.iter().for_each(|call| self.0.push(*call.event, call.words));
    }

    fn settle(&mut self, batch: BatchId, spool: &Spool<'_>) -> Result<()> {
        self.0.settle(batch, spool)
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        self.0.write(view, out, |record, site, out| {
            let call = record.event;
            let (name, priority) = match site.place {
                Place::Thread { tid } => view.run.catalog.thread(site.key, tid),
                _ => (None, None),
            };
            let cells = [
                site.time(call.start),
                Cell::whole(duration(call)),
                view.call_name(call.name),
                Cell::id(record.number() as u32),
                Cell::id(call.tag),
                site.pid(),
                site.tid(),
                priority.map_or(Cell::Empty, Cell::Id),
                name.map_or(Cell::Empty, Cell::text),
            ];
            out.row(site, cells)
        })
    }
}

#[derive(Clone)]
struct GpuTrace {
    naming: Naming,
    /// The detail is a name, then the operation's own.
    rows: Sorted,
}

merge_fields!(GpuTrace: rows);

impl Analysis for GpuTrace {
    fn needs(&self) -> Needs {
        let (operations, knowledge) =
            (Data::MEMORY.kinds.with(Kind::Kernel), self.naming.knowledge());
        Needs { operations, knowledge, shapes: true, kernels_only: true, ..Needs::default() }
    }

    fn operation(&mut self, operation: &Operation<'_>) {
        let detail = [words(&self.naming.name(operation)), operation.record.words].concat();
        self.rows.push(*operation.record.event, &detail);
    }

    fn settle(&mut self, batch: BatchId, spool: &Spool<'_>) -> Result<()> {
        self.rows.settle(batch, spool)
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        let devices: Vec<_> = view.sites.iter().map(|site| device_label(view, site)).collect();
        self.rows.write(view, out, |record, site, out| {
            let (event, (name, detail)) = (record.event, record.words.split_at(1));
            let (mut launch, mut moved): ([Cell; 9], [Cell; 4]) = Default::default();
            let green_context = if event.kind() == Kind::Kernel {
                let kernel: &Kernel = &bytemuck::cast_slice(detail)[0];
                let numbers = kernel
                    .grid
                    .into_iter()
                    .chain(kernel.block)
                    .chain([kernel.registers])
                    // No kernel has none of these, so the source does not tell.
                    .map(|number| if number == 0 { Cell::Empty } else { Cell::whole(number) });
                let shared =
                    [kernel.static_shared_bytes, kernel.dynamic_shared_bytes].map(Cell::megabytes);
                launch
                    .iter_mut()
                    .zip(numbers.chain(shared))
                    .for_each(|(cell, value)| *cell = value);
                kernel.green_context
            } else {
                let copy: &Transfer = &bytemuck::cast_slice(detail)[0];
                // As nsys prints it: the division is a whole one, and comes first.
                let per_second = 1_000_000_000u64.checked_div(duration(event));
                let rate = per_second.map_or(Cell::Empty, |times| {
                    let rate = |bytes| Cell::megabytes(i128::from(bytes) * i128::from(times));
                    copy.size().map_or(Cell::Unknown, rate)
                });
                moved = [
                    Cell::size(copy.bytes),
                    rate,
                    memory_kind(copy.source),
                    memory_kind(copy.destination),
                ];
                copy.green_context
            };
            let [context, stream] = site.context_and_stream();
            let head = [site.time(event.start), Cell::whole(duration(event)), Cell::id(event.tag)];
            let device = Cell::text(devices[event.track.0 as usize].as_str());
            let tail = [
                device,
                context,
                green(green_context),
                stream,
                bytemuck::cast::<_, Name>(name[0]).cell(view),
            ];
            out.row(site, head.into_iter().chain(launch).chain(moved).chain(tail))
        })
    }
}

fn device_label(view: &View<'_>, site: &Site) -> String {
    let Some(id) = site.gpu else { return String::new() };
    let about = &view.run.job.sources[site.key.source as usize];
    let placed = about.placement.as_ref().and_then(|placement| placement.gpus.get(&id));
    let name = about.gpus.iter().find(|gpu| gpu.id == id).and_then(|gpu| gpu.name.as_deref());
    format!("{} ({})", name.unwrap_or("Unknown GPU"), placed.map_or(id, |&(_, number)| number))
}

pub fn memory_kind(index: u8) -> Cell<'static> {
    MEMORY_KINDS.get(usize::from(index)).map_or(Cell::Empty, |&kind| Cell::text(kind))
}

pub fn green(context: u32) -> Cell<'static> {
    if context == 0 { Cell::Empty } else { Cell::id(context) }
}
