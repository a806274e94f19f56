//! What was dropped, inferred or corrected.

use maud::{Markup, html};
use wakeline_explain::matches::HostClock;
use wakeline_model::words::counted;

use super::table;
use crate::text::{known, name, prose, time};
use crate::{Report, Run};

/// Of each kind, so that thousands of bad inputs cannot swell the page.
const MAX_LINES: usize = 200;
const MAX_CLOCKS: usize = 8;

pub fn body(report: &Report, run: &Run) -> Markup {
    let list = |class: &str, noun: &str, lines: Vec<(&Run, &String)>| {
        html! {
            @for (run, line) in lines.iter().take(MAX_LINES) {
                li class=(class) {
                    strong { (noun) } " "
                    @if report.runs.len() > 1 { (name(&run.efficiency.name)) ": " }
                    (prose(line))
                }
            }
            @if lines.len() > MAX_LINES {
                li class=(class) { "And " (lines.len() - MAX_LINES) " more, which the command printed." }
            }
        }
    };
    let of_runs = |lines: fn(&Run) -> &Vec<String>| {
        report.runs.iter().flat_map(move |run| lines(run).iter().map(move |line| (run, line)))
    };
    let warnings: Vec<_> = of_runs(|run| &run.warnings).collect();
    let notes: Vec<_> = of_runs(|run| &run.notes).collect();
    html! {
        @if warnings.is_empty() && notes.is_empty() {
            p { "There are no warnings, and no event was dropped." }
        } @else {
            ul.notes { (list("warning", "Warning", warnings)) (list("note", "Note", notes)) }
        }
        (clocks(&run.efficiency.clocks))
    }
}

fn clocks(all: &[HostClock]) -> Markup {
    let [reference, others @ ..] = all else { return html! {} };
    if others.is_empty() {
        return html! { p.aside { "All ranks share one clock, so none was corrected." } };
    }
    let mut shown: Vec<_> = others.iter().collect();
    if others.len() > MAX_CLOCKS {
        // An unknown error is the worst.
        shown.sort_by_key(|clock| std::cmp::Reverse(clock.error_ns.unwrap_or(i64::MAX)));
        shown.truncate(MAX_CLOCKS);
    }
    let row = |clock: &&HostClock| {
        let [offset, error, bound] =
            [clock.offset_ns, clock.error_ns, clock.bound_ns].map(|ns| known(ns, time));
        let drift = known(clock.drift_ppm, |ppm| format!("{ppm:.1} ppm"));
        let pieces =
            if clock.pieces > 1 { format!(", {} pieces", clock.pieces) } else { String::new() };
        (
            name(&clock.host),
            vec![offset, drift, error, bound, clock.method.replace('_', " ") + &pieces],
        )
    };
    html! {
        figure #clocks {
            h3 { "Clocks" }
            p.about { "Each host's correction against " (name(&reference.host)) ". All plots use the corrected clocks." }
            (table(&["Host", "Offset", "Drift", "Error", "Bound", "Method"], shown.iter().map(row)))
            @if others.len() > shown.len() {
                p.aside { "And " (counted(others.len() - shown.len(), "host")) " with no larger an error." }
            }
        }
    }
}
