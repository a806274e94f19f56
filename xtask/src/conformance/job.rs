//! The jobs to check, each unpacked into a folder of its own.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;

use super::stats::awkward;
use crate::corpus::{self, Corpus};

/// The corpus's only job with a file per rank. Its other folders hold separate runs.
const MULTI_RANK: &str = "saxpy-mpi-2ranks";

pub enum Source {
    Published(Vec<PathBuf>),
    Scaled,
    Synthetic,
    /// One rank of the synthetic job, which has the tables that real exports lack.
    SyntheticRank,
    Awkward,
}

pub struct Job {
    /// Plain `.sqlite` files.
    pub exports: Vec<PathBuf>,
    /// The corpus's `.xz` files that they came from, if any.
    pub packed: Vec<PathBuf>,
    /// nsys2prv is known to convert it, so that a crash is a failure.
    pub suits_nsys2prv: bool,
    work: TempDir,
}

impl Source {
    pub fn all(corpus: &Corpus, full: bool) -> Result<Vec<(String, Self)>> {
        let single = |name: String| {
            let source = Self::Published(vec![corpus.export(&name)]);
            (name, source)
        };
        let mut all: Vec<_> = corpus.export_names()?.into_iter().map(single).collect();
        let ranks = [0, 1].map(|rank| corpus.export(&format!("{MULTI_RANK}/rank{rank}")));
        all.push((format!("{MULTI_RANK}, merged"), Self::Published(ranks.into())));
        all.push(("synthetic/rank".into(), Self::SyntheticRank));
        all.push(("synthetic/awkward".into(), Self::Awkward));
        if full {
            all.push(("scaled, 8 ranks".into(), Self::Scaled));
            all.push(("synthetic, 8 ranks".into(), Self::Synthetic));
        }
        Ok(all)
    }

    /// Whether it is there for `stats` and `analyze` alone.
    pub fn is_for_tables(&self) -> bool {
        matches!(self, Self::SyntheticRank | Self::Awkward)
    }

    pub fn prepare(&self, corpus: &Corpus, parent: &Path) -> Result<Job> {
        let mut job = Job {
            exports: vec![],
            packed: vec![],
            suits_nsys2prv: matches!(self, Self::Scaled),
            work: TempDir::new_in(parent)?,
        };
        let input = job.folder("input")?;
        match self {
            Self::Published(packed) => {
                packed.iter().try_for_each(|file| corpus::unpack(file, &input))?;
                job.packed.clone_from(packed);
            }
            Self::Scaled => corpus.scale(37_500, 8, None, &input)?,
            Self::Synthetic => {
                wakeline_synth::write_job(&input, &wakeline_synth::Job { ranks: 8, steps: 50 })?;
            }
            Self::SyntheticRank => {
                let all = job.folder("ranks")?;
                wakeline_synth::write_job(&all, &wakeline_synth::Job { ranks: 4, steps: 20 })?;
                fs::rename(&corpus::list(&all)?[2], input.join("rank.sqlite"))?;
            }
            Self::Awkward => awkward::write(&input.join("awkward.sqlite"))?,
        }
        job.exports = corpus::list(&input)?;
        Ok(job)
    }
}

impl Job {
    /// A new folder, which goes when the job does.
    pub fn folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.work.path().join(name);
        fs::create_dir(&folder)?;
        Ok(folder)
    }

    /// Every file in the input folder, with its bytes.
    pub fn snapshot(&self) -> Result<Vec<(Vec<u8>, PathBuf)>> {
        let files = corpus::list(&self.work.path().join("input"))?;
        files.into_iter().map(|file| Ok((fs::read(&file)?, file))).collect()
    }
}
