//! Collectives, with the bytes that a rank's buffers give and get.
//!
//! An argument that the standard says is ignored, on this rank or with `MPI_IN_PLACE`, is never
//! looked at: programs pass anything there.

use super::Traced;
use super::communicators::Communicator;
use super::requests::Request;
use super::table::{Mode, Pattern};
use crate::call::Word;
use crate::row::{self, Class, Row};

impl Pattern {
    /// The place of the communicator, and whether a root comes before it.
    fn layout(self) -> (usize, bool) {
        use Pattern::*;
        match self {
            Barrier => (0, false),
            Bcast => (4, true),
            Allreduce | ReduceScatter | ReduceScatterBlock => (5, false),
            Reduce => (6, true),
            Allgather | Alltoall => (6, false),
            Gather | Scatter => (7, true),
            Allgatherv => (7, false),
            Gatherv | Scatterv => (8, true),
            Alltoallv | Alltoallw => (8, false),
        }
    }
}

impl Traced<'_> {
    #[inline]
    pub fn collective(&self, kind: Pattern, mode: Mode, of_neighbours: bool) -> Word {
        let (words, (at, has_root)) = (&self.call.words, kind.layout());
        let mut row =
            Row::of(if mode == Mode::Persistent { Class::Other } else { Class::Collective });
        if let Some(known) = self.mpi.communicator(words[at]) {
            let root = has_root.then(|| words[at - 1].int());
            let is_root =
                root == Some(if known.others.is_some() { self.mpi.abi.root } else { known.rank });
            let other_root =
                root.filter(|&root| root >= 0).map(|root| self.mpi.peer(Some(known), root));
            row.communicator = Some(known.number);
            row.peer = if is_root { Some(known.own_from + known.rank) } else { other_root };
            if kind != Pattern::Barrier {
                let peers = if of_neighbours {
                    known.degrees
                } else {
                    [known.others.unwrap_or(known.size); 2]
                };
                let roles = (is_root, other_root.is_some());
                [row.bytes, row.received] = self.sizes(kind, known, peers, roles).map(Some);
            }
        }
        let request = Request { row, ..Request::default() };
        match mode {
            Mode::Blocking => row::log(self.call, &row),
            Mode::Immediate => self.post(request, mode, at + 1),
            Mode::Persistent => self.post(request, mode, at + 2),
        }
    }

    fn count_at(&self, counts: usize, index: i32) -> i64 {
        match (self.call.words[counts], self.has_large_counts) {
            (Word::NULL, _) => 0,
            (array, true) => array.at(index as usize),
            (array, false) => array.at::<i32>(index as usize).into(),
        }
    }

    /// Of an array of counts, and a type.
    fn total(&self, counts: usize, len: i32, datatype: usize) -> i64 {
        let count = (0..len).map(|index| self.count_at(counts, index)).fold(0, i64::saturating_add);
        self.mpi.bytes(count, self.call.words[datatype])
    }

    /// Of an array of counts, and the array of types two places after it.
    fn mixed_total(&self, counts: usize, len: i32) -> i64 {
        let types = self.call.words[counts + 2];
        let bytes = |index| {
            self.mpi
                .bytes(self.count_at(counts, index), self.mpi.abi.handle_at(types, index as usize))
        };
        (0..len).filter(|_| types != Word::NULL).map(bytes).fold(0, i64::saturating_add)
    }

    /// Sent and received. A rank that `has_share` gives to a root or gets from it; the root of an
    /// intercommunicator has none.
    #[inline]
    fn sizes(
        &self,
        kind: Pattern,
        Communicator { rank, size, .. }: Communicator,
        [sources, targets]: [i32; 2],
        (is_root, has_share): (bool, bool),
    ) -> [i64; 2] {
        use Pattern::*;
        let (mpi, words) = (self.mpi, &self.call.words);
        let in_place = |buffer: usize| words[buffer] == mpi.abi.in_place;
        let only = |is_used: bool, bytes: &dyn Fn() -> i64| if is_used { bytes() } else { 0 };
        let times = |count: usize, peers: i32| self.bytes(count).saturating_mul(peers.into());
        let own = |counts: usize, datatype: usize| {
            mpi.bytes(self.count_at(counts, rank), words[datatype])
        };
        let gathered = || match kind {
            Gather | Allgather => times(4, sources),
            _ => self.total(4, sources, 6),
        };
        let given = || match kind {
            _ if !in_place(0) => self.bytes(1),
            Gather | Allgather => self.bytes(4),
            _ => own(4, 6),
        };
        let exchanged = |received: i64, sent: &dyn Fn() -> i64| {
            [if in_place(0) { received } else { sent() }, received]
        };
        match kind {
            Barrier => [0, 0],
            Bcast => {
                [is_root, has_share && !is_root].map(|is_used| only(is_used, &|| self.bytes(1)))
            }
            Reduce => [has_share, is_root].map(|is_used| only(is_used, &|| self.bytes(2))),
            Allreduce => [self.bytes(2); 2],
            ReduceScatter => [self.total(2, size, 3), own(2, 3)],
            ReduceScatterBlock => [times(2, size), self.bytes(2)],
            Gather | Gatherv => [only(has_share, &given), only(is_root, &gathered)],
            Allgather | Allgatherv => [given(), gathered()],
            Scatter => [
                only(is_root, &|| times(1, targets)),
                only(has_share, &|| self.bytes(if in_place(3) { 1 } else { 4 })),
            ],
            Scatterv => [
                only(is_root, &|| self.total(1, targets, 3)),
                only(has_share, &|| if in_place(4) { own(1, 3) } else { self.bytes(5) }),
            ],
            Alltoall => exchanged(times(4, sources), &|| times(1, targets)),
            Alltoallv => exchanged(self.total(5, sources, 7), &|| self.total(1, targets, 3)),
            Alltoallw => exchanged(self.mixed_total(5, sources), &|| self.mixed_total(1, targets)),
        }
    }
}
