//! Puts sources on hosts, and tells their GPUs apart.

use rustc_hash::FxHashMap;
use wakeline_model::{Description, Device, Gpu, Host, Job};

use crate::Process;

/// Fills in the hosts and devices of a job that has its sources and ranks. `processes` is
/// indexed by process id.
pub fn place(job: &mut Job, processes: &[Process]) {
    if let [Description { placement: Some(placement), .. }] = &job.sources[..] {
        let host = |name: &Option<String>| Host { name: name.clone(), devices: Vec::new() };
        job.hosts = placement.hosts.iter().map(host).collect();
        for rank in &mut job.ranks {
            rank.host = rank.pid.map_or(0, |pid| placement.host_of_rank[&pid]);
        }
        job.host_of_source = vec![job.ranks[0].host];
    } else {
        group_sources(job);
        job.ranks.iter_mut().for_each(|rank| rank.host = job.host_of_source[rank.source]);
    }
    for rank in &job.ranks {
        let members = rank.process.iter().chain(&rank.helpers);
        for &id in members.flat_map(|process| &processes[process.0 as usize].gpus) {
            let host = job.host_of_gpu(rank.source, id);
            add_device(&mut job.hosts[host], rank.source, &job.sources[rank.source], id);
        }
    }
    job.hosts.iter_mut().for_each(number_devices);
    for index in 0..job.ranks.len() {
        let rank = &job.ranks[index];
        let gpus = rank.process.iter().flat_map(|process| &processes[process.0 as usize].gpus);
        let mut numbers: Vec<_> =
            gpus.filter_map(|&id| job.device(rank.source, id)).map(|gpu| gpu.number).collect();
        numbers.sort_unstable();
        numbers.dedup();
        job.ranks[index].devices = numbers;
    }
}

/// Hosts come in the order of their first ranks. A source without a host name joins one that
/// lists the same GPU; nothing else shows that two such sources share a clock.
fn group_sources(job: &mut Job) {
    #[derive(Clone, Copy, PartialEq, Eq, Hash)]
    enum Identity<'a> {
        Named(&'a str),
        LikeSource(usize),
    }
    fn uuids(about: &Description) -> impl Iterator<Item = &str> {
        about.gpus.iter().filter_map(|gpu| gpu.uuid.as_deref())
    }
    let mut owners = FxHashMap::default();
    for about in &job.sources {
        let Some(name) = &about.host else { continue };
        uuids(about).for_each(|uuid| _ = owners.entry(uuid).or_insert(Identity::Named(name)));
    }
    let mut indexes = FxHashMap::default();
    job.host_of_source = vec![0; job.sources.len()];
    for source in job.ranks.iter().map(|rank| rank.source) {
        let about = &job.sources[source];
        let shared = || uuids(about).find_map(|uuid| owners.get(uuid).copied());
        let identity = about.host.as_deref().map(Identity::Named).or_else(shared);
        let identity = identity.unwrap_or(Identity::LikeSource(source));
        uuids(about).for_each(|uuid| _ = owners.entry(uuid).or_insert(identity));
        job.host_of_source[source] = *indexes.entry(identity).or_insert_with(|| {
            let name = if let Identity::Named(name) = identity { Some(name.into()) } else { None };
            job.hosts.push(Host { name, devices: Vec::new() });
            job.hosts.len() - 1
        });
    }
}

fn add_device(host: &mut Host, source: usize, about: &Description, id: u32) {
    let listed = about.gpus.iter().find(|gpu| gpu.id == id);
    let gpu = listed.cloned().unwrap_or(Gpu { id, ..Gpu::default() });
    let placed = about.placement.as_ref().and_then(|placement| placement.gpus.get(&id));
    let number = placed.map_or(id, |&(_, number)| number);
    let is_same = |other: &Gpu| match (&gpu.uuid, &other.uuid, &gpu.bus, &other.bus) {
        _ if placed.is_some() => gpu.id == other.id,
        (Some(a), Some(b), ..) | (.., Some(a), Some(b)) => a == b,
        _ => gpu.id == other.id,
    };
    let may_be = |device: &Device| !about.owns_gpus || device.known_as[0].0 == source;
    match host.devices.iter_mut().find(|device| is_same(&device.gpu) && may_be(device)) {
        Some(device) if device.known_as.contains(&(source, id)) => {}
        Some(device) => device.known_as.push((source, id)),
        None => host.devices.push(Device { number, gpu, known_as: vec![(source, id)] }),
    }
}

/// A scheduler may show each rank only its own GPU, which every report then calls 0.
fn number_devices(host: &mut Host) {
    host.devices.sort_by_key(|device| device.number);
    if host.devices.windows(2).any(|pair| pair[0].number == pair[1].number) {
        host.devices.sort_by(|a, b| a.gpu.bus.cmp(&b.gpu.bus));
        host.devices.iter_mut().zip(0..).for_each(|(device, number)| device.number = number);
    }
}
