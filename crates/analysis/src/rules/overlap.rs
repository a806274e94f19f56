//! Copies during which a GPU computes nothing.

use wakeline_model::{Cell, Event, Flags, Kind, KindSet, Result};

use super::hits::{Hit, Hits, LostAs};
use super::{Finding, ROWS};
use crate::analysis::{Analysis, Device, Needs, Step, StepDetail, merge_fields};
use crate::out::Out;
use crate::view::View;
use crate::{Data, Definition};

pub const RULE: Definition = Definition {
    name: "copy_no_overlap",
    title: "Copies That Overlap No Compute",
    columns: "Duration (ns),Start (ns),Bytes (MB),PID,Device ID,Stream ID,Operation",
    parameters: &[ROWS],
    data: &[Data::new(&[Kind::Memcpy], "CUDA memcpy", "--trace=cuda")],
    advice: Some(
        "Copy on a stream of its own, from pinned memory, while the previous piece of work runs.",
    ),
    make: |request| {
        Ok(Box::new(Rule { hits: Hits::new(request, LostAs::GpuCopying)?, devices: Vec::new() }))
    },
    ..Definition::BLANK
};

#[derive(Clone)]
struct State {
    has_compute: bool,
    computes_until: i64,
    /// Copies that nothing has overlapped so far, with their bytes.
    running: Vec<(Event, u64)>,
}

#[derive(Clone)]
struct Rule {
    hits: Hits,
    devices: Vec<State>,
}

merge_fields!(Rule: hits);

impl Rule {
    fn report_ended(&mut self, device: usize, time: i64) {
        for (copy, bytes) in
            self.devices[device].running.extract_if(.., |(copy, _)| copy.end <= time)
        {
            self.hits.add(
                copy.track,
                Hit::new(copy.end - copy.start, copy.start, [bytes as i64, 0, 0, 0])
                    .about(copy.name),
            );
        }
    }
}

impl Analysis for Rule {
    fn needs(&self) -> Needs {
        Needs { sweep: Some(KindSet::NONE), ..Needs::default() }
    }

    fn begin_sweep(&mut self, devices: &[Device]) {
        let state = |device: &Device| State {
            has_compute: device.has_compute,
            computes_until: i64::MIN,
            running: Vec::new(),
        };
        self.devices = devices.iter().map(state).collect();
    }

    fn step(&mut self, &Step { event, device, detail, .. }: &Step<'_>) {
        if !self.devices[device].running.is_empty() {
            self.report_ended(device, event.start);
        }
        let state = &mut self.devices[device];
        if matches!(event.kind(), Kind::Kernel | Kind::Graph) && !event.has(Flags::COMMUNICATION) {
            state.running.retain(|(copy, _)| event.end <= copy.start);
            state.computes_until = state.computes_until.max(event.end);
        } else if detail.moved_bytes != StepDetail::NO_COPY
            && state.has_compute
            && (state.computes_until..event.end).contains(&event.start)
        {
            state.running.push((*event, detail.moved_bytes));
        }
    }

    fn end_sweep(&mut self) {
        (0..self.devices.len()).for_each(|device| self.report_ended(device, i64::MAX));
    }

    fn findings(&self) -> Vec<Finding> {
        self.hits.findings()
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        self.hits.write(view, out, |hit, site, _| {
            let ([_, stream], operation) =
                (site.context_and_stream(), Cell::text(format!("[{}]", view.text(hit.subject))));
            [
                Cell::whole(hit.stake),
                site.time(hit.start),
                Cell::size(hit.values[0] as u64),
                site.pid(),
                site.device(),
                stream,
                operation,
            ]
        })
    }
}
