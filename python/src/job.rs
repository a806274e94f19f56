//! Python's arguments as the library's requests.
#![allow(clippy::too_many_arguments, reason = "they are Python's keywords")]

use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use wakeline::request::{By, Scaling};
use wakeline::{Align, Options, syntax};

use crate::calls::{interruptible, refusal};
use crate::results::{Events, Report, Table};

#[pyclass(frozen, from_py_object, module = "wakeline._native")]
#[derive(Clone)]
pub struct Job(wakeline::Job);

#[derive(FromPyObject)]
enum Work {
    Named(String),
    Amounts(Vec<f64>),
}

fn time(text: &str) -> PyResult<(Bound<i64>, Bound<i64>)> {
    let filter = syntax::time_filter(text).map_err(|why| refusal("filter_time", text, &why))?;
    Ok((filter.start.map_or(Unbounded, Included), filter.end.map_or(Unbounded, Excluded)))
}

fn choose<T: Clone>(argument: &str, given: &str, known: &[(&str, T)]) -> PyResult<T> {
    let found = known.iter().find(|(name, _)| *name == given);
    found.map(|(_, value)| value.clone()).ok_or_else(|| {
        let names: Vec<_> = known.iter().map(|(name, _)| format!("{name:?}")).collect();
        refusal(argument, given, &format!("give one of {}", names.join(", ")))
    })
}

/// Calls a builder's method once for each value, so not at all for `None`.
fn with<B, T>(builder: B, values: impl IntoIterator<Item = T>, set: impl Fn(B, T) -> B) -> B {
    values.into_iter().fold(builder, set)
}

impl Job {
    fn ask<T: Send + 'static>(
        &self,
        py: Python<'_>,
        question: impl FnOnce(wakeline::Job) -> wakeline::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let job = self.0.clone();
        interruptible(py, |cancel| question(job.with_cancel(cancel)))
    }
}

#[pymethods]
impl Job {
    #[new]
    fn new(
        py: Python<'_>,
        paths: Vec<PathBuf>,
        jobs: Option<i64>,
        memory: Option<&str>,
        scratch: Option<PathBuf>,
        cache_dir: Option<PathBuf>,
        nsys: Option<PathBuf>,
        skip_bad: bool,
        align: &str,
        comm_kernels: Vec<String>,
    ) -> PyResult<Self> {
        let methods = [
            ("auto", Align::Auto),
            ("wall-clock", Align::WallClock),
            ("mpi-init", Align::MpiInit),
            ("none", Align::None),
        ];
        let size = |text| syntax::size(text).map_err(|why| refusal("memory", text, &why));
        let mut options =
            Options::new().skip_bad(skip_bad).align(choose("align", align, &methods)?);
        options = with(options, jobs.map(|jobs| jobs.try_into().unwrap_or(0)), Options::jobs);
        options = with(options, memory.map(size).transpose()?, Options::memory);
        options = with(options, scratch, Options::scratch);
        options = with(options, cache_dir, Options::cache_dir);
        options = with(options, nsys, Options::nsys);
        options = with(options, comm_kernels, Options::comm_kernels);
        interruptible(py, |_| options.open(paths)).map(Self)
    }

    fn tables(
        &self,
        py: Python<'_>,
        are_rules: bool,
        names: Vec<String>,
        by: Option<&str>,
        spread: bool,
        filter_time: &str,
        filter_nvtx: Option<String>,
    ) -> PyResult<Vec<Table>> {
        let parts = [("rank", By::Rank), ("device", By::Device), ("host", By::Host)];
        let (by, time) = (by.map(|by| choose("by", by, &parts)).transpose()?, time(filter_time)?);
        let tables = self.ask(py, move |job| {
            let mut request = if are_rules { job.analyze() } else { job.stats() };
            request = with(request, names, |request, name| request.table(name));
            request = with(request, by, |request, by| request.by(by));
            request = with(request, filter_nvtx, |request, range| request.filter_nvtx(range));
            request.spread(spread).filter_time(time).run()
        })?;
        Ok(tables.into_iter().map(|table| Table(Arc::new(table))).collect())
    }

    fn efficiency(
        &self,
        py: Python<'_>,
        by_range: Vec<String>,
        scaling: Vec<Job>,
        work: Option<Work>,
        filter_time: &str,
    ) -> PyResult<Report> {
        let kinds = [("strong", Scaling::Strong), ("weak", Scaling::Weak)];
        let how = match work {
            Some(Work::Named(name)) => Some(choose("work", &name, &kinds)?),
            Some(Work::Amounts(amounts)) => Some(Scaling::Work(amounts)),
            None => (!scaling.is_empty()).then_some(Scaling::Guessed),
        };
        let time = time(filter_time)?;
        let report = self.ask(py, move |job| {
            let others = || scaling.iter().map(|job| &job.0);
            let request = with(job.efficiency(), by_range, |request, name| request.by_range(name));
            with(request, how, |request, how| request.scaling(others(), how))
                .filter_time(time)
                .run()
        });
        report.map(Report)
    }

    fn stragglers(
        &self,
        py: Python<'_>,
        iteration: Option<String>,
        filter_time: &str,
    ) -> PyResult<Report> {
        let time = time(filter_time)?;
        let report = self.ask(py, move |job| {
            let request =
                with(job.stragglers(), iteration, |request, name| request.iteration(name));
            request.filter_time(time).run()
        });
        report.map(Report)
    }

    fn diff(
        &self,
        py: Python<'_>,
        other: Job,
        also_a: Vec<Job>,
        also_b: Vec<Job>,
        ranks: Option<(u32, u32)>,
        ranges: Option<(String, String)>,
        iteration: Option<String>,
        confidence: f64,
        fail_above: Option<f64>,
        filter_time: &str,
    ) -> PyResult<Report> {
        let time = time(filter_time)?;
        let report = self.ask(py, move |job| {
            let mut request = job.diff(&other.0).confidence(confidence).filter_time(time);
            request = with(request, also_a, |request, run| request.also_a(&run.0));
            request = with(request, also_b, |request, run| request.also_b(&run.0));
            request = with(request, ranks, |request, (a, b)| request.ranks(a, b));
            request = with(request, ranges, |request, (a, b)| request.ranges(a, b));
            request = with(request, iteration, |request, name| request.iteration(name));
            with(request, fail_above, |request, share| request.fail_above(share)).run()
        });
        report.map(Report)
    }

    fn events(
        &self,
        py: Python<'_>,
        tables: Vec<String>,
        columns: Option<Vec<String>>,
        ranks: Option<Vec<u32>>,
        filter_time: &str,
    ) -> PyResult<Events> {
        let time = time(filter_time)?;
        let events = self.ask(py, move |job| {
            let mut request = with(job.events(), tables, |request, name| request.table(name));
            request = with(request, columns, |request, names| request.columns(names));
            with(request, ranks, |request, ranks| request.ranks(ranks)).filter_time(time).run()
        });
        events.map(Events)
    }

    fn sql(&self, py: Python<'_>, query: String) -> PyResult<Table> {
        self.ask(py, move |job| job.sql(&query)).map(|table| Table(Arc::new(table)))
    }

    fn verdict(
        &self,
        py: Python<'_>,
        iteration: Option<String>,
        filter_time: &str,
    ) -> PyResult<Report> {
        let time = time(filter_time)?;
        let report = self.ask(py, move |job| {
            let request = with(job.verdict(), iteration, |request, name| request.iteration(name));
            request.filter_time(time).run()
        });
        report.map(Report)
    }

    fn info(&self, py: Python<'_>) -> PyResult<Report> {
        self.ask(py, |job| job.info()).map(Report)
    }
}
