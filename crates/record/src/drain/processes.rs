//! Follows the traced processes by their definitions.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use rustc_hash::{FxHashMap, FxHashSet};
use rustix::process::{Pid, test_kill_process};
use wakeline_model::Loss;
use wakeline_pool::Owner;
use wakeline_wire::Kind;
use wakeline_wire::events::Event;

use crate::cpu::Copies;
use crate::journal::Journal;
use crate::program::Program;
use crate::windows::Windows;

const MAX_PROGRAMS: usize = 4096;
const MAX_RANGES: usize = 32;

#[derive(Default)]
pub struct Processes {
    /// By pid.
    images: FxHashMap<u32, u32>,
    gone: FxHashSet<u32>,
    /// Those that are recorded, however often they `exec`.
    pub count: usize,
    pub windows: Windows,
    /// Ranges that were not the capture range, as `NAME@DOMAIN`.
    pub other_ranges: BTreeSet<String>,
    pub copies: Copies,
    inspected: FxHashSet<Vec<u8>>,
}

impl Processes {
    pub fn define(&mut self, journal: &mut Journal, owner: Owner, event: &Event<'_, &[u8]>) {
        let name = || String::from_utf8_lossy(event.name);
        let kind = Kind::of(event.kind);
        if kind == Some(Kind::Process) {
            let (earlier, is_left_out) =
                (self.images.insert(owner.pid, owner.image), event.integer(3) == Some(1));
            self.gone.extend(earlier);
            self.count += usize::from(earlier.is_none() && !is_left_out);
            match is_left_out {
                true => self.windows.left_out.insert(owner.pid),
                false => self.windows.left_out.remove(&owner.pid),
            };
        }
        match kind {
            _ if self.windows.left_out.contains(&owner.pid) => {}
            Some(Kind::Message) => journal.warn(name().into()),
            Some(Kind::Loss) => journal.lose_by_key(&name(), event.integer(0).unwrap_or(0)),
            Some(Kind::Exec) => {
                self.inspect(event.name).into_iter().for_each(|text| journal.warn(text))
            }
            Some(Kind::OtherRange) if self.other_ranges.len() < MAX_RANGES => {
                let domain =
                    event.text(0).map(|domain| format!("@{}", String::from_utf8_lossy(domain)));
                self.other_ranges.insert(format!("{}{}", name(), domain.unwrap_or_default()));
            }
            Some(Kind::OtherRange) => {}
            Some(Kind::StackCopy) => {
                // The kernel looks at a timer on its ticks, and gives one signal for all that are due.
                journal.lose(Loss::SamplesLost, event.integer(4).unwrap_or(0) as u64);
                self.copies.add(owner, event);
            }
            Some(Kind::Capture) => {
                self.windows.switch(Some(owner.pid), event.end, event.integer(0) == Some(1));
                journal.definition(event);
            }
            _ => journal.definition(event),
        }
    }

    /// A relative path is taken to start where the recording did.
    fn inspect(&mut self, path: &[u8]) -> Option<String> {
        (self.inspected.len() < MAX_PROGRAMS && self.inspected.insert(path.into())).then_some(())?;
        Program::find(OsStr::from_bytes(path), None)?.obstacle()
    }

    /// Less those that have ended, and that nobody has reaped.
    pub fn count_running(&self) -> usize {
        let is_running = |pid: &&u32| {
            let stat = std::fs::read(format!("/proc/{pid}/stat")).unwrap_or_default();
            stat.rsplit(|&byte| byte == b')')
                .next()
                .and_then(|rest| rest.get(1))
                .is_some_and(|&state| state != b'Z')
        };
        self.images.keys().filter(is_running).count()
    }

    /// Notes which processes have ended.
    pub fn check(&mut self) {
        self.images.retain(|&pid, &mut image| {
            let answer = Pid::from_raw(pid as i32 & i32::MAX).map(test_kill_process);
            let is_gone = answer.is_none_or(|answer| answer == Err(rustix::io::Errno::SRCH));
            self.gone.extend(is_gone.then_some(image));
            !is_gone
        });
    }

    /// The images that have ended or were replaced.
    pub fn take_gone(&mut self) -> FxHashSet<u32> {
        std::mem::take(&mut self.gone)
    }
}
