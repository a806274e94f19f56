//! How far the loading is, and the runs' trees of rows.

use serde::Serialize;
use wakeline_analysis::{Definition, REPORTS, RULES};
use wakeline_model::Result;

use super::scope::short;
use crate::app::{App, Shown, Stage, Subject};
use crate::build::preview::Picture;
use crate::index::{About, Content, Index, NodeType, RowKind};
use crate::launch::Form;

const MAX_LABEL_CHARS: usize = 200;

#[derive(Serialize)]
pub struct Status<'a> {
    state: &'static str,
    instance: &'a str,
    progress: Stage,
    error: Option<&'a String>,
    preview: Option<Picture>,
    launch: Option<&'a Form>,
}

pub fn status(app: &App) -> Status<'_> {
    let loaded = app.loaded.get();
    Status {
        state: loaded.map_or("loading", |outcome| if outcome.is_ok() { "ready" } else { "failed" }),
        instance: &app.instance,
        progress: app.studies.meter.read(),
        error: loaded.and_then(|outcome| outcome.as_ref().err()),
        preview: loaded.is_none().then(|| app.preview.lock().picture()).flatten(),
        launch: app.settings.launcher.as_ref().map(|launcher| &launcher.form),
    }
}

#[derive(Serialize)]
pub struct Trace<'a> {
    version: &'static str,
    runs: Vec<Run<'a>>,
    reports: Vec<Report>,
}

#[derive(Serialize)]
struct Report {
    name: &'static str,
    title: &'static str,
    is_rule: bool,
}

#[derive(Serialize)]
struct Run<'a> {
    name: &'a str,
    #[serde(flatten)]
    about: &'a About,
    first: i64,
    last: i64,
    events: u64,
    has_samples: bool,
    nodes: Vec<Node<'a>>,
}

#[derive(Serialize)]
struct Node<'a> {
    parent: Option<u32>,
    r#type: NodeType,
    label: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<RowKind>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    lanes: Vec<Lane>,
}

#[derive(Serialize)]
struct Lane {
    id: u32,
    r#type: &'static str,
    depth: u32,
    count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    range: Option<[f64; 2]>,
}

fn lane(index: &Index, id: u32) -> Lane {
    let lane = &index.lanes[id as usize];
    let (r#type, count, range) = match &lane.content {
        Content::Spans(events) => ("spans", events.items.len(), None),
        Content::Instants(events) => ("instants", events.items.len(), None),
        Content::Counter(samples, range) => ("counter", samples.items.len(), Some(*range)),
        Content::Heat(map) => ("heat", map.stretches.items.len(), None),
    };
    Lane { id, r#type, depth: lane.depth, count, range }
}

fn run<'a>((subject, Shown { index, .. }): (&'a Subject, &'a Shown)) -> Run<'a> {
    let nodes = index.nodes.iter().map(|node| Node {
        parent: node.parent,
        r#type: node.kind,
        label: short(&node.label, MAX_LABEL_CHARS),
        kind: node.row,
        lanes: node.lanes.iter().map(|&id| lane(index, id)).collect(),
    });
    Run {
        name: &subject.name,
        about: &index.about,
        first: index.first,
        last: index.last,
        events: index.events,
        has_samples: index.nodes.iter().any(|node| node.row == Some(RowKind::Samples)),
        nodes: nodes.collect(),
    }
}

pub fn trace(app: &App) -> Result<Trace<'_>> {
    let listed = |all: &'static [&'static Definition], is_rule| {
        all.iter().map(move |one| Report { name: one.name, title: one.title, is_rule })
    };
    Ok(Trace {
        version: env!("CARGO_PKG_VERSION"),
        runs: app.settings.runs.iter().zip(app.runs()?).map(run).collect(),
        reports: listed(REPORTS, false).chain(listed(RULES, true)).collect(),
    })
}
