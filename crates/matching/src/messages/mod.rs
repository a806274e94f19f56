//! Pairs MPI sends with receives.
//!
//! [`Poster`] turns one rank's calls into [`Half`]s of messages, and a [`Mailbox`] pairs all the
//! halves that are addressed to one rank.

mod communicators;
mod mailbox;
mod poster;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};
use wakeline_model::TrackId;

pub use communicators::Communicators;
pub use mailbox::Mailbox;
pub use poster::{Call, Poster};
pub use wakeline_model::mpi::Operation;

/// A source or a tag that fits any.
pub const ANY: i64 = -1;

/// A send or a receive. Ranks are those of the world communicator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Half {
    pub posted: i64,
    /// Of a receive: the end of the call that completed it.
    pub completed: i64,
    /// Orders the halves that were posted at one time.
    pub sequence: i64,
    pub source: i64,
    pub tag: i64,
    /// 0 when unknown.
    pub bytes: u64,
    pub communicator: u32,
    pub destination: u32,
    pub track: TrackId,
    pub is_send: u16,
    /// 0 if the call is left out of the output.
    pub is_shown: u16,
}
