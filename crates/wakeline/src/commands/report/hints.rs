//! What the rules of `analyze` find, in times that can be ranked beside the verdict's.

use std::collections::BTreeMap;
use std::path::PathBuf;

use wakeline_analysis::{Layout, RULES, Request, Scope, tabulate};
use wakeline_engine::inputs::{InputOptions, Inputs};
use wakeline_explain::Study;
use wakeline_explain::pictures::Pictures;
use wakeline_model::{Cell, Result};
use wakeline_report::Hint;

use crate::options::study::Studying;
use crate::summary;
use crate::words::{counted, duration};

/// Of one rule.
#[derive(Default)]
struct Found {
    lost_as: String,
    count: i128,
    by_rank: BTreeMap<u32, i128>,
    by_subject: BTreeMap<String, i128>,
}

/// Reads the inputs once more, and adds what that reading left out to `notes`.
pub fn find(
    studying: &Studying,
    study: &Study,
    paths: &[PathBuf],
    pictures: &Pictures,
    notes: &mut Vec<String>,
) -> Result<Vec<Hint>> {
    if study.capture.devices.is_empty() {
        return Ok(Vec::new());
    }
    let context = study.capture.context;
    let options = InputOptions { force_export: false, ..studying.reading.input_options() };
    let inputs = Inputs::open(context, paths, &options)?;
    let requests = [Request::parse("findings:rows=-1", "rule", RULES, &[])?];
    let time = studying.filter_time.unwrap_or_default();
    let scope = Scope { alignment: studying.reading.alignment(), time, range: None };
    let mut all = BTreeMap::<String, Found>::new();
    let mut run =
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
    run.tally.retain(|loss| study.capture.run.tally.get(loss) == 0);
    notes
        .extend(summary::notes(&run).lines().map(|line| line.replacen("note", "for the rules", 1)));
    let hint = |rule: &&'static wakeline_analysis::Definition| {
        let found = all.get(rule.name)?;
        Some(Hint {
            rule: rule.name,
            title: rule.title.into(),
            at_most_ns: at_most(found, study, pictures),
            text: describe(found),
            advice: rule.advice.unwrap_or_default().into(),
        })
    };
    Ok(RULES.iter().filter_map(hint).collect())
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
fn at_most(found: &Found, study: &Study, pictures: &Pictures) -> i64 {
    let gain = |(rank, &stake): (&u32, &i128)| {
        stake.min(pictures.slack_ns.get(rank).map_or(0, |&ns| ns.into()))
    };
    let users: usize = study.capture.devices.iter().map(|device| device.ranks.len()).sum();
    (found.by_rank.iter().map(gain).sum::<i128>() / users as i128) as i64
}

fn describe(found: &Found) -> String {
    let total = found.by_rank.values().sum::<i128>().try_into().unwrap_or(i64::MAX);
    let subject = found.by_subject.iter().max_by_key(|&(_, stake)| stake).map(|(name, _)| name);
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
