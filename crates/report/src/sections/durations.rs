//! A histogram for each of the costliest kernels.

use maud::{Markup, html};
use wakeline_explain::pictures::{Durations, Histogram};
use wakeline_model::text::grouped;
use wakeline_model::words::counted;

use super::lacking;
use crate::Run;
use crate::plot::{at, legend};
use crate::text::{name, percent_of, plain, time};

/// One slow call among a million still gets a bar of this part of the height.
const LEAST_HEIGHT: f64 = 0.04;

pub fn body(run: &Run) -> Markup {
    let Some(all) = &run.pictures.durations else {
        return lacking("No kernel was recorded in this window; profile with `--trace=cuda`.");
    };
    let shown: i128 = all.shown.iter().map(|one| one.total_ns).sum();
    let noun = if all.are_kernels { "kernel" } else { "name" };
    html! {
        @if !all.are_kernels { (lacking("No kernel was recorded, so these are MPI calls and useful states.")) }
        p.about {
            @if all.names > all.shown.len() {
                "The " (all.shown.len()) " costliest of " (counted(all.names, noun)) ", with "
                (percent_of(shown, all.total_ns)) " of their time. "
            }
            "Each axis is logarithmic, from the shortest run to the longest. A bar that is not empty is always visible."
        }
        @if let Some(lane) = all.marked {
            div.legend {
                (legend(&[("compute", "all ranks"), ("wait", &format!("the straggler, rank {}, on a scale of its own", lane.rank))]))
            }
        }
        div.multiples { @for one in &all.shown { (histogram(one, all)) } }
    }
}

fn histogram(one: &Histogram, all: &Durations) -> Markup {
    let bins = one.counts.len() as f64;
    let (least, most) = (one.min_ns.max(1) as f64, one.max_ns.max(1) as f64);
    let edge = |bin: f64| time((least * (most / least).powf(bin / bins)).round() as i128);
    // The straggler's bars hang below the axis, where a thousand other ranks cannot hide them.
    let axis = if all.marked.is_some() { 0.72 } else { 1.0 };
    let bars = |counts: &[u64], class: &str, room: f64| {
        let tallest = counts.iter().copied().max().unwrap_or(0) as f64;
        html! {
            @for (bin, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
                @let (bin, height) = (bin as f64, (count as f64 / tallest * room.abs()).max(LEAST_HEIGHT));
                rect class=(class) x=(at(bin / bins)) width=(at(0.85 / bins))
                    y=(at(if room > 0.0 { axis - height } else { axis + 0.02 })) height=(at(height)) {
                    title { (grouped(count)) " from " (edge(bin)) " to " (edge(bin + 1.0)) }
                }
            }
        }
    };
    html! {
        figure.histogram {
            h3 { (name(&one.name)) }
            p.aside {
                (percent_of(one.total_ns, all.total_ns)) " · " (grouped(one.count)) " × "
                (time(one.total_ns / i128::from(one.count)))
            }
            svg role="img" aria-label={ "Durations of " (plain(&one.name)) } height="76" {
                line.rule x2="100%" y1=(at(axis)) y2=(at(axis)) {}
                (bars(&one.counts, "compute", axis))
                (bars(&one.marked, "wait", axis - 0.98))
            }
            div.ends { span { (time(one.min_ns)) } span { (edge(bins / 2.0)) } span { (time(one.max_ns)) } }
        }
    }
}
