/* OpenSHMEM on three processing elements. It writes what expect.h does. */
#include <assert.h>
#include <shmem.h>
#include <stdio.h>

static long from[8], to[32], work[SHMEM_REDUCE_MIN_WRKDATA_SIZE + 8], syncs[4][SHMEM_SYNC_SIZE], counter;
static double real;

#define OTHER(name, peer, bytes) fprintf(expected, "other %d shmem_%s %d %d\n", own, name, peer, bytes)
#define COLLECTIVE(name, root, sent, received) \
    fprintf(expected, "collective %d shmem_%s %d %d %d\n", own, name, root, sent, received)

int main(void) {
    for (int i = 0; i < 4 * SHMEM_SYNC_SIZE; i++) syncs[i / SHMEM_SYNC_SIZE][i % SHMEM_SYNC_SIZE] = SHMEM_SYNC_VALUE;
    shmem_init();
    int own = shmem_my_pe(), next = (own + 1) % 3;
    char name[32];
    sprintf(name, "expected-%d", own);
    FILE *expected = fopen(name, "w");

    shmem_long_put(to, from, 5, next), OTHER("long_put", next, 40);
    shmem_ctx_getmem_nbi(SHMEM_CTX_DEFAULT, to + 8, from, 7, 0), OTHER("ctx_getmem_nbi", 0, 7);
    shmem_iput32(to + 16, from, 2, 1, 3, next), OTHER("iput32", next, 12);
    shmem_double_p(&real, 0.25 + next, next), OTHER("double_p", next, 8);
    shmem_long_atomic_fetch_add(&counter, 2, 1), OTHER("long_atomic_fetch_add", 1, 8);
    shmem_barrier_all(), COLLECTIVE("barrier_all", -1, 0, 0);
    assert(real == 0.25 + own && shmem_double_g(&real, 2) == 2.25), OTHER("double_g", 2, 8);
    assert(shmem_long_atomic_compare_swap(&counter, -1, 0, 1) == 6), OTHER("long_atomic_compare_swap", 1, 8);

    shmem_broadcast64(to, from, 2, 1, 0, 0, 3, syncs[0]), COLLECTIVE("broadcast64", 1, 16 * (own == 1), 16 * (own != 1));
    shmem_fcollect64(to + 8, from, 1, 0, 0, 3, syncs[1]), COLLECTIVE("fcollect64", -1, 8, 24);
    shmem_long_sum_to_all(to + 16, from, 3, 0, 0, 3, work, syncs[2]), COLLECTIVE("long_sum_to_all", -1, 24, 24);
    if (own != 1) shmem_barrier(0, 1, 2, syncs[3]), COLLECTIVE("barrier", -1, 0, 0);
    fclose(expected);
    shmem_finalize();
}
