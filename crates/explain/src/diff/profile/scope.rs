//! The part of a run that one side of a comparison is about.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use wakeline_model::text::nearest;
use wakeline_model::words::{counted, some_ranges};
use wakeline_model::{Error, Result};

use crate::patterns::is_like;
use crate::steps::{Steps, warm_up};
use crate::tasks::Task;
use crate::{Capture, Cover, Events, Range, Shelf, Span, Study, Work};

/// The default is the whole run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subject {
    /// As users number it.
    pub rank: Option<u32>,
    /// An NVTX range's text, pattern or stem; `/N` after it picks one instance, from 0.
    pub range: Option<String>,
}

impl Subject {
    /// Indexes into the job's ranks.
    pub(super) fn ranks(&self, capture: &Capture) -> Result<Vec<usize>> {
        let all = 0..capture.rank_count();
        let Some(wanted) = self.rank else { return Ok(all.collect()) };
        let found = all.clone().find(|&rank| capture.number(rank) == wanted);
        found.map(|rank| vec![rank]).ok_or_else(|| {
            let known = some_ranges(&all.map(|rank| capture.number(rank)).collect::<Vec<_>>());
            Error::request(
                format!("there is no rank {wanted}"),
                format!("the run has rank {known}"),
            )
        })
    }
}

/// The outermost ranges that `wanted` names and that reach into the window, in order.
pub fn instances(capture: &Capture, events: &Events, wanted: &str, window: Span) -> Vec<Span> {
    let spans = |is_it: &dyn Fn(&str) -> bool| {
        let mut known = FxHashMap::default();
        let is_named = |range: &&Range| {
            *known.entry(range.name).or_insert_with(|| is_it(capture.text(range.name)))
        };
        let mut all: Vec<_> =
            events.ranges.iter().filter(is_named).map(|range| range.span).collect();
        all.dedup_by(|next, kept| next.end <= kept.end);
        all.retain(|span| span.start < window.end && span.end > window.start);
        Some(all).filter(|all| !all.is_empty())
    };
    let named = |pattern: &str| {
        spans(&|text| text == pattern).or_else(|| spans(&|text| is_like(pattern, text)))
    };
    let numbered = || {
        let (pattern, index) = wanted.rsplit_once('/')?;
        Some(vec![*named(pattern)?.get(index.parse::<usize>().ok()?)?])
    };
    named(wanted).or_else(numbered).unwrap_or_default()
}

/// Says why no rank has the range, from what one of them holds.
#[derive(Serialize, Deserialize)]
pub struct WhyMissing {
    pub rank: usize,
    pub range: String,
}

impl Task for WhyMissing {
    type Output = Error;

    fn shelves(&self) -> Vec<Shelf> {
        vec![Shelf::Ranges]
    }

    fn is_about(&self, rank: usize) -> bool {
        rank == self.rank
    }

    fn run(&self, study: &Study, _: usize, events: &Events) -> Error {
        missing(&study.capture, events, &self.range)
    }
}

fn missing(capture: &Capture, events: &Events, wanted: &str) -> Error {
    let count = |pattern| instances(capture, events, pattern, capture.extent).len();
    let stem = wanted.rsplit_once('/').map_or(wanted, |(stem, _)| stem);
    let remedy = if events.ranges.is_empty() {
        "no NVTX ranges were recorded; profile with `--trace=cuda,nvtx`".into()
    } else if count(wanted) > 0 {
        "it takes no time, or lies outside --filter-time".into()
    } else if let found @ 1.. = count(stem) {
        format!("{stem:?} has {}, numbered from 0", counted(found, "instance"))
    } else {
        let known = events.ranges.iter().take(10_000).map(|range| capture.text(range.name));
        let advice = nearest(wanted, known.filter(|name| name.len() <= 100));
        advice.unwrap_or_else(|| "`wakeline stats -r nvtx_sum` lists the ranges".into())
    };
    Error::request(format!("there is no NVTX range {wanted:?} to compare"), remedy)
}

/// The steps that lie in the window, and how many of them are warm-up.
pub fn steady(mut steps: Steps, window: Span) -> (Steps, usize) {
    steps.whole.retain(|&step| window.hull(step) == window && step.ns() > 0);
    let lengths: Vec<_> = steps.whole.iter().map(|step| step.ns()).collect();
    (steps, warm_up(&lengths))
}

/// The time of one worker that counts, on its own clock.
pub struct Scope {
    pub time: Cover,
    /// Its steps, or the instances of its range. Only what `time` has of each counts.
    pub steps: Vec<Span>,
    /// For a range, when the host is in it.
    launching: Option<Cover>,
}

impl Scope {
    pub fn of_window(window: Span, steps: &[Span]) -> Self {
        Self { time: [window].into_iter().collect(), steps: steps.into(), launching: None }
    }

    /// A range lasts until the work that it launched is done, and lacks the time in which that
    /// is queued behind other work.
    pub fn of_range(events: &Events, device: Option<u32>, ranges: &[Span], window: Span) -> Self {
        let launching: Cover = ranges.iter().copied().collect();
        let (mut steps, mut own, mut foreign) = (ranges.to_vec(), Vec::new(), Vec::new());
        for work in events.work.iter().filter(|work| Some(work.device) == device) {
            if launching.contains(work.launched) {
                let step = &mut steps[ranges.partition_point(|range| range.end <= work.launched)];
                step.end = step.end.max(work.span.end);
                own.push(work.span);
            } else {
                foreign.push(work.span);
            }
        }
        let mut reached = window.start;
        for step in &mut steps {
            *step = Span::new(step.start.max(reached), step.end.min(window.end));
            reached = step.end;
        }
        let taken = foreign.into_iter().collect::<Cover>().without(&own.into_iter().collect());
        let time = steps.iter().copied().collect::<Cover>().without(&taken);
        Self { time, steps, launching: Some(launching) }
    }

    pub fn has(&self, work: &Work) -> bool {
        self.launching.as_ref().is_none_or(|cover| cover.contains(work.launched))
    }

    /// The part of `time` that lies in steps.
    pub fn in_steps(&self) -> Cover {
        self.time.without(&self.time.without(&self.steps.iter().copied().collect()))
    }
}
