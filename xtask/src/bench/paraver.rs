//! Reading a Paraver trace, against counting its lines.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use super::cases::MEDIUM;
use super::measure::{self, Usage};
use super::runner::Runner;
use super::table::Target::AtMost;
use super::table::{usage, verdict};
use crate::process;

const CALLS: u64 = 750_000;
const LABELS: &str = "STATES\n1 Running\n13 Group Communication\n16 Send Receive\n
EVENT_TYPE\n9 50000001 MPI Point-to-point\nVALUES\n41 MPI_Sendrecv\n
EVENT_TYPE\n9 50000002 MPI Collective Comm\nVALUES\n10 MPI_Allreduce\n\nEVENT_TYPE\n";

pub fn run(runner: &Runner) -> Result<bool> {
    let folder = TempDir::new_in(&runner.work)?;
    let [converted, few, many] =
        ["converted", "few", "many"].map(|name| folder.path().join(name).with_extension("prv"));
    let mut convert = Command::new(&runner.wakeline);
    process::run(convert.args(["convert", "-o"]).arg(&converted).args(runner.exports(MEDIUM)?))?;
    write_as_extrae(&few, 16)?;
    write_as_extrae(&many, 1024)?;

    let mut met = true;
    for (name, prv) in [
        ("3 M events, converted", converted),
        ("as Extrae, 16 ranks", few),
        ("as Extrae, 1,024 ranks", many),
    ] {
        let best = |program: &Path, argument: &str| {
            let log = folder.path().join("log");
            let once = |_| {
                measure::run(Command::new(program).arg(argument).arg(&prv), &runner.cores, &log)
            };
            let all = (0..runner.repeats).map(once).collect::<Result<Vec<_>>>()?;
            anyhow::Ok(all.into_iter().reduce(Usage::best).expect("there is a run"))
        };
        let (theirs, ours) = (best(Path::new("wc"), "-l")?, best(&runner.wakeline, "info")?);
        println!("  {name}: {} MB", fs::metadata(&prv)?.len() / 1_000_000);
        usage("wc -l", theirs);
        usage("wakeline info", ours);
        met &= verdict("times the time of wc -l", ours.wall_s / theirs.wall_s, AtMost(5.0));
        met &= verdict("peak memory, MiB", ours.peak_mib, AtMost(256.0));
    }
    Ok(met)
}

/// Ranks in a ring that compute, exchange and reduce, with eight counters at both ends of a call
/// and its callers at the start.
fn write_as_extrae(prv: &Path, ranks: u64) -> Result<()> {
    const COUNTERS: [u64; 8] =
        [42000050, 42000059, 42000000, 42000002, 42000008, 42000055, 42000046, 42001047];
    const CALLERS: [u64; 6] = [70000001, 80000001, 70000002, 80000002, 70000003, 80000003];
    let (steps, step_ns) = (CALLS / ranks, 1_000_000);
    let tasks = vec!["1:1"; ranks as usize].join(",");
    let mut out = BufWriter::new(File::create(prv)?);
    writeln!(
        out,
        "#Paraver (02/01/2026 at 10:30):{}_ns:1({ranks}):1:{ranks}({tasks})",
        steps * step_ns
    )?;
    let mut seed = 1u64;
    let mut pairs = |types: &[u64], digits: u64| -> String {
        let pair = |number| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            format!(":{number}:{}", (seed >> 32) % 10u64.pow(((seed >> 24) % digits) as u32 + 1))
        };
        types.iter().map(pair).collect()
    };
    let who = |rank: u64| format!("{0}:1:{0}:1", rank % ranks + 1);
    for step in 0..steps {
        let (from, to) = (step * step_ns, (step + 1) * step_ns);
        let (kind, call, state) =
            if step % 4 == 3 { (50000002, 10, 13) } else { (50000001, 41, 16) };
        let entry = |rank: u64| to - 5000 + rank;
        for rank in 0..ranks {
            writeln!(out, "1:{}:{from}:{}:1", who(rank), entry(rank))?;
        }
        for rank in 0..ranks {
            let (own, at, next) = (who(rank), entry(rank), who(rank + 1));
            writeln!(out, "1:{own}:{at}:{to}:{state}")?;
            writeln!(
                out,
                "2:{own}:{at}:{kind}:{call}{}{}",
                pairs(&COUNTERS, 7),
                pairs(&CALLERS, 3)
            )?;
            if call == 41 {
                writeln!(
                    out,
                    "3:{own}:{at}:{at}:{next}:{}:{to}:41360:0",
                    entry((rank + 1) % ranks)
                )?;
            }
        }
        for rank in 0..ranks {
            writeln!(out, "2:{}:{to}:{kind}:0{}", who(rank), pairs(&COUNTERS, 5))?;
        }
    }
    out.flush()?;

    let types = COUNTERS.iter().chain(&CALLERS).map(|number| format!("7 {number} Type {number}\n"));
    fs::write(prv.with_extension("pcf"), format!("{LABELS}{}", types.collect::<String>()))?;
    let rows: String = (1..=ranks).map(|task| format!("THREAD 1.{task}.1\n")).collect();
    Ok(fs::write(prv.with_extension("row"), format!("LEVEL THREAD SIZE {ranks}\n{rows}"))?)
}
