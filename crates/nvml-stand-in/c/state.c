// Loads the state, and again whenever a test has changed it.

#include "state.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define AS_TEXT(key) #key,
static const char *const KEY_NAMES[] = {KEYS(AS_TEXT)};
static const char *const SECTION_NAMES[] = {"[system]", "[gpu]", "[mig]", "[vgpu]"};

// Mapped, so that noticing a change adds no system call to what a benchmark measures.
static struct { _Atomic uint64_t generation, calls; } *control;
static char state_path[4096];

static void die(const char *what, const char *name) {
    fprintf(stderr, "NVML stand-in: %s %s\n", what, name);
    abort();
}

__attribute__((constructor)) static void map_control(void) {
    Dl_info own;
    dladdr((void *)map_control, &own);
    int folder_length = strrchr(own.dli_fname, '/') - own.dli_fname;
    char path[4096];
    snprintf(state_path, sizeof state_path, "%.*s/state", folder_length, own.dli_fname);
    snprintf(path, sizeof path, "%.*s/control", folder_length, own.dli_fname);
    int file = open(path, O_RDWR);
    control = mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (control == MAP_FAILED) die("cannot map", path);
    close(file);
}

#define APPEND(list, count)                                                                        \
    (list = realloc(list, ++count * sizeof *list), memset(&list[count - 1], 0, sizeof *list))

static void parse_line(struct node *node, const char *key, const char *rest) {
    if (!strcmp(key, "client")) {
        struct client *c = APPEND(node->clients, node->client_count);
        sscanf(rest, "%u %u %llu %u %u %u %u %u", &c->pid, &c->is_graphics, &c->memory,
               &c->gpu_instance, &c->compute_instance, &c->sm, &c->encoder, &c->decoder);
        return;
    }
    if (!strcmp(key, "xid")) {
        unsigned long long *xid = APPEND(node->xids, node->xid_count);
        *xid = strtoull(rest, NULL, 10);
        return;
    }
    for (int index = 0; index < KEY_COUNT; index++) {
        if (strcmp(key, KEY_NAMES[index])) continue;
        nvmlReturn_t error = rest[0] == '!' ? atoi(rest + 1) : NVML_SUCCESS;
        node->values[index] =
            (struct value){strdup(rest), strtoull(rest, NULL, 10), error, !strcmp(rest, "!hang")};
        return;
    }
    die("there is no key", key);
}

static struct state *load(void) {
    struct state *all = calloc(1, sizeof *all);
    FILE *file = fopen(state_path, "re");
    if (!file) die("cannot read", state_path);
    char line[1024];
    unsigned gpu = 0;
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = 0;
        char *rest = line, *key = strsep(&rest, " ");
        if (rest) {
            parse_line(&all->nodes[all->count - 1], key, rest);
            continue;
        }
        struct node *node = APPEND(all->nodes, all->count);
        while (strcmp(key, SECTION_NAMES[node->section])) node->section++;
        if (node->section == GPU) gpu = all->count - 1;
        node->parent = node->section == GPU ? 0 : gpu;
    }
    fclose(file);
    return all;
}

// Old states are never freed, as another thread may be reading one.
const struct state *state(void) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static struct state *_Atomic current;
    static _Atomic uint64_t loaded;
    if (loaded != control->generation) {
        pthread_mutex_lock(&mutex);
        uint64_t generation = control->generation;
        if (loaded != generation) current = load();
        loaded = generation;
        pthread_mutex_unlock(&mutex);
    }
    return current;
}

static const struct value *find(unsigned id, enum key key) {
    static const struct value invalid = {"", 0, NVML_ERROR_INVALID_ARGUMENT, false};
    for (;; usleep(10000)) {
        const struct state *all = state();
        const struct value *value = id < all->count ? &all->nodes[id].values[key] : &invalid;
        if (!value->hangs) return value;
    }
}

nvmlReturn_t check(unsigned id, enum key key) { return find(id, key)->error; }

nvmlReturn_t enter(unsigned id) {
    control->calls++;
    return check(id, KEY_all);
}

nvmlReturn_t wide(unsigned id, enum key key, unsigned long long *number) {
    const struct value *value = find(id, key);
    TRY(value->text ? value->error : NVML_ERROR_NOT_SUPPORTED);
    *number = value->number;
    return NVML_SUCCESS;
}

nvmlReturn_t narrow(unsigned id, enum key key, unsigned *number) {
    unsigned long long whole;
    TRY(wide(id, key, &whole));
    *number = whole;
    return NVML_SUCCESS;
}

nvmlReturn_t text(unsigned id, enum key key, char *out, unsigned size) {
    const struct value *value = find(id, key);
    TRY(value->text ? value->error : NVML_ERROR_NOT_SUPPORTED);
    if (strlen(value->text) >= size) return NVML_ERROR_INSUFFICIENT_SIZE;
    strcpy(out, value->text);
    return NVML_SUCCESS;
}

unsigned long long plain(unsigned id, enum key key) { return find(id, key)->number; }

unsigned long long now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000ULL + now.tv_nsec / 1000;
}
