//! The small tables in which an export describes itself, its host and its processes.

use std::collections::BTreeSet;

use rusqlite::Result;
use wakeline_model::detail::{COPY_KINDS, MEMORY_KINDS};
use wakeline_model::{Description, Severity};

use super::database::cells;
use super::{MACHINE, Report, Writer};
use crate::nsys::facts::SETTINGS;
use crate::tables::Spot;

/// That of the exports whose tables and columns these are.
const SCHEMA_VERSION: &str = "3.24.0";

/// Each with what its names begin with, the rest of those, and its labels.
#[rustfmt::skip]
const ENUMS: [(&str, &str, &str, &[&str]); 3] = [
    ("ENUM_CUDA_MEMCPY_OPER", "CUDA_MEMCPY_KIND_",
     "UNKNOWN HTOD DTOH HTOA ATOH ATOA ATOD DTOA DTOD HTOH PTOP UVM_HTOD UVM_DTOH UVM_DTOD", &COPY_KINDS),
    ("ENUM_CUDA_MEM_KIND", "CUDA_MEMOPR_MEMORY_KIND_",
     "PAGEABLE PINNED DEVICE ARRAY MANAGED DEVICE_STATIC MANAGED_STATIC UNKNOWN", &MEMORY_KINDS),
    ("ENUM_CUPTI_SYNC_TYPE", "CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_",
     "UNKNOWN EVENT_SYNCHRONIZE STREAM_WAIT_EVENT STREAM_SYNCHRONIZE CONTEXT_SYNCHRONIZE",
     &["Unknown", "Event sync", "Stream wait sync", "Stream sync", "Context sync"]),
];

impl<'a> Writer<'a> {
    #[rustfmt::skip]
    pub(super) fn describe(&mut self, report: &Report<'a>) -> Result<()> {
        let (first, out) = (report.ranks[0], &mut self.database);
        let about = &self.job.sources[first.source];
        let mut settings = vec![("EXPORT_PRODUCT_NAME", concat!("Wakeline ", env!("CARGO_PKG_VERSION"))), ("EXPORT_SCHEMA_VERSION", SCHEMA_VERSION)];
        if about.lacks_payloads {
            settings.extend([("EXPORT_PARAM_INCLUDE_JSON", "false"), ("EXPORT_PARAM_INCLUDE_BLOBS", "false")]);
        }
        for (name, value) in settings {
            out.insert("META_DATA_EXPORT", &[cells![name: TEXT = name, value: TEXT = value]])?;
        }
        for (table, prefix, names, labels) in ENUMS {
            for (id, (name, label)) in (0u8..).zip(names.split(' ').zip(labels)) {
                out.insert(table, &[cells![id = id, name: TEXT = format!("{prefix}{name}"), label: TEXT = label]])?;
            }
        }
        if let Some(ns) = report.start_utc_ns {
            let time = jiff::Timestamp::from_nanosecond(ns.into()).ok().map(|time| time.strftime("%Y-%m-%dT%H:%M:%S").to_string());
            out.insert("TARGET_INFO_SESSION_START_TIME", &[cells![utcEpochNs = ns, utcTime: TEXT = time, localTime: TEXT]])?;
        }
        if let Some(ns) = about.duration_ns {
            out.insert("ANALYSIS_DETAILS", &[cells![globalVid = MACHINE, duration = ns, startTime = 0, stopTime = ns]])?;
        }
        let environment = environment(about, report);
        let facts = SETTINGS.iter().map(|&(name, label)| (name, about.facts.get(label)));
        for (name, value) in facts.chain([("Hostname", self.job.hosts[first.host].name.as_ref()), ("DeviceEnvironment", Some(&environment))]) {
            if value.is_some() {
                out.insert("TARGET_INFO_SYSTEM_ENV", &[cells![globalVid = MACHINE, devStateName: TEXT = "Local", name: TEXT = name, nameEnum, value: TEXT = value]])?;
            }
        }
        for said in &about.diagnostics {
            let (severity, process) = (if said.severity == Severity::Error { 3 } else { 2 }, said.pid.map(|pid| MACHINE | i64::from(pid) << 24));
            out.insert("DIAGNOSTIC_EVENT", &[cells![timestamp, timestampType, source, severity = severity, text: TEXT = said.text, globalPid = process]])?;
        }
        let is_own = |rank| about.placement.is_none() || rank == first.number;
        for it in about.communicators.iter().filter(|it| is_own(it.rank)) {
            let members = it.members.iter().map(u32::to_string).collect::<Vec<_>>().join(",");
            let ((root, uid), created) = (it.identity.unzip(), Some(it.created).filter(|&time| time != i64::MIN));
            out.insert("MPI_COMMUNICATORS", &[cells![
                rank = it.rank, timestamp = created, commHandle = it.handle, parentHandle, localRank = it.local_rank, size = it.size,
                groupRoot = root, groupRootUid = uid, members: TEXT = Some(&members).filter(|members| !members.is_empty()),
            ]])?;
        }
        self.processes(about, report)?;
        self.devices(about, report)
    }

    #[rustfmt::skip]
    fn processes(&mut self, about: &Description, report: &Report<'a>) -> Result<()> {
        for own in report.seats.chunk_by(|a, b| a.process == b.process) {
            let (Some(pid), seat) = (own[0].pid(), own[0]) else { continue };
            self.database.insert("PROCESSES", &[cells![globalPid = self.process(seat), pid = self.pid(seat), name: TEXT = about.process_names.get(&pid)]])?;
            if let Some(rank) = report.ranks.iter().find(|rank| rank.pid == Some(pid)) {
                self.database.insert("MPI_RANKS", &[cells![globalTid = self.thread(seat), rank = rank.number]])?;
            }
            for &seat in own {
                let Spot::Thread { name: Some(name), priority, .. } = &seat.spot else { continue };
                let name = self.database.string(name)?;
                self.database.insert("ThreadNames", &[cells![nameId = name, priority = priority, globalTid = self.thread(seat)]])?;
            }
        }
        Ok(())
    }

    #[rustfmt::skip]
    fn devices(&mut self, about: &Description, report: &Report<'_>) -> Result<()> {
        let processors = about.facts.get("GPU multiprocessors").and_then(|count| count.parse::<u32>().ok());
        let (mut gpus, mut ordinals) = (BTreeSet::new(), BTreeSet::new());
        for seat in &report.seats {
            let Some(device) = seat.gpu.and_then(|gpu| self.job.device(seat.process.source as usize, gpu)) else { continue };
            let (number, gpu) = (device.number, &device.gpu);
            if gpus.insert(number) {
                self.database.insert("TARGET_INFO_GPU", &[cells![
                    vmId = MACHINE, id = number, name: TEXT = gpu.name, busLocation: TEXT = gpu.bus, isDiscrete, l2CacheSize, totalMemory,
                    memoryBandwidth, clockRate, smCount = processors, pwGpuId, uuid: TEXT = gpu.uuid, luid, chipName: TEXT, cuDevice = number,
                    computeMajor, computeMinor,
                ]])?;
            }
            if let Some((pid, ordinal)) = self.pid(seat).zip(seat.ordinal()) && ordinals.insert((pid, ordinal)) {
                self.database.insert("TARGET_INFO_CUDA_DEVICE", &[cells![
                    gpuId = number, cudaId = ordinal, pid = pid, uuid: TEXT = gpu.uuid, numMultiprocessors = processors,
                ]])?;
            }
        }
        Ok(())
    }
}

/// Only what names the job and the rank, which is all that was read of it.
fn environment(about: &Description, report: &Report<'_>) -> String {
    let job = about.job_variables.iter().map(|(name, value)| format!("{name}={value}"));
    let rank = (report.ranks.len() == 1).then(|| format!("RANK={}", report.ranks[0].number));
    job.chain(rank).collect::<Vec<_>>().join(";")
}
