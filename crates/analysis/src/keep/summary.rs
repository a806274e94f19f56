//! Measures by key, which become the rows of a summary.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wakeline_engine::sorting::Spool;
use wakeline_model::{Cell, Result, TrackId};

use super::spread::Shares;
use super::{Samples, Statistics, medians};
use crate::analysis::Merge;
use crate::out::{Out, Spread};
use crate::view::{Part, View};

pub trait Measure: Merge + Clone + Default + Send + Sync + Serialize + DeserializeOwned {
    type Result: Send;

    /// What `--spread` compares between ranks.
    fn total(&self) -> Result<i128> {
        Ok(0)
    }

    /// All that it has, as they are neither kept nor sent like the rest of it.
    fn samples(&mut self) -> &mut [Samples] {
        &mut []
    }

    fn finish(self) -> Result<Self::Result>;
}

#[derive(Clone)]
pub struct Summary<K, M> {
    /// Unless the table is split, all events count for the track [`ANYWHERE`].
    is_split: bool,
    entries: Vec<Entry<K, M>>,
    indexes: FxHashMap<(TrackId, K), u32>,
    latest: usize,
    /// Those of other threads.
    merged: Vec<Vec<Entry<K, M>>>,
    /// How many values came since the last spill.
    added: u64,
}

#[derive(Clone)]
struct Entry<K, M> {
    key: (TrackId, K),
    /// The entry that followed this one last time. Programs repeat themselves, and following this
    /// guess reads memory in order, which a hash table does not.
    next: u32,
    measure: M,
}

const ANYWHERE: TrackId = TrackId(u32::MAX);

pub struct Row<'a, R> {
    pub part: Part,
    pub labels: Vec<Cell<'a>>,
    pub result: R,
    pub spread: Spread,
}

/// A row before it is finished.
#[derive(Serialize, Deserialize)]
struct Group<'a, M> {
    heading: (Part, Vec<Cell<'a>>),
    shares: Shares,
    measure: M,
}

impl<K: Copy + Eq + Hash + Send + Sync, M: Measure> Summary<K, M> {
    pub fn new(is_split: bool) -> Self {
        Self {
            is_split,
            entries: vec![],
            indexes: FxHashMap::default(),
            latest: 0,
            merged: vec![],
            added: 0,
        }
    }

    #[inline]
    pub fn at(&mut self, track: TrackId, key: K) -> &mut M {
        let key = (if self.is_split { track } else { ANYWHERE }, key);
        self.added += 1;
        self.latest = match self.entries.get(self.latest) {
            Some(latest) if self.entries[latest.next as usize].key == key => latest.next,
            _ => self.search(key),
        } as usize;
        &mut self.entries[self.latest].measure
    }

    #[inline]
    fn search(&mut self, key: (TrackId, K)) -> u32 {
        let index = *self.indexes.entry(key).or_insert_with(|| {
            let next = self.entries.len() as u32;
            self.entries.push(Entry { key, next, measure: M::default() });
            next
        });
        self.entries[self.latest].next = index;
        index
    }

    pub fn settle(&mut self, spool: &Spool<'_>) -> Result<()> {
        // At 4 bytes a value and with room to grow, a dozen summaries fill a third of the budget.
        let limit = spool.context.memory / (256 * spool.context.jobs() as u64);
        if self.added > limit.max(32 * self.entries.len() as u64) {
            self.added = 0;
            let mut all = self.entries.iter_mut().flat_map(|entry| entry.measure.samples());
            all.try_for_each(|samples| samples.spill(spool))?;
        }
        Ok(())
    }

    /// One row for each part and list of labels, in that order. Ids differ between reports and
    /// domains, so several keys can have the same labels.
    pub fn rows<'a>(
        &mut self,
        view: &View<'a>,
        label: impl Fn(K) -> Vec<Cell<'a>> + Sync,
    ) -> Result<Vec<Row<'a, M::Result>>> {
        let mut groups = FxHashMap::<_, Vec<_>>::default();
        self.indexes = FxHashMap::default();
        for Entry { key: (track, key), measure, .. } in
            std::mem::take(&mut self.entries).into_iter().chain(self.merged.drain(..).flatten())
        {
            let site = (track != ANYWHERE).then(|| view.site(track));
            let (part, rank) = site.map_or((Part::default(), 0), |site| (site.part, site.rank));
            groups.entry((part, key)).or_default().push((rank, measure));
        }
        let mut labelled: Vec<_> =
            groups.into_iter().map(|((part, key), list)| ((part, label(key)), list)).collect();
        labelled.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        labelled.dedup_by(|later, first| {
            let is_same = later.0 == first.0;
            first.1.extend(later.1.drain(..if is_same { later.1.len() } else { 0 }));
            is_same
        });

        let join = |(heading, list): (_, Vec<(u32, M)>)| {
            let totals = list
                .iter()
                .filter(|_| view.layout.spread)
                .map(|(rank, measure)| Ok((*rank, measure.total()?)));
            let shares = Shares::of(totals.collect::<Result<_>>()?);
            let mut measure = M::default();
            list.into_iter().for_each(|(_, more)| measure.merge(more));
            Ok(Group { heading, shares, measure })
        };
        let finish = |Group { heading: (part, labels), shares, measure }: Group<'a, M>| {
            let spread = shares.among(view.ranks_of_part.get(&part));
            Ok(Row { part, labels, result: measure.finish()?, spread })
        };
        if view.team().is_alone() {
            return view.context.map_many(labelled, |one| join(one).and_then(finish));
        }
        let own = view.context.map_many(labelled, |one| {
            let mut group = join(one)?;
            let values: Result<_> =
                group.measure.samples().iter_mut().map(Samples::take_values).collect();
            Ok((group, values?))
        })?;
        add_others(view, own)?.into_iter().map(finish).collect()
    }
}

/// Gives the leader the groups of all processes. Each of `own` comes with the values that were
/// taken out of it, and those stay here.
fn add_others<'a, M: Measure>(
    view: &View<'a>,
    own: Vec<(Group<'a, M>, Vec<Samples>)>,
) -> Result<Vec<Group<'a, M>>> {
    let headings: Vec<_> = own.iter().map(|(group, _)| group.heading.clone()).collect();
    let (groups, values): (Vec<_>, Vec<_>) = own.into_iter().unzip();
    let all = view.team().reduce(groups, |all, more| {
        all.extend(more);
        all.sort_by(|a, b| a.heading.cmp(&b.heading));
        all.dedup_by(|later, first| {
            let is_same = later.heading == first.heading;
            if is_same {
                first.shares.merge(later.shares);
                first.measure.merge(std::mem::take(&mut later.measure));
            }
            is_same
        });
    })?;
    let mut all = all.unwrap_or_default();
    let (mut asked, mut open) = (Vec::new(), Vec::new());
    for Group { heading, measure, .. } in &mut all {
        for (at, samples) in measure.samples().iter_mut().enumerate() {
            if let Some(digest) = samples.digest_without_median() {
                asked.push((heading.clone(), at));
                open.push(digest);
            }
        }
    }
    let own =
        |(heading, at): &(_, usize)| Some(&values[headings.binary_search(heading).ok()?][*at]);
    let values: Vec<_> = view.team().share(Some(asked))?.iter().map(own).collect();
    medians::find(view.context, &values, &mut open)?;
    Ok(all)
}

impl<K, M> Merge for Summary<K, M> {
    fn merge(&mut self, other: Self) {
        self.merged.push(other.entries);
        self.merged.extend(other.merged);
    }
}

/// Writes `H`, the count, `S`, some more cells and the labels; if ranked, the largest total first.
pub fn write_by_total<'a, R>(
    mut rows: Vec<Row<'a, R>>,
    out: &mut Out<'_>,
    is_ranked: bool,
    parts: impl Fn(&R) -> (&Statistics, Vec<Cell<'a>>),
) -> Result<()> {
    if is_ranked {
        rows.sort_by_cached_key(|row| (row.part, -parts(&row.result).0.sum));
    }
    for rows in rows.chunk_by_mut(|a, b| a.part == b.part) {
        let whole: i128 = rows.iter().map(|row| parts(&row.result).0.sum).sum();
        for row in rows {
            let (times, more) = parts(&row.result);
            let head =
                [Cell::percent(times.sum, whole), Cell::whole(times.sum), Cell::whole(times.count)];
            let cells =
                head.into_iter().chain(times.cells()).chain(more).chain(row.labels.drain(..));
            out.full_row((row.part, None), cells, row.spread)?;
        }
    }
    Ok(())
}
