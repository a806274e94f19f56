//! A GPU that idles while the host reads or writes files.

use wakeline_model::{Cell, Event, Kind, KindSet, Result};

use super::hits::{Hit, Hits, LostAs};
use super::{Finding, ROWS, WHOLE};
use crate::analysis::{Analysis, Device, Needs, Step, merge_fields};
use crate::out::Out;
use crate::view::View;
use crate::{Data, Definition, Parameter};

pub const RULE: Definition = Definition {
    name: "io_starved",
    title: "GPU Starved by Host I/O",
    columns: "I/O Time (ns),Duration (ns),Start (ns),Num Calls,PID,Device ID",
    parameters: &[
        ROWS,
        Parameter::value("gap", "1", "Look at idle stretches longer than this many ms"),
        Parameter::value(
            "threshold",
            "50",
            "Show those that file I/O covers for at least this many per cent",
        ),
    ],
    data: &[Data::GPU_WORK, Data::OS_CALLS],
    advice: Some(
        "Read ahead and write behind on other threads, or stage the files on a local disk.",
    ),
    make: |request| {
        let (least, threshold) =
            (request.number("gap", 1_000_000)?, request.number("threshold", WHOLE / 100)?);
        Ok(Box::new(Rule {
            least,
            threshold,
            hits: Hits::new(request, LostAs::GpuIdle)?,
            devices: Vec::new(),
        }))
    },
    ..Definition::BLANK
};

#[derive(Clone)]
struct State {
    device: Device,
    busy_until: i64,
    /// By start, the calls that may still return in an idle stretch.
    calls: Vec<(i64, i64)>,
    /// The latest stretch. A call of length 0 at its end can come after the work that ends it.
    gap: Option<(i64, i64)>,
}

#[derive(Clone)]
struct Rule {
    least: i64,
    threshold: i64,
    hits: Hits,
    devices: Vec<State>,
}

merge_fields!(Rule: hits);

impl Rule {
    /// Judges the latest stretch once `time` has passed it.
    #[inline]
    fn advance(&mut self, index: usize, time: i64) {
        let state = &mut self.devices[index];
        let Some((start, end)) = state.gap.take_if(|(_, end)| *end < time) else { return };
        let (mut covered, mut reached, mut count) = (0, start, 0);
        for (from, to) in
            state.calls.extract_if(.., |&mut (_, to)| to <= end).filter(|&(_, to)| to > start)
        {
            covered += (to - from.max(reached)).max(0);
            (reached, count) = (reached.max(to), count + 1);
        }
        if count > 0
            && i128::from(covered) * WHOLE >= i128::from(self.threshold) * i128::from(end - start)
        {
            self.hits.add(state.device.track, Hit::new(covered, start, [end - start, count, 0, 0]));
        }
    }
}

impl Analysis for Rule {
    fn needs(&self) -> Needs {
        Needs { sweep: Some(KindSet::of(&[Kind::OsRuntime])), ..Needs::default() }
    }

    fn begin_sweep(&mut self, devices: &[Device]) {
        let state = |&device: &Device| State {
            device,
            busy_until: device.first,
            calls: Vec::new(),
            gap: None,
        };
        self.devices = devices.iter().map(state).collect();
    }

    fn step(&mut self, &Step { event, device, busy_until, .. }: &Step<'_>) {
        self.advance(device, event.start);
        let state = &mut self.devices[device];
        state.busy_until = busy_until.max(event.end);
        if event.start - busy_until > self.least {
            state.gap = Some((busy_until, event.start));
        } else if state.gap.is_none() && !state.calls.is_empty() {
            state.calls.retain(|&(_, to)| to > state.busy_until);
        }
    }

    fn host_step(&mut self, call: &Event) {
        for index in 0..self.devices.len() {
            self.advance(index, call.start);
            let state = &mut self.devices[index];
            if (state.gap.is_some() || call.end > state.busy_until) && call.end <= state.device.last
            {
                state.calls.push((call.start, call.end));
            }
        }
    }

    fn end_sweep(&mut self) {
        (0..self.devices.len()).for_each(|index| self.advance(index, i64::MAX));
    }

    fn findings(&self) -> Vec<Finding> {
        self.hits.findings()
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        self.hits.write(view, out, |hit, site, _| {
            let [length, calls, ..] = hit.values.map(Cell::whole);
            [Cell::whole(hit.stake), length, site.time(hit.start), calls, site.pid(), site.device()]
        })
    }
}
