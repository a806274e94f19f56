// What the stand-in answers: the file `state` beside the library.

#define _GNU_SOURCE
// Lets every version of a function be defined under its own name.
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// `all`, `init`, `handle` and `processes` succeed unless they are given a fault. `events`,
// `process_util` and `gpm` only say that the feature is there. `process_util` 0 means that the
// driver has no new sample. `wide_records` makes the newest process lists use 32 bytes an entry.
#define KEYS(X)                                                                                    \
    X(all) X(init) X(driver_version) X(handle) X(name) X(uuid) X(bus_id) X(virtualization)         \
    X(gpu_util) X(memory_util) X(encoder_util) X(decoder_util)                                     \
    X(memory_total) X(memory_reserved) X(memory_used)                                              \
    X(sm_clock) X(sm_clock_max) X(memory_clock) X(memory_clock_max) X(clock_reasons)               \
    X(power) X(power_limit) X(energy) X(temperature) X(temperature_slowdown) X(fan)                \
    X(pcie_generation) X(pcie_width) X(pcie_tx) X(pcie_rx) X(nvlink_tx) X(nvlink_rx)               \
    X(ecc_corrected) X(ecc_uncorrected) X(events) X(processes) X(process_util) X(wide_records)     \
    X(mig_mode) X(slot) X(gpu_instance) X(compute_instance) X(vm)                                  \
    X(gpm) X(gpm_sm) X(gpm_occupancy) X(gpm_tensor) X(gpm_dram)                                    \
    X(gpm_pcie_tx) X(gpm_pcie_rx) X(gpm_nvlink_tx) X(gpm_nvlink_rx)

#define AS_ENUM(key) KEY_##key,
enum key { KEYS(AS_ENUM) KEY_COUNT };

enum section { SYSTEM, GPU, MIG, VGPU };

struct value {
    char *text; // NULL if it is not set
    unsigned long long number;
    nvmlReturn_t error;
    bool hangs;
};

struct client {
    unsigned pid, is_graphics, gpu_instance, compute_instance, sm, encoder, decoder;
    unsigned long long memory;
};

struct node {
    enum section section;
    unsigned parent, client_count, xid_count;
    struct value values[KEY_COUNT];
    struct client *clients;
    unsigned long long *xids;
};

// A handle is an index into `nodes`, whose first is the system.
struct state {
    unsigned count;
    struct node *nodes;
};

#define ID(handle) ((unsigned)(uintptr_t)(handle))
#define HANDLE(id) ((nvmlDevice_t)(uintptr_t)(id))
#define TRY(call) do { nvmlReturn_t error = (call); if (error) return error; } while (0)
// Begins each of NVML's functions: counts the call, and fails or hangs if the whole node does.
#define ENTER(handle) TRY(enter(ID(handle)))

#pragma GCC visibility push(hidden)
const struct state *state(void);
nvmlReturn_t enter(unsigned id);
// Succeeds unless the key is given a fault.
nvmlReturn_t check(unsigned id, enum key key);
nvmlReturn_t wide(unsigned id, enum key key, unsigned long long *number);
nvmlReturn_t narrow(unsigned id, enum key key, unsigned *number);
nvmlReturn_t text(unsigned id, enum key key, char *out, unsigned size);
// 0 if it is not set.
unsigned long long plain(unsigned id, enum key key);
unsigned long long now_us(void);
#pragma GCC visibility pop
