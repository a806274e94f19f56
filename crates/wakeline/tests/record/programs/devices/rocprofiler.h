// What a tool sees of rocprofiler-sdk. No package has AMD's headers, so this follows their source.
#include <stddef.h>
#include <stdint.h>

enum { HSA_FINALIZE_API = 4, HIP_RUNTIME_API, HIP_COMPILER_API, MARKER_CORE_API, MARKER_CONTROL_API,
       MARKER_NAME_API, CODE_OBJECT, SCRATCH_MEMORY, KERNEL_DISPATCH, MEMORY_COPY, KINDS };
enum { PHASE_NONE, PHASE_ENTER, PHASE_EXIT };
enum { CODE_LOAD = 1, KERNEL_SYMBOL_REGISTER };
enum { DISPATCH_ENQUEUE = 1, DISPATCH_COMPLETE };
enum { HOST_TO_HOST = 1, HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE };
enum { AGENT_CPU = 1, AGENT_GPU };

struct record {
    uint64_t context, thread, correlation, external;
#if VERSION >= 10000
    uint64_t ancestor;
#endif
    int kind, operation, phase;
    void *payload;
};

struct agent {
    uint64_t size, id;
    int type;
    uint32_t counts[21];
    uint16_t vendor_id, device_id;
    uint32_t location_id, domain, engines_and_limits[15];
    uint64_t local_mem_size, hive_id, gpu_id;
    uint32_t workgroup_max_dim[3], grid_max_dim[3];
    const void *mem_banks, *caches, *io_links;
    const char *name, *vendor_name, *product_name, *model_name;
    uint32_t node_id, logical_node_id;
};

struct symbol {
    uint64_t size, kernel_id, code_object_id;
    const char *kernel_name;
    uint64_t kernel_object;
    uint32_t kernarg_size, kernarg_alignment, group_size, private_size, sgpr_count, arch_vgpr_count, accum_vgpr_count;
};

struct dispatch {
    uint64_t size, start, end;
    struct {
        uint64_t size, agent_id, queue_id, kernel_id, dispatch_id;
        uint32_t private_segment_size, group_segment_size, workgroup_size[3], grid_size[3];
    } info;
};

struct copy { uint64_t size, start, end, dst_agent_id, src_agent_id, bytes; };

struct marker {
    uint64_t size;
    union { const char *message; uint64_t id; void *widest[2]; } args;
    uint64_t retval;
};
