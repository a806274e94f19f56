/* Preloaded, it puts a process on another host, whose wall clock is 100 s ahead. */
#define _GNU_SOURCE
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int gethostname(char *name, size_t room) {
    strncpy(name, "elsewhere", room);
    return 0;
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    int result = syscall(SYS_clock_gettime, clock, time);
    if (clock == CLOCK_REALTIME && !strcmp(program_invocation_short_name, "wakeline")) time->tv_sec += 100;
    return result;
}
