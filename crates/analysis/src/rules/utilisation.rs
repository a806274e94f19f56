//! Stretches in which a GPU is in use for little of the time.

use wakeline_model::{Cell, Event, Kind, KindSet, Result};

use super::hits::{Hit, Hits, LostAs};
use super::{Finding, ROWS, WHOLE};
use crate::analysis::{Analysis, AnyAnalysis, Device, Needs, Step, merge_fields};
use crate::out::Out;
use crate::view::View;
use crate::{Data, Definition, Parameter, Request};

pub const RULE: Definition = Definition {
    name: "gpu_time_util",
    title: "GPU Time Utilization",
    columns: "Row#,In-Use (%),Duration (ns),Start (ns),PID,Device ID,Context ID",
    parameters: &[
        ROWS,
        Parameter::value(
            "threshold",
            "50",
            "Show chunks that are in use for less than this many per cent",
        ),
        Parameter::value(
            "chunks",
            "30",
            "Into how many chunks a GPU's time is cut, up to 1,000,000",
        ),
    ],
    data: &[Data::GPU_WORK],
    advice: Some(
        "Give the GPU more at a time: larger batches, fewer waits, or host work moved off its path.",
    ),
    make,
    ..Definition::BLANK
};

fn make(request: &Request) -> Result<Box<dyn AnyAnalysis>> {
    let chunks = request.count("chunks")?;
    if !(1..=1_000_000).contains(&chunks) {
        return Err(request.invalid("chunks", "give a number from 1 to 1,000,000"));
    }
    let threshold = request.number("threshold", WHOLE / 100)?.into();
    Ok(Box::new(Rule {
        threshold,
        chunks: chunks as u64,
        hits: Hits::new(request, LostAs::GpuIdle)?,
        devices: Vec::new(),
    }))
}

#[derive(Clone)]
struct Chunks {
    device: Device,
    length: i64,
    busy: Vec<i128>,
    /// The chunk in which the latest event began.
    current: usize,
}

impl Chunks {
    fn bounds(&self, index: usize) -> (i64, i64) {
        let start = self.device.first + index as i64 * self.length;
        (start, self.device.last.min(start + self.length))
    }

    #[inline]
    fn add(&mut self, event: &Event) {
        while self.current < self.busy.len() && self.bounds(self.current).1 <= event.start {
            self.current += 1;
        }
        for index in self.current..self.busy.len() {
            let (start, end) = self.bounds(index);
            self.busy[index] += i128::from((event.end.min(end) - event.start.max(start)).max(0));
            if event.end <= end {
                break;
            }
        }
    }
}

#[derive(Clone)]
struct Rule {
    threshold: i128,
    chunks: u64,
    hits: Hits,
    devices: Vec<Chunks>,
}

merge_fields!(Rule: hits);

impl Analysis for Rule {
    fn needs(&self) -> Needs {
        Needs { sweep: Some(KindSet::of(&[Kind::Overhead])), ..Needs::default() }
    }

    fn begin_sweep(&mut self, devices: &[Device]) {
        let cut = |&device: &Device| {
            let span = (device.last - device.first) as u64;
            let length = span.div_ceil(self.chunks).max(1);
            Chunks {
                device,
                length: length as i64,
                busy: vec![0; span.div_ceil(length) as usize],
                current: 0,
            }
        };
        self.devices = devices.iter().map(cut).collect();
    }

    fn step(&mut self, step: &Step<'_>) {
        self.devices[step.device].add(step.event);
    }

    fn host_step(&mut self, overhead: &Event) {
        self.devices.iter_mut().for_each(|chunks| chunks.add(overhead));
    }

    fn end_sweep(&mut self) {
        for chunks in &self.devices {
            let is_low = |&(busy, (start, end)): &(i128, (i64, i64))| {
                busy * WHOLE < self.threshold * i128::from(end - start)
            };
            let all: Vec<_> = chunks
                .busy
                .iter()
                .enumerate()
                .map(|(index, &busy)| (busy, chunks.bounds(index)))
                .collect();
            for low in all.split(|chunk| !is_low(chunk)).filter(|low| !low.is_empty()) {
                let (start, busy) = (low[0].1.0, low.iter().map(|(busy, _)| busy).sum::<i128>());
                let length = low[low.len() - 1].1.1 - start;
                let hit = Hit::new(
                    (i128::from(length) - busy).max(0) as i64,
                    start,
                    [busy as i64, length, 0, 0],
                );
                self.hits.add(
                    chunks.device.track,
                    Hit { rank: (busy * WHOLE / i128::from(length)) as i64, ..hit },
                );
            }
        }
    }

    fn findings(&self) -> Vec<Finding> {
        self.hits.findings()
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        self.hits.write(view, out, |hit, site, number| {
            let ([busy, length, ..], [context, _]) = (hit.values, site.context_and_stream());
            let place = [site.time(hit.start), site.pid(), site.device(), context];
            [Cell::Id(number as i64), Cell::percent(busy, length), Cell::whole(length)]
                .into_iter()
                .chain(place)
        })
    }
}
