// The system, and the plain readings of a device.

#include "state.h"

nvmlReturn_t nvmlInitWithFlags(unsigned flags) { ENTER(0); return check(0, KEY_init); }
nvmlReturn_t nvmlInit_v2(void) { return nvmlInitWithFlags(0); }
nvmlReturn_t nvmlInit(void) { return nvmlInitWithFlags(0); }
nvmlReturn_t nvmlShutdown(void) { return NVML_SUCCESS; }
const char *nvmlErrorString(nvmlReturn_t error) { return "an error of the stand-in"; }

nvmlReturn_t nvmlSystemGetDriverVersion(char *out, unsigned size) {
    ENTER(0);
    return text(0, KEY_driver_version, out, size);
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion(int *version) { ENTER(0); *version = 13000; return 0; }

static unsigned gpus_before(unsigned end) {
    const struct state *all = state();
    unsigned count = 0;
    for (unsigned id = 0; id < end && id < all->count; id++) count += all->nodes[id].section == GPU;
    return count;
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *count) { ENTER(0); *count = gpus_before(~0U); return 0; }
nvmlReturn_t nvmlDeviceGetCount(unsigned *count) { return nvmlDeviceGetCount_v2(count); }

nvmlReturn_t nvmlDeviceGetIndex(nvmlDevice_t device, unsigned *index) {
    ENTER(device);
    *index = gpus_before(ID(device));
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device) {
    ENTER(0);
    const struct state *all = state();
    for (unsigned id = 0; id < all->count; id++) {
        if (all->nodes[id].section != GPU || index--) continue;
        TRY(check(id, KEY_handle));
        *device = HANDLE(id);
        return NVML_SUCCESS;
    }
    return NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex(unsigned index, nvmlDevice_t *device) {
    return nvmlDeviceGetHandleByIndex_v2(index, device);
}

#define READING(name, read, key, ...)                                                              \
    nvmlReturn_t nvmlDeviceGet##name(nvmlDevice_t device, __VA_ARGS__) {                           \
        ENTER(device);                                                                             \
        return read(ID(device), key, (void *)out);                                                 \
    }
#define TEXT(name, key)                                                                            \
    nvmlReturn_t nvmlDeviceGet##name(nvmlDevice_t device, char *out, unsigned size) {              \
        ENTER(device);                                                                             \
        return text(ID(device), key, out, size);                                                   \
    }
#define CLOCK(suffix) (type == NVML_CLOCK_MEM ? KEY_memory_clock##suffix : KEY_sm_clock##suffix)

TEXT(Name, KEY_name)
TEXT(UUID, KEY_uuid)
READING(VirtualizationMode, narrow, KEY_virtualization, nvmlGpuVirtualizationMode_t *out)
READING(EncoderUtilization, narrow, (*period = 200000, KEY_encoder_util), unsigned *out, unsigned *period)
READING(DecoderUtilization, narrow, (*period = 200000, KEY_decoder_util), unsigned *out, unsigned *period)
READING(ClockInfo, narrow, CLOCK(), nvmlClockType_t type, unsigned *out)
READING(MaxClockInfo, narrow, CLOCK(_max), nvmlClockType_t type, unsigned *out)
READING(CurrentClocksThrottleReasons, wide, KEY_clock_reasons, unsigned long long *out)
READING(PowerUsage, narrow, KEY_power, unsigned *out)
READING(EnforcedPowerLimit, narrow, KEY_power_limit, unsigned *out)
READING(PowerManagementLimit, narrow, KEY_power_limit, unsigned *out)
READING(TotalEnergyConsumption, wide, KEY_energy, unsigned long long *out)
READING(Temperature, narrow, KEY_temperature, nvmlTemperatureSensors_t sensor, unsigned *out)
READING(FanSpeed, narrow, KEY_fan, unsigned *out)
READING(CurrPcieLinkGeneration, narrow, KEY_pcie_generation, unsigned *out)
READING(MaxPcieLinkGeneration, narrow, KEY_pcie_generation, unsigned *out)
READING(CurrPcieLinkWidth, narrow, KEY_pcie_width, unsigned *out)
READING(MaxPcieLinkWidth, narrow, KEY_pcie_width, unsigned *out)
READING(PcieThroughput, narrow, way == NVML_PCIE_UTIL_TX_BYTES ? KEY_pcie_tx : KEY_pcie_rx,
        nvmlPcieUtilCounter_t way, unsigned *out)

nvmlReturn_t nvmlDeviceGetTemperatureThreshold(nvmlDevice_t device, nvmlTemperatureThresholds_t kind,
                                               unsigned *out) {
    ENTER(device);
    if (kind != NVML_TEMPERATURE_THRESHOLD_SLOWDOWN) return NVML_ERROR_NOT_SUPPORTED;
    return narrow(ID(device), KEY_temperature_slowdown, out);
}

nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t device, nvmlMemoryErrorType_t kind,
                                         nvmlEccCounterType_t period, unsigned long long *out) {
    ENTER(device);
    if (period != NVML_VOLATILE_ECC) return NVML_ERROR_NOT_SUPPORTED;
    bool is_corrected = kind == NVML_MEMORY_ERROR_TYPE_CORRECTED;
    return wide(ID(device), is_corrected ? KEY_ecc_corrected : KEY_ecc_uncorrected, out);
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *rates) {
    ENTER(device);
    TRY(narrow(ID(device), KEY_gpu_util, &rates->gpu));
    return narrow(ID(device), KEY_memory_util, &rates->memory);
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory) {
    ENTER(device);
    TRY(wide(ID(device), KEY_memory_used, &memory->used));
    TRY(wide(ID(device), KEY_memory_total, &memory->total));
    memory->used += plain(ID(device), KEY_memory_reserved);
    memory->free = memory->total - memory->used;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPciInfo_v2(nvmlDevice_t device, nvmlPciInfo_t *pci) {
    ENTER(device);
    *pci = (nvmlPciInfo_t){0};
    TRY(text(ID(device), KEY_bus_id, pci->busId, sizeof pci->busId));
    sscanf(pci->busId, "%x:%x:%x", &pci->domain, &pci->bus, &pci->device);
    snprintf(pci->busIdLegacy, sizeof pci->busIdLegacy, "%04hX:%02hhX:%02hhX.0", pci->domain,
             pci->bus, pci->device);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPciInfo(nvmlDevice_t device, nvmlPciInfo_t *pci) {
    return nvmlDeviceGetPciInfo_v2(device, pci);
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int count, nvmlFieldValue_t *fields) {
    ENTER(device);
    for (nvmlFieldValue_t *field = fields; field < fields + count; field++) {
        bool is_tx = field->fieldId == NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_TX;
        bool is_rx = field->fieldId == NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_RX;
        field->timestamp = now_us();
        field->valueType = NVML_VALUE_TYPE_UNSIGNED_LONG_LONG;
        field->nvmlReturn = NVML_ERROR_NOT_SUPPORTED;
        if ((is_tx || is_rx) && field->scopeId == ~0U)
            field->nvmlReturn =
                wide(ID(device), is_tx ? KEY_nvlink_tx : KEY_nvlink_rx, &field->value.ullVal);
    }
    return NVML_SUCCESS;
}

struct nvmlEventSet_st { unsigned gpu, delivered; };

nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t *set) { ENTER(0); *set = calloc(1, sizeof **set); return 0; }

nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t device, unsigned long long kinds, nvmlEventSet_t set) {
    ENTER(device);
    TRY(wide(ID(device), KEY_events, &(unsigned long long){0}));
    if (kinds & nvmlEventTypeXidCriticalError) set->gpu = ID(device);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlEventSetWait_v2(nvmlEventSet_t set, nvmlEventData_t *event, unsigned timeout_ms) {
    ENTER(0);
    const struct node *gpu = &state()->nodes[set->gpu];
    if (set->delivered >= gpu->xid_count) return NVML_ERROR_TIMEOUT;
    *event = (nvmlEventData_t){HANDLE(set->gpu), nvmlEventTypeXidCriticalError,
                               gpu->xids[set->delivered++], ~0U, ~0U};
    return NVML_SUCCESS;
}

#ifndef OLD_DRIVER
READING(CurrentClocksEventReasons, wide, KEY_clock_reasons, unsigned long long *out)

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t *pci) {
    return nvmlDeviceGetPciInfo_v2(device, pci);
}

nvmlReturn_t nvmlDeviceGetTemperatureV(nvmlDevice_t device, nvmlTemperature_t *out) {
    ENTER(device);
    if (out->version != nvmlTemperature_v1) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    return narrow(ID(device), KEY_temperature, (unsigned *)&out->temperature);
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t *memory) {
    nvmlMemory_t old;
    TRY(nvmlDeviceGetMemoryInfo(device, &old));
    if (memory->version != nvmlMemory_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    unsigned long long reserved = plain(ID(device), KEY_memory_reserved);
    *memory = (nvmlMemory_v2_t){nvmlMemory_v2, old.total, reserved, old.free, old.used - reserved};
    return NVML_SUCCESS;
}
#endif
