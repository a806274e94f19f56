//! The panels that rest on matched communication.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wakeline_engine::timeline::TimeFilter;
use wakeline_explain::Study;
use wakeline_explain::diff::{CONFIDENCE, Diff, Profile, Subject};
use wakeline_explain::efficiency::{Efficiency, trees};
use wakeline_explain::pictures::{Lane, Matrices, Matrix};
use wakeline_model::{Error, Result};

use super::scope::Interval;
use crate::studio::{Desk, desk};
use crate::talks::Talks;

/// A clock's correction is given at so many times.
const CLOCK_POINTS: i64 = 64;

/// What makes a study's figures doubtful, and what it left out.
pub fn notes(study: &Study) -> Vec<String> {
    study.warnings().into_iter().chain(study.window.notes.iter().cloned()).collect()
}

/// The page does not ask for this itself: the routes that need the matches do.
pub fn talks(desks: &mut [Desk], Interval { run, .. }: Interval) -> Result<()> {
    let desk = desk(desks, run)?;
    if let Err(error) = desk.study(TimeFilter::default()) {
        desk.shown.talks.get_or_init(|| Talks::failed(error.to_string()));
    }
    Ok(())
}

pub fn clocks(desks: &mut [Desk], Interval { run, .. }: Interval) -> Result<Value> {
    let desk = desk(desks, run)?;
    let index = &desk.shown.index;
    if !index.has_talk {
        return Ok(json!({ "ranks": [] }));
    }
    let clocks = &desk.study(TimeFilter::default())?.matches.clocks;
    let ranks = index.ranks.iter().enumerate().filter_map(|(rank, node)| {
        let times = (0..=CLOCK_POINTS)
            .map(|at| index.first + (index.last - index.first) * at / CLOCK_POINTS);
        let shift = |time: i64| clocks.time(rank, time + index.origin) - index.origin - time;
        let mut points: Vec<_> = times.map(|time| [time, shift(time)]).collect();
        points.dedup();
        if points.iter().all(|point| point[1] == points[0][1]) {
            points.drain(1..points.len().max(2) - 1);
        }
        points.iter().any(|point| point[1] != 0).then(|| json!({ "node": node, "points": points }))
    });
    Ok(json!({ "ranks": ranks.collect::<Vec<_>>() }))
}

pub fn efficiency(desks: &mut [Desk], interval: Interval) -> Result<Value> {
    let desk = desk(desks, interval.run)?;
    let (index, subject) = (&desk.shown.index, desk.source.subject);
    let study = desk.study(interval.filter(index.origin))?;
    let runs = [Efficiency::of(study, &subject.name)?];
    let trees = trees(&runs).map(|tree| {
        let lines = tree.lines.iter().map(|line| {
            let (value, why) = (line.values[0], runs[0].unknown.get(line.key));
            json!({ "key": line.key, "label": line.label, "depth": line.depth, "value": value, "why_unknown": why })
        });
        json!({ "title": tree.title, "lines": lines.collect::<Vec<_>>() })
    });
    Ok(json!({
        "runtime_ns": runs[0].amounts.runtime_ns,
        "trees": trees,
        "notes": ([notes(study), runs[0].notes.clone()].concat()),
        "command": format!("wakeline efficiency{} {}", interval.option(index.origin), subject.arguments),
    }))
}

#[derive(Serialize)]
struct Cells {
    amounts: Vec<f64>,
    counts: Vec<u64>,
    without_size: u64,
}

pub fn matrix(desks: &mut [Desk], interval: Interval) -> Result<Option<Value>> {
    let desk = desk(desks, interval.run)?;
    let index = &desk.shown.index;
    let Some(all) = Matrices::of(desk.study(interval.filter(index.origin))?) else {
        return Ok(None);
    };
    let name = |lane: Lane| {
        lane.gpu.map_or(lane.rank.to_string(), |gpu| format!("{} GPU {gpu}", lane.rank))
    };
    let bins = all.bins.iter().map(|&(first, last)| {
        let label = if first == last {
            format!("Rank {}", name(first))
        } else {
            format!("Ranks {}–{}", name(first), name(last))
        };
        json!({ "label": label, "node": index.place(first.rank, first.gpu).unwrap_or(0) })
    });
    let cells = |matrix: &Matrix| Cells {
        amounts: matrix.cells.iter().map(|cell| cell.amount as f64).collect(),
        counts: matrix.cells.iter().map(|cell| cell.count).collect(),
        without_size: matrix.without_size,
    };
    Ok(Some(json!({
        "bins": bins.collect::<Vec<_>>(),
        "waiting": cells(&all.waiting),
        "messages": cells(&all.messages),
        "collectives": cells(&all.collectives),
    })))
}

#[derive(Deserialize)]
pub struct DiffRequest {
    ranges: Option<[String; 2]>,
}

#[derive(Serialize)]
pub struct Comparison {
    #[serde(flatten)]
    diff: Diff,
    gate: (),
    warnings: Vec<String>,
}

pub fn diff(desks: &mut [Desk], DiffRequest { ranges }: DiffRequest) -> Result<Comparison> {
    if desks.len() != 2 {
        return Err(Error::request("only one run is open", "start `wakeline view --diff A B`"));
    }
    let (mut profiles, mut warnings) = (Vec::new(), Vec::new());
    for (desk, range) in desks.iter_mut().zip(ranges.map_or([None, None], |both| both.map(Some))) {
        let name = &desk.source.subject.name;
        let study = desk.study(TimeFilter::default())?;
        profiles.push(Profile::of(study, name, &Subject { rank: None, range }, None)?);
        warnings.extend(study.warnings().iter().map(|text| format!("{name}: {text}")));
    }
    Ok(Comparison {
        diff: Diff::of(&profiles[..1], &profiles[1..], CONFIDENCE),
        gate: (),
        warnings,
    })
}
