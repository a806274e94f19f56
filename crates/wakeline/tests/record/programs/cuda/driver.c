// Stands in for libcuda. Its two GPUs do one thing at a time, and a kernel runs for as many
// nanoseconds as its first parameter says.
#define _GNU_SOURCE
#include <cupti.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stand_in.h"

#define DRIVER(name, ...) TRACED(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_##name, #name, #name, __VA_ARGS__)

struct tool *stand_in_tool;
int stand_in_has_started;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t busy_until;
static _Atomic uint32_t calls;
static __thread uint32_t depth, correlation, device;
static __thread struct CUgraph_st { int count; struct work nodes[8]; } *capture;

// Calls inside a call share its correlation id.
void stand_in_enter(struct call *call) {
    if (depth++ == 0) correlation = ++calls;
    call->correlation = correlation;
    if (stand_in_tool) stand_in_tool->call(call, 0);
}

int stand_in_leave(struct call *call, int result) {
    call->result = result;
    if (stand_in_tool) stand_in_tool->call(call, 1);
    depth--;
    return result;
}

static int announce(int id) {
    if (stand_in_tool) stand_in_tool->resource(id);
    return 0;
}

static int report(struct work work) {
    work.device = device, work.correlation = correlation;
    if (stand_in_tool) stand_in_tool->work(&work);
    return 0;
}

// Gives when the GPU gets to it.
static uint64_t reserve(uint64_t ns) {
    pthread_mutex_lock(&lock);
    uint64_t now = read_clock(CLOCK_MONOTONIC), start = busy_until > now ? busy_until : now;
    busy_until = start + ns;
    pthread_mutex_unlock(&lock);
    return start;
}

// Until it is submitted, its end is its length.
static int submit(struct work work) {
    if (capture) {
        capture->nodes[capture->count++] = work;
        return announce(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED);
    }
    work.start = reserve(work.end), work.end += work.start;
    return report(work);
}

static int sleep_until(uint64_t end) {
    struct timespec time = {end / 1000000000, end % 1000000000};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, 0)) {}
    return 0;
}

static int wait_until(uint64_t end) {
    uint64_t start = read_clock(CLOCK_MONOTONIC);
    sleep_until(end);
    return report((struct work){WAIT, start, read_clock(CLOCK_MONOTONIC)});
}

// At 10 GB/s.
static int move(int what, size_t bytes) {
    submit((struct work){what, .end = bytes / 10, .bytes = bytes});
    return sleep_until(reserve(0));
}

static int memory(int what, uint64_t address, size_t bytes) {
    uint64_t now = read_clock(CLOCK_MONOTONIC);
    return report((struct work){what, now, now, bytes, address});
}

// The address holds the size.
static int allocate(int what, void *address, size_t bytes) {
    size_t *block = *(size_t **)address = malloc(sizeof bytes);
    return memory(what, (uint64_t)block, *block = bytes);
}

static void start(void) {
    const char *path = getenv("CUDA_INJECTION64_PATH");
    if (path && !((int (*)(void))dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))()) abort();
    stand_in_has_started = 1;
    announce(CUPTI_CBID_RESOURCE_CU_INIT_FINISHED);
}

static int run_graph(struct CUgraph_st *graph) {
    uint64_t length = 0;
    for (int at = 0; at < graph->count; at++) length += graph->nodes[at].end;
    uint64_t time = reserve(length);
    report((struct work){GRAPH, time, time + length});
    for (int at = 0; at < graph->count; at++) {
        struct work node = graph->nodes[at];
        node.start = time, node.end = time += node.end, node.node = 100 + at;
        report(node);
    }
    return 0;
}

static int describe(char *text, int size, const char *format, CUdevice device) {
    snprintf(text, size, format, device);
    return stand_in_has_started ? 0 : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuInit(unsigned flags) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    DRIVER(cuInit, pthread_once(&once, start));
}
CUresult cuDriverGetVersion(int *version) {
    DRIVER(cuDriverGetVersion, *version = atoi(getenv("STAND_IN_DRIVER") ?: "13050"), 0);
}
CUresult cuDeviceGetCount(int *count) { DRIVER(cuDeviceGetCount, *count = 2, 0); }
CUresult cuDeviceGet(CUdevice *device, int ordinal) { DRIVER(cuDeviceGet, *device = ordinal, 0); }
CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
    DRIVER(cuDeviceGetName, describe(name, size, "Stand-in GPU %d", device));
}
CUresult cuDeviceGetPCIBusId(char *bus, int size, CUdevice device) {
    DRIVER(cuDeviceGetPCIBusId, describe(bus, size, "0000:3%d:00.0", device));
}
CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
    for (int at = 0; at < 16; at++) uuid->bytes[at] = at + 16 * device;
    return 0;
}
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    DRIVER(cuDevicePrimaryCtxRetain, *context = (CUcontext)(device + 1l), announce(CUPTI_CBID_RESOURCE_CONTEXT_CREATED));
}
CUresult cuCtxSetCurrent(CUcontext context) { DRIVER(cuCtxSetCurrent, device = (long)context - 1, 0); }
CUresult cuCtxGetDevice(CUdevice *current) { DRIVER(cuCtxGetDevice, *current = device, 0); }
CUresult cuCtxSynchronize(void) { DRIVER(cuCtxSynchronize, wait_until(reserve(0))); }
CUresult cuModuleLoadData(CUmodule *module, const void *text) {
    DRIVER(cuModuleLoadData, *module = (CUmodule)strdup(text), 0);
}
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    DRIVER(cuModuleGetFunction, *function = (CUfunction)strdup(name), strstr((char *)module, name) ? 0 : CUDA_ERROR_NOT_FOUND);
}
CUresult cuLaunchKernel(CUfunction function, unsigned x, unsigned y, unsigned z, unsigned a, unsigned b,
                        unsigned c, unsigned shared, CUstream stream, void **parameters, void **extra) {
    struct work work = {KERNEL, .end = *(uint64_t *)parameters[0], .shape = {x, y, z, a, b, c, shared}, .name = (char *)function};
    DRIVER(cuLaunchKernel, x == 0 ? CUDA_ERROR_INVALID_VALUE : submit(work));
}
CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) { DRIVER(cuMemAlloc_v2, allocate(ALLOCATE, address, bytes)); }
CUresult cuMemAllocHost_v2(void **address, size_t bytes) { DRIVER(cuMemAllocHost_v2, allocate(PIN, address, bytes)); }
CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags) {
    DRIVER(cuMemAllocManaged, memory(TOUCH, *address = 0x7000, bytes));
}
CUresult cuMemFree_v2(CUdeviceptr address) { DRIVER(cuMemFree_v2, memory(RELEASE, address, *(size_t *)address)); }
CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t bytes) { DRIVER(cuMemcpyHtoD_v2, move(TO_DEVICE, bytes)); }
CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t bytes) { DRIVER(cuMemcpyDtoH_v2, move(TO_HOST, bytes)); }
CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext other, CUdeviceptr from, CUcontext own, size_t bytes) {
    DRIVER(cuMemcpyPeer, move(TO_PEER, bytes));
}
CUresult cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t bytes) { DRIVER(cuMemsetD8_v2, move(MEMSET, bytes)); }
CUresult cuEventCreate(CUevent *event, unsigned flags) { DRIVER(cuEventCreate, *event = malloc(sizeof(uint64_t)), 0); }
CUresult cuEventRecord(CUevent event, CUstream stream) { DRIVER(cuEventRecord, *(uint64_t *)event = reserve(0), 0); }
CUresult cuEventElapsedTime(float *ms, CUevent from, CUevent to) {
    DRIVER(cuEventElapsedTime, *ms = (*(uint64_t *)to - *(uint64_t *)from) / 1e6, 0);
}
CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode) {
    DRIVER(cuStreamBeginCapture_v2, capture = calloc(1, sizeof *capture), 0);
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) { DRIVER(cuStreamEndCapture, *graph = capture, capture = 0, 0); }
CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream) { DRIVER(cuGraphLaunch, run_graph((CUgraph)graph)); }
CUresult cuProfilerStart(void) { DRIVER(cuProfilerStart, 0); }
CUresult cuProfilerStop(void) { DRIVER(cuProfilerStop, 0); }
