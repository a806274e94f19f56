// Prints the CPU time of one call in ns, in the fastest of ten bursts:
// of an empty function, of a free lock, or of a cached read.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { BURSTS = 10, CALLS = 200000 };

__attribute__((noipa)) void empty(void) {}

__attribute__((no_instrument_function)) static double cpu_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(int count, char **words) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    int file = open("/dev/zero", O_RDONLY), which = count > 1 ? words[1][0] : 0;
    char byte;
    double lowest = 1e18;
    for (int burst = 0; burst < BURSTS; burst++) {
        double start = cpu_ns();
        for (int call = 0; call < CALLS; call++) {
            if (which == 'l') pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex);
            else if (which == 'r') count = read(file, &byte, 1);
            else empty();
        }
        double ns = (cpu_ns() - start) / CALLS;
        lowest = ns < lowest ? ns : lowest;
        usleep(300000);
    }
    printf("%.2f\n", lowest);
}
