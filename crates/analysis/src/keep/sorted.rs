//! Events that are put away, to be visited by start.

use std::collections::{BTreeMap, BTreeSet};

use wakeline_engine::sorting::{Key, SortedRun, Spool, merge};
use wakeline_model::{Cell, Event, Record, Records, Result};

use super::relay::{Relay, Relayed};
use crate::analysis::{BatchId, Merge};
use crate::out::Out;
use crate::view::{Site, View, offset};

#[derive(Clone, Default)]
pub struct Sorted {
    pending: Records,
    runs: Vec<(BatchId, SortedRun)>,
}

fn by_start_and_tag(record: Record<'_>) -> Key {
    (record.event.start, record.event.tag.into())
}

impl Sorted {
    #[inline]
    pub fn push(&mut self, event: Event, detail: &[u64]) {
        self.pending.push(event, detail);
    }

    pub fn settle(&mut self, batch: BatchId, spool: &Spool<'_>) -> Result<()> {
        if !self.pending.is_empty() {
            self.runs.push((batch, SortedRun::new(&self.pending, by_start_and_tag, 0, spool)?));
            self.pending.clear();
        }
        Ok(())
    }

    fn numbered(&mut self) -> impl Iterator<Item = (BatchId, SortedRun)> {
        self.runs.sort_by_key(|&(batch, _)| batch);
        (0..)
            .zip(self.runs.drain(..))
            .map(|(sequence, (batch, run))| (batch, SortedRun { sequence, ..run }))
    }

    /// Has `write` make the rows of each part of the table by start on the tables' clock, then
    /// by tag, then by source.
    pub fn write(
        &mut self,
        view: &View<'_>,
        out: &mut Out<'_>,
        mut write: impl FnMut(Record<'_>, &Site, &mut Out<'_>) -> Result<()>,
    ) -> Result<()> {
        let place = |Record { event, .. }: Record<'_>, site: &Site| {
            (site.part, event.start + site.offset, event.tag, site.key.source)
        };
        if !view.team().leads() {
            let mut relay = Relay::new(view.team());
            let visited = self.visit(view, |record, site| {
                let emit = &mut |row: &[Cell<'_>]| relay.push(place(record, site), row);
                write(record, site, &mut Out { shape: out.shape, job: out.job, emit, rows: 0 })
            });
            return relay.finish(visited);
        }
        let mut others = Relayed::new(view.team())?;
        let visited = self.visit(view, |record, site| {
            others.write_before(Some(place(record, site)), out)?;
            write(record, site, out)
        });
        others.finish(visited, out)
    }

    fn visit(
        &mut self,
        view: &View<'_>,
        mut visit: impl FnMut(Record<'_>, &Site) -> Result<()>,
    ) -> Result<()> {
        let mut parts_of = BTreeMap::<_, BTreeSet<_>>::new();
        view.sites
            .iter()
            .for_each(|site| _ = parts_of.entry(site.key).or_default().insert(site.part));
        let mut parts = BTreeMap::<_, Vec<_>>::new();
        for (batch, mut run) in self.numbered() {
            let offset = offset(view.run, batch.process.source as usize);
            (run.first.0, run.last.0) = (run.first.0 + offset, run.last.0 + offset);
            parts_of[&batch.process]
                .iter()
                .for_each(|&part| parts.entry(part).or_default().push(run.clone()));
        }
        let order = |Record { event, .. }: Record<'_>| {
            (event.start + view.site(event.track).offset, event.tag.into())
        };
        parts.into_iter().try_for_each(|(part, runs)| {
            merge(runs, order, &view.spool, |record| {
                let site = view.site(record.event.track);
                if site.part == part { visit(record, site) } else { Ok(()) }
            })
        })
    }

    /// Folds each source's events by start, then by tag. Sources are done in parallel.
    pub fn fold_sources<S: Send>(
        &mut self,
        view: &View<'_>,
        start: impl Fn() -> S + Sync,
        visit: impl Fn(&mut S, Record<'_>) + Sync,
    ) -> Result<Vec<S>> {
        let mut sources = BTreeMap::<_, Vec<_>>::new();
        self.numbered()
            .for_each(|(batch, run)| sources.entry(batch.process.source).or_default().push(run));
        view.context.map(sources.into_values().collect(), |runs| {
            let mut state = start();
            merge(runs, by_start_and_tag, &view.spool, |record| {
                visit(&mut state, record);
                Ok(())
            })?;
            Ok(state)
        })
    }
}

impl Merge for Sorted {
    fn merge(&mut self, other: Self) {
        self.runs.extend(other.runs);
    }
}
