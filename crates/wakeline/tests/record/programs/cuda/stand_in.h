// What the stand-ins for the driver, the runtime and CUPTI tell each other.
#pragma once
#include <stdint.h>
#include <time.h>

// Times are those of the monotonic clock.
struct work {
    enum { KERNEL, TO_DEVICE, TO_HOST, TO_PEER, MEMSET, GRAPH, WAIT, ALLOCATE, PIN, RELEASE, TOUCH } what;
    uint64_t start, end, bytes, address, node;
    uint32_t device, correlation, shape[7];
    const char *name;
};

struct call {
    int domain, id;
    const char *name, *versioned;
    uint32_t correlation;
    int result;
};

struct tool {
    void (*call)(struct call *, int is_exit);
    void (*resource)(int id);
    void (*work)(const struct work *);
};

extern struct tool *stand_in_tool;
extern int stand_in_has_started;
void stand_in_enter(struct call *);
int stand_in_leave(struct call *, int result);

// The arguments are evaluated between the two callbacks.
#define TRACED(domain, id, name, versioned, ...) \
    struct call call = {domain, id, name, versioned}; \
    stand_in_enter(&call); \
    return stand_in_leave(&call, (__VA_ARGS__))

static inline uint64_t read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000ull + time.tv_nsec;
}
