//! The efficiency trees.

use std::collections::BTreeSet;

use maud::{Markup, html};
use wakeline_explain::efficiency::{Efficiency, trees};
use wakeline_model::words::percent;

use super::lacking;
use crate::Run;
use crate::plot::meter;
use crate::text::{known, prose};

/// Below it, a factor is worth a look.
const GOOD: f64 = 0.8;

pub fn is_low(value: Option<f64>) -> bool {
    value.is_some_and(|value| value < GOOD)
}

/// Why some of the metrics are unknown.
pub fn reasons(runs: &[Efficiency]) -> Markup {
    let all = runs.iter().flat_map(|run| &run.unknown);
    let all: BTreeSet<_> =
        all.filter(|(key, _)| **key != "offload_efficiency").map(|(_, why)| why).collect();
    html! { @for reason in all { p.aside { "n/a: " (prose(reason)) "." } } }
}

pub fn body(run: &Run) -> Markup {
    let own = std::slice::from_ref(&run.efficiency);
    html! {
        p.about { "Each figure is the product of those indented below it. Those under 80% are orange." }
        div.columns {
            @for tree in trees(own) {
                figure {
                    h3 { (tree.title) }
                    @if tree.lines.iter().all(|line| line.values[0].is_none()) {
                        (lacking("The trace holds nothing to measure this by."))
                    } @else {
                        div.bars.tree {
                            @for line in &tree.lines {
                                @let value = line.values[0];
                                span class={ "d" (line.depth) } { (line.label) }
                                (meter(&[(if is_low(value) { "wait" } else { "compute" }, value.unwrap_or(0.0))]))
                                span.figure { (known(value, percent)) }
                            }
                        }
                    }
                }
            }
        }
        (reasons(own))
    }
}
