//! How each worker spends each step. A worker is a rank's use of one GPU, or a rank without any.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use wakeline_model::{NameId, Result};

use crate::robust::median;
use crate::skeleton::{Role, Seat};
use crate::steps::{Anchor, Steps};
use crate::tasks::Task;
use crate::{Class, Cover, Events, Occupation, Shelf, Span, Study};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Spent {
    /// On its own clock.
    pub span: Span,
    /// In kernels and copies; without a GPU, outside MPI.
    pub busy: i64,
    pub idle: i64,
    /// Standing in kernels that send and receive.
    pub in_pipeline: i64,
}

impl Spent {
    /// What does not depend on how long others keep it waiting.
    pub fn own(&self) -> i64 {
        self.busy + self.idle
    }
}

#[derive(Serialize, Deserialize)]
pub struct Worker {
    pub rank: usize,
    pub device: Option<u32>,
    /// By the job's step.
    pub steps: Vec<Option<Spent>>,
    pub partial: usize,
    /// The kernels of its typical step, each with its count.
    pub kernels: Vec<(NameId, i64)>,
    /// Whether its steps begin with its own compute, and not with waiting to receive.
    pub leads: bool,
    /// How many kernels of its typical step send or receive.
    pub exchanges: usize,
}

pub struct Table {
    pub workers: Vec<Worker>,
    pub step_count: usize,
    /// Without iterations, the whole run is one step.
    pub has_steps: bool,
}

#[derive(Serialize, Deserialize)]
pub struct TimeSteps(Option<Anchor>);

impl Task for TimeSteps {
    type Output = Vec<Worker>;

    fn shelves(&self) -> Vec<Shelf> {
        Anchor::SHELVES.into()
    }

    fn run(&self, study: &Study, rank: usize, events: &Events) -> Vec<Worker> {
        let window = study.window.of_rank(&study.matches, rank);
        let mut steps = match &self.0 {
            Some(anchor) => anchor.cut(&study.capture, rank, events),
            None => Steps { whole: vec![shared_part(study, rank, window)], partial: 0 },
        };
        steps.whole.retain(|step| !study.window.is_cut || window.hull(*step) == window);
        let devices = events.devices();
        let alone = (devices.is_empty() && !events.mpi.is_empty()).then_some(None);
        let seats = devices.into_iter().map(Some).chain(alone);
        seats.map(|device| Worker::new(study, (rank, device), events, &steps)).collect()
    }
}

impl Table {
    pub fn of(study: &Study, anchor: Option<&Anchor>) -> Result<Self> {
        let by_rank = study.each_rank(&TimeSteps(anchor.cloned()))?;
        let mut workers: Vec<_> = by_rank.into_iter().flatten().collect();
        // Not before, as the ids may be others in the process that made it.
        workers.iter_mut().for_each(|one| one.kernels.sort_unstable_by_key(|&(name, _)| name.0));
        let step_count = line_up(study, &mut workers);
        if step_count == 0 && anchor.is_some() {
            return Self::of(study, None);
        }
        Ok(Self { workers, step_count, has_steps: anchor.is_some() })
    }
}

/// The part of the window in which the job is at work, less what was not captured of this rank.
fn shared_part(study: &Study, rank: usize, window: Span) -> Span {
    let own = study.capture.activity[rank].unwrap_or(window);
    Span::new(own.start.max(window.start), own.end.min(window.end))
}

impl Worker {
    fn new(
        study: &Study,
        (rank, device): (usize, Option<u32>),
        events: &Events,
        steps: &Steps,
    ) -> Self {
        let (skeleton, whole) = (&study.matches.skeleton, study.capture.extent);
        let occupation = Occupation::of(events, device, whole);
        let actors = &skeleton.actors[skeleton.actors_of(rank)];
        let ops = actors
            .iter()
            .filter(|actor| device.map(Seat::Device) == Some(actor.seat))
            .flat_map(|actor| &actor.ops);
        let sends = ops.filter(|op| op.role == Role::SendReceive).map(|op| op.span);
        let exchanges: Cover = sends.clone().collect();
        let in_pipeline = exchanges.without(&occupation.compute).without(&occupation.copy);
        let spent = |&span: &Span| {
            let busy = occupation.compute.within(span) + occupation.copy.within(span);
            let idle = span.ns() - busy - occupation.communication.within(span);
            Some(Spent { span, busy, idle, in_pipeline: in_pipeline.within(span) })
        };
        let typical = steps.whole.get(steps.whole.len() / 2).copied().unwrap_or_default();
        let mut kernels = FxHashMap::<_, i64>::default();
        let inside = events
            .work
            .iter()
            .filter(|work| (typical.start..typical.end).contains(&work.span.start));
        for work in inside.filter(|work| Some(work.device) == device && work.class != Class::Copy) {
            *kernels.entry(work.name).or_default() += 1;
        }
        let first_exchange = sends.clone().find(|span| span.end > typical.start);
        let before = first_exchange.map_or(typical, |first| Span::new(typical.start, first.start));
        let leads = occupation.compute.within(before) * 200 > occupation.compute.within(typical);
        Self {
            rank,
            device,
            steps: steps.whole.iter().map(spent).collect(),
            partial: steps.partial,
            kernels: kernels.into_iter().collect(),
            leads,
            exchanges: sends.filter(|span| typical.hull(*span) == typical).count(),
        }
    }

    /// How long the steps that it has take, on its own clock.
    pub fn spans(&self, steps: impl Iterator<Item = usize>) -> Cover {
        steps.filter_map(|step| Some(self.steps[step]?.span)).collect()
    }
}

/// Numbers the steps as a typical worker does, and gives their count. Captures can start at
/// different steps, so a worker is lined up by time unless its steps fit as they are.
fn line_up(study: &Study, workers: &mut [Worker]) -> usize {
    let count =
        median(workers.iter().map(|worker| worker.steps.len() as i64).filter(|&len| len > 0));
    let count = count.unwrap_or(0) as usize;
    let times = |worker: &Worker| -> Vec<_> {
        let spans = worker.steps.iter().flatten();
        spans.map(|spent| study.matches.clocks.span(worker.rank, spent.span)).collect()
    };
    let Some(typical) = workers.iter().find(|worker| worker.steps.len() == count && count > 0)
    else {
        return 0;
    };
    let (reference, clock) = (times(typical), study.matches.clocks.tied_to(typical.rank));
    for worker in workers {
        let own = times(worker);
        let is_tied = study.matches.clocks.tied_to(worker.rank) == clock;
        let shift = crate::matches::shift_by_clock(&reference, &own);
        let shift = if own.len() == count && (!is_tied || count == 1) { 0 } else { shift };
        let old = std::mem::take(&mut worker.steps);
        worker.steps = (0..count).map(|step| *old.get(step.checked_add_signed(shift)?)?).collect();
    }
    count
}
