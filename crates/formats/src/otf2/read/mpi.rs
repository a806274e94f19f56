//! Turns the records within an MPI call into that call's rows.

use wakeline_model::detail::{Maybe, Mpi, MpiClass, words};
use wakeline_model::mpi::Operation;
use wakeline_model::{Event, Flags, Kind, Loss};

use super::super::codes::{COLLECTIVES, Mapping, event as id};
use super::decode::Decoder;
use super::fields::Fields;

const ROW_WORDS: usize = size_of::<Mpi>() / 8;
/// Of one call.
const MAX_ROWS: usize = 1 << 20;
/// From here on, a root is "none", "this rank" or "this group".
const NO_ROOT: u32 = u32::MAX - 2;

/// Unknown if it is undefined.
fn known(number: u64) -> Maybe {
    number.try_into().ok().into()
}

fn request(number: u64) -> Mpi {
    Mpi { request: Some(number as i64).into(), ..Mpi::UNKNOWN }
}

/// The row of a half that moves no message: its peer is `MPI_PROC_NULL`.
fn nobody(row: Mpi) -> Mpi {
    Mpi { peer: Some(-2).into(), ..row }
}

impl Decoder<'_, '_> {
    pub fn mpi(&mut self, record: u8, fields: &mut Fields<'_>) {
        use Operation::*;
        let call = self.progress.stack.top_of(Kind::Mpi).map(|call| call.operation);
        let mut row = match record {
            id::SEND | id::ISEND | id::RECV | id::IRECV => self.envelope(fields),
            id::COLLECTIVE_END | id::COLLECTIVE_COMPLETE => return self.collective(record, fields),
            _ => Mpi::UNKNOWN,
        };
        if !matches!(record, id::SEND | id::RECV) {
            let number = fields.number();
            row.request = request(number).request;
            if matches!(record, id::IRECV | id::REQUEST_CANCELLED)
                && let Some((start, _)) = self.progress.receives.remove(&number)
            {
                let mut begun = if record == id::IRECV { row } else { nobody(row) };
                if start.tag == MpiClass::StartWait as u32 {
                    begun.received_bytes = Some(row.bytes.get().unwrap_or(0)).into();
                }
                self.output.append(start, words(&begun));
                row = request(number);
            }
        }
        let has_message = row.peer.get().is_some();
        let is_receive = matches!(record, id::RECV | id::IRECV) && has_message;
        let fits = match (call, record) {
            (None, _) if has_message => {
                let name = if is_receive { "MPI_Recv" } else { "MPI_Send" };
                return self.bare_call(name, MpiClass::PointToPoint, row);
            }
            (None, id::IRECV_REQUEST) => {
                return self.bare_call("MPI_Irecv", MpiClass::PointToPoint, row);
            }
            (None, id::IRECV) => return self.bare_call("MPI_Wait", MpiClass::StartWait, row),
            (None, _) => false,
            (Some(Start | Wait | Test), _) => record != id::IRECV_REQUEST || call == Some(Start),
            (Some(StartReceive), id::IRECV_REQUEST) | (Some(Other), id::COLLECTIVE_REQUEST) => true,
            (Some(Send), _) => has_message && !is_receive,
            (Some(Receive), _) => is_receive,
            (Some(SendReceive), _) => has_message,
            _ => false,
        };
        if is_receive && call != Some(Receive) {
            row.received_bytes = Some(row.bytes.get().unwrap_or(0)).into();
        }
        let top = self.progress.stack.top_of(Kind::Mpi);
        let most = if call == Some(SendReceive) { 2 } else { MAX_ROWS };
        let takes = |rows: usize| {
            rows == 0 || (rows < most && matches!(call, Some(Start | Wait | Test | SendReceive)))
        };
        match top.filter(|top| fits && takes(top.detail.len() / ROW_WORDS)) {
            Some(top) => {
                top.detail.extend_from_slice(words(&row));
                if record == id::COLLECTIVE_REQUEST && call == Some(Other) {
                    top.event = top.event.map(|event| event.tagged(MpiClass::Collective as u32));
                }
            }
            None => self.output.out.tally.add(Loss::StrayMessages, has_message.into()),
        }
    }

    #[inline]
    fn envelope(&self, fields: &mut Fields<'_>) -> Mpi {
        let (peer, communicator) = (fields.id(), self.global(Mapping::Communicator, fields));
        let (tag, bytes) = (Some(fields.id().into()).into(), known(fields.number()));
        let peer = self.local_rank(communicator, peer);
        Mpi { communicator: Some(communicator.into()).into(), peer, tag, bytes, ..Mpi::UNKNOWN }
    }

    #[inline]
    fn local_rank(&self, communicator: u32, peer: u32) -> Maybe {
        let own = || self.archive.description.mpi_ranks.get(&self.seat.pid).copied();
        let local = match self.archive.peers.get(communicator) {
            Some(peers) => own().and_then(|own| peers.local(own, peer)),
            None => Some(peer),
        };
        local.map(i64::from).into()
    }

    fn collective(&mut self, record: u8, fields: &mut Fields<'_>) {
        let (operation, communicator) = (fields.byte(), self.global(Mapping::Communicator, fields));
        let (root, bytes, received_bytes) =
            (fields.id(), known(fields.number()), known(fields.number()));
        let peer =
            if root < NO_ROOT { self.local_rank(communicator, root) } else { Maybe::UNKNOWN };
        let communicator = Some(communicator.into()).into();
        let row = Mpi { communicator, peer, bytes, received_bytes, ..Mpi::UNKNOWN };
        let name = COLLECTIVES.get(usize::from(operation));
        if record == id::COLLECTIVE_COMPLETE {
            let number = fields.number();
            if let Some((start, begun)) = self.progress.receives.remove(&number) {
                let row = Mpi { request: begun.request, ..row };
                let is_collective = start.tag == MpiClass::Collective as u32;
                self.output.append(start, words(if is_collective { &row } else { &begun }));
            }
            let top = self.progress.stack.top_of(Kind::Mpi);
            let waits =
                top.filter(|top| matches!(top.operation, Operation::Wait | Operation::Test));
            waits.into_iter().for_each(|top| top.detail.extend_from_slice(words(&request(number))));
            return;
        }
        match (self.progress.stack.top_of(Kind::Mpi), name) {
            (Some(top), Some(_)) if top.operation == Operation::Other && top.detail.is_empty() => {
                top.event = top.event.map(|event| event.tagged(MpiClass::Collective as u32));
                top.detail.extend_from_slice(words(&row));
            }
            (None, Some(name)) => self.bare_call(name, MpiClass::Collective, row),
            _ => {}
        }
    }

    #[cold]
    fn bare_call(&mut self, name: &str, class: MpiClass, row: Mpi) {
        self.output.out.lose(Loss::BareMessages);
        let (slot, text) = (self.output.reserve(), self.output.out.name(name.as_bytes()));
        let call = (slot, self.event(Kind::Mpi, text, class as u32), Operation::of_call(name));
        self.end_call(call, &mut words(&row).to_vec());
    }

    #[inline]
    pub fn end_call(
        &mut self,
        (slot, event, operation): (u32, Event, Operation),
        rows: &mut Vec<u64>,
    ) {
        if rows.is_empty() {
            return self.output.fill(slot, event, words(&Mpi::UNKNOWN));
        }
        if operation == Operation::SendReceive {
            // The send comes first, and one row alone would stand for both.
            let mut halves = [nobody(Mpi::UNKNOWN); 2];
            for row in bytemuck::cast_slice::<_, Mpi>(rows) {
                let half = Mpi { received_bytes: Maybe::UNKNOWN, request: Maybe::UNKNOWN, ..*row };
                halves[usize::from(row.received_bytes.get().is_some())] = half;
            }
            rows.clear();
            rows.extend_from_slice(bytemuck::cast_slice(&halves));
        }
        let begins = !matches!(operation, Operation::Wait | Operation::Test);
        for (index, row) in bytemuck::cast_slice::<_, Mpi>(rows).iter().enumerate() {
            let event = event.flagged(Flags::FURTHER_ROW, index > 0);
            match row.request.get().filter(|_| begins && row.peer.get().is_none()) {
                Some(number) => {
                    let earlier = self.progress.receives.insert(number as u64, (event, *row));
                    earlier
                        .into_iter()
                        .for_each(|(event, row)| self.output.append(event, words(&row)));
                }
                None if index == 0 => self.output.fill(slot, event, words(row)),
                None => self.output.append(event, words(row)),
            }
        }
    }

    /// The receives that were never completed have no peer.
    pub fn end_receives(&mut self) {
        let mut left: Vec<_> = self.progress.receives.drain().collect();
        left.sort_unstable_by_key(|&(number, _)| number);
        left.into_iter().for_each(|(_, (event, row))| self.output.append(event, words(&row)));
    }
}
