//! The requests that are under way, under numbers of our own.
//!
//! Handles will not do. Libraries give one handle to all sends that are complete at once, and a
//! thread can get a handle before the call that released it has returned on another.

use rustc_hash::FxHashMap;

use super::communicators::Communicator;
use crate::call::Word;
use crate::row::Row;

#[derive(Clone, Copy, Default)]
pub struct Request {
    /// As it was posted.
    pub row: Row,
    pub communicator: Option<Communicator>,
    pub is_receive: bool,
    pub is_persistent: bool,
    pub is_active: bool,
    pub is_cancelled: bool,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    request: Request,
    serial: u64,
    /// The one before it that has the same handle.
    older: Option<u32>,
}

#[derive(Default)]
pub struct Requests {
    newest: FxHashMap<Word, u32>,
    slots: Vec<Slot>,
    free: Vec<u32>,
    /// How many have been added.
    pub serial: u64,
}

impl Requests {
    /// Taken before a call begins, so that it begins after the last call with this number ended.
    pub fn reserve(&mut self) -> u32 {
        self.free.pop().unwrap_or_else(|| {
            self.slots.push(Slot::default());
            self.slots.len() as u32 - 1
        })
    }

    pub fn release(&mut self, number: u32) {
        self.free.push(number);
    }

    pub fn add(&mut self, number: u32, handle: Word, request: Request) {
        let older = self.newest.insert(handle, number);
        self.slots[number as usize] = Slot { request, serial: self.serial, older };
        self.serial += 1;
    }

    /// What a handle meant when `serial` had this value, and the next newer one that has it.
    #[inline]
    fn search(&self, handle: Word, serial: u64) -> Option<(u32, Option<u32>)> {
        let (mut number, mut newer) = (*self.newest.get(&handle)?, None);
        while self.slots[number as usize].serial >= serial {
            (number, newer) = (self.slots[number as usize].older?, Some(number));
        }
        Some((number, newer))
    }

    pub fn find(&mut self, handle: Word, serial: u64) -> Option<(u32, &mut Request)> {
        let (number, _) = self.search(handle, serial)?;
        Some((number, &mut self.slots[number as usize].request))
    }

    pub fn remove(&mut self, handle: Word, serial: u64) -> Option<Request> {
        let found = self.search(handle, serial)?;
        self.unlink(handle, found);
        Some(self.slots[found.0 as usize].request)
    }

    /// Gives it if it was active. Only a persistent one stays.
    #[inline]
    pub fn complete(&mut self, handle: Word, serial: u64) -> Option<(u32, &Request)> {
        let found @ (number, _) = self.search(handle, serial)?;
        let request = &mut self.slots[number as usize].request;
        std::mem::take(&mut request.is_active).then_some(())?;
        if !request.is_persistent {
            self.unlink(handle, found);
        }
        Some((number, &self.slots[number as usize].request))
    }

    #[inline]
    fn unlink(&mut self, handle: Word, (number, newer): (u32, Option<u32>)) {
        match (newer, self.slots[number as usize].older) {
            (Some(newer), older) => self.slots[newer as usize].older = older,
            (None, Some(older)) => _ = self.newest.insert(handle, older),
            (None, None) => _ = self.newest.remove(&handle),
        }
        self.release(number);
    }
}
