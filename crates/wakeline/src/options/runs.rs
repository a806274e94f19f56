//! Tells the inputs of one run from those of several.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use wakeline_engine::Context;
use wakeline_engine::inputs::{InputOptions, Inputs};
use wakeline_model::text::natural_order;
use wakeline_model::{Description, Result};

pub enum Runs {
    /// With its inputs, if they had to be opened to know it.
    One(Option<Inputs>),
    /// In order of time, then of name, and why they are separate.
    Several(Vec<Vec<PathBuf>>, &'static str),
}

/// A report's word on which rank it is. One variable may be alike on all ranks, but not all are.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Mpi(u32),
    Variables(Vec<(&'static str, u32)>),
}

/// The reports that one typed path stands for.
#[derive(Default)]
struct Argument {
    path: PathBuf,
    claims: BTreeSet<Claim>,
    /// The wall-clock start and end of each capture, where known.
    times: Vec<Option<(i64, i64)>>,
}

impl Argument {
    fn add(&mut self, about: &Description) {
        self.claims.extend(about.mpi_ranks.values().copied().map(Claim::Mpi));
        if about.mpi_ranks.is_empty() && !about.rank_variables.is_empty() {
            self.claims.insert(Claim::Variables(about.rank_variables.clone()));
        }
        let time = about.start_utc_ns.zip(about.duration_ns);
        self.times.push(time.map(|(start, ns)| (start, start.saturating_add(ns))));
    }

    fn time(&self) -> Option<(i64, i64)> {
        let all: Option<Vec<_>> = self.times.iter().copied().collect();
        all?.into_iter().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }
}

fn by_name(a: &Path, b: &Path) -> std::cmp::Ordering {
    natural_order(a.as_os_str().as_bytes(), b.as_os_str().as_bytes())
}

pub fn find(context: &Context, options: &InputOptions, typed: &[PathBuf]) -> Result<Runs> {
    let mut typed = typed.to_vec();
    typed.sort_by(|a, b| by_name(a, b));
    let (mut traces, mut arguments, mut owners) = (Vec::new(), Vec::new(), BTreeMap::new());
    for path in typed {
        let files = Inputs::list(context, &path, options);
        if !files.is_empty() && files.iter().all(|&(_, is_whole)| is_whole) {
            traces.extend(files.into_iter().map(|(file, _)| file));
        } else {
            files
                .into_iter()
                .for_each(|(file, _)| _ = owners.entry(file).or_insert(arguments.len()));
            arguments.push(Argument { path, ..Argument::default() });
        }
    }
    let mut seen = BTreeSet::new();
    traces.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    // What holds no usable file is no run: it is refused or skipped when the run is opened.
    if traces.len() + usize::from(!owners.is_empty()) < 2
        && (arguments.len() < 2 || owners.is_empty())
    {
        return Ok(Runs::One(None));
    }
    let paths: Vec<_> = arguments.iter().map(|one| one.path.clone()).collect();
    let mut runs: Vec<_> = traces.into_iter().map(|file| vec![file]).collect();
    let mut why = "a store, an OTF2 or a Paraver trace holds a whole job";
    if owners.is_empty() {
        runs[0].extend(paths);
        return Ok(Runs::Several(runs, why));
    }
    let inputs = Inputs::open(context, &paths, options)?;
    for about in inputs.descriptions() {
        owners.get(&about.path).into_iter().for_each(|&at| arguments[at].add(about));
    }
    let (groups, reason) = group(arguments);
    if runs.is_empty() {
        if groups.len() == 1 {
            return Ok(Runs::One(Some(inputs)));
        }
        why = reason;
    }
    runs.extend(groups);
    Ok(Runs::Several(runs, why))
}

/// `arguments` are in order of name.
fn group(arguments: Vec<Argument>) -> (Vec<Vec<PathBuf>>, &'static str) {
    let (mut all, empty): (Vec<_>, Vec<_>) =
        arguments.into_iter().partition(|one| !one.times.is_empty());
    let claims = || all.iter().flat_map(|one| &one.claims);
    let repeat = claims().count() > claims().collect::<BTreeSet<_>>().len();
    // Ranks that differ are one job's, however far apart their hosts' clocks are.
    let are_one = !repeat && all.iter().all(|one| !one.claims.is_empty());
    let mut periods = vec![Vec::new()];
    if !are_one && all.iter().all(|one| one.time().is_some()) {
        all.sort_by_key(Argument::time);
        let mut reached = i64::MAX;
        for (one, (start, end)) in all.iter().filter_map(|one| Some((one, one.time()?))) {
            if start >= reached {
                periods.push(Vec::new());
            }
            let own = periods.last_mut().expect("there is a period");
            reached = if own.is_empty() { end } else { reached.max(end) };
            own.push(one);
        }
    } else {
        periods[0].extend(&all);
    }
    let mut runs = Vec::<Vec<_>>::new();
    for mut period in periods {
        period.sort_by(|a, b| by_name(&a.path, &b.path));
        let mut taken = BTreeSet::new();
        for (at, one) in period.into_iter().enumerate() {
            if at == 0 || !taken.is_disjoint(&one.claims) {
                runs.push(Vec::new());
                taken.clear();
            }
            taken.extend(one.claims.iter().cloned());
            runs.last_mut().expect("one was begun").push(one.path.clone());
        }
    }
    runs.resize_with(runs.len().max(1), Vec::new);
    runs[0].extend(empty.into_iter().map(|one| one.path));
    (
        runs,
        if repeat { "they claim the same ranks" } else { "their captures do not overlap in time" },
    )
}
