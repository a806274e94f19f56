//! Sums allocations and releases into the memory in use on a device.

use rustc_hash::FxHashMap;
use wakeline_model::detail::Allocation;
use wakeline_model::{Event, Flags, Loss, Tally};

#[derive(Default)]
pub struct MemoryInUse {
    /// Sizes by address.
    live: FxHashMap<u64, Vec<u64>>,
    bytes: u64,
}

impl MemoryInUse {
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn add(
        &mut self,
        event: &Event,
        Allocation { bytes, address }: Allocation,
        tally: &mut Tally,
    ) {
        let sizes = self.live.entry(address).or_default();
        if !event.has(Flags::RELEASE) {
            sizes.push(bytes);
            self.bytes = self.bytes.saturating_add(bytes);
        } else if let Some(bytes) = sizes.pop() {
            self.bytes = self.bytes.saturating_sub(bytes);
        } else {
            tally.add(Loss::UnknownRelease, 1);
        }
        if sizes.is_empty() {
            self.live.remove(&address);
        }
    }
}
