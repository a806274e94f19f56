//! Gives each member's view of the MPI communicators. A communicator's id is its handle.

use rustc_hash::FxHashMap;
use wakeline_model::{Communicator, Description, Error, Result};

use super::super::codes::{group, paradigm, place};
use super::super::own::GroupNote;
use super::by_id::ById;
use super::definitions::{Definitions, Group};
use super::layout::{Layout, process_of};

/// Each takes about 200 bytes of memory.
const MAX_MEMBERS: usize = 1 << 22;

/// How the peers in events become ranks within a communicator, where they are not already.
pub enum Peers {
    /// By place among all locations.
    Global(FxHashMap<u32, u32>),
    /// An inter-communicator is taken as its first group followed by its second, and a peer is
    /// of the other group. These are the sorted ranks of the first.
    Remote(Vec<u32>),
}

impl Peers {
    pub fn local(&self, own_rank: u32, peer: u32) -> Option<u32> {
        match self {
            Peers::Global(locals) => locals.get(&peer).copied(),
            Peers::Remote(first) if first.binary_search(&own_rank).is_err() => Some(peer),
            Peers::Remote(first) => peer.checked_add(first.len() as u32),
        }
    }
}

/// The locations that the members of a paradigm's groups stand for.
fn locations_by_paradigm(definitions: &Definitions) -> FxHashMap<u8, &[u64]> {
    let all = definitions.groups.iter().filter(|(_, all)| all.class == group::LOCATIONS);
    all.map(|(_, all)| (all.paradigm, &all.members[..])).collect()
}

pub fn describe(
    definitions: &Definitions,
    layout: &Layout,
    about: &mut Description,
) -> Result<ById<Peers>> {
    let world = locations_by_paradigm(definitions).get(&paradigm::MPI).copied().unwrap_or(&[]);
    let rank = |location| {
        let process = process_of(definitions, definitions.locations.get(location)?.group);
        layout.ranks.get(&process).copied()
    };
    let world: Vec<_> = world.iter().map(rank).collect();
    let ranks = |group: &Group| -> Vec<_> {
        group.members.iter().map(|&at| world.get(at as usize).copied().flatten()).collect()
    };
    let mut all_peers = ById::default();
    // Our first is for the calls that name none.
    for (id, groups) in definitions.communicators.iter().skip(definitions.is_ours.into()) {
        let of_mpi = |id| definitions.groups.get(id).filter(|own| own.paradigm == paradigm::MPI);
        let [Some(first), second] = groups.map(of_mpi) else { continue };
        let is_self = first.class == group::SELF;
        let mut members = if first.class == group::RANKS { ranks(first) } else { world.clone() };
        if let Some(second) = second {
            let mut own: Vec<_> = members.iter().map(|rank| rank.unwrap_or(u32::MAX)).collect();
            own.sort_unstable();
            all_peers.insert(id, Peers::Remote(own));
            members.extend(ranks(second));
        } else if first.has_global_peers && first.class == group::RANKS {
            let locals = first.members.iter().map(|&at| at as u32).zip(0..).collect();
            all_peers.insert(id, Peers::Global(locals));
        }
        if about.communicators.len() + members.len() > MAX_MEMBERS {
            let cause = "has communicators with more than 4,194,304 members in all";
            return Err(Error::input(&about.path, cause, "record a part of the run with fewer"));
        }
        let name = Some(definitions.text(first.name)).filter(|_| definitions.is_ours);
        let partial: Option<GroupNote> = name.and_then(|name| serde_json::from_str(name).ok());
        let view = |(local, rank): (u32, &Option<u32>)| Communicator {
            // A rank that is not defined keeps its place, and is no rank of the job.
            rank: rank.unwrap_or(u32::MAX),
            created: 0,
            handle: id.into(),
            local_rank: match &partial {
                Some(note) => note.ranks.get(local as usize).copied().flatten(),
                None => Some(if is_self { 0 } else { local }),
            },
            size: partial
                .as_ref()
                .map_or(Some(if is_self { 1 } else { members.len() as u32 }), |note| note.size),
            identity: (!is_self).then_some((id.into(), 0)),
            members: Vec::new(),
        };
        about.communicators.extend((0..).zip(&members).map(view));
    }
    Ok(all_peers)
}

/// By the group of a window's communicator: which of its members are streams. Score-P records a
/// GPU's copies as accesses to such a window.
pub fn streams_of_groups(definitions: &Definitions) -> ById<Vec<bool>> {
    let locations = locations_by_paradigm(definitions);
    definitions.groups.map(|group| {
        let all = locations.get(&group.paradigm).copied().unwrap_or(&[]);
        let is_stream = |&at: &u64| {
            let location = all.get(at as usize).and_then(|id| definitions.locations.get(id));
            location.is_some_and(|location| location.class == place::STREAM)
        };
        group.members.iter().map(is_stream).collect()
    })
}
