//! Waiting against transfer, and the matrices.

use maud::{Markup, html};
use wakeline_explain::matches::Totals;
use wakeline_explain::pictures::{Cell, Matrices, Matrix};
use wakeline_model::text::grouped;
use wakeline_model::words::{counted, size};

use super::{bars, lacking, table};
use crate::Run;
use crate::plot::{Frame, Shade, Tick, at, grid, legend, meter, ramp, root_level};
use crate::text::{known, lane, lanes, time};

/// Up to this many rows, each cell has a tooltip.
const MAX_TOOLTIPS: usize = 32;

pub fn body(run: &Run) -> Markup {
    let all = run.stragglers.communication;
    let kinds = [("Collectives", all.collectives), ("Messages", all.messages)];
    let used: Vec<_> =
        kinds.into_iter().filter(|(_, sums)| sums.matched + sums.unmatched > 0).collect();
    if used.is_empty() {
        return lacking(
            "No MPI messages, collectives or NCCL kernels were recorded, so there is no matrix.",
        );
    }
    html! {
        div.columns {
            (totals(&used, run.is_cut))
            @if let Some(all) = &run.pictures.matrices { (awaited(all)) }
        }
        @match &run.pictures.matrices {
            Some(all) if all.waiting.count + all.messages.count + all.collectives.count > 0 => (matrices(all)),
            Some(_) => (lacking("Nothing in this window was matched across ranks, so there is no matrix.")),
            None => (lacking("The trace holds one rank, so there is no matrix.")),
        }
    }
}

fn totals(used: &[(&str, Totals)], is_cut: bool) -> Markup {
    let parts = |sums: &Totals| {
        [
            ("wait", sums.wait_ns),
            ("compute", sums.transfer_ns),
            ("idle", sums.uncertain_ns + sums.unmatched_ns),
        ]
    };
    let total = |sums: &Totals| parts(sums).iter().map(|(_, ns)| ns).sum::<i64>();
    let most = used.iter().map(|(_, sums)| total(sums)).max().unwrap_or(0).max(1) as f64;
    let bar = |(name, sums): &(&str, Totals)| {
        (
            name.to_string(),
            meter(&parts(sums).map(|(class, ns)| (class, ns as f64 / most))),
            time(total(sums)),
        )
    };
    let row = |label: &str, cell: &dyn Fn(&Totals) -> String| {
        (html! { (label) }, used.iter().map(|(_, sums)| cell(sums)).collect())
    };
    let matched = |sums: &Totals, ns: i64| known((sums.matched > 0).then_some(ns), time);
    let rows = [
        row("Waiting for the last to arrive", &|sums| matched(sums, sums.wait_ns)),
        row("Transfer", &|sums| matched(sums, sums.transfer_ns)),
        row("Waits below the clocks' error", &|sums| matched(sums, sums.uncertain_ns)),
        row("Matched", &|sums| grouped(sums.matched)),
        row("Matched by inference", &|sums| grouped(sums.inferred)),
        row("Calls without a match", &|sums| grouped(sums.unmatched)),
        row("Time in those", &|sums| time(sums.unmatched_ns)),
    ];
    let head: Vec<_> =
        ["Summed over ranks"].into_iter().chain(used.iter().map(|&(name, _)| name)).collect();
    html! {
        figure {
            h3 { "Waiting against transfer" }
            @if is_cut { p.about { "Of the whole run, not only of the chosen window." } }
            (bars(used.iter().map(bar)))
            div.legend { (legend(&[("wait", "waiting"), ("compute", "transfer"), ("idle", "unknown")])) }
            (table(&head, rows))
        }
    }
}

fn awaited(all: &Matrices) -> Markup {
    let bar = |&(lane, ns): &(_, u128)| {
        (lanes(lane, lane), meter(&[("wait", ns as f64 / all.awaited[0].1 as f64)]), time(ns))
    };
    html! {
        @if !all.awaited.is_empty() {
            figure {
                h3 { "Most waited for" }
                (bars(all.awaited.iter().map(bar)))
                p.aside { "Summed over the ranks that waited." }
            }
        }
    }
}

struct Kind<'a> {
    id: &'a str,
    title: &'a str,
    about: &'a str,
    /// Between a row's name and a column's.
    verb: &'a str,
    noun: &'a str,
}

fn matrices(all: &Matrices) -> Markup {
    let waiting = Kind {
        id: "waiting",
        title: "Who waits for whom",
        about: "The time that a row waited for a column, the last to arrive.",
        verb: "waited for",
        noun: "wait",
    };
    let messages = Kind {
        id: "messages",
        title: "Bytes in messages",
        about: "What a row sent to a column.",
        verb: "sent to",
        noun: "message",
    };
    let collectives = Kind {
        id: "collectives",
        title: "Bytes in shared collectives",
        about: "The size of the collectives that both were in; routes are not recorded.",
        verb: "shared with",
        noun: "collective",
    };
    let bytes = |amount: u128| size(amount.try_into().unwrap_or(u64::MAX));
    html! {
        div.matrices {
            (matrix(all, &all.waiting, &waiting, "warm", &time))
            (matrix(all, &all.messages, &messages, "cool", &bytes))
            (matrix(all, &all.collectives, &collectives, "cool", &bytes))
        }
        p.aside {
            "Colours are on a square-root scale."
            @if all.per_bin > 1 { " Each row and column holds " (all.per_bin) " ranks, and a cell is their sum." }
        }
    }
}

fn matrix(
    all: &Matrices,
    own: &Matrix,
    kind: &Kind,
    class: &str,
    show: &dyn Fn(u128) -> String,
) -> Markup {
    if own.count == 0 {
        return html! {};
    }
    let (side, most) =
        (all.bins.len(), own.cells.iter().map(|cell| cell.amount).max().unwrap_or(0));
    let shade = |cell: &Cell| match *cell {
        Cell { count: 0, .. } => Shade::Blank,
        Cell { amount: 0, .. } => Shade::Unknown,
        // The palest level would pass for a blank.
        Cell { amount, .. } => root_level((amount as f64 / most as f64).max(0.011)),
    };
    let rows: Vec<Vec<_>> =
        own.cells.chunks(side).map(|row| row.iter().map(shade).collect()).collect();
    let place = |bin: usize| bin as f64 / side as f64;
    let labelled = all.bins.iter().enumerate().step_by(side.div_ceil(8).next_power_of_two());
    let ticks: Vec<_> = labelled
        .map(|(bin, &(first, _))| Tick::new(place(bin) + place(1) / 2.0, lane(first)))
        .collect();
    let who = |bin: usize| lanes(all.bins[bin].0, all.bins[bin].1);
    let told = own.cells.iter().enumerate().filter(|_| side <= MAX_TOOLTIPS);
    let marks = html! {
        (grid(class, &rows))
        @for (index, cell) in told.filter(|(_, cell)| cell.count > 0) {
            @let (row, column) = (index / side, index % side);
            rect.hover.parted x=(at(place(column))) y=(at(place(row))) width=(at(place(1))) height=(at(place(1))) {
                title {
                    (who(row)) " " (kind.verb) " " (who(column)) ": "
                    (known(Some(cell.amount).filter(|&amount| amount > 0), show)) " in " (counted(cell.count, kind.noun))
                }
            }
        }
    };
    html! {
        figure id=(kind.id) {
            h3 { (kind.title) }
            p.about { (kind.about) }
            (Frame { label: kind.title, height: None, x: &ticks, y: &ticks, has_rules: false }.around(marks))
            div.legend {
                @if most > 0 { (ramp(class, "0", &show(most))) }
                @if rows.iter().flatten().any(|&shade| shade == Shade::Unknown) { (legend(&[("unknown", "size n/a")])) }
            }
            @if own.without_size > 0 {
                p.aside { (grouped(own.without_size)) " of " (counted(own.count, kind.noun)) " are empty or have no recorded size." }
            }
        }
    }
}
