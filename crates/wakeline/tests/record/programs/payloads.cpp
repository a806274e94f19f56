// NVTX's C++ ranges, and a structured payload like NCCL's.
#include <nvtx3/nvToolsExtPayload.h>

#include <cstdint>
#include <nvtx3/nvtx3.hpp>
#include <stdexcept>

struct library {
    static constexpr char const *name{"library"};
};

struct Call {
    uint8_t small;
    uint64_t bytes;
    int operation;
    char inside[8];
    const char *outside;
    float scale;
    int list[2];
};

static void throws() {
    NVTX3_FUNC_RANGE_IN(library);
    throw std::runtime_error("caught in main");
}

int main() {
    nvtx3::scoped_range whole{"whole", nvtx3::payload{int64_t{-5}}};
    try {
        throws();
    } catch (const std::exception &) {
    }

    nvtxDomainHandle_t domain = nvtx3::domain::get<library>();
    nvtxPayloadEnum_t choices[] = {{"Sum", 0, 0}, {"Max", 2, 0}};
    nvtxPayloadEnumAttr_t operations{};
    operations.fieldMask = NVTX_PAYLOAD_ENUM_ATTR_FIELD_ENTRIES |
                           NVTX_PAYLOAD_ENUM_ATTR_FIELD_NUM_ENTRIES | NVTX_PAYLOAD_ENUM_ATTR_FIELD_SIZE;
    operations.entries = choices;
    operations.numEntries = 2;
    operations.sizeOfEnum = sizeof(int);

    nvtxPayloadSchemaEntry_t entries[] = {
        {0, NVTX_PAYLOAD_ENTRY_TYPE_UINT8, "small"},
        {0, NVTX_PAYLOAD_ENTRY_TYPE_SIZE, "bytes"},
        {0, nvtxPayloadEnumRegister(domain, &operations), "operation"},
        {NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE, NVTX_PAYLOAD_ENTRY_TYPE_CSTRING, "inside", nullptr, 8},
        {NVTX_PAYLOAD_ENTRY_FLAG_POINTER, NVTX_PAYLOAD_ENTRY_TYPE_CSTRING, "outside"},
        {0, NVTX_PAYLOAD_ENTRY_TYPE_FLOAT, "scale", nullptr, 0, offsetof(Call, scale)},
        {NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_FIXED_SIZE, NVTX_PAYLOAD_ENTRY_TYPE_INT, "list", nullptr, 2},
    };
    nvtxPayloadSchemaAttr_t schema{};
    schema.fieldMask = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES |
                       NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_STATIC_SIZE;
    schema.type = NVTX_PAYLOAD_SCHEMA_TYPE_STATIC;
    schema.entries = entries;
    schema.numEntries = 7;
    schema.payloadStaticSize = sizeof(Call);

    Call call{200, 4096, 2, "reduce", "far", 0.5f, {1, 2}};
    nvtxPayloadData_t data{nvtxPayloadSchemaRegister(domain, &schema), sizeof call, &call};
    nvtxEventAttributes_t event{NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    nvtxPayloadRangePush(domain, &event, data.schemaId, &call, sizeof call);
    nvtxDomainRangePop(domain);
    nvtxMarkPayload(domain, &data, 1);
}
