//! What changed from run A to run B.

use maud::{Markup, html};
use wakeline_explain::diff::{Bin, Diff, Kind, Shift, Side, Verdict, WorkerChange, signed_percent};
use wakeline_model::words::counted;

use super::{bars, table, tiles};
use crate::plot::{Axis, Bar, Frame, Series, at, histogram, legend, lines};
use crate::text::{known, label, name, prose, time};

const MAX_ROWS: usize = 8;
const MAX_POINTS: usize = 200;

fn signed(ns: i64) -> String {
    format!("{}{}", if ns > 0 { "+" } else { "" }, time(ns))
}

pub fn body(diff: &Diff) -> Markup {
    let (view, per) = diff.telling();
    let labels = [format!("A{per}"), format!("B{per}")];
    let figures = [
        (&*labels[0], time(view.total.a_ns)),
        (&*labels[1], time(view.total.b_ns)),
        ("Change", signed_percent(view.total.change)),
        ("Noise", known(view.total.noise_ns, |ns| format!("±{}", time(ns)))),
    ];
    let kinds = view.kinds.iter().map(|part| (html! { (prose(&part.name)) }, part.change_ns));
    let parts = view.parts.iter().map(|part| (label(&part.label()), part.change_ns));
    let phases = view.phases.iter().map(|phase| (label(&phase.label()), phase.change_ns));
    html! {
        p.shape { "A is " (name(&diff.a.runs[0])) ", B is " (name(&diff.b.runs[0])) ". Times are those of the mean rank." }
        div.lead {
            div.sentences { @for sentence in &diff.summary { p { (prose(sentence)) } } }
            (tiles(&figures))
        }
        div.columns {
            (changes(&format!("Change by kind{per}"), kinds.collect()))
            (changes(&format!("Change by name{per}"), parts.collect()))
            (changes(&format!("Change by phase{per}"), phases.collect()))
            @if diff.step.is_some() { (steps([&diff.a, &diff.b])) }
        }
        (workers(diff))
        (shifts(diff))
        (facts(diff))
        @for note in &diff.notes { p.note { strong { "Note" } " " (prose(note)) } }
    }
}

/// Bars from the middle, which add up to the whole change.
fn changes(title: &str, mut rows: Vec<(Markup, i64)>) -> Markup {
    rows.retain(|&(_, ns)| ns != 0);
    if rows.len() > MAX_ROWS {
        let rest = rows.split_off(MAX_ROWS - 1);
        rows.push((html! { (counted(rest.len(), "other")) }, rest.iter().map(|(_, ns)| ns).sum()));
    }
    let (least, most) = rows.iter().fold((0, 0), |(a, b), &(_, ns)| (ns.min(a), ns.max(b)));
    let axis = Axis(least as f64, most as f64);
    let row = |(label, ns): (Markup, i64)| {
        let [from, to] = [ns.min(0), ns.max(0)].map(|ns| axis.place(ns as f64));
        let bar = html! {
            svg.meter aria-hidden="true" {
                rect class=(if ns > 0 { "wait" } else { "compute" }) x=(at(from)) width=(at(to - from)) height="100%" {}
                line.zero x1=(at(axis.place(0.0))) x2=(at(axis.place(0.0))) y2="100%" {}
            }
        };
        (label, bar, signed(ns))
    };
    html! { @if !rows.is_empty() { figure.changes { h3 { (title) } (bars(rows.into_iter().map(row))) } } }
}

fn steps(sides: [&Side; 2]) -> Markup {
    let [a, b] = sides.map(|side| side.steps.as_ref().map_or(&[][..], |steps| &steps.steps_ns));
    let count = a.len().max(b.len()).max(1);
    let (x, per_point) = (Axis(-0.5, count as f64 - 0.5), count.div_ceil(MAX_POINTS));
    let y = Axis::upright(a.iter().chain(b).copied().max().unwrap_or(0) as f64);
    let series = |label, style, steps: &[i64]| {
        let point = |(index, own): (usize, &[i64])| {
            let &ns = own.iter().max()?;
            Some((x.place((index * per_point) as f64), y.place(ns as f64), time(ns)))
        };
        Series { label, style, points: steps.chunks(per_point).enumerate().map(point).collect() }
    };
    let (along, up) = (x.ticks(1.0, (1.0, "")), y.times());
    let frame = Frame {
        label: "The steps of both runs",
        height: Some(140),
        x: &along,
        y: &up,
        has_rules: true,
    };
    html! {
        figure {
            h3 { "Step times after the warm-up" }
            @if per_point > 1 { p.about { "A point is the longest of " (per_point) " steps." } }
            (lines(&frame, &[series("A", 0, a), series("B", 1, b)]))
        }
    }
}

fn workers(diff: &Diff) -> Markup {
    let odd: Vec<_> = diff.workers.iter().filter(|one| one.stands_out.is_some()).collect();
    let row = |one: &&WorkerChange| {
        let idle = one.own.change_ns - one.busy.change_ns;
        let cells = [one.busy.change_ns, idle, one.waiting.change_ns, one.transfer.change_ns];
        (prose(&one.label()), cells.map(signed).into())
    };
    html! {
        @if !odd.is_empty() {
            figure {
                h3 { "Ranks that changed unlike the others" @if diff.step.is_some() { ", per step" } }
                (table(&["Rank", "Busy", "Idle", "Waiting", "Transfer"], odd.iter().take(MAX_ROWS).map(row)))
                @if odd.len() > MAX_ROWS { p.aside { "And " (odd.len() - MAX_ROWS) " more." } }
            }
        }
    }
}

fn shifts(diff: &Diff) -> Markup {
    let moved = |one: &&Shift| one.verdict == Verdict::Real || one.shape_changed == Some(true);
    let mut all: Vec<_> =
        diff.shifts.iter().filter(moved).filter(|one| !one.histogram.is_empty()).collect();
    // A call that waits for the GPU only mirrors the kernels.
    all.sort_by_key(|one| one.kind == Kind::Call);
    html! {
        @if !all.is_empty() {
            h3 { "Shifts in duration" }
            div.legend { (legend(&[("compute", "A"), ("wait", "B")])) }
            div.multiples { @for one in all.iter().take(MAX_ROWS) { (shift(one)) } }
            @if all.len() > MAX_ROWS {
                p.aside { "And " (all.len() - MAX_ROWS) " more, which " code { "wakeline diff" } " lists." }
            }
        }
    }
}

fn shift(one: &Shift) -> Markup {
    let ends = [one.histogram[0].from_ns, one.histogram[one.histogram.len() - 1].to_ns];
    let log = |ns: i64| (ns.max(1) as f64).ln();
    let place = |ns| Axis(log(ends[0]), log(ends[1])).place(log(ns));
    let bars = |count: fn(&Bin) -> u64| -> Vec<_> {
        let bar =
            |bin: &Bin| Bar { from: place(bin.from_ns), to: place(bin.to_ns), count: count(bin) };
        one.histogram.iter().map(bar).collect()
    };
    let [a, b] = [&one.a, &one.b].map(|own| known(own.as_ref(), |own| time(own.median_ns)));
    html! {
        figure.histogram {
            h3 { (name(&one.name)) }
            p.aside {
                "median " (a) " → " (b)
                @if let Some([a, b]) = one.launches() { "; launched as " (prose(&a)) " → " (prose(&b)) }
            }
            (histogram(ends, &bars(|bin| bin.a), Some(&bars(|bin| bin.b)), 0.49))
        }
    }
}

fn facts(diff: &Diff) -> Markup {
    let differing: Vec<_> = diff.facts.iter().filter(|fact| fact.differs == Some(true)).collect();
    let list = |values: &Option<Vec<String>>| name(&known(values.as_ref(), |all| all.join(", ")));
    html! {
        @if !differing.is_empty() {
            figure {
                h3 { "Hardware and versions that differ" }
                dl.facts { @for fact in differing { dt { (fact.label) } dd { (list(&fact.a)) " → " (list(&fact.b)) } } }
            }
        }
    }
}
