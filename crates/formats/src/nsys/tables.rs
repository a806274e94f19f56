//! Which tables hold events, and which only describe the capture.

use wakeline_model::detail::{AccClass, MpiClass, OPENMP_CONSTRUCTS};
use wakeline_model::{Family, Kind, KindSet, UnreadTable};
use wakeline_sqlite_scan::{Buffers, Database, Error};

use super::events::{Scan, counters, cuda, host, mpi, nvtx, unplaced};

type Read = fn(Scan<'_, '_>) -> Result<(), Error>;

#[derive(Clone, Copy)]
enum Reader {
    Own(Read),
    /// Rows with a span, a thread and a name, and nothing more that we keep.
    Calls(Kind),
    OpenMp(u32),
}

pub struct EventTable {
    pub name: String,
    pub family: Family,
    pub kinds: KindSet,
    reader: Reader,
}

impl EventTable {
    fn named(name: &str) -> Option<Self> {
        let upper = name.to_ascii_uppercase();
        let own = |kinds: &[Kind], read: Read| (KindSet::of(kinds), Reader::Own(read));
        let calls = |kind| (KindSet::of(&[kind]), Reader::Calls(kind));
        let (kinds, reader) = match upper.strip_prefix("CUPTI_ACTIVITY_KIND_").unwrap_or(&upper) {
            "KERNEL" => own(&[Kind::Kernel], cuda::kernels),
            "MEMCPY" => own(&[Kind::Memcpy], |scan| cuda::transfers(scan, Kind::Memcpy)),
            "MEMSET" => own(&[Kind::Memset], |scan| cuda::transfers(scan, Kind::Memset)),
            "GRAPH_TRACE" => own(&[Kind::Graph], cuda::graphs),
            "RUNTIME" | "DRIVER" => own(&[Kind::CudaApi], cuda::calls),
            "SYNCHRONIZATION" => own(&[Kind::Sync], cuda::waits),
            "CUDA_EVENT" => own(&[Kind::CudaEvent], cuda::cuda_events),
            "CUDA_GPU_MEMORY_USAGE_EVENTS" => own(&[Kind::Allocation], cuda::allocations),
            "CUDA_GRAPH_EVENTS" | "CUDA_GRAPH_NODE_EVENTS" => calls(Kind::GraphCreation),
            "CUBLAS_EVENTS" => calls(Kind::Cublas),
            "CUDNN_EVENTS" => calls(Kind::Cudnn),
            "OVERHEAD" | "PROFILER_OVERHEAD" => calls(Kind::Overhead),
            "NVTX_EVENTS" => (KindSet::NVTX, Reader::Own(nvtx::events)),
            "CUDA_UM_CPU_PAGE_FAULT_EVENTS" => {
                own(&[Kind::CpuFault], |s| unplaced::faults(s, Kind::CpuFault))
            }
            "CUDA_UM_GPU_PAGE_FAULT_EVENTS" => {
                own(&[Kind::GpuFault], |s| unplaced::faults(s, Kind::GpuFault))
            }
            "COMPOSITE_EVENTS" => own(&[Kind::Sample], unplaced::samples),
            "SAMPLING_CALLCHAINS" => own(&[Kind::Frame], unplaced::frames),
            "OSRT_FILE_ACCESS_EVENTS" => own(&[Kind::FileAccess], unplaced::file_accesses),
            "MPI_P2P_EVENTS" => own(&[Kind::Mpi], |scan| mpi::calls(scan, MpiClass::PointToPoint)),
            "MPI_START_WAIT_EVENTS" => own(&[Kind::Mpi], |s| mpi::calls(s, MpiClass::StartWait)),
            "MPI_COLLECTIVES_EVENTS" => own(&[Kind::Mpi], |s| mpi::calls(s, MpiClass::Collective)),
            "MPI_OTHER_EVENTS" => own(&[Kind::Mpi], |scan| mpi::calls(scan, MpiClass::Other)),
            "OPENACC_OTHER" => own(&[Kind::OpenAcc], |scan| host::openacc(scan, AccClass::Other)),
            "OPENACC_DATA" => own(&[Kind::OpenAcc], |scan| host::openacc(scan, AccClass::Data)),
            "OPENACC_LAUNCH" => own(&[Kind::OpenAcc], |scan| host::openacc(scan, AccClass::Launch)),
            "OSRT_API" => own(&[Kind::OsRuntime, Kind::Pthread], host::os_calls),
            "SCHED_EVENTS" => own(&[Kind::Sched], host::switches),
            "GPU_METRICS" => own(&[Kind::GpuMetric], counters::gpu_metrics),
            "NET_NIC_METRIC" => own(&[Kind::NicMetric], counters::nic_metrics),
            "PERF_EVENT_CPU_RAW_EVENT" | "PERF_EVENT_CPU_METRIC_EVENT" => {
                own(&[Kind::CpuCounter], counters::cpu_counters)
            }
            "THREADNAMES" => (KindSet::NONE, Reader::Own(host::thread_names)),
            other => {
                let construct = other.strip_prefix("OPENMP_EVENT_KIND_")?.replace('_', " ");
                let mut known = OPENMP_CONSTRUCTS.iter();
                let index = known.position(|known| known.eq_ignore_ascii_case(&construct))?;
                (KindSet::of(&[Kind::OpenMp]), Reader::OpenMp(index as u32))
            }
        };
        let family = kinds.iter().next().map_or(Family::Libraries, Kind::family);
        Some(Self { name: name.into(), family, kinds, reader })
    }

    pub fn read(&self, scan: Scan<'_, '_>) -> Result<(), Error> {
        match self.reader {
            Reader::Own(read) => read(scan),
            Reader::Calls(kind) => host::calls(scan, kind),
            Reader::OpenMp(construct) => host::openmp(scan, construct),
        }
    }
}

fn is_metadata(name: &str) -> bool {
    const PREFIXES: [&str; 6] =
        ["ENUM_", "TARGET_INFO_", "META_DATA_", "ANALYSIS_", "NVTX_PAYLOAD_", "sqlite_"];
    const NAMES: [&str; 9] = [
        "StringIds",
        "ThreadNames",
        "PROCESSES",
        "EXPORT_META_DATA",
        "DIAGNOSTIC_EVENT",
        "MPI_RANKS",
        "MPI_COMMUNICATORS",
        "NIC_ID_MAP",
        "UnwindMethodType",
    ];
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || NAMES.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// Whether the page scanner can read every table that we use.
pub fn are_scannable(database: &Database) -> bool {
    let is_used = |name: &str| {
        !name.starts_with("ENUM_") && (is_metadata(name) || EventTable::named(name).is_some())
    };
    database.tables().iter().all(|table| !is_used(table.name()) || table.is_scannable())
}

/// The event tables that have rows, each with its leaves. They are sorted by name, because
/// their order breaks ties in time.
pub fn find(database: &Database) -> Result<Vec<(EventTable, Vec<u32>)>, Error> {
    let mut found = Vec::new();
    for table in database.tables() {
        let Some(known) = EventTable::named(table.name()) else { continue };
        let leaves = database.leaves(table)?;
        if leaves.len() > 1 || database.count_rows(table)? > 0 {
            found.push((known, leaves));
        }
    }
    found.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));
    if !found.iter().any(|(known, _)| known.family == Family::Mpi) {
        for (known, leaves) in found.iter_mut().filter(|(known, _)| known.family == Family::Ranges)
        {
            if has_mpi_domain(database, &known.name, leaves)? {
                known.kinds = known.kinds.with(Kind::Mpi);
            }
        }
    }
    Ok(found)
}

/// Old exports hold MPI calls as ranges. Their domain is made at the start of the program, so the
/// first rows tell whether a command about MPI has to read them all.
fn has_mpi_domain(database: &Database, name: &str, leaves: &[u32]) -> Result<bool, Error> {
    let Some(table) = database.table(name) else { return Ok(false) };
    let (mut found, first) = (false, &leaves[..leaves.len().min(32)]);
    database.scan(table, first, &["eventType", "text"], &mut Buffers::default(), |row| {
        found |= row.int(0) == Some(75) && row.bytes(1).is_none_or(|name| name == b"MPI");
        Ok::<_, Error>(())
    })?;
    Ok(found)
}

pub fn unread(database: &Database, kinds: KindSet) -> Result<Vec<UnreadTable>, Error> {
    let mut unread = Vec::new();
    for table in database.tables() {
        let is_read = EventTable::named(table.name()).is_some_and(|known| known.kinds.meets(kinds));
        if is_read || is_metadata(table.name()) {
            continue;
        }
        let rows = database.count_rows(table)?;
        if rows > 0 {
            unread.push(UnreadTable { name: table.name().into(), rows });
        }
    }
    Ok(unread)
}
