//! Stragglers, hangs, step times, the critical path and pipeline bubbles.

use maud::{Markup, html};
use wakeline_explain::robust::share;
use wakeline_explain::stragglers::{Bubble, CriticalPath, Iterations, Straggler};
use wakeline_explain::verdict::{describe, describe_hang, who, who_is_at_fault};
use wakeline_model::text::shell_word;
use wakeline_model::words::{counted, percent, some_ranges};

use super::{bars, lacking, table};
use crate::Run;
use crate::plot::{Axis, Frame, at, legend, meter};
use crate::text::{known, name, percent_of, plain, prose, time};

const MAX_CARDS: usize = 3;
const MAX_SHOWN: usize = 16;
const MAX_ON_PATH: usize = 5;
const MAX_BARS: usize = 200;
const MAX_STAGES: usize = 64;

pub fn body(run: &Run) -> Markup {
    let all = &run.stragglers;
    let more = |count: usize, noun| {
        html! {
            @if count > MAX_SHOWN {
                p.aside { "And " (counted(count - MAX_SHOWN, noun)) ", which " code { "wakeline stragglers --format json" } " lists." }
            }
        }
    };
    let line = |one: &Straggler| {
        let uuid = one.gpu_uuid.as_deref().filter(|_| one.suspects.is_empty());
        (
            html! { (sentence(one)) @if let Some(uuid) = uuid { br; (name(uuid)) } },
            vec![time(one.lost_ns)],
        )
    };
    let exclude: Vec<_> = all.exclude.iter().map(|host| plain(host)).collect();
    html! {
        @if all.stragglers.is_empty() && all.hangs.is_empty() { p { (prose(&who_is_at_fault(all))) } }
        @for hang in all.hangs.iter().take(MAX_SHOWN) {
            p.warning { strong { "Hang: " } (prose(&describe_hang(hang))) "." }
        }
        (more(all.hangs.len(), "more hang"))
        @for one in all.stragglers.iter().take(MAX_CARDS) { (straggler(one, all.runtime_ns)) }
        @if all.stragglers.len() > MAX_CARDS {
            (table(&["Other stragglers", "Cost"], all.stragglers.iter().take(MAX_SHOWN).skip(MAX_CARDS).map(line)))
        }
        (more(all.stragglers.len(), "more straggler"))
        @if !exclude.is_empty() {
            p { "For Slurm: " code.whole { "--exclude=" (shell_word(&exclude.join(","))) } }
        }
        @match &all.iterations {
            Some(found) => (steps(found)),
            None => (lacking("No iterations were found, so the run is compared as a whole; `--iteration` names them.")),
        }
        div.columns {
            @if let Some(path) = &all.critical_path { (critical_path(path)) }
            @if !all.bubbles.is_empty() { (bubbles(&all.bubbles)) }
        }
    }
}

fn step_list(steps: &[usize]) -> String {
    some_ranges(&steps.iter().map(|&step| step as u32).collect::<Vec<_>>())
}

fn sentence(one: &Straggler) -> Markup {
    prose(&format!("{} {}", who(one), describe(one)))
}

fn straggler(one: &Straggler, runtime_ns: i64) -> Markup {
    let places = one.places.iter().map(|place| {
        (
            html! { (place.kind) " " (name(&place.name)) },
            vec![time(place.own_ns), time(place.peer_ns)],
        )
    });
    let counters = one.counters.iter().map(|counter| {
        let whole = |mean: f64| format!("{mean:.0}");
        (name(&counter.name), vec![whole(counter.mean), known(counter.others, whole)])
    });
    html! {
        article.card {
            h3 { (sentence(one)) }
            div.columns {
                dl.facts {
                    dt { "Cost" } dd { (time(one.lost_ns)) ", " (percent_of(one.lost_ns, runtime_ns)) " of the run" }
                    dt { "When" } dd {
                        @if !one.steps.is_empty() { "step " (step_list(&one.steps)) "; " }
                        "from " (time(one.from_ns)) " to " (time(one.to_ns))
                    }
                    @if one.suspects.is_empty() {
                        dt { "Host" } dd { (name(&known(one.host.as_deref(), String::from))) }
                        @if let Some(uuid) = &one.gpu_uuid { dt { "UUID" } dd { (name(uuid)) } }
                    }
                }
                @if one.places.len() + one.counters.len() > 0 {
                    (table(&["Where", "This rank", "Its peers"], places.chain(counters)))
                }
            }
        }
    }
}

fn steps(found: &Iterations) -> Markup {
    let (count, per_bar) = (found.steps_ns.len(), found.steps_ns.len().div_ceil(MAX_BARS).max(1));
    let y = Axis::upright(found.steps_ns.iter().copied().max().unwrap_or(0) as f64);
    let x = Axis(-0.5, count as f64 - 0.5);
    let bar = |(index, own): (usize, &[i64])| {
        let (step, &ns) =
            (index * per_bar..).zip(own).max_by_key(|&(_, ns)| ns).expect("a chunk is not empty");
        let class = match () {
            () if step < found.warm_up => "idle",
            () if found.outliers.binary_search(&step).is_ok() => "wait",
            () => "compute",
        };
        let (top, width) = (y.place(ns as f64), own.len() as f64 / count as f64);
        let left = (index * per_bar) as f64 / count as f64 + width * 0.1;
        html! {
            rect class=(class) x=(at(left)) y=(at(top)) width=(at(width * 0.8)) height=(at(1.0 - top)) {
                title { "step " (step) ": " (time(ns)) }
            }
        }
    };
    let marks = html! { @for chunk in found.steps_ns.chunks(per_bar).enumerate() { (bar(chunk)) } };
    let (x, y) = (x.ticks(1.0, (1.0, "")), y.times());
    html! {
        figure #steps {
            h3 { "Step times" }
            p.about {
                (counted(found.count, "whole step")) " from "
                (if found.source == "nvtx" { "the NVTX range " } else { "the repetition of " }) (name(&found.name))
                ", each the median over the ranks"
                @if found.partial > 0 { "; " (found.partial) " partial set aside" }
                (if found.warm_up > 0 { ". After the warm-up: median " } else { ". Median " })
                (time(found.median_ns)) ", p99 " (time(found.p99_ns)) ", longest " (time(found.max_ns)) "."
                @if !found.outliers.is_empty() { " Unusually long: step " (step_list(&found.outliers)) "." }
                @if per_bar > 1 { " A bar is the longest of " (per_bar) " steps." }
            }
            (Frame { label: "The length of each step", height: Some(130), x: &x, y: &y, has_rules: true }.around(marks))
            @if found.warm_up + found.outliers.len() > 0 {
                div.legend { (legend(&[("compute", "usual"), ("wait", "unusually long"), ("idle", "warm-up")])) }
            }
        }
    }
}

fn critical_path(path: &CriticalPath) -> Markup {
    let whole = path.work_ns + path.transfer_ns;
    let row = |label: String, class: &str, ns: i64| {
        let bar = meter(&[(class, share(ns, whole).unwrap_or(0.0))]);
        (label, bar, format!("{} · {}", time(ns), percent_of(ns, whole)))
    };
    let shown = &path.ranks[..path.ranks.len().min(MAX_ON_PATH)];
    let rest = path.work_ns - shown.iter().map(|own| own.work_ns).sum::<i64>();
    let rows = (shown.iter().map(|own| row(format!("rank {}", own.rank), "compute", own.work_ns)))
        .chain((rest > 0).then(|| row("other ranks".into(), "idle", rest)))
        .chain([row("transfers".into(), "wait", path.transfer_ns)]);
    let longest = path.stretches.iter().max_by_key(|stretch| stretch.to_ns - stretch.from_ns);
    html! {
        figure #path {
            h3 { "Critical path" }
            p.about { "The chain of work that decides the run's length, with " (counted(path.hops, "hop")) " between ranks." }
            (bars(rows))
            @if let Some(longest) = longest {
                p.aside {
                    "Longest stretch: rank " (longest.rank) ", from " (time(longest.from_ns)) " until "
                    @match &longest.until { Some(until) => (name(until)), None => "the end" }
                    " at " (time(longest.to_ns)) "."
                }
            }
        }
    }
}

fn bubbles(stages: &[Bubble]) -> Markup {
    let row = |stage: &Bubble| {
        let figure = format!("{} · {}", time(stage.bubble_ns), percent(stage.share));
        (format!("rank {}", some_ranges(&stage.ranks)), meter(&[("wait", stage.share)]), figure)
    };
    html! {
        figure #bubbles {
            h3 { "Pipeline bubbles" }
            p.about { "The part of a step in which a stage has nothing to compute." }
            (bars(stages.iter().take(MAX_STAGES).map(row)))
            @if stages.len() > MAX_STAGES { p.aside { "And " (counted(stages.len() - MAX_STAGES, "more stage")) "." } }
        }
    }
}
