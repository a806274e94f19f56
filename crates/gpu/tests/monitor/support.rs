//! A made-up machine, and a monitor on it.

use std::fs;
use std::ops::RangeInclusive;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use tempfile::TempDir;
pub use wakeline_gpu::*;
pub use wakeline_nvml_stand_in::{Client, Driver, Machine, Node, StandIn, code};

pub const MIB: u64 = 1 << 20;
pub const PATIENT: Duration = Duration::from_secs(60);

/// Its `proc` has the host's pids, until a test says otherwise.
pub struct Rig {
    root: TempDir,
    pub nvml: Option<StandIn>,
    pub options: Options,
}

impl Rig {
    pub fn new() -> Self {
        let root = TempDir::new().unwrap();
        let (nvml_library, environment) =
            (root.path().join("libnvidia-ml.so.1"), Default::default());
        let options =
            Options { root: root.path().into(), nvml_library, environment, ..Options::default() };
        let rig = Self { root, nvml: None, options };
        rig.link("proc/self/ns/pid", "pid:[4026531836]").process(1, "init");
        rig
    }

    pub fn with(machine: &Machine) -> Self {
        let (mut rig, nvml) = (Self::new(), StandIn::new(machine).unwrap());
        rig.options.nvml_library = nvml.library();
        Self { nvml: Some(nvml), ..rig }
    }

    pub fn update(&self, machine: &Machine) {
        self.nvml.as_ref().unwrap().update(machine).unwrap();
    }

    pub fn monitor(&self) -> Monitor {
        Monitor::start(self.options.clone())
    }

    pub fn sample(&self) -> Sample {
        self.monitor().sample(PATIENT)
    }

    pub fn place(&self, name: &str) -> PathBuf {
        let path = self.root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::write(self.place(name), bytes).unwrap();
        self
    }

    /// Each line of `files` is a name below `folder`, a space and the file's one line.
    pub fn fill(&self, folder: &str, files: &str) -> &Self {
        for (name, text) in files.lines().filter_map(|line| line.trim().split_once(' ')) {
            self.write(&format!("{folder}/{name}"), format!("{text}\n"));
        }
        self
    }

    pub fn link(&self, name: &str, target: &str) -> &Self {
        _ = fs::remove_file(self.place(name));
        symlink(target, self.place(name)).unwrap();
        self
    }

    pub fn process(&self, pid: u32, name: &str) -> &Self {
        self.stat(pid, name, 100, 0)
            .write(&format!("proc/{pid}/cmdline"), format!("{name}\0--flag\0"))
    }

    /// It has 256 resident pages, and as much system time as user time.
    pub fn stat(&self, pid: u32, name: &str, start: u64, user_ticks: u64) -> &Self {
        let fields = format!(
            "S 1 2 3 0 -1 4194304 91 0 0 0 {user_ticks} {user_ticks} 7 7 20 0 1 0 {start} 9999999 256 18446744073709551615"
        );
        self.write(&format!("proc/{pid}/stat"), format!("{pid} ({name}) {fields}\n"))
    }

    /// Gives the folder of its PCI device.
    pub fn card(&self, number: u32, driver: &str, bus: &str) -> String {
        let pci = format!("sys/devices/pci0000:00/{bus}");
        self.link(&format!("{pci}/driver"), &format!("../../../bus/pci/drivers/{driver}"));
        self.link(&format!("{pci}/drm/card{number}/device"), &format!("../../../{bus}"));
        for node in [format!("card{number}"), format!("renderD{}", 128 + number)] {
            self.write(&format!("{pci}/drm/{node}/dev"), "226:0\n");
            self.link(
                &format!("sys/class/drm/{node}"),
                &format!("../../devices/pci0000:00/{bus}/drm/{node}"),
            );
        }
        self.link(&format!("sys/class/drm/card{number}-DP-1"), &format!("card{number}"));
        pci
    }

    /// A descriptor of a card's render node. Each line of `keys` gets `drm-` before it.
    pub fn client(&self, (pid, fd): (u32, u32), card: u32, keys: &str) -> &Self {
        let keys: String = keys
            .lines()
            .map(|line| format!("drm-{}\n", line.trim().replacen(": ", ":\t", 1)))
            .collect();
        self.link(&format!("proc/{pid}/fd/{fd}"), &format!("/dev/dri/renderD{}", 128 + card));
        self.write(
            &format!("proc/{pid}/fdinfo/{fd}"),
            format!("pos:\t0\nflags:\t02100002\nmnt_id:\t24\n{keys}"),
        )
    }
}

/// Two samples, and between which bounds the time between their readings lies.
pub struct Pair {
    pub first: Sample,
    pub second: Sample,
    seconds: RangeInclusive<f64>,
}

impl Pair {
    pub fn take(monitor: &mut Monitor, between: impl FnOnce()) -> Self {
        let outer = Instant::now();
        let first = monitor.sample(PATIENT);
        let inner = Instant::now();
        between();
        std::thread::sleep(Duration::from_millis(110));
        let least = inner.elapsed().as_secs_f64();
        let second = monitor.sample(PATIENT);
        Self { first, second, seconds: least..=outer.elapsed().as_secs_f64() }
    }

    /// `rate` is `step` over the time between the samples, rounded.
    #[track_caller]
    pub fn has_rate(&self, rate: f64, step: f64) {
        let bounds = step / self.seconds.end() - 0.5..=step / self.seconds.start() + 0.5;
        assert!(bounds.contains(&rate), "{rate} is not in {bounds:?}");
    }

    #[track_caller]
    pub fn has_sum(&self, sum: f64, rate: f64) {
        let bounds = rate * self.seconds.start() - 0.001..=rate * self.seconds.end() + 0.001;
        assert!(bounds.contains(&sum), "{sum} is not in {bounds:?}");
    }
}

/// Samples with little patience until one fits.
#[track_caller]
pub fn until(monitor: &mut Monitor, fits: impl Fn(&Sample) -> bool) -> Sample {
    let began = Instant::now();
    loop {
        let sample = monitor.sample(Duration::from_millis(50));
        if fits(&sample) {
            return sample;
        }
        assert!(began.elapsed() < PATIENT, "no sample fits; the last is {sample:#?}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn each<T>(sample: &Sample, view: impl Fn(&Device) -> T) -> Vec<T> {
    sample.devices.iter().map(view).collect()
}

/// Of the first device.
pub fn each_process<T>(sample: &Sample, view: impl Fn(&Process) -> T) -> Vec<T> {
    sample.devices[0].processes.iter().map(view).collect()
}

pub fn text(text: &str) -> Option<String> {
    Some(text.into())
}
