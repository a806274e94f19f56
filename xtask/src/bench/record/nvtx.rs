//! NVTX pairs, against the clock and LTTng-UST.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::Bench;
use crate::bench::runner::Runner;
use crate::bench::table::Target::{AtMost, Under};
use crate::bench::table::{usage, verdict};
use crate::{peers, process};

const BURST: u64 = 1_000_000;
const PACED: u64 = 20_000_000;

fn ranges(bench: &Bench<'_>) -> Result<u64> {
    bench.info()?["events"]["nvtx_pushpop"].as_u64().context("the recording has no ranges")
}

pub fn run(runner: &Runner) -> Result<bool> {
    let bench = Bench::new(runner)?;
    let headers = format!("-isystem{}", peers::nvtx_headers()?.display());
    let program = bench.compile("cc", "ranges.c", "ranges", &[&headers, "-ldl"])?;
    let burst = format!("burst {BURST}");
    let clock = bench.lowest(&mut bench.command(&program, &format!("clock {BURST}")))?;
    let bare = bench.lowest(&mut bench.command(&program, &burst))?;
    let ours = bench.lowest(&mut bench.record(&format!("./ranges {burst}")))? - bare;
    ensure!(ranges(&bench)? == 10 * BURST, "pairs were dropped, so their time says nothing");
    let theirs = lttng(&bench, &burst)?;
    println!(
        "  ns: {ours:.1} added to a pair, {clock:.1} a clock_gettime, {theirs:.1} two LTTng-UST events"
    );
    let mut met = verdict("in clock_gettime calls", ours / clock, Under(2.0));
    met &= verdict("share of LTTng's time", ours / theirs, Under(0.333));

    let paced = bench.time(&mut bench.record(&format!("./ranges paced {PACED} 2e6")))?;
    usage("20 M pairs at 2 M a second", paced);
    let files = std::fs::read_dir(bench.path("run.wakeline"))?;
    let bytes = files.map(|file| Ok(file?.metadata()?.len())).sum::<Result<u64>>()?;
    met &= verdict("pairs dropped", (PACED - ranges(&bench)?) as f64, AtMost(0.0));
    met &= verdict("peak memory, MiB", paced.peak_mib, Under(128.0));
    Ok(met & verdict("bytes on disk for a pair", bytes as f64 / PACED as f64, Under(12.0)))
}

/// With a daemon of its own, and buffers that hold a burst.
fn lttng(bench: &Bench<'_>, burst: &str) -> Result<f64> {
    let help = "this needs Debian's liblttng-ust-dev and lttng-tools";
    let program = bench
        .compile("cc", "ranges.c", "lttng-ranges", &["-DLTTNG", "-llttng-ust", "-ldl"])
        .context(help)?;
    let command = |program: &str, line: &str| {
        let mut command = bench.command(program, line);
        command.env("LTTNG_HOME", bench.path(""));
        command
    };
    let daemon =
        command("lttng-sessiond", "--no-kernel").stdout(Stdio::null()).spawn().context(help)?;
    let lttng = |line: &str| process::run(&mut command("lttng", &format!("--no-sessiond {line}")));
    let measured = (|| {
        let is_up = |_| {
            lttng("list").inspect_err(|_| std::thread::sleep(Duration::from_millis(100))).is_ok()
        };
        ensure!((0..50).any(is_up), "lttng-sessiond does not start");
        lttng(&format!("create bench --output {}", bench.path("lttng").display()))?;
        lttng("enable-channel --userspace --subbuf-size 4M --num-subbuf 16 large")?;
        lttng("enable-event --userspace --channel large bench:*")?;
        lttng("start")?;
        let ns = bench.lowest(&mut command(&program.to_string_lossy(), burst))?;
        lttng("destroy")?;
        Ok(ns)
    })();
    // It stops its helpers on SIGTERM alone.
    process::run(command("sh", "-c").arg(format!("kill {}", daemon.id())))?;
    daemon.wait_with_output()?;
    measured
}
