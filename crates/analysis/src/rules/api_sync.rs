//! Calls that block the host until the GPU has drained.

use wakeline_model::{Cell, Event, Result};

use super::hits::{Hit, Hits, LostAs};
use super::{Finding, ROWS};
use crate::analysis::{Analysis, Needs, Traits, merge_fields};
use crate::out::Out;
use crate::view::View;
use crate::{Data, Definition};

pub const RULE: Definition = Definition {
    name: "cuda_api_sync",
    title: "CUDA Synchronization APIs",
    columns: "Duration (ns),Start (ns),PID,TID,API Name",
    parameters: &[ROWS],
    data: &[Data::CALLS],
    advice: Some(
        "Synchronise less often, or wait for one event with cudaStreamWaitEvent or cudaEventSynchronize.",
    ),
    make: |request| Ok(Box::new(Rule { hits: Hits::new(request, LostAs::HostBlocked)? })),
    ..Definition::BLANK
};

#[derive(Clone)]
struct Rule {
    hits: Hits,
}

merge_fields!(Rule: hits);

impl Analysis for Rule {
    fn needs(&self) -> Needs {
        Needs { calls: true, ..Needs::default() }
    }

    fn call(&mut self, call: &Event, traits: Traits) {
        if traits.has(Traits::DRAINS) {
            self.hits.add(
                call.track,
                Hit::new(call.end - call.start, call.start, [0; 4]).about(call.name),
            );
        }
    }

    fn findings(&self) -> Vec<Finding> {
        self.hits.findings()
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        self.hits.write(view, out, |hit, site, _| {
            [
                Cell::whole(hit.stake),
                site.time(hit.start),
                site.pid(),
                site.tid(),
                view.name(hit.subject),
            ]
        })
    }
}
