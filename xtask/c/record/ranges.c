// Times NVTX pairs, or what they are compared with. With LTTNG, a pair is two of its events.
//   ranges burst|clock COUNT   prints the lowest ns for one, over several bursts
//   ranges paced COUNT RATE    makes so many pairs a second
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifdef LTTNG
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tracepoints.h"
#define PAIR(name) lttng_ust_tracepoint(bench, push, name); lttng_ust_tracepoint(bench, pop)
#else
#include <nvtx3/nvToolsExt.h>
#define PAIR(name) nvtxRangePushA(name); nvtxRangePop()
#endif

static const char *NAMES[] = {"forward", "backward", "optimizer step", "load the next batch"};

static double now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(int count, char **words) {
    long pairs = count > 2 ? atol(words[2]) : 0;
    if (count == 4) {
        double start = now_ns(), gap = 1e9 / atof(words[3]);
        for (long pair = 0; pair < pairs; pair++) {
            while (now_ns() < start + pair * gap) {}
            PAIR(NAMES[pair % 4]);
        }
        return 0;
    }
    double best = 1e9;
    for (int burst = 0, is_clock = strcmp(words[1], "clock") == 0; burst < 10; burst++) {
        double start = now_ns();
        for (long pair = 0; pair < pairs; pair++) {
            struct timespec time;
            if (is_clock) {
                clock_gettime(CLOCK_MONOTONIC, &time);
            } else {
                PAIR(NAMES[pair % 4]);
            }
        }
        double each = (now_ns() - start) / pairs;
        best = each < best ? each : best;
        // Lets either tracer empty its buffers, so that no event is cheap by being dropped.
        usleep(300000);
    }
    printf("%f\n", best);
}
