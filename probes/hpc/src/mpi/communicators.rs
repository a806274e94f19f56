//! Numbers communicators, and gives each an identity that its members agree on without talking.
//!
//! They make the communicators that have one parent and the same members in the same order, so
//! these and a count identify one. A rank that is not recorded then keeps no other waiting.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;
use wakeline_probe::{Event, Kind, Name, define, unobserved};

use super::{Mpi, Traced, ask, is_success};
use crate::call::{Function, Word};
use crate::row::{self, ANY, NOBODY, Row};

/// The two groups of an intercommunicator are stored as one, the lower ranks first.
#[derive(Clone, Copy, Default)]
pub struct Communicator {
    pub number: u32,
    identity: u64,
    /// Within its own group.
    pub rank: i32,
    pub size: i32,
    /// The size of the other group.
    pub others: Option<i32>,
    /// Where its own group and that of its peers begin.
    pub own_from: i32,
    peers_from: i32,
    /// How many neighbours it receives from and sends to.
    pub degrees: [i32; 2],
}

impl Communicator {
    pub fn within(number: u32, rank: i32, size: i32) -> Self {
        Self { number, identity: number.into(), rank, size, ..Self::default() }
    }
}

pub struct Communicators {
    by_handle: FxHashMap<Word, Communicator>,
    pub by_window: FxHashMap<Word, Communicator>,
    /// By parent and members.
    counts: FxHashMap<u64, u32>,
    last_number: u32,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Communicators {
    /// `own` is `MPI_COMM_SELF`.
    pub fn new(own: Word) -> Self {
        let number = row::WORLD + 1;
        define(Event::named(Kind::Communicator, Name::EMPTY, &[number.into(), 0.into(), 1.into()]));
        Self {
            by_handle: [(own, Communicator::within(number, 0, 1))].into_iter().collect(),
            by_window: FxHashMap::default(),
            counts: FxHashMap::default(),
            last_number: number,
        }
    }

    fn add(&mut self, handle: Word, family: u64, like: Communicator) {
        let count = *self.counts.entry(family).and_modify(|count| *count += 1).or_default();
        self.last_number = self.last_number.wrapping_add(1);
        let new =
            Communicator { number: self.last_number, identity: hash((family, count)), ..like };
        self.by_handle.insert(handle, new);
        let (rank, size) = (new.own_from + new.rank, new.size + new.others.unwrap_or(0));
        let values = [new.number.into(), rank.into(), size.into(), family.into(), count.into()];
        define(Event::named(Kind::Communicator, Name::EMPTY, &values));
    }
}

impl Mpi {
    #[inline]
    pub fn communicator(&self, word: Word) -> Option<Communicator> {
        match self.abi.handle(word) {
            handle if handle == self.abi.world => Some(self.world),
            handle => self.communicators.take().by_handle.get(&handle).copied(),
        }
    }

    /// A peer as it is stored.
    #[inline]
    pub fn peer(&self, communicator: Option<Communicator>, rank: i32) -> i32 {
        match rank {
            0.. => rank.saturating_add(communicator.map_or(0, |known| known.peers_from)),
            _ if rank == self.abi.any_source => ANY,
            _ => NOBODY,
        }
    }

    /// The world ranks of the group that `group_of` gives.
    fn members(&self, group_of: Function, handle: Word) -> Vec<i32> {
        let real = &self.real;
        let mut groups = [ask::<Word>(group_of, handle), ask(real.Comm_group, self.abi.world)];
        let size: i32 = ask(real.Group_size, groups[0]);
        let (mut own, mut members) = (Vec::from_iter(0..size), vec![0; size as usize]);
        let (from, to) = (Word::to(&mut own[..]), Word::to(&mut members[..]));
        real.Group_translate_ranks.call([groups[0], size.into(), from, groups[1], to]);
        groups.iter_mut().for_each(|group| _ = real.Group_free.call([Word::to(group)]));
        members
    }

    fn degrees(&self, handle: Word, rank: i32) -> [i32; 2] {
        let (real, topology) = (&self.real, ask::<i32>(self.real.Topo_test, handle));
        let mut answers = [0i32; 3];
        let [first, second, third] = answers.each_mut().map(Word::to);
        match self.abi.topologies.iter().position(|&known| known == topology) {
            Some(0) => return [2 * ask::<i32>(real.Cartdim_get, handle); 2],
            Some(1) => [first, second]
                .into_iter()
                .for_each(|to| _ = real.Graph_neighbors_count.call([handle, rank.into(), to])),
            Some(_) => _ = real.Dist_graph_neighbors_count.call([handle, first, second, third]),
            None => {}
        }
        [answers[0], answers[1]]
    }

    fn learn(&self, handle: Word, parent: Option<Communicator>) {
        let real = &self.real;
        let (rank, own) = (ask(real.Comm_rank, handle), self.members(real.Comm_group, handle));
        let (mut new, mut groups) = (Communicator::within(0, rank, own.len() as i32), vec![own]);
        if ask::<i32>(real.Comm_test_inter, handle) == 0 {
            new.degrees = self.degrees(handle, rank);
        } else {
            groups.push(self.members(real.Comm_remote_group, handle));
            new.others = Some(groups[1].len() as i32);
            match groups[0] < groups[1] {
                true => new.peers_from = new.size,
                false => new.own_from = groups[1].len() as i32,
            }
            groups.sort();
        }
        self.communicators.take().add(handle, hash((parent.map(|it| it.identity), groups)), new);
    }
}

impl Traced<'_> {
    /// Runs a call that is about the communicator in its first place, if it has one there.
    fn on_parent(&self, has_parent: bool) -> (Word, Option<Communicator>) {
        let parent = has_parent.then(|| self.mpi.communicator(self.call.words[0])).flatten();
        let row = Row { communicator: parent.map(|parent| parent.number), ..Row::default() };
        (row::log(self.call, &row), parent)
    }

    pub fn new_communicator(&self, has_parent: bool, new: usize) -> Word {
        let (result, parent) = self.on_parent(has_parent);
        if is_success(result) && self.pointed(new) != self.mpi.abi.no_communicator {
            unobserved(|| self.mpi.learn(self.pointed(new), parent));
        }
        result
    }

    pub fn copy_communicator(&self, new: usize) -> Word {
        let (result, parent) = self.on_parent(true);
        if let Some(parent) = parent.filter(|_| is_success(result)) {
            self.mpi.communicators.take().add(self.pointed(new), hash(parent.identity), parent);
        }
        result
    }

    pub fn free_communicator(&self) -> Word {
        let known = self.mpi.communicators.take().by_handle.remove(&self.pointed(0));
        row::log(self.call, &Row { communicator: known.map(|it| it.number), ..Row::default() })
    }
}
