//! Gives a launch and its kernel one correlation id.
//!
//! Score-P marks both with the id of the call site, which all launches from there share. So a
//! site's n-th launch is taken to have started its n-th kernel.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;
use wakeline_model::Result;

use super::super::codes::{Mapping, event};
use super::Archive;
use super::chunks::Walk;
use super::local::Local;

const PARAMETER: &str = "callsite id";

/// By seat: an id for each of its call-site parameters, in order.
#[derive(Default)]
pub struct Launches(BTreeMap<usize, Vec<u32>>);

/// The parameter that holds a call site.
pub fn parameter(definitions: &super::definitions::Definitions) -> Option<u32> {
    let mut all = definitions.parameters.iter();
    all.find(|&(_, &name)| definitions.text(name) == PARAMETER).map(|(id, _)| id)
}

impl Launches {
    /// Reads the threads and the streams of one process.
    pub fn find(archive: &Archive, pid: u32) -> Result<Self> {
        let (mut all, mut marks) = (Self::default(), Vec::new());
        let Some(parameter) = archive.call_site else { return Ok(all) };
        let seats = archive.layout.seats.iter().enumerate();
        for (index, seat) in seats.filter(|(_, seat)| seat.pid == pid && seat.place.is_some()) {
            let Some(file) = archive.files.events(seat.location) else { continue };
            let mut local = Local::read(archive.files.definitions(seat.location))?;
            let (mut tick, mut count) = (0, 0u32);
            file.walk::<true>(&mut Walk::default(), file.len, |id, fields| {
                if id == event::TIME {
                    tick = fields.fixed(8);
                } else if id == event::PARAMETER_UNSIGNED
                    && local.global(Mapping::Parameter, fields.id()) == parameter
                {
                    let time = local.offsets.correct(tick);
                    marks.push((seat.gpu.is_some(), time, index as u32, count, fields.number()));
                    count += 1;
                }
                Ok(())
            })?;
            archive.stop.check()?;
            all.0.insert(index, vec![0; count as usize]);
        }
        // All launches come first, as a kernel may start before its launch has made its mark.
        marks.sort_unstable();
        let mut waiting = FxHashMap::<u64, VecDeque<u32>>::default();
        for (number, (is_kernel, _, seat, position, site)) in (1..).zip(marks) {
            let queue = waiting.entry(site).or_default();
            queue.extend((!is_kernel).then_some(number));
            let id = if is_kernel { queue.pop_front().unwrap_or(0) } else { number };
            all.0.get_mut(&(seat as usize)).expect("it was read")[position as usize] = id;
        }
        Ok(all)
    }

    pub fn of_seat(&self, seat: usize) -> Vec<u32> {
        self.0.get(&seat).cloned().unwrap_or_default()
    }
}
