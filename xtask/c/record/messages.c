/* Prints the CPU time in nanoseconds of one MPI call, in the best of ten bursts of messages to itself. */
#include <mpi.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS 25000

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(int count, char **words) {
    MPI_Init(&count, &words);
    double sent = 1, received, best = 1e18;
    for (int burst = 0; burst < 10; burst++) {
        double start = now();
        for (int round = 0; round < ROUNDS; round++) {
            MPI_Request request;
            MPI_Irecv(&received, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request);
            MPI_Send(&sent, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
            MPI_Allreduce(&sent, &received, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        }
        double each = (now() - start) / (4 * ROUNDS);
        best = each < best ? each : best;
        usleep(100000);
    }
    printf("%f\n", best);
    fflush(stdout);
    return MPI_Finalize();
}
