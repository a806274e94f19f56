//! Puts each event into the table that an export has for it.

use std::sync::LazyLock;

use rusqlite::Result;
use wakeline_model::detail::{
    AccClass, Allocation, CudaEvent, Fault, Frame, Graph, Kernel, MEMORY_KINDS, Mpi, MpiClass,
    OPENMP_CONSTRUCTS, OpenAcc, Transfer, Wait,
};
use wakeline_model::{Event, Flags, Kind, NameId, Record};

use super::Writer;
use super::database::{Cell, cells};
use crate::tables::Seat;

/// Of a wait that is for no stream.
const NO_STREAM: u32 = u32::MAX;

static OPENMP_TABLES: LazyLock<[String; OPENMP_CONSTRUCTS.len()]> = LazyLock::new(|| {
    OPENMP_CONSTRUCTS
        .map(|name| format!("OPENMP_EVENT_KIND_{}", name.to_uppercase().replace(' ', "_")))
});

pub fn end(event: &Event) -> Option<i64> {
    Some(event.end).filter(|&end| end != Event::NO_END)
}

fn nonzero(number: impl Into<u64>) -> Option<i64> {
    Some(number.into() as i64).filter(|&number| number != 0)
}

impl Writer<'_> {
    #[rustfmt::skip]
    pub(super) fn event(&mut self, record: Record<'_>) -> Result<()> {
        let (event, seat) = (record.event, self.legend.seat(record.event.track));
        let (kind, start, tag) = (event.kind(), event.start, event.tag);
        let (thread, process, device) = (self.thread(seat), self.process(seat), seat.ordinal());
        let call: &[Cell<'_>] = cells![start = start, end = end(event), eventClass = 0, globalTid = thread];
        let out = &mut self.database;
        match kind {
            Kind::Kernel | Kind::Memcpy | Kind::Memset | Kind::Graph => self.gpu_work(record, seat),
            Kind::PushPop | Kind::StartEnd | Kind::Mark => self.range(record, seat),
            Kind::GpuMetric | Kind::NicMetric | Kind::CpuCounter => self.counter(record, seat),
            Kind::CudaApi => {
                let of_call = || Wait::of_call(self.catalog.names.text(event.name));
                let wait = *self.wait_of_call.entry(event.name).or_insert_with(of_call);
                self.waits.extend((wait != Wait::Unknown).then_some(((process, tag), wait)));
                let name = out.name(event.name)?;
                out.insert("CUPTI_ACTIVITY_KIND_RUNTIME", &[call, cells![
                    correlationId = nonzero(tag), nameId = name, returnValue = record.number() as i64, callchainId,
                ]])
            }
            Kind::Sync => {
                let wait = self.waits.get(&(process, tag)).map_or(record.number() as i64, |&wait| wait as i64);
                let device = device.or(self.only_gpus.get(&seat.process.pid).copied().flatten());
                out.insert("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", &[cells![
                    start = start, end = end(event), deviceId = device, contextId, greenContextId,
                    streamId = NO_STREAM, correlationId = nonzero(tag), globalPid = process, syncType = wait, eventId,
                ]])
            }
            Kind::CudaEvent => {
                let (it, time) = (record.detail::<CudaEvent>(), (!event.has(Flags::UNTIMED)).then_some(start));
                out.insert("CUPTI_ACTIVITY_KIND_CUDA_EVENT", &[cells![
                    timestamp = time, deviceId = it.device, contextId = it.context, greenContextId,
                    streamId = it.stream, correlationId = nonzero(tag), globalPid = process, eventId = it.id,
                ]])
            }
            Kind::GraphCreation | Kind::Cublas | Kind::Cudnn | Kind::Overhead => {
                let (table, name) = (match kind {
                    Kind::GraphCreation => "CUDA_GRAPH_EVENTS",
                    Kind::Cublas => "CUBLAS_EVENTS",
                    Kind::Cudnn => "CUDNN_EVENTS",
                    _ => "PROFILER_OVERHEAD",
                }, out.name(event.name)?);
                out.insert(table, &[call, cells![nameId = name]])
            }
            Kind::Allocation => {
                let it = record.detail::<Allocation>();
                out.insert("CUDA_GPU_MEMORY_USAGE_EVENTS", &[cells![
                    start = start, globalPid = process, deviceId = device, contextId, address = it.address as i64, pc,
                    bytes = it.bytes as i64, memKind, memoryOperationType = event.has(Flags::RELEASE), name: TEXT, correlationId,
                ]])
            }
            Kind::Mpi => {
                const TABLES: [&str; 4] = ["MPI_P2P_EVENTS", "MPI_START_WAIT_EVENTS", "MPI_COLLECTIVES_EVENTS", "MPI_OTHER_EVENTS"];
                let (it, name) = (record.detail::<Mpi>(), out.name(event.name)?);
                let peer = if tag == MpiClass::Collective as u32 { "rootRank" } else { "remoteRank" };
                // All four get all columns: in other formats a wait can hold a message.
                out.insert(TABLES[(tag as usize).min(MpiClass::Other as usize)], &[
                    cells![start = start, end = end(event), globalTid = thread, textId = name, commHandle = it.communicator.get(), tag = it.tag.get()],
                    &[(peer, &it.peer.get())],
                    cells![size = it.bytes.get(), recvSize = it.received_bytes.get(), requestHandle = it.request.get()],
                ])
            }
            Kind::OpenAcc => {
                let (it, names) = (record.detail::<OpenAcc>(), &self.catalog.names);
                let file = names.text(it.source).split_once('@').and_then(|(_, place)| place.rsplit_once(':'));
                let file = file.map(|(file, _)| out.string(file)).transpose()?;
                let (name, function) = (out.name(event.name)?, out.optional_name(it.function)?);
                let table = match tag {
                    _ if tag == AccClass::Data as u32 => "CUPTI_ACTIVITY_KIND_OPENACC_DATA",
                    _ if tag == AccClass::Launch as u32 => "CUPTI_ACTIVITY_KIND_OPENACC_LAUNCH",
                    _ => "CUPTI_ACTIVITY_KIND_OPENACC_OTHER",
                };
                out.insert(table, &[call, cells![
                    nameId = name, eventKind = it.event_kind, lineNo = it.line, srcFile = file, funcName = function, bytes = it.bytes.get(),
                ]])
            }
            Kind::OpenMp => {
                let (name, own) = (out.name(event.name)?, wakeline_model::detail::recorded_openmp(record.number()));
                out.insert(&OPENMP_TABLES[tag as usize], &[call, cells![correlationId, nameId = name, eventKind, kind = own.unwrap_or(record.number()) as i64]])
            }
            Kind::OsRuntime | Kind::Pthread => {
                let (name, level) = (out.name(event.name)?, Some(tag).filter(|&level| level != u32::MAX));
                out.insert("OSRT_API", &[call, cells![nameId = name, returnValue, nestingLevel = level, callchainId]])
            }
            Kind::Sched | Kind::SchedOut => out.insert("SCHED_EVENTS", &[cells![
                start = start, cpu = tag, isSchedIn = kind == Kind::Sched, globalTid = thread, threadState, threadBlock,
            ]]),
            Kind::CpuFault => {
                let name = out.optional_name(event.name)?;
                out.insert("CUDA_UM_CPU_PAGE_FAULT_EVENTS", &[cells![
                    start = start, globalPid = process, address = record.detail::<Fault>().address.get(), CpuInstruction = name, module,
                ]])
            }
            Kind::GpuFault => {
                let it = record.detail::<Fault>();
                out.insert("CUDA_UM_GPU_PAGE_FAULT_EVENTS", &[cells![
                    start = start, end = end(event), globalPid = process, deviceId = device, address = it.address.get(),
                    numberOfPageFaults = it.count as i64, faultAccessType,
                ]])
            }
            Kind::Sample => out.insert("COMPOSITE_EVENTS", &[cells![
                id = tag, start = start, cpu, threadState, globalTid = thread, cpuCycles = 1,
            ]]),
            Kind::Frame => {
                let it = record.detail::<Frame>();
                let (name, module) = (out.name(event.name)?, out.name(it.module)?);
                out.insert("SAMPLING_CALLCHAINS", &[cells![id = tag, symbol = name, module = module, unresolved, stackDepth = it.depth]])
            }
            Kind::FileAccess => self.file_access(record, seat),
            Kind::Link | Kind::State | Kind::Reading | Kind::Foreign | Kind::CallPath | Kind::MemoryInUse => Ok(()),
        }
    }

    #[rustfmt::skip]
    fn gpu_work(&mut self, record: Record<'_>, seat: &Seat) -> Result<()> {
        let event = record.event;
        let (context, stream) = seat.stream().unwrap_or_default();
        let green = match event.kind() {
            Kind::Kernel => record.detail::<Kernel>().green_context,
            Kind::Graph => 0,
            _ => record.detail::<Transfer>().green_context,
        };
        let work: &[Cell<'_>] = cells![
            start = event.start, end = end(event), deviceId = seat.ordinal().unwrap_or(0), contextId = context,
            greenContextId = nonzero(green), streamId = stream, correlationId = nonzero(event.tag), globalPid = self.process(seat),
        ];
        let out = &mut self.database;
        if event.kind() == Kind::Graph {
            let it = record.detail::<Graph>();
            return out.insert("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", &[work, cells![graphId = it.graph as i64, graphExecId = it.exec as i64]]);
        } else if event.kind() == Kind::Kernel {
            let it = record.detail::<Kernel>();
            let full = out.name(if it.full_name == NameId::EMPTY { event.name } else { it.full_name })?;
            let (short, mangled) = (out.name(event.name)?, out.optional_name(it.mangled_name)?);
            return out.insert("CUPTI_ACTIVITY_KIND_KERNEL", &[work, cells![
                demangledName = full, shortName = short, mangledName = mangled, launchType, cacheConfig,
                registersPerThread = it.registers, gridX = it.grid[0], gridY = it.grid[1], gridZ = it.grid[2],
                blockX = it.block[0], blockY = it.block[1], blockZ = it.block[2],
                staticSharedMemory = it.static_shared_bytes, dynamicSharedMemory = it.dynamic_shared_bytes,
                localMemoryPerThread, localMemoryTotal = it.local_bytes as i64, gridId, sharedMemoryExecuted,
                graphNodeId = nonzero(it.graph_node), sharedMemoryLimitConfig, graphId,
            ]]);
        }
        let it = record.detail::<Transfer>();
        let memory = |kind: u8| Some(kind).filter(|&kind| usize::from(kind) < MEMORY_KINDS.len());
        let (bytes, node) = (i64::try_from(it.bytes).ok(), nonzero(it.graph_node));
        if event.kind() == Kind::Memset {
            return out.insert("CUPTI_ACTIVITY_KIND_MEMSET", &[work, cells![value, bytes = bytes, graphNodeId = node, memKind = memory(it.source)]]);
        }
        out.insert("CUPTI_ACTIVITY_KIND_MEMCPY", &[work, cells![
            bytes = bytes, copyKind = it.copy_kind, deprecatedSrcId, srcKind = memory(it.source), dstKind = memory(it.destination),
            srcDeviceId, srcContextId, dstDeviceId, dstContextId, migrationCause, graphNodeId = node, virtualAddress = it.address.get(),
        ]])
    }

    #[rustfmt::skip]
    fn file_access(&mut self, record: Record<'_>, seat: &Seat) -> Result<()> {
        /// By the index into `FILE_OPERATIONS`.
        const TYPES: [u8; 6] = [0, 1, 2, 3, 4, 6];
        let (event, next) = (record.event, self.files.len() as i64);
        let (pid, tid) = (self.pid(seat), self.thread(seat).map(crate::nsys::tid_of));
        let file = *self.files.entry((self.process(seat), event.name)).or_insert(next);
        if file == next {
            self.database.insert("OSRT_FILE_ACCESS_DESCRIPTORS", &[cells![
                fileAccessId = file, processId = pid, openedAt, closedAt, filePath: TEXT = self.catalog.names.text(event.name),
            ]])?;
        }
        self.database.insert("OSRT_FILE_ACCESS_EVENTS", &[cells![
            fileAccessId = file, threadId = tid, startedAt = event.start, endedAt = end(event),
            eventType = TYPES.get(event.tag as usize), apiCallId, bytesProcessed = record.number() as i64,
        ]])
    }
}
