//! When capture was on, for each process. It follows what the probe's gate decides.

use rustc_hash::{FxHashMap, FxHashSet};

/// Times at which something went on or off, in order.
#[derive(Default)]
struct Switch(Vec<(i64, bool)>);

impl Switch {
    fn is_on(&self, time: i64) -> bool {
        self.0[..self.0.partition_point(|&(since, _)| since <= time)]
            .last()
            .is_some_and(|&(_, is_on)| is_on)
    }
}

#[derive(Default)]
pub struct Windows {
    pub has_trigger: bool,
    paused: Switch,
    /// Of the processes that have met the capture range.
    own: FxHashMap<u32, Switch>,
    pub left_out: FxHashSet<u32>,
    /// The times at which capture stopped somewhere, until they are taken.
    pub stops: Vec<i64>,
}

impl Windows {
    /// With no pid, for all.
    pub fn switch(&mut self, pid: Option<u32>, time: i64, is_on: bool) {
        match pid {
            Some(pid) => self.own.entry(pid).or_default().0.push((time, is_on)),
            None => self.paused.0.push((time, !is_on)),
        }
        self.stops.extend((!is_on).then_some(time));
    }

    /// With no pid, for what belongs to no process.
    pub fn is_on(&self, pid: Option<u32>, time: i64) -> bool {
        let is_inside = match pid.and_then(|pid| self.own.get(&pid)) {
            Some(own) => own.is_on(time),
            None => !self.has_trigger || self.own.values().any(|other| other.is_on(time)),
        };
        is_inside
            && !self.paused.is_on(time)
            && !pid.is_some_and(|pid| self.left_out.contains(&pid))
    }

    /// Whether capture has not stopped for a process since that time.
    pub fn is_on_since(&self, pid: u32, time: i64) -> bool {
        let switches = self.own.values().chain([&self.paused]);
        let later =
            switches.flat_map(|switch| switch.0.iter().rev().take_while(|&&(at, _)| at > time));
        later.into_iter().all(|&(at, _)| self.is_on(Some(pid), at))
    }

    /// Whether any process has met the capture range, and for each that was recorded, how often.
    pub fn openings(&self) -> (bool, impl Iterator<Item = usize>) {
        let count = |own: &Switch| own.0.iter().filter(|&&(_, is_on)| is_on).count();
        (!self.own.is_empty(), self.own.values().map(count).filter(|&count| count > 0))
    }
}
