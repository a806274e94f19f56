//! MPI calls. They are on the world communicator unless `commHandle` is set.

use super::{Cell, Export, Span};

/// One side of a point-to-point message.
#[derive(Clone, Copy, Debug)]
pub struct Message {
    /// A rank within the communicator, or -1 for any.
    pub peer: i64,
    /// -1 for any.
    pub tag: i64,
    pub bytes: i64,
}

impl Export {
    /// The handle of `MPI_COMM_WORLD`.
    pub const WORLD: i64 = 0x5000_1000;

    /// Makes the current process a rank of a world of `size`.
    pub fn mpi_rank(&mut self, rank: i64, size: i64) -> &mut Self {
        self.row("MPI_RANKS", &[("rank", rank.into())]).with_thread();
        self.row("MPI_COMMUNICATORS", &[("rank", rank.into()), ("localRank", rank.into())]);
        self.with("timestamp", 0).with("commHandle", Self::WORLD).with("parentHandle", 0);
        self.with("size", size)
    }

    /// A part of the world, as `rank` sees it. `members` are world ranks in their local order.
    ///
    /// # Panics
    /// If `rank` is not a member.
    pub fn communicator(&mut self, rank: i64, handle: i64, members: &[i64]) -> &mut Self {
        let local = members.iter().position(|&member| member == rank).expect("rank is a member");
        self.row("MPI_COMMUNICATORS", &[("rank", rank.into()), ("commHandle", handle.into())]);
        self.with("timestamp", 1).with("parentHandle", Self::WORLD);
        self.with("localRank", local as i64).with("size", members.len() as i64);
        self.with("groupRoot", members[0]).with("groupRootUid", 1)
    }

    /// A call without arguments, such as `MPI_Init`.
    pub fn mpi_call(&mut self, span: Span, name: &str) -> &mut Self {
        self.mpi_row("MPI_OTHER_EVENTS", span, name)
    }

    /// A send or a receive. One that does not block also needs a `requestHandle`.
    pub fn mpi_p2p(&mut self, span: Span, name: &str, message: Message) -> &mut Self {
        self.mpi_row("MPI_P2P_EVENTS", span, name).with("commHandle", Self::WORLD);
        self.with("remoteRank", message.peer).with("tag", message.tag).with("size", message.bytes)
    }

    /// A call that completes requests: it has a row for each.
    pub fn mpi_wait(&mut self, span: Span, name: &str, requests: &[i64]) -> &mut Self {
        for &request in requests {
            self.mpi_row("MPI_START_WAIT_EVENTS", span.clone(), name);
            self.with("requestHandle", request);
        }
        self
    }

    /// A collective that sends and receives `bytes`.
    pub fn mpi_collective(&mut self, span: Span, name: &str, bytes: i64) -> &mut Self {
        self.mpi_row("MPI_COLLECTIVES_EVENTS", span, name).with("commHandle", Self::WORLD);
        self.with("size", bytes).with("recvSize", bytes)
    }

    fn mpi_row(&mut self, table: &str, span: Span, name: &str) -> &mut Self {
        self.span_row(table, span).with_thread().with("textId", Cell::Name(name))
    }
}
