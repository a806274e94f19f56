//! How much of each column is busy, given sums of what starts in it.

use std::ops::Range;

use wakeline_model::Result;

use super::items::{ACTIVITIES, Crowd, Entry, Stretch};
use super::pyramid::Pyramid;
use super::store::Store;

/// Of a tile.
pub const COLUMNS: usize = 256;

/// Four steps to an octave. The page's `coarseNs` undoes it.
#[inline]
pub fn coarse(ns: i64) -> u8 {
    const STEPS: [u64; 3] = [0x9837_f052 << 32, 0xb504_f334 << 32, 0xd744_fccb << 32];
    let Some(octave) = ns.checked_ilog2() else { return 0 };
    let fraction = (ns as u64) << (63 - octave);
    (1 + 4 * octave as usize + STEPS.iter().filter(|&&step| fraction >= step).count()) as u8
}

/// Only a column that is all idle is 0, and only one that is all busy is 255.
#[inline]
pub fn share(ns: i64, level: u8) -> u8 {
    let rounded = ((ns * 255 + (1 << level >> 1)) >> level) as u8;
    rounded.clamp(u8::from(ns > 0), 254 + u8::from(ns == 1 << level))
}

/// Visits each column in which events start, with the time that any event covers of it. Gives the
/// event before them all.
pub fn busy(
    events: &Pyramid<Entry>,
    store: &Store,
    (level, columns): (u8, Range<i64>),
    crowds: &mut Vec<(i64, i64, Crowd)>,
) -> Result<Option<(u32, Entry)>> {
    crowds.clear();
    let keep = |column, crowd: &Crowd| crowds.push((column, 0, *crowd));
    let earlier = events.columns(store, (level, columns), keep)?;
    let mut reach = earlier.map_or(i64::MIN, |(_, entry)| entry.end);
    for (column, busy, crowd) in crowds {
        let (from, to) = (*column << level, (*column + 1) << level);
        *busy = crowd.total_ns + (reach.max(from) - from) - (crowd.last.end.max(to) - to);
        reach = crowd.last.end;
    }
    Ok(earlier)
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct HeatColumn {
    pub busy_ns: [i64; ACTIVITIES],
    pub longest_ns: i64,
    pub gap_ns: i64,
}

/// Fills in the columns from `first` on.
pub fn heat(
    stretches: &Pyramid<Stretch>,
    store: &Store,
    (level, first): (u8, i64),
    out: &mut [HeatColumn],
) -> Result<()> {
    out.fill(HeatColumn::default());
    let columns = first..first + out.len() as i64;
    let spill = |out: &mut [HeatColumn], from: i64, stretch: &Stretch| {
        let reached = (from..).take_while(|column| column << level < stretch.end());
        for (column, own) in reached.zip(&mut out[(from - first) as usize..]) {
            own.busy_ns[stretch.activity()] += (stretch.end() - (column << level)).min(1 << level);
        }
    };
    let earlier = stretches.columns(store, (level, columns), |column, heat| {
        let (own, to) = (&mut out[(column - first) as usize], (column + 1) << level);
        own.busy_ns.iter_mut().zip(heat.totals_ns).for_each(|(busy, ns)| *busy += ns);
        own.busy_ns[heat.last.activity()] -= heat.last.end().max(to) - to;
        (own.longest_ns, own.gap_ns) = (heat.longest_ns, heat.gap_ns);
        spill(out, column + 1, &heat.last);
    })?;
    earlier.iter().for_each(|(_, stretch)| spill(out, first, stretch));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_coarse_duration_is_less_than_a_fifth_short() {
        assert_eq!(coarse(0), 0);
        for ns in
            (1..5000).chain((13..53).flat_map(|shift| [(1 << shift) - 1, 1 << shift, 3 << shift]))
        {
            let shown = 2f64.powf(f64::from(coarse(ns) - 1) / 4.0) / ns as f64;
            assert!((0.84..1.000_001).contains(&shown), "{ns}");
        }
    }

    #[test]
    fn the_least_work_and_the_least_gap_show_in_a_share() {
        assert_eq!(
            [0, 1, 1 << 51, (1 << 52) - 1, 1 << 52].map(|ns| share(ns, 52)),
            [0, 1, 128, 254, 255]
        );
        assert_eq!([0, 1].map(|ns| share(ns, 0)), [0, 255]);
    }
}
