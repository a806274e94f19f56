//! Finds a job's iterations: from its NVTX ranges, else from what repeats.

mod ranges;
mod repetition;

use serde::{Deserialize, Serialize};
use wakeline_model::{NameId, Result};

use crate::robust::{median, quantile, share, spread};
use crate::tasks::Task;
use crate::{Capture, Events, Shelf, Span, Study};

/// More slow steps than this at the start are a trend, and no warm-up.
const MAX_WARM_UP: usize = 10;
/// How many ranks are looked at to choose.
const SAMPLE: usize = 4;

/// What marks an iteration on every rank.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Anchor {
    /// Ranges of a family of names, or of exactly one name.
    Range { family: u64, exact: Option<NameId>, label: String },
    /// Every so many kernels or MPI calls of this name.
    Repeat { name: NameId, every: usize },
}

/// One rank's whole iterations in order, on its own clock. Each lasts until the next begins.
#[derive(Default)]
pub struct Steps {
    pub whole: Vec<Span>,
    /// How many the capture cuts off.
    pub partial: usize,
}

/// Looks at one rank, and gives its anchor or else the candidates for one.
#[derive(Serialize, Deserialize)]
pub(crate) struct FindAnchor {
    rank: usize,
    wanted: Option<String>,
}

impl Task for FindAnchor {
    type Output = Result<Anchor, Vec<repetition::Candidate>>;

    fn shelves(&self) -> Vec<Shelf> {
        Anchor::SHELVES.into()
    }

    fn is_about(&self, rank: usize) -> bool {
        rank == self.rank
    }

    fn run(&self, Study { capture, .. }: &Study, rank: usize, events: &Events) -> Self::Output {
        let activity = capture.activity[rank].unwrap_or_default();
        let marked = ranges::choose(capture, events, activity, self.wanted.as_deref());
        marked.ok_or_else(|| repetition::candidates(capture, events))
    }
}

impl Anchor {
    pub(crate) const SHELVES: [Shelf; 4] = [Shelf::Work, Shelf::Calls, Shelf::Mpi, Shelf::Ranges];

    /// `wanted` is the text of the range that the user says is an iteration.
    pub fn find(study: &Study, wanted: Option<&str>) -> Result<Option<Self>> {
        let capture = &study.capture;
        let active: Vec<_> =
            (0..capture.rank_count()).filter(|&rank| capture.activity[rank].is_some()).collect();
        let count = SAMPLE.min(active.len());
        let mut sample = Vec::new();
        for rank in (0..count).map(|at| active[at * (active.len() - 1) / (count - 1).max(1)]) {
            match study.each_rank(&FindAnchor { rank, wanted: wanted.map(String::from) })?.remove(0)
            {
                Ok(anchor) => return Ok(Some(anchor)),
                Err(candidates) => sample.push(candidates),
            }
        }
        match wanted {
            Some(text) => Err(wakeline_model::Error::request(
                format!("no NVTX range is named {text:?}, so it cannot be the iteration"),
                "`wakeline stats -r nvtx_sum` lists the ranges",
            )),
            None => Ok(repetition::choose(&sample)),
        }
    }

    pub fn source(&self) -> &'static str {
        if let Anchor::Range { .. } = self { "nvtx" } else { "repetition" }
    }

    pub fn label<'a>(&'a self, capture: &'a Capture) -> &'a str {
        match self {
            Anchor::Range { label, .. } => label,
            Anchor::Repeat { name, .. } => capture.text(*name),
        }
    }

    /// `events` has all shelves but the states.
    pub fn cut(&self, capture: &Capture, rank: usize, events: &Events) -> Steps {
        match *self {
            Anchor::Range { family, exact, .. } => {
                ranges::cut(capture, rank, events, (family, exact))
            }
            Anchor::Repeat { name, every } => repetition::cut(events, name, every),
        }
    }
}

/// How many steps at the start, of a third at most, take far longer than the later ones.
pub fn warm_up(lengths: &[i64]) -> usize {
    let (early, later) = lengths.split_at(lengths.len() / 3);
    let usual = median(later.iter().copied()).unwrap_or(0);
    let long = quantile(&mut later.to_vec(), 0.75).unwrap_or(0);
    let slow = long.saturating_add((usual / 10).max((spread(later) * 4.0) as i64));
    early.iter().take(MAX_WARM_UP).take_while(|&&ns| ns > slow).count()
}

/// The share that the values within `slack` of their median make up, by `weight`.
fn regular_share(values: &[i64], slack: f64, weight: impl Fn(i64) -> i64) -> f64 {
    let usual = median(values.iter().copied()).unwrap_or(0);
    let is_usual = |value: &&i64| (**value - usual).abs() as f64 <= usual as f64 * slack;
    let (part, total) = (values.iter().filter(is_usual), values.iter());
    let part: i64 = part.map(|&value| weight(value)).sum();
    share(part, total.map(|&value| weight(value)).sum::<i64>()).unwrap_or(0.0)
}
