//! The threads, memory and scratch space that a command may use.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use wakeline_model::{Error, Result, Stop};
use wakeline_team::{Post, janitor};

/// Login nodes have hundreds of cores, and other users.
const MAX_DEFAULT_JOBS: usize = 16;
const DEFAULT_MEMORY: u64 = 256 << 20;
/// What one thread's buffers come to.
const MEMORY_PER_JOB: u64 = 8 << 20;

pub trait Progress: Send + Sync {
    /// A stage without a name ends the display, so that results can be printed.
    fn begin(&self, stage: &'static str, total: u64);
    fn advance(&self, amount: u64);
    /// About how the work is done, which has no bearing on its result.
    fn remark(&self, _text: &str) {}
}

pub struct Silent;

impl Progress for Silent {
    fn begin(&self, _: &'static str, _: u64) {}
    fn advance(&self, _: u64) {}
}

/// `None` is the default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Resources {
    pub jobs: Option<usize>,
    pub memory: Option<u64>,
    #[serde(with = "wakeline_model::portable::optional_path")]
    pub scratch: Option<PathBuf>,
}

pub struct Context {
    pub(crate) pool: ThreadPool,
    pub memory: u64,
    /// Bytes of events that may still stay in memory instead of going to scratch.
    pub(crate) cache_room: Arc<AtomicI64>,
    pub(crate) scratch: PathBuf,
    folder: OnceLock<TempDir>,
    pub stop: Stop,
    pub progress: Box<dyn Progress>,
    pub(crate) post: Option<Arc<Post>>,
}

impl Context {
    pub fn new(resources: Resources, stop: Stop, progress: Box<dyn Progress>) -> Result<Self> {
        let jobs = resources.jobs.unwrap_or_else(|| default_jobs(1));
        let memory =
            resources.memory.unwrap_or(DEFAULT_MEMORY.max(jobs as u64 * 2 * MEMORY_PER_JOB));
        let jobs = jobs.min((memory / MEMORY_PER_JOB) as usize).max(1);
        let pool = ThreadPoolBuilder::new().num_threads(jobs).build().map_err(|error| {
            Error::request(format!("cannot start {jobs} threads: {error}"), "lower --jobs")
        })?;
        if let Some(folder) = &resources.scratch {
            std::fs::read_dir(folder).map_err(|error| Error::scratch(folder, error))?;
        }
        Ok(Self {
            pool,
            memory,
            cache_room: Arc::new(AtomicI64::new((memory / 10) as i64)),
            scratch: resources.scratch.unwrap_or_else(default_scratch),
            folder: OnceLock::new(),
            stop,
            progress,
            post: None,
        })
    }

    pub fn jobs(&self) -> usize {
        self.pool.current_num_threads()
    }

    pub fn scratch(&self) -> &Path {
        &self.scratch
    }

    /// A private folder that goes away with this context.
    pub(crate) fn folder(&self) -> Result<&Path> {
        if self.folder.get().is_none() {
            let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
            let mut builder = tempfile::Builder::new();
            let made = builder.prefix("wakeline-").permissions(private).tempdir_in(&self.scratch);
            let made = made.map_err(|error| Error::scratch(&self.scratch, error))?;
            janitor::remove_later(made.path());
            // Of two threads that race here, one's folder is dropped again.
            _ = self.folder.set(made);
        }
        Ok(self.folder.get().expect("it was just set").path())
    }

    /// Does tasks `0..count` in order on up to `workers` threads, and gives each thread's state.
    /// Of several failures, the earliest task's is returned.
    pub fn for_each<S: Send>(
        &self,
        workers: usize,
        count: usize,
        start: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, usize) -> Result<()> + Sync,
    ) -> Result<Vec<S>> {
        let (next, failed) = (AtomicUsize::new(0), AtomicBool::new(false));
        let outcomes = self.pool.broadcast(|thread| {
            (thread.index() < workers.min(count).max(1)).then(|| {
                let mut state = start();
                loop {
                    // Checked first: a task that is taken must be done, as others may wait for it.
                    let task =
                        if failed.load(Relaxed) { count } else { next.fetch_add(1, Relaxed) };
                    if task >= count {
                        return Ok(state);
                    }
                    if let Err(error) = work(&mut state, task).and_then(|()| self.stop.check()) {
                        failed.store(true, Relaxed);
                        return Err((task, error));
                    }
                }
            })
        });
        let (mut states, mut errors) = (Vec::new(), Vec::new());
        for outcome in outcomes.into_iter().flatten() {
            outcome.map_or_else(|error| errors.push(error), |state| states.push(state));
        }
        self.stop.check()?;
        errors.into_iter().min_by_key(|&(task, _)| task).map_or(Ok(states), |(_, error)| Err(error))
    }

    /// Like [`Self::for_each`], for tasks that own their input. Results are in order.
    pub fn map<T: Send, R: Send>(
        &self,
        items: Vec<T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let items: Vec<_> =
            items.into_iter().map(|item| parking_lot::Mutex::new(Some(item))).collect();
        let done = self.for_each(self.jobs(), items.len(), Vec::new, |done, task| {
            let item = items[task].lock().take().expect("each task is done once");
            work(item).map(|result| done.push((task, result)))
        })?;
        let mut done: Vec<_> = done.into_iter().flatten().collect();
        done.sort_unstable_by_key(|&(task, _)| task);
        Ok(done.into_iter().map(|(_, result)| result).collect())
    }

    /// Like [`Self::map`], for tasks that are too small to be handed out one by one.
    pub fn map_many<T: Send, R: Send>(
        &self,
        items: Vec<T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let (size, mut rest) = (items.len().div_ceil(8 * self.jobs()), items.into_iter());
        let next = || (rest.len() > 0).then(|| rest.by_ref().take(size).collect::<Vec<_>>());
        let each = |chunk: Vec<T>| chunk.into_iter().map(&work).collect::<Result<Vec<_>>>();
        Ok(self.map(std::iter::from_fn(next).collect(), each)?.into_iter().flatten().collect())
    }
}

/// For one of so many processes that share their cores.
pub(crate) fn default_jobs(processes: usize) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    (cores / processes).clamp(1, MAX_DEFAULT_JOBS)
}

/// `TMPDIR`, else `/tmp`; but spilling to a `/tmp` that lives in memory would save none.
fn default_scratch() -> PathBuf {
    const TMPFS: u32 = 0x0102_1994;
    let in_memory = |path| rustix::fs::statfs(path).is_ok_and(|fs| fs.f_type as u32 == TMPFS);
    let writable = |path| rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok();
    match std::env::var_os("TMPDIR").filter(|folder| !folder.is_empty()) {
        Some(folder) => folder.into(),
        None if in_memory("/tmp") && writable("/var/tmp") => "/var/tmp".into(),
        None => "/tmp".into(),
    }
}
