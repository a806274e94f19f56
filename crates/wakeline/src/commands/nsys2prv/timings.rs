//! The file that `--timing` appends to.

use std::fs::OpenOptions;
use std::io::Write;
use std::time::Duration;

use wakeline_engine::paraver::Converted;
use wakeline_model::{Error, KindSet, Result};

const PATH: &str = "timings.csv";
const HEAD: &str = "timestamp,region,duration_s,num_reports,total_events,trace_size_b\n";

pub fn append(converted: &Converted, bytes: u64, opening: Duration, total: Duration) -> Result<()> {
    let now = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S").to_string();
    let reports = converted.run.job.sources.len();
    let events: u64 = KindSet::TIMELINE.iter().map(|kind| converted.counts[kind as usize]).sum();
    let regions = [("export", opening), ("convert", total - opening), ("total", total)];
    let row = |(region, time): (&str, Duration)| {
        format!("{now},{region},{:.6},{reports},{events},{bytes}\n", time.as_secs_f64())
    };
    let written = OpenOptions::new().create(true).append(true).open(PATH).and_then(|mut file| {
        let head = if file.metadata()?.len() == 0 { HEAD } else { "" };
        file.write_all((head.to_owned() + &regions.map(row).concat()).as_bytes())
    });
    let remedy = "run in a folder that you may write to, or leave out --timing";
    written.map_err(|source| Error::Io { action: "append to", path: PATH.into(), source, remedy })
}
