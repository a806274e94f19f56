//! Kernels by the ranges around their launches.

use serde::{Deserialize, Serialize};
use wakeline_engine::sorting::Spool;
use wakeline_model::{Cell, Result, TrackId};

use super::naming::{NAME_FLAGS, Name, Naming};
use crate::analysis::{Analysis, BatchId, Knowledge, Needs, Operation, RangeName, merge_fields};
use crate::keep::{Measure, Samples, Statistics, Summary};
use crate::out::Out;
use crate::view::View;
use crate::{Data, Definition};

pub const SUM: Definition = Definition {
    name: "nvtx_kern_sum",
    old_name: Some("nvtxkernsum"),
    title: "NVTX Range Kernel Summary",
    columns: "NVTX Range,Style,PID,TID,NVTX Inst,Kern Inst,Total Time (ns),S,Kernel Name",
    parameters: NAME_FLAGS,
    data: &[Data::KERNELS, Data::RANGES],
    make: |request| {
        let by_device = request.layout.split == Some(crate::Split::Device);
        Ok(Box::new(Sum { naming: Naming::new(request)?, by_device, kernels: Summary::new(true) }))
    },
    ..Definition::BLANK
};

#[derive(Clone, Default, Serialize, Deserialize)]
struct Kernels {
    times: Samples,
    instances: u64,
    /// The ids and ends of the counted instances that may still be open.
    #[serde(skip)]
    counted: Vec<(u64, i64)>,
}

merge_fields!(Kernels: times, instances);

impl Measure for Kernels {
    type Result = (u64, Statistics);

    fn samples(&mut self) -> &mut [Samples] {
        self.times.samples()
    }

    fn finish(self) -> Result<Self::Result> {
        Ok((self.instances, self.times.statistics()?))
    }
}

#[derive(Clone)]
struct Sum {
    naming: Naming,
    by_device: bool,
    kernels: Summary<(TrackId, Option<RangeName>, Name), Kernels>,
}

merge_fields!(Sum: kernels);

impl Analysis for Sum {
    fn needs(&self) -> Needs {
        Needs {
            operations: Data::KERNELS.kinds,
            knowledge: Knowledge::Ranges,
            kernels_only: true,
            ..Needs::default()
        }
    }

    fn operation(&mut self, operation: &Operation<'_>) {
        let (name, Some(launch)) = (self.naming.name(operation), operation.launch) else { return };
        // An instance that uses two streams must count once, so the stream is no part of the key.
        let track = if self.by_device { operation.device } else { launch.thread };
        for range in operation.ranges {
            let kernels = self.kernels.at(track, (launch.thread, Some(range.name), name));
            kernels.times.push(operation.duration());
            if !kernels.counted.iter().rev().any(|&(id, _)| id == range.id) {
                kernels.counted.retain(|&(_, end)| end >= launch.start);
                kernels.counted.push((range.id, range.end));
                kernels.instances += 1;
            }
        }
        if operation.ranges.is_empty() {
            self.kernels.at(track, (launch.thread, None, name)).times.push(operation.duration());
        }
    }

    fn settle(&mut self, _: BatchId, spool: &Spool<'_>) -> Result<()> {
        self.kernels.settle(spool)
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        let mut rows = self.kernels.rows(view, |(thread, range, kernel)| {
            let site = view.site(thread);
            let [name, style] = range.map_or(Default::default(), |range| {
                [view.range_name(range), Cell::text(range.style())]
            });
            vec![name, style, Cell::id(site.rank), site.pid(), site.tid(), kernel.cell(view)]
        })?;
        for same in rows.chunk_by_mut(|a, b| a.part == b.part && a.labels[..5] == b.labels[..5]) {
            same.sort_by_key(|row| -row.result.1.sum);
        }
        rows.into_iter().try_for_each(|row| {
            let [name, style, Cell::Id(rank), pid, tid, kernel] = &row.labels[..] else {
                unreachable!("as labelled")
            };
            let (instances, times) = row.result;
            let counts = [instances.into(), times.count.into(), times.sum].map(Cell::whole);
            let cells = [name, style, pid, tid]
                .into_iter()
                .cloned()
                .chain(counts)
                .chain(times.cells())
                .chain([kernel.clone()]);
            out.full_row((row.part, Some(*rank as u32)), cells, row.spread)
        })
    }
}
