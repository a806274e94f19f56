//! A job, and the questions that it answers.

use std::path::{Path, PathBuf};

use wakeline_engine::inputs::Inputs;
use wakeline_engine::timeline::TimeFilter;
use wakeline_engine::{Context, Silent};
use wakeline_explain::KernelPattern;
use wakeline_sql::Query;

use super::table::Builder;
use super::{
    Align, Cancel, Error, Options, Remarks, Report, Result, Table, Type, layouts, request,
};
use crate::commands::{analyze, info, stats};
use crate::options::study::Studying;
use crate::options::{self, Reading, Running};

const MAX_JOBS: usize = 1024;

/// Finds the traces of one job: files, folders or globs, in any format that the commands read.
///
/// It fails if an input is missing or is no trace. Nothing is read or exported yet.
pub fn open(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Job> {
    Options::new().open(paths)
}

/// The traces of one job. It holds no data and no open file: like a command, each call reads them.
#[derive(Clone, Debug)]
pub struct Job {
    paths: Vec<PathBuf>,
    /// The current folder when it was opened.
    folder: Option<PathBuf>,
    options: Options,
    pub(super) cancel: Cancel,
}

/// A job as a command has it after parsing its arguments.
pub(super) struct Prepared {
    pub paths: Vec<PathBuf>,
    pub studying: Studying,
}

impl Prepared {
    pub fn subject(&self) -> options::study::Subject<'_> {
        (&self.paths, &self.studying)
    }

    pub fn context(&self, cancel: &Cancel) -> Result<Context> {
        cancel.0.check()?;
        Ok(Context::new(self.studying.running.resources(), cancel.0.clone(), Box::new(Silent))?)
    }

    pub fn open(&self, context: &Context) -> Result<Inputs> {
        Ok(self.studying.open(context, &self.paths)?)
    }
}

impl Job {
    pub(super) fn new(paths: Vec<PathBuf>, options: Options) -> Result<Self> {
        if paths.is_empty() {
            return Err(Error::usage("no input was given", "name traces or their folder"));
        } else if options.jobs.is_some_and(|jobs| !(1..=MAX_JOBS).contains(&jobs)) {
            return Err(Error::usage("jobs is out of range", format!("give 1 to {MAX_JOBS}")));
        } else if options.memory == Some(0) {
            return Err(Error::usage("memory cannot be 0", "give a size in bytes"));
        }
        let folder = std::env::current_dir().ok();
        let job = Self { paths, folder, options, cancel: Cancel::new() };
        let prepared = job.prepare(TimeFilter::default())?;
        let reading = prepared.studying.reading.input_options();
        Inputs::files(&prepared.context(&job.cancel)?, &prepared.paths, &reading)?;
        Ok(job)
    }

    pub(super) fn prepare(&self, time: TimeFilter) -> Result<Prepared> {
        if time.start.zip(time.end).is_some_and(|(start, end)| start >= end) {
            return Err(Error::usage("the time filter is empty", "put its start before its end"));
        }
        // Results name a run as it was typed, so that changes only if it has to.
        let left = self.folder.as_ref().filter(|_| self.folder != std::env::current_dir().ok());
        let anchored = |path: &PathBuf| left.map_or_else(|| path.clone(), |left| left.join(path));
        let Options { jobs, memory, skip_bad, align, .. } = self.options;
        let pattern = |text: &String| {
            let refuse = |why| Error::usage(format!("comm_kernels cannot be {text:?}"), why);
            KernelPattern::new(text).map_err(refuse)
        };
        let is_program = |nsys: &Path| nsys.components().count() == 1;
        let studying = Studying {
            comm_kernels: self.options.comm_kernels.iter().map(pattern).collect::<Result<_>>()?,
            filter_time: Some(time),
            reading: Reading {
                align: match align {
                    Align::Auto => options::Align::Auto,
                    Align::WallClock => options::Align::WallClock,
                    Align::MpiInit => options::Align::MpiInit,
                    Align::None => options::Align::None,
                },
                skip_bad,
                nsys: (self.options.nsys.as_ref())
                    .map(|nsys| if is_program(nsys) { nsys.clone() } else { anchored(nsys) }),
                cache_dir: self.options.cache_dir.as_ref().map(anchored),
                ..Reading::default()
            },
            running: Running {
                jobs: jobs.map(|jobs| jobs as u16),
                memory,
                scratch: self.options.scratch.as_ref().map(anchored),
                ..Running::default()
            },
        };
        Ok(Prepared { paths: self.paths.iter().map(anchored).collect(), studying })
    }

    /// Whether reading one is reading the other.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        (&self.paths, &self.folder, &self.options) == (&other.paths, &other.folder, &other.options)
    }

    /// The same job, whose calls `cancel` can end.
    #[must_use]
    pub fn with_cancel(self, cancel: Cancel) -> Self {
        Self { cancel, ..self }
    }

    /// The tables of `wakeline stats`: time by kernel, call and range.
    pub fn stats(&self) -> request::Tables {
        request::Tables::new(self, stats::CATALOGUE)
    }

    /// The tables of `wakeline analyze`: the usual ways in which a GPU program loses time.
    pub fn analyze(&self) -> request::Tables {
        request::Tables::new(self, analyze::CATALOGUE)
    }

    /// The POP efficiency tree of `wakeline efficiency`.
    pub fn efficiency(&self) -> request::Efficiency {
        request::Efficiency::new(self)
    }

    /// The rank, GPU or link that the others wait for, as in `wakeline stragglers`.
    pub fn stragglers(&self) -> request::Stragglers {
        request::Stragglers::new(self)
    }

    /// What changed from this job, A, to `other`, B, as in `wakeline diff`.
    pub fn diff(&self, other: &Job) -> request::Diff {
        request::Diff::new(self, other)
    }

    /// The events of all ranks, in batches.
    pub fn events(&self) -> request::Events {
        request::Events::new(self)
    }

    /// Why the job is slow, as in `wakeline verdict`.
    pub fn verdict(&self) -> request::Verdict {
        request::Verdict::new(self)
    }

    /// Its ranks, hosts, devices and events, as in `wakeline info`. The report's table is `ranks`.
    pub fn info(&self) -> Result<Report> {
        let job = self.prepare(TimeFilter::default())?;
        let (context, alignment) = (job.context(&self.cancel)?, job.studying.reading.alignment());
        let (run, extent) = wakeline_engine::count(&context, job.open(&context)?, alignment)?;
        let (json, text) = (info::json::value(&run, &extent), info::text::render(&run, &extent));
        Ok(Report::new(&json, text, layouts::INFO, Remarks::of(&run)))
    }

    /// Runs one `SELECT` over the events of all ranks, as `wakeline sql` does.
    ///
    /// ```
    #[doc = example_job!()]
    /// let table = wakeline::open([folder])?.sql("SELECT count(DISTINCT rank) AS n FROM kernel")?;
    /// assert_eq!(table.column("n").unwrap().get(0), wakeline::Value::Integer(4));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn sql(&self, query: &str) -> Result<Table> {
        let job = self.prepare(TimeFilter::default())?;
        let context = job.context(&self.cancel)?;
        let query = Query::new(&context, query)?;
        let run = query.read(job.open(&context)?, job.studying.reading.alignment())?;
        let mut table = Builder::new(query.columns.iter().map(|name| (name.as_str(), Type::Null)));
        query
            .values(|row| context.stop.check().map(|()| table.push(row.iter().map(Into::into))))?;
        table.settle(declared_type);
        Ok(table.finish("sql", Remarks::of(run)))
    }
}

/// What all the columns of this name hold, as far as SQLite goes.
fn declared_type(name: &str) -> Type {
    let headings = wakeline_sql::schema().flat_map(|(.., headings)| headings);
    let mut types = headings.filter(|heading| heading.0 == name).map(|heading| heading.1.into());
    match types.next().filter(|&first| types.all(|other| other == first)) {
        Some(Type::Boolean) => Type::Integer,
        other => other.unwrap_or(Type::Null),
    }
}
