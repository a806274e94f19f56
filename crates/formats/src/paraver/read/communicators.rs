//! Turns each `c:` line into its members' views of it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wakeline_model::{Communicator, Description};

use super::super::notes::Note;
use super::header::Header;
use super::layout::Task;

/// Gives the local ranks, by task and communicator. Members that the trace lacks are passed over.
pub fn describe(
    header: &Header,
    tasks: &[Task],
    about: &mut Description,
) -> FxHashMap<(u32, u32), u32> {
    let partial = header.notes.iter().filter_map(|note| match note {
        Note::Communicator { id, size, ranks } => Some((*id, (*size, &ranks[..]))),
        _ => None,
    });
    let (partial, mut local_ranks) = (partial.collect::<BTreeMap<_, _>>(), FxHashMap::default());
    for each in &header.communicators {
        let first = header.tasks.partition_point(|task| task.application < each.application);
        let count = header.objects.applications.get(each.application).map_or(0, Vec::len);
        let members = each.members.iter().filter(|&&task| (1..=count).contains(&(task as usize)));
        let members: Vec<_> = members.map(|&task| first + task as usize - 1).collect();
        for (index, &task) in members.iter().enumerate() {
            let Some(rank) = tasks[task].rank else { continue };
            let (size, local_rank) = match partial.get(&each.id) {
                Some(&(size, ranks)) => (size, ranks.get(index).copied().flatten()),
                None => (Some(members.len() as u32), Some(index as u32)),
            };
            local_ranks.extend(local_rank.map(|local| ((task as u32, each.id), local)));
            about.communicators.push(Communicator {
                rank,
                created: 0,
                handle: each.id.into(),
                local_rank,
                size,
                identity: Some((each.id.into(), each.application as i64)),
                members: Vec::new(),
            });
        }
    }
    local_ranks
}
