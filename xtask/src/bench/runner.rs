//! The three things that are timed: wakeline, nsys2prv, and plain reading and writing.
//!
//! Each run has a fresh folder, which is made and removed outside the timing.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use tempfile::TempDir;

use super::inputs::{self, Size};
use super::measure::{self, Usage};
use crate::corpus::Corpus;
use crate::peers::Nsys2prv;

pub struct Runner {
    pub wakeline: PathBuf,
    pub corpus: Option<Corpus>,
    pub work: PathBuf,
    pub cores: [usize; 2],
    pub repeats: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Setup<'a> {
    /// All types if `None`.
    pub types: Option<&'a str>,
    pub one_core: bool,
    pub open_files: Option<u32>,
    /// Whether the trace must obey the format's rules. Reading it is slower than writing it.
    pub check: bool,
}

pub struct Measured {
    pub usage: Usage,
    pub prv_bytes: u64,
}

impl Runner {
    pub fn exports(&self, size: Size) -> Result<Vec<PathBuf>> {
        inputs::exports(size, self.corpus.as_ref(), &self.work)
    }

    pub fn wakeline(&self, exports: &[PathBuf], setup: Setup) -> Result<Measured> {
        let cores = &self.cores[..if setup.one_core { 1 } else { 2 }];
        self.best_of(|folder| {
            let mut command = Command::new(&self.wakeline);
            if let Some(limit) = setup.open_files {
                command = Command::new("sh");
                command.arg("-c").arg(format!(r#"ulimit -n {limit} && exec "$0" "$@""#));
                command.arg(&self.wakeline);
            }
            command.current_dir(folder).args(["convert", "-o", "out.prv"]);
            command.args(setup.types.map(|types| format!("--types={types}"))).args(exports);
            let usage = measure::run(&mut command, cores, &folder.join("log"))?;
            if setup.check {
                wakeline_prv_check::check_only(&folder.join("out.prv"))
                    .map_err(|breaches| anyhow!("the trace breaks {}", breaches[0]))?;
            }
            Ok(usage)
        })
    }

    /// Less the time of the stand-in for `nsys`, which is not the peer's own.
    pub fn nsys2prv(&self, peer: &Nsys2prv, exports: &[PathBuf], types: &str) -> Result<Measured> {
        self.best_of(|folder| {
            let times = folder.join("standin-times");
            let mut command = peer.command(types, exports, folder)?;
            command.env("NSYS_STANDIN_TIMES", &times);
            let mut usage = measure::run(&mut command, &self.cores, &folder.join("log"))?;
            for line in fs::read_to_string(&times).context("the stand-in never ran")?.lines() {
                let (wall, cpu) = line.split_once(' ').context("expected `WALL CPU`")?;
                usage.wall_s -= wall.parse::<f64>()?;
                usage.cpu_s -= cpu.parse::<f64>()?;
            }
            Ok(usage)
        })
    }

    /// Seconds for one thread to read the exports and write `bytes`, both through the page cache.
    pub fn read_and_write(&self, exports: &[PathBuf], bytes: u64) -> Result<f64> {
        measure::pin(&self.cores)?;
        let mut buffer = vec![1; 1 << 20];
        let mut best = f64::INFINITY;
        for _ in 0..self.repeats {
            let folder = TempDir::new_in(&self.work)?;
            let began = Instant::now();
            for export in exports {
                let mut file = File::open(export)?;
                while file.read(&mut buffer)? > 0 {}
            }
            let mut file = File::create(folder.path().join("out"))?;
            for done in (0..bytes).step_by(buffer.len()) {
                file.write_all(&buffer[..buffer.len().min((bytes - done) as usize)])?;
            }
            drop(file);
            best = best.min(began.elapsed().as_secs_f64());
        }
        Ok(best)
    }

    /// `run` leaves `out.prv` in the folder that it is given.
    fn best_of(&self, run: impl Fn(&Path) -> Result<Usage>) -> Result<Measured> {
        let once = || {
            let folder = TempDir::new_in(&self.work)?;
            let usage = run(folder.path())?;
            let prv =
                fs::metadata(folder.path().join("out.prv")).context("no trace was written")?;
            anyhow::Ok(Measured { usage, prv_bytes: prv.len() })
        };
        let mut best = once()?;
        for _ in 1..self.repeats {
            best.usage = best.usage.best(once()?.usage);
        }
        Ok(best)
    }
}
