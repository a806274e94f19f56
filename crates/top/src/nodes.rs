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
    pub contact: Contact,
    /// The newest sample, unless the user is looking back.
    pub shown: Rc<Sample>,
    /// By device index.
    pub histories: HashMap<u32, History>,
    recent: VecDeque<(Rc<Sample>, usize)>,
    recent_bytes: usize,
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
        self.all.iter().position(|node| node.shown.host == host).unwrap_or_else(|| {
            self.all.push(Node {
                contact: Contact::Awaited,
                shown: Rc::new(Sample { host: host.into(), ..Sample::default() }),
                histories: HashMap::new(),
                recent: VecDeque::new(),
                recent_bytes: 0,
            });
            self.all.len() - 1
        })
    }

    pub fn add(&mut self, Report { sample, reachable }: Report) {
        let at = self.expect(&sample.host);
        let budget = MOST_BYTES / self.all.len();
        let (node, sample) = (&mut self.all[at], Rc::new(sample));
        node.contact = if reachable { Contact::Answering } else { Contact::Lost };
        for device in &sample.devices {
            node.histories.entry(device.index).or_default().push(sample.time_unix_ns, device);
        }
        if node.histories.len() > sample.devices.len() + 64 {
            node.histories.retain(|&index, _| sample.devices.iter().any(|d| d.index == index));
        }
        let bytes = weight(&sample);
        while let Some((oldest, its_bytes)) = node.recent.front()
            && (sample.time_unix_ns.saturating_sub(oldest.time_unix_ns) > KEPT_NS
                || node.recent.len() == MOST_SAMPLES
                || node.recent_bytes + bytes > budget)
        {
            node.recent_bytes -= its_bytes;
            node.recent.pop_front();
        }
        node.recent_bytes += bytes;
        node.recent.push_back((Rc::clone(&sample), bytes));
        if !self.is_held {
            node.shown = sample;
        }
    }

    /// The last minute of each host, oldest first.
    pub fn recent(&self) -> impl Iterator<Item = &Sample> {
        self.all.iter().flat_map(|node| &node.recent).map(|(sample, _)| &**sample)
    }

    /// Holds the screen, one sample earlier or later.
    pub fn step(&mut self, is_forward: bool) {
        self.is_held = true;
        for node in &mut self.all {
            let at = node.recent.iter().position(|(sample, _)| Rc::ptr_eq(sample, &node.shown));
            let next = match is_forward {
                true => Some(at.map_or(0, |at| at + 1)),
                false => at.and_then(|at| at.checked_sub(1)),
            };
            if let Some((sample, _)) = next.and_then(|next| node.recent.get(next)) {
                node.shown = Rc::clone(sample);
            }
        }
    }

    pub fn release(&mut self) {
        self.is_held = false;
        for node in &mut self.all {
            if let Some((sample, _)) = node.recent.back() {
                node.shown = Rc::clone(sample);
            }
        }
    }

    /// Keeps the hosts in their places and on the screen, and forgets their past.
    pub fn rewind(&mut self) {
        for node in &mut self.all {
            (node.histories, node.recent, node.recent_bytes) = Default::default();
            node.shown = Rc::new(Sample { host: node.shown.host.clone(), ..Sample::default() });
            node.contact = Contact::Awaited;
        }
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
