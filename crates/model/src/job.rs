//! The ranks, hosts, devices and clocks of a whole job.

use serde::{Deserialize, Serialize};

use crate::{Description, Gpu, ProcessId};

#[derive(Debug, Default)]
pub struct Job {
    pub sources: Vec<Description>,
    /// One for each source.
    pub clocks: Vec<Clock>,
    /// For each source, an index into `hosts`: that of its first rank.
    pub host_of_source: Vec<usize>,
    pub hosts: Vec<Host>,
    pub ranks: Vec<Rank>,
    pub rank_order: RankOrder,
    pub alignment: Alignment,
    /// The wall-clock time of the run's time 0.
    pub start_utc_ns: Option<i64>,
}

impl Job {
    /// The device that a source calls `gpu`, if any process used it.
    pub fn device(&self, source: usize, gpu: u32) -> Option<&Device> {
        let devices = &self.hosts[self.host_of_gpu(source, gpu)].devices;
        devices.iter().find(|device| device.known_as.contains(&(source, gpu)))
    }

    /// An index into `hosts`.
    pub fn host_of_gpu(&self, source: usize, gpu: u32) -> usize {
        let placement = self.sources.get(source).and_then(|about| about.placement.as_ref());
        let placed = placement.and_then(|placement| placement.gpus.get(&gpu));
        placed.map_or_else(|| self.host_of_source[source], |&(host, _)| host)
    }

    /// When the earliest capture began, on the run's axis. Events can lie before that.
    pub fn capture_start_ns(&self) -> i64 {
        let start = |(about, clock): (&Description, &Clock)| {
            about.capture_start_ns.saturating_add(clock.offset_ns)
        };
        self.sources.iter().zip(&self.clocks).map(start).min().unwrap_or(0)
    }

    /// A name for a host, also when none was recorded.
    pub fn host_label(&self, host: usize) -> String {
        self.hosts[host].name.clone().unwrap_or_else(|| format!("unknown host {}", host + 1))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Host {
    pub name: Option<String>,
    /// Those in use, by number.
    pub devices: Vec<Device>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Device {
    /// Unique on its host.
    pub number: u32,
    pub gpu: Gpu,
    /// Each source that uses it, with the id it has there.
    pub known_as: Vec<(usize, u32)>,
}

#[derive(Clone, Debug)]
pub struct Rank {
    pub number: u32,
    pub source: usize,
    /// An index into the job's hosts.
    pub host: usize,
    /// `None` for a source that holds no event of any process.
    pub process: Option<ProcessId>,
    pub pid: Option<u32>,
    /// Other processes of its source that are not ranks, such as `mpirun`.
    pub helpers: Vec<ProcessId>,
    /// Numbers of the devices it uses on its host.
    pub devices: Vec<u32>,
}

/// Where the rank numbers came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RankOrder {
    Mpi,
    /// The tasks of a Paraver trace.
    Tasks,
    Variable(&'static str),
    /// MPI for some, and the best variable for each of the others.
    Mixed,
    /// Reports in the order of a variable, and their processes by pid.
    ReportsByVariable(&'static str),
    #[default]
    Files,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Alignment {
    /// Hosts by the readings of each other's clocks that were taken while recording.
    Measured,
    /// Hosts by the end of `MPI_Init`, and reports on one host by its clock.
    MpiInit,
    WallClock,
    /// Each report keeps its own times.
    #[default]
    None,
}

impl Alignment {
    pub fn key(self) -> &'static str {
        match self {
            Alignment::Measured => "measured",
            Alignment::MpiInit => "mpi-init",
            Alignment::WallClock => "wall-clock",
            Alignment::None => "none",
        }
    }
}

/// How one source's times map to the run's axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clock {
    /// Added to the source's times.
    pub offset_ns: i64,
    pub method: Alignment,
}
