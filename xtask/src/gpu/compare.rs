//! Compares a sample of ours with what `nvidia-smi` said before it and after it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::smi::{self, FIELDS, Gpu};

const MIB: f64 = 1_048_576.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Strictness {
    /// The readings do not change.
    Exact,
    /// Each may drift, and the driver may offer what `nvidia-smi` does not print.
    Live,
}

#[derive(Debug, Default)]
pub struct Comparison {
    pub agreed: usize,
    pub differences: Vec<String>,
}

impl Comparison {
    pub fn note(&mut self, agrees: bool, difference: impl FnOnce() -> String) {
        if agrees { self.agreed += 1 } else { self.differences.push(difference()) }
    }

    /// `ours` must lie between the two, give or take `slack`, or be unknown as one of them is.
    pub fn between(&mut self, what: &str, ours: Option<f64>, theirs: [Option<f64>; 2], slack: f64) {
        let known = theirs.into_iter().flatten();
        let (least, most) = (known.clone().reduce(f64::min), known.reduce(f64::max));
        let slack = slack + 1e-6;
        match (ours, least.zip(most)) {
            // Not counted, so that the count tells of real figures.
            (None, _) if theirs.contains(&None) => {}
            (ours, bounds) => {
                let agrees = ours.zip(bounds).is_some_and(|(ours, (least, most))| {
                    (least - slack..=most + slack).contains(&ours)
                });
                self.note(agrees, || format!("{what}: we have {ours:?}, they have {theirs:?}"));
            }
        }
    }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn compare(sample: &Value, [before, after]: [&[Gpu]; 2], strictness: Strictness) -> Comparison {
    let mut all = Comparison::default();
    let ours: Vec<_> =
        list(&sample["devices"]).iter().filter(|device| device["vendor"] == "nvidia").collect();
    let counts = [ours.len(), before.len(), after.len()];
    all.note(counts == [ours.len(); 3], || {
        format!("we list {} GPUs, they list {:?}", counts[0], &counts[1..])
    });
    for (index, (device, (before, after))) in
        ours.into_iter().zip(before.iter().zip(after)).enumerate()
    {
        let mut own = Comparison::default();
        compare_gpu(device, [before, after], strictness, &mut own);
        all.agreed += own.agreed;
        all.differences
            .extend(own.differences.iter().map(|difference| format!("GPU {index}, {difference}")));
    }
    all
}

fn compare_gpu(ours: &Value, theirs: [&Gpu; 2], strictness: Strictness, out: &mut Comparison) {
    let (is_live, gpu) = (strictness == Strictness::Live, theirs[1]);
    let (bus, status) = (gpu.bus(), if gpu.is_lost() { "failed" } else { "ok" });
    let texts = [
        ("name", gpu.text(smi::NAME)),
        ("uuid", gpu.text(smi::UUID)),
        ("pci_bus_id", bus.as_deref()),
        ("status", Some(status)),
    ];
    for (name, text) in texts {
        out.note(ours[name].as_str() == text, || {
            format!("{name}: we have {}, they have {text:?}", ours[name])
        });
    }
    if gpu.is_lost() {
        return;
    }
    for field in FIELDS.iter().filter(|field| !is_live || gpu.text(field.paths).is_some()) {
        let is_ours_alone =
            field.name == "memory_used_bytes" && ours["memory_is_process_sum"] == true;
        let value =
            ours[field.name].as_f64().filter(|_| !is_ours_alone).map(|value| value / field.units.0);
        out.between(
            field.name,
            value,
            theirs.map(|gpu| gpu.number(field.paths)),
            if is_live { field.drift } else { 0.0 },
        );
    }

    let is_throttled =
        |gpu: &Gpu| Some(gpu.clock_reasons()?.iter().any(|reason| !reason.ends_with("idle")));
    let own = ours["throttle_reasons"].as_array().map(|reasons| !reasons.is_empty());
    out.between(
        "throttled",
        own.map(f64::from),
        theirs.map(|gpu| is_throttled(gpu).map(f64::from)),
        0.0,
    );

    let slack = if is_live { 16.0 } else { 0.0 };
    let in_mib = |bytes: &Value| bytes.as_f64().map(|bytes| bytes / MIB);
    let migs: Vec<_> =
        list(&ours["instances"]).iter().filter(|instance| instance["kind"] == "mig").collect();
    let their_migs = theirs.map(Gpu::migs);
    out.between(
        "MIG instances",
        Some(migs.len() as f64),
        their_migs.each_ref().map(|all| Some(all.len() as f64)),
        0.0,
    );
    for (index, mig) in migs.iter().enumerate() {
        for (name, _, paths) in smi::MIG_MEMORY {
            let theirs = their_migs.each_ref().map(|all| all.get(index)?.number(paths));
            out.between(&format!("MIG {index} {name}"), in_mib(&mig[name]), theirs, slack);
        }
    }

    let their_processes = theirs.map(Gpu::processes);
    let pid_of = |process: &Gpu| process.number(smi::PID).map(|pid| pid as u64);
    let listed = list(&ours["processes"]).iter().filter_map(|process| process["pid"].as_u64());
    for pid in
        listed.chain(their_processes.iter().flatten().filter_map(pid_of)).collect::<BTreeSet<_>>()
    {
        let own = list(&ours["processes"]).iter().find(|process| process["pid"] == pid);
        let theirs = their_processes
            .each_ref()
            .map(|all| all.iter().find(|process| pid_of(process) == Some(pid)));
        let agrees = theirs.iter().any(|theirs| theirs.is_some() == own.is_some());
        out.note(agrees, || {
            format!("process {pid}: only {} list it", if own.is_some() { "we" } else { "they" })
        });
        if let Some(own) = own.filter(|_| agrees) {
            let memory = theirs.map(|process| process?.number(smi::PROCESS_MEMORY));
            out.between(
                &format!("process {pid} memory"),
                in_mib(&own["memory_used_bytes"]),
                memory,
                slack,
            );
        }
    }
}
