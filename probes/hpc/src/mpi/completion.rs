//! Calls that start, complete or give up requests. They have a row for each.

use super::table::Which;
use super::{Traced, ask, is_success};
use crate::call::{Word, with_room};
use crate::row::{Class, Entry, Row};

fn naming(number: u32) -> Row {
    Row { request: Some(number), ..Row::of(Class::StartWait) }
}

/// The row of a start or a wait that holds a receive.
fn receiving(row: Row) -> Row {
    Row { class: Class::StartWait, received: row.bytes, ..row }
}

impl Traced<'_> {
    /// The array of requests, and its length.
    #[inline]
    fn requests(&self, which: Which) -> (Word, usize) {
        let [first, second, ..] = self.call.words;
        let (array, count) = if which == Which::One { (first, 1) } else { (second, first.int()) };
        (array, if array == Word::NULL { 0 } else { count.max(0) as usize })
    }

    pub fn start(&self, which: Which) -> Word {
        let (array, count) = self.requests(which);
        let mut entry = Entry::new(self.call, &Row::of(Class::StartWait));
        // Open MPI gives a request a new handle if its last send is still on its way.
        self.with_handles(array, count, 0, |before, _| {
            let result = self.call.forward();
            let mut requests = self.mpi.requests.take();
            for index in (0..count).filter(|_| is_success(result)) {
                let [old, new] = [before, array].map(|all| self.mpi.abi.handle_at(all, index));
                let Some((number, request)) = requests.find(old, u64::MAX) else { continue };
                (request.is_active, request.is_cancelled) = (true, false);
                entry.add(&match request.row.class {
                    Class::PointToPoint if request.is_receive => receiving(request.row),
                    Class::PointToPoint => Row { class: Class::StartWait, ..request.row },
                    _ => naming(number),
                });
                if let Some(request) =
                    (old != new).then(|| requests.remove(old, u64::MAX)).flatten()
                {
                    // That is the number that was just released.
                    let number = requests.reserve();
                    requests.add(number, new, request);
                }
            }
            entry.end();
            result
        })
    }

    /// Lends a copy of the handles, which a call overwrites, and room for statuses.
    #[inline(always)]
    fn with_handles<T>(
        &self,
        array: Word,
        count: usize,
        statuses: usize,
        work: impl FnOnce(Word, Word) -> T,
    ) -> T {
        let (abi, bytes) = (&self.mpi.abi, count * self.mpi.abi.handle_bytes);
        let first_status = bytes.next_multiple_of(8);
        with_room(first_status + statuses * abi.status_bytes, |room| {
            if count > 0 {
                // SAFETY: the call reads as many, and the room is that large.
                unsafe {
                    (room.0 as *mut u8).copy_from_nonoverlapping(array.0 as *const u8, bytes)
                };
            }
            work(room, room.plus(first_status))
        })
    }

    #[inline]
    pub fn complete(&self, which: Which, polls: bool) -> Word {
        let (mpi, (array, count), words) = (self.mpi, self.requests(which), &self.call.words);
        let has_flag = polls && which != Which::Several;
        let (place, statuses) = match which {
            Which::One => (1, 1),
            Which::All => (2, count),
            Which::Any => (3, 1),
            Which::Several => (4, count),
        };
        let (flag, place) = (has_flag.then_some(words[place]), place + usize::from(has_flag));
        let is_ignored = words[place] == mpi.abi.no_status;
        self.with_handles(array, count, if is_ignored { statuses } else { 0 }, |before, spare| {
            let statuses = if is_ignored { spare } else { words[place] };
            let (serial, first) = {
                let mut requests = mpi.requests.take();
                // If it never returns, this tells what it waited for.
                let only = (count == 1 && !polls).then(|| mpi.abi.handle_at(before, 0));
                let found = only.and_then(|only| requests.find(only, u64::MAX));
                let first = found.filter(|(_, it)| it.is_active).map(|(number, _)| naming(number));
                (requests.serial, first.unwrap_or(Row::of(Class::StartWait)))
            };
            let mut entry = if polls {
                Entry::poll(self.call, first.class)
            } else {
                Entry::new(self.call, &first)
            };
            let result = self.call.forward_with(place, statuses);

            let mut done = |index: usize, status: Option<usize>| {
                let status = status.map(|at| statuses.plus(at * mpi.abi.status_bytes));
                let handle = (index < count).then(|| mpi.abi.handle_at(before, index));
                handle.into_iter().for_each(|handle| {
                    self.retire((handle, serial), status, first.request.is_some(), &mut entry)
                });
            };
            let number =
                |array: Word, at| usize::try_from(array.at::<i32>(at)).unwrap_or(usize::MAX);
            match which {
                _ if !is_success(result) => (0..count)
                    .filter(|&at| mpi.abi.handle_at(array, at) != mpi.abi.handle_at(before, at))
                    .for_each(|index| done(index, None)),
                _ if flag.is_some_and(|flag| flag.at::<i32>(0) == 0) => {}
                Which::One | Which::All => (0..count).for_each(|index| done(index, Some(index))),
                Which::Any => done(number(words[2], 0), Some(0)),
                Which::Several => (0..words[2].at::<i32>(0).max(0) as usize)
                    .for_each(|at| done(number(words[3], at), Some(at))),
            }
            entry.end();
            result
        })
    }

    /// Logs that a request is complete. A receive that went otherwise than it was posted, as one
    /// with a wildcard does, gets its message in this row. It `is_named` if the entry has its number.
    #[inline]
    fn retire(
        &self,
        (handle, serial): (Word, u64),
        status: Option<Word>,
        is_named: bool,
        entry: &mut Entry,
    ) {
        let mut requests = self.mpi.requests.take();
        let Some((number, request)) = requests.complete(handle, serial) else { return };
        let actual = status.filter(|_| request.is_receive).map(|status| {
            let is_void =
                request.is_cancelled && ask::<i32>(self.mpi.real.Test_cancelled, status) != 0;
            if is_void { request.row.void() } else { self.mpi.received(request, status) }
        });
        match actual {
            Some(row) if row != request.row => entry.add(&receiving(row)),
            _ if is_named => entry.end(),
            _ => entry.add(&naming(number)),
        }
    }

    pub fn cancel(&self) -> Word {
        if let Some((_, request)) = self.mpi.requests.take().find(self.pointed(0), u64::MAX) {
            request.is_cancelled = true;
        }
        self.plain()
    }

    pub fn free_request(&self) -> Word {
        self.mpi.requests.take().remove(self.pointed(0), u64::MAX);
        self.plain()
    }
}
