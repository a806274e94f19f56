/* Each rank writes what the trace should hold to its own file. */
#include <assert.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank, size;
static FILE *expected;

static inline void begin(int threads) {
    int given;
    MPI_Init_thread(NULL, NULL, threads, &given);
    assert(given >= threads);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    char name[32];
    sprintf(name, "expected-%d", rank);
    expected = fopen(name, "w");
}

/* A message from this rank to one of the world. */
static inline void message(int to, int tag, int ints) {
    fprintf(expected, "message %d %d %d %d\n", rank, to, tag, 4 * ints);
}

/* A root of -1 is none. */
static inline void collective(const char *name, int root, int sent_ints, int received_ints) {
    fprintf(expected, "collective %d MPI_%s %d %d %d\n", rank, name, root, 4 * sent_ints, 4 * received_ints);
}

static inline void other(const char *name, int peer, int ints) {
    fprintf(expected, "other %d MPI_%s %d %d\n", rank, name, peer, 4 * ints);
}
