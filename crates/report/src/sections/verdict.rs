//! The three sentences, and the figures that they rest on.

use maud::{Markup, html};
use wakeline_model::words::{counted, percent};

use crate::text::{known, percent_of, plain, prose, time};
use crate::{Report, Run};

pub fn sentences(run: &Run) -> Markup {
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
    let tiles = [
        ("Time", time(run.efficiency.amounts.runtime_ns)),
        (busy.0, known(busy.1, percent)),
        ("Median step", known(found.iterations.as_ref(), |steps| time(steps.median_ns))),
        ("Communication that is waiting", percent_of(waiting, waiting + moving)),
    ];
    let warnings: usize = report.runs.iter().map(|run| run.warnings.len()).sum();
    html! {
        p.shape { (plain(&run.shape)) }
        div.lead {
            (sentences(run))
            dl.tiles { @for (label, value) in tiles { div { dt { (label) } dd { (value) } } } }
        }
        @if warnings > 0 {
            p.warning { "These figures come with " a href="#notes" { (counted(warnings, "warning")) } "." }
        }
    }
}
