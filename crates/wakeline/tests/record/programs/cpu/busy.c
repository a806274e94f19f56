// Burns CPU time in known functions, as its arguments say. It is also built as a library.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

// Reading CLOCK_THREAD_CPUTIME_ID would let the kernel preempt it between the ticks that fire timers.
static long cpu_ms(void) {
    struct rusage used;
    getrusage(RUSAGE_THREAD, &used);
    timeradd(&used.ru_utime, &used.ru_stime, &used.ru_utime);
    return used.ru_utime.tv_sec * 1000 + used.ru_utime.tv_usec / 1000;
}

__attribute__((noipa)) static void burn(long ms) {
    for (long end = cpu_ms() + ms; cpu_ms() < end;)
        for (volatile int step = 0; step < 100000; step++) {}
}

#define PHASE(name, ms) __attribute__((noipa)) void *name(void *same) { return burn(ms), same; }
PHASE(long_phase, 300) PHASE(short_phase, 100) PHASE(in_thread, 100) PHASE(in_child, 100)
PHASE(in_library, 100) PHASE(after_exec, 100)

__attribute__((noipa)) static int deep(int levels) {
    volatile char room[1000] = {0};
    return (levels ? deep(levels - 1) : (burn(50), 0)) + room[0];
}

int main(int count, char **words) {
    for (int at = 1; at < count; at++) {
#define IS(name) (strcmp(words[at], name) == 0)
        pthread_t thread;
        if (IS("long")) long_phase(NULL);
        else if (IS("short")) short_phase(NULL);
        else if (IS("after")) after_exec(NULL);
        else if (IS("deep")) deep(100);
        else if (IS("sleep")) usleep(200000);
        else if (IS("push")) nvtxRangePushA("window");
        else if (IS("pop")) nvtxRangePop();
        else if (IS("thread")) pthread_create(&thread, NULL, in_thread, NULL), pthread_join(thread, NULL);
        else if (IS("fork")) fork() ? wait(NULL) : (in_child(NULL), _exit(0), 0);
        else if (IS("exec")) execl(words[0], words[0], "after", NULL);
        else ((void *(*)(void *))dlsym(dlopen(words[at], RTLD_NOW), "in_library"))(NULL);
    }
}
