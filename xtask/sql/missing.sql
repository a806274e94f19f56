-- query: missing
-- An export leaves out the tables that it does not use. These stand in for them.
CREATE TEMP TABLE CUPTI_ACTIVITY_KIND_RUNTIME (
    start, end, globalTid, nameId, eventClass, correlationId, returnValue);
CREATE TEMP TABLE CUPTI_ACTIVITY_KIND_KERNEL (
    start, end, globalPid, deviceId, contextId, greenContextId, streamId, correlationId,
    demangledName, shortName, mangledName, gridX, gridY, gridZ, blockX, blockY, blockZ,
    registersPerThread, staticSharedMemory, dynamicSharedMemory);
CREATE TEMP TABLE CUPTI_ACTIVITY_KIND_MEMCPY (
    start, end, globalPid, deviceId, contextId, greenContextId, streamId, correlationId, bytes,
    copyKind, srcKind, dstKind, virtualAddress);
CREATE TEMP TABLE CUPTI_ACTIVITY_KIND_MEMSET (
    start, end, globalPid, deviceId, contextId, greenContextId, streamId, correlationId, bytes,
    memKind);
CREATE TEMP TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE (
    start, end, globalPid, deviceId, contextId, greenContextId, streamId, correlationId);
CREATE TEMP TABLE CUPTI_ACTIVITY_KIND_OVERHEAD (start, end, globalTid);
CREATE TEMP TABLE CUPTI_ACTIVITY_KIND_OPENACC_DATA (start, end, nameId, srcFile, lineNo);
CREATE TEMP TABLE CUPTI_ACTIVITY_KIND_OPENACC_LAUNCH (start, end, nameId, srcFile, lineNo);
CREATE TEMP TABLE CUPTI_ACTIVITY_KIND_OPENACC_OTHER (start, end, nameId, srcFile, lineNo);
CREATE TEMP TABLE CUDA_UM_CPU_PAGE_FAULT_EVENTS (address, CpuInstruction);
CREATE TEMP TABLE CUDA_UM_GPU_PAGE_FAULT_EVENTS (address, numberOfPageFaults);
CREATE TEMP TABLE GPU_METRICS (timestamp, typeId, metricId, value);
CREATE TEMP TABLE MPI_COLLECTIVES_EVENTS (start, end, globalTid, textId, rootRank, size, recvSize);
CREATE TEMP TABLE MPI_OTHER_EVENTS (start, end, globalTid, textId);
CREATE TEMP TABLE MPI_P2P_EVENTS (start, end, globalTid, textId, tag, remoteRank, size);
CREATE TEMP TABLE MPI_RANKS (globalTid, rank);
CREATE TEMP TABLE MPI_START_WAIT_EVENTS (start, end, globalTid, textId);
CREATE TEMP TABLE NVTX_EVENTS (
    start, end, eventType, text, textId, globalTid, endGlobalTid, domainId, jsonText, jsonTextId);
CREATE TEMP TABLE OSRT_API (start, end, globalTid, nameId, nestingLevel);
CREATE TEMP TABLE OSRT_FILE_ACCESS_DESCRIPTORS (fileAccessId, filePath);
CREATE TEMP TABLE OSRT_FILE_ACCESS_EVENTS (
    fileAccessId, startedAt, endedAt, eventType, bytesProcessed);
CREATE TEMP TABLE PROFILER_OVERHEAD (start, end, globalTid);
CREATE TEMP TABLE SAMPLING_CALLCHAINS (id, symbol, module, stackDepth);
CREATE TEMP TABLE TARGET_INFO_CUDA_DEVICE (gpuId, cudaId, pid);
CREATE TEMP TABLE TARGET_INFO_GPU (id, name, cuDevice, smCount);
CREATE TEMP TABLE TARGET_INFO_GPU_METRICS (typeId, metricId, metricName);
CREATE TEMP TABLE TARGET_INFO_SYSTEM_ENV (name, value);
CREATE TEMP TABLE ThreadNames (nameId, priority, globalTid);
