//! Measures by key, which become the rows of a summary.

use std::collections::BTreeSet;
use std::hash::Hash;

use rustc_hash::FxHashMap;
use wakeline_engine::sorting::Spool;
use wakeline_model::{Cell, Result, TrackId};

use super::Statistics;
use crate::analysis::Merge;
use crate::out::{Out, Spread};
use crate::view::{Part, View};

pub trait Measure: Merge + Clone + Default + Send + Sync {
    type Result: Send;

    /// What `--spread` compares between ranks.
    fn total(&self) -> Result<i128> {
        Ok(0)
    }

    fn spill(&mut self, _: &Spool<'_>) -> Result<()> {
        Ok(())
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
            self.entries.iter_mut().try_for_each(|entry| entry.measure.spill(spool))?;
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

        let size = labelled.len().div_ceil(8 * view.context.jobs()).max(1);
        let mut rest = labelled.into_iter();
        let chunks = std::iter::from_fn(|| {
            (rest.len() > 0).then(|| rest.by_ref().take(size).collect::<Vec<_>>())
        });
        let finish = |((part, labels), list): ((Part, _), Vec<(u32, M)>)| {
            let totals = list
                .iter()
                .filter(|_| view.layout.spread)
                .map(|(rank, measure)| Ok((*rank, measure.total()?)));
            let spread = spread(totals.collect::<Result<_>>()?, view.ranks_of_part.get(&part));
            let mut all = M::default();
            list.into_iter().for_each(|(_, measure)| all.merge(measure));
            Ok(Row { part, labels, result: all.finish()?, spread })
        };
        let done = view.context.map(chunks.collect(), |chunk| {
            chunk.into_iter().map(finish).collect::<Result<Vec<_>>>()
        })?;
        Ok(done.into_iter().flatten().collect())
    }
}

impl<K, M> Merge for Summary<K, M> {
    fn merge(&mut self, other: Self) {
        self.merged.push(other.entries);
        self.merged.extend(other.merged);
    }
}

/// `totals` may name a rank several times, or not at all.
pub fn spread(mut totals: Vec<(u32, i128)>, ranks: Option<&BTreeSet<u32>>) -> Spread {
    let Some(ranks) = ranks.filter(|_| !totals.is_empty()) else { return Spread::default() };
    totals.sort_unstable();
    let mut spread = Spread { min: i128::MAX, ranks: ranks.len() as u32, ..Spread::default() };
    spread.slowest = ranks.first().copied().unwrap_or(0);
    let mut present = 0;
    for own in totals.chunk_by(|a, b| a.0 == b.0) {
        let total = own.iter().map(|(_, total)| total).sum::<i128>();
        if total > spread.max {
            (spread.max, spread.slowest) = (total, own[0].0);
        }
        (spread.min, spread.sum, present) =
            (spread.min.min(total), spread.sum + total, present + 1);
    }
    Spread { min: if present < ranks.len() { 0 } else { spread.min }, ..spread }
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
