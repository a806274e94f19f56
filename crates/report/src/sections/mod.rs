//! The parts of the page, one file for each.

mod communication;
mod durations;
mod efficiency;
mod findings;
mod heat;
mod notes;
mod stragglers;
mod verdict;

use maud::{Markup, html};

use crate::text::prose;
use crate::{Report, Run};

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
    shown(report).efficiency.name.clone()
}

pub fn all(report: &Report) -> Vec<Section> {
    let run = shown(report);
    let all = [
        ("verdict", "Verdict", "Verdict", verdict::body(report, run)),
        ("efficiency", "Efficiency", "Efficiency", efficiency::body(run)),
        ("findings", "Findings", "Findings, by time at stake", findings::body(run)),
        ("ranks", "Ranks", "Ranks over time", heat::body(run)),
        ("stragglers", "Stragglers", "Stragglers and steps", stragglers::body(run)),
        ("kernels", "Kernels", "Kernel durations", durations::body(run)),
        ("communication", "Communication", "Communication", communication::body(run)),
        ("notes", "Notes", "Warnings, notes and clocks", notes::body(report, run)),
    ];
    all.into_iter().map(|(id, short, title, body)| Section { id, short, title, body }).collect()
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
fn bars(rows: impl IntoIterator<Item = (String, Markup, String)>) -> Markup {
    html! {
        div.bars { @for (label, bar, figure) in rows { span { (label) } (bar) span.figure { (figure) } } }
    }
}
