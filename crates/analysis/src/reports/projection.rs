//! Ranges as the GPU saw them: from the first work that they launched to the last.

use serde::{Deserialize, Serialize};
use wakeline_engine::sorting::Spool;
use wakeline_model::{Cell, Event, Family, KindSet, Result};

use super::push_pop_trace::RangeRows;
use crate::analysis::{
    Analysis, BatchId, Knowledge, Needs, Operation, Range, RangeName, duration, merge_fields,
};
use crate::keep::{Measure, Samples, Statistics, Summary};
use crate::out::Out;
use crate::view::View;
use crate::{Data, Definition};

pub const SUM: Definition = Definition {
    name: "nvtx_gpu_proj_sum",
    title: "NVTX GPU Projection Summary",
    columns: "Range,Style,Total Proj Time (ns),Total Range Time (ns),Range Instances,Proj *S,Total GPU Ops,\
        Avg GPU Ops,Avg Range Lvl,Avg Num Child",
    spread_unit: Some("ns"),
    data: &[Data::RANGES, Data::GPU_WORK],
    make: |request| Ok(Box::new(Sum(Summary::new(request.is_split())))),
    ..Definition::BLANK
};

pub const TRACE: Definition = Definition {
    name: "nvtx_gpu_proj_trace",
    old_name: Some("nvtxgpuproj"),
    title: "NVTX GPU Projection Trace",
    columns: "Name,Projected Start (ns),Projected Duration (ns),Orig Start (ns),Orig Duration (ns),Style,PID,TID,\
        NumGPUOps,Lvl,NumChild,RangeId,ParentId,RangeStack",
    spread_unit: None,
    make: |_| Ok(Box::new(Trace::default())),
    ..SUM
};

pub fn needs() -> Needs {
    Needs {
        operations: KindSet::GPU_WORK,
        knowledge: Knowledge::Ranges,
        ranges: true,
        ..Needs::default()
    }
}

/// A range's event, with the times and the stream of its work.
pub fn projected(range: &Range) -> Option<Event> {
    let mut event = range.event;
    (event.start, event.end, event.track) =
        (range.projected[0], range.projected[1], range.first_track);
    (range.operations > 0).then_some(event)
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Projections<T = Samples> {
    times: T,
    range_time: i128,
    operations: u64,
    levels: u64,
    children: u64,
}

merge_fields!(Projections: times, range_time, operations, levels, children);

impl Measure for Projections {
    type Result = Projections<Statistics>;

    fn total(&self) -> Result<i128> {
        self.times.total()
    }

    fn samples(&mut self) -> &mut [Samples] {
        self.times.samples()
    }

    fn finish(self) -> Result<Self::Result> {
        let Self { times, range_time, operations, levels, children } = self;
        Ok(Projections { times: times.statistics()?, range_time, operations, levels, children })
    }
}

#[derive(Clone)]
struct Sum(Summary<RangeName, Projections>);

merge_fields!(Sum: 0);

impl Analysis for Sum {
    fn needs(&self) -> Needs {
        needs()
    }

    fn range(&mut self, range: &Range, _: &[Range]) {
        let Some(event) = projected(range) else { return };
        let sum = self.0.at(event.track, RangeName::of(&event));
        sum.times.push(duration(&event));
        sum.range_time += i128::from(duration(&range.event));
        sum.operations += range.operations;
        sum.levels += range.level;
        sum.children += range.children;
    }

    fn settle(&mut self, _: BatchId, spool: &Spool<'_>) -> Result<()> {
        self.0.settle(spool)
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        let mut rows =
            self.0.rows(view, |name| vec![view.range_name(name), Cell::text(name.style())])?;
        rows.sort_by_key(|row| (row.part, -row.result.times.sum));
        rows.into_iter().try_for_each(|row| {
            let Projections { times, range_time, operations, levels, children } = row.result;
            let totals = [times.sum, range_time, times.count.into()].map(Cell::whole);
            let averages =
                [operations, levels, children].map(|sum| Cell::ratio(sum, times.count, 1));
            let cells = row
                .labels
                .into_iter()
                .chain(totals)
                .chain(times.cells())
                .chain([Cell::whole(operations)]);
            out.full_row((row.part, None), cells.chain(averages), row.spread)
        })
    }
}

#[derive(Clone, Default)]
struct Trace(RangeRows);

merge_fields!(Trace: 0);

impl Analysis for Trace {
    fn needs(&self) -> Needs {
        needs()
    }

    fn operation(&mut self, operation: &Operation<'_>) {
        if let (Some(launch), []) = (operation.launch, operation.ranges) {
            self.0.sorted.push(*operation.record.event, &[launch.thread.0.into()]);
        }
    }

    fn range(&mut self, range: &Range, open: &[Range]) {
        if let Some(event) = projected(range) {
            self.0.push(event, range, open);
        }
    }

    fn settle(&mut self, batch: BatchId, spool: &Spool<'_>) -> Result<()> {
        self.0.sorted.settle(batch, spool)
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        self.0.sorted.write(view, out, |record, site, out| {
            let on_gpu = [site.time(record.event.start), Cell::whole(duration(record.event))];
            let (name, own, thread, operations, nesting) =
                if record.event.kind().family() == Family::Gpu {
                    (
                        Cell::Empty,
                        Default::default(),
                        wakeline_model::TrackId(record.number() as u32),
                        1,
                        Default::default(),
                    )
                } else {
                    let (Range { event, operations, .. }, nesting) = RangeRows::read(record);
                    let name = RangeName::of(event);
                    let own = [
                        site.time(event.start),
                        Cell::whole(duration(event)),
                        Cell::text(name.style()),
                    ];
                    (view.range_name(name), own, event.track, *operations, nesting)
                };
            let place = [site.pid(), view.site(thread).tid(), Cell::whole(operations)];
            out.row(site, [name].into_iter().chain(on_gpu).chain(own).chain(place).chain(nesting))
        })
    }
}
