//! Stretches of operations so short that the GPU waits for the host to launch each.

use wakeline_model::{Cell, Kind, KindSet, Result, TrackId};

use super::hits::{Hit, Hits, LostAs};
use super::{Finding, ROWS};
use crate::analysis::{Analysis, Device, Needs, Step, merge_fields};
use crate::out::Out;
use crate::view::View;
use crate::{Data, Definition, Parameter};

pub const RULE: Definition = Definition {
    name: "launch_bound",
    title: "Launch-Bound Stretches of Tiny Kernels",
    columns: "Idle (ns),Duration (ns),Start (ns),Kernels,Busy (ns),PID,Device ID",
    parameters: &[
        ROWS,
        Parameter::value("kernel", "20", "An operation is tiny up to this many us"),
        Parameter::value("gap", "200", "A longer idle time, in us, ends a stretch"),
        Parameter::value("count", "20", "Show stretches with at least this many kernels"),
    ],
    data: &[Data::KERNELS, Data::CALLS],
    advice: Some("Fuse these kernels, make them larger, or replay them as a CUDA graph."),
    make: |request| {
        let (tiny, gap, count) = (
            request.number("kernel", 1000)?,
            request.number("gap", 1000)?,
            request.count("count")?,
        );
        Ok(Box::new(Rule {
            tiny,
            gap,
            count,
            hits: Hits::new(request, LostAs::GpuIdle)?,
            devices: Vec::new(),
        }))
    },
    ..Definition::BLANK
};

#[derive(Clone, Copy, Default)]
struct Stretch {
    start: i64,
    end: i64,
    kernels: usize,
    busy: i64,
    idle: i64,
}

#[derive(Clone)]
struct Rule {
    tiny: i64,
    gap: i64,
    count: usize,
    hits: Hits,
    devices: Vec<(TrackId, Option<Stretch>)>,
}

merge_fields!(Rule: hits);

impl Rule {
    #[inline]
    fn close(&mut self, index: usize) {
        let (track, stretch) = &mut self.devices[index];
        if let Some(Stretch { start, end, kernels, busy, idle }) = stretch.take()
            && kernels >= self.count
            && idle >= busy.max(1)
        {
            self.hits.add(*track, Hit::new(idle, start, [end - start, kernels as i64, busy, 0]));
        }
    }
}

impl Analysis for Rule {
    fn needs(&self) -> Needs {
        Needs { sweep: Some(KindSet::NONE), ..Needs::default() }
    }

    fn begin_sweep(&mut self, devices: &[Device]) {
        self.devices = devices.iter().map(|device| (device.track, None)).collect();
    }

    fn step(&mut self, &Step { event, device, busy_until, detail }: &Step<'_>) {
        let idle = (event.start - busy_until).max(0);
        let is_tiny = event.end - event.start <= self.tiny && detail.launch_end != i64::MIN;
        if !is_tiny || idle > self.gap {
            self.close(device);
        }
        if is_tiny {
            let stretch = &mut self.devices[device].1;
            let waited = if stretch.is_some() && detail.launch_end > busy_until { idle } else { 0 };
            let stretch = stretch.get_or_insert(Stretch {
                start: event.start,
                end: event.end,
                ..Stretch::default()
            });
            stretch.end = stretch.end.max(event.end);
            stretch.kernels += usize::from(event.kind() == Kind::Kernel);
            stretch.busy = stretch.busy.saturating_add(event.end - event.start);
            stretch.idle += waited;
        }
    }

    fn end_sweep(&mut self) {
        (0..self.devices.len()).for_each(|index| self.close(index));
    }

    fn findings(&self) -> Vec<Finding> {
        self.hits.findings()
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        self.hits.write(view, out, |hit, site, _| {
            let [length, kernels, busy, _] = hit.values.map(Cell::whole);
            [
                Cell::whole(hit.stake),
                length,
                site.time(hit.start),
                kernels,
                busy,
                site.pid(),
                site.device(),
            ]
        })
    }
}
