//! Plots as inline SVG. Places are percentages and there is no `viewBox`, so a plot takes any
//! width while its text keeps its size. Colours come from classes, and so follow the theme.

mod axis;
mod grid;
mod histogram;
mod lines;

use maud::{Markup, html};

pub use axis::{Axis, Tick};
pub use grid::{Shade, grid, level, ramp, root_level};
pub use histogram::{Bar, histogram};
pub use lines::{Series, lines};

/// A fraction as an SVG length.
pub fn at(fraction: f64) -> String {
    format!("{:.2}%", if fraction.is_finite() { fraction * 100.0 } else { 0.0 })
}

pub struct Frame<'a> {
    /// What it shows, for those who cannot see it.
    pub label: &'a str,
    /// In pixels; a square without.
    pub height: Option<usize>,
    pub x: &'a [Tick],
    /// From the top.
    pub y: &'a [Tick],
    pub has_rules: bool,
}

impl Frame<'_> {
    pub fn around(&self, marks: Markup) -> Markup {
        html! {
            div.plot {
                svg.square[self.height.is_none()] role="img" aria-label=(self.label) height=[self.height] {
                    @for tick in self.y.iter().filter(|_| self.has_rules) {
                        line.rule x2="100%" y1=(at(tick.at)) y2=(at(tick.at)) {}
                    }
                    (marks)
                    @for tick in self.y {
                        text.y.marked[tick.is_marked] x="-7" y=(at(tick.at)) { (tick.label) }
                    }
                    @for tick in self.x {
                        text.x x=(at(tick.at)) y="100%" dy="17" { (tick.label) }
                    }
                }
            }
        }
    }
}

/// Parts of a whole side by side, each a class and a fraction.
pub fn stack(parts: &[(&str, f64)], y: f64, height: f64) -> Markup {
    let starts =
        parts.iter().scan(0.0, |sum, &(_, part)| Some(std::mem::replace(sum, *sum + part)));
    html! {
        @for (&(class, part), start) in parts.iter().zip(starts).filter(|(part, _)| part.1 > 0.0) {
            rect class=(class) x=(at(start)) y=(at(y)) width=(at(part.min(1.0 - start).max(0.0))) height=(at(height)) {}
        }
    }
}

/// A thin bar beside a number that says the same.
pub fn meter(parts: &[(&str, f64)]) -> Markup {
    html! { svg.meter aria-hidden="true" { (stack(parts, 0.0, 1.0)) } }
}

/// Each class with its meaning.
pub fn legend(keys: &[(&str, &str)]) -> Markup {
    html! {
        @for (class, meaning) in keys {
            span.key { svg aria-hidden="true" { rect class=(class) width="100%" height="100%" {} } (meaning) }
        }
    }
}
