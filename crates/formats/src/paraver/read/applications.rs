//! Tells the applications that are part of the job from those that only watch it.

use std::ops::ControlFlow;

use wakeline_model::{Result, Stop};

use super::file::TraceFile;
use super::header::Header;
use super::meanings::Meaning;
use super::table::Types;

/// Whether each application has states or calls. The first is the program in any case; others may
/// only hold the samples of a monitor. Damage is left for the reading to report.
pub fn working(file: &TraceFile, header: &Header, types: &Types, stop: &Stop) -> Result<Vec<bool>> {
    let mut working = vec![false; header.objects.applications.len()];
    working[0] = true;
    if working.len() > 1 {
        _ = file.chunks(file.body(), |chunk| {
            for line in chunk.lines().filter(|line| line.len() >= 8) {
                let application = line.number(2).wrapping_sub(1) as usize;
                let Some(works @ false) = working.get_mut(application) else { continue };
                let is_call = |(field, key)| {
                    let found = types.find(key, || line.number(field));
                    matches!(types.all[found.index()].meaning, Meaning::Span(_))
                };
                *works = match line.number(0) {
                    1 => line.number(7) != 0,
                    2 => line.keys(6).any(is_call),
                    _ => false,
                };
            }
            let goes_on = working.contains(&false) && stop.check().is_ok();
            Ok(if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        });
    }
    stop.check().map(|()| working)
}
