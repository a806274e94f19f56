//! The worst instances of a problem, and the total of all.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use wakeline_model::{Cell, NameId, Result, TrackId};

use super::Finding;
use crate::analysis::Merge;
use crate::out::Out;
use crate::view::{Site, View};
use crate::{Definition, Request};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Hit {
    /// The worst has the lowest. Minus the time at stake, unless the rule ranks by something else.
    pub rank: i64,
    pub start: i64,
    pub stake: i64,
    /// The rule's own.
    pub values: [i64; 4],
    /// What it is about.
    pub subject: NameId,
}

impl Hit {
    pub fn new(stake: i64, start: i64, values: [i64; 4]) -> Self {
        Self { rank: -stake, start, stake, values, subject: NameId::EMPTY }
    }

    pub fn about(self, subject: NameId) -> Self {
        Self { subject, ..self }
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
    lost_as: LostAs,
    limit: usize,
    /// Tracks have different clocks, so they are compared only at the end.
    groups: FxHashMap<(TrackId, NameId), Group>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum LostAs {
    HostBlocked,
    GpuIdle,
    GpuCopying,
}

impl LostAs {
    pub fn text(self) -> &'static str {
        match self {
            Self::HostBlocked => "host blocked",
            Self::GpuIdle => "GPU idle",
            Self::GpuCopying => "GPU copying",
        }
    }
}

impl Hits {
    pub fn new(request: &Request, lost_as: LostAs) -> Result<Self> {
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
            group.floor = Some(
                group
                    .worst
                    .select_nth_unstable_by_key(self.limit, |hit| (hit.rank, hit.start, hit.values))
                    .1
                    .rank,
            );
            group.worst.truncate(self.limit);
        }
    }

    pub fn findings(&self) -> Vec<Finding> {
        let finding = |(&(track, subject), group): (&(TrackId, NameId), &Group)| {
            let (peak, Reverse(start)) = group.peak.unwrap_or_default();
            let Self { rule, lost_as, .. } = *self;
            Finding {
                rule,
                lost_as,
                track,
                subject,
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
        let groups = self.groups.iter();
        let mut own: Vec<_> = groups
            .flat_map(|(&(track, _), group)| group.worst.iter().map(move |&hit| (track, hit)))
            .collect();
        self.keep_worst(view, &mut own);
        let all = view.team().reduce(own, |all, more| {
            all.extend(more);
            self.keep_worst(view, all);
        })?;
        for part in
            all.unwrap_or_default().chunk_by(|a, b| view.site(a.0).part == view.site(b.0).part)
        {
            for (number, (track, hit)) in (1..).zip(part) {
                out.row(view.site(*track), cells(hit, view.site(*track), number))?;
            }
        }
        Ok(())
    }

    /// Sorts them, and leaves each part no more than the limit.
    fn keep_worst(&self, view: &View<'_>, all: &mut Vec<(TrackId, Hit)>) {
        let early = |&(track, hit): &(TrackId, Hit)| {
            let site = view.site(track);
            (site.part, hit.rank, hit.start + site.offset, site.key, hit.values)
        };
        let late = |&(track, hit): &(TrackId, Hit)| {
            let site = view.site(track);
            (view.text(hit.subject), site.tid(), site.ordinal(), site.context_and_stream())
        };
        all.sort_unstable_by(|a, b| early(a).cmp(&early(b)).then_with(|| late(a).cmp(&late(b))));
        let mut latest = (None, 0);
        all.retain(|&(track, _)| {
            let part = Some(view.site(track).part);
            latest = (part, if latest.0 == part { latest.1 + 1 } else { 0 });
            latest.1 < self.limit
        });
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
