//! What is known of each host: its last minute in full, and the history of its devices.

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use wakeline_gpu::{Device, Instance, Process, Sample};

use crate::history::History;
use crate::source::Report;

const KEPT_NS: i64 = 60_000_000_000;
/// A minute at ten refreshes a second.
const MOST_SAMPLES: usize = 601;
/// For the samples of all hosts together.
const MOST_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contact {
    Awaited,
    Answering,
    Lost,
}

pub struct Node {
    /// The newest, unless the user is looking back. Before the first, one without a time.
    shown: Rc<Report>,
    /// By device index.
    pub histories: HashMap<u32, History>,
    /// Each with its weight.
    recent: VecDeque<(Rc<Report>, usize)>,
    recent_bytes: usize,
}

impl Node {
    fn new(host: &str) -> Self {
        let shown = Rc::new(Report::of(Sample { host: host.into(), ..Sample::default() }));
        Self { shown, histories: HashMap::new(), recent: VecDeque::new(), recent_bytes: 0 }
    }

    pub fn shown(&self) -> &Sample {
        &self.shown.sample
    }

    pub fn contact(&self) -> Contact {
        match (self.shown.reachable, self.shown().time_unix_ns) {
            (false, _) => Contact::Lost,
            (true, 0) => Contact::Awaited,
            (true, _) => Contact::Answering,
        }
    }
}

#[derive(Default)]
pub struct Nodes {
    pub all: Vec<Node>,
    /// Samples still arrive, but those on the screen stay.
    pub is_held: bool,
}

impl Nodes {
    /// The host's place in the list, which is made if need be.
    pub fn expect(&mut self, host: &str) -> usize {
        self.all.iter().position(|node| node.shown().host == host).unwrap_or_else(|| {
            self.all.push(Node::new(host));
            self.all.len() - 1
        })
    }

    pub fn add(&mut self, report: Report) {
        let (at, report) = (self.expect(&report.sample.host), Rc::new(report));
        let (budget, sample) = (MOST_BYTES / self.all.len(), &report.sample);
        let node = &mut self.all[at];
        for device in &sample.devices {
            node.histories.entry(device.index).or_default().push(sample.time_unix_ns, device);
        }
        if node.histories.len() > sample.devices.len() + 64 {
            node.histories.retain(|&index, _| sample.devices.iter().any(|d| d.index == index));
        }
        // A paused screen keeps its own minute too, for F5.
        let end_ns = if self.is_held { node.shown().time_unix_ns } else { sample.time_unix_ns };
        let bytes = weight(sample);
        while let Some((oldest, its_bytes)) = node.recent.front()
            && (end_ns.saturating_sub(oldest.sample.time_unix_ns) > KEPT_NS
                || node.recent.len() == MOST_SAMPLES
                || node.recent_bytes + bytes > budget)
        {
            node.recent_bytes -= its_bytes;
            node.recent.pop_front();
        }
        node.recent_bytes += bytes;
        node.recent.push_back((Rc::clone(&report), bytes));
        if !self.is_held {
            node.shown = report;
        }
    }

    /// The last minute of each host, oldest first.
    pub fn recent(&self) -> impl Iterator<Item = &Report> {
        self.all.iter().flat_map(|node| &node.recent).map(|(report, _)| &**report)
    }

    /// Holds the screen, one sample earlier or later.
    pub fn step(&mut self, is_forward: bool) {
        self.is_held = true;
        for node in &mut self.all {
            let at = node.recent.iter().position(|(report, _)| Rc::ptr_eq(report, &node.shown));
            let next = match is_forward {
                true => Some(at.map_or(0, |at| at + 1)),
                false => at.and_then(|at| at.checked_sub(1)),
            };
            if let Some((report, _)) = next.and_then(|next| node.recent.get(next)) {
                node.shown = Rc::clone(report);
            }
        }
    }

    pub fn release(&mut self) {
        self.is_held = false;
        for node in &mut self.all {
            if let Some((report, _)) = node.recent.back() {
                node.shown = Rc::clone(report);
            }
        }
    }

    /// Keeps the hosts in their places, and forgets their past.
    pub fn rewind(&mut self) {
        self.all.iter_mut().for_each(|node| *node = Node::new(&node.shown().host));
    }
}

/// About how much memory a sample takes. Texts other than commands are short.
fn weight(sample: &Sample) -> usize {
    let process = |process: &Process| {
        size_of::<Process>() + 96 + process.command.as_ref().map_or(0, String::len)
    };
    let device = |device: &Device| {
        let instances = device.instances.len() * (size_of::<Instance>() + 96);
        size_of::<Device>() + 256 + instances + device.processes.iter().map(process).sum::<usize>()
    };
    sample.devices.iter().map(device).sum()
}
