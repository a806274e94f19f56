//! Places allocations and releases, and the device memory in use after each.

use rustc_hash::FxHashMap;
use wakeline_matching::MemoryInUse;
use wakeline_model::{Census, Event, Kind, NameId, Result, TrackId};

use super::placer::Placer;
use super::sweep::Sweep;

#[derive(Default)]
struct Device {
    in_use: MemoryInUse,
    /// The value dates from before the cut, and has not been shown yet.
    is_carried: bool,
}

pub fn sweep<C: Census>(sweep: Sweep, placer: &mut Placer<C>) -> Result<()> {
    let (from, last) = (sweep.axis.cut.start, sweep.axis.last);
    let mut devices = FxHashMap::<TrackId, Device>::default();
    let show = |placer: &mut Placer<C>, track, time, device: &Device| {
        let event = Event::new(Kind::MemoryInUse, track, NameId::EMPTY, (time, time), 0);
        placer.place(event, &[device.in_use.bytes()]).map(drop)
    };
    sweep.each(placer, |placer, event, detail| {
        let device = devices.entry(event.track).or_default();
        if device.is_carried && event.start > from {
            show(placer, event.track, from, device)?;
        }
        device.in_use.add(&event, bytemuck::cast_slice(detail)[0], &mut placer.placed.tally);
        device.is_carried = event.start < from;
        placer.place(event, detail)?;
        show(placer, event.track, event.start, device)
    })?;
    let mut carried = devices.into_iter().filter(|(_, device)| device.is_carried && from <= last);
    carried.try_for_each(|(track, device)| show(placer, track, from, &device))
}
