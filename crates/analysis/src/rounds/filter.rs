//! `--filter-time` and `--filter-nvtx`, as stretches of each source's own clock.

use std::ops::Range;

use rustc_hash::FxHashMap;
use wakeline_engine::inputs::Inputs;
use wakeline_engine::range_filter::{Watcher, resolve};
use wakeline_engine::timeline::TimeFilter;
use wakeline_engine::{Context, Depth, Reading, Run};
use wakeline_model::{KindSet, ProcessKey, Result};

use super::Scope;
use crate::view::offset;

#[derive(Default)]
pub struct Filter {
    time: TimeFilter,
    /// By source; empty if they are all 0.
    offsets: Vec<i64>,
    instances: Option<FxHashMap<ProcessKey, Range<i64>>>,
}

/// The filter as it holds for one process.
pub struct Window {
    time: Range<i64>,
    instance: Range<i64>,
}

impl Window {
    #[inline]
    pub fn keeps(&self, start: i64) -> bool {
        self.keeps_launched(start, start)
    }

    #[inline]
    pub fn keeps_launched(&self, start: i64, launched: i64) -> bool {
        self.time.contains(&start) && self.instance.contains(&launched)
    }
}

impl Filter {
    /// Reads the inputs if it has to, to align them or to find the range.
    pub fn new(context: &Context, inputs: &mut Inputs, scope: &Scope) -> Result<Self> {
        let mut filter = Self { time: scope.time, ..Self::default() };
        if scope.range.is_none()
            && (scope.time == TimeFilter::default() || inputs.source_count() == 1)
        {
            return Ok(filter);
        }
        let kinds = if scope.range.is_some() { KindSet::NVTX } else { KindSet::NONE };
        let reading =
            Reading { kinds, alignment: scope.alignment, depth: Depth::Ranks, shapes: false };
        let (run, watchers) = Run::read(context, inputs, reading, |catalog| {
            Watcher::new(scope.range.as_deref(), catalog)
        })?;
        filter.offsets = (0..run.job.sources.len()).map(|source| offset(&run, source)).collect();
        if let Some(text) = &scope.range {
            let ranges: Vec<_> = watchers.into_iter().flat_map(|watcher| watcher.ranges).collect();
            let instances = resolve((&run, context.team()), text, &ranges)?.into_iter();
            filter.instances =
                Some(instances.map(|(id, span)| (run.process(id).key, span)).collect());
        }
        run.give_back(inputs);
        Ok(filter)
    }

    pub fn keeps_all(&self) -> bool {
        self.time == TimeFilter::default() && self.instances.is_none()
    }

    pub fn window(&self, process: ProcessKey) -> Window {
        let offset = self.offsets.get(process.source as usize).copied().unwrap_or(0);
        let bound =
            |bound: Option<i64>, open| bound.map_or(open, |time| time.saturating_sub(offset));
        let own = |all: &FxHashMap<_, Range<i64>>| all.get(&process).cloned().unwrap_or(0..0);
        Window {
            time: bound(self.time.start, i64::MIN)..bound(self.time.end, i64::MAX),
            instance: self.instances.as_ref().map_or(i64::MIN..i64::MAX, own),
        }
    }
}
