//! Time and bytes by name, for GPU work.

use wakeline_engine::sorting::Spool;
use wakeline_model::detail::Kernel;
use wakeline_model::{Cell, Kind, KindSet, NameId, Records, Result};

use super::naming::{ALL_FLAGS, Name, Naming, shape};
use crate::analysis::{Analysis, AnyAnalysis, BatchId, Needs, Operation, duration, merge_fields};
use crate::keep::{Samples, Summary, write_by_total};
use crate::out::{Out, Spread};
use crate::view::View;
use crate::{Data, Definition, Request};

const SUM: Definition =
    Definition { spread_unit: Some("ns"), parameters: ALL_FLAGS, ..Definition::BLANK };
const KERNELS: KindSet = Data::KERNELS.kinds;
const MEMORY: KindSet = Data::MEMORY.kinds;

pub const KERNEL_SUM: Definition = Definition {
    name: "cuda_gpu_kern_sum",
    old_name: Some("gpukernsum"),
    title: "CUDA GPU Kernel Summary",
    columns: "H,Instances,S,Name",
    data: &[Data::KERNELS],
    make: |request| make(request, KERNELS, Style::Name),
    ..SUM
};

pub const KERNEL_SHAPE_SUM: Definition = Definition {
    name: "cuda_gpu_kern_gb_sum",
    title: "CUDA GPU Kernel/Grid/Block Summary",
    columns: "H,Instances,S,GridXYZ,BlockXYZ,Name",
    data: &[Data::KERNELS],
    make: |request| make(request, KERNELS, Style::Shape),
    ..SUM
};

pub const MEMORY_TIME_SUM: Definition = Definition {
    name: "cuda_gpu_mem_time_sum",
    old_name: Some("gpumemtimesum"),
    title: "CUDA GPU MemOps Summary (by Time)",
    columns: "H,Count,S,Operation",
    parameters: &[],
    data: &[Data::MEMORY],
    make: |request| make(request, MEMORY, Style::Name),
    ..SUM
};

pub const MEMORY_SIZE_SUM: Definition = Definition {
    name: "cuda_gpu_mem_size_sum",
    old_name: Some("gpumemsizesum"),
    title: "CUDA GPU MemOps Summary (by Size)",
    columns: "Total (MB),Count,Avg (MB),Med (MB),Min (MB),Max (MB),StdDev (MB),Operation",
    spread_unit: Some("MB"),
    data: &[Data::MEMORY],
    make: |request| make(request, MEMORY, Style::Bytes),
    ..Definition::BLANK
};

pub const GPU_SUM: Definition = Definition {
    name: "cuda_gpu_sum",
    old_name: Some("gpusum"),
    title: "CUDA GPU Summary (Kernels/MemOps)",
    columns: "H,Instances,S,Category,Operation",
    data: &[Data::GPU_WORK],
    make: |request| make(request, KERNELS.union(MEMORY), Style::Category),
    ..SUM
};

pub const API_GPU_SUM: Definition = Definition {
    name: "cuda_api_gpu_sum",
    old_name: Some("apigpusum"),
    title: "CUDA Summary (API/Kernels/MemOps)",
    data: &[Data::CALLS],
    make: |request| make(request, KERNELS.union(MEMORY).with(Kind::CudaApi), Style::Category),
    ..GPU_SUM
};

fn make(request: &Request, kinds: KindSet, style: Style) -> Result<Box<dyn AnyAnalysis>> {
    let (naming, is_split) = (Naming::new(request)?, request.is_split());
    let (work, shaped, calls) =
        (Summary::new(is_split), Summary::new(is_split), Summary::new(is_split));
    Ok(Box::new(GpuSum { kinds, style, naming, work, shaped, calls }))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Name,
    Category,
    Shape,
    Bytes,
}

#[derive(Clone)]
struct GpuSum {
    kinds: KindSet,
    style: Style,
    naming: Naming,
    /// With whether it is a kernel or, in a table of bytes, has no size.
    work: Summary<(Name, bool), Samples>,
    shaped: Summary<(Name, [[u32; 3]; 2]), Samples>,
    calls: Summary<NameId, Samples>,
}

merge_fields!(GpuSum: work, shaped, calls);

impl Analysis for GpuSum {
    fn needs(&self) -> Needs {
        Needs {
            events: self.kinds.without(KindSet::GPU_WORK),
            operations: self.kinds.without(Data::CALLS.kinds),
            knowledge: self.naming.knowledge(),
            shapes: self.style == Style::Shape,
            kernels_only: self.kinds.contains(Kind::Kernel),
            ..Needs::default()
        }
    }

    fn events(&mut self, calls: &Records) {
        calls.iter().for_each(|call| {
            self.calls.at(call.event.track, call.event.name).push(duration(call.event))
        });
    }

    fn operation(&mut self, operation: &Operation<'_>) {
        let (event, name) = (operation.record.event, self.naming.name(operation));
        match self.style {
            Style::Shape => {
                let kernel = operation.record.detail::<Kernel>();
                self.shaped
                    .at(event.track, (name, [kernel.grid, kernel.block]))
                    .push(operation.duration());
            }
            Style::Bytes => {
                let size = operation.transfer().size();
                self.work.at(event.track, (name, size.is_none())).push(size.unwrap_or(0))
            }
            _ => self
                .work
                .at(event.track, (name, event.kind() == Kind::Kernel))
                .push(operation.duration()),
        }
    }

    fn settle(&mut self, _: BatchId, spool: &Spool<'_>) -> Result<()> {
        self.work.settle(spool).and(self.shaped.settle(spool)).and(self.calls.settle(spool))
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        let style = self.style;
        let mut rows = self.work.rows(view, |(name, is_special)| {
            let second = match (style, is_special) {
                (Style::Category, true) => Some(Cell::text("CUDA_KERNEL")),
                (Style::Category, false) => Some(Cell::text("MEMORY_OPER")),
                // Keeps those without a size in a row of their own.
                (Style::Bytes, true) => Some(Cell::Unknown),
                _ => None,
            };
            [name.cell(view)].into_iter().chain(second).collect()
        })?;
        rows.extend(self.shaped.rows(view, |(name, [grid, block])| {
            vec![name.cell(view), shape(grid), shape(block)]
        })?);
        rows.extend(
            self.calls.rows(view, |name| vec![view.call_name(name), Cell::text("CUDA_API")])?,
        );
        // Ties are sorted by name, but the name is shown last.
        rows.sort_by(|a, b| a.labels.cmp(&b.labels));
        rows.iter_mut().for_each(|row| row.labels.rotate_left(1));
        if self.style != Style::Bytes {
            return write_by_total(rows, out, true, |times| (times, Vec::new()));
        }
        rows.sort_by_key(|row| (row.part, -row.result.sum));
        rows.into_iter().try_for_each(|mut row| {
            let (mut total, mut others) = (Cell::megabytes(row.result.sum), row.result.megabytes());
            if row.labels[0] == Cell::Unknown {
                (total, row.spread) = (row.labels.remove(0), Spread::default());
                others.fill(Cell::Unknown);
            }
            let head = [total, Cell::whole(row.result.count)];
            out.full_row(
                (row.part, None),
                head.into_iter().chain(others).chain(row.labels),
                row.spread,
            )
        })
    }
}
