//! The arguments of MPI calls.

use wakeline_model::detail::{Maybe, Mpi, MpiClass};

use super::super::types::Fixed as F;
use super::decode::Decoder;
use super::lines::Line;
use super::meanings::{Field, IS_ROOT};

impl Decoder<'_, '_> {
    /// Keeps one detail for each row that an export would have, and gives the call's class.
    #[inline(always)]
    pub fn mpi(&mut self, line: &Line<'_>, row: u32, class: u32) -> u32 {
        let (fields, layout) = (&self.fields, &self.output.trace.layout);
        let mut call = Mpi::UNKNOWN;
        if class == MpiClass::Collective as u32 || fields.has(F::SentBytes as Field) {
            call.communicator = fields.maybe(line, F::Communicator as Field);
            call.request = fields.maybe(line, F::Request as Field);
            call.bytes = fields.maybe(line, F::SentBytes as Field);
            call.received_bytes = fields.maybe(line, F::ReceivedBytes as Field);
            let own = || {
                let id = call.communicator.get()?.try_into().ok()?;
                let task = layout.rows[row as usize].task;
                layout.local_ranks.get(&(task, id)).map(|&local| i64::from(local))
            };
            let root = fields.maybe(line, F::Root as Field).get().map(|root| root - 1);
            call.peer = if fields.get(line, IS_ROOT) == Some(1) { own() } else { root }.into();
            self.keep(&call);
            return MpiClass::Collective as u32;
        }
        if self.output.trace.types.is_ours && line.len() > 8 {
            return self.envelopes(line, class);
        }
        self.keep(&call);
        class
    }

    /// A type that comes again begins the next row.
    fn envelopes(&mut self, line: &Line<'_>, class: u32) -> u32 {
        let (types, mut call, mut has_peer) = (&self.output.trace.types, Mpi::UNKNOWN, false);
        for (field, key) in line.keys(6) {
            let found = types.find(key, || line.number(field)).field;
            let value = (line.number(field + 1) & i64::MAX as u64) as i64;
            let (place, value): (fn(&mut Mpi) -> &mut Maybe, _) = match F::ALL.get(found as usize) {
                Some(F::Request) => (|call| &mut call.request, value),
                Some(F::MessageCommunicator) => (|call| &mut call.communicator, value),
                Some(F::MessageBytes) => (|call| &mut call.bytes, value),
                Some(F::MessagePeer) => (|call| &mut call.peer, value - 1),
                Some(F::NegativePeer) => (|call| &mut call.peer, -value),
                Some(F::MessageTag) => (|call| &mut call.tag, value - 1),
                Some(F::NegativeTag) => (|call| &mut call.tag, -value),
                _ => continue,
            };
            if place(&mut call).get().is_some() {
                self.keep(&std::mem::replace(&mut call, Mpi::UNKNOWN));
            }
            *place(&mut call) = Some(value).into();
            has_peer |= call.peer.get().is_some();
        }
        self.keep(&call);
        if has_peer && class == MpiClass::Other as u32 {
            MpiClass::PointToPoint as u32
        } else {
            class
        }
    }
}
