//! A job whose sources have been read once.

use std::collections::BTreeMap;

use wakeline_matching::{Process, clocks, hosts, ranks};
use wakeline_model::{
    Alignment, Catalog, Domain, Extent, Job, Kind, KindSet, Place, ProcessId, Result, Tally,
};

use crate::inputs::{Account, Inputs};
use crate::scan::{Gather, Scanned, Survey, scan};
use crate::{Context, Team};

/// How much is read beyond the selected kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// Nothing, so the run's ranks, devices and offsets are not to be shown.
    Kinds,
    /// What tells ranks apart and aligns them.
    Ranks,
    /// Also the row counts of all other tables.
    Everything,
}

#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub kinds: KindSet,
    /// `None` picks the best method.
    pub alignment: Option<Alignment>,
    pub depth: Depth,
    /// Whether kernels come with their whole detail.
    pub shapes: bool,
}

pub struct Run {
    pub job: Job,
    pub catalog: Catalog,
    /// By process id.
    pub processes: Vec<Process>,
    pub tally: Tally,
    /// Row counts of the tables that were not turned into events.
    pub unread: BTreeMap<String, u64>,
    pub account: Account,
    /// How many of the warnings date from before the reading.
    earlier_warnings: usize,
}

impl Run {
    pub fn read<G: Gather>(
        context: &Context,
        inputs: &mut Inputs,
        reading: Reading,
        start: impl Fn(&mut Catalog) -> G + Sync,
    ) -> Result<(Self, Vec<G>)> {
        // Damage that shows only in mid-file is rare, so the others are simply read again.
        let Scanned { mut catalog, mut survey, gathered } = loop {
            match scan(context, inputs, reading, &start)? {
                Ok(scanned) => break scanned,
                Err(verdicts) => {
                    let sources = std::mem::take(&mut inputs.sources).into_iter().zip(verdicts);
                    let outcomes = sources.map(|(source, error)| error.map_or(Ok(source), Err));
                    inputs.sources = inputs.sift(outcomes.collect())?;
                }
            }
        };
        let sources = inputs.sources.iter().map(|source| source.description().clone()).collect();
        let mut job = Job { sources, ..Job::default() };
        let mut processes = processes(&job, &catalog, &survey);
        if !context.team().is_alone() {
            add_others(context.team(), &mut catalog, &mut survey, &mut processes)?;
        }
        let mut account = std::mem::take(&mut inputs.account);
        let earlier_warnings = account.warnings.len();
        (job.ranks, job.rank_order) = ranks::order(&job.sources, &processes, &mut account.warnings);
        // Tables of one report are usual, and unread processes would pass for missing ranks.
        let may_hide = reading.depth == Depth::Kinds
            && job.sources.iter().any(|about| about.mpi_ranks.len() > 1);
        if may_hide || (job.sources.len() == 1 && reading.depth != Depth::Everything) {
            account.warnings.truncate(earlier_warnings);
        }
        hosts::place(&mut job, &processes);
        clocks::align(&mut job, &processes, reading.alignment, &mut account.warnings)?;
        let Survey { tally, unread, .. } = survey;
        Ok((Self { job, catalog, processes, tally, unread, account, earlier_warnings }, gathered))
    }

    /// Undoes [`Run::read`], so that the inputs can be read once more.
    pub fn give_back(mut self, inputs: &mut Inputs) {
        self.account.warnings.truncate(self.earlier_warnings);
        inputs.account = self.account;
    }

    /// What was said of the inputs themselves, and would not be found again from their events.
    pub(crate) fn warnings_of_inputs(&self) -> Vec<String> {
        let skipped = self.account.skipped.iter().map(|error| format!("skipped: {error}"));
        skipped.chain(self.account.warnings[..self.earlier_warnings].iter().cloned()).collect()
    }

    pub fn process(&self, id: ProcessId) -> &Process {
        &self.processes[id.0 as usize]
    }

    /// By process id: an index into the job's ranks. A helper has that of the rank it is shown with.
    pub fn owners(&self) -> Vec<usize> {
        let mut owners = vec![0; self.processes.len()];
        for (index, rank) in self.job.ranks.iter().enumerate() {
            rank.process.iter().chain(&rank.helpers).for_each(|id| owners[id.0 as usize] = index);
        }
        owners
    }

    /// Of all processes, on the run's axis.
    pub fn extent(&self) -> Extent {
        let mut all = Extent::default();
        for process in &self.processes {
            let mut own = process.extent.clone();
            if !own.is_empty() {
                let offset = self.job.clocks[process.source()].offset_ns;
                (own.first, own.last) = (own.first + offset, own.last + offset);
            }
            all.merge(&own);
        }
        all
    }
}

/// The domain in which old exports hold MPI calls.
pub fn is_mpi_domain(domain: &Domain) -> bool {
    domain.name() == "MPI"
}

/// Adds what the other processes of the team have found. Its size grows with the tracks alone.
fn add_others(
    team: Team<'_>,
    catalog: &mut Catalog,
    Survey { tally, unread, .. }: &mut Survey,
    processes: &mut Vec<Process>,
) -> Result<()> {
    let parts = team.knowing(catalog).pool(vec![catalog.part()])?;
    catalog.complete(parts, team.me());
    *processes = team.pool(std::mem::take(processes))?;
    for process in processes.iter_mut() {
        process.id = catalog.process_id(process.key).expect("it has a track");
    }
    processes.sort_by_key(|process| process.id);
    let own = (std::mem::take(tally), std::mem::take(unread));
    (*tally, *unread) = team.agree(own, |all, more| {
        all.0.merge(&more.0);
        more.1.into_iter().for_each(|(table, rows)| *all.1.entry(table).or_default() += rows);
    })?;
    Ok(())
}

fn processes(job: &Job, catalog: &Catalog, survey: &Survey) -> Vec<Process> {
    let mut mpi_ranges = BTreeMap::<_, u64>::new();
    for (tag, (domain, key)) in (0..).zip(catalog.domains()) {
        if is_mpi_domain(&domain) {
            *mpi_ranges.entry(key).or_default() += survey.ranges.get(&tag).unwrap_or(&0);
        }
    }
    let mut processes: Vec<_> = ((0..).map(ProcessId).zip(catalog.processes()))
        .map(|(id, &key)| {
            let mut extent = survey.extents.get(&id).cloned().unwrap_or_default();
            // A process that hangs has no later event.
            let until = job.sources[key.source as usize].open_until.get(&key.pid);
            extent.last =
                extent.last.max(until.copied().filter(|_| !extent.is_empty()).unwrap_or(i64::MIN));
            // Beside real MPI calls, such a domain is the program's own.
            let ranges = mpi_ranges.get(&Some(key)).filter(|_| extent.count(Kind::Mpi) == 0);
            let (mpi_ranges, mpi_init_end) =
                (*ranges.unwrap_or(&0), survey.mpi_init_ends.get(&id).copied());
            Process { id, key, extent, mpi_ranges, mpi_init_end, gpus: Vec::new() }
        })
        .collect();
    for track in catalog.tracks() {
        let process = &mut processes[track.process.0 as usize];
        process.gpus.push(match track.key.place {
            Place::Stream { ordinal, .. }
            | Place::Migrations { ordinal }
            | Place::DeviceMemory { ordinal } => {
                job.sources[process.source()].gpu_of(process.key.pid, ordinal)
            }
            Place::GpuMetrics { gpu } => gpu,
            _ => continue,
        });
    }
    for process in &mut processes {
        process.gpus.sort_unstable();
        process.gpus.dedup();
    }
    processes
}
