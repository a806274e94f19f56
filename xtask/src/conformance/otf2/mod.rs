//! Wakeline agrees with the official OTF2 library, event by event, on every published archive and
//! on some that the library writes.

mod facts;
mod printed;
mod profile;
mod written;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::converter::{self, Converter};
use super::{Report, require_none};
use crate::corpus::Corpus;
use crate::tables::Table;
use crate::{peers, process, workspace};
use facts::Facts;
use printed::Printed;

/// Returns whether every check passed.
pub fn run(corpus: &Corpus, wakeline: &Path) -> Result<bool> {
    let work = TempDir::new_in(workspace::target_folder("conformance")?)?;
    let (converter, library) = (Converter(wakeline.into()), peers::otf2_library()?);
    let mut anchors = corpus.otf2_archives()?;
    for (name, arguments) in
        [("many-chunks", ["4", "1500", "all"]), ("many-ranks", ["70", "6", "all"])]
    {
        let folder = work.path().join(name);
        process::run(Command::new(&library).arg("write").arg(&folder).args(arguments))?;
        anchors.push(folder.join("traces.otf2"));
    }
    let mut passed = true;
    for anchor in anchors {
        let (folder, mut report) = (TempDir::new_in(work.path())?, Report::default());
        if let Some(printed) = report.record("otf2-print", Printed::read(&anchor)) {
            report.notes.push(format!("{} records", printed.events.len()));
            let agreed =
                report.record("events", events(&converter, &anchor, &printed, folder.path()));
            let paths = report
                .record("profile", profile::check(wakeline, &anchor, &printed, folder.path()));
            report.notes.extend(paths.map(|count| format!("{count} call paths")));
            report.record(
                "written",
                written::check(wakeline, std::slice::from_ref(&anchor), folder.path()),
            );
            report
                .notes
                .extend(agreed.map(|count| format!("{count} spans, messages and values agree")));
        }
        report.record("commands", commands(wakeline, &anchor, folder.path()));
        let name = anchor.parent().and_then(Path::file_name).unwrap_or_default();
        report.print(&format!("otf2/{}", name.display()));
        passed &= report.failures.is_empty();
    }
    Ok(passed & written::run(corpus, wakeline, work.path())?)
}

fn table(wakeline: &Path, inputs: &[PathBuf], report: &str, folder: &Path) -> Result<Table> {
    let mut stats = Command::new(wakeline);
    stats.current_dir(folder).args(["stats", "--force-overwrite", "true", "-o", "t", "-r", report]);
    process::run(stats.args(inputs))?;
    Table::read_csv(&folder.join(format!("t_{}.csv", report.replace(':', "_"))))
}

/// Fails with the lines that only one side has.
fn same(expected: &[String], found: &[String]) -> Result<()> {
    let mut balance = BTreeMap::<_, i64>::new();
    expected.iter().for_each(|fact| *balance.entry(fact).or_default() += 1);
    found.iter().for_each(|fact| *balance.entry(fact).or_default() -= 1);
    let fault = |(fact, count): (&String, i64)| {
        (count != 0).then(|| format!("{}: {fact}", if count > 0 { "lacking" } else { "extra" }))
    };
    require_none(&balance.into_iter().filter_map(fault).collect::<Vec<_>>())
}

fn events(converter: &Converter, anchor: &Path, printed: &Printed, folder: &Path) -> Result<usize> {
    let expected = Facts::of_library(printed)?;
    ensure!(expected.all.len() * 5 > printed.events.len(), "too few records were understood");
    let prv = converter.convert(&[anchor.into()], &[], &folder.join("out.prv"))?.prv;
    same(&expected.all, &Facts::of_trace(&converter::read_checked(&prv)?).all)?;

    let columns =
        ["Operation", "File", "Count", "Total Time (ns)", "Volume (MB)"].map(String::from);
    let rows = table(&converter.0, &[anchor.into()], "file_io_sum", folder)?.select(&columns)?.rows;
    let found: Vec<_> = rows.iter().map(|row| row.join(" ").to_uppercase()).collect();
    let access = |((operation, file), &[count, ns, bytes]): (&(String, String), &[u64; 3])| {
        let volume =
            if operation == "OPEN" { "n/a".into() } else { format!("{:.3}", bytes as f64 / 1e6) };
        format!("{operation} {file} {count} {ns} {volume}").to_uppercase()
    };
    same(&expected.files.iter().map(access).collect::<Vec<_>>(), &found)?;
    Ok(expected.all.len())
}

/// Each succeeds, and all messages and collectives find their partners.
fn commands(wakeline: &Path, anchor: &Path, folder: &Path) -> Result<()> {
    let run = |line: &str, inputs: usize| {
        let mut command = Command::new(wakeline);
        process::run(command.current_dir(folder).args(line.split(' ')).args(vec![anchor; inputs]))
    };
    for line in ["info", "stats", "analyze", "stragglers", "verdict", "report -o run.html"] {
        run(line, 1)?;
    }
    run("diff --fail-above 0.1%", 2)?;
    let all: serde_json::Value = serde_json::from_slice(&run("efficiency -f json", 1)?.stdout)?;
    let unmatched =
        ["messages", "collectives"].map(|kind| &all["runs"][0]["communication"][kind]["unmatched"]);
    ensure!(unmatched == [0, 0], "these calls have no partner: {unmatched:?}");
    Ok(())
}
