//! Puts together the copies of stacks that the probe's timers log in pieces.

use rustc_hash::FxHashMap;
use wakeline_pool::Owner;
use wakeline_wire::events::Event;

use super::message::{Body, Message, Snapshot};

const MAX_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Copies {
    /// Each with its address.
    begun: FxHashMap<Owner, (u64, Vec<u8>)>,
    /// Their times are the recording's.
    whole: Vec<Message>,
}

impl Copies {
    pub fn add(&mut self, owner: Owner, event: &Event<'_, &[u8]>) {
        let registers = [0, 1, 2, 3].map(|index| event.integer(index).unwrap_or(0) as u64);
        if !event.name.is_empty() {
            let (start, bytes) = self.begun.entry(owner).or_default();
            // A piece before it may have been dropped.
            if start.wrapping_add(bytes.len() as u64) != registers[0] || bytes.len() > MAX_BYTES {
                (*start, *bytes) = (registers[0], Vec::new());
            }
            return bytes.extend(event.name);
        }
        let copy = self.begun.remove(&owner).filter(|(start, _)| *start == registers[1]);
        let body = Body::Sample(Snapshot {
            registers: Some(registers),
            stack: copy.unwrap_or_default().1,
            image: Some(owner.image),
            ..Snapshot::default()
        });
        self.whole.push(Message {
            time_ns: event.end as u64,
            pid: owner.pid,
            tid: owner.tid,
            body,
        });
    }

    /// `offset_ns` is the recording's time at 0 of the monotonic clock.
    pub fn take(&mut self, offset_ns: i64) -> Vec<Message> {
        self.whole
            .iter_mut()
            .for_each(|one| one.time_ns = one.time_ns.wrapping_sub(offset_ns as u64));
        std::mem::take(&mut self.whole)
    }
}
