//! Sums allocations and releases into the device memory in use.

use rustc_hash::FxHashMap;
use wakeline_model::detail::Allocation;
use wakeline_model::{Census, Event, Flags, Kind, Loss, NameId, Result, TrackId};

use super::placer::Placer;
use super::sweep::Sweep;

#[derive(Default)]
struct Device {
    /// Sizes by address.
    live: FxHashMap<u64, Vec<u64>>,
    in_use: u64,
    /// The value dates from before the cut, and has not been shown yet.
    is_carried: bool,
}

pub fn sweep<C: Census>(sweep: Sweep, placer: &mut Placer<C>) -> Result<()> {
    let (from, last) = (sweep.axis.cut.start, sweep.axis.last);
    let mut devices = FxHashMap::<TrackId, Device>::default();
    let show = |placer: &mut Placer<C>, track, time, bytes| {
        let event = Event::new(Kind::MemoryInUse, track, NameId::EMPTY, (time, time), 0);
        placer.place(event, &[bytes]).map(drop)
    };
    sweep.each(placer, |placer, event, detail| {
        let device = devices.entry(event.track).or_default();
        if device.is_carried && event.start > from {
            show(placer, event.track, from, device.in_use)?;
        }
        let Allocation { bytes, address } = bytemuck::cast_slice(detail)[0];
        let sizes = device.live.entry(address).or_default();
        if !event.has(Flags::RELEASE) {
            sizes.push(bytes);
            device.in_use = device.in_use.saturating_add(bytes);
        } else if let Some(bytes) = sizes.pop() {
            device.in_use = device.in_use.saturating_sub(bytes);
        } else {
            placer.lose(Loss::UnknownRelease);
        }
        if sizes.is_empty() {
            device.live.remove(&address);
        }
        device.is_carried = event.start < from;
        placer.place(event, detail)?;
        show(placer, event.track, event.start, device.in_use)
    })?;
    let mut carried = devices.into_iter().filter(|(_, device)| device.is_carried && from <= last);
    carried.try_for_each(|(track, device)| show(placer, track, from, device.in_use))
}
