//! Joins a process's calls with the GPU work that shares their correlation id.

use wakeline_engine::sorting::{Key, Shards, Spool, merge};
use wakeline_matching::{Process, launches};
use wakeline_model::detail::words;
use wakeline_model::{Event, Flags, Kind, KindSet, Loss, Record, Result, Tally};

use super::Plan;
use super::projection::Projection;
use super::rows::Rows;
use crate::index::items::{Launch, Spot};
use crate::index::store::{List, ListWriter};

type Order = fn(Record<'_>) -> Key;

pub struct Launches<'a> {
    spool: &'a Spool<'a>,
    /// `None` for a process without GPU work.
    aside: Option<Shards<'a, Order>>,
    projection: Option<Projection<'a>>,
}

impl<'a> Launches<'a> {
    pub fn new(spool: &'a Spool, process: &Process) -> Self {
        let has_work = process.extent.has(KindSet::GPU_WORK);
        let projects =
            has_work && process.extent.has(KindSet::of(&[Kind::PushPop, Kind::StartEnd]));
        let aside = has_work.then(|| Shards::new(spool, launches::by_correlation as Order, 1, 0));
        Self { spool, aside, projection: projects.then(|| Projection::new(spool)) }
    }

    /// Takes a call, or GPU work.
    #[inline]
    pub fn add(&mut self, event: &Event, spot: Spot) -> Result<()> {
        let aside = self.aside.as_mut().filter(|_| event.tag != 0 || event.kind() != Kind::CudaApi);
        aside.map_or(Ok(()), |aside| aside.push(0, *event, words(&spot)))
    }

    #[inline]
    pub fn add_range(&mut self, range: &Event, spot: Spot) -> Result<()> {
        let holds = range.kind() != Kind::Mark && !range.has(Flags::CHANGES_THREAD);
        self.projection.as_mut().filter(|_| holds).map_or(Ok(()), |it| it.add_range(range, spot))
    }

    pub fn finish(
        mut self,
        plan: &Plan,
        rows: &mut Rows,
        tally: &mut Tally,
    ) -> Result<List<Launch>> {
        let Some(aside) = self.aside else { return Ok(List::default()) };
        let (mut pairs, mut calls) = (ListWriter::default(), launches::Calls::default());
        let runs = aside.finish()?.into_iter().map(|(_, run)| run).collect();
        merge(runs, launches::by_correlation, self.spool, |record| {
            let (event, spot) = (record.event, *record.detail::<Spot>());
            if event.kind() == Kind::CudaApi {
                calls.add(*event, event.track, spot);
                return Ok(());
            }
            let Some(&(call, _, call_spot)) = calls.find(event) else {
                tally.add(Loss::NoLaunch, 1);
                return Ok(());
            };
            let launch = Launch { correlation: event.tag.into(), call: call_spot, work: spot };
            pairs.push(launch, &mut rows.pen)?;
            self.projection.as_mut().map_or(Ok(()), |projection| projection.add_work(&call, event))
        })?;
        self.projection.map_or(Ok(()), |projection| projection.finish(plan, rows))?;
        pairs.finish(&mut rows.pen)
    }
}
