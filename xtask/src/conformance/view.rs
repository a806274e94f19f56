//! The viewer's index of every published trace, against plain SQL and the tables of `stats`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, OpenFlags};
use serde_json::{Value, json};

use super::Report;
use super::job::Source;
use crate::corpus::{self, Corpus};
use crate::viewer::{Viewer, list};
use crate::{process, workspace};

/// `nvtx` is a sum of kinds, counters are no events to list, and the others show as their calls.
const UNLISTED: [&str; 9] = [
    "nvtx",
    "sync",
    "cuda_event",
    "memory_usage",
    "gpu_metrics",
    "nic_metrics",
    "cpu_counters",
    "link",
    "counter_reading",
];
/// Of each trace's kernels, about so many are followed to their launch.
const FOLLOWED: usize = 100;

type Span = (i64, i64);

fn span(event: &Value) -> Span {
    (event["start"].as_i64().unwrap_or(-1), event["end"].as_i64().unwrap_or(-1))
}

fn page(viewer: &Viewer, kind: &str, anchor: Option<&Value>, rows: u32) -> Result<Value> {
    let request = json!({ "kinds": [kind], "sort": "start", "descending": false, "anchor": anchor, "before": 0, "after": rows });
    viewer.ask("events", request)
}

fn events(viewer: &Viewer, kind: &str) -> Result<Vec<Value>> {
    let mut all = Vec::new();
    loop {
        let anchor = all.pop();
        let page = page(viewer, kind, anchor.as_ref(), 500)?;
        all.extend_from_slice(list(&page["events"]));
        if list(&page["events"]).len() < 500 {
            return Ok(all);
        }
    }
}

fn printed(wakeline: &Path, words: &[&str], inputs: &[PathBuf]) -> Result<Value> {
    let text = process::run(Command::new(wakeline).args(words).args(inputs))?.stdout;
    Ok(serde_json::from_slice(&text).unwrap_or_default())
}

fn counts(viewer: &Viewer, info: &Value) -> Result<u64> {
    let (kinds, mut all) = (info["events"].as_object().context("info has no events")?, 0);
    let has_mpi_ranges = viewer.ask("trace", json!({}))?.to_string().contains(r#""kind":"mpi""#)
        && page(viewer, "mpi", None, 0)?["total"] == 0;
    for (kind, count) in kinds.iter().filter(|(kind, _)| !UNLISTED.contains(&kind.as_str())) {
        let found = page(viewer, kind, None, 0)?["total"].take();
        ensure!(
            found == *count || (kind == "mpi" && has_mpi_ranges),
            "{found} of {count} {kind} are listed"
        );
        all += found.as_u64().unwrap_or(0);
    }
    Ok(all)
}

/// At each zoom, the column around an event must be what the listed events of its lane come to.
fn columns(viewer: &Viewer, events: &[Value]) -> Result<()> {
    let Some(middle) = events.get(events.len() / 2) else { return Ok(()) };
    let mut own = Vec::new();
    for kind in ["kernel", "memcpy", "memset", "graph"] {
        own.extend(
            self::events(viewer, kind)?.iter().filter(|it| it["lane"] == middle["lane"]).map(span),
        );
    }
    for level in 0..40 {
        let column = span(middle).0 >> level;
        let (from, to) = (column << level, (column + 1) << level);
        let starting = || own.iter().filter(|(start, _)| (from..to).contains(start));
        let busy: i64 =
            own.iter().map(|&(start, end)| (end.min(to) - start.max(from)).max(0)).sum();
        let expected =
            json!([starting().count(), busy, starting().map(|(start, end)| end - start).max()]);
        let got = viewer
            .ask("column", json!({ "lane": middle["lane"], "level": level, "column": column }))?;
        let found = json!([
            got["count"],
            got["busy_ns"],
            span(&got["longest"]).1 - span(&got["longest"]).0
        ]);
        ensure!(found == expected, "at level {level}, {found} is not {expected}");
    }
    Ok(())
}

fn kernels(viewer: &Viewer, events: &[Value], export: &Path) -> Result<()> {
    let database = Connection::open_with_flags(export, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let rows = |sql: &str| -> Result<Vec<(Span, (i64, i64))>> {
        let Ok(mut query) = database.prepare(sql) else { return Ok(Vec::new()) };
        let found = query
            .query_map([], |row| Ok(((row.get(0)?, row.get(1)?), (row.get(2)?, row.get(3)?))))?;
        Ok(found.collect::<Result<_, _>>()?)
    };
    let work = rows(
        "SELECT start, end, globalPid >> 24, IFNULL(correlationId, 0) FROM CUPTI_ACTIVITY_KIND_KERNEL ORDER BY 1, 2",
    )?;
    let calls = rows(
        "SELECT start, end, globalTid >> 24, IFNULL(correlationId, 0) FROM CUPTI_ACTIVITY_KIND_RUNTIME",
    )?;
    let mut shown: Vec<_> = events.iter().map(span).collect();
    shown.sort_unstable();
    ensure!(shown.iter().eq(work.iter().map(|(span, _)| span)), "the kernels' times differ");
    for event in events.iter().step_by(events.len() / FOLLOWED + 1) {
        let ids: Vec<_> = work.iter().filter(|it| it.0 == span(event)).map(|it| it.1).collect();
        let fitting: Vec<_> =
            calls.iter().filter(|it| ids.contains(&it.1)).map(|it| it.0).collect();
        let details = viewer.ask("event", event.clone())?;
        let link = list(&details["links"]).iter().find(|link| link["label"] == "Launched by");
        let fits = link.map_or(fitting.is_empty(), |link| fitting.contains(&span(&link["event"])));
        ensure!(fits, "{event} was launched by one of {fitting:?}, not by {link:?}");
    }
    Ok(())
}

/// The table has one row for a range, and the viewer one for each GPU that it used.
fn projection(viewer: &Viewer, table: &Value) -> Result<usize> {
    let mut hulls = BTreeMap::<String, Span>::new();
    for event in
        events(viewer, "nvtx_projected")?.iter().filter(|event| event["unfinished"] == false)
    {
        let (range, own) =
            (viewer.ask("event", event.clone())?["links"][0]["event"].to_string(), span(event));
        hulls
            .entry(range)
            .and_modify(|hull| *hull = (hull.0.min(own.0), hull.1.max(own.1)))
            .or_insert(own);
    }
    let row = |row: &Value| {
        let [start, ns] =
            ["Projected Start (ns)", "Projected Duration (ns)"].map(|name| row[name].as_i64());
        Some((start?, start? + ns?)).filter(|_| row["Orig Duration (ns)"].is_number())
    };
    let (mut found, mut expected): (Vec<_>, Vec<_>) =
        (hulls.into_values().collect(), list(table).iter().filter_map(row).collect());
    found.sort_unstable();
    expected.sort_unstable();
    ensure!(
        found == expected,
        "{} projections differ from the table's {}",
        found.len(),
        expected.len()
    );
    Ok(found.len())
}

fn check(wakeline: &Path, inputs: &[PathBuf], cache: &Path, report: &mut Report) -> Result<()> {
    let info = printed(wakeline, &["info", "--format", "json"], inputs)?;
    let viewer = match Viewer::start(wakeline, cache, inputs) {
        Err(error)
            if info["start_ns"].is_null() && error.to_string().contains("holds no events") =>
        {
            return Ok(());
        }
        other => other?,
    };
    let count = report.record("counts", counts(&viewer, &info));
    let shown = events(&viewer, "kernel")?;
    report.record("columns", columns(&viewer, &shown));
    if let [export] = inputs
        && export.extension().is_some_and(|extension| extension == "sqlite")
    {
        report.record("kernels", kernels(&viewer, &shown, export));
    }
    let table =
        printed(wakeline, &["stats", "-q", "-f", "json", "-r", "nvtx_gpu_proj_trace"], inputs)?;
    let projected = report.record("projection", projection(&viewer, &table));
    for route in ["calls", "histograms"] {
        report.record(route, viewer.ask(route, json!({ "source": "spans" })));
    }
    report.notes.push(format!(
        "{} events, {} projected",
        count.unwrap_or(0),
        projected.unwrap_or(0)
    ));
    Ok(())
}

/// Returns whether every check passed.
pub fn run(corpus: &Corpus, only: &[String], wakeline: &Path) -> Result<bool> {
    let (work, mut failed) = (workspace::target_folder("conformance")?, 0);
    let is_wanted = |name: &str| only.is_empty() || only.iter().any(|part| name.contains(part));
    let mut one = |name: &str, inputs: &[PathBuf]| {
        let (mut report, cache) = (Report::default(), tempfile::tempdir_in(&work)?);
        let outcome = check(wakeline, inputs, cache.path(), &mut report);
        report.record("view", outcome);
        report.print(&format!("view {name}"));
        failed += usize::from(!report.failures.is_empty());
        anyhow::Ok(())
    };
    for (name, source) in Source::all(corpus, false)?.iter().filter(|(name, _)| is_wanted(name)) {
        one(name, &source.prepare(corpus, &work)?.exports)?;
    }
    let others =
        [corpus.paraver_traces()?, corpus.otf2_archives()?, corpus::list(&corpus.path("kineto"))?];
    for input in others.concat() {
        let name = input.strip_prefix(corpus.path(""))?.to_string_lossy().into_owned();
        if is_wanted(&name) {
            one(&name, &[input])?;
        }
    }
    Ok(failed == 0)
}
