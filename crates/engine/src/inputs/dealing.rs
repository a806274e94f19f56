//! Opens each input in one process of the team, and tells the others what it is.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use wakeline_formats::recognise::Content;
use wakeline_formats::{staged, store};
use wakeline_model::{
    Collector, Description, Error, Family, KindSet, Partition, Result, Source, UnreadTable,
};

use super::exporter::Exporter;
use super::find::Found;
use super::{Inputs, open};
use crate::Context;

/// For each size, the process that gets it: the largest first, to the one that has the least.
fn deal(sizes: &[u64], processes: usize) -> Vec<usize> {
    let mut order: Vec<_> = (0..sizes.len()).collect();
    order.sort_by_key(|&at| Reverse(sizes[at]));
    let mut loads: BinaryHeap<_> = (0..processes).map(|process| Reverse((0, process))).collect();
    let mut homes = vec![0; sizes.len()];
    for at in order {
        let Reverse((load, process)) = &mut *loads.peek_mut().expect("there is a process");
        (*load, homes[at]) = (*load + u128::from(sizes[at].max(1)), *process);
    }
    homes
}

/// What all processes know of a source.
#[derive(Serialize, Deserialize)]
struct Outline {
    #[serde(with = "wakeline_model::portable::path")]
    path: PathBuf,
    description: Description,
    kinds: KindSet,
    bytes: u64,
}

impl Outline {
    fn of(source: &dyn Source) -> Self {
        let (description, partitions) = (source.description().clone(), source.partitions());
        Self {
            path: description.path.clone(),
            description,
            kinds: partitions.iter().fold(KindSet::NONE, |all, one| all.union(one.kinds)),
            bytes: partitions.iter().map(|partition| partition.bytes).sum(),
        }
    }

    fn into_source(self, home: usize) -> Box<dyn Source> {
        let Self { path, description, kinds, bytes } = self;
        let whole = [Partition { family: Family::Unplaced, kinds, bytes }];
        Box::new(Elsewhere { description: Description { path, ..description }, whole, home })
    }
}

/// Stands for a source that another process reads.
struct Elsewhere {
    description: Description,
    whole: [Partition; 1],
    home: usize,
}

impl Source for Elsewhere {
    fn description(&self) -> &Description {
        &self.description
    }

    fn partitions(&self) -> &[Partition] {
        &self.whole
    }

    fn home(&self) -> Option<usize> {
        Some(self.home)
    }

    fn read(&self, _: usize, _: &mut Collector<'_>) -> Result<()> {
        unreachable!("another process reads it")
    }

    fn unread(&self, _: KindSet) -> Result<Vec<UnreadTable>> {
        unreachable!("another process reads it")
    }

    fn close(&self) -> Result<()> {
        Ok(())
    }
}

/// The sources of one input, and the warnings about them.
type Opened = (Vec<Box<dyn Source>>, Vec<String>);

impl Inputs {
    /// `sizes` are the leader's, so that all deal alike.
    pub(super) fn add(
        mut self,
        context: &Context,
        (found, sizes): (Vec<Found>, Vec<u64>),
        exporter: Exporter,
    ) -> Result<Self> {
        let (team, began) = (context.team(), Instant::now());
        let homes = deal(&sizes, team.size());
        // A store comes alone. All open it, and its sources are dealt instead.
        let is_store = found.iter().any(|found| found.content == Content::Store);
        let is_own = |&(at, _): &(usize, Found)| is_store || homes[at] == team.me();
        let mut own: Vec<_> = found.into_iter().enumerate().filter(is_own).collect();
        // Damage in the others is then found before the slow exports.
        own.sort_by_key(|(_, found)| found.content == Content::Report);
        context.progress.begin("opening", own.iter().map(|&(index, _)| sizes[index]).sum());
        let room = staged::Room::new(context.memory, context.jobs(), own.len().max(1));
        let mut opened = context.map(own, |(index, found)| {
            // A file that is parsed now tells of its own progress.
            let len = if matches!(found.content, Content::Streamed(_)) { 0 } else { sizes[index] };
            let opened = match found.content {
                _ if !team.leads() && !found.path.exists() => Err(unseen(&found, team.me())),
                Content::Store => store::open(&found.path).map(|whole| keep_own(context, whole)),
                _ => open(context, &exporter, (index, room), found)
                    .map(|(source, warnings)| (vec![source], warnings)),
            };
            context.progress.advance(len);
            Ok((index, context.judge(opened, self.skip_bad || homes.len() == 1)?))
        })?;
        if !is_store && !team.is_alone() {
            add_others(context, &mut opened, &homes)?;
        }
        opened.sort_by_key(|&(index, _)| index);
        exporter.finish(&mut self.account, began)?;
        for (sources, warnings) in self.sift(opened.into_iter().map(|(_, it)| it).collect())? {
            self.sources.extend(sources.into_iter().map(Arc::from));
            self.account.warnings.extend(warnings);
        }
        if !team.is_alone() && self.descriptions().any(Description::is_merged) {
            context.progress.remark("one process reads all, as a merged trace is a single input");
        }
        Ok(self)
    }
}

fn unseen(found: &Found, process: usize) -> Error {
    let remedy = "put the inputs where all nodes see them, under the same path";
    Error::input(&found.path, format!("does not exist for process {process}"), remedy)
}

fn keep_own(context: &Context, (sources, warnings): Opened) -> Opened {
    let team = context.team();
    let size = |source: &dyn Source| source.partitions().iter().map(|one| one.bytes).sum();
    let sizes: Vec<_> = sources.iter().map(|source| size(&**source)).collect();
    let own = |(source, home): (Box<dyn Source>, usize)| match home == team.me() {
        true => source,
        false => Outline::of(&*source).into_source(home),
    };
    (sources.into_iter().zip(deal(&sizes, team.size())).map(own).collect(), warnings)
}

fn add_others(
    context: &Context,
    opened: &mut Vec<(usize, Result<Opened>)>,
    homes: &[usize],
) -> Result<()> {
    let team = context.team();
    let outlined = |(sources, warnings): &Opened| {
        (sources.iter().map(|source| Outline::of(&**source)).collect::<Vec<_>>(), warnings.clone())
    };
    let mut told: Vec<_> = opened
        .iter()
        .filter_map(|(index, outcome)| Some((*index, Ok(outlined(outcome.as_ref().ok()?)))))
        .collect();
    let bad = opened.extract_if(.., |(_, outcome)| outcome.is_err());
    told.extend(bad.filter_map(|(index, outcome)| Some((index, Err(outcome.err()?)))));
    for (index, outcome) in team.pool::<(usize, Result<_>)>(told)? {
        if outcome.is_err() || homes[index] != team.me() {
            let sources = |outlines: Vec<Outline>| {
                outlines.into_iter().map(|one| one.into_source(homes[index])).collect()
            };
            opened.push((index, outcome.map(|(outlines, warnings)| (sources(outlines), warnings))));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::deal;

    #[test]
    fn a_large_input_weighs_as_much_as_several_small_ones() {
        assert_eq!(deal(&[1, 2, 9, 3, 3], 2), [1, 1, 0, 1, 1]);
        assert_eq!(deal(&[0, 0, 0], 8), [0, 1, 2]);
    }
}
