//! Runs of different sizes against the smallest.

use maud::{Markup, html};
use wakeline_explain::efficiency::{Efficiency, Line, Scaling, Tree, trees};
use wakeline_model::text::grouped;
use wakeline_model::words::{counted, percent};

use super::efficiency::{is_low, reasons};
use super::{lacking, tiles};
use crate::plot::{Axis, Frame, Series, Tick, lines};
use crate::text::{known, name, time};

const MAX_LABELS: usize = 8;
/// A table of more runs would not fit on paper.
const MAX_COLUMNS: usize = 8;

/// What the runs are sized by: GPUs if all have some.
struct Sizes {
    noun: &'static str,
    counts: Vec<usize>,
    on_gpus: bool,
}

impl Sizes {
    fn of(runs: &[Efficiency]) -> Self {
        let on_gpus = runs.iter().all(|run| run.devices > 0);
        let has_threads = runs.iter().any(|run| run.threads > run.ranks);
        let count =
            |run: &Efficiency| if on_gpus { run.devices } else { run.threads.max(run.ranks) };
        let noun = if on_gpus {
            "GPU"
        } else if has_threads {
            "thread"
        } else {
            "rank"
        };
        Self { noun, counts: runs.iter().map(count).collect(), on_gpus }
    }

    fn ideal(&self) -> Vec<Option<f64>> {
        self.counts.iter().map(|&count| Some(count as f64 / self.counts[0] as f64)).collect()
    }

    /// Runs are evenly spaced, so that those of one size stay apart.
    fn plot(&self, label: &str, all: &[(&str, usize, &[Option<f64>])], is_share: bool) -> Markup {
        let most =
            all.iter().flat_map(|(.., values)| values.iter().flatten()).fold(1.0, |a, &b| b.max(a));
        let (x, y) = (Axis(-0.25, self.counts.len() as f64 - 0.75), Axis::upright(most));
        let tick =
            |(at, &count): (usize, &usize)| Tick::new(x.place(at as f64), grouped(count as u64));
        let every = self.counts.len().div_ceil(MAX_LABELS);
        let along: Vec<_> = self.counts.iter().enumerate().step_by(every).map(tick).collect();
        let up = y.ticks(0.01, if is_share { (0.01, "%") } else { (1.0, "×") });
        let point = |(at, value): (usize, &Option<f64>)| {
            let told = if is_share { percent((*value)?) } else { times((*value)?) };
            Some((x.place(at as f64), y.place((*value)?), told))
        };
        let series = all.iter().map(|&(label, style, values)| Series {
            label,
            style,
            points: values.iter().enumerate().map(point).collect(),
        });
        let frame = Frame { label, height: Some(200), x: &along, y: &up, has_rules: true };
        html! {
            figure { h3 { (label) ", by " (self.noun) "s" } (lines(&frame, &series.collect::<Vec<_>>())) }
        }
    }
}

fn times(ratio: f64) -> String {
    format!("{ratio:.2}×")
}

pub fn body(runs: &[Efficiency], kind: Scaling, reason: &str) -> Markup {
    let (sizes, trees, last) = (Sizes::of(runs), trees(runs), runs.len() - 1);
    let (tree, ideal) = (&trees[usize::from(sizes.on_gpus)], sizes.ideal());
    let speedups: Vec<_> = runs.iter().map(|run| run.metrics.speedup).collect();
    let kind = match kind {
        Scaling::Strong => "Strong scaling",
        Scaling::Weak => "Weak scaling",
        Scaling::Given => "Scaling by the given work",
    };
    let global = &tree.lines[0];
    let factors = tree.lines.iter().filter(|line| line.depth == 1);
    let factors: Vec<_> = [global]
        .into_iter()
        .chain(factors)
        .zip(0..4)
        .map(|(line, style)| (line.label, style, &line.values[..]))
        .collect();
    let figures = [
        ("Time, smallest run", time(runs[0].amounts.runtime_ns)),
        ("Time, largest run", time(runs[last].amounts.runtime_ns)),
        ("Speedup", known(speedups[last], times)),
        (global.label, known(global.values[last], percent)),
    ];
    html! {
        p.shape { (kind) " (" (reason) ")" }
        div.lead {
            div.sentences {
                p {
                    "From " (grouped(sizes.counts[0] as u64)) " to " (counted(sizes.counts[last], sizes.noun))
                    ", the speedup is " (known(speedups[last], times)) " of an ideal " (known(ideal[last], times)) "."
                }
                p { (global.label) " goes " (from_to(global)) "." }
                @if let Some((path, line)) = falls_most(tree) {
                    p { "The factor that falls most is " (path) ", " (from_to(line)) "." }
                }
            }
            (tiles(&figures))
        }
        div.columns {
            (sizes.plot("Speedup", &[("measured", 0, &speedups), ("ideal", 2, &ideal)], false))
            @if global.values.iter().any(Option::is_some) {
                (sizes.plot("Efficiency", &factors, true))
            } @else {
                (lacking("The traces hold nothing to measure efficiency by."))
            }
        }
        @for from in (0..runs.len()).step_by(MAX_COLUMNS) {
            (table(runs, &trees, from..runs.len().min(from + MAX_COLUMNS)))
        }
        (reasons(runs))
    }
}

fn from_to(line: &Line) -> String {
    let [from, to] = [0, line.values.len() - 1].map(|at| known(line.values[at], percent));
    format!("from {from} to {to}")
}

/// Of the factors that have no known factors of their own, with its parent's name before its own.
fn falls_most(tree: &Tree) -> Option<(String, &Line)> {
    let kept =
        |line: &Line| Some((*line.values.last()?)? / line.values[0].filter(|&first| first > 0.0)?);
    let known: Vec<_> = tree.lines.iter().filter_map(|line| Some((line, kept(line)?))).collect();
    let is_leaf = |&at: &usize| {
        known[at].0.depth > 0
            && known.get(at + 1).is_none_or(|next| next.0.depth <= known[at].0.depth)
    };
    let at = (0..known.len()).filter(is_leaf).min_by(|&a, &b| known[a].1.total_cmp(&known[b].1))?;
    let (line, kept) = known[at];
    let parent = known[..at].iter().rev().find(|(other, _)| other.depth < line.depth)?.0;
    (kept < 0.995).then(|| (format!("{} › {}", parent.label, line.label), line))
}

fn table(all: &[Efficiency], trees: &[Tree], shown: std::ops::Range<usize>) -> Markup {
    let runs = &all[shown.clone()];
    let row = |label: &str, cell: fn(&Efficiency) -> String| {
        html! { tr { th scope="row" { (label) } @for run in runs { td { (cell(run)) } } } }
    };
    let has_values =
        |tree: &&Tree| tree.lines.iter().flat_map(|line| &line.values).any(Option::is_some);
    html! {
        div.scrolls tabindex="0" {
            table.runs {
                thead { tr { th scope="col" { "Run" } @for run in runs { th scope="col" { (name(&run.name)) } } } }
                tbody {
                    (row("Ranks", |run| grouped(run.ranks as u64)))
                    @if all.iter().any(|run| run.threads > run.ranks) { (row("Threads", |run| grouped(run.threads as u64))) }
                    @if all.iter().any(|run| run.devices > 0) { (row("GPUs", |run| grouped(run.devices as u64))) }
                    (row("Time", |run| time(run.amounts.runtime_ns)))
                    (row("Speedup", |run| known(run.metrics.speedup, times)))
                    @for tree in trees.iter().filter(has_values) {
                        tr.group { th colspan=(runs.len() + 1) { (tree.title) } }
                        @for line in &tree.lines {
                            tr {
                                th scope="row" { span class={ "d" (line.depth) } { (line.label) } }
                                @for &value in &line.values[shown.clone()] { td.low[is_low(value)] { (known(value, percent)) } }
                            }
                        }
                    }
                }
            }
        }
    }
}
