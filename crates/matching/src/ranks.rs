//! Decides which processes are ranks, and numbers them.

use std::collections::{BTreeMap, BTreeSet};

use wakeline_model::{Description, Kind, KindSet, ProcessKey, Rank, RankOrder};

use crate::Process;

/// The kinds that tell a rank from a helper, the stronger sign first.
pub const RANK_SIGNS: [KindSet; 2] =
    [KindSet::GPU_WORK.with(Kind::Mpi), KindSet::NVTX.with(Kind::CudaApi)];

/// The ranks in order. `sources` are in natural file order, and each gives at least one rank.
pub fn order(
    sources: &[Description],
    processes: &[Process],
    warnings: &mut Vec<String>,
) -> (Vec<Rank>, RankOrder) {
    let mut by_source = vec![Vec::new(); sources.len()];
    processes.iter().for_each(|process| by_source[process.source()].push(process));
    let groups = by_source.into_iter().enumerate();
    let mut ranks: Vec<_> = groups.flat_map(|(at, own)| choose(at, &sources[at], own)).collect();

    let (numbers, order) = numbers(sources, &ranks);
    ranks.iter_mut().zip(numbers).for_each(|(rank, number)| rank.number = number);
    ranks.sort_by_key(|rank| rank.number);

    let claims = |about: &Description| !about.mpi_ranks.is_empty() || has_variable(about);
    if order == RankOrder::Files && sources.len() > 1 && sources.iter().any(claims) {
        let problem = "the reports' own rank numbers repeat or are incomplete";
        warnings.push(format!("{problem}, so ranks follow file order; are they from one job?"));
    }
    warnings.extend(missing(sources, &ranks));
    (ranks, order)
}

fn has_variable(about: &Description) -> bool {
    !about.rank_variables.is_empty()
}

/// A source's ranks are its processes with the strongest sign of being the program itself.
fn choose(source: usize, about: &Description, mut own: Vec<&Process>) -> Vec<Rank> {
    let strength = |process: &Process| {
        let uses_mpi = process.mpi_ranges > 0 || about.mpi_ranks.contains_key(&process.key.pid);
        match process.key.pid {
            ProcessKey::NO_PID => 0,
            pid if about.placement.is_some() => u8::from(about.mpi_ranks.contains_key(&pid)),
            _ if uses_mpi || process.extent.has(RANK_SIGNS[0]) => 4,
            _ if process.extent.has(RANK_SIGNS[1]) => 3,
            _ if process.extent.has(KindSet::TIMELINE.without(KindSet::of(&[Kind::Overhead]))) => 2,
            _ => 1,
        }
    };
    let start = |pid| about.process_starts.get(&pid).copied().unwrap_or(i64::MAX);
    own.sort_by_key(|process| (start(process.key.pid), process.key.pid));
    let first_pid = own.first().map_or(0, |process| process.key.pid);
    let best = own.iter().map(|process| strength(process)).max().unwrap_or(0).max(1);
    let launched = |process: &Process| about.launched_ranks.get(&process.key.pid).map(|&(_, n)| n);
    // Of the processes that inherited one rank, the first of the strongest is that rank.
    let mut leaders = BTreeMap::new();
    for &process in &own {
        if let Some(leader) = launched(process).map(|rank| leaders.entry(rank).or_insert(process))
            && strength(process) > strength(leader)
        {
            *leader = process;
        }
    }
    let leader = |process: &Process| leaders.get(&launched(process)?).map(|leader| leader.key.pid);
    // A recording has the OS calls of every shell and tool that the program starts.
    let events = |process: &&&Process| {
        KindSet::TIMELINE.iter().map(|kind| process.extent.count(kind)).sum::<u64>()
    };
    let busiest =
        own.iter().rev().filter(|process| process.key.pid != ProcessKey::NO_PID).max_by_key(events);
    let only = busiest.map(|process| process.key.pid);
    let only = only.filter(|_| best <= 2 && about.profiler == Some("wakeline"));
    let (mut chosen, mut helpers): (Vec<_>, Vec<_>) = own.into_iter().partition(|process| {
        if leaders.is_empty() && only.is_some() {
            only == Some(process.key.pid)
        } else if leaders.is_empty() {
            strength(process) == best
        } else {
            leader(process) == Some(process.key.pid)
        }
    });
    // Siblings race to start, but get their pids in turn.
    let turn = |pid: u32| pid.wrapping_sub(first_pid);
    chosen.sort_by_key(|process| turn(process.key.pid));
    helpers.sort_by_key(|process| turn(process.key.pid));
    let rank = |process: Option<&Process>| Rank {
        number: 0,
        source,
        host: 0,
        process: process.map(|process| process.id),
        pid: process.map(|process| process.key.pid),
        helpers: Vec::new(),
        devices: Vec::new(),
    };
    let mut ranks: Vec<_> = chosen.into_iter().map(Some).map(rank).collect();
    if ranks.is_empty() {
        ranks.push(rank(None));
    }
    for helper in helpers {
        let placed = about.placement.as_ref().and_then(|at| at.rank_of_helper.get(&helper.key.pid));
        let wanted = placed.copied().or(leader(helper)).map(turn);
        let index = ranks.binary_search_by_key(&wanted, |rank| rank.pid.map(turn));
        ranks[index.unwrap_or(0)].helpers.push(helper.id);
    }
    ranks
}

fn distinct(numbers: impl Iterator<Item = Option<u32>>) -> Option<Vec<u32>> {
    let numbers: Vec<_> = numbers.collect::<Option<_>>()?;
    (numbers.iter().collect::<BTreeSet<_>>().len() == numbers.len()).then_some(numbers)
}

fn numbers(sources: &[Description], ranks: &[Rank]) -> (Vec<u32>, RankOrder) {
    let by_mpi = |rank: &Rank| {
        let known = &sources[rank.source].mpi_ranks;
        match rank.pid {
            Some(pid) => known.get(&pid).copied(),
            None => known.values().next().copied(),
        }
    };
    if let Some(numbers) = distinct(ranks.iter().map(by_mpi)) {
        let are_tasks = sources.iter().any(Description::is_paraver);
        return (numbers, if are_tasks { RankOrder::Tasks } else { RankOrder::Mpi });
    }
    let launched = |rank: &Rank| sources[rank.source].launched_ranks.get(&rank.pid?).copied();
    if let Some(numbers) = distinct(ranks.iter().map(|rank| Some(launched(rank)?.1)))
        && let Some((name, _)) = ranks.first().and_then(launched)
    {
        return (numbers, RankOrder::Variable(name));
    }
    // A variable describes the launched command, so it cannot number that command's children.
    let one_each = ranks.len() == sources.len();
    let first_variable = |rank: &Rank| Some(sources[rank.source].rank_variables.first()?.1);
    let mixed = || distinct(ranks.iter().map(|rank| by_mpi(rank).or_else(|| first_variable(rank))));
    if ranks.iter().any(|rank| by_mpi(rank).is_some())
        && let Some(numbers) = mixed()
    {
        return (numbers, RankOrder::Mixed);
    }
    for &(name, _) in sources.first().map_or(&[][..], |first| &first.rank_variables) {
        let value = |about: &Description| {
            about.rank_variables.iter().find(|(other, _)| *other == name).map(|&(_, value)| value)
        };
        let Some(values) = distinct(sources.iter().map(value)) else { continue };
        if one_each {
            return (values, RankOrder::Variable(name));
        }
        if sources.len() > 1 {
            let mut order: Vec<_> = (0..ranks.len()).collect();
            order.sort_by_key(|&index| values[ranks[index].source]);
            let mut numbers = vec![0; ranks.len()];
            order.into_iter().zip(0..).for_each(|(index, number)| numbers[index] = number);
            return (numbers, RankOrder::ReportsByVariable(name));
        }
    }
    match mixed() {
        Some(numbers) if one_each => (numbers, RankOrder::Mixed),
        _ => ((0..ranks.len() as u32).collect(), RankOrder::Files),
    }
}

fn missing(sources: &[Description], ranks: &[Rank]) -> Option<String> {
    let sizes = sources.iter().flat_map(|about| &about.communicators).filter_map(|comm| comm.size);
    let sizes = sizes.chain(sources.iter().filter_map(|about| about.world_size));
    let size = sizes.map(u64::from).max().unwrap_or(0).max(u64::from(ranks.last()?.number) + 1);
    let (mut gaps, mut next) = (Vec::new(), 0);
    for number in ranks.iter().map(|rank| u64::from(rank.number)).chain([size]) {
        match number - next {
            0 => {}
            1 => gaps.push(next.to_string()),
            _ => gaps.push(format!("{next}-{}", number - 1)),
        }
        next = number + 1;
    }
    let more = if gaps.len() > 8 { ",..." } else { "" };
    gaps.truncate(8);
    let (found, gaps) = (ranks.len(), gaps.join(","));
    (!gaps.is_empty())
        .then(|| format!("the inputs hold {found} of at least {size} ranks; missing: {gaps}{more}"))
}
