//! The jobs to measure, made on first use and kept.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::Result;

use crate::corpus::{self, Corpus};

const EVENTS_PER_SYNTHETIC_STEP: u64 = 100;

#[derive(Clone, Copy)]
pub struct Size {
    pub events_per_rank: u64,
    pub ranks: u64,
}

impl fmt::Display for Size {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} x {} events", self.ranks, self.events_per_rank)
    }
}

pub fn exports(size: Size, corpus: Option<&Corpus>, work: &Path) -> Result<Vec<PathBuf>> {
    let Size { events_per_rank, ranks } = size;
    let source = if corpus.is_some() { "scaled" } else { "synthetic" };
    let folder = work.join(format!("{source}-{events_per_rank}x{ranks}"));
    if !folder.is_dir() {
        eprintln!("Writing {folder:?}");
        // Named only when whole, so that an interrupted run leaves no short job in the cache.
        let partial = folder.with_extension("partial");
        if partial.exists() {
            fs::remove_dir_all(&partial)?;
        }
        fs::create_dir(&partial)?;
        if let Some(corpus) = corpus {
            corpus.scale(events_per_rank, ranks, None, &partial)?;
        } else {
            let steps = (events_per_rank / EVENTS_PER_SYNTHETIC_STEP) as usize;
            let job = wakeline_synth::Job { ranks: ranks as usize, steps };
            wakeline_synth::write_job(&partial, &job)?;
        }
        fs::rename(&partial, &folder)?;
    }
    corpus::list(&folder)
}
