// Virtual GPUs, MIG and performance monitoring.

#include "state.h"

// A virtual GPU's node is its id and the id of its type.
static nvmlReturn_t vgpus(nvmlDevice_t device, unsigned *count, nvmlVgpuInstance_t *ids,
                          nvmlVgpuInstanceUtilizationSample_t *samples) {
    ENTER(device);
    const struct state *all = state();
    unsigned room = *count;
    *count = 0;
    for (unsigned id = 0; id < all->count; id++) {
        const struct node *node = &all->nodes[id];
        if (node->section != VGPU || node->parent != ID(device) || (*count)++ >= room) continue;
        if (ids) *ids++ = id;
        if (!samples) continue;
        memset(samples, 0xff, sizeof *samples);
        samples->vgpuInstance = id;
        samples->timeStamp = now_us();
        samples++->smUtil.uiVal = plain(id, KEY_gpu_util);
    }
    return *count > room ? NVML_ERROR_INSUFFICIENT_SIZE : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetActiveVgpus(nvmlDevice_t device, unsigned *count, nvmlVgpuInstance_t *out) {
    return vgpus(device, count, out, NULL);
}

nvmlReturn_t nvmlDeviceGetVgpuUtilization(nvmlDevice_t device, unsigned long long seen_us,
                                          nvmlValueType_t *type, unsigned *count,
                                          nvmlVgpuInstanceUtilizationSample_t *out) {
    *type = NVML_VALUE_TYPE_UNSIGNED_INT;
    return vgpus(device, count, NULL, out);
}

#define VGPU(name, answer, ...) \
    nvmlReturn_t nvmlVgpu##name(unsigned id, __VA_ARGS__) { ENTER(id); return answer; }

VGPU(InstanceGetUUID, text(id, KEY_uuid, out, size), char *out, unsigned size)
VGPU(InstanceGetVmID, (*type = NVML_VGPU_VM_ID_UUID, text(id, KEY_vm, out, size)), char *out,
     unsigned size, nvmlVgpuVmIdType_t *type)
VGPU(InstanceGetFbUsage, wide(id, KEY_memory_used, out), unsigned long long *out)
VGPU(InstanceGetType, (*type = id, NVML_SUCCESS), nvmlVgpuTypeId_t *type)
VGPU(TypeGetName, text(id, KEY_name, out, *size), char *out, unsigned *size)
VGPU(TypeGetFramebufferSize, wide(id, KEY_memory_total, out), unsigned long long *out)

#ifndef OLD_DRIVER
#define DEVICE(name, answer, ...) \
    nvmlReturn_t nvml##name(nvmlDevice_t device, __VA_ARGS__) { ENTER(device); return answer; }
#define NODE (state()->nodes[ID(device)])

DEVICE(DeviceGetMigMode, (*pending = plain(ID(device), KEY_mig_mode), narrow(ID(device), KEY_mig_mode, out)),
       unsigned *out, unsigned *pending)
DEVICE(DeviceGetMaxMigDeviceCount, (*count = 7, NVML_SUCCESS), unsigned *count)
DEVICE(DeviceIsMigDeviceHandle, (*out = NODE.section == MIG, NVML_SUCCESS), unsigned *out)
DEVICE(DeviceGetDeviceHandleFromMigDeviceHandle, (*out = HANDLE(NODE.parent), NVML_SUCCESS), nvmlDevice_t *out)
DEVICE(DeviceGetGpuInstanceId, narrow(ID(device), KEY_gpu_instance, out), unsigned *out)
DEVICE(DeviceGetComputeInstanceId, narrow(ID(device), KEY_compute_instance, out), unsigned *out)

static nvmlReturn_t find_mig(nvmlDevice_t device, enum key key, unsigned value, nvmlDevice_t *out) {
    const struct state *all = state();
    for (unsigned id = 0; id < all->count; id++) {
        const struct node *node = &all->nodes[id];
        if (node->section != MIG || node->parent != ID(device) || plain(id, key) != value) continue;
        *out = HANDLE(id);
        return NVML_SUCCESS;
    }
    return NVML_ERROR_NOT_FOUND;
}

DEVICE(DeviceGetMigDeviceHandleByIndex, find_mig(device, KEY_slot, index, out), unsigned index, nvmlDevice_t *out)

struct nvmlGpmSample_st { nvmlDevice_t device; unsigned long long time_us; };

nvmlReturn_t nvmlGpmSampleAlloc(nvmlGpmSample_t *sample) { ENTER(0); *sample = calloc(1, sizeof **sample); return 0; }
nvmlReturn_t nvmlGpmSampleFree(nvmlGpmSample_t sample) { ENTER(0); free(sample); return 0; }

DEVICE(GpmSampleGet, (*out = (struct nvmlGpmSample_st){device, now_us()}, NVML_SUCCESS), nvmlGpmSample_t out)
DEVICE(GpmMigSampleGet, (out->time_us = now_us(), find_mig(device, KEY_gpu_instance, id, &out->device)),
       unsigned id, nvmlGpmSample_t out)

nvmlReturn_t nvmlGpmQueryDeviceSupport(nvmlDevice_t device, nvmlGpmSupport_t *support) {
    ENTER(device);
    if (support->version != NVML_GPM_SUPPORT_VERSION) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    support->isSupportedDevice = plain(ID(device), KEY_gpm);
    return NVML_SUCCESS;
}

static enum key key_of_metric(unsigned id) {
    switch (id) {
    case NVML_GPM_METRIC_SM_UTIL: return KEY_gpm_sm;
    case NVML_GPM_METRIC_SM_OCCUPANCY: return KEY_gpm_occupancy;
    case NVML_GPM_METRIC_ANY_TENSOR_UTIL: return KEY_gpm_tensor;
    case NVML_GPM_METRIC_DRAM_BW_UTIL: return KEY_gpm_dram;
    case NVML_GPM_METRIC_PCIE_TX_PER_SEC: return KEY_gpm_pcie_tx;
    case NVML_GPM_METRIC_PCIE_RX_PER_SEC: return KEY_gpm_pcie_rx;
    case NVML_GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC: return KEY_gpm_nvlink_tx;
    case NVML_GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC: return KEY_gpm_nvlink_rx;
    default: return KEY_all;
    }
}

nvmlReturn_t nvmlGpmMetricsGet(nvmlGpmMetricsGet_t *request) {
    nvmlGpmSample_t earlier = request->sample1, later = request->sample2;
    ENTER(later->device);
    if (request->version != NVML_GPM_METRICS_GET_VERSION) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    if (earlier->device != later->device || later->time_us < earlier->time_us + 100000)
        return NVML_ERROR_INVALID_ARGUMENT;
    for (nvmlGpmMetric_t *metric = request->metrics; metric < request->metrics + request->numMetrics; metric++) {
        char number[32] = "";
        metric->nvmlReturn = text(ID(later->device), key_of_metric(metric->metricId), number, sizeof number);
        metric->value = atof(number);
    }
    return NVML_SUCCESS;
}
#endif
