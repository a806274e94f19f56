//! Signals a process only if it is still the one that was on the screen.

use std::io;

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
pub use rustix::process::Signal;

use crate::Process;
use crate::processes::Stat;

/// Proof that a pid meant one process of this machine and this pid namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    pub(crate) pid: u32,
    pub(crate) start_ticks: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum SignalError {
    #[error(
        "process {0} is not known to be a process of this machine and pid namespace, so it was not signalled"
    )]
    Unproven(u32),
    #[error("process {0} has ended")]
    Ended(u32),
    #[error("process {0} belongs to another user")]
    Denied(u32),
    #[error("process {0} cannot be signalled: {1}")]
    Failed(u32, io::Error),
}

pub fn signal(process: &Process, signal: Signal) -> Result<(), SignalError> {
    let pid = process.pid;
    let identity = process
        .identity
        .filter(|identity| identity.pid == pid)
        .ok_or(SignalError::Unproven(pid))?;
    send(identity, signal).map_err(|errno| match errno {
        Errno::NOENT | Errno::SRCH => SignalError::Ended(pid),
        Errno::PERM => SignalError::Denied(pid),
        other => SignalError::Failed(pid, other.into()),
    })
}

fn send(identity: Identity, signal: Signal) -> Result<(), Errno> {
    // The open folder is a pidfd: it stays with this process even if the pid is given to another
    // between the check and the signal.
    let flags = OFlags::RDONLY | OFlags::CLOEXEC;
    let folder = rustix::fs::open(
        format!("/proc/{}", identity.pid),
        flags | OFlags::DIRECTORY,
        Mode::empty(),
    )?;
    let mut stat = [0; 1024];
    let len =
        rustix::io::read(rustix::fs::openat(&folder, "stat", flags, Mode::empty())?, &mut stat)?;
    if Stat::parse(&stat[..len]).is_none_or(|stat| stat.start_ticks != identity.start_ticks) {
        return Err(Errno::SRCH);
    }
    rustix::process::pidfd_send_signal(&folder, signal)
}
