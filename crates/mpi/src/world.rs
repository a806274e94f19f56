//! Letters as MPI's messages.

use std::collections::{BTreeMap, VecDeque};

use wakeline_model::{Error, Result};
use wakeline_team::{Letter, Transport};

use crate::library::{Library, Request};
use crate::{launcher, search};

/// MPI counts bytes in an `int`.
const MAX_PIECE_BYTES: usize = 16 << 20;
/// In the tag of a piece that is not a letter's last.
const GOES_ON: i32 = 1 << 8;

pub struct World {
    library: Library,
    me: usize,
    size: usize,
    sending: VecDeque<Request>,
    /// In the order in which they were announced.
    receiving: VecDeque<Request>,
    /// By sender: the pieces of a long letter so far.
    begun: BTreeMap<usize, Vec<u8>>,
    barrier: Option<Request>,
}

impl World {
    pub fn join() -> Result<Self> {
        let library = search::load()?;
        let (me, size) = library.start()?;
        // A library that does not know the launcher takes each process for a job of its own.
        if let Some(count) = launcher::size().filter(|&count| count > 1 && size == 1) {
            let cause =
                format!("{count} processes were launched, but {} sees only one", library.version);
            library.finish();
            return Err(Error::request(
                cause,
                format!("{}; srun may need --mpi=pmix or --mpi=pmi2", search::REMEDY),
            ));
        }
        let (sending, receiving, begun, barrier) = Default::default();
        Ok(Self { library, me, size, sending, receiving, begun, barrier })
    }

    pub fn version(&self) -> &str {
        &self.library.version
    }

    /// Once it has been drained.
    pub fn leave(self) {
        self.library.finish();
    }

    /// Has the launcher end all processes.
    pub fn abort(self, status: u8) {
        self.library.abort(status);
    }
}

impl Transport for World {
    fn place(&self) -> (usize, usize) {
        (self.me, self.size)
    }

    fn send(&mut self, Letter { peer, tag, mut bytes }: Letter) -> Result<()> {
        if bytes.len() > MAX_PIECE_BYTES {
            let (pieces, last) = bytes.as_chunks::<MAX_PIECE_BYTES>();
            for piece in pieces {
                let request = self.library.send(peer, i32::from(tag) | GOES_ON, piece.to_vec())?;
                self.sending.push_back(request);
            }
            bytes = last.to_vec();
        }
        self.sending.push_back(self.library.send(peer, tag.into(), bytes)?);
        Ok(())
    }

    fn next_sent(&mut self) -> Result<Option<(u8, usize)>> {
        for at in 0..self.sending.len() {
            if let Some(bytes) = self.library.test(&mut self.sending[at])? {
                return Ok(self.sending.remove(at).map(|done| (done.tag as u8, bytes.len())));
            }
        }
        Ok(None)
    }

    fn next_received(&mut self) -> Result<Option<Letter>> {
        // The first probe after a rest may only fetch what the second finds.
        while let Some(request) =
            self.library.receive()?.map_or_else(|| self.library.receive(), |it| Ok(Some(it)))?
        {
            self.receiving.push_back(request);
        }
        while let Some(first) = self.receiving.front_mut()
            && let Some(mut bytes) = self.library.test(first)?
        {
            let (peer, tag) = (first.peer, first.tag);
            self.receiving.pop_front();
            if let Some(mut whole) = self.begun.remove(&peer) {
                whole.append(&mut bytes);
                bytes = whole;
            }
            if tag & GOES_ON == 0 {
                return Ok(Some(Letter { peer, tag: tag as u8, bytes }));
            }
            self.begun.insert(peer, bytes);
        }
        Ok(None)
    }

    fn is_receiving(&self) -> bool {
        !self.receiving.is_empty()
    }

    /// Sends are synchronous, so when all have finished theirs, none is still unasked for.
    fn is_drained(&mut self) -> Result<bool> {
        if !self.sending.is_empty() || self.is_receiving() {
            return Ok(false);
        }
        let barrier = match &mut self.barrier {
            Some(barrier) => barrier,
            none => none.insert(self.library.barrier()?),
        };
        Ok(self.library.test(barrier)?.is_some())
    }
}
