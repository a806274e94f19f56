//! One or two histograms of durations on a logarithmic axis, back to back.

use maud::{Markup, html};
use wakeline_model::text::grouped;

use super::at;
use crate::text::time;

/// One slow call among a million still gets a bar of this part of the height.
const LEAST_HEIGHT: f64 = 0.04;

pub struct Bar {
    /// Fractions of the axis.
    pub from: f64,
    pub to: f64,
    pub count: u64,
}

/// Each side has a scale of its own. With bars below, those above get `upper` of the height.
pub fn histogram(ends_ns: [i64; 2], above: &[Bar], below: Option<&[Bar]>, upper: f64) -> Markup {
    let [least, most] = ends_ns.map(|ns| ns.max(1) as f64);
    let edge = |place: f64| time((least * (most / least).powf(place)).round() as i128);
    let axis = if below.is_some() { upper } else { 1.0 };
    let side = |bars: &[Bar], class: &str, room: f64| {
        let tallest = bars.iter().map(|bar| bar.count).max().unwrap_or(0) as f64;
        html! {
            @for bar in bars.iter().filter(|bar| bar.count > 0) {
                @let height = (bar.count as f64 / tallest * room.abs()).max(LEAST_HEIGHT);
                rect class=(class) x=(at(bar.from)) width=(at(((bar.to - bar.from) * 0.85).max(0.005)))
                    y=(at(if room > 0.0 { axis - height } else { axis + 0.02 })) height=(at(height)) {
                    title { (grouped(bar.count)) " from " (edge(bar.from)) " to " (edge(bar.to)) }
                }
            }
        }
    };
    let [from, to] = ends_ns.map(time);
    html! {
        svg role="img" aria-label={ "Durations from " (from) " to " (to) } height="76" {
            line.rule x2="100%" y1=(at(axis)) y2=(at(axis)) {}
            (side(above, "compute", axis))
            (side(below.unwrap_or_default(), "wait", axis - 0.98))
        }
        div.ends { span { (from) } span { (edge(0.5)) } span { (to) } }
    }
}
