//! Memory that is allocated and freed again and again between kernels.

use rustc_hash::FxHashMap;
use wakeline_model::{Cell, Event, Kind, NameId, Result};

use super::hits::{Hit, Hits, LostAs};
use super::{Finding, ROWS};
use crate::analysis::{Analysis, Device, Needs, Step, merge_fields};
use crate::out::Out;
use crate::view::View;
use crate::{Data, Definition, Parameter};

pub const RULE: Definition = Definition {
    name: "alloc_in_loop",
    title: "Allocation Inside the Main Loop",
    columns: "Total Time (ns),Start (ns),Num Calls,Rounds,PID,API Name",
    parameters: &[
        ROWS,
        Parameter::value(
            "count",
            "3",
            "Show functions that are called between kernels this many times",
        ),
    ],
    data: &[Data::CALLS, Data::GPU_WORK],
    advice: Some(
        "Allocate once before the loop and reuse the buffers, or use a pool such as cudaMallocAsync.",
    ),
    make: |request| {
        let (count, hits) =
            (request.count("count")? as i64, Hits::new(request, LostAs::HostBlocked)?);
        Ok(Box::new(Rule { count, hits, sweep: Sweep::default() }))
    },
    ..Definition::BLANK
};

#[derive(Clone, Copy)]
struct Calls {
    first: Event,
    time: i64,
    count: i64,
    rounds: i64,
}

#[derive(Clone, Default)]
struct Sweep {
    /// When the latest kernel started, and whether another had started before that time.
    latest: Option<(i64, bool)>,
    /// Calls since then. They count once another kernel starts.
    pending: Vec<(NameId, Calls)>,
    /// The functions of the round that ended then.
    previous: Vec<NameId>,
    totals: FxHashMap<NameId, Calls>,
}

impl Sweep {
    fn count(&mut self, name: NameId, more: Calls) {
        let add = |calls: &mut Calls| {
            calls.time = calls.time.saturating_add(more.time);
            (calls.count, calls.rounds) = (calls.count + more.count, calls.rounds + more.rounds);
        };
        self.totals.entry(name).and_modify(add).or_insert(more);
    }
}

#[derive(Clone)]
struct Rule {
    count: i64,
    hits: Hits,
    sweep: Sweep,
}

merge_fields!(Rule: hits);

impl Analysis for Rule {
    fn needs(&self) -> Needs {
        Needs { sweep: Some(Data::CALLS.kinds), ..Needs::default() }
    }

    fn begin_sweep(&mut self, _: &[Device]) {
        self.sweep = Sweep::default();
    }

    fn step(&mut self, &Step { event, .. }: &Step<'_>) {
        let sweep = &mut self.sweep;
        if !matches!(event.kind(), Kind::Kernel | Kind::Graph)
            || sweep.latest.is_some_and(|(start, _)| start == event.start)
        {
            return;
        }
        sweep.latest = Some((event.start, sweep.latest.is_some()));
        sweep.previous.clear();
        while let Some((name, calls)) = sweep.pending.pop() {
            sweep.previous.push(name);
            sweep.count(name, calls);
        }
    }

    fn host_step(&mut self, call: &Event) {
        let (sweep, time) = (&mut self.sweep, call.end - call.start);
        let one = Calls { first: *call, time, count: 1, rounds: 1 };
        match (sweep.latest, sweep.pending.iter_mut().find(|(name, _)| *name == call.name)) {
            (None, _) => {}
            // A call that starts with a kernel belongs to the round that this kernel ends.
            (Some((start, ends_round)), _) if start == call.start => {
                if ends_round {
                    let rounds = i64::from(!sweep.previous.contains(&call.name));
                    sweep.previous.push(call.name);
                    sweep.count(call.name, Calls { rounds, ..one });
                }
            }
            (_, Some((_, calls))) => {
                (calls.time, calls.count) = (calls.time.saturating_add(time), calls.count + 1)
            }
            (_, None) => sweep.pending.push((call.name, one)),
        }
    }

    fn end_sweep(&mut self) {
        for (&name, calls) in
            self.sweep.totals.iter().filter(|(_, calls)| calls.rounds >= self.count)
        {
            let hit = Hit::new(calls.time, calls.first.start, [calls.count, calls.rounds, 0, 0]);
            self.hits.add_many(calls.first.track, hit.about(name), calls.count as u64);
        }
    }

    fn findings(&self) -> Vec<Finding> {
        self.hits.findings()
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        self.hits.write(view, out, |hit, site, _| {
            let [calls, rounds, ..] = hit.values.map(Cell::whole);
            [
                Cell::whole(hit.stake),
                site.time(hit.start),
                calls,
                rounds,
                site.pid(),
                view.name(hit.subject),
            ]
        })
    }
}
