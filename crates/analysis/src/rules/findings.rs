//! What all rules found, ranked by the time at stake.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wakeline_model::{Cell, NameId, Result, TrackId};

use super::ROWS;
use super::hits::LostAs;
use crate::analysis::{Analysis, Merge, Needs};
use crate::definition::{Known, by_name};
use crate::keep::spread;
use crate::out::Out;
use crate::view::View;
use crate::{Data, Definition};

pub const RULE: Definition = Definition {
    name: "findings",
    title: "Findings, by Time at Stake",
    columns: "At Stake (ns),Lost As,Rule,Count,Rank,PID,Device ID,Start (ns),Subject,Advice",
    spread_unit: Some("ns"),
    parameters: &[ROWS],
    data: &[Data { kinds: Data::GPU_WORK.kinds.union(Data::CALLS.kinds), ..Data::CALLS }],
    advice: Some("Each time is an upper bound on the gain, and two rules can claim the same time."),
    make: |request| Ok(Box::new(Ranking { limit: request.rows()? })),
    ..Definition::BLANK
};

/// One rule's total for one track and subject.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Finding {
    #[serde(with = "by_name")]
    pub rule: Known,
    pub lost_as: LostAs,
    pub track: TrackId,
    pub subject: NameId,
    pub count: u64,
    pub stake: i128,
    /// The stake and the start of the costliest instance.
    pub peak: i64,
    pub start: i64,
}

#[derive(Clone)]
struct Ranking {
    limit: usize,
}

impl Merge for Ranking {
    fn merge(&mut self, _: Self) {}
}

impl Analysis for Ranking {
    fn needs(&self) -> Needs {
        Needs::default()
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for finding in &view.findings {
            let site = view.site(finding.track);
            let place = (!view.layout.spread).then(|| (site.rank, site.key, site.ordinal()));
            groups
                .entry((site.part, finding.rule.name, place, view.text(finding.subject)))
                .or_default()
                .push((finding, site));
        }
        let mut ranked: Vec<_> = groups
            .into_values()
            .map(|group| (group.iter().map(|(one, _)| one.stake).sum::<i128>(), group))
            .collect();
        ranked.sort_by_key(|(stake, group)| (group[0].1.part, -stake));
        for part in ranked.chunk_by(|a, b| a.1[0].1.part == b.1[0].1.part) {
            for (stake, group) in part.iter().take(self.limit) {
                let worst = group.iter().min_by_key(|(one, site)| {
                    (Reverse(one.peak), one.start + site.offset, site.key, site.ordinal())
                });
                let (worst, site) = worst.expect("a group is not empty");
                let count: u64 = group.iter().map(|(one, _)| one.count).sum();
                let totals = group.iter().map(|(one, site)| (site.rank, one.stake)).collect();
                let subject = if worst.subject == NameId::EMPTY {
                    Cell::Empty
                } else {
                    view.name(worst.subject)
                };
                let cells = [
                    Cell::whole(*stake),
                    Cell::text(worst.lost_as.text()),
                    Cell::text(worst.rule.name),
                    Cell::whole(count),
                    Cell::id(site.rank),
                    site.pid(),
                    site.device(),
                    site.time(worst.start),
                    subject,
                    worst.rule.advice.map_or(Cell::Empty, Cell::text),
                ];
                out.full_row(
                    (site.part, None),
                    cells,
                    spread(totals, view.ranks_of_part.get(&site.part)),
                )?;
            }
        }
        Ok(())
    }
}
