//! A synthetic data-parallel training job, one export per rank.

mod background;
mod plan;
mod rank;
mod step;

use std::path::{Path, PathBuf};

use crate::Export;
use plan::Plan;
use rank::Rank;

/// The size of a job. A step has about 100 events on each rank.
#[derive(Clone, Copy, Debug)]
pub struct Job {
    pub ranks: usize,
    pub steps: usize,
}

/// Writes `rank-0000.sqlite` and so on into `folder`, which exists and does not hold them yet.
/// The same job always gives the same bytes.
pub fn write_job(folder: &Path, job: &Job) -> rusqlite::Result<Vec<PathBuf>> {
    let plan = Plan { ranks: job.ranks as i64, steps: job.steps as i64 };
    let write_rank = |rank: i64| {
        let path = folder.join(format!("rank-{rank:04}.sqlite"));
        Rank::new(Export::create(&path)?, plan, rank).write()?;
        Ok(path)
    };
    (0..plan.ranks).map(write_rank).collect()
}
