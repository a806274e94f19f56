//! Makes correlation ids from the lines that join a CUDA call with its work, for traces that lack
//! them. These lines can be anywhere in the file, so they are gathered before it is read.

use std::ops::ControlFlow;

use rustc_hash::FxHashMap;
use wakeline_model::{Error, Event, Result};

use super::super::records::{KERNEL_TAG, TRANSFER_TAG};
use super::super::types::Fixed;
use super::Trace;
use super::header::Header;
use super::labels::Labels;
use super::layout::Layout;

/// A time and an id, at both ends.
const BYTES_PER_LAUNCH: u64 = 32;

#[derive(Default)]
pub struct Launches {
    /// By row, in order: when a line meets it, and its id.
    ends: FxHashMap<u32, Vec<(i64, u32)>>,
}

/// Whether a trace may hold CUDA calls, and not all that they launch has a correlation id.
pub fn lacks_ids(header: &Header, labels: &Labels) -> bool {
    const HIP_CALL: u32 = 63_500_000;
    let has = |fixed: Fixed| labels.types.contains_key(&fixed.about().0);
    let has_ids = header.is_ours()
        || (header.is_from_old_nsys2prv && has(Fixed::Correlation) && !has(Fixed::Graph));
    !has_ids && (has(Fixed::Call) || labels.types.contains_key(&HIP_CALL) || labels.is_missing)
}

/// Whether a line between two rows is a launch and not a message.
#[inline]
pub fn is_launch(layout: &Layout, [sender, receiver]: [u32; 2], tag: u64) -> bool {
    let (sender, receiver) = (&layout.rows[sender as usize], &layout.rows[receiver as usize]);
    let is_tagged = [KERNEL_TAG, TRANSFER_TAG].map(u64::from).contains(&tag);
    sender.task == receiver.task && (is_tagged || sender.is_stream() || receiver.is_stream())
}

impl Launches {
    /// Damage is left for the reading to report.
    pub fn find(trace: &Trace) -> Result<Self> {
        let (layout, most) = (&trace.layout, trace.room.launch_bytes / BYTES_PER_LAUNCH / 2);
        let mut found = Vec::new();
        _ = trace.file.chunks(trace.file.body(), |chunk| {
            for line in chunk.lines().filter(|line| line.len() == 15 && line.number(0) == 3) {
                let end = |field| {
                    let row = layout.objects.row(&line, field).ok()?;
                    Some((layout.objects.time(&line, field + 4).ok()?, row))
                };
                let Some((mut call, mut work)) = end(2).zip(end(8)) else { continue };
                if is_launch(layout, [call.1, work.1], line.number(14)) {
                    // Extrae draws a copy to the host, and a wait, from the stream to the call.
                    let is_reversed = layout.rows[call.1 as usize].is_stream();
                    if is_reversed {
                        std::mem::swap(&mut call, &mut work);
                    }
                    found.push((layout.rows[call.1 as usize].task, call.0, call.1, work.1, work.0));
                }
            }
            let goes_on = found.len() as u64 <= most && trace.stop.check().is_ok();
            Ok(if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        });
        trace.stop.check()?;
        if found.len() as u64 > most {
            let cause =
                format!("has no correlation ids, and more than {most} launch lines to hold");
            return Err(Error::input(&trace.file.name, cause, "raise --memory"));
        }

        found.sort_unstable();
        let mut ends = FxHashMap::<_, Vec<_>>::default();
        for task in found.chunk_by(|a, b| a.0 == b.0) {
            for (lines, id) in task.chunk_by(|a, b| (a.1, a.2) == (b.1, b.2)).zip(1..) {
                ends.entry(lines[0].2).or_default().push((lines[0].1, id));
                lines.iter().for_each(|line| ends.entry(line.3).or_default().push((line.4, id)));
            }
        }
        ends.values_mut().for_each(|ends| ends.sort_unstable());
        Ok(Self { ends })
    }

    /// That of the first line that meets a call or a piece of work; 0 for none.
    pub fn id(&self, row: u32, span: &Event, at_start_only: bool) -> u32 {
        let Some(ends) = self.ends.get(&row) else { return 0 };
        let first = ends.get(ends.partition_point(|&(time, _)| time < span.start));
        let last = if at_start_only { span.start } else { span.end };
        first.filter(|&&(time, _)| time <= last).map_or(0, |&(_, id)| id)
    }
}
