/* A known number of each construct, on two threads. With an argument, an imbalance alone. */
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

static long sum;

__attribute__((noinline)) static void shared_work(void) {
#pragma omp parallel num_threads(2)
    {
#pragma omp for schedule(dynamic) reduction(+ : sum)
        for (int i = 0; i < 100; i++) sum += i;
#pragma omp sections
        {
#pragma omp section
            usleep(100);
#pragma omp section
            usleep(100);
        }
#pragma omp critical
        sum++;
#pragma omp barrier
        usleep(100);
    }
}

static int fibonacci(int n) {
    int a = n, b = 0;
    if (n < 2) return n;
#pragma omp task shared(a)
    a = fibonacci(n - 1);
#pragma omp task shared(b)
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

int main(int count, char **words) {
    for (int step = 0; count > 1 && step < 3; step++) {
#pragma omp parallel num_threads(2)
        usleep(200000 * (1 + omp_get_thread_num()));
    }
    if (count > 1) return 0;
    for (int round = 0; round < 3; round++) shared_work(), usleep(20000);
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
    {
        omp_set_lock(&lock);
        sum += 1000;
        omp_unset_lock(&lock);
#pragma omp barrier
#pragma omp single
        sum += fibonacci(8);
    }
    printf("%ld\n", sum);
}
