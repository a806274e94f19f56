//! The cases for `efficiency`, `stragglers` and `report`, with their targets.

use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use super::cases::MEDIUM;
use super::inputs::Size;
use super::measure::{self, Usage};
use super::runner::Runner;
use super::table::Target::{AtMost, Under};
use super::table::{usage, verdict};

const HUGE: Size = Size { events_per_rank: 100_000, ranks: 512 };
const FEW_RANKS: Size = Size { events_per_rank: 10_000, ranks: 51 };
const MANY_RANKS: Size = Size { ranks: 512, ..FEW_RANKS };
const COMMANDS: [&[&str]; 3] = [&["efficiency"], &["stragglers"], &["report", "-o", "run.html"]];

fn best(runner: &Runner, words: &[&str], size: Size, repeats: u32) -> Result<Usage> {
    let exports = runner.exports(size)?;
    let once = |_| {
        let folder = TempDir::new_in(&runner.work)?;
        let mut command = Command::new(&runner.wakeline);
        command.current_dir(&folder).args(words).args(&exports);
        measure::run(&mut command, &runner.cores, &folder.path().join("log"))
    };
    let all = (0..repeats).map(once).collect::<Result<Vec<_>>>()?;
    let best = all.into_iter().reduce(Usage::best).expect("there is a repeat");
    usage(&format!("{}, {} ranks", words[0], size.ranks), best);
    Ok(best)
}

pub fn against_stats(runner: &Runner) -> Result<bool> {
    let stats = best(runner, &["stats"], MEDIUM, runner.repeats)?;
    let all = COMMANDS.iter().map(|words| best(runner, words, MEDIUM, runner.repeats));
    let efficiency = all.collect::<Result<Vec<_>>>()?[0];
    Ok(verdict("efficiency / stats", efficiency.wall_s / stats.wall_s, AtMost(3.0)))
}

pub fn growth(runner: &Runner) -> Result<bool> {
    let mut met = true;
    for words in &COMMANDS[..2] {
        let [few, many] =
            [FEW_RANKS, MANY_RANKS].map(|size| best(runner, words, size, runner.repeats));
        met &= verdict("ten times the ranks", many?.wall_s / few?.wall_s, AtMost(12.0));
    }
    for words in COMMANDS {
        met &= verdict("MiB at 51 M events", best(runner, words, HUGE, 1)?.peak_mib, Under(2048.0));
    }
    Ok(met)
}
