//! Times one run of a program on given cores.

#![expect(unsafe_code, reason = "std has neither wait4 nor CPU affinity")]

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;
use std::{io, mem};

use anyhow::{Context, Result, ensure};

use crate::process;

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub wall_s: f64,
    pub cpu_s: f64,
    /// Never below xtask's own size, a few MiB, which Linux hands on to a child.
    pub peak_mib: f64,
}

impl Usage {
    /// Noise only adds time, but a memory limit must hold in every run.
    pub fn best(self, other: Self) -> Self {
        Self {
            wall_s: self.wall_s.min(other.wall_s),
            cpu_s: self.cpu_s.min(other.cpu_s),
            peak_mib: self.peak_mib.max(other.peak_mib),
        }
    }

    /// Of this run and another after it.
    pub fn then(self, next: Self) -> Self {
        Self {
            wall_s: self.wall_s + next.wall_s,
            cpu_s: self.cpu_s + next.cpu_s,
            peak_mib: self.peak_mib.max(next.peak_mib),
        }
    }
}

/// Runs a program that must succeed. What it prints goes to the file `log`.
pub fn run(command: &mut Command, cores: &[usize], log: &Path) -> Result<Usage> {
    let file = File::create(log)?;
    command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file);
    pin(cores)?;
    forget_own_peak()?;
    let began = Instant::now();
    let child =
        command.spawn().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    let (status, usage) = wait(child.id())?;
    let wall_s = began.elapsed().as_secs_f64();

    let said = process::last_lines(&fs::read(log)?, 6);
    ensure!(status.success(), "{:?} ended with {status}:\n{said}", command.get_program());
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let cpu_s = seconds(usage.ru_utime) + seconds(usage.ru_stime);
    Ok(Usage { wall_s, cpu_s, peak_mib: usage.ru_maxrss as f64 / 1024.0 })
}

/// Or the tables that xtask has compared would count as the next child's memory.
fn forget_own_peak() -> Result<()> {
    // SAFETY: it only returns free memory to the system.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
    fs::write("/proc/self/clear_refs", "5").context("cannot reset xtask's own peak memory")
}

fn wait(pid: u32) -> io::Result<(ExitStatus, libc::rusage)> {
    let mut status = 0;
    // SAFETY: `rusage` holds only integers, and both pointers outlive the call.
    let (result, usage) = unsafe {
        let mut usage = mem::zeroed();
        (libc::wait4(pid.cast_signed(), &mut status, 0, &mut usage), usage)
    };
    succeeded(result).map(|()| (ExitStatus::from_raw(status), usage))
}

/// What all threads of a running process have used so far.
#[cfg(target_os = "linux")]
pub fn cpu_seconds(pid: u32) -> Result<f64> {
    // SAFETY: a clock's id and a `timespec` are integers, and both pointers outlive the calls.
    let (result, time) = unsafe {
        let (mut clock, mut time) = (0, mem::zeroed::<libc::timespec>());
        let found = libc::clock_getcpuclockid(pid.cast_signed(), &mut clock);
        (if found == 0 { libc::clock_gettime(clock, &mut time) } else { found }, time)
    };
    ensure!(result == 0, "process {pid} has ended");
    Ok(time.tv_sec as f64 + time.tv_nsec as f64 / 1e9)
}

/// The first two cores that this process may use.
#[cfg(target_os = "linux")]
pub fn two_cores() -> Result<[usize; 2]> {
    // SAFETY: a set is a plain bit array, the size is its own, and no index exceeds it.
    let allowed: Vec<_> = unsafe {
        let mut set = mem::zeroed();
        succeeded(libc::sched_getaffinity(0, size_of_val(&set), &mut set))?;
        (0..8 * size_of_val(&set)).filter(|&core| libc::CPU_ISSET(core, &set)).collect()
    };
    allowed.first_chunk().copied().context("the benchmark needs two cores")
}

/// Confines this thread, and the programs that it starts from now on.
#[cfg(target_os = "linux")]
pub fn pin(cores: &[usize]) -> Result<()> {
    // SAFETY: as in `two_cores`, where the indices come from.
    let result = unsafe {
        let mut set = mem::zeroed();
        cores.iter().for_each(|&core| libc::CPU_SET(core, &mut set));
        libc::sched_setaffinity(0, size_of_val(&set), &set)
    };
    succeeded(result).with_context(|| format!("cannot pin to cores {cores:?}"))
}

#[cfg(not(target_os = "linux"))]
pub fn two_cores() -> Result<[usize; 2]> {
    pin(&[0, 1]).map(|()| [0, 1])
}

#[cfg(not(target_os = "linux"))]
pub fn pin(_: &[usize]) -> Result<()> {
    anyhow::bail!("the benchmark pins cores, which needs Linux")
}

fn succeeded(result: i32) -> io::Result<()> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

pub fn processor() -> String {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    model.map_or("an unknown processor", |(_, name)| name.trim()).to_owned()
}
