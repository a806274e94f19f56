//! Runs any set of analyses over one reading of a job. A round is skipped if none needs it.
//!
//! 1. `scan` shows them each partition's events, and sets aside what later rounds need.
//! 2. `launches` joins GPU work with its calls.
//! 3. `ranges`, `sweep`, `mpi` and `visits` go through each process in time order.

mod filter;
mod launches;
mod mpi;
mod nccl;
mod plan;
mod ranges;
mod scan;
mod sweep;
mod visits;
mod worker;

use std::collections::BTreeMap;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use wakeline_engine::inputs::Inputs;
use wakeline_engine::sorting::{SortedRun, Spool};
use wakeline_engine::timeline::TimeFilter;
use wakeline_engine::{Context, Depth, Order, Reading, Run};
use wakeline_model::{Alignment, Kind, Loss, ProcessId, Result};

use crate::analysis::{AnyAnalysis, Merge};
use crate::out::{Emit, Layout, Out, Shape, lists_processes};
use crate::view::View;
use crate::{Data, Request, rules};
use filter::Filter;
use plan::Plan;
pub(crate) use visits::VISITED;
use worker::{Aside, Stream, Worker};

/// Which events count.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scope {
    pub alignment: Option<Alignment>,
    pub time: TimeFilter,
    /// `name[@domain][/index]`.
    pub range: Option<String>,
}

/// A table that is ready to be written, once.
pub struct Table<'a> {
    pub request: &'a Request,
    index: usize,
    view: &'a View<'a>,
    shape: Shape,
    analysis: Box<dyn AnyAnalysis>,
}

impl Table<'_> {
    pub fn columns(&self) -> &[String] {
        &self.shape.columns
    }

    /// Gives the number of rows.
    pub fn write(&mut self, emit: &mut Emit<'_>) -> Result<u64> {
        if self.view.team().leads() {
            self.view.team().tell(&Some(self.index))?;
        }
        let mut out = Out {
            shape: &self.shape,
            job: &self.view.run.job,
            emit: &mut |row| emit(row),
            rows: 0,
        };
        self.analysis.write(self.view, &mut out)?;
        Ok(out.rows)
    }

    /// Whether `nsys profile` can have recorded the inputs, so that its options are advice.
    pub fn is_of_nsys(&self) -> bool {
        self.view.run.job.sources.iter().all(|about| about.profiler.is_none())
    }

    /// The first thing that it needs and that the inputs lack altogether.
    pub fn missing_data(&self) -> Option<&'static Data> {
        let is_missing =
            |data: &&Data| data.kinds.iter().all(|kind| self.view.extent.count(kind) == 0);
        self.request.definition.data.iter().find(is_missing)
    }
}

/// Hands each request's table to `write`, in order, and gives the run with its tally.
pub fn tabulate(
    context: &Context,
    inputs: Inputs,
    (requests, scope, layout): (&[Request], &Scope, Layout),
    mut write: impl FnMut(usize, Table<'_>) -> Result<()>,
) -> Result<Run> {
    context.order(Order::Tabulate, &(requests, scope, layout))?;
    run_rounds(context, inputs, (requests, scope, layout), |tables| {
        tables.into_iter().try_for_each(|table| write(table.index, table))?;
        context.team().tell(&None::<usize>)
    })
}

/// A follower's side of [`tabulate`].
pub fn follow(context: &Context, inputs: Inputs) -> Result<()> {
    let (requests, scope, layout) = context.team().hear::<(Vec<Request>, _, _)>()?;
    let help = |mut tables: Vec<Table<'_>>| {
        while let Some(index) = context.team().hear::<Option<usize>>()? {
            tables[index].write(&mut |_| unreachable!("only the leader has rows"))?;
        }
        Ok(())
    };
    run_rounds(context, inputs, (&requests, &scope, layout), help).map(drop)
}

fn run_rounds(
    context: &Context,
    mut inputs: Inputs,
    (requests, scope, layout): (&[Request], &Scope, Layout),
    write: impl FnOnce(Vec<Table<'_>>) -> Result<()>,
) -> Result<Run> {
    let all: Vec<_> = (requests.iter().cloned().chain(rules::implied(requests)))
        .map(|request| Request { layout, lacks_payloads: inputs.lack_payloads(), ..request })
        .collect();
    let plan = Plan::new(&all, scope)?;
    let shows_rank = |request: &Request| {
        let has_rank = request.definition.columns().iter().any(|column| column == "Rank");
        has_rank || (inputs.are_several() && lists_processes(request.definition))
    };
    let (alignment, depth) =
        match all.iter().any(|request| request.is_split() || shows_rank(request)) {
            true => (scope.alignment, Depth::Ranks),
            false => (Some(Alignment::None), Depth::Kinds),
        };
    let reading = Reading { kinds: plan.kinds(), alignment, depth, shapes: plan.shapes };

    let spool = Spool::new(context);
    let (filter, mut run, mut workers) = loop {
        let filter = Filter::new(context, &mut inputs, scope)?;
        let sources = inputs.source_count();
        let start = |catalog: &mut _| scan::Scanner::new(&plan, &filter, &spool, catalog);
        let (run, scanners) = Run::read(context, &mut inputs, reading, start)?;
        let workers: Vec<_> = scanners.into_iter().map(|scanner| scanner.worker).collect();
        // A skipped input shifts the others, and the filter knows them by position.
        if inputs.source_count() == sources || filter.keeps_all() {
            break (filter, run, workers);
        }
        run.give_back(&mut inputs);
    };
    drop(spool);

    let mut view = View::new(&run, context, layout);
    let rounds = Rounds { plan: &plan, filter: &filter, view: &view };
    rounds.join(&mut workers)?;
    rounds.in_time_order(&mut workers)?;
    let Worker { analyses, tally, .. } =
        workers.into_iter().reduce(Worker::merge).expect("there is a thread");
    let mut tally = view.team().reduce(tally, |all, more| all.merge(&more))?.unwrap_or_default();
    if plan.needs.iter().any(|needs| needs.kernels_only) {
        tally.add(Loss::WholeGraphs, view.extent.count(Kind::Graph));
    }
    view.findings = rules::gather(view.team(), &all, &analyses)?;
    context.progress.begin("", 0);
    let table = |(index, analysis)| {
        let request: &Request = &requests[index];
        let shape = Shape::new(request.definition, layout, inputs.are_several());
        Table { request, index, view: &view, shape, analysis }
    };
    write((0..requests.len()).zip(analyses).map(table).collect())?;
    drop(view);
    run.tally.merge(&tally);
    Ok(run)
}

#[derive(Clone, Copy)]
struct Rounds<'a> {
    plan: &'a Plan,
    filter: &'a Filter,
    view: &'a View<'a>,
}

impl Rounds<'_> {
    /// Does tasks with the workers that there are, so that their analyses go on where they were.
    fn each<T: Send>(
        self,
        (stage, tasks): (&'static str, Vec<T>),
        workers: &mut Vec<Worker>,
        work: impl Fn(&mut Worker, T) -> Result<()> + Sync,
    ) -> Result<()> {
        let (context, idle) = (self.view.context, Mutex::new(std::mem::take(workers)));
        if !tasks.is_empty() {
            context.progress.begin(stage, tasks.len() as u64);
            context.map(tasks, |task| {
                let mut worker = idle.lock().pop().unwrap_or_else(|| Worker::new(self.plan));
                work(&mut worker, task)?;
                idle.lock().push(worker);
                context.progress.advance(1);
                Ok(())
            })?;
        }
        *workers = idle.into_inner();
        Ok(())
    }

    fn join(self, workers: &mut Vec<Worker>) -> Result<()> {
        let mut buckets = crate::keep::Buckets::default();
        workers.iter_mut().for_each(|worker| buckets.merge(std::mem::take(&mut worker.buckets)));
        self.each(("joining", buckets.finish()), workers, |worker, (bucket, blocks)| {
            launches::join(self, worker, bucket, blocks)
        })
    }

    fn in_time_order(self, workers: &mut Vec<Worker>) -> Result<()> {
        let mut aside = Aside::default();
        workers.iter_mut().for_each(|worker| aside.merge(std::mem::take(&mut worker.aside)));
        let mut streams = BTreeMap::<(Stream, ProcessId), Vec<SortedRun>>::new();
        aside.runs.into_iter().for_each(|(key, run)| streams.entry(key).or_default().push(run));
        let devices = sweep::prepare(self.view, &aside.streams, &mut streams);
        let first_ids = ranges::first_ids(self.view);
        let domains = visits::first_tags(self.view);
        let mut tasks: Vec<_> = streams.into_iter().collect();
        tasks.sort_by_cached_key(|(_, runs)| {
            std::cmp::Reverse(runs.iter().map(SortedRun::bytes).sum::<u64>())
        });
        self.each(("sorting", tasks), workers, |worker, ((stream, process), runs)| match stream {
            Stream::Ranges => {
                ranges::follow(self, worker, (process, first_ids[process.0 as usize]), runs)
            }
            Stream::Sweep => sweep::sweep(self, worker, &devices[&process], runs),
            Stream::Mpi => mpi::follow(self, worker, process, runs),
            Stream::Visits => visits::follow(self, worker, &domains, runs),
            Stream::FileIo => Ok(()),
        })
    }
}
