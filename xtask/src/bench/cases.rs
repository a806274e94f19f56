//! The list of cases, and those for `convert` with their targets.

use anyhow::Result;
use clap::ValueEnum;

use super::inputs::Size;
use super::runner::{Runner, Setup};
use super::stats;
use super::table::Target::{AtLeast, AtMost, Under};
use super::table::{figures, verdict, wall_time};
use crate::peers::{NSYS2PRV_RELEASE, Nsys2prv};

pub const SMALL: Size = Size { events_per_rank: 37_500, ranks: 8 };
pub const MEDIUM: Size = Size { events_per_rank: 375_000, ranks: 8 };
pub const LARGE: Size = Size { events_per_rank: 3_750_000, ranks: 8 };
pub const ONE_REPORT: Size = Size { events_per_rank: 3_000_000, ranks: 1 };
const MANY_RANKS: Size = Size { events_per_rank: 2_000, ranks: 1_024 };

#[derive(Clone, Copy, ValueEnum)]
pub enum Case {
    /// 0.3 M events, against nsys2prv with the same types
    Peer,
    /// 3 M events, against reading the input and writing as many bytes as the trace has
    Io,
    /// 30 M events, against 3 M
    Large,
    /// One report of 3 M events, on two cores against one
    Cores,
    /// 1,024 ranks of 2,000 events, under `ulimit -n 256`
    Ranks,
    /// The default reports on 3 M events, against SQLite, DuckDB and nsys-ai
    Stats,
    /// nvtx_gpu_proj_sum, cuda_kern_exec_sum and analyze on 3 M events, against SQLite
    Joins,
    /// Each summary that has rows on 3 M events, against SQLite
    Summaries,
    /// stats and analyze on ten times the events, and on ten times the ranks
    Growth,
    /// The trace reports on 30 M events, into a pipe
    Streaming,
    /// `info` on Paraver traces, against `wc -l`
    Paraver,
    /// `info` on OTF2 archives, against the official library
    Otf2,
    /// efficiency on PyTorch's traces of several ranks, against Holistic Trace Analysis
    Hta,
    /// A JSON trace of 5 GB, within the default memory budget
    LargeJson,
    /// A store of 3 M events and of 512 ranks: its size, and its speed against the exports
    Store,
    /// sql on 3 M events: scans and joins
    Sql,
    /// efficiency on 3 M events, against stats
    Efficiency,
    /// efficiency and stragglers on ten times the ranks, and on 512 ranks with 51 M events
    ManyRanks,
    /// wakeline-mpi on 64 M events: two single-threaded processes against one
    ClusterSpeed,
    /// wakeline-mpi on 4,096 and 16,384 simulated ranks: memory, traffic and the leader's own time
    ClusterRanks,
    /// What wakeline-mpi sends for more kernels, collectives and ranks
    ClusterTraffic,
    /// The first picture of 3 M events, against Perfetto's trace processor
    View,
    /// view on 512 ranks with 100 M events: requests against 1 M events, frames, memory, opening again
    HugeView,
    /// top with 8 GPUs and 200 processes, against nvtop and nvitop
    Top,
    /// The memory of top over 100,000 refreshes
    TopMemory,
    /// record of NVTX pairs, against clock_gettime and LTTng-UST
    Nvtx,
    /// record of /bin/true against uftrace, and of xz against itself and perf
    Launch,
    /// record of instrumented functions, against uftrace
    Functions,
    /// record of Python calls, against VizTracer
    Python,
    /// record of MPI calls, against EZTrace, and of LAMMPS
    Mpi,
}

impl Case {
    /// Prints the case, and returns false if a target is missed.
    pub fn run(self, runner: &Runner) -> Result<bool> {
        let about = self.to_possible_value().unwrap_or_default();
        println!("\n{}: {}", about.get_name(), about.get_help().cloned().unwrap_or_default());
        match self {
            Self::Peer => peer(runner),
            Self::Io => io(runner),
            Self::Large => large(runner),
            Self::Cores => cores(runner),
            Self::Ranks => ranks(runner),
            Self::Stats => stats::defaults(runner),
            Self::Joins => stats::joins(runner),
            Self::Summaries => stats::summaries(runner),
            Self::Growth => stats::growth(runner),
            Self::Streaming => stats::streaming(runner),
            Self::Paraver => super::paraver::run(runner),
            Self::Otf2 => super::otf2::run(runner),
            Self::Hta => super::pytorch::against_hta(runner),
            Self::LargeJson => super::pytorch::large(runner),
            Self::Store => super::store::against_exports(runner),
            Self::Sql => super::store::sql(runner),
            Self::Efficiency => super::explain::against_stats(runner),
            Self::ClusterSpeed => super::cluster::speed(runner),
            Self::ClusterRanks => super::cluster::ranks(runner),
            Self::ClusterTraffic => super::cluster::traffic(runner),
            Self::View => super::view::first_picture(runner),
            Self::HugeView => super::view::huge(runner),
            Self::ManyRanks => super::explain::growth(runner),
            Self::Top => super::top::against_peers(runner),
            Self::TopMemory => super::top::memory(runner),
            Self::Mpi => super::record::mpi::run(runner),
            Self::Python => super::record::python::run(runner),
            Self::Nvtx => super::record::nvtx::run(runner),
            Self::Functions => super::record::calls::run(runner),
            Self::Launch => super::record::launch::run(runner),
        }
    }
}

fn peer(runner: &Runner) -> Result<bool> {
    const TYPES: &str = "cuda_api_trace,nvtx_pushpop_trace";
    let exports = runner.exports(SMALL)?;
    let setup = Setup { types: Some(TYPES), check: true, ..Setup::default() };
    let ours = runner.wakeline(&exports, setup)?;
    figures("wakeline", &ours);
    let Some(corpus) = &runner.corpus else {
        println!("  not compared: nsys2prv needs the stand-in for nsys that comes with the corpus");
        return Ok(true);
    };
    let theirs = runner.nsys2prv(&Nsys2prv::install(NSYS2PRV_RELEASE, corpus)?, &exports, TYPES)?;
    figures(&format!("nsys2prv {NSYS2PRV_RELEASE}"), &theirs);
    let (ours, theirs) = (ours.usage, theirs.usage);
    Ok(verdict("times its speed", theirs.wall_s / ours.wall_s, AtLeast(200.0))
        & verdict("share of its memory", ours.peak_mib / theirs.peak_mib, AtMost(0.25)))
}

fn io(runner: &Runner) -> Result<bool> {
    let exports = runner.exports(MEDIUM)?;
    let ours = runner.wakeline(&exports, Setup::default())?;
    figures("wakeline", &ours);
    let floor_s = runner.read_and_write(&exports, ours.prv_bytes)?;
    wall_time("read and write", floor_s);
    Ok(verdict("times that time", ours.usage.wall_s / floor_s, AtMost(6.0)))
}

fn large(runner: &Runner) -> Result<bool> {
    let medium = runner.wakeline(&runner.exports(MEDIUM)?, Setup::default())?;
    figures("3 M events", &medium);
    let large = runner.wakeline(&runner.exports(LARGE)?, Setup::default())?;
    figures("30 M events", &large);
    // Shows how much of the growth is the machine's own, such as the cost of fresh page cache.
    wall_time(
        "read and write, 3 M",
        runner.read_and_write(&runner.exports(MEDIUM)?, medium.prv_bytes)?,
    );
    wall_time(
        "read and write, 30 M",
        runner.read_and_write(&runner.exports(LARGE)?, large.prv_bytes)?,
    );
    Ok(verdict("times the CPU time", large.usage.cpu_s / medium.usage.cpu_s, AtMost(11.0))
        & verdict("peak MiB", large.usage.peak_mib, Under(512.0)))
}

fn cores(runner: &Runner) -> Result<bool> {
    let exports = runner.exports(ONE_REPORT)?;
    let one = runner.wakeline(&exports, Setup { one_core: true, ..Setup::default() })?;
    figures("one core", &one);
    let two = runner.wakeline(&exports, Setup::default())?;
    figures("two cores", &two);
    Ok(verdict("times the speed", one.usage.wall_s / two.usage.wall_s, AtLeast(1.6)))
}

fn ranks(runner: &Runner) -> Result<bool> {
    let setup = Setup { open_files: Some(256), check: true, ..Setup::default() };
    let ours = runner.wakeline(&runner.exports(MANY_RANKS)?, setup)?;
    figures("wakeline", &ours);
    Ok(verdict("peak MiB", ours.usage.peak_mib, Under(1024.0)))
}
