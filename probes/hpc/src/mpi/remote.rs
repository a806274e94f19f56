//! One-sided calls. A target is a rank of the communicator that its window was made from.

use super::{Traced, is_success};
use crate::call::Word;
use crate::row::{self, Row};

impl Traced<'_> {
    pub fn new_window(&self, communicator: usize, new: usize) -> Word {
        let known = self.mpi.communicator(self.call.words[communicator]);
        let row = Row { communicator: known.map(|it| it.number), ..Row::default() };
        let result = row::log(self.call, &row);
        if let Some(known) = known.filter(|_| is_success(result)) {
            self.mpi.communicators.take().by_window.insert(self.pointed(new), known);
        }
        result
    }

    pub fn free_window(&self) -> Word {
        self.mpi.communicators.take().by_window.remove(&self.pointed(0));
        self.plain()
    }

    pub fn access(&self, bytes: Option<i64>, target: usize, window: usize) -> Word {
        let (mpi, words) = (self.mpi, &self.call.words);
        let known = mpi.communicators.take().by_window.get(&mpi.abi.handle(words[window])).copied();
        let (communicator, peer) =
            (known.map(|it| it.number), mpi.peer(known, words[target].int()));
        row::log(self.call, &Row { communicator, peer: Some(peer), bytes, ..Row::default() })
    }

    /// With `MPI_NO_OP`, the origin's arguments are ignored.
    pub fn get_accumulate(&self) -> Word {
        let only_gets = self.mpi.abi.handle(self.call.words[10]) == self.mpi.abi.no_operation;
        self.access(Some(self.bytes(if only_gets { 4 } else { 1 })), 6, 11)
    }
}
