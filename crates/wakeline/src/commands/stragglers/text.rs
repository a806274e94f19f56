//! Stragglers for people.

use wakeline_explain::robust::share;
use wakeline_explain::stragglers::{CriticalPath, Iterations, Straggler, Stragglers};
use wakeline_explain::verdict::{describe, describe_hang, who, who_is_at_fault};
use wakeline_model::text::{one_line, shell_word};

use crate::commands::efficiency::text::{clocks, columns, communication, or_unknown};
use crate::console::paragraph;
use crate::words::{self, counted, duration, percent};

const MAX_SHOWN: usize = 8;
const MAX_ON_PATH: usize = 4;

pub fn render(all: &Stragglers) -> String {
    let mut text = paragraph(&who_is_at_fault(all), "");
    let is_said = |hang| text.replace('\n', " ").contains(&*one_line(&describe_hang(hang)));
    let others: Vec<_> = all.hangs.iter().filter(|hang| !is_said(hang)).collect();
    for hang in others.into_iter().take(MAX_SHOWN) {
        text += &paragraph(&format!("Also, {}.", describe_hang(hang)), "  ");
    }
    for (number, one) in (1..).zip(&all.stragglers).take(MAX_SHOWN) {
        text += &format!("\n{}", straggler(number, one, all.runtime_ns));
    }
    if let Some(more @ 1..) = all.stragglers.len().checked_sub(MAX_SHOWN) {
        text += &format!("\n... and {more} more; `--format json` lists them all\n");
    }
    if !all.exclude.is_empty() {
        text +=
            &format!("\nFor Slurm: --exclude={}\n", shell_word(&one_line(&all.exclude.join(","))));
    }
    text += &match &all.iterations {
        Some(found) => iterations(found),
        None => "\nNo iterations were found, so the run is compared as a whole; --iteration names them.\n".into(),
    };
    if !all.bubbles.is_empty() {
        let rows = all.bubbles.iter().map(|stage| {
            (
                format!("  rank {}", words::some_ranges(&stage.ranks)),
                vec![duration(stage.bubble_ns), percent(stage.share)],
            )
        });
        let head = ("Pipeline bubbles".into(), vec!["Per step".into(), "Share".into()]);
        text += &format!("\n{}", columns(&[head].into_iter().chain(rows).collect::<Vec<_>>()));
    }
    text.extend(all.critical_path.as_ref().map(critical_path));
    text + &communication(&all.communication) + &clocks(&all.clocks)
}

fn steps(numbers: &[usize]) -> String {
    words::some_ranges(&numbers.iter().map(|&step| step as u32).collect::<Vec<_>>())
}

fn straggler(number: usize, one: &Straggler, runtime_ns: i64) -> String {
    let of_run = or_unknown(share(one.lost_ns, runtime_ns), percent);
    let during =
        if one.steps.is_empty() { String::new() } else { format!("step {}; ", steps(&one.steps)) };
    let mut rows = vec![
        ("cost", format!("{} ({of_run} of the run)", duration(one.lost_ns))),
        ("when", format!("{during}from {} to {}", duration(one.from_ns), duration(one.to_ns))),
    ];
    rows.extend(
        one.gpu_uuid.clone().filter(|_| one.suspects.is_empty()).map(|uuid| ("UUID", uuid)),
    );
    rows.extend(one.places.iter().map(|place| {
        (
            place.kind,
            format!(
                "{}: {} against {}",
                place.name,
                duration(place.own_ns),
                duration(place.peer_ns)
            ),
        )
    }));
    rows.extend(one.counters.iter().map(|counter| {
        let others = or_unknown(counter.others, |mean| format!("{mean:.0}"));
        ("counter", format!("{}: {:.0} against {others}", counter.name, counter.mean))
    }));
    let line = |(label, text): (&str, String)| format!("   {label:9}{}\n", one_line(&text));
    paragraph(&format!("{number}. {} {}.", who(one), describe(one)), "")
        + &rows.into_iter().map(line).collect::<String>()
}

fn iterations(found: &Iterations) -> String {
    let source = if found.source == "nvtx" { "the NVTX range" } else { "the repetition of" };
    let mut text = format!("\nSteps, from {source} `{}`\n", one_line(&found.name));
    text += &format!(
        "  {}; set aside: {} as warm-up, {} partial\n  median {}, p99 {}, longest {}\n",
        counted(found.count, "whole step"),
        found.warm_up,
        found.partial,
        duration(found.median_ns),
        duration(found.p99_ns),
        duration(found.max_ns)
    );
    text.extend(
        (!found.outliers.is_empty())
            .then(|| format!("  unusually long: step {}\n", steps(&found.outliers))),
    );
    text
}

fn critical_path(path: &CriticalPath) -> String {
    let whole = path.work_ns + path.transfer_ns;
    let row =
        |label: String, ns: i64| (label, vec![duration(ns), or_unknown(share(ns, whole), percent)]);
    let shown = &path.ranks[..path.ranks.len().min(MAX_ON_PATH)];
    let mut rows: Vec<_> =
        shown.iter().map(|own| row(format!("  on rank {}", own.rank), own.work_ns)).collect();
    let rest = path.work_ns - shown.iter().map(|own| own.work_ns).sum::<i64>();
    rows.extend((rest > 0).then(|| row("  on other ranks".into(), rest)));
    rows.push(row("  in transfers".into(), path.transfer_ns));
    let mut text = format!(
        "\nCritical path, with {} between ranks\n{}",
        counted(path.hops, "hop"),
        columns(&rows)
    );
    if let Some(longest) =
        path.stretches.iter().max_by_key(|stretch| stretch.to_ns - stretch.from_ns)
    {
        let until = longest.until.as_ref().map_or("the end".into(), |name| one_line(name));
        let (from, to) = (duration(longest.from_ns), duration(longest.to_ns));
        text += &format!(
            "  longest stretch: rank {}, from {from} until {until} at {to}\n",
            longest.rank
        );
    }
    text
}
