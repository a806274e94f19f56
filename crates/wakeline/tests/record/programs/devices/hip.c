// Stands in for rocprofiler-sdk, and tells its tool of a small HIP program. It is built twice: as
// the library, and with MAIN as the program.
#ifdef MAIN
void run(int is_killed);
int main(int count, char **words) { run(count > 1); }
#else
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "rocprofiler.h"

typedef void (*callback)(struct record, uint64_t *, void *);

static const char *NAMES[] = {"hipGetDevice", "hipLaunchKernel", "hipMemcpy", "hipDeviceSynchronize", "roctxMarkA",
                              "roctxRangePushA", "roctxRangePop", "roctxRangeStartA", "roctxRangeStop", "roctxNameOsThread"};
static callback callbacks[KINDS];
static int has_started;
static uint64_t correlation;

int rocprofiler_create_context(uint64_t *context) { return *context ? 13 : (*context = 7, 0); }
int rocprofiler_start_context(uint64_t context) { return !(has_started = context == 7); }

int rocprofiler_configure_callback_tracing_service(uint64_t context, int kind, int *operations, size_t count, callback call, void *data) {
    return callbacks[kind] = call, context != 7 || count != 0;
}

int rocprofiler_query_callback_tracing_kind_operation_name(int kind, int operation, const char **name, uint64_t *len) {
    return *len = strlen(*name = NAMES[operation]), 0;
}

int rocprofiler_query_available_agents(int version, int (*visit)(int, const void **, size_t, void *), size_t size, void *data) {
    struct agent cpu = {.id = 50, AGENT_CPU}, first = {.id = 51, AGENT_GPU, .product_name = "First"},
                 second = {.id = 52, AGENT_GPU, .location_id = 0xc108, 1, .product_name = "Second"};
    return version != 1 || size > sizeof cpu || visit(version, (const void *[]){&cpu, &first, &second}, 3, data);
}

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_BOOTTIME, &time);
    return time.tv_sec * 1000000000ull + time.tv_nsec;
}

static void tell(int kind, int operation, int phase, void *payload, uint64_t *kept) {
    struct record record = {7, 1, correlation, .kind = kind, operation, phase, payload};
    if (has_started && callbacks[kind]) callbacks[kind](record, kept, 0);
}

static void phase(int kind, const char *name, int phase, void *payload) {
    int operation = 0;
    while (strcmp(NAMES[operation], name)) operation++;
    correlation += phase == PHASE_ENTER;
    tell(kind, operation, phase, payload, &(uint64_t){0});
}

#define CALL(name, ...) (phase(HIP_RUNTIME_API, name, PHASE_ENTER, 0), __VA_ARGS__, phase(HIP_RUNTIME_API, name, PHASE_EXIT, 0))

static void marker(int kind, const char *name, const char *message) {
    struct marker payload = {sizeof payload, {message}};
    phase(kind, name, PHASE_ENTER, &payload);
    payload.retval = 99;
    phase(kind, name, PHASE_EXIT, &payload);
}

static void copy(int direction, uint64_t to, uint64_t from, uint64_t bytes) {
    struct copy payload = {sizeof payload, 0, 0, to, from, bytes};
    uint64_t kept = 0;
    tell(MEMORY_COPY, direction, PHASE_ENTER, &payload, &kept);
    payload.end = (payload.start = now()) + 100;
    tell(MEMORY_COPY, direction, PHASE_EXIT, &payload, &kept);
}

static void start_tool(const char *path) {
    struct { size_t size; int (*initialize)(void *, void *); void *finalize, *data; } *tool, *(*configure)(uint32_t, const char *, uint32_t, void *);
    configure = dlsym(dlopen(path, RTLD_NOW), "rocprofiler_configure");
    if ((tool = configure(VERSION, "stand-in", 0, (uint64_t[3]){0})) && (tool->size != sizeof *tool || tool->initialize(0, tool->data))) abort();
}

void run(int is_killed) {
    if (getenv("ROCP_TOOL_LIBRARIES")) start_tool(getenv("ROCP_TOOL_LIBRARIES"));
    struct symbol symbol = {sizeof symbol, 5, 1, "_Z5saxpyPf.kd", .arch_vgpr_count = 24};
    struct dispatch kernel = {sizeof kernel, .info = {0, 52, 3, 5, 1, 0, 2048, {64, 2, 1}, {1000, 4, 1}}};
    uint64_t kept = 0;
    tell(CODE_OBJECT, CODE_LOAD, PHASE_ENTER, 0, &kept);
    tell(CODE_OBJECT, KERNEL_SYMBOL_REGISTER, PHASE_ENTER, &symbol, &kept);
    marker(MARKER_NAME_API, "roctxNameOsThread", "solver");
    marker(MARKER_CORE_API, "roctxRangeStartA", "whole");
    CALL("hipGetDevice", (void)0);
    CALL("hipMemcpy", copy(HOST_TO_DEVICE, 52, 50, 4096));
    CALL("hipMemcpy", copy(DEVICE_TO_HOST, 50, 51, 512));
    marker(MARKER_CORE_API, "roctxRangePushA", "step");
    CALL("hipLaunchKernel", tell(KERNEL_DISPATCH, DISPATCH_ENQUEUE, PHASE_ENTER, &kernel, &kept),
         tell(KERNEL_DISPATCH, DISPATCH_ENQUEUE, PHASE_EXIT, &kernel, &kept));
    if (is_killed) CALL("hipDeviceSynchronize", raise(SIGKILL));
    kernel.end = (kernel.start = now()) + 700;
    tell(KERNEL_DISPATCH, DISPATCH_COMPLETE, PHASE_NONE, &kernel, &kept);
    marker(MARKER_CORE_API, "roctxRangePop", 0);
    marker(MARKER_CORE_API, "roctxMarkA", "done");
    marker(MARKER_CORE_API, "roctxRangeStop", (char *)99);
}
#endif
