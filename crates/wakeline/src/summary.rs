//! What a command tells about a job and about its own work.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use wakeline_engine::Run;
use wakeline_engine::paraver::Converted;
use wakeline_engine::tabular::Tabular;
use wakeline_formats::tables::Table;
use wakeline_model::text::{grouped, one_line};
use wakeline_model::{Alignment, Job, Kind, KindSet, RankOrder, Severity};

use crate::words::{self, counted};

/// Beyond this many ranks, their offsets are left to `info`.
const MAX_OFFSETS: usize = 64;
const MAX_DIAGNOSTICS: usize = 5;

pub fn rank_order(order: RankOrder) -> String {
    match order {
        RankOrder::Mpi => "MPI".into(),
        RankOrder::Tasks => "the trace's tasks".into(),
        RankOrder::Variable(name) => name.into(),
        RankOrder::Mixed => "MPI or the launcher's variables".into(),
        RankOrder::ReportsByVariable(name) => format!("{name}, then pid"),
        RankOrder::Files => "file name, then pid".into(),
    }
}

pub fn alignment(job: &Job) -> &'static str {
    match job.alignment {
        Alignment::Measured => "measured (between the hosts, while recording)",
        Alignment::MpiInit => "mpi-init (the end of MPI_Init)",
        Alignment::WallClock => "wall-clock (the start of each capture)",
        Alignment::None if job.sources.len() == 1 => "none (one report has one clock)",
        Alignment::None => "none (each report keeps its own times)",
    }
}

pub fn shape(job: &Job) -> String {
    let devices: usize = job.hosts.iter().map(|host| host.devices.len()).sum();
    let unnamed = job.hosts.iter().filter(|host| host.name.is_none()).count();
    format!(
        "{} on {}{}, {}; ranks ordered by {}",
        counted(job.ranks.len(), "rank"),
        counted(job.hosts.len(), "host"),
        if unnamed > 0 { format!(" ({unnamed} without a recorded name)") } else { String::new() },
        if devices > 0 { counted(devices, "GPU") } else { "no GPU activity recorded".into() },
        rank_order(job.rank_order),
    )
}

/// Each of the profiler's messages with the ranks whose reports hold it, errors first.
pub fn diagnostics(job: &Job) -> BTreeMap<(Severity, &str), Vec<u32>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for rank in &job.ranks {
        for said in &job.sources[rank.source].diagnostics {
            let ranks = found.entry((said.severity, said.text.trim())).or_default();
            if ranks.last() != Some(&rank.number) {
                ranks.push(rank.number);
            }
        }
    }
    found
}

pub fn diagnostic_line(&(severity, text): &(Severity, &str), ranks: &[u32]) -> String {
    let severity = if severity == Severity::Error { "error" } else { "warning" };
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    format!("profiler {severity} (rank {}): {}\n", words::ranges(ranks), one_line(&text))
}

/// What makes a run's figures doubtful.
pub fn doubts(run: &Run) -> impl Iterator<Item = String> {
    let skipped = run.account.skipped.iter().map(|error| format!("skipped: {error}"));
    skipped.chain(run.account.warnings.iter().cloned())
}

/// What must be said even under `--quiet`.
pub fn warnings(run: &Run) -> String {
    doubts(run).map(|text| format!("warning: {text}\n")).collect()
}

pub fn notes(run: &Run) -> String {
    run.tally.sentences().map(|text| format!("note: {text}\n")).collect()
}

pub fn is_paraver(job: &Job) -> bool {
    job.sources.iter().any(|about| about.is_paraver())
}

/// Whether it comes from a merged trace, which has records where an export has tables and rows.
pub fn has_records(job: &Job) -> bool {
    job.sources.iter().any(|about| about.placement.is_some())
}

pub fn unread(run: &Run) -> impl Iterator<Item = String> {
    let noun = if has_records(&run.job) { "record" } else { "row" };
    run.unread
        .iter()
        .map(move |(name, &rows)| format!("{} ({})", one_line(name), counted(rows, noun)))
}

pub fn exports(run: &Run) -> String {
    let account = &run.account;
    let mut text = String::new();
    if account.exported > 0 {
        let seconds = account.export_time.as_secs_f64();
        text +=
            &format!("nsys exported {} in {seconds:.1} s\n", counted(account.exported, "report"));
    }
    if account.cached > 0 {
        text += &format!("{} from the cache\n", counted(account.cached, "export"));
    }
    text
}

/// `written` has each file with its size.
pub fn conversion(converted: &Converted, written: &[(PathBuf, u64)], elapsed: Duration) -> String {
    let Converted { run, timeline, counts, left_out } = converted;
    let count = |kind: Kind| counts[kind as usize];
    let mut text = exports(run) + &shape(&run.job) + "\n";
    if timeline.tasks.len() < run.job.ranks.len() {
        text += &format!("{} selected\n", counted(timeline.tasks.len(), "rank"));
    }
    text += &offsets(converted);

    let kinds =
        || KindSet::SELECTABLE.with(Kind::FileAccess).iter().filter(|&kind| count(kind) > 0);
    let events = counted(kinds().map(count).sum::<u64>(), "event");
    let lines = counted(count(Kind::Link), "communication line");
    let (first, last) = (words::duration(timeline.first), words::duration(timeline.last));
    text += &format!("{events} and {lines}, from {first} to {last}\n");
    text += &words::wrapped(kinds().map(|kind| format!("{} {}", kind.key(), grouped(count(kind)))));
    text + &outcome(run, left_out, written, elapsed)
}

/// As [`conversion`], for a job that was written table by table.
pub fn tables(
    job: &Tabular,
    left_out: &[(&str, u64)],
    written: (PathBuf, u64),
    elapsed: Duration,
) -> String {
    let run = &job.run;
    let all = Table::all().iter().enumerate().map(|(index, table)| (table.name, job.rows(index)));
    let kept = all.filter(|&table| table.1 > 0 && !left_out.contains(&table));
    let rows = counted(kept.clone().map(|(_, rows)| rows).sum::<u64>(), "row");
    let each = words::wrapped(kept.map(|(name, rows)| format!("{name} {}", grouped(rows))));
    let head = format!("{}{}\nalignment: {}", exports(run), shape(&run.job), alignment(&run.job));
    format!("{head}\n{rows} of events\n{each}{}", outcome(run, left_out, &[written], elapsed))
}

/// What a conversion lost, and what it wrote.
fn outcome(
    run: &Run,
    left_out: &[(&str, u64)],
    written: &[(PathBuf, u64)],
    elapsed: Duration,
) -> String {
    let mut text = String::new();
    if !run.unread.is_empty() {
        let what = if has_records(&run.job) { "records" } else { "tables" };
        text += &format!("{what} not converted:\n{}", words::wrapped(unread(run)));
    }
    if !left_out.is_empty() {
        let each = left_out.iter().map(|&(kind, count)| format!("{kind} {}", grouped(count)));
        text +=
            &format!("left out, as the format has no place for them:\n{}", words::wrapped(each));
    }
    text += &notes(run);
    text += &profiler_said(run);

    let file =
        |(path, bytes): &(PathBuf, u64)| format!("{} ({})", words::path(path), words::size(*bytes));
    let files: Vec<_> = written.iter().map(file).collect();
    let files = if files.is_empty() { "nothing (dry run)".into() } else { files.join(", ") };
    text + &format!("wrote {files} in {:.2} s\n", elapsed.as_secs_f64())
}

fn offsets(Converted { run, timeline, .. }: &Converted) -> String {
    let job = &run.job;
    let ranks = timeline.tasks.iter().map(|task| &job.ranks[task.rank]);
    let offsets: Vec<_> =
        ranks.map(|rank| (rank.number, job.clocks[rank.source].offset_ns)).collect();
    let head = format!("alignment: {}", alignment(job));
    let largest = offsets.iter().map(|&(_, offset)| offset).max().unwrap_or(0);
    match offsets.len() {
        _ if job.alignment == Alignment::None && largest == 0 => head + "\n",
        ..=MAX_OFFSETS => {
            let each = offsets
                .iter()
                .map(|(rank, offset)| format!("rank {rank} +{} ns", grouped(*offset)));
            format!("{head}; offsets:\n{}", words::wrapped(each))
        }
        _ => format!(
            "{head}; offsets up to {}, each listed by `wakeline info`\n",
            words::duration(largest)
        ),
    }
}

/// Most reports hold harmless warnings, so those are shown only where GPU work is missing.
fn profiler_said(run: &Run) -> String {
    let (all, extent) = (diagnostics(&run.job), run.extent());
    let lacks_gpu_work = KindSet::GPU_WORK.iter().all(|kind| extent.count(kind) == 0);
    let shown =
        all.iter().filter(|((severity, _), _)| lacks_gpu_work || *severity == Severity::Error);
    let mut lines: Vec<_> =
        shown.take(MAX_DIAGNOSTICS).map(|(said, ranks)| diagnostic_line(said, ranks)).collect();
    if all.len() > lines.len() {
        let noun = if lines.is_empty() { "warning" } else { "more message" };
        let count = counted(all.len() - lines.len(), noun);
        lines.push(format!("note: the profiler left {count}; `wakeline info` shows them all\n"));
    }
    lines.concat()
}
