//! The heat maps of ranks by time.

use maud::{Markup, html};
use wakeline_explain::pictures::{Basis, HeatMap, Row, Spent};

use super::lacking;
use crate::Run;
use crate::plot::{Axis, Frame, Shade, Tick, at, grid, legend, level, ramp, root_level, stack};
use crate::text::{lane, lanes, percent_of, time};

/// The room that a rank's label needs, in pixels.
const LABEL_HEIGHT: usize = 14;

/// The rows as they are drawn: among binned ones, a straggler's is three times as thick.
struct Drawn<'a> {
    map: &'a HeatMap,
    rows: Vec<&'a Row>,
    row_height: usize,
}

impl<'a> Drawn<'a> {
    fn new(map: &'a HeatMap) -> Self {
        let thickness = |row: &Row| if row.is_marked && map.per_row > 1 { 3 } else { 1 };
        let rows = map.rows.iter().flat_map(|row| std::iter::repeat_n(row, thickness(row)));
        let rows: Vec<_> = rows.collect();
        Self { map, row_height: (288 / rows.len()).clamp(3, 22), rows }
    }

    /// Each row with its top and its height, as fractions.
    fn places(&self) -> impl Iterator<Item = (&'a Row, f64, f64)> {
        let (count, mut top) = (self.rows.len() as f64, 0.0);
        self.rows.chunk_by(|a, b| a.first == b.first).map(move |same| {
            let height = same.len() as f64 / count;
            top += height;
            (same[0], top - height, height)
        })
    }

    fn height(&self) -> usize {
        self.rows.len() * self.row_height
    }

    /// The stragglers' first, then evenly spaced ones where there is room.
    fn labels(&self) -> Vec<Tick> {
        let room = LABEL_HEIGHT as f64 / self.height() as f64;
        let every =
            (LABEL_HEIGHT + 2).div_ceil(self.row_height).next_power_of_two() * self.map.per_row;
        let is_round = |row: &Row| every == 1 || (row.first.rank as usize).is_multiple_of(every);
        let mut wanted: Vec<_> =
            self.places().filter(|(row, ..)| row.is_marked || is_round(row)).collect();
        wanted.sort_by_key(|(row, ..)| !row.is_marked);
        let mut ticks = Vec::<Tick>::new();
        for (row, top, height) in wanted {
            let at = top + height / 2.0;
            if ticks.iter().all(|other| (other.at - at).abs() >= room * 0.99) {
                let label = format!("{}{}", if row.is_marked { "▸ " } else { "" }, lane(row.first));
                ticks.push(Tick { at, label, is_marked: row.is_marked });
            }
        }
        ticks
    }

    fn plot(&self, label: &str, class: &str, shades: impl Fn(&Row) -> Vec<Shade>) -> Markup {
        let x = Axis(self.map.window.start as f64, self.map.window.end as f64).times();
        let cells: Vec<_> = self.rows.iter().map(|row| shades(row)).collect();
        let (height, y) = (Some(self.height()), self.labels());
        Frame { label, height, x: &x, y: &y, has_rules: false }.around(html! {
            (grid(class, &cells))
            @for (row, top, height) in self.places() {
                rect.hover.parted[self.row_height > 8] y=(at(top)) width="100%" height=(at(height)) {
                    title { (lanes(row.first, row.last)) }
                }
            }
        })
    }

    /// A bar for each row, beside the map.
    fn margin(&self, label: &str, bar: impl Fn(&Row, f64, f64) -> Markup) -> Markup {
        let filled = if self.row_height > 8 { 0.8 } else { 1.0 };
        html! {
            svg.margin role="img" aria-label=(label) height=(self.height()) {
                @for (row, top, height) in self.places() {
                    (bar(row, top + height * (1.0 - filled) / 2.0, height * filled))
                }
                text.x x="50%" y="100%" dy="17" { "whole run" }
            }
        }
    }
}

fn parts(spent: Spent) -> [(&'static str, &'static str, i64); 4] {
    [
        ("compute", "computing", spent.compute_ns),
        ("copy", "copying", spent.copy_ns),
        ("wait", "communicating", spent.communication_ns),
        ("idle", "idle", spent.idle_ns),
    ]
}

/// `None` if no rank's work is known.
pub fn computing(run: &Run) -> Option<Markup> {
    let map = run.pictures.heat.as_ref()?;
    let (drawn, whole) = (Drawn::new(map), map.window.ns());
    // A GPU that hardly computes would leave a map of one colour.
    let most = map.rows.iter().flat_map(|row| &row.computing).copied().fold(0.0, f32::max);
    let top = [1, 2, 5, 10, 20].into_iter().find(|&top| most * 100.0 <= top as f32).unwrap_or(100);
    let shades = |row: &Row| match row.computing.is_empty() {
        true => vec![Shade::Unknown; map.slices],
        false => row
            .computing
            .iter()
            .map(|&share| level(f64::from(share) * f64::from(100 / top)))
            .collect(),
    };
    let bar = |row: &Row, top, height| {
        let parts = parts(row.spent.unwrap_or_default());
        let words = parts.map(|(_, what, ns)| format!("{} {what}", percent_of(ns, whole)));
        let parts = parts.map(|(class, _, ns)| (class, ns as f64 / whole as f64));
        html! {
            @if row.spent.is_some() {
                g { title { (lanes(row.first, row.last)) ": " (words.join(", ")) } (stack(&parts, top, height)) }
            }
        }
    };
    let occurs =
        |at: usize| map.rows.iter().filter_map(|row| row.spent).any(|own| parts(own)[at].2 > 0);
    let keys = parts(Spent::default()).into_iter().enumerate().filter(|&(at, _)| occurs(at));
    let keys: Vec<_> = keys.map(|(_, (class, what, _))| (class, what)).collect();
    Some(html! {
        div.heat {
            (drawn.plot("The share of time in which each rank computes", "cool", shades))
            (drawn.margin("How each rank spends the whole run", bar))
        }
        div.legend {
            (ramp("cool", "0%", &format!("{top}% computing")))
            @if map.rows.iter().any(|row| row.spent.is_none()) { (legend(&[("unknown", "not recorded")])) }
            span.apart { (legend(&keys)) }
        }
    })
}

fn awaited(map: &HeatMap) -> Markup {
    let most = map.rows.iter().flat_map(|row| &row.awaited).copied().fold(0.0, f32::max);
    let longest = map.rows.iter().map(|row| row.awaited_ns).max().unwrap_or(0);
    let drawn = Drawn::new(map);
    let shade =
        |&ranks: &f32| if ranks > 0.0 { root_level((ranks / most).into()) } else { Shade::Blank };
    let bar = |row: &Row, top, height| {
        html! {
            g {
                title { (lanes(row.first, row.last)) ": waited for " (time(row.awaited_ns)) }
                (stack(&[("wait", row.awaited_ns as f64 / longest as f64)], top, height))
            }
        }
    };
    html! {
        @if most > 0.0 {
            figure #awaited {
                h3 { "Keeping others waiting" }
                p.about {
                    "How many ranks wait for this one on average, on a square-root scale."
                    @if map.per_row > 1 { " A cell shows the largest among its ranks." }
                }
                div.heat {
                    (drawn.plot("When each rank is waited for", "warm", |row| row.awaited.iter().map(shade).collect()))
                    (drawn.margin("How long each rank is waited for", bar))
                }
                div.legend {
                    (ramp("warm", "0", &format!("{most:.*} waiting", (1.0 - most.log10().floor()).clamp(0.0, 9.0) as usize)))
                    span.apart { "longest bar: " (time(longest)) ", summed over those that wait" }
                }
            }
        }
    }
}

pub fn body(run: &Run) -> Markup {
    let (Some(map), Some(plot)) = (&run.pictures.heat, computing(run)) else {
        return lacking(
            "No GPU work, MPI calls or thread states were recorded, so there is no heat map.",
        );
    };
    let what = match map.basis {
        Basis::Kernels => "a rank's GPU runs compute kernels",
        Basis::States => "a rank's threads do useful work",
        Basis::OutsideMpi => "a rank is outside MPI",
    };
    html! {
        figure #computing {
            h3 { "Computing" }
            p.about {
                "The share of each " (time(map.window.ns() / map.slices as i64)) " in which " (what) "."
                @if map.per_row > 1 {
                    " A row holds up to " (map.per_row) " ranks, and a cell shows the one furthest from their median."
                }
                @if map.rows.iter().any(|row| row.first.gpu.is_some()) { " Rows are labelled rank/GPU." }
                @if map.rows.iter().any(|row| row.is_marked) { " ▸ marks a straggler's own row." }
            }
            (plot)
        }
        (awaited(map))
    }
}
