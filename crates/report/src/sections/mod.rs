//! The parts of the page, one file for each.

mod communication;
mod diff;
mod durations;
mod efficiency;
mod findings;
mod heat;
mod notes;
mod scaling;
mod stragglers;
mod verdict;

use maud::{Markup, Render, html};
use wakeline_model::words::counted;

use crate::text::prose;
use crate::{Comparison, Report, Run};

pub struct Section {
    pub id: &'static str,
    /// Its name among the links.
    pub short: &'static str,
    pub title: &'static str,
    pub body: Markup,
}

fn shown(report: &Report) -> &Run {
    report.runs.last().expect("a report has a run")
}

pub fn title(report: &Report) -> String {
    let (first, last) = (&report.runs[0].efficiency.name, &shown(report).efficiency.name);
    match report.comparison {
        None => last.clone(),
        Some(Comparison::Diff(_)) => format!("{last} against {first}"),
        Some(Comparison::Scaling { .. }) => {
            format!("Scaling of {}", counted(report.runs.len(), "run"))
        }
    }
}

pub fn all(report: &Report) -> Vec<Section> {
    let run = shown(report);
    let (compared, verdict) = match &report.comparison {
        None => (None, "Verdict"),
        Some(Comparison::Diff(diff)) => {
            (Some(("diff", "Changes", "Changes", diff::body(diff))), "Run B in full")
        }
        Some(Comparison::Scaling { runs, kind, reason }) => (
            Some(("scaling", "Scaling", "Scaling", scaling::body(runs, *kind, reason))),
            "The largest run in full",
        ),
    };
    let others =
        (report.runs.len() > 1).then(|| ("runs", "Runs", "Each run", verdict::of_each(report)));
    let own = [
        ("verdict", "Verdict", verdict, verdict::body(report, run)),
        ("efficiency", "Efficiency", "Efficiency", efficiency::body(run)),
        ("findings", "Findings", "Findings, by time at stake", findings::body(run)),
        ("ranks", "Ranks", "Ranks over time", heat::body(run)),
        ("stragglers", "Stragglers", "Stragglers and steps", stragglers::body(run)),
        ("kernels", "Kernels", "Kernel durations", durations::body(run)),
        ("communication", "Communication", "Communication", communication::body(run)),
        ("notes", "Notes", "Warnings, notes and clocks", notes::body(report, run)),
    ];
    let all = compared.into_iter().chain(others).chain(own);
    all.map(|(id, short, title, body)| Section { id, short, title, body }).collect()
}

/// Stands for what the trace cannot show.
fn lacking(why: &str) -> Markup {
    html! { p.lacking { (prose(why)) } }
}

/// The first column names the row, and the others hold numbers.
fn table<H: AsRef<str>>(
    head: &[H],
    rows: impl IntoIterator<Item = (Markup, Vec<String>)>,
) -> Markup {
    html! {
        div.scrolls tabindex="0" {
            table {
                thead { tr { @for title in head { th scope="col" { (title.as_ref()) } } } }
                tbody {
                    @for (label, cells) in rows {
                        tr { th scope="row" { (label) } @for cell in cells { td { (cell) } } }
                    }
                }
            }
        }
    }
}

/// A label, a bar and a figure in each line.
fn bars(rows: impl IntoIterator<Item = (impl Render, Markup, String)>) -> Markup {
    html! {
        div.bars { @for (label, bar, figure) in rows { span { (label) } (bar) span.figure { (figure) } } }
    }
}

/// A few figures, each below its label.
fn tiles(figures: &[(&str, String)]) -> Markup {
    html! { dl.tiles { @for (label, value) in figures { div { dt { (label) } dd { (value) } } } } }
}
