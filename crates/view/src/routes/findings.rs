//! What the verdict, the search for stragglers and the rules find, each with a place to zoom to.

use serde::Serialize;
use wakeline_analysis::RULES;
use wakeline_explain::efficiency::Efficiency;
use wakeline_explain::stragglers::Stragglers;
use wakeline_explain::verdict::{Site, Verdict};
use wakeline_explain::{Span, Study};
use wakeline_model::text::without_version;
use wakeline_model::words::{counted, duration};
use wakeline_model::{Cell, Result};

use super::scope::{Interval, short};
use super::{explain, table};
use crate::index::Index;
use crate::studio::{Desk, desk};

const MAX_OF_A_KIND: usize = 10;
const MAX_TEXT_CHARS: usize = 2000;

#[derive(Serialize)]
struct Target {
    from: i64,
    to: i64,
    node: Option<u32>,
}

#[derive(Serialize)]
struct Finding {
    group: &'static str,
    title: String,
    text: String,
    advice: String,
    lost_ns: Option<i64>,
    target: Option<Target>,
}

#[derive(Serialize)]
pub struct Findings {
    sentences: [String; 3],
    findings: Vec<Finding>,
    notes: Vec<String>,
}

/// The timeline shows each rank on its own clock, which is how `span` is given.
fn target(index: &Index, span: Span, node: Option<u32>) -> Option<Target> {
    Some(Target { from: span.start - index.origin, to: span.end - index.origin, node })
}

fn target_of(study: &Study, index: &Index, site: Option<Site>) -> Option<Target> {
    let Some(Site { rank, device, span }) = site else {
        return target(index, study.window.span, None);
    };
    let own = (0..study.capture.rank_count()).find(|&at| study.capture.number(at) == rank)?;
    let [start, end] = [span.start, span.end.min(study.window.span.end)]
        .map(|time| study.matches.clocks.own_time(own, time));
    target(index, Span::new(start, end), index.place(rank, device))
}

fn slow_steps(index: &Index, found: &Stragglers) -> Vec<Finding> {
    let Some(steps) = &found.iterations else { return Vec::new() };
    let mut slow = steps.outliers.clone();
    slow.sort_by_key(|&step| std::cmp::Reverse(steps.steps_ns[step]));
    let finding = |&step: &usize| Finding {
        group: "iteration",
        title: format!("Step {step} is slow"),
        text: format!(
            "This `{}` takes {}, and the usual one {}.",
            steps.name,
            duration(steps.steps_ns[step]),
            duration(steps.median_ns)
        ),
        advice: String::new(),
        lost_ns: Some(steps.steps_ns[step] - steps.median_ns),
        target: steps.spans[step].and_then(|span| target(index, span, None)),
    };
    slow.iter().take(MAX_OF_A_KIND).map(finding).collect()
}

fn longest_wait(study: &Study, index: &Index) -> Option<Finding> {
    let Study { capture, matches, window } = study;
    let ops = matches
        .skeleton
        .actors
        .iter()
        .flat_map(|actor| actor.ops.iter().map(move |op| (actor.rank, op)));
    let inside = ops.filter(|(rank, op)| {
        (window.span.start..window.span.end).contains(&matches.clocks.time(*rank, op.span.start))
    });
    let (rank, op) = inside.rev().max_by_key(|(_, op)| op.wait_ns)?;
    let cause = capture.number(matches.skeleton.actors[op.cause()?.actor as usize].rank);
    let (number, name) = (capture.number(rank), capture.text(op.name));
    (op.wait_ns > 0).then(|| Finding {
        group: "verdict",
        title: "The longest wait".into(),
        text: format!("Rank {number} waits {} for rank {cause} in `{name}`.", duration(op.wait_ns)),
        advice: "Look at what the late rank does meanwhile.".into(),
        lost_ns: Some(op.wait_ns),
        target: target(index, op.span, index.place(cause, None)),
    })
}

/// The table is ranked, so a rule's first row has its worst rank and subject.
fn is_first_of_rule(table: &table::Table, cells: &[Cell<'_>]) -> bool {
    let at = table.column("Rule");
    table.rows.iter().all(|row| row[at].as_deref().map(Cell::text).as_ref() != Some(&cells[at]))
}

fn rules(index: &Index, table: &table::Table) -> Result<Vec<Finding>> {
    let mut all = Vec::<Finding>::new();
    for row in &table.rows {
        let cell = |name: &str| row[table.column(name)].as_deref().unwrap_or_default();
        let [stake, count, rank, start] = ["At Stake (ns)", "Count", "Rank", "Start (ns)"]
            .map(|name| cell(name).parse::<i64>().unwrap_or(0));
        let Some(rule) = RULES.iter().find(|rule| rule.name == cell("Rule")) else { continue };
        // The table has the start of the worst case. If that is an event, the index has its end.
        let (node, from) = (index.place(rank as u32, None), start);
        let mut to = None;
        for lane in index.lanes_below(node.as_slice()) {
            index.scan(lane, &(from..from + 1), |_, entry| {
                to = to.or((index.name(entry.name) == without_version(cell("Subject")))
                    .then_some(entry.end));
            })?;
        }
        let subject = Some(without_version(cell("Subject"))).filter(|name| !name.is_empty());
        all.push(Finding {
            group: "rule",
            title: rule.title.into(),
            text: format!(
                "Worst on rank {rank}: {}{}, with {} in all ({}). The gain may be far less.",
                counted(count, "case"),
                subject.map_or(String::new(), |name| format!(" in `{name}`")),
                duration(stake),
                cell("Lost As"),
            ),
            advice: cell("Advice").into(),
            lost_ns: Some(stake),
            target: Some(Target { from, to: to.unwrap_or(from + stake / count.max(1)), node }),
        });
    }
    Ok(all)
}

pub fn answer(desks: &mut [Desk], interval: Interval) -> Result<Findings> {
    let desk = desk(desks, interval.run)?;
    let (index, name) = (&desk.shown.index, &desk.source.subject.name);
    let study = desk.study(interval.filter(index.origin))?;
    let stragglers = Stragglers::of(study, None)?;
    let Verdict { sentences, findings } = Verdict::of(&Efficiency::of(study, name)?, &stragglers);
    let shown = findings.into_iter().map(|one| Finding {
        group: match one.key {
            "hang" => "hang",
            _ if one.site.is_some() => "straggler",
            _ => "verdict",
        },
        target: target_of(study, index, one.site),
        title: one.title,
        text: one.text,
        advice: one.advice,
        lost_ns: one.lost_ns,
    });
    let mut findings: Vec<_> =
        shown.chain(longest_wait(study, index)).chain(slow_steps(index, &stragglers)).collect();
    let (notes, has_gpu) = (explain::notes(study), !study.capture.devices.is_empty());
    if has_gpu {
        let request = table::Request { interval, report: "findings:rows=-1".into(), by: None };
        findings.extend(rules(index, &table::rows_that(desks, request, is_first_of_rule)?)?);
    }
    let cut = |text: &str| short(text, MAX_TEXT_CHARS).to_string();
    findings.iter_mut().for_each(|one| {
        (one.title, one.text, one.advice) = (cut(&one.title), cut(&one.text), cut(&one.advice))
    });
    Ok(Findings { sentences: sentences.map(|text| cut(&text)), findings, notes })
}
