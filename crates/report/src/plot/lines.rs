//! Up to four lines on one pair of axes.

use maud::{Markup, html};

use super::{Frame, at};

/// Beyond this many points, dots would hide the line.
const MAX_DOTS: usize = 60;

pub struct Series<'a> {
    pub label: &'a str,
    /// Picks one of four colours and dashes.
    pub style: usize,
    /// Fractions of the frame, with a tooltip. An unknown one breaks the line.
    pub points: Vec<Option<(f64, f64, String)>>,
}

pub fn lines(frame: &Frame, all: &[Series]) -> Markup {
    let shown = || all.iter().filter(|series| series.points.iter().any(Option::is_some));
    let marks = html! {
        @for series in shown().rev() {
            g class={ "series s" (series.style) } {
                @for pair in series.points.windows(2) {
                    @if let [Some((x1, y1, _)), Some((x2, y2, _))] = pair {
                        line x1=(at(*x1)) y1=(at(*y1)) x2=(at(*x2)) y2=(at(*y2)) {}
                    }
                }
                @for (x, y, told) in series.points.iter().flatten().filter(|_| series.points.len() <= MAX_DOTS) {
                    circle cx=(at(*x)) cy=(at(*y)) r="3" { title { (series.label) ": " (told) } }
                }
            }
        }
    };
    html! {
        (frame.around(marks))
        div.legend {
            @for series in shown() {
                span.key {
                    svg class={ "series s" (series.style) } aria-hidden="true" { line x2="100%" y1="50%" y2="50%" {} }
                    (series.label)
                }
            }
        }
    }
}
