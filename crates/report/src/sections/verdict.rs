//! The three sentences, and the figures that they rest on.

use maud::{Markup, html};
use wakeline_model::words::{counted, percent};

use super::{heat, tiles};
use crate::text::{known, name, percent_of, plain, prose, time};
use crate::{Report, Run};

/// Beyond this many runs, their heat maps would make the page too large.
const MAX_MAPS: usize = 8;

fn sentences(run: &Run) -> Markup {
    html! { div.sentences { @for sentence in &run.verdict.sentences { p { (prose(sentence)) } } } }
}

pub fn body(report: &Report, run: &Run) -> Markup {
    let (m, found) = (&run.efficiency.metrics, &run.stragglers);
    let busy = match m.device_parallel_efficiency {
        Some(_) => ("GPUs computing", m.device_parallel_efficiency),
        None => ("Parallel efficiency", m.parallel_efficiency),
    };
    let [a, b] = [found.communication.collectives, found.communication.messages];
    let (waiting, moving) = (a.wait_ns + b.wait_ns, a.transfer_ns + b.transfer_ns);
    let figures = [
        ("Time", time(run.efficiency.amounts.runtime_ns)),
        (busy.0, known(busy.1, percent)),
        ("Median step", known(found.iterations.as_ref(), |steps| time(steps.median_ns))),
        ("Waiting, of communication", percent_of(waiting, waiting + moving)),
    ];
    let warnings: usize = report.runs.iter().map(|run| run.warnings.len()).sum();
    html! {
        p.shape { @if report.runs.len() > 1 { (name(&run.efficiency.name)) ": " } (plain(&run.shape)) }
        div.lead {
            (sentences(run))
            (tiles(&figures))
        }
        @if warnings > 0 {
            p.warning { "These figures come with " a href="#notes" { (counted(warnings, "warning")) } "." }
        }
    }
}

pub fn of_each(report: &Report) -> Markup {
    let has_maps = report.runs.len() <= MAX_MAPS;
    html! {
        @for run in &report.runs {
            article.card {
                h3 { (name(&run.efficiency.name)) }
                p.aside { (plain(&run.shape)) }
                (sentences(run))
                @if let Some(map) = has_maps.then(|| heat::computing(run)).flatten() { figure { (map) } }
            }
        }
        @if !has_maps { p.aside { "Heat maps of each run are drawn for up to " (MAX_MAPS) " runs." } }
    }
}
