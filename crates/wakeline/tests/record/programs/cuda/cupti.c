// Stands in for CUPTI, and does what its headers say. The compiler is told which structures are the
// newest of this version: Kernel, Memcpy and so on.
#include <cupti.h>
#include <pthread.h>
#include <stdlib.h>

#include "stand_in.h"

#define KIND(name) CUPTI_ACTIVITY_KIND_##name
#define MEMORY(name) CUPTI_ACTIVITY_MEMORY_KIND_##name
#define COUNTER(name) CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_##name
#define ADD(type, ...) add(&(type){__VA_ARGS__}, sizeof(type), work->end)
#define PLACE .start = told(work->start), .end = told(work->end), .deviceId = work->device, \
              .contextId = work->device + 1, .streamId = 7, .correlationId = work->correlation

struct buffer {
    uint8_t *bytes;
    size_t size, filled;
    uint64_t complete_at;
    struct buffer *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_CallbackFunc subscriber;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static CUpti_TimestampCallbackFunc timestamp;
static _Atomic char kinds[KIND(COUNT)], counters[COUNTER(COUNT)], callbacks[CUPTI_CB_DOMAIN_SIZE][1024];
static const char *_Atomic names[CUPTI_CB_DOMAIN_SIZE][1024];
static struct buffer *buffers;
static _Atomic size_t dropped;
static _Atomic int64_t clock_offset;

static uint64_t told(uint64_t time) {
    return time + clock_offset;
}

static size_t size_of(const CUpti_Activity *record) {
    switch (record->kind) {
    case KIND(CONCURRENT_KERNEL): return sizeof(Kernel);
    case KIND(MEMCPY): return sizeof(Memcpy);
    case KIND(MEMCPY2): return sizeof(MemcpyPtoP);
    case KIND(MEMSET): return sizeof(Memset);
    case KIND(GRAPH_TRACE): return sizeof(GraphTrace);
    case KIND(SYNCHRONIZATION): return sizeof(Synchronization);
    case KIND(MEMORY2): return sizeof(Memory);
    case KIND(UNIFIED_MEMORY_COUNTER): return sizeof(UnifiedMemoryCounter);
    default: abort();
    }
}

static void add(const void *record, size_t size, uint64_t end) {
    if (!kinds[((CUpti_Activity *)record)->kind]) return;
    pthread_mutex_lock(&lock);
    if (!buffers || buffers->filled + size > buffers->size) {
        struct buffer *fresh = calloc(1, sizeof *fresh);
        size_t most;
        request(&fresh->bytes, &fresh->size, &most);
        if ((uintptr_t)fresh->bytes % 8) abort();
        fresh->next = buffers, buffers = fresh;
    }
    memcpy(buffers->bytes + buffers->filled, record, size);
    buffers->filled += size;
    if (end > buffers->complete_at) buffers->complete_at = end;
    pthread_mutex_unlock(&lock);
}

static void add_unified(const struct work *work, int counter, uint64_t value, uint32_t from, uint32_t to) {
    if (counters[counter])
        ADD(UnifiedMemoryCounter, KIND(UNIFIED_MEMORY_COUNTER), counter, value, told(work->start), told(work->end),
            work->address, .srcId = from, .dstId = to, .streamId = 999);
}

static void on_work(const struct work *work) {
    const uint32_t *shape = work->shape;
    if (work->node && kinds[KIND(GRAPH_TRACE)]) return;
    switch (work->what) {
    case KERNEL:
        if (strcmp(work->name, "dropped") == 0) return (void)dropped++;
        return ADD(Kernel, KIND(CONCURRENT_KERNEL), PLACE, .name = work->name, .graphNodeId = work->node,
                   .gridX = shape[0], .gridY = shape[1], .gridZ = shape[2], .blockX = shape[3], .blockY = shape[4],
                   .blockZ = shape[5], .dynamicSharedMemory = shape[6], .staticSharedMemory = 512,
                   .registersPerThread = 40, .localMemoryTotal_v2 = 5ull << 30);
    case TO_DEVICE:
        return ADD(Memcpy, KIND(MEMCPY), CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, MEMORY(PAGEABLE), MEMORY(DEVICE), PLACE, .bytes = work->bytes);
    case TO_HOST:
        return ADD(Memcpy, KIND(MEMCPY), CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, MEMORY(DEVICE), MEMORY(PINNED), PLACE, .bytes = work->bytes);
    case TO_PEER:
        return ADD(MemcpyPtoP, KIND(MEMCPY2), CUPTI_ACTIVITY_MEMCPY_KIND_PTOP, MEMORY(DEVICE), MEMORY(UNKNOWN), PLACE, .bytes = work->bytes);
    case MEMSET:
        return ADD(Memset, KIND(MEMSET), PLACE, .bytes = work->bytes, .memoryKind = MEMORY(DEVICE));
    case GRAPH:
        return ADD(GraphTrace, KIND(GRAPH_TRACE), PLACE, .graphId = 3);
    case WAIT:
        return ADD(Synchronization, KIND(SYNCHRONIZATION), .start = told(work->start), .end = told(work->end),
                   .correlationId = work->correlation);
    case TOUCH:
        add_unified(work, COUNTER(BYTES_TRANSFER_HTOD), work->bytes, 9, work->device);
        add_unified(work, COUNTER(BYTES_TRANSFER_DTOH), work->bytes / 2, work->device, 9);
        add_unified(work, COUNTER(GPU_PAGE_FAULT), 6, work->device, 9);
        return add_unified(work, COUNTER(CPU_PAGE_FAULT_COUNT), (uint64_t)on_work, 9, 9);
    default:
        return ADD(Memory, KIND(MEMORY2),
                   work->what == RELEASE ? CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE : CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION,
                   work->what == PIN ? MEMORY(PINNED) : MEMORY(DEVICE), work->correlation, work->address, work->bytes,
                   told(work->start), .deviceId = work->device);
    }
}

static void on_call(struct call *call, int is_exit) {
    CUpti_CallbackData data = {is_exit ? CUPTI_API_EXIT : CUPTI_API_ENTER, call->name,
                               .functionReturnValue = is_exit ? &call->result : 0, .correlationId = call->correlation};
    if (!callbacks[call->domain][call->id]) return;
    names[call->domain][call->id] = call->versioned;
    subscriber(0, call->domain, call->id, &data);
}

static void on_resource(int id) {
    if (callbacks[CUPTI_CB_DOMAIN_RESOURCE][id]) subscriber(0, CUPTI_CB_DOMAIN_RESOURCE, id, &(CUpti_ResourceData){});
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
    if (!complete) return CUPTI_ERROR_INVALID_OPERATION;
    uint64_t now = read_clock(CLOCK_MONOTONIC);
    pthread_mutex_lock(&lock);
    for (struct buffer **link = &buffers, *buffer; (buffer = *link);) {
        if (buffer->complete_at > now && !(flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)) {
            link = &buffer->next;
            continue;
        }
        for (size_t at = 0; at < buffer->filled; at += size_of((void *)(buffer->bytes + at))) {
            Kernel *kernel = (Kernel *)(buffer->bytes + at);
            if (kernel->kind == KIND(CONCURRENT_KERNEL) && kernel->end > told(now)) kernel->end = 0;
        }
        complete(0, 0, buffer->bytes, buffer->size, buffer->filled);
        *link = buffer->next;
        free(buffer);
    }
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t filled, CUpti_Activity **record) {
    uint8_t *next = *record ? (uint8_t *)*record + size_of(*record) : buffer;
    return next < buffer + filled ? *record = (CUpti_Activity *)next, CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data) {
    static struct tool tool = {on_call, on_resource, on_work};
    if (subscriber) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    clock_offset = read_clock(CLOCK_REALTIME) - read_clock(CLOCK_MONOTONIC);
    subscriber = callback, *handle = (CUpti_SubscriberHandle)&subscriber, stand_in_tool = &tool;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    if (handle != (CUpti_SubscriberHandle)&subscriber) abort();
    callbacks[domain][id] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain) {
    for (int id = 0; id < 1024; id++) cuptiEnableCallback(enable, handle, domain, id);
    return CUPTI_SUCCESS;
}

// The closest of several readings, so that a busy machine does not shift the GPU's times.
CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc callback) {
    uint64_t best = -1;
    timestamp = callback;
    for (int tries = 0; tries < 100; tries++) {
        uint64_t before = read_clock(CLOCK_MONOTONIC), theirs = timestamp(), after = read_clock(CLOCK_MONOTONIC);
        if (after - before < best) best = after - before, clock_offset = theirs - before - best / 2;
    }
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc on_request, CUpti_BuffersCallbackCompleteFunc on_complete) {
    request = on_request, complete = on_complete;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig *all, uint32_t count) {
    if (!stand_in_has_started) return CUPTI_ERROR_NOT_INITIALIZED;
    if (getenv("STAND_IN_NO_UNIFIED")) return CUPTI_ERROR_UM_PROFILING_NOT_SUPPORTED;
    while (count--)
        counters[all[count].kind] = all[count].enable && all[count].scope == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) { return kinds[kind] = 1, CUPTI_SUCCESS; }
CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) { return kinds[kind] = 0, CUPTI_SUCCESS; }
CUptiResult cuptiGetVersion(uint32_t *version) {
    return *version = getenv("STAND_IN_CUPTI") ? atoi(getenv("STAND_IN_CUPTI")) : CUPTI_API_VERSION, CUPTI_SUCCESS;
}
CUptiResult cuptiGetResultString(CUptiResult result, const char **name) { return *name = "CUPTI_ERROR", CUPTI_SUCCESS; }
CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name) {
    return *name = names[domain][id], CUPTI_SUCCESS;
}
CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count) {
    return *count = __atomic_exchange_n(&dropped, 0, __ATOMIC_SEQ_CST), CUPTI_SUCCESS;
}

// Whether anything is traced that would cost a program time.
int stand_in_is_tracing(void) {
    int any = callbacks[CUPTI_CB_DOMAIN_RUNTIME_API][1] || callbacks[CUPTI_CB_DOMAIN_DRIVER_API][1];
    for (int kind = 0; kind < KIND(COUNT); kind++) any |= kinds[kind];
    return any;
}

int stand_in_holds_records(void) {
    pthread_mutex_lock(&lock);
    int holds = buffers != 0;
    pthread_mutex_unlock(&lock);
    return holds;
}
