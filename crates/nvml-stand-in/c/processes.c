// The lists of processes, in each version of their records.

#include "state.h"

enum kind { COMPUTE, GRAPHICS, MPS };

// Every version's record begins as the one before it.
static nvmlReturn_t list(nvmlDevice_t device, enum kind kind, unsigned *count, void *out, size_t size) {
    ENTER(device);
    TRY(check(ID(device), KEY_processes));
    const struct state *all = state();
    const struct node *own = &all->nodes[ID(device)];
    const struct node *gpu = own->section == MIG ? &all->nodes[own->parent] : own;
    unsigned room = out ? *count : 0;
    *count = 0;
    for (const struct client *c = gpu->clients; c < gpu->clients + gpu->client_count; c++) {
        bool is_here = own == gpu || (c->gpu_instance == own->values[KEY_gpu_instance].number &&
                                      c->compute_instance == own->values[KEY_compute_instance].number);
        if (!is_here || kind != (c->is_graphics ? GRAPHICS : COMPUTE) || (*count)++ >= room) continue;
        struct { nvmlProcessInfo_v2_t info; unsigned long long protected_memory; } record = {
            {c->pid, c->memory, c->gpu_instance, c->compute_instance}, 0};
        memcpy((char *)out + (*count - 1) * size, &record, size);
    }
    return *count > room ? NVML_ERROR_INSUFFICIENT_SIZE : NVML_SUCCESS;
}

#define LIST(name, kind, type, size)                                                               \
    nvmlReturn_t nvmlDeviceGet##name(nvmlDevice_t device, unsigned *count, type *out) {            \
        return list(device, kind, count, out, size);                                               \
    }
#define LISTS(version, type, size)                                                                 \
    LIST(ComputeRunningProcesses##version, COMPUTE, type, size)                                    \
    LIST(GraphicsRunningProcesses##version, GRAPHICS, type, size)                                  \
    LIST(MPSComputeRunningProcesses##version, MPS, type, size)

LISTS(, nvmlProcessInfo_v1_t, sizeof *out)
#ifndef OLD_DRIVER
LISTS(_v2, nvmlProcessInfo_v2_t, sizeof *out)
LISTS(_v3, nvmlProcessInfo_t, plain(ID(device), KEY_wide_records) ? 32 : sizeof *out)
#endif

nvmlReturn_t nvmlDeviceGetProcessUtilization(nvmlDevice_t device, nvmlProcessUtilizationSample_t *out,
                                             unsigned *count, unsigned long long seen_us) {
    ENTER(device);
    unsigned has_new, room = out ? *count : 0;
    TRY(narrow(ID(device), KEY_process_util, &has_new));
    const struct node *gpu = &state()->nodes[ID(device)];
    unsigned long long time_us = now_us();
    *count = 0;
    for (const struct client *c = gpu->clients; c < gpu->clients + gpu->client_count; c++) {
        if (c->sm + c->encoder + c->decoder == 0 || (*count)++ >= room) continue;
        *out++ = (nvmlProcessUtilizationSample_t){c->pid, time_us, c->sm, 0, c->encoder, c->decoder};
    }
    if (!has_new || !*count || time_us <= seen_us) return NVML_ERROR_NOT_FOUND;
    return *count > room ? NVML_ERROR_INSUFFICIENT_SIZE : NVML_SUCCESS;
}
