/* The official OTF2 library, as a peer.
 *
 *   otf2-library write FOLDER RANKS STEPS mpi|all   writes FOLDER/traces.otf2
 *   otf2-library read ANCHOR                        decodes every event, and prints their number
 *
 * `mpi` has functions and MPI calls. `all` adds OpenMP threads, streams, metrics and file I/O.
 * Odd ranks number their regions backwards, and every clock has its own offset and drift. */

#include <inttypes.h>
#include <otf2/otf2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call) \
    do { \
        if ((call) != OTF2_SUCCESS) { \
            fprintf(stderr, "failed: %s\n", #call); \
            exit(1); \
        } \
    } while (0)
#define EVENT(name, ...) CHECK(OTF2_EvtWriter_##name(own->events, NULL, tick(own), ##__VA_ARGS__))
#define DEFINE(name, ...) CHECK(OTF2_GlobalDefWriter_Write##name(global, __VA_ARGS__))
#define REGION(id, name, role, paradigm) \
    [id] = {name, OTF2_REGION_ROLE_##role, OTF2_PARADIGM_##paradigm}

enum { MAIN, STEP, SOLVE, ISEND, IRECV, WAITALL, SENDRECV, ALLREDUCE, BCAST, PARALLEL, BARRIER,
       OPEN, WRITE, LAUNCH, KERNEL, REGIONS };
enum { MASTER, WORKER, STREAM };
enum { WORLD, REVERSED };

static const struct { const char *name; OTF2_RegionRole role; OTF2_Paradigm paradigm; } regions[] = {
    REGION(MAIN, "main", FUNCTION, COMPILER),
    REGION(STEP, "step", CODE, USER),
    REGION(SOLVE, "solve(int, double*)", FUNCTION, COMPILER),
    REGION(ISEND, "MPI_Isend", POINT2POINT, MPI),
    REGION(IRECV, "MPI_Irecv", POINT2POINT, MPI),
    REGION(WAITALL, "MPI_Waitall", FUNCTION, MPI),
    REGION(SENDRECV, "MPI_Sendrecv", POINT2POINT, MPI),
    REGION(ALLREDUCE, "MPI_Allreduce", COLL_ALL2ALL, MPI),
    REGION(BCAST, "MPI_Bcast", COLL_ONE2ALL, MPI),
    REGION(PARALLEL, "!$omp parallel", PARALLEL, OPENMP),
    REGION(BARRIER, "!$omp implicit barrier", IMPLICIT_BARRIER, OPENMP),
    REGION(OPEN, "open", FILE_IO_METADATA, NONE),
    REGION(WRITE, "write", FILE_IO, NONE),
    REGION(LAUNCH, "cudaLaunchKernel", WRAPPER, CUDA),
    REGION(KERNEL, "stencil(float*)", FUNCTION, CUDA),
};

static const uint64_t ORIGIN = 7000000000000000, STEP_TICKS = 1000000, TICKS_PER_SECOND = 2095191439;
static uint32_t ranks, steps, kinds;

typedef struct {
    OTF2_EvtWriter *events;
    uint32_t rank;
    uint64_t now, seed;
} Location;

static uint64_t location_id(uint32_t rank, uint32_t kind) { return (uint64_t)kind << 32 | rank; }

static uint64_t tick(Location *own) {
    own->seed = own->seed * 6364136223846793005u + 1442695040888963407u;
    return own->now += 3 + (own->seed >> 52);
}

/* Goes on at a share of a step, in percent. */
static void skip_to(Location *own, uint32_t step, uint32_t share) {
    own->now = ORIGIN + (step + 1) * STEP_TICKS + share * (STEP_TICKS / 100);
}

static uint32_t local(const Location *own, uint32_t region) {
    return own->rank % 2 ? REGIONS - 1 - region : region;
}
static void enter(Location *own, uint32_t region) { EVENT(Enter, local(own, region)); }
static void leave(Location *own, uint32_t region) { EVENT(Leave, local(own, region)); }

static void parallel(Location *own, uint32_t step) {
    skip_to(own, step, 10);
    enter(own, PARALLEL), enter(own, SOLVE), leave(own, SOLVE), enter(own, BARRIER);
    skip_to(own, step, 15);
    leave(own, BARRIER), leave(own, PARALLEL);
}

static void extras(Location *own, uint32_t step) {
    const OTF2_Type types[] = {OTF2_TYPE_UINT64, OTF2_TYPE_DOUBLE};
    OTF2_MetricValue values[] = {{.unsigned_int = own->now - ORIGIN}, {.floating_point = step}};
    EVENT(Metric, 0, 2, types, values);
    EVENT(ThreadFork, OTF2_PARADIGM_OPENMP, 2);
    parallel(own, step);
    EVENT(ThreadJoin, OTF2_PARADIGM_OPENMP);
    enter(own, LAUNCH);
    EVENT(ParameterUnsignedInt, 0, 4242);
    leave(own, LAUNCH), enter(own, WRITE);
    EVENT(IoOperationBegin, 0, OTF2_IO_OPERATION_MODE_WRITE, 0, 1 << 20, step);
    EVENT(IoOperationComplete, 0, 1000 * (step % 7), step);
    leave(own, WRITE);
}

static void communicate(Location *own, uint32_t step) {
    uint32_t next = (own->rank + 1) % ranks, before = (own->rank + ranks - 1) % ranks;
    skip_to(own, step, 30);
    enter(own, IRECV);
    EVENT(MpiIrecvRequest, 2 * step);
    leave(own, IRECV), enter(own, ISEND);
    EVENT(MpiIsend, next, WORLD, step % 3, 8 * step, 2 * step + 1);
    leave(own, ISEND), enter(own, WAITALL);
    skip_to(own, step, 40);
    EVENT(MpiIsendComplete, 2 * step + 1);
    EVENT(MpiIrecv, before, WORLD, step % 3, 8 * step, 2 * step);
    leave(own, WAITALL), enter(own, SENDRECV);
    EVENT(MpiSend, ranks - 1 - before, REVERSED, 0, 64);
    skip_to(own, step, 50);
    EVENT(MpiRecv, ranks - 1 - next, REVERSED, 0, 64);
    leave(own, SENDRECV), enter(own, step % 2 ? BCAST : ALLREDUCE);
    EVENT(MpiCollectiveBegin);
    skip_to(own, step, 60);
    if (step % 2)
        EVENT(MpiCollectiveEnd, OTF2_COLLECTIVE_OP_BCAST, REVERSED, 1, own->rank, 512);
    else
        EVENT(MpiCollectiveEnd, OTF2_COLLECTIVE_OP_ALLREDUCE, WORLD, OTF2_UNDEFINED_UINT32, 8, 8);
    leave(own, step % 2 ? BCAST : ALLREDUCE);
}

static void master(Location *own) {
    enter(own, MAIN);
    if (kinds > 1) {
        enter(own, OPEN);
        EVENT(IoCreateHandle, 0, OTF2_IO_ACCESS_MODE_WRITE_ONLY, 0, 0);
        leave(own, OPEN);
    }
    for (uint32_t step = 0; step < steps; step++) {
        skip_to(own, step, 0);
        enter(own, STEP);
        for (int call = 0; call < 8; call++) enter(own, SOLVE), leave(own, SOLVE);
        if (kinds > 1) extras(own, step);
        communicate(own, step);
        leave(own, STEP);
    }
    leave(own, MAIN);
}

static void stream(Location *own, uint32_t step) {
    skip_to(own, step, 25);
    enter(own, KERNEL);
    EVENT(ParameterUnsignedInt, 0, 4242);
    leave(own, KERNEL);
}

static void define_locally(OTF2_DefWriter *writer, const Location *own) {
    OTF2_IdMap *map = OTF2_IdMap_Create(own->rank % 4 == 1 ? OTF2_ID_MAP_DENSE : OTF2_ID_MAP_SPARSE, REGIONS);
    for (uint32_t region = 0; region < REGIONS; region++) CHECK(OTF2_IdMap_AddIdPair(map, region, local(own, region)));
    if (own->rank % 2) CHECK(OTF2_DefWriter_WriteMappingTable(writer, OTF2_MAPPING_REGION, map));
    OTF2_IdMap_Free(map);
    for (uint64_t point = 1; point <= 3; point++) {
        int64_t offset = (own->rank % 5 * 37 + point * point * 211) % 900;
        CHECK(OTF2_DefWriter_WriteClockOffset(writer, ORIGIN + point * steps * STEP_TICKS / 4, offset, 0));
    }
}

static OTF2_GlobalDefWriter *global;

static OTF2_StringRef string(const char *format, uint32_t number) {
    static OTF2_StringRef count;
    char text[64];
    snprintf(text, sizeof text, format, number);
    DEFINE(String, count, text);
    return count++;
}

static void define_globally(const uint64_t *counts) {
    const uint32_t none = OTF2_UNDEFINED_UINT32, members[] = {0, 1};
    const char *names[] = {"Master thread", "OMP thread 1", "CUDA[%u:7]"};
    uint64_t *list = calloc(ranks, sizeof *list);
    DEFINE(ClockProperties, TICKS_PER_SECOND, ORIGIN - 10000, (steps + 1) * STEP_TICKS, OTF2_UNDEFINED_TIMESTAMP);
    OTF2_StringRef empty = string("", 0), node = string("node", 0);
    for (uint32_t rank = 0; rank < ranks; rank += 4) DEFINE(SystemTreeNode, rank / 4, string("host%u", rank / 4), node, none);
    for (uint32_t rank = 0; rank < ranks; rank++)
        DEFINE(LocationGroup, rank, string("MPI Rank %u", rank), OTF2_LOCATION_GROUP_TYPE_PROCESS, rank / 4, none);
    for (uint32_t at = 0; at < ranks * kinds; at++) {
        uint32_t rank = at / kinds, kind = at % kinds;
        OTF2_LocationType type = kind == STREAM ? OTF2_LOCATION_TYPE_ACCELERATOR_STREAM : OTF2_LOCATION_TYPE_CPU_THREAD;
        DEFINE(Location, location_id(rank, kind), string(names[kind], rank % 4), type, counts[at], rank);
    }
    for (uint32_t id = 0; id < REGIONS; id++) {
        OTF2_StringRef name = string(regions[id].name, 0);
        DEFINE(Region, id, name, name, empty, regions[id].role, regions[id].paradigm, 0, none, 0, 0);
    }
    for (uint32_t group = 0; group < 3; group++) {
        for (uint32_t rank = 0; rank < ranks; rank++) list[rank] = group == 2 ? ranks - 1 - rank : rank;
        OTF2_GroupType type = group ? OTF2_GROUP_TYPE_COMM_GROUP : OTF2_GROUP_TYPE_COMM_LOCATIONS;
        DEFINE(Group, group, empty, type, OTF2_PARADIGM_MPI, 0, ranks, list);
    }
    DEFINE(Comm, WORLD, string("MPI_COMM_WORLD", 0), 1, none, 0);
    DEFINE(Comm, REVERSED, string("reversed", 0), 2, WORLD, 0);
    for (uint32_t id = 0; id < 2; id++)
        DEFINE(MetricMember, id, string(id ? "load" : "ticks", 0), empty, OTF2_METRIC_TYPE_USER,
               OTF2_METRIC_ABSOLUTE_POINT, id ? OTF2_TYPE_DOUBLE : OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0, empty);
    DEFINE(MetricClass, 0, 2, members, OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
    DEFINE(Parameter, 0, string("callsite id", 0), OTF2_PARAMETER_TYPE_UINT64);
    DEFINE(IoParadigm, 0, string("POSIX", 0), empty, OTF2_IO_PARADIGM_CLASS_SERIAL, 0, 0, NULL, NULL, NULL);
    DEFINE(IoRegularFile, 0, string("/scratch/out", 0), 0);
    DEFINE(IoHandle, 0, empty, 0, 0, 0, none, none);
    free(list);
}

static OTF2_FlushType flush(void *data, OTF2_FileType type, OTF2_LocationRef location, void *caller, bool is_last) {
    return OTF2_FLUSH;
}

static void write_archive(const char *folder) {
    static const OTF2_FlushCallbacks flushing = {flush, NULL};
    uint64_t *counts = calloc(ranks * kinds, sizeof *counts), chunk = kinds > 1 ? 256 << 10 : 1 << 20;
    OTF2_Archive *archive = OTF2_Archive_Open(folder, "traces", OTF2_FILEMODE_WRITE, chunk, 256 << 10,
                                              OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    CHECK(OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL));
    CHECK(OTF2_Archive_SetSerialCollectiveCallbacks(archive));
    CHECK(OTF2_Archive_OpenEvtFiles(archive));
    CHECK(OTF2_Archive_OpenDefFiles(archive));
    for (uint32_t at = 0; at < ranks * kinds; at++) {
        uint64_t kind = at % kinds, id = location_id(at / kinds, kind);
        Location own = {OTF2_Archive_GetEvtWriter(archive, id), at / kinds, ORIGIN, at};
        if (kind == MASTER) master(&own);
        for (uint32_t step = 0; kind != MASTER && step < steps; step++) (kind == WORKER ? parallel : stream)(&own, step);
        CHECK(OTF2_EvtWriter_GetNumberOfEvents(own.events, &counts[at]));
        CHECK(OTF2_Archive_CloseEvtWriter(archive, own.events));
        OTF2_DefWriter *definitions = OTF2_Archive_GetDefWriter(archive, id);
        define_locally(definitions, &own);
        CHECK(OTF2_Archive_CloseDefWriter(archive, definitions));
    }
    CHECK(OTF2_Archive_CloseEvtFiles(archive));
    CHECK(OTF2_Archive_CloseDefFiles(archive));
    global = OTF2_Archive_GetGlobalDefWriter(archive);
    define_globally(counts);
    CHECK(OTF2_Archive_Close(archive));
    free(counts);
}

static uint64_t *locations, location_count, checksum;

static OTF2_CallbackCode on_location(void *data, OTF2_LocationRef id, OTF2_StringRef name, OTF2_LocationType type,
                                     uint64_t events, OTF2_LocationGroupRef group) {
    locations[location_count++] = id;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_region(OTF2_LocationRef location, OTF2_TimeStamp time, uint64_t position, void *data,
                                   OTF2_AttributeList *attributes, OTF2_RegionRef region) {
    checksum += time + region;
    return OTF2_CALLBACK_SUCCESS;
}

/* The library's fastest way: one location after the other, with no merge by time. */
static void read_archive(const char *anchor) {
    uint64_t count, total = 0;
    OTF2_Reader *reader = OTF2_Reader_Open(anchor);
    CHECK(OTF2_Reader_SetSerialCollectiveCallbacks(reader));
    CHECK(OTF2_Reader_GetNumberOfLocations(reader, &count));
    locations = calloc(count, sizeof *locations);
    OTF2_GlobalDefReader *definitions = OTF2_Reader_GetGlobalDefReader(reader);
    OTF2_GlobalDefReaderCallbacks *on_definitions = OTF2_GlobalDefReaderCallbacks_New();
    CHECK(OTF2_GlobalDefReaderCallbacks_SetLocationCallback(on_definitions, on_location));
    CHECK(OTF2_Reader_RegisterGlobalDefCallbacks(reader, definitions, on_definitions, NULL));
    CHECK(OTF2_Reader_ReadAllGlobalDefinitions(reader, definitions, &count));
    OTF2_EvtReaderCallbacks *on_events = OTF2_EvtReaderCallbacks_New();
    CHECK(OTF2_EvtReaderCallbacks_SetEnterCallback(on_events, on_region));
    CHECK(OTF2_EvtReaderCallbacks_SetLeaveCallback(on_events, on_region));
    for (uint64_t at = 0; at < location_count; at++) CHECK(OTF2_Reader_SelectLocation(reader, locations[at]));
    CHECK(OTF2_Reader_OpenDefFiles(reader));
    CHECK(OTF2_Reader_OpenEvtFiles(reader));
    for (uint64_t at = 0; at < location_count; at++) {
        OTF2_DefReader *own = OTF2_Reader_GetDefReader(reader, locations[at]);
        CHECK(OTF2_Reader_ReadAllLocalDefinitions(reader, own, &count));
        CHECK(OTF2_Reader_CloseDefReader(reader, own));
        OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(reader, locations[at]);
        CHECK(OTF2_Reader_RegisterEvtCallbacks(reader, events, on_events, NULL));
        CHECK(OTF2_Reader_ReadAllLocalEvents(reader, events, &count));
        CHECK(OTF2_Reader_CloseEvtReader(reader, events));
        total += count;
    }
    printf("%" PRIu64 " %" PRIu64 "\n", total, checksum);
}

int main(int count, char **arguments) {
    if (count == 3 && !strcmp(arguments[1], "read")) {
        read_archive(arguments[2]);
    } else if (count == 6 && !strcmp(arguments[1], "write")) {
        ranks = atoi(arguments[3]), steps = atoi(arguments[4]), kinds = strcmp(arguments[5], "all") ? 1 : 3;
        write_archive(arguments[2]);
    } else {
        fputs("usage: otf2-library write FOLDER RANKS STEPS mpi|all, or read ANCHOR\n", stderr);
        return 2;
    }
}
