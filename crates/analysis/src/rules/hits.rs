//! The worst instances of a problem, and the total of all.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use wakeline_model::{Cell, NameId, Result, TrackId};

use super::Finding;
use crate::analysis::Merge;
use crate::out::Out;
use crate::view::{Site, View};
use crate::{Definition, Request};

/// Orders from the worst.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hit {
    /// Minus the time at stake, unless the rule ranks by something else.
    pub rank: i64,
    pub start: i64,
    pub stake: i64,
    /// The rule's own.
    pub values: [i64; 4],
    /// A [`NameId`]: what it is about.
    pub subject: u32,
}

impl Hit {
    pub fn new(stake: i64, start: i64, values: [i64; 4]) -> Self {
        Self { rank: -stake, start, stake, values, subject: NameId::EMPTY.0 }
    }

    pub fn about(self, subject: NameId) -> Self {
        Self { subject: subject.0, ..self }
    }

    pub fn subject(&self) -> NameId {
        NameId(self.subject)
    }
}

#[derive(Clone, Default)]
struct Group {
    worst: Vec<Hit>,
    /// A hit that ranks after this one cannot be among the worst.
    floor: Option<i64>,
    count: u64,
    stake: i128,
    /// The stake and the start of the costliest.
    peak: Option<(i64, Reverse<i64>)>,
}

#[derive(Clone)]
pub struct Hits {
    rule: &'static Definition,
    lost_as: &'static str,
    limit: usize,
    /// Tracks have different clocks, so they are compared only at the end.
    groups: FxHashMap<(TrackId, u32), Group>,
}

pub const HOST_BLOCKED: &str = "host blocked";
pub const GPU_IDLE: &str = "GPU idle";
pub const GPU_COPYING: &str = "GPU copying";

impl Hits {
    pub fn new(request: &Request, lost_as: &'static str) -> Result<Self> {
        Ok(Self {
            rule: request.definition,
            lost_as,
            limit: request.rows()?,
            groups: FxHashMap::default(),
        })
    }

    pub fn add(&mut self, track: TrackId, hit: Hit) {
        self.add_many(track, hit, 1);
    }

    /// For a hit that stands for several instances.
    pub fn add_many(&mut self, track: TrackId, hit: Hit, count: u64) {
        let group = self.groups.entry((track, hit.subject)).or_default();
        (group.count, group.stake) = (group.count + count, group.stake + i128::from(hit.stake));
        group.peak = group.peak.max(Some((hit.stake, Reverse(hit.start))));
        if group.floor.is_none_or(|floor| hit.rank <= floor) {
            group.worst.push(hit);
        }
        if group.worst.len() / 2 > self.limit {
            group.floor = Some(group.worst.select_nth_unstable(self.limit).1.rank);
            group.worst.truncate(self.limit);
        }
    }

    pub fn findings(&self) -> Vec<Finding> {
        let finding = |(&(track, subject), group): (&(TrackId, u32), &Group)| {
            let (peak, Reverse(start)) = group.peak.unwrap_or_default();
            let Self { rule, lost_as, .. } = *self;
            Finding {
                rule,
                lost_as,
                track,
                subject: NameId(subject),
                count: group.count,
                stake: group.stake,
                peak,
                start,
            }
        };
        self.groups.iter().map(finding).collect()
    }

    pub fn write<'c, C: IntoIterator<Item = Cell<'c>>>(
        &self,
        view: &View<'_>,
        out: &mut Out<'_>,
        cells: impl Fn(&Hit, &Site, usize) -> C,
    ) -> Result<()> {
        let groups =
            self.groups.iter().map(|(&(track, _), group)| (view.site(track), &group.worst));
        let mut all: Vec<_> =
            groups.flat_map(|(site, hits)| hits.iter().map(move |hit| (site, hit))).collect();
        let early = |(site, hit): &(&Site, &Hit)| {
            (site.part, hit.rank, hit.start + site.offset, site.key, hit.values)
        };
        let late = |(site, hit): &(&Site, &Hit)| {
            (view.text(hit.subject()), site.tid(), site.ordinal(), site.context_and_stream())
        };
        all.sort_unstable_by(|a, b| early(a).cmp(&early(b)).then_with(|| late(a).cmp(&late(b))));
        for part in all.chunk_by(|a, b| a.0.part == b.0.part) {
            (1..)
                .zip(part)
                .take(self.limit)
                .try_for_each(|(number, (site, hit))| out.row(site, cells(hit, site, number)))?;
        }
        Ok(())
    }
}

impl Merge for Hits {
    fn merge(&mut self, other: Self) {
        for (key, more) in other.groups {
            let group = self.groups.entry(key).or_default();
            (group.count, group.stake) = (group.count + more.count, group.stake + more.stake);
            group.peak = group.peak.max(more.peak);
            group.worst.extend(more.worst);
        }
    }
}
