//! Turns the statistics of a card's clients into its processes and their shares of its time.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use super::fdinfo::{self, Client, Engine};
use super::scan::Scanner;
use super::sysfs::Folder;
use crate::counter::SHORTEST_WINDOW;
use crate::processes::Host;
use crate::{Device, Process, ProcessKind};

const GRAPHICS: &[&str] = &["gfx", "render", "rcs"];
const COMPUTE: &[&str] = &["compute", "ccs"];
/// Intel's video engines do both, and do not tell which.
const ENCODERS: &[&str] = &["enc", "enc_1", "video", "vcs"];
const DECODERS: &[&str] = &["dec", "jpeg", "video", "vcs"];

/// By engine: the share of the time, from 0 to 1.
type Shares = BTreeMap<String, f64>;
type Engines = BTreeMap<String, Engine>;

pub struct Clients {
    scanner: Arc<Scanner>,
    /// The card's files in `/dev/dri`.
    nodes: Vec<String>,
    /// When the engines were last noted, and their counters by client.
    earlier: Option<(Instant, BTreeMap<u64, Engines>)>,
    /// By client, over the last window. `None` until there has been one.
    shares: Option<BTreeMap<u64, Shares>>,
}

impl Clients {
    pub fn new(scanner: Arc<Scanner>, nodes: Vec<String>) -> Self {
        Self { scanner, nodes, earlier: None, shares: None }
    }

    pub fn add(&mut self, host: &Host, device: &mut Device, now: Instant) {
        let scan = self.scanner.scan();
        // Several descriptors, also of several processes, can be one client.
        let (mut clients, mut has_silent) = (BTreeMap::new(), false);
        for descriptor in scan.descriptors.iter().filter(|found| self.nodes.contains(&found.node)) {
            let Some(text) =
                Folder(host.process(descriptor.pid)).text(&format!("fdinfo/{}", descriptor.number))
            else {
                continue;
            };
            match fdinfo::parse(&text) {
                // Since the search, the descriptor may have become another card's.
                Some(client) if client.bus.is_some() && client.bus != device.pci_bus_id => {}
                Some(client) => _ = clients.entry(client.id).or_insert((descriptor.pid, client)),
                None => has_silent = true,
            }
        }
        // The kernel is too old to keep statistics.
        device.processes_unknown = has_silent && clients.is_empty();
        self.measure(&clients, now);

        let mut by_pid = BTreeMap::<_, Vec<_>>::new();
        clients.values().for_each(|(pid, client)| by_pid.entry(*pid).or_default().push(client));
        device.processes = by_pid.into_iter().map(|(pid, own)| self.process(pid, &own)).collect();
        if let Some(shares) = self.shares.as_ref().filter(|_| !device.processes_unknown) {
            [device.utilization_percent, device.encoder_percent, device.decoder_percent] =
                percents(&shares.values().collect::<Vec<_>>());
        }
        device.utilization_is_partial = scan.is_partial;
    }

    fn measure(&mut self, clients: &BTreeMap<u64, (u32, Client)>, now: Instant) {
        let mut counters: BTreeMap<_, _> =
            clients.iter().map(|(&id, (_, client))| (id, client.engines.clone())).collect();
        if let Some((then, earlier)) = &self.earlier {
            if now - *then < SHORTEST_WINDOW {
                return;
            }
            let elapsed_ns = (now - *then).as_nanos() as u64;
            let known = counters.iter_mut().filter_map(|(id, engines)| {
                Some((*id, shares(engines, earlier.get(id)?, elapsed_ns)))
            });
            self.shares = Some(known.collect());
        }
        self.earlier = Some((now, counters));
    }

    fn process(&self, pid: u32, clients: &[&Client]) -> Process {
        let has_used = |names: &[&str]| {
            let mut engines = clients.iter().flat_map(|client| &client.engines);
            engines.any(|(name, engine)| engine.busy > 0 && names.contains(&name.as_str()))
        };
        let kind = match (has_used(COMPUTE), has_used(GRAPHICS)) {
            (true, true) => ProcessKind::Both,
            (true, false) => ProcessKind::Compute,
            (false, _) => ProcessKind::Graphics,
        };
        let shares: Vec<_> =
            clients.iter().filter_map(|client| self.shares.as_ref()?.get(&client.id)).collect();
        let [utilization_percent, encoder_percent, decoder_percent] =
            if shares.is_empty() { [None; 3] } else { percents(&shares) };
        let memory_used_bytes =
            clients.iter().filter_map(|client| client.memory_bytes).reduce(u64::saturating_add);
        Process {
            pid,
            kind,
            utilization_percent,
            encoder_percent,
            decoder_percent,
            memory_used_bytes,
            ..Process::default()
        }
    }
}

/// The kernel lets a counter step back for a while, so `engines` keep the larger value.
fn shares(engines: &mut Engines, earlier: &Engines, elapsed_ns: u64) -> Shares {
    let share = |(name, engine): (&String, &mut Engine)| {
        // amdgpu names an engine only once it has been used.
        let old = earlier.get(name).copied().unwrap_or_default();
        engine.busy = engine.busy.max(old.busy);
        let whole = engine
            .total
            .map_or(elapsed_ns, |total| total.saturating_sub(old.total.unwrap_or(total)));
        let whole = whole as f64 * engine.capacity.max(1) as f64;
        (whole > 0.0).then(|| (name.clone(), (engine.busy - old.busy) as f64 / whole))
    };
    engines.iter_mut().filter_map(share).collect()
}

/// Of the busiest engine that runs shaders, of the busiest encoder and of the busiest decoder.
fn percents(clients: &[&Shares]) -> [Option<u32>; 3] {
    let busiest = |names: &[&str]| {
        let sum = |name: &&str| clients.iter().filter_map(|shares| shares.get(*name)).sum::<f64>();
        Some((names.iter().map(sum).fold(0.0, f64::max) * 100.0).round().min(100.0) as u32)
    };
    [busiest(GRAPHICS).max(busiest(COMPUTE)), busiest(ENCODERS), busiest(DECODERS)]
}
