//! Sends, receives and probes.

use super::communicators::Communicator;
use super::requests::Request;
use super::table::Mode;
use super::{Mpi, Traced, is_success};
use crate::call::Word;
use crate::row::{ANY, Class, Entry, NOBODY, Row};

/// Room for any library's status.
type Status = [u64; 4];

impl Mpi {
    /// A receive's row, as its status tells it.
    #[inline]
    pub fn received(&self, posted: &Request, status: Word) -> Row {
        let [source, tag] = [0, 1].map(|at| status.at::<i32>(self.abi.source_at + at));
        if posted.row.peer == Some(NOBODY) || source == self.abi.no_process {
            return posted.row.void();
        }
        let mut small = 0i32;
        self.real.Get_count.call([status, self.abi.byte, Word::to(&mut small)]);
        let mut bytes = i64::from(small);
        if small < 0 {
            self.real.Get_elements_x.call([status, self.abi.byte, Word::to(&mut bytes)]);
        }
        let peer = self.peer(posted.communicator, source);
        Row { peer: Some(peer), tag: Some(tag.max(ANY)), bytes: Some(bytes), ..posted.row }
    }
}

impl Traced<'_> {
    /// The tag follows the peer.
    #[inline]
    fn envelope(
        &self,
        communicator: Option<Communicator>,
        peer: usize,
        bytes: Option<i64>,
    ) -> Request {
        let words = &self.call.words;
        let row = Row {
            communicator: communicator.map(|known| known.number),
            peer: Some(self.mpi.peer(communicator, words[peer].int())),
            tag: Some(words[peer + 1].int().max(ANY)),
            bytes,
            ..Row::of(Class::PointToPoint)
        };
        let row =
            if row.peer == Some(NOBODY) { Row { bytes: bytes.and(Some(0)), ..row } } else { row };
        Request { row, communicator, ..Request::default() }
    }

    #[inline]
    fn message(&self) -> Request {
        self.envelope(self.mpi.communicator(self.call.words[5]), 3, Some(self.bytes(1)))
    }

    /// Gives the place of the status, which is ours if the program ignores it.
    #[inline]
    fn status(&mut self, at: usize, spare: &mut Status) -> Word {
        if self.call.words[at] == self.mpi.abi.no_status {
            self.call.words[at] = Word::to(spare);
        }
        self.call.words[at]
    }

    /// Runs a call that writes a request to the place `at`.
    #[inline]
    pub fn post(&self, mut request: Request, mode: Mode, at: usize) -> Word {
        let number = self.mpi.requests.take().reserve();
        request.row.request = Some(number);
        (request.is_persistent, request.is_active) =
            (mode == Mode::Persistent, mode != Mode::Persistent);
        // Each start of a persistent request has the message, as capture may begin after this.
        let prepared = Row { request: None, bytes: None, received: None, ..request.row };
        let mut entry =
            Entry::new(self.call, if request.is_active { &request.row } else { &prepared });
        let result = self.call.forward();
        if !is_success(result) {
            entry.add(&request.row.void());
        }
        entry.end();
        self.keep(number, request, result, at)
    }

    #[inline]
    fn keep(&self, number: u32, request: Request, result: Word, at: usize) -> Word {
        match is_success(result) {
            true => self.mpi.requests.take().add(number, self.pointed(at), request),
            false => self.mpi.requests.take().release(number),
        }
        result
    }

    #[inline]
    pub fn send(&self, mode: Mode) -> Word {
        let message = self.message();
        if mode != Mode::Blocking {
            return self.post(message, mode, 6);
        }
        let mut entry = Entry::new(self.call, &message.row);
        let result = self.call.forward();
        if !is_success(result) {
            entry.add(&message.row.void());
        }
        entry.end();
        result
    }

    #[inline]
    pub fn receive(&mut self, mode: Mode) -> Word {
        self.receive_as(self.message(), mode, 6)
    }

    /// `last` is the place of the status or the request.
    #[inline]
    fn receive_as(&mut self, message: Request, mode: Mode, last: usize) -> Word {
        if mode != Mode::Blocking {
            return self.post(Request { is_receive: true, ..message }, mode, last);
        }
        let mut spare = Status::default();
        let status = self.status(last, &mut spare);
        let mut entry = Entry::new(self.call, &message.row);
        let result = self.call.forward();
        let row = if is_success(result) {
            self.mpi.received(&message, status)
        } else {
            message.row.void()
        };
        if row != message.row {
            entry.add(&row);
        }
        entry.end();
        result
    }

    /// The send is the first row, and the receive the second.
    pub fn exchange(&mut self, mode: Mode, source: usize) -> Word {
        let (communicator, last) = (self.mpi.communicator(self.call.words[source + 2]), source + 3);
        let room = self.bytes(if source == 5 { 1 } else { source - 2 });
        let mut send = self.envelope(communicator, 3, Some(self.bytes(1))).row;
        let mut receive = self.envelope(communicator, source, Some(room));
        let mut spare = Status::default();
        let status = (mode == Mode::Blocking).then(|| self.status(last, &mut spare));
        if status.is_none() {
            // It is stored as a start of two messages. MPICH leaves its status empty.
            let (class, request) = (Class::StartWait, Some(self.mpi.requests.take().reserve()));
            (send.class, receive.is_active) = (class, true);
            receive.row = Row { class, request, received: receive.row.bytes, ..receive.row };
        }
        let mut entry = Entry::new(self.call, &send);
        let result = self.call.forward();
        let rows = match status {
            _ if !is_success(result) => [send.void(), receive.row.void()],
            Some(status) => [send, self.mpi.received(&receive, status)],
            None => [send, receive.row],
        };
        rows.iter().for_each(|row| entry.add(row));
        receive.row.request.map_or(result, |number| self.keep(number, receive, result, last))
    }

    pub fn probe(&mut self, polls: bool, takes: bool) -> Word {
        let wanted = self.envelope(self.mpi.communicator(self.call.words[2]), 0, None);
        let (message, mut spare) = (3 + usize::from(polls), Status::default());
        let status = self.status(message + usize::from(takes), &mut spare);
        let mut entry = if polls {
            Entry::poll(self.call, wanted.row.class)
        } else {
            Entry::new(self.call, &wanted.row)
        };
        let result = self.call.forward();
        if is_success(result) && (!polls || self.call.words[3].at::<i32>(0) != 0) {
            let row = self.mpi.received(&wanted, status);
            // The bytes are the receive's.
            entry.add(&Row { bytes: None, ..row });
            if takes {
                let mut probed = self.mpi.probed.take();
                let number = probed.reserve();
                probed.add(number, self.pointed(message), Request { row, ..wanted });
            }
        }
        entry.end();
        result
    }

    pub fn receive_probed(&mut self, mode: Mode) -> Word {
        let known = self.mpi.probed.take().remove(self.pointed(3), u64::MAX);
        let unknown = Request { row: Row::of(Class::PointToPoint), ..Request::default() };
        self.receive_as(known.unwrap_or(unknown), mode, 4)
    }
}
