//! What the rules of `analyze` find, in times that can be ranked beside the verdict's.

use std::collections::BTreeMap;
use std::path::PathBuf;

use wakeline_analysis::{Layout, RULES, Request, Scope, tabulate};
use wakeline_engine::Context;
use wakeline_engine::inputs::{InputOptions, Inputs};
use wakeline_model::text::without_version;
use wakeline_model::{Cell, Result};
use wakeline_report::{Hint, Run};

use crate::options::study::Studying;
use crate::words::{counted, duration};

/// Of one rule.
#[derive(Default)]
struct Found {
    lost_as: String,
    count: i128,
    by_rank: BTreeMap<u32, i128>,
    by_subject: BTreeMap<String, i128>,
}

/// Reads the inputs once more, and adds what that reading left out to the notes.
pub fn add(run: &mut Run, studying: &Studying, context: &Context, paths: &[PathBuf]) -> Result<()> {
    if run.pictures.slack_ns.is_empty() {
        return Ok(());
    }
    let options = InputOptions { force_export: false, ..studying.reading.input_options() };
    let inputs = Inputs::open(context, paths, &options)?;
    let requests = [Request::parse("findings:rows=-1", "rule", RULES, &[])?];
    let time = studying.filter_time.unwrap_or_default();
    let scope = Scope { alignment: studying.reading.alignment(), time, range: None };
    let mut all = BTreeMap::<String, Found>::new();
    let read =
        tabulate(context, inputs, (&requests, &scope, Layout::default()), |_, mut table| {
            let columns =
                ["At Stake (ns)", "Lost As", "Rule", "Count", "Rank", "Subject"].map(|name| {
                    table
                        .columns()
                        .iter()
                        .position(|column| column == name)
                        .expect("findings have it")
                });
            let mut add = |row: &[Cell<'_>]| {
                let [stake, lost_as, rule, count, rank, subject] = columns.map(|at| &row[at]);
                let found = all.entry(text(rule)).or_default();
                (found.lost_as, found.count) = (text(lost_as), found.count + number(count));
                *found.by_rank.entry(number(rank) as u32).or_default() += number(stake);
                *found.by_subject.entry(text(subject)).or_default() += number(stake);
                Ok(())
            };
            table.write(&mut add).map(drop)
        })?;
    let more: Vec<_> = read.tally.sentences().filter(|note| !run.notes.contains(note)).collect();
    run.notes.extend(more.iter().map(|note| format!("for the findings, {note}")));
    let hint = |rule: &&'static wakeline_analysis::Definition| {
        let found = all.get(rule.name)?;
        Some(Hint {
            rule: rule.name,
            title: rule.title.into(),
            at_most_ns: at_most(found, &run.pictures.slack_ns),
            text: describe(found),
            advice: rule.advice.unwrap_or_default().into(),
        })
    };
    run.hints = RULES.iter().filter_map(hint).collect();
    Ok(())
}

fn text(cell: &Cell<'_>) -> String {
    if let Cell::Text(text) = cell { text.to_string() } else { String::new() }
}

fn number(cell: &Cell<'_>) -> i128 {
    match *cell {
        Cell::Id(id) => id.into(),
        Cell::Number { scaled, .. } => scaled,
        _ => 0,
    }
}

/// A rule sums over ranks, and counts a blocked host even while its GPU is busy. But a rank gains
/// no more than its GPUs stand idle or only copy, and the job gains what its mean GPU does.
fn at_most(found: &Found, slack_ns: &BTreeMap<u32, Vec<i64>>) -> i64 {
    let gain = |(rank, &stake): (&u32, &i128)| {
        stake.min(slack_ns.get(rank).into_iter().flatten().map(|&ns| i128::from(ns)).sum())
    };
    let gpus = slack_ns.values().flatten().count();
    (found.by_rank.iter().map(gain).sum::<i128>() / gpus as i128) as i64
}

fn describe(found: &Found) -> String {
    let total = found.by_rank.values().sum::<i128>().try_into().unwrap_or(i64::MAX);
    let subject = found
        .by_subject
        .iter()
        .max_by_key(|&(_, stake)| stake)
        .map(|(name, _)| without_version(name));
    let most = subject.filter(|name| !name.is_empty()).map(|name| format!(", most in `{name}`"));
    format!(
        "{} on {}, with {} in all ({}){}.",
        counted(found.count, "case"),
        counted(found.by_rank.len(), "rank"),
        duration(total),
        found.lost_as,
        most.unwrap_or_default(),
    )
}
