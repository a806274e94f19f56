//! The tables of an export, with their columns in the exporter's order.

/// One column, parsed from a word of [`spec`].
pub struct Column {
    pub name: &'static str,
    pub sql_type: &'static str,
    pub required: bool,
    pub is_rowid: bool,
}

impl Column {
    pub fn declaration(&self) -> String {
        let required = if self.required { " NOT NULL" } else { "" };
        let key = if self.is_rowid { " PRIMARY KEY" } else { "" };
        format!("{} {}{required}{key}", self.name, self.sql_type)
    }
}

/// `None` for a table that we do not know.
pub fn columns(table: &str) -> Option<Vec<Column>> {
    let (shared, own) = spec(table)?;
    let words = shared.split_whitespace().chain(own.split_whitespace());
    let column = |word: &'static str| {
        let bare = word.trim_end_matches(['!', '*']);
        let (name, sql_type) = bare.split_once(':').unwrap_or((bare, "INTEGER"));
        Column { name, sql_type, required: bare != word, is_rowid: word.ends_with('*') }
    };
    Some(words.map(column).collect())
}

const GPU: &str =
    "start! end! deviceId! contextId! greenContextId streamId! correlationId globalPid";
const HOST: &str = "start! end! eventClass! globalTid";
const MPI: &str = "start! end globalTid textId";
const OPENACC: &str = "start! end! nameId! globalTid eventKind! DeviceType! lineNo! cuDeviceId! \
                       cuContextId! cuStreamId! srcFile funcName";
const OPENMP: &str = "start! end! eventClass! globalTid correlationId nameId! eventKind";

/// The columns that a table shares with its family, then its own. A column is
/// `name[:TYPE]`, followed by `!` for `NOT NULL` or `*` for the rowid.
fn spec(table: &str) -> Option<(&'static str, &'static str)> {
    if let Some(kind) = table.strip_prefix("CUPTI_ACTIVITY_KIND_") {
        return cupti(kind);
    }
    if let Some(construct) = table.strip_prefix("OPENMP_EVENT_KIND_") {
        return Some((OPENMP, openmp(construct)?));
    }
    if let Some(subject) = table.strip_prefix("TARGET_INFO_") {
        return Some(("", target_info(subject)?));
    }
    Some(match table {
        "CUBLAS_EVENTS" | "CUDNN_EVENTS" => (HOST, "nameId!"),
        "CUDA_GRAPH_EVENTS" => (HOST, "nameId! graphId originalGraphId graphExecId"),
        "CUDA_GRAPH_NODE_EVENTS" => (HOST, "nameId! graphNodeId! originalGraphNodeId"),
        "OSRT_API" => (HOST, "nameId! returnValue! nestingLevel callchainId! argumentsId!"),
        "MPI_P2P_EVENTS" => (MPI, "commHandle tag remoteRank size requestHandle"),
        "MPI_COLLECTIVES_EVENTS" => (MPI, "commHandle rootRank size recvSize requestHandle"),
        "MPI_START_WAIT_EVENTS" => (MPI, "requestHandle"),
        "MPI_OTHER_EVENTS" => (MPI, ""),
        _ if table.starts_with("ENUM_") => ("", "id* name:TEXT label:TEXT"),
        _ => ("", standalone(table)?),
    })
}

fn cupti(kind: &str) -> Option<(&'static str, &'static str)> {
    Some(match kind {
        "RUNTIME" => (HOST, "correlationId nameId! returnValue! callchainId"),
        "OVERHEAD" => (HOST, "correlationId nameId overheadType!"),
        "KERNEL" => (
            GPU,
            "demangledName! shortName! mangledName launchType cacheConfig registersPerThread! \
             gridX! gridY! gridZ! blockX! blockY! blockZ! staticSharedMemory! \
             dynamicSharedMemory! localMemoryPerThread! localMemoryTotal! gridId! \
             sharedMemoryExecuted graphNodeId sharedMemoryLimitConfig graphId",
        ),
        "MEMCPY" => (
            GPU,
            "bytes! copyKind! deprecatedSrcId srcKind dstKind srcDeviceId srcContextId \
             dstDeviceId dstContextId migrationCause graphNodeId virtualAddress copyCount",
        ),
        "MEMSET" => (GPU, "value! bytes! graphNodeId memKind"),
        "GRAPH_TRACE" => (GPU, "graphId! graphExecId!"),
        "SYNCHRONIZATION" => (GPU, "deprecatedSyncType syncType! eventId! eventSyncId"),
        "CUDA_EVENT" => (
            "",
            "timestamp deviceId! contextId! greenContextId streamId! correlationId globalPid \
             eventId! eventSyncId",
        ),
        "OPENACC_DATA" => (OPENACC, "bytes varName"),
        "OPENACC_LAUNCH" => (OPENACC, "numGangs numWorkers vectorLength kernelName"),
        "OPENACC_OTHER" => (OPENACC, ""),
        _ => return None,
    })
}

fn openmp(construct: &str) -> Option<&'static str> {
    Some(match construct {
        "CANCEL" => "taskId",
        "CRITICAL_SECTION" | "LOCK_DESTROY" | "LOCK_INIT" => "kind waitId",
        "DISPATCH" => "kind parallelId taskId",
        "FLUSH" => "threadId",
        "MASTER" | "REDUCTION" => "parallelId taskId",
        "MUTEX_RELEASED" | "MUTEX_WAIT" => "kind waitId taskId",
        "PARALLEL" => "parallelId parentTaskId",
        "SYNC_REGION" | "SYNC_REGION_WAIT" | "TASK" => "parallelId taskId kind",
        "TASK_CREATE" => "parentTaskId newTaskId",
        "TASK_SCHEDULE" => "parallelId priorTaskId priorTaskStatus nextTaskId",
        "THREAD" => "threadId threadType",
        "WORKSHARE" => "kind parallelId taskId count",
        _ => return None,
    })
}

fn target_info(subject: &str) -> Option<&'static str> {
    Some(match subject {
        "COMPONENT" => "componentId! name:TEXT! instance",
        "CUDA_CONTEXT_INFO" => {
            "nullStreamId! hwId! vmId! processId! deviceId! contextId! parentContextId \
             isGreenContext"
        }
        "CUDA_DEVICE" => "gpuId cudaId! pid! uuid:TEXT numMultiprocessors",
        "CUDA_NULL_STREAM" => "streamId! hwId! vmId! processId! deviceId! contextId!",
        "GPU" => {
            "vmId! id! name:TEXT busLocation:TEXT isDiscrete l2CacheSize totalMemory \
             memoryBandwidth clockRate smCount pwGpuId uuid:TEXT luid chipName:TEXT cuDevice"
        }
        "GPU_METRICS" => "typeId! sourceId! typeName:TEXT! metricId! metricName:TEXT!",
        "NETWORK_METRICS" => "metricsListId! metricsIdx! name:TEXT! description:TEXT! unit:TEXT!",
        "NIC_INFO" => "GUID! stateName:TEXT! nicId! name:TEXT!",
        "PERF_METRIC" => "id! name:TEXT! description:TEXT! unit:TEXT",
        "SESSION_START_TIME" => "utcEpochNs utcTime:TEXT localTime:TEXT",
        "SYSTEM_ENV" => "globalVid devStateName:TEXT! name:TEXT! nameEnum! value:TEXT!",
        _ => return None,
    })
}

fn standalone(table: &str) -> Option<&'static str> {
    Some(match table {
        "ANALYSIS_DETAILS" => "globalVid! duration! startTime! stopTime!",
        "COMPOSITE_EVENTS" => "id* start! cpu threadState globalTid cpuCycles!",
        "CUDA_GPU_MEMORY_USAGE_EVENTS" => {
            "start! globalPid! deviceId! contextId! address! pc! bytes! memKind! \
             memoryOperationType! name:TEXT correlationId"
        }
        "CUDA_UM_CPU_PAGE_FAULT_EVENTS" => {
            "start! globalPid! address! originalFaultPc CpuInstruction! module! unresolvedFaultPc"
        }
        "CUDA_UM_GPU_PAGE_FAULT_EVENTS" => {
            "start! end! globalPid! deviceId! address! numberOfPageFaults! faultAccessType!"
        }
        "DIAGNOSTIC_EVENT" => "timestamp! timestampType! source! severity! text:TEXT! globalPid",
        "GPU_METRICS" => "rawTimestamp! timestamp! typeId! metricId! value!",
        "META_DATA_CAPTURE" | "META_DATA_EXPORT" => "name:TEXT! value:TEXT",
        "MPI_COMMUNICATORS" => {
            "rank timestamp commHandle parentHandle localRank size groupRoot groupRootUid \
             members:TEXT"
        }
        "MPI_RANKS" => "globalTid! rank!",
        "NET_NIC_METRIC" => "start! end! globalId! portId! metricsListId! metricsIdx! value!",
        "NIC_ID_MAP" => "nicId! globalId!",
        "NVTX_EVENTS" => {
            "start! end eventType! rangeId category color text:TEXT globalTid endGlobalTid \
             textId domainId uint64Value int64Value doubleValue:REAL uint32Value int32Value \
             floatValue:REAL jsonTextId jsonText:TEXT binaryData:TEXT"
        }
        "NVTX_PAYLOAD_SCHEMAS" => {
            "domainId schemaId name:TEXT type flags numEntries payloadSize alignTo"
        }
        "NVTX_PAYLOAD_SCHEMA_ENTRIES" => {
            "domainId! schemaId! idx! flags type name:TEXT description:TEXT arrayOrUnionDetail \
             offset"
        }
        "OSRT_FILE_ACCESS_DESCRIPTORS" => {
            "fileAccessId! processId! openedAt! closedAt! filePath:TEXT!"
        }
        "OSRT_FILE_ACCESS_EVENTS" => {
            "fileAccessId! threadId! startedAt! endedAt! eventType! apiCallId! bytesProcessed! \
             context:TEXT!"
        }
        "PERF_EVENT_CPU_METRIC_EVENT" => "start! end! vmId componentId metricId value:REAL",
        "PERF_EVENT_CPU_RAW_EVENT" => "start! end! vmId componentId eventId count",
        "PROCESSES" => "globalPid pid name:TEXT",
        "PROFILER_OVERHEAD" => "start! end! globalTid nameId! overheadType!",
        "SAMPLING_CALLCHAINS" => {
            "id! symbol! module! kernelMode thumbCode unresolved specialEntry originalIP \
             unwindMethod stackDepth!"
        }
        "SCHED_EVENTS" => "start! cpu! isSchedIn! globalTid threadState threadBlock",
        "StringIds" => "id* value:TEXT!",
        "ThreadNames" => "nameId! priority globalTid",
        _ => return None,
    })
}
