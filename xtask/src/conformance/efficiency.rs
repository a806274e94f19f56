//! `efficiency` equals the published values and plain SQL, and `stragglers` finds a rank that an
//! outside tool slowed down.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use super::converter::Converter;
use super::job::Source;
use super::{Report, require_none, sql};
use crate::corpus::Corpus;
use crate::{process, workspace};

/// The published values have eight digits, and the averages six.
const DIGITS: f64 = 1e-6;

/// For each device: the time in compute kernels, and in any work.
const BUSY: &str = "
    WITH marked AS (
        SELECT deviceId, start, end, is_compute, kind,
            max(end) OVER (PARTITION BY deviceId, kind ORDER BY start, end
                ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS reached
        FROM (WORK), (SELECT 0 AS kind UNION SELECT 1) WHERE kind = 1 OR is_compute),
    fresh AS (SELECT *, max(0, end - max(start, coalesce(reached, start))) AS ns FROM marked)
    SELECT sum(ns * (kind = 0)), sum(ns * (kind = 1)) FROM fresh GROUP BY deviceId";

fn json(wakeline: &Path, words: &[&str], inputs: &[PathBuf]) -> Result<Value> {
    let printed =
        process::run(Command::new(wakeline).args(words).args(["--format", "json"]).args(inputs))?;
    serde_json::from_slice(&printed.stdout).context("not JSON")
}

/// Returns whether every check passed.
pub fn run(corpus: &Corpus, wakeline: &Path) -> Result<bool> {
    let (work, mut passed) = (workspace::target_folder("conformance")?, true);
    let mut finish = |name: &str, report: Report| {
        report.print(name);
        passed &= report.failures.is_empty();
    };
    let mut report = Report::default();
    let compared = report.record("published", published(corpus, wakeline));
    report.notes.extend(compared.map(|count| format!("{count} values equal the published ones")));
    finish("efficiency of EPOCH", report);

    let (mut report, mut counts) = (Report::default(), [0; 2]);
    for (name, source) in
        Source::all(corpus, false)?.iter().filter(|(_, source)| !source.is_for_tables())
    {
        let job = source.prepare(corpus, &work)?;
        if has_activity(&job.exports)? {
            let checked =
                report.record(name, export(wakeline, &job.exports, &job.folder("trace")?));
            counts = [counts[0] + 1, counts[1] + usize::from(checked == Some(true))];
        }
    }
    report.notes.push(format!("{} equal their .prv, {} equal SQL", counts[0], counts[1]));
    report.failures.extend((counts[1] == 0).then(|| "no export had GPU work".into()));
    finish("efficiency of the exports", report);

    let mut report = Report::default();
    for slow in [None, Some((5, 1.2)), Some((11, 1.04))] {
        report.record(&format!("{slow:?}"), scaled(corpus, wakeline, &work, slow));
    }
    finish("stragglers of a scaled capture", report);
    Ok(passed)
}

fn published(corpus: &Corpus, wakeline: &Path) -> Result<usize> {
    let folder = corpus.path("paraver/epoch");
    let text = fs::read_to_string(folder.join("published.tsv"))?;
    let rows: Vec<Vec<_>> = text.lines().map(|line| line.split('\t').collect()).collect();
    let traces: Vec<_> = rows[1..].iter().map(|row| folder.join(row[0])).collect();
    let found = json(wakeline, &["efficiency", "--scaling"], &traces)?;
    let (mut faults, mut count) = (Vec::new(), 0);
    for (index, row) in rows[1..].iter().enumerate() {
        let run = &found["runs"][index];
        for (name, expected) in rows[0]
            .iter()
            .zip(row)
            .filter_map(|(name, cell)| Some((name, cell.parse::<f64>().ok()?)))
        {
            let own = match name.strip_suffix("_us") {
                Some(stem) => run[format!("{stem}_ns")].as_f64().map(|ns| ns / 1000.0),
                None => run["metrics"][name].as_f64().or(run[name].as_f64()),
            };
            count += 1;
            if own.is_none_or(|own| (own - expected).abs() > DIGITS * expected.max(1.0)) {
                faults.push(format!("{}: {name} is {own:?}, and published as {expected}", row[0]));
            }
        }
    }
    require_none(&faults).map(|()| count)
}

fn has_activity(exports: &[PathBuf]) -> Result<bool> {
    let tables = ["calls", "kernels", "nvtx WHERE eventType IN (59, 60)"];
    Ok(tables.into_iter().map(|rows| sql::count(exports, rows)).sum::<Result<u64>>()? > 0)
}

/// Tells whether it was compared with SQL too.
fn export(wakeline: &Path, exports: &[PathBuf], folder: &Path) -> Result<bool> {
    let prv = [Converter(wakeline.into()).convert(exports, &[], &folder.join("out.prv"))?.prv];
    let [direct, read_back] = [exports, &prv].map(|inputs| json(wakeline, &["efficiency"], inputs));
    let (direct, read_back) = (&direct?["runs"][0], &read_back?["runs"][0]);
    let (metrics, other) = (&direct["metrics"], &read_back["metrics"]);
    ensure!(metrics == other, "the exports give {metrics}\nand their trace {other}");
    let hangs = json(wakeline, &["stragglers"], exports)?["hangs"].take();
    ensure!(hangs[0].is_null(), "it did not hang, but: {hangs}");

    let mut devices = Vec::<(f64, f64)>::new();
    for export in exports {
        let db = sql::open(export)?;
        let mut work = vec![String::from(
            "SELECT 0 AS deviceId, 0 AS start, 0 AS end, 0 AS is_compute WHERE 0",
        )];
        let computes = "(SELECT value NOT LIKE '%nccl%' FROM StringIds WHERE id = shortName)";
        for (table, is_compute) in
            [("KERNEL", computes), ("GRAPH_TRACE", "1"), ("MEMCPY", "0"), ("MEMSET", "0")]
        {
            let table = format!("CUPTI_ACTIVITY_KIND_{table}");
            if sql::has_table(&db, &table)? {
                work.push(format!("SELECT deviceId, start, end, {is_compute} FROM {table}"));
            }
        }
        let mut query = db.prepare(&BUSY.replace("WORK", &work.join(" UNION ALL ")))?;
        devices.extend(
            query
                .query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?
                .collect::<Result<Vec<_>, _>>()?,
        );
    }
    let most = |of: fn(&(f64, f64)) -> f64| devices.iter().map(of).fold(0.0, f64::max);
    let (compute, active) = (most(|device| device.0), most(|device| device.1));
    if compute == 0.0 {
        return Ok(false);
    }
    let mean = devices.iter().map(|device| device.0).sum::<f64>() / devices.len() as f64;
    let runtime = direct["runtime_ns"].as_f64().context("no runtime")?;
    for (name, expected) in [
        ("device_load_balance", mean / compute),
        ("device_communication_efficiency", compute / active),
        ("device_orchestration_efficiency", active / runtime),
    ] {
        let own = metrics[name].as_f64();
        ensure!(
            own.is_some_and(|own| (own - expected).abs() < 1e-9),
            "{name} is {own:?}, and {expected} by SQL"
        );
    }
    Ok(true)
}

fn scaled(corpus: &Corpus, wakeline: &Path, work: &Path, slow: Option<(u64, f64)>) -> Result<()> {
    let folder = TempDir::new_in(work)?;
    corpus.scale(60_000, 16, slow, folder.path())?;
    let found = json(wakeline, &["stragglers"], &[folder.path().into()])?;
    let accused = found["stragglers"].as_array().context("no list")?.iter();
    let accused: Vec<_> =
        accused.map(|one| (one["rank"].as_u64(), one["cause"].as_str())).collect();
    let planted: Vec<_> = slow.iter().map(|&(rank, _)| (Some(rank), Some("slow_gpu"))).collect();
    ensure!(
        accused == planted && found["hangs"][0].is_null(),
        "found {accused:?} and {}",
        found["hangs"]
    );
    let sums = &found["communication"]["collectives"];
    ensure!(sums["matched"] != 0 && sums["unmatched"] == 0, "{sums}");
    Ok(())
}
