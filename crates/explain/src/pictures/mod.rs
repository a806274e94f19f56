//! The binned data behind a report's plots. Its size does not grow with the job's.

mod durations;
mod heat;
mod matrix;

use std::collections::BTreeMap;

use wakeline_model::Result;

use crate::skeleton::OpId;
use crate::stragglers::{Iterations, Stragglers};
use crate::{Span, Study};
pub(crate) use durations::{BinDurations, SumDurations};
pub use durations::{Durations, Histogram};
pub(crate) use heat::Slice;
pub use heat::{Basis, HeatMap, Lane, Row, Spent};
pub use matrix::{Cell, Matrices, Matrix};

/// So many stragglers get a row of their own.
const MAX_MARKED: usize = 8;

pub struct Pictures {
    pub heat: Option<HeatMap>,
    pub durations: Option<Durations>,
    pub matrices: Option<Matrices>,
    /// By rank number: for each of its GPUs, how long that is idle or only copies.
    pub slack_ns: BTreeMap<u32, Vec<i64>>,
}

impl Pictures {
    pub fn of(study: &Study, found: &Stragglers) -> Result<Self> {
        let named = found.stragglers.iter().filter(|one| one.suspects.is_empty());
        let marked: Vec<_> =
            named.take(MAX_MARKED).map(|one| Lane { rank: one.rank, gpu: one.device }).collect();
        let (lanes, mut slack_ns) = (Lanes::of(study), BTreeMap::<_, Vec<_>>::new());
        let fills = |steps: &&Iterations| steps.steps_ns.iter().sum::<i64>() > found.runtime_ns / 2;
        let step_ns = found.iterations.as_ref().filter(fills).map(|steps| steps.median_ns);
        let edges = heat::edges(study.window.span, step_ns);
        let profiles = heat::profiles(study, &lanes, &edges)?;
        for (lane, profile) in lanes.labels.iter().zip(&profiles) {
            if let Some(spent) = profile.spent.filter(|_| !study.capture.devices.is_empty()) {
                slack_ns.entry(lane.rank).or_default().push(spent.idle_ns + spent.copy_ns);
            }
        }
        Ok(Self {
            heat: HeatMap::of(study, &lanes, &edges, &profiles, &marked),
            durations: Durations::of(study, marked.first().copied())?,
            matrices: Matrices::of(study),
            slack_ns,
        })
    }
}

/// The job's ranks; one that uses several GPUs is there once for each.
struct Lanes {
    /// Indexes of a rank and a device, in order.
    keys: Vec<(usize, Option<u32>)>,
    labels: Vec<Lane>,
    /// By actor: an index into the others. A thread counts with its rank's first GPU.
    of_actor: Vec<usize>,
}

impl Lanes {
    fn of(Study { capture, matches, .. }: &Study) -> Self {
        let mut devices = vec![Vec::new(); capture.rank_count()];
        for (index, device) in (0..).zip(&capture.devices) {
            device.ranks.iter().for_each(|&rank| devices[rank].push(index));
        }
        let (mut keys, mut labels) = (Vec::new(), Vec::new());
        for (rank, own) in devices.iter().enumerate() {
            for device in own.iter().copied().map(Some).chain(own.is_empty().then_some(None)) {
                let gpu = device.map(|index: u32| capture.devices[index as usize].number);
                keys.push((rank, device));
                labels
                    .push(Lane { rank: capture.number(rank), gpu: gpu.filter(|_| own.len() > 1) });
            }
        }
        let lane = |actor: &crate::skeleton::Actor| {
            let device = match actor.seat {
                crate::skeleton::Seat::Device(device) => Some(device),
                crate::skeleton::Seat::Thread(_) => None,
            };
            keys.partition_point(|&key| key < (actor.rank, device))
        };
        let of_actor = matches.skeleton.actors.iter().map(lane).collect();
        Self { keys, labels, of_actor }
    }

    fn of_op(&self, id: OpId) -> usize {
        self.of_actor[id.actor as usize]
    }
}

/// Each wait within the window, on the corrected clock, with the lanes of the waiter and the cause.
fn waits<'a>(study: &'a Study, lanes: &'a Lanes) -> impl Iterator<Item = (usize, usize, Span)> {
    let (matches, window) = (&study.matches, study.window.span);
    matches.skeleton.actors.iter().zip(&lanes.of_actor).flat_map(move |(actor, &waiter)| {
        actor.ops.iter().filter(|op| op.wait_ns > 0).filter_map(move |op| {
            let start = matches.clocks.time(actor.rank, op.span.start);
            let span = Span::new(start.max(window.start), (start + op.wait_ns).min(window.end));
            Some((waiter, lanes.of_op(op.cause()?), span)).filter(|_| span.ns() > 0)
        })
    })
}
