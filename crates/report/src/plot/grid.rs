//! Cells in a few shades, with one path for each shade.

use std::fmt::Write;

use maud::{Markup, html};

/// The style sheet has a colour for each.
const LEVELS: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shade {
    Blank,
    Level(usize),
    Unknown,
}

pub fn level(fraction: f64) -> Shade {
    Shade::Level(((fraction * LEVELS as f64) as usize).min(LEVELS - 1))
}

/// For amounts of which a few dwarf the rest.
pub fn root_level(fraction: f64) -> Shade {
    level(fraction.sqrt())
}

/// `ramp` is the class that colours the levels. It fills its parent.
pub fn grid(ramp: &str, rows: &[Vec<Shade>]) -> Markup {
    let mut paths = vec![String::new(); LEVELS + 1];
    for (y, row) in rows.iter().enumerate() {
        let mut x = 0;
        for run in row.chunk_by(|a, b| a == b) {
            let path = match run[0] {
                Shade::Blank => None,
                Shade::Level(level) => Some(&mut paths[level]),
                Shade::Unknown => Some(&mut paths[LEVELS]),
            };
            path.into_iter().for_each(|path| _ = write!(path, "M{x} {y}h{0}v1h-{0}z", run.len()));
            x += run.len();
        }
    }
    let view = format!("0 0 {} {}", rows.first().map_or(0, Vec::len), rows.len());
    html! {
        rect.blank width="100%" height="100%" {}
        svg class={ "grid " (ramp) } viewBox=(view) preserveAspectRatio="none" {
            @for (level, path) in paths.iter().enumerate().filter(|(_, path)| !path.is_empty()) {
                path class=(if level < LEVELS { format!("l{level}") } else { "unknown".into() }) d=(path) {}
            }
        }
    }
}

/// The legend of a grid.
pub fn ramp(class: &str, least: &str, most: &str) -> Markup {
    let all = [(0..LEVELS).map(Shade::Level).collect()];
    html! { span.key { (least) svg.ramp aria-hidden="true" { (grid(class, &all)) } (most) } }
}
