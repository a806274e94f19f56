// Two ranks that use a stand-in for NCCL, of which the second computes longer. The argument is the
// version of the interface for profilers.
#define _GNU_SOURCE
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExtPayload.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "nccl.h"
#include "stand_in.h"

struct communicator { uint64_t id, sequence; void *context; };
struct request { int is_send; size_t count; };

static struct plugin {
    const char *name;
    int (*init)(), (*start)(void *, void **, void *), (*stop)(void *), (*change)(), (*finalize)(void *);
} *plugin;
static int version, wanted, rank;
static nvtxDomainHandle_t domain;
static uint64_t schema;

static void init(struct communicator *it) {
    char symbol[32], *path = getenv("NCCL_PROFILER_PLUGIN");
    sprintf(symbol, "ncclProfiler_v%d", version);
    if (!path) return;
    plugin = dlsym(dlopen(path, RTLD_NOW), symbol);
    if (version < 4 ? plugin->init(&it->context, &wanted)
        : version == 4 ? plugin->init(&it->context, &wanted, "name", it->id, 1, 2, rank, NULL)
                       : plugin->init(&it->context, it->id, &wanted, "name", 1, 2, rank, NULL))
        abort();
}

static void launch(const char *name, uint64_t ns) {
    cudaLaunchKernel(name, (dim3){1, 1, 1}, (dim3){32, 1, 1}, (void *[]){&ns}, 0, 0);
}

// The program's call, which has a range of NCCL's own.
static struct request ask(struct communicator *it, int is_send, size_t count) {
    uint64_t fields[] = {it->id, count * (is_send ? 1 : 4)};
    nvtxPayloadData_t payload = {schema, sizeof fields, fields};
    nvtxEventAttributes_t range = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE, .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                   .message.ascii = is_send ? "ncclSend" : "ncclAllReduce"};
    range.payloadType = NVTX_PAYLOAD_TYPE_EXT, range.reserved0 = 1, range.payload.ullValue = (uint64_t)&payload;
    nvtxDomainRangePushEx(domain, &range);
    nvtxDomainRangePop(domain);
    return (struct request){is_send, count};
}

#define START(version, reduce, floats, send, bytes, ...) \
    plugin->start(it->context, &handle, \
        call.is_send ? &(struct event##version){TRANSFER, group, rank, .p2p = {__VA_ARGS__ send, 0, bytes, call.count, 1 - rank}} \
                     : &(struct event##version){COLLECTIVE, group, rank, .coll = {__VA_ARGS__ it->sequence++, reduce, 0, 0, call.count, 0, floats}})

static void tell(struct communicator *it, struct request *calls, int count) {
    void *group = 0, *handle;
    if (wanted != (GROUP | COLLECTIVE | TRANSFER)) return;
    plugin->start(it->context, &group, &(struct event5){GROUP});
    for (int at = 0; group && at < count; at++) {
        struct request call = calls[at];
        if (version == 1) START(1, 4, 7, 6, 1, "name", it->id, );
        else if (version < 4) START(2, "AllReduce", "ncclFloat32", "Send", "Unknown", "name", it->id, );
        else if (version == 4) START(4, "AllReduce", "ncclFloat32", "Send", "ncclInt8", );
        else START(5, "AllReduce", "ncclFloat32", "Send", "ncclFloat8e4m3", );
        plugin->stop(handle);
    }
    plugin->stop(group);
}

static void *replay(void *communicator) {
    tell(communicator, &(struct request){0, 777}, 1);
    return 0;
}

static void run(uint64_t start) {
    struct communicator first = {0xfedcba9876543210}, second = {42};
    nvtxPayloadSchemaEntry_t entries[] = {{0, NVTX_PAYLOAD_ENTRY_TYPE_UINT64, "NCCL communicator ID"},
                                          {0, NVTX_PAYLOAD_ENTRY_TYPE_SIZE, "Message size [bytes]", .offset = 8}};
    nvtxPayloadSchemaAttr_t layout = {
        NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES |
            NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_STATIC_SIZE,
        .type = NVTX_PAYLOAD_SCHEMA_TYPE_STATIC, .entries = entries, .numEntries = 2, .payloadStaticSize = 16};
    schema = nvtxPayloadSchemaRegister(domain = nvtxDomainCreateA("NCCL"), &layout);
    cudaSetDevice(rank);
    init(&first), init(&second);
    // All is queued behind this, so that the GPUs keep in step whatever the hosts do.
    uint64_t now = read_clock(CLOCK_MONOTONIC);
    launch("wait_for_start", start > now ? start - now : 1);
    for (int step = 0; step < 10; step++) {
        launch("compute", rank ? 30000000 : 10000000);
        struct request grouped[] = {ask(&first, 0, 250000), ask(&first, 0, 500000)};
        launch("ncclDevKernel_AllReduce_Sum_f32_RING_LL", rank ? 1000000 : 21000000);
        tell(&first, grouped, 2);
    }
    // Two communicators in one group, which NCCL's own ranges cannot tell apart.
    struct request sends[] = {ask(&first, 1, 1000000), ask(&second, 1, 2000000)};
    pthread_t thread;
    pthread_create(&thread, 0, replay, &second), pthread_join(thread, 0);
    launch("ncclDevKernel_SendRecv", 1000000), tell(&first, sends, 1);
    launch("ncclDevKernel_SendRecv", 1000000), tell(&second, sends + 1, 1);
    cudaDeviceSynchronize();
    if (plugin) plugin->finalize(first.context), plugin->finalize(second.context);
}

int main(int count, char **words) {
    uint64_t start = read_clock(CLOCK_MONOTONIC) + 500000000;
    int status, failures = 0;
    version = atoi(words[1]);
    for (rank = 0; rank < 2; rank++) {
        setenv("RANK", rank ? "1" : "0", 1);
        if (fork() == 0) return run(start), 0;
    }
    while (wait(&status) > 0) failures += status != 0;
    return failures;
}
