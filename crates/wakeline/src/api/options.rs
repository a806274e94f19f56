//! How a job is read.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

use wakeline_model::Stop;

use super::{Job, Result};

/// How the reports of a job are put on one time axis, as with `--align`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Align {
    /// Hosts as `wakeline record` measured them, else by the end of `MPI_Init`, else by wall clock.
    #[default]
    Auto,
    /// By the time at which each capture began.
    WallClock,
    /// Every report by the end of its `MPI_Init`.
    MpiInit,
    /// Each report keeps its own times.
    None,
}

/// Ends calls from another thread, or from a signal handler. Its clones share one state.
///
/// A cancelled call removes its scratch files, and fails with
/// [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled).
///
/// ```
#[doc = example_job!()]
/// let cancel = wakeline::Cancel::new();
/// let job = wakeline::open([folder])?.with_cancel(cancel.clone());
/// cancel.cancel();
/// assert_eq!(job.efficiency().run().unwrap_err().kind(), wakeline::ErrorKind::Cancelled);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Cancel(pub(super) Stop);

impl Cancel {
    /// One that has not been used.
    pub fn new() -> Self {
        Self::default()
    }

    /// Ends the calls that are under way, and all later ones.
    pub fn cancel(&self) {
        self.0.0.store(true, Relaxed);
    }
}

/// How a job is read. Each option is the command's flag of the same name, and has its default.
///
/// ```
#[doc = example_job!()]
/// let options = wakeline::Options::new().jobs(2).memory(64 << 20).skip_bad(true);
/// let job = options.open([folder, "lost.sqlite".as_ref()])?;
/// assert!(job.info()?.warnings()[0].starts_with("skipped: \"lost.sqlite\""));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Options {
    pub(super) jobs: Option<usize>,
    pub(super) memory: Option<u64>,
    pub(super) scratch: Option<PathBuf>,
    pub(super) cache_dir: Option<PathBuf>,
    pub(super) nsys: Option<PathBuf>,
    pub(super) skip_bad: bool,
    pub(super) align: Align,
    pub(super) comm_kernels: Vec<String>,
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The threads of each call, from 1 to 1,024.
    pub fn jobs(self, threads: usize) -> Self {
        Self { jobs: Some(threads), ..self }
    }

    /// The memory that each call aims for, apart from its result. The rest goes to scratch.
    pub fn memory(self, bytes: u64) -> Self {
        Self { memory: Some(bytes), ..self }
    }

    /// The folder for temporary files.
    pub fn scratch(self, folder: impl Into<PathBuf>) -> Self {
        Self { scratch: Some(folder.into()), ..self }
    }

    /// Where the exports of `.nsys-rep` files are kept.
    pub fn cache_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { cache_dir: Some(folder.into()), ..self }
    }

    /// The `nsys` that exports `.nsys-rep` files.
    pub fn nsys(self, program: impl Into<PathBuf>) -> Self {
        Self { nsys: Some(program.into()), ..self }
    }

    /// Whether to go on without inputs that cannot be read. Each result's warnings name them.
    pub fn skip_bad(self, skip_bad: bool) -> Self {
        Self { skip_bad, ..self }
    }

    /// How to put the reports on one time axis.
    pub fn align(self, align: Align) -> Self {
        Self { align, ..self }
    }

    /// Adds a regular expression: kernels whose name holds it are communication, as NCCL's are.
    pub fn comm_kernels(mut self, pattern: impl Into<String>) -> Self {
        self.comm_kernels.push(pattern.into());
        self
    }

    /// Like [`open`](crate::open), with these options.
    pub fn open(self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Job> {
        Job::new(paths.into_iter().map(|path| path.as_ref().into()).collect(), self)
    }
}
