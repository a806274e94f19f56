//! Long stretches in which a GPU does nothing for a process.

use wakeline_model::{Cell, Event, Kind, KindSet, Result};

use super::hits::{Hit, Hits, LostAs};
use super::{Finding, ROWS};
use crate::analysis::{Analysis, Device, Needs, Step, merge_fields};
use crate::out::Out;
use crate::view::View;
use crate::{Data, Definition, Parameter};

pub const RULE: Definition = Definition {
    name: "gpu_gaps",
    title: "GPU Gaps",
    columns: "Row#,Duration (ns),Start (ns),PID,Device ID,Context ID",
    parameters: &[
        ROWS,
        Parameter::value("gap", "500", "Show idle stretches longer than this many ms"),
    ],
    data: &[Data::GPU_WORK],
    advice: Some(
        "See what the host does then (cpu_sample_sum, osrt_sum with --filter-time), and queue work ahead.",
    ),
    make: |request| {
        let least = request.number("gap", 1_000_000)?;
        Ok(Box::new(Rule {
            least,
            hits: Hits::new(request, LostAs::GpuIdle)?,
            devices: Vec::new(),
        }))
    },
    ..Definition::BLANK
};

#[derive(Clone)]
struct Rule {
    least: i64,
    hits: Hits,
    /// With the time until which each is busy.
    devices: Vec<(Device, i64)>,
}

merge_fields!(Rule: hits);

impl Rule {
    #[inline]
    fn occupy(&mut self, index: usize, event: &Event) {
        let (device, busy_until) = &mut self.devices[index];
        let idle = event.start.min(device.last) - *busy_until;
        if idle > self.least {
            self.hits.add(device.track, Hit::new(idle, *busy_until, [0; 4]));
        }
        *busy_until = event.end.max(*busy_until);
    }
}

impl Analysis for Rule {
    fn needs(&self) -> Needs {
        Needs { sweep: Some(KindSet::of(&[Kind::Overhead])), ..Needs::default() }
    }

    fn begin_sweep(&mut self, devices: &[Device]) {
        self.devices = devices.iter().map(|&device| (device, device.first)).collect();
    }

    fn step(&mut self, step: &Step<'_>) {
        self.occupy(step.device, step.event);
    }

    fn host_step(&mut self, overhead: &Event) {
        (0..self.devices.len()).for_each(|index| self.occupy(index, overhead));
    }

    fn findings(&self) -> Vec<Finding> {
        self.hits.findings()
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        self.hits.write(view, out, |hit, site, number| {
            let [context, _] = site.context_and_stream();
            [
                Cell::Id(number as i64),
                Cell::whole(hit.stake),
                site.time(hit.start),
                site.pid(),
                site.device(),
                context,
            ]
        })
    }
}
