//! Goes through one process's calls, ranges and GPU work, each before those inside it.

use std::collections::BTreeMap;

use wakeline_engine::mpi_calls::MpiCalls;
use wakeline_engine::sorting::{SortedRun, by_time, merge};
use wakeline_model::{Event, Kind, KindSet, Result};

use super::Rounds;
use super::worker::Worker;
use crate::view::View;

/// Of spans with equal times, one of an earlier kind is taken to have called the other.
const HOST: [Kind; 9] = [
    Kind::PushPop,
    Kind::OpenMp,
    Kind::OpenAcc,
    Kind::Mpi,
    Kind::Cudnn,
    Kind::Cublas,
    Kind::CudaApi,
    Kind::Pthread,
    Kind::OsRuntime,
];

pub const VISITED: KindSet = KindSet::of(&HOST).union(KindSet::GPU_WORK);

/// By a range's tag: the first tag whose domain has that name. Each process has its own tags.
pub fn first_tags(view: &View<'_>) -> Vec<u32> {
    let mut firsts = BTreeMap::new();
    (0..)
        .zip(&view.domains)
        .map(|(tag, domain)| *firsts.entry(domain.name()).or_insert(tag))
        .collect()
}

pub(super) fn follow(
    rounds: Rounds<'_>,
    worker: &mut Worker,
    tags: &[u32],
    runs: Vec<SortedRun>,
) -> Result<()> {
    let Rounds { plan, view, .. } = rounds;
    let (mut calls, mut ties) = (MpiCalls::new(&view.run.catalog.names), Vec::<Event>::new());
    let mut show = |ties: &mut Vec<Event>| {
        ties.sort_by_key(|event| HOST.iter().position(|&kind| kind == event.kind()));
        ties.drain(..)
            .for_each(|event| worker.each(&plan.visits, |analysis| analysis.visit(&event)));
    };
    merge(runs, by_time, &view.spool, |record| {
        let event = *record.event;
        if ties.last().is_some_and(|last| (last.start, last.end) != (event.start, event.end)) {
            show(&mut ties);
        }
        match event.kind() {
            Kind::Mpi if calls.classify(&event).1 => {}
            Kind::PushPop => ties.push(event.tagged(tags[event.tag as usize])),
            _ => ties.push(event),
        }
        Ok(())
    })?;
    show(&mut ties);
    worker.each(&plan.visits, |analysis| analysis.end_visits());
    Ok(())
}
