//! A GPU's sampled metrics: overall, and while each kernel, or the work of each range, was running.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use wakeline_engine::sorting::Spool;
use wakeline_model::detail::{Attribute, Value, words};
use wakeline_model::{Cell, Event, Kind, NameId, Record, Records, Result};

use super::naming::{NAME_FLAGS, Name, Naming};
use super::projection;
use crate::analysis::{
    Analysis, AnyAnalysis, BatchId, Merge, Needs, Operation, Range, RangeName, merge_fields,
};
use crate::keep::{Measure, Row, Sorted, Summary};
use crate::out::Out;
use crate::view::View;
use crate::{Data, Definition, Request};

const METRICS: Data =
    Data::new(&[Kind::GpuMetric], "GPU metrics", "--trace=cuda --gpu-metrics-devices=all");

pub const SUM: Definition = Definition {
    name: "gpu_metric_sum",
    title: "GPU Metrics Summary",
    columns: "Samples,Avg,Min,Max,Metric",
    data: &[METRICS],
    make: |request| Ok(Box::new(Overall { readings: Summary::new(request.is_split()) })),
    ..Definition::BLANK
};

pub const KERNEL_SUM: Definition = Definition {
    name: "gpu_metric_kern_sum",
    title: "GPU Metrics by Kernel",
    columns: "Samples,Avg,Min,Max,Metric,Name",
    parameters: NAME_FLAGS,
    data: &[METRICS, Data::KERNELS],
    make: |request| make(request, false),
    ..Definition::BLANK
};

pub const RANGE_SUM: Definition = Definition {
    name: "gpu_metric_nvtx_sum",
    title: "GPU Metrics by NVTX Range",
    columns: "Samples,Avg,Min,Max,Metric,Range",
    data: &[METRICS, Data::RANGES, Data::GPU_WORK],
    make: |request| make(request, true),
    ..Definition::BLANK
};

fn make(request: &Request, of_ranges: bool) -> Result<Box<dyn AnyAnalysis>> {
    Ok(Box::new(Sum {
        of_ranges,
        is_split: request.is_split(),
        naming: Naming::new(request)?,
        events: Sorted::default(),
    }))
}

/// Values are kept in thousandths, so that sums do not depend on their order.
const SCALE: i128 = 1000;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Readings {
    count: u64,
    sum: i128,
    bounds: Option<(i128, i128)>,
}

impl Readings {
    fn of(sample: Record<'_>) -> Option<Self> {
        let value = match sample.detail::<Attribute>().value() {
            Value::Integer(integer) => i128::from(integer) * SCALE,
            Value::Real(real) => i128::from((real * SCALE as f64).round() as i64),
            _ => return None,
        };
        Some(Self { count: 1, sum: value, bounds: Some((value, value)) })
    }
}

impl Merge for Readings {
    fn merge(&mut self, other: Self) {
        (self.count, self.sum) = (self.count + other.count, self.sum + other.sum);
        self.bounds =
            self.bounds.into_iter().chain(other.bounds).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    }
}

impl Measure for Readings {
    type Result = Self;

    fn finish(self) -> Result<Self> {
        Ok(self)
    }
}

#[derive(Clone)]
struct Overall {
    readings: Summary<NameId, Readings>,
}

merge_fields!(Overall: readings);

impl Analysis for Overall {
    fn needs(&self) -> Needs {
        Needs { events: METRICS.kinds, filters_metrics: true, ..Needs::default() }
    }

    fn events(&mut self, samples: &Records) {
        for sample in samples.iter() {
            let Some(reading) = Readings::of(sample) else { continue };
            self.readings.at(sample.event.track, sample.event.name).merge(reading);
        }
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        write_rows(self.readings.rows(view, |metric| vec![view.name(metric)])?, out)
    }
}

#[derive(Clone)]
struct Sum {
    of_ranges: bool,
    is_split: bool,
    naming: Naming,
    /// Spans have the tag 0 and their name as detail. Samples have the tag 1, so they come later.
    events: Sorted,
}

merge_fields!(Sum: events);

impl Analysis for Sum {
    fn needs(&self) -> Needs {
        let kernels =
            Needs { operations: Data::KERNELS.kinds, kernels_only: true, ..Needs::default() };
        Needs {
            events: METRICS.kinds,
            ..if self.of_ranges { projection::needs() } else { kernels }
        }
    }

    fn events(&mut self, samples: &Records) {
        samples.iter().for_each(|sample| self.events.push(sample.event.tagged(1), sample.words));
    }

    fn operation(&mut self, operation: &Operation<'_>) {
        if !self.of_ranges {
            self.events.push(operation.record.event.tagged(0), words(&self.naming.name(operation)));
        }
    }

    fn range(&mut self, range: &Range, _: &[Range]) {
        if let Some(event) = projection::projected(range) {
            self.events.push(event.tagged(0), words(&RangeName::of(&event)));
        }
    }

    fn settle(&mut self, batch: BatchId, spool: &Spool<'_>) -> Result<()> {
        self.events.settle(batch, spool)
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        type Running = FxHashMap<Option<u32>, Vec<(Event, u64)>>;
        let (is_split, of_ranges) = (self.is_split, self.of_ranges);
        let start = || (Running::default(), Summary::<(u64, NameId), Readings>::new(is_split));
        let sources = self.events.fold_sources(view, start, |(running, readings), record| {
            let event = record.event;
            let running = running.entry(view.site(event.track).gpu).or_default();
            running.retain(|(span, _)| span.end > event.start);
            if event.kind() != Kind::GpuMetric {
                return running.push((*event, record.number()));
            }
            let Some(reading) = Readings::of(record) else { return };
            running.iter().for_each(|(span, name)| {
                readings.at(span.track, (*name, event.name)).merge(reading.clone())
            });
        })?;
        let mut readings = Summary::new(is_split);
        sources.into_iter().for_each(|(_, more)| readings.merge(more));
        let rows = readings.rows(view, |(name, metric)| {
            let name = if of_ranges {
                view.range_name(bytemuck::cast(name))
            } else {
                bytemuck::cast::<_, Name>(name).cell(view)
            };
            vec![name, view.name(metric)]
        })?;
        write_rows(rows, out)
    }
}

fn write_rows(rows: Vec<Row<'_, Readings>>, out: &mut Out<'_>) -> Result<()> {
    rows.into_iter().try_for_each(|row| {
        let Readings { count, sum, bounds } = row.result;
        let exact = |value: i128| Cell::ratio(value, SCALE, if value % SCALE == 0 { 0 } else { 3 });
        let (min, max) = bounds.unwrap_or_default();
        let cells = [
            Cell::whole(count),
            Cell::ratio(sum, i128::from(count) * SCALE, 1),
            exact(min),
            exact(max),
        ];
        out.full_row(
            (row.part, None),
            cells.into_iter().chain(row.labels.into_iter().rev()),
            row.spread,
        )
    })
}
