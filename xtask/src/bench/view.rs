//! The cases for `view`, with their targets.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::cases::MEDIUM;
use super::inputs::Size;
use super::measure;
use super::runner::Runner;
use super::table::Target::{AtLeast, AtMost, Under};
use super::table::{usage, verdict, wall_time};
use crate::viewer::{Viewer, list};
use crate::{peers, process, workspace};

const HUGE: Size = Size { events_per_rank: 196_000, ranks: 512 };
/// One million events: as a few ranks that fill a screen as densely, and as equally many ranks.
const FEW_RANKS: Size = Size { events_per_rank: 125_000, ranks: 8 };
const THIN_RANKS: Size = Size { events_per_rank: 2_000, ranks: 512 };
/// A laptop's screen: its width in tiles, and its height in lanes.
const SCREEN: (i64, usize) = (6, 32);
const HEAT_SCREEN: (i64, usize) = (2, 512);
const VIEWS: i64 = 200;

/// What `web/bench/view.ts` measures in Chromium.
fn in_browser(runner: &Runner, cache: &Path, exports: &[PathBuf]) -> Result<Value> {
    let mut npm = Command::new("npm");
    npm.current_dir(workspace::root().join("web")).args(["run", "-s", "bench", "--"]);
    let output = process::run(
        npm.arg(&runner.wakeline).args(["-q", "--cache-dir"]).arg(cache).args(exports),
    )?;
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn figure(figures: &Value, path: &str) -> Result<f64> {
    figures
        .pointer(path)
        .and_then(Value::as_f64)
        .with_context(|| format!("the page gave no {path}"))
}

fn frames(figures: &Value) -> Result<bool> {
    let mut met = true;
    for rows in ["folded", "unfolded"] {
        let share = 100.0 * figure(figures, &format!("/{rows}/within_refresh"))?;
        met &= verdict(&format!("% of frames in time, {rows}"), share, AtLeast(95.0));
    }
    Ok(met)
}

fn prepare(runner: &Runner) -> Result<()> {
    measure::pin(&runner.cores)?;
    let mut npm = Command::new("npm");
    npm.current_dir(workspace::root().join("web"));
    process::run(npm.args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"])).map(drop)
}

pub fn first_picture(runner: &Runner) -> Result<bool> {
    prepare(runner)?;
    let (exports, mut best) = (runner.exports(MEDIUM)?, [f64::MAX; 4]);
    let mut figures = Value::Null;
    for _ in 0..runner.repeats.min(3) {
        let (cache, other) = (TempDir::new_in(&runner.work)?, TempDir::new_in(&runner.work)?);
        for at in 0..2 {
            figures = in_browser(runner, cache.path(), &exports)?;
            best[at] = best[at].min(figure(&figures, "/first_picture_ms")? / 1000.0);
            let load = Viewer::start(&runner.wakeline, other.path(), &exports)?.load_time;
            best[at + 2] = best[at + 2].min(load.as_secs_f64());
        }
    }
    let names =
        ["first picture", "picture from the cache", "server ready", "server ready from the cache"];
    names.iter().zip(best).for_each(|(name, seconds)| wall_time(name, seconds));
    let met = frames(&figures)? & verdict("again / first, server", best[3] / best[2], AtMost(0.1));
    let Some(corpus) = &runner.corpus else {
        println!("  Perfetto is skipped, as there is no corpus");
        return Ok(met);
    };
    let folder = TempDir::new_in(&runner.work)?;
    let trace = folder.path().join("run.pftrace");
    process::run(
        Command::new(&runner.wakeline).args(["convert", "-o"]).arg(&trace).args(&exports),
    )?;
    let mut peer = peers::perfetto_query(corpus)?;
    let loaded = measure::run(
        peer.arg(trace).arg("select count(*) from slice"),
        &runner.cores,
        &folder.path().join("log"),
    )?;
    usage("Perfetto's trace processor", loaded);
    Ok(met & verdict("Perfetto / first picture", loaded.wall_s / best[0], AtLeast(10.0)))
}

/// Seconds for the tiles of a whole screen, as a zoom needs them: the mean over all zooms from the
/// whole run down to a millisecond, at places all over the run.
fn request_cost(viewer: &Viewer, is_heat: bool, repeats: u32) -> Result<f64> {
    let run = viewer.ask("trace", json!({}))?["runs"][0].take();
    let lanes = list(&run["nodes"]).iter().flat_map(|node| list(&node["lanes"]));
    let lanes: Vec<_> =
        lanes.filter(|lane| (lane["type"] == "heat") == is_heat).map(|lane| &lane["id"]).collect();
    let (width, height) = if is_heat { HEAT_SCREEN } else { SCREEN };
    let [first, last] = ["/first", "/last"].map(|path| figure(&run, path).unwrap_or(0.0) as i64);
    let levels =
        (1_000_000 / (256 * width)).ilog2()..=((last - first) / (256 * width)).max(1).ilog2() + 1;
    let levels: Vec<_> = levels.collect();
    let request = |view: i64| {
        let (level, share) =
            (levels[view as usize % levels.len()], (view * 7919 % VIEWS) as f64 / VIEWS as f64);
        let room = (last - first - ((256 * width) << level)).max(0);
        let left = (first + (room as f64 * share) as i64) >> level >> 8;
        let rows = lanes
            .iter()
            .skip((lanes.len().saturating_sub(height) as f64 * share) as usize)
            .take(height);
        let tiles: Vec<_> = rows
            .flat_map(|lane| (left..left + width).map(move |tile| json!([lane, tile])))
            .collect();
        json!({ "run": 0, "level": level, "tiles": tiles })
    };
    let mut total = 0.0;
    for request in (0..VIEWS).map(request) {
        let once = |_| {
            let began = Instant::now();
            viewer
                .post("tiles", &request, "Accept-Encoding: gzip\r\n")
                .map(|_| began.elapsed().as_secs_f64())
        };
        total += (0..repeats)
            .map(once)
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .fold(f64::MAX, f64::min);
    }
    Ok(total / VIEWS as f64)
}

pub fn huge(runner: &Runner) -> Result<bool> {
    prepare(runner)?;
    let (cache, exports) = (TempDir::new_in(&runner.work)?, runner.exports(HUGE)?);
    let start = |exports: &[PathBuf]| Viewer::start(&runner.wakeline, cache.path(), exports);
    let figures = in_browser(runner, cache.path(), &exports)?;
    let again = in_browser(runner, cache.path(), &exports)?;
    let [first_s, again_s] =
        [&figures, &again].map(|it| figure(it, "/first_picture_ms").map(|ms| ms / 1000.0));
    let (first_s, again_s) = (first_s?, again_s?);
    wall_time("first picture", first_s);
    wall_time("picture from the cache", again_s);
    let mut met = verdict("again / first", again_s / first_s, AtMost(0.1)) & frames(&again)?;
    met &= verdict(
        "tab, MiB",
        figure(&figures, "/tab_peak_resident_bytes")? / 1_048_576.0,
        Under(300.0),
    );
    let bytes = crate::corpus::list(cache.path())?
        .iter()
        .map(|file| file.metadata().map_or(0, |it| it.len()))
        .sum::<u64>();
    println!("  {:28} {:8.3} GB", "index", bytes as f64 / 1e9);

    // Made once more, so that the peak below includes the indexing.
    std::fs::remove_dir_all(cache.path())?;
    let viewer = start(&exports)?;
    for (name, is_heat, small) in [("rows", false, FEW_RANKS), ("heat map", true, THIN_RANKS)] {
        let small = request_cost(&start(&runner.exports(small)?)?, is_heat, runner.repeats)?;
        let large = request_cost(&viewer, is_heat, runner.repeats)?;
        println!(
            "  {:28} {:8.3} ms at 1 M events, {:.3} ms at 100 M",
            format!("a screen of {name}"),
            small * 1e3,
            large * 1e3
        );
        met &= verdict("100 M / 1 M", large / small, AtMost(1.5));
    }
    let whole = json!({ "sort": "duration", "descending": true, "before": 0, "after": 100, "source": "spans", "report": "cuda_gpu_kern_sum" });
    for route in ["events", "calls", "histograms", "table", "efficiency", "findings", "matrix"] {
        let began = Instant::now();
        viewer.ask(route, whole.clone())?;
        wall_time(&format!("{route} of the whole run"), began.elapsed().as_secs_f64());
    }
    Ok(met & verdict("server, MiB", viewer.peak_mib()?, Under(2048.0)))
}
