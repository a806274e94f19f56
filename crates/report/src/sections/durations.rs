//! A histogram for each of the costliest kernels.

use maud::{Markup, html};
use wakeline_explain::pictures::{Durations, Histogram};
use wakeline_model::text::grouped;
use wakeline_model::words::counted;

use super::lacking;
use crate::Run;
use crate::plot::{Bar, histogram, legend};
use crate::text::{name, percent_of, time};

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
        div.multiples { @for one in &all.shown { (figure(one, all)) } }
    }
}

fn figure(one: &Histogram, all: &Durations) -> Markup {
    let bars = |counts: &[u64]| -> Vec<_> {
        let edge = |bin: usize| bin as f64 / counts.len() as f64;
        let bar = |(bin, &count)| Bar { from: edge(bin), to: edge(bin + 1), count };
        counts.iter().enumerate().map(bar).collect()
    };
    // The straggler's bars hang below the axis, where a thousand other ranks cannot hide them.
    let below = all.marked.map(|_| bars(&one.marked));
    html! {
        figure.histogram {
            h3 { (name(&one.name)) }
            p.aside {
                (percent_of(one.total_ns, all.total_ns)) " · " (grouped(one.count)) " × "
                (time(one.total_ns / i128::from(one.count)))
            }
            (histogram([one.min_ns, one.max_ns], &bars(&one.counts), below.as_deref(), 0.7))
        }
    }
}
