//! Prepares the pool and the file, and starts the program.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::fd::{AsRawFd, IntoRawFd};
use std::process::Command;
use std::sync::atomic::Ordering::Relaxed;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use wakeline_model::{Error, Result};
use wakeline_pool::{PAUSED, Pool};

use super::Session;
use crate::clock::{Clock, has_steady_counter};
use crate::counters::Readings;
use crate::cpu::{Sampler, Source};
use crate::drain::{Drain, Processes};
use crate::environment::{self, Variable};
use crate::functions::Functions;
use crate::journal::Journal;
use crate::libraries::Libraries;
use crate::program::Program;
use crate::signals::Signals;
use crate::sink::{RESERVE, Sink};
use crate::{Job, Options, destination};

/// These start their programs from a daemon, out of the probe's reach.
const REMOTE_LAUNCHERS: [&str; 4] = ["srun", "jsrun", "aprun", "ssh"];

pub fn launch(options: &Options, signals: &Signals) -> Result<Session> {
    let mut clock = Clock::start(has_steady_counter());
    let (name, job) = (&options.command[0], Job::find());
    // Before an earlier recording is replaced.
    let program =
        Program::find(name, environment::given(options, "PATH").as_deref()).ok_or_else(|| {
            Error::input(
                name.as_ref(),
                "is not a program that can be run",
                "check its name, PATH and its permissions",
            )
        })?;
    let libraries = Libraries::unpack()?;
    let (source, shortfall) = Source::choose(options, job);
    let timer_ns = if let Source::Timers { period_ns } = source { Some(period_ns) } else { None };
    let mut variables = environment::variables(options, &libraries, timer_ns.is_some());
    let pool =
        make_pool(options, (job, timer_ns), &libraries, &mut variables).map_err(|error| {
            Error::request(
                format!("cannot make the recorder's buffer: {error}"),
                "give a smaller --buffer, or raise `ulimit -v` and `ulimit -f`",
            )
        })?;

    let file =
        destination::claim(&options.output, job, &wakeline_gpu::host_name(), options.replaces)?;
    let undo = |error| {
        _ = std::fs::remove_file(&file);
        job.is_none().then(|| std::fs::remove_dir(&options.output));
        error
    };
    let sink = Sink::open(file.clone(), options.stage.as_deref()).map_err(undo)?;
    let stage = sink.stage().map(|path| path.as_os_str().as_encoded_bytes().to_vec());
    let ring_ns = options.ring.map(|length| length.as_nanos().try_into().unwrap_or(i64::MAX));
    let mut journal = Journal::new(sink, ring_ns, share(options, job), clock.read());
    options.is_profile.then(|| journal.keep_only_totals());
    environment::describe(job, &mut journal);
    stage.into_iter().for_each(|path| journal.property("stage", &path));
    options
        .warnings
        .iter()
        .cloned()
        .chain(program.obstacle())
        .chain(shortfall)
        .for_each(|text| journal.warn(text));
    if let Some(launcher) = REMOTE_LAUNCHERS.iter().find(|launcher| program.0.ends_with(launcher)) {
        journal.warn(format!("what {launcher} starts is not recorded; write `{launcher} ... wakeline record -- PROGRAM`"));
    }

    let mut command = Command::new(name);
    command.args(&options.command[1..]).envs(options.variables.iter().cloned());
    command.envs(variables.iter().map(|variable| variable.joined(options, &mut journal)));
    command.env_remove(crate::remote::OUTPUT_VARIABLE);
    signals.restore_in(&mut command);
    journal.flush(|_| {});
    journal.save();

    let header = pool.header();
    header.counts_cycles.store(clock.counts_cycles.into(), Relaxed);
    header.ns_per_tick.store(clock.ns_per_tick().to_bits(), Relaxed);
    header
        .state
        .store(if options.is_paused || options.delay.is_some() { PAUSED } else { 0 }, Relaxed);
    let program = command.spawn().map_err(|error| {
        journal.sink.discard();
        undo(Error::input(
            &program.0,
            format!("cannot be run: {error}"),
            "check that it runs without wakeline",
        ))
    })?;
    let sampler = Sampler::start(source, options.sampling, program.id()).unwrap_or_else(|error| {
        journal.warn(format!("there are no CPU samples and no scheduling: {error}"));
        None
    });
    let mut processes = Processes::default();
    processes.windows.has_trigger = options.trigger.is_some();
    let mut drain = Drain::new(pool, clock, journal, processes);
    drain.functions = Functions::new(options.filter.clone());
    drain.readings = Readings::new(options.counters.clone());
    Ok(Session { pool, drain, sampler, program, file })
}

/// This recorder's part of `--max-size`.
fn share(options: &Options, job: Option<Job>) -> Option<u64> {
    let size = job.and_then(|job| job.size).unwrap_or(1);
    let is_chosen = |rank: &u32| {
        options.ranks.is_empty() || options.ranks.iter().any(|ranks| ranks.contains(rank))
    };
    Some((options.max_bytes? / (0..size).filter(is_chosen).count().max(1) as u64).max(2 * RESERVE))
}

fn make_pool(
    options: &Options,
    (job, timer_ns): (Option<Job>, Option<u64>),
    libraries: &Libraries,
    variables: &mut Vec<Variable>,
) -> io::Result<Pool> {
    // The pool is a file in memory, so the limit on files applies.
    let limit = getrlimit(Resource::Fsize);
    _ = setrlimit(Resource::Fsize, Rlimit { current: limit.maximum, ..limit });
    let nonce = RandomState::new().hash_one(std::process::id());
    let made = Pool::create(options.buffer_bytes, nonce, |file| {
        // In a container, `/proc` may know us by another number than we do.
        let own = std::fs::read_link("/proc/self")?;
        variables.push(environment::address(format!(
            "{nonce:x}:/proc/{}/fd/{}",
            own.display(),
            file.as_raw_fd()
        )));
        Ok(environment::settings(options, job, libraries, variables, timer_ns))
    });
    _ = setrlimit(Resource::Fsize, limit);
    // New processes open it for as long as we live.
    made.map(|(pool, file)| (file.into_raw_fd(), pool).1)
}
