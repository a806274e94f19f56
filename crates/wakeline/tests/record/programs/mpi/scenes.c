/* Short jobs, chosen by the argument. */
#include <omp.h>
#include <sched.h>
#include <signal.h>

#include "expect.h"

#define WORLD MPI_COMM_WORLD

/* Sleeping stands for work, as it takes the same time on a busy machine. */
static void imbalance(void) {
    for (int step = 0; step < 4; step++) {
        usleep(200000 * (rank + 1));
        MPI_Request request;
        MPI_Ibarrier(WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

static void hybrid(void) {
    for (int step = 0; step < 4; step++) {
#pragma omp parallel num_threads(2)
        usleep(200000 * (omp_get_thread_num() + 1));
        MPI_Barrier(WORLD);
    }
}

/* Rank 0 ends once the others have said that they are about to wait. */
static void die(int is_killed) {
    int number = 0;
    MPI_Barrier(WORLD);
    if (rank) MPI_Send(&number, 1, MPI_INT, 0, 0, WORLD);
    if (rank == 1) MPI_Recv(&number, 1, MPI_INT, 0, 7, WORLD, MPI_STATUS_IGNORE);
    if (rank == 2) MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_INT, MPI_SUM, WORLD);
    for (int other = 1; other < size; other++) MPI_Recv(&number, 1, MPI_INT, other, 0, WORLD, MPI_STATUS_IGNORE);
    sleep(1);
    if (is_killed) raise(SIGKILL);
    MPI_Abort(WORLD, 3);
}

static void tasks(void) {
    static int numbers[10000];
#pragma omp parallel num_threads(3)
#pragma omp single
    for (int tag = 0; tag < 10000; tag++) {
        MPI_Request request;
        if (rank == 0) message(1, tag, 1);
        if (rank == 0) MPI_Isend(&numbers[tag], 1, MPI_INT, 1, tag, WORLD, &request);
#pragma omp task firstprivate(request)
        {
            if (rank == 1) MPI_Irecv(&numbers[tag], 1, MPI_INT, MPI_ANY_SOURCE, tag, WORLD, &request);
            for (int flag = 0; MPI_Testall(1, &request, &flag, MPI_STATUSES_IGNORE), !flag;) sched_yield();
        }
    }
}

static void ring(void) {
    int number = rank;
    MPI_Sendrecv_replace(&number, 1, MPI_INT, (rank + 1) % size, 0, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    assert(number == (rank + size - 1) % size);
    message((rank + 1) % size, 0, 1);
    MPI_Barrier(WORLD), collective("Barrier", -1, 0, 0);
}

int main(int count, char **words) {
    begin(strcmp(words[1], "tasks") ? MPI_THREAD_FUNNELED : MPI_THREAD_MULTIPLE);
    if (!strcmp(words[1], "imbalance")) imbalance();
    if (!strcmp(words[1], "abort") || !strcmp(words[1], "kill")) die(words[1][0] == 'k');
    if (!strcmp(words[1], "hybrid")) hybrid();
    if (!strcmp(words[1], "tasks")) tasks();
    if (!strcmp(words[1], "ring")) ring();
    for (int i = 0, flag; !strcmp(words[1], "poll") && i < 100000; i++)
        MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &flag, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
