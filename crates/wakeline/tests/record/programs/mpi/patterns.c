/* Every way to move data, on three ranks. */
#include "expect.h"

#define WORLD MPI_COMM_WORLD
#define NONE MPI_DATATYPE_NULL
#define ROOM 100

static int out[ROOM], in[4][ROOM], next, previous;

static void blocking(void) {
    if (rank == 0) {
        /* Only the tag tells that the later message is received first. */
        MPI_Status status;
        MPI_Recv(in, ROOM, MPI_INT, MPI_ANY_SOURCE, 2, WORLD, &status);
        assert(status.MPI_SOURCE == 2);
        MPI_Recv(in, ROOM, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    } else {
        MPI_Ssend(out, rank, MPI_INT, 0, rank, WORLD), message(0, rank, rank);
    }
    MPI_Barrier(WORLD), collective("Barrier", -1, 0, 0);
    MPI_Sendrecv(out, 3 + rank, MPI_INT, next, 3, in, ROOM, MPI_INT, MPI_ANY_SOURCE, 3, WORLD, MPI_STATUS_IGNORE);
    message(next, 3, 3 + rank);
    int above = rank < 2 ? rank + 1 : MPI_PROC_NULL, below = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    MPI_Sendrecv_replace(in, 5, MPI_INT, above, 4, below, 4, WORLD, MPI_STATUS_IGNORE);
    if (rank < 2) message(above, 4, 5);
}

static void immediate(void) {
    MPI_Datatype strided;
    MPI_Type_vector(3, 2, 4, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    for (int tag = 10; tag < 18; tag++) {
        MPI_Request all[5] = {MPI_REQUEST_NULL};
        MPI_Irecv(in[0], ROOM, MPI_INT, MPI_ANY_SOURCE, tag, WORLD, &all[1]);
        MPI_Irecv(in[1], ROOM, MPI_INT, MPI_ANY_SOURCE, tag, WORLD, &all[2]);
        MPI_Isend(out, tag + rank, MPI_INT, next, tag, WORLD, &all[3]), message(next, tag, tag + rank);
        MPI_Issend(out, 1, strided, previous, tag, WORLD, &all[4]), message(previous, tag, 6);
        int flag = 0, count = 0, which[5];
        MPI_Status statuses[5];
        switch (tag) {
        case 10: MPI_Waitall(5, all, MPI_STATUSES_IGNORE); break;
        case 11: for (int i = 0; i < 5; i++) MPI_Wait(&all[i], MPI_STATUS_IGNORE); break;
        case 12: while (count != MPI_UNDEFINED) MPI_Waitany(5, all, &count, MPI_STATUS_IGNORE); break;
        case 13: while (count != MPI_UNDEFINED) MPI_Waitsome(5, all, &count, which, statuses); break;
        case 14: while (!flag) MPI_Testall(5, all, &flag, statuses); break;
        case 15: for (int i = 0; i < 5; i += flag) MPI_Test(&all[i], &flag, MPI_STATUS_IGNORE); break;
        case 16: while (!flag || count != MPI_UNDEFINED) MPI_Testany(5, all, &count, &flag, statuses); break;
        case 17: while (count != MPI_UNDEFINED) MPI_Testsome(5, all, &count, which, MPI_STATUSES_IGNORE);
        }
    }
    MPI_Type_free(&strided);
}

static void unusual(void) {
    MPI_Request pair[2];
    MPI_Irecv(in, ROOM, MPI_INT, previous, 20, WORLD, pair);
    MPI_Cancel(pair);
    MPI_Wait(pair, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD), collective("Barrier", -1, 0, 0);

    MPI_Recv_init(in, ROOM, MPI_INT, MPI_ANY_SOURCE, 20, WORLD, &pair[0]);
    MPI_Send_init(out, 7, MPI_INT, next, 20, WORLD, &pair[1]);
    for (int round = 0; round < 3; round++) {
        if (round) MPI_Startall(2, pair);
        else MPI_Start(&pair[0]), MPI_Start(&pair[1]);
        MPI_Waitall(2, pair, MPI_STATUSES_IGNORE), message(next, 20, 7);
    }
    MPI_Waitall(2, pair, MPI_STATUSES_IGNORE);
    MPI_Request_free(&pair[0]), MPI_Request_free(&pair[1]);

    MPI_Message probed;
    MPI_Isend(out, 8, MPI_INT, next, 21, WORLD, &pair[0]), message(next, 21, 8);
    MPI_Request_free(&pair[0]);
    MPI_Mprobe(MPI_ANY_SOURCE, 21, WORLD, &probed, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, ROOM, MPI_INT, &probed, MPI_STATUS_IGNORE);
    MPI_Isend(out, 9, MPI_INT, next, 22, WORLD, &pair[0]), message(next, 22, 9);
    for (int flag = 0; !flag;) MPI_Improbe(MPI_ANY_SOURCE, 22, WORLD, &flag, &probed, MPI_STATUS_IGNORE);
    MPI_Imrecv(in, ROOM, MPI_INT, &probed, &pair[1]);
    MPI_Waitall(2, pair, MPI_STATUSES_IGNORE);

    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    assert(MPI_Send(out, 1, MPI_INT, 99, 0, WORLD) != MPI_SUCCESS);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
#if MPI_VERSION >= 4
    MPI_Isendrecv(out, 2, MPI_INT, next, 23, in, 2, MPI_INT, previous, 23, WORLD, pair), message(next, 23, 2);
    MPI_Wait(pair, MPI_STATUS_IGNORE);
    MPI_Allreduce_c(out, in, 6, MPI_INT, MPI_SUM, WORLD), collective("Allreduce", -1, 6, 6);
    MPI_Count counts[] = {1, 2, 3};
    MPI_Reduce_scatter_c(out, in, counts, MPI_INT, MPI_SUM, WORLD), collective("Reduce_scatter", -1, 6, rank + 1);
#endif
}

static void collectives(void) {
    int counts[] = {1, 2, 3}, places[] = {0, 16, 32}, own = rank + 1, owns[] = {own, own, own}, is_root = rank == 1;
    MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT}, at_root = is_root ? MPI_INT : NONE;
    MPI_Bcast(in, 4, MPI_INT, 1, WORLD), collective("Bcast", 1, 4 * is_root, 4 * !is_root);
    MPI_Reduce(out, in, 5, MPI_INT, MPI_SUM, 1, WORLD), collective("Reduce", 1, 5, 5 * is_root);
    MPI_Allreduce(MPI_IN_PLACE, in, 2, MPI_INT, MPI_MAX, WORLD), collective("Allreduce", -1, 2, 2);
    MPI_Scan(out, in, 3, MPI_INT, MPI_SUM, WORLD), collective("Scan", -1, 3, 3);
    MPI_Gather(out, 2, MPI_INT, in, 2, at_root, 1, WORLD), collective("Gather", 1, 2, 6 * is_root);
    MPI_Gatherv(is_root ? MPI_IN_PLACE : out, own, is_root ? NONE : MPI_INT, in, is_root ? counts : NULL, places, at_root, 1, WORLD);
    collective("Gatherv", 1, own, 6 * is_root);
    MPI_Scatter(out, 3, at_root, in, 3, MPI_INT, 1, WORLD), collective("Scatter", 1, 9 * is_root, 3);
    MPI_Scatterv(out, is_root ? counts : NULL, places, at_root, in, own, MPI_INT, 1, WORLD);
    collective("Scatterv", 1, 6 * is_root, own);
    in[0][2 * rank] = rank;
    MPI_Allgather(MPI_IN_PLACE, 0, NONE, in, 2, MPI_INT, WORLD), collective("Allgather", -1, 2, 6);
    assert(in[0][2] == 1 && in[0][4] == 2);
    MPI_Allgatherv(MPI_IN_PLACE, 9, NONE, in, counts, places, MPI_INT, WORLD), collective("Allgatherv", -1, own, 6);
    MPI_Alltoall(out, 4, MPI_INT, in, 4, MPI_INT, WORLD), collective("Alltoall", -1, 12, 12);
    MPI_Alltoallv(out, counts, places, MPI_INT, in, owns, places, MPI_INT, WORLD), collective("Alltoallv", -1, 6, 3 * own);
    MPI_Alltoallw(out, counts, places, types, in, owns, places, types, WORLD), collective("Alltoallw", -1, 6, 3 * own);
    MPI_Reduce_scatter_block(out, in, 2, MPI_INT, MPI_SUM, WORLD), collective("Reduce_scatter_block", -1, 6, 2);
    MPI_Request request;
    MPI_Iallreduce(out, in, 7, MPI_INT, MPI_SUM, WORLD, &request), collective("Iallreduce", -1, 7, 7);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void communicators(void) {
    MPI_Comm reversed, twins[2], half, between, ring;
    MPI_Request all[4];
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Comm_dup(reversed, &twins[0]);
    MPI_Comm_idup(reversed, &twins[1], all);
    MPI_Wait(all, MPI_STATUS_IGNORE);
    /* Only the communicator tells these apart, and they are received in the other order. */
    for (int i = 0; i < 2; i++) {
        MPI_Isend(out, 1 + i, MPI_INT, 2 - next, 30, twins[i], &all[i]), message(next, 30, 1 + i);
        MPI_Irecv(in[i], ROOM, MPI_INT, 2 - previous, 30, twins[1 - i], &all[2 + i]);
    }
    MPI_Waitall(4, all, MPI_STATUSES_IGNORE);
    MPI_Comm_free(&twins[0]);

    MPI_Comm_split(WORLD, rank == 1, rank, &half);
    MPI_Intercomm_create(half, 0, WORLD, rank != 1, 31, &between);
    if (rank == 1) MPI_Send(out, 4, MPI_INT, 1, 32, between), message(2, 32, 4);
    if (rank == 2) MPI_Recv(in, ROOM, MPI_INT, MPI_ANY_SOURCE, 32, between, MPI_STATUS_IGNORE);
    MPI_Bcast(in, 3, MPI_INT, rank == 1 ? MPI_ROOT : 0, between), collective("Bcast", 2, 3 * (rank == 1), 3 * (rank != 1));
    MPI_Sendrecv(out, 1, MPI_INT, 0, 33, in, 1, MPI_INT, 0, 33, MPI_COMM_SELF, MPI_STATUS_IGNORE), message(rank, 33, 1);

    MPI_Cart_create(WORLD, 1, (int[]){3}, (int[]){1}, 0, &ring);
    MPI_Neighbor_alltoall(out, 5, MPI_INT, in, 5, MPI_INT, ring), collective("Neighbor_alltoall", -1, 10, 10);
}

static void windows_and_files(void) {
    int *base;
    MPI_Win window;
    MPI_Win_allocate(4 * ROOM, 4, MPI_INFO_NULL, WORLD, &base, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 3, MPI_INT, next, 0, 3, MPI_INT, window), other("Put", next, 3);
    MPI_Get(in[0], 4, MPI_INT, previous, 10, 4, MPI_INT, window), other("Get", previous, 4);
    MPI_Accumulate(out, 5, MPI_INT, 0, 20, 5, MPI_INT, MPI_SUM, window), other("Accumulate", 0, 5);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, window);
    MPI_Request request;
    MPI_Rget_accumulate(NULL, 0, MPI_INT, in[1], 6, MPI_INT, next, 30, 6, MPI_INT, MPI_NO_OP, window, &request);
    other("Rget_accumulate", next, 6);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Fetch_and_op(out, in[2], MPI_INT, next, 40, MPI_SUM, window), other("Fetch_and_op", next, 1);
    MPI_Win_unlock(next, window);
    MPI_Win_free(&window);

    MPI_File file;
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    out[0] = rank;
    MPI_File_write_at_all(file, 40 * rank, out, 10, MPI_INT, MPI_STATUS_IGNORE), other("File_write_at_all", -1, 10);
    MPI_File_sync(file);
    MPI_Barrier(WORLD), collective("Barrier", -1, 0, 0);
    MPI_File_read(file, in, 30, MPI_INT, MPI_STATUS_IGNORE), other("File_read", -1, 30);
    assert(in[0][20] == 2);
    MPI_File_close(&file);
}

int main(void) {
    begin(MPI_THREAD_SINGLE);
    next = (rank + 1) % 3, previous = (rank + 2) % 3;
    blocking(), immediate(), unusual(), collectives(), communicators(), windows_and_files();
    return MPI_Finalize();
}
