//! Puts every source on one time axis.

use rustc_hash::FxHashMap;
use wakeline_model::{Alignment, Clock, Description, Error, Job, Result};

use crate::Process;

/// Paraver and browsers hold times as `f64`, which is exact below this: 104 days.
const MAX_TIME: i128 = 1 << 53;
/// 1980. A clock that shows less counts from something else, such as its host's boot.
const EARLIEST_DATE: i64 = 315_532_800_000_000_000;

/// Fills in the clocks of a job that has its ranks and hosts. `None` picks the best method.
/// Time 0 is the earliest start of a session, or the earliest event if that comes first.
pub fn align(
    job: &mut Job,
    processes: &[Process],
    wanted: Option<Alignment>,
    warnings: &mut Vec<String>,
) -> Result<()> {
    let count = job.sources.len();
    let starts: Vec<_> = job.sources.iter().map(|about| about.start_utc_ns).collect();
    let mut inits = vec![None; count];
    for process in processes {
        inits[process.source()] = inits[process.source()].max(process.mpi_init_end);
    }
    let lacking = |known: &[Option<i64>]| known.iter().position(Option::is_none);
    let measured = by_readings(job).filter(|_| wanted.is_none());
    job.alignment = wanted.unwrap_or(match lacking(&inits) {
        _ if count == 1 => Alignment::None,
        _ if measured.is_some() => Alignment::Measured,
        None if !clocks_agree(job, &starts, &inits) => Alignment::MpiInit,
        _ if starts.iter().any(Option::is_some) => Alignment::WallClock,
        _ => Alignment::None,
    });

    let mut offsets: Vec<i128> = match (job.alignment, lacking(&inits)) {
        (Alignment::None, _) => vec![0; count],
        (Alignment::Measured, _) if let Some(offsets) = measured => offsets,
        (Alignment::WallClock | Alignment::Measured, _) => {
            let earliest = starts.iter().flatten().min().copied().unwrap_or(0);
            starts.iter().map(|start| start.unwrap_or(earliest).into()).collect()
        }
        (Alignment::MpiInit, None) => by_mpi_init(job, &starts, &inits, wanted.is_none()),
        (Alignment::MpiInit, Some(source)) => {
            let path = &job.sources[source].path;
            let cause = format!("{path:?} has no MPI_Init call to align it by");
            return Err(Error::request(cause, "use --align wall-clock"));
        }
    };
    if job.alignment == Alignment::WallClock && join_uptimes(job, processes, &mut offsets) {
        let cause = "the hosts' clocks count from their boots";
        warnings.push(format!("{cause}, so their captures are taken to have begun together"));
    }
    if let Some(source) = lacking(&starts)
        && count > 1
        && job.alignment != Alignment::MpiInit
        && wanted != Some(Alignment::None)
    {
        let (path, all) =
            (&job.sources[source].path, starts.iter().filter(|s| s.is_none()).count());
        warnings.push(format!(
            "{all} of {count} reports, such as {path:?}, have no start time and are not aligned"
        ));
    }

    let timed = || processes.iter().filter(|process| !process.extent.is_empty());
    let firsts = timed().map(|p| offsets[p.source()] + i128::from(p.extent.first));
    let origin = offsets.iter().copied().chain(firsts).min().unwrap_or(0);
    offsets.iter_mut().for_each(|offset| *offset -= origin);
    let lasts = timed().map(|p| (offsets[p.source()] + i128::from(p.extent.last), p.source()));
    if let Some((MAX_TIME.., source)) = offsets.iter().copied().zip(0..).chain(lasts).max() {
        let path = &job.sources[source].path;
        let cause = format!("{path:?} lies more than 104 days after the earliest report");
        return Err(Error::request(cause, "give reports of one job, or use --align none"));
    }

    let clock = |(offset, start): (&i128, &Option<i64>)| {
        let unaligned = job.alignment == Alignment::WallClock && start.is_none();
        let method = if unaligned { Alignment::None } else { job.alignment };
        Clock { offset_ns: *offset as i64, method }
    };
    job.clocks = offsets.iter().zip(&starts).map(clock).collect();
    job.start_utc_ns = job
        .ranks
        .iter()
        .find_map(|rank| starts[rank.source]?.checked_sub(job.clocks[rank.source].offset_ns))
        .filter(|&start| start >= EARLIEST_DATE);
    Ok(())
}

/// A rank's answer to a question for its time, which lies between the question's two times. Each
/// side has its source and its times there.
pub struct Exchange {
    pub question: (usize, [i64; 2]),
    pub answer: (usize, i64),
}

pub fn exchanges(sources: &[Description]) -> Vec<Exchange> {
    let side = |is_answer| {
        let all = sources.iter().enumerate();
        let all = all.flat_map(|(at, about)| about.clock_readings.iter().map(move |own| (at, own)));
        all.filter(move |(_, reading)| reading.is_answer == is_answer)
    };
    let answers: FxHashMap<_, _> = side(true).map(|(at, own)| (own.key, (at, own.start))).collect();
    let joined = side(false).filter_map(|(at, own)| {
        Some(Exchange { question: (at, [own.start, own.end]), answer: *answers.get(&own.key)? })
    });
    joined.collect()
}

/// The sources' starts by the clock of the host that asked, if it has asked all the others.
fn by_readings(job: &Job) -> Option<Vec<i128>> {
    let start = |source: usize| job.sources[source].start_utc_ns.map(i128::from);
    let (all, host) = (exchanges(&job.sources), |source: usize| job.host_of_source[source]);
    let asking = host(all.first()?.question.0);
    let mut shifts = FxHashMap::from_iter([(asking, (0, 1))]);
    for Exchange { question: (asker, [from, to]), answer: (asked, time) } in all {
        (host(asker) == asking && host(asked) != asking).then_some(())?;
        let (sum, count) = shifts.entry(host(asked)).or_default();
        *sum += start(asker)? + i128::from(from.midpoint(to)) - start(asked)? - i128::from(time);
        *count += 1;
    }
    let shifted =
        |source| shifts.get(&host(source)).and_then(|(sum, n)| Some(start(source)? + sum / n));
    (0..job.sources.len()).map(shifted).collect()
}

/// Lets each host begin at 0, if the clocks tell no date and cannot be one. Sources without a host
/// name may well share one, if their captures overlap. Gives whether it did.
fn join_uptimes(job: &Job, processes: &[Process], starts: &mut [i128]) -> bool {
    let is_dated =
        |about: &Description| about.profiler.is_none() || about.start_utc_ns >= Some(EARLIEST_DATE);
    if job.hosts.len() < 2 || job.sources.iter().any(is_dated) {
        return false;
    }
    let mut hosts = vec![(i128::MAX, i128::MIN); job.hosts.len()];
    for process in processes.iter().filter(|process| !process.extent.is_empty()) {
        let start = starts[process.source()];
        let (first, last) = &mut hosts[job.host_of_source[process.source()]];
        (*first, *last) = (start.min(*first), (start + i128::from(process.extent.last)).max(*last));
    }
    let timed = || hosts.iter().filter(|(first, last)| first <= last);
    let overlap = timed().map(|host| host.0).max() <= timed().map(|host| host.1).min();
    if overlap && job.hosts.iter().filter(|host| host.name.is_some()).count() < 2 {
        return false;
    }
    for (start, &host) in starts.iter_mut().zip(&job.host_of_source) {
        *start = start.saturating_sub(hosts[host].0).max(0);
    }
    true
}

/// Ranks leave `MPI_Init` at somewhat different times even by one clock. If hosts differ by
/// less than the ranks of a host do, moving them would only add that error to good clocks.
fn clocks_agree(job: &Job, starts: &[Option<i64>], inits: &[Option<i64>]) -> bool {
    let mut hosts = vec![(i128::MAX, i128::MIN); job.hosts.len()];
    for (source, (start, init)) in starts.iter().zip(inits).enumerate() {
        let Some((start, init)) = start.zip(*init) else { return false };
        let (end, (first, last)) =
            (i128::from(start) + i128::from(init), &mut hosts[job.host_of_source[source]]);
        (*first, *last) = (end.min(*first), end.max(*last));
    }
    let within = hosts.iter().map(|(first, last)| last - first).max().unwrap_or(0);
    let lasts = || hosts.iter().map(|&(_, last)| last);
    let between = lasts().max().unwrap_or(0) - lasts().min().unwrap_or(0);
    hosts.len() == 1 || between < within
}

/// Makes the last `MPI_Init` of every group end at 0. With `by_host`, a group is the sources that
/// share a clock; otherwise each source is one.
fn by_mpi_init(
    job: &Job,
    starts: &[Option<i64>],
    inits: &[Option<i64>],
    by_host: bool,
) -> Vec<i128> {
    let group = |source: usize| match starts[source] {
        Some(_) if by_host => (true, job.host_of_source[source]),
        _ => (false, source),
    };
    let start = |source: usize| i128::from(starts[source].unwrap_or(0));
    let mut ends = FxHashMap::default();
    for (source, init) in inits.iter().enumerate() {
        let end = ends.entry(group(source)).or_insert(i128::MIN);
        *end = (start(source) + i128::from(init.unwrap_or(0))).max(*end);
    }
    (0..starts.len()).map(|source| start(source) - ends[&group(source)]).collect()
}
